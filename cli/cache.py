"""`rootstill cache`: how much of your documents' text the cache holds, and deleting it."""

from typing import Annotated, get_args

import typer

from rootstill.cli.output import print_rows, print_text
from rootstill.core import cache

app = typer.Typer(help="Show the cache, which holds your documents' text, or prune it.")


@app.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        held = list(cache.entries())
        parts = {part: [entry for entry in held if entry.part == part] for part in get_args(cache.Part)}
        print_rows(("part", "entries", "size"), [(part, len(its), _size(its)) for part, its in parts.items()])
        print_text(f"cache: {cache.cache_root()}; `rootstill cache prune` empties it")


@app.command()
def prune(
    older_than: Annotated[float, typer.Option(min=0, metavar="DAYS", help="Keep what was used more recently.")] = 0,
) -> None:
    """Empty the cache. Runs keep their own copy of their rooms' text, so no result is lost."""
    deleted = cache.prune(older_than)
    print_text(f"cache: deleted {len(deleted):,} entries, {_size(deleted)}")


def _size(entries: list[cache.Entry]) -> str:
    return f"{sum(entry.size for entry in entries) / 1e6:,.1f} MB"

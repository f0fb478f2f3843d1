"""The `rootstill` command."""

import contextlib
import errno
import gc
import io
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import typer

from rootstill.cli import rooms
from rootstill.cli.export import export
from rootstill.cli.plan import plan
from rootstill.cli.show import show
from rootstill.cli.stages import STAGES, run_stages
from rootstill.cli.status import status
from rootstill.cli.threshold import threshold
from rootstill.core import RootstillError, load_config
from rootstill.core.progress import printable

app = typer.Typer(
    help="Distil an RLM root from its own best runs.", add_completion=False, pretty_exceptions_enable=False
)


def _stage_command(stages: Sequence[str]) -> Callable[..., None]:
    def command(
        config: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped config such as demo.")],
        overrides: Annotated[list[str] | None, typer.Argument(metavar="[key=value ...]")] = None,
    ) -> None:
        run_stages(load_config(config, overrides or ()), stages)

    return command


app.command("run", help="Run every stage.")(_stage_command(STAGES))
for stage, purpose in {
    "sample": "Sample the base root on the training rooms.",
    "grade": "Grade the sampled memos.",
    "filter": "Keep the runs with high coverage and score, as a Parquet dataset.",
    "train": "Train the root on the dataset.",
    "rl": "Train the root with GRPO on the training rooms.",
    "supervisor": "Train the supervisor on the training rooms, with the root frozen.",
    "eval": "Run and grade every arm on the held-out rooms, and report.",
    "report": "Write the report again, calling no model.",
}.items():
    app.command(stage, help=purpose)(_stage_command([stage]))
app.command()(show)
app.command()(status)
app.command()(export)
app.command()(plan)
app.command()(threshold)
app.add_typer(rooms.app, name="rooms")
rooms.app.command("build", help="Build and check the rooms of a config.")(_stage_command(["rooms"]))


@app.command()
def review(
    folder: Annotated[Path, typer.Argument(help="A folder of documents, or a task folder.")],
    config: Annotated[str, typer.Argument(help="The config of the run whose root to use.")],
    overrides: Annotated[list[str] | None, typer.Argument(metavar="[key=value ...]")] = None,
    root: Annotated[
        Literal["base", "distilled"] | None, typer.Option(help="By default distilled, if the run has an adapter.")
    ] = None,
    instructions: Annotated[str | None, typer.Option(help="What to look for, in place of the usual brief.")] = None,
    out: Annotated[Path | None, typer.Option(help="Where to write the memo. By default, below the run folder.")] = None,
) -> None:
    """Review a folder with the base or the distilled root, and write a Markdown memo."""
    from rootstill.cli.review import review_folder

    review_folder(folder, load_config(config, overrides or ()), root, instructions, out)


@app.command()
def pilot(
    config: Annotated[str, typer.Argument(help="The config of the full run.")],
    overrides: Annotated[list[str] | None, typer.Argument(metavar="[key=value ...]")] = None,
) -> None:
    """Take two rooms through every stage, and project the acceptance rate and GPU hours of the full run."""
    from rootstill.cli.pilot import fly

    fly(load_config(config, overrides or ()))


@app.command("judge-check")
def judge_check(
    config: Annotated[str, typer.Argument(help="The config whose judge to check.")],
    overrides: Annotated[list[str] | None, typer.Argument(metavar="[key=value ...]")] = None,
    rooms: Annotated[int, typer.Option(min=1, max=50, help="Each gives 8 memos of 16 criteria.")] = 3,
    of_eval: Annotated[bool, typer.Option("--eval", help="Check eval.judge instead.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure a judge's agreement and kappa on memos whose right verdicts are known by construction."""
    from rootstill.cli.judge_check import check_judge

    check_judge(load_config(config, overrides or ()), rooms, of_eval, as_json)


@app.command()
def serve(
    config: Annotated[str, typer.Argument(help="The config of the run that will use the servers.")],
    overrides: Annotated[list[str] | None, typer.Argument(metavar="[key=value ...]")] = None,
) -> None:
    """Keep a run's vLLM servers warm until Ctrl-C. Its stages find and use them."""
    import asyncio

    from rootstill.engines.warm import keep_warm

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(keep_warm(load_config(config, overrides or ())))


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell ignores it for jobs in the background.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # Stop as cleanly as on Ctrl-C.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that is not UTF-8.
    gc.set_threshold(50_000)  # A wave of calls makes objects far faster than the default of 700 allows for.
    try:
        code = app(args=sys.argv[1:] or ["--help"], standalone_mode=False)
    except (RootstillError, OSError) as error:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        _stop(f"{error}; free some space, and the same command goes on from here" if full else str(error), 1)
    except typer.TyperException as error:
        _stop(f"{error.format_message()} (see --help)", 2)
    if code == 130:
        _stop("stopped; the same command goes on from here", code)
    sys.exit(code)


def _stop(message: str, code: int) -> NoReturn:
    print(f"rootstill: {printable(' '.join(message.split()))}", file=sys.stderr)
    sys.exit(code)

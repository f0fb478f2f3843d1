"""`rootstill rooms rubric`: lawyers have the last word on a task's criteria."""

from pathlib import Path
from typing import Annotated

import typer

from rootstill.core.errors import RootstillError


def rubric(
    task: Annotated[Path, typer.Argument(help="A task folder. For --import, any folder that has documents/.")],
    export: Annotated[Path | None, typer.Option(help="Write the criteria to this .xlsx or .csv file.")] = None,
    import_: Annotated[Path | None, typer.Option("--import", help="Replace them by this file's rows.")] = None,
) -> None:
    """Write a task's criteria, with their evidence, as a sheet; or read a sheet back."""
    from rootstill.rooms.rubric_editing import export_rubric, import_rubric

    if export and not import_:
        export_rubric(task, export)
    elif import_ and not export:
        import_rubric(task, import_)
    else:
        raise RootstillError("give either --export FILE or --import FILE")

"""A task's criteria as a sheet for lawyers to edit, in Excel's format or as CSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rootstill.core.cells import guarded, unguarded
from rootstill.core.errors import RootstillError
from rootstill.core.files import staged
from rootstill.rooms.readers.sheets import read_cells
from rootstill.rooms.readers.text import spell_styles
from rootstill.rooms.table_formats import SPREADSHEET_CELL_CHARS, csv_rows
from rootstill.rooms.task import Criterion

WIDTHS = {"id": 8, "issue": 22, "type": 15, "title": 32, "match_criteria": 70, "sources": 50, "evidence": 90}
"""The columns. The last two have one item on each line."""
REQUIRED = ("title", "match_criteria")
Cells = dict[str, str]


def cells_of(criterion: Criterion) -> Cells:
    values = {name: getattr(criterion, name) or "" for name in WIDTHS}
    return {
        name: value if isinstance(value, str) else "\n".join(" ".join(item.split()) for item in value)
        for name, value in values.items()
    }


def write_sheet(file: Path, criteria: Sequence[Criterion], mask: int) -> None:
    rows = [list(WIDTHS), *(list(cells_of(criterion).values()) for criterion in criteria)]
    if too_long := [row[0] for row in rows if max(map(len, row)) >= SPREADSHEET_CELL_CHARS]:
        raise RootstillError(f"the criterion {too_long[0]} is too long for a spreadsheet's cell; shorten it")
    with staged(file, mask) as draft:
        if _is_excel(file):
            _write_excel(draft, rows)
        else:
            with draft.open(
                "w", encoding="utf-8-sig", newline=""
            ) as text:  # Excel needs the mark to take it for UTF-8.
                csv.writer(text).writerows(map(guarded, row) for row in rows)


def _write_excel(file: Path, rows: Sequence[Sequence[str]]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(str(file), {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet("Rubric"), workbook.add_format({"bold": True})
        text = workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        sheet.freeze_panes(1, 0)
        for column, width in enumerate(WIDTHS.values()):
            sheet.set_column(column, column, width, text)
            for number, row in enumerate(rows):
                sheet.write_string(number, column, row[column], text if number else bold)


def read_sheet(file: Path) -> Iterator[tuple[str, Cells]]:
    """Yield where each row stands, for a message, and its cells by column."""
    if not file.is_file():
        raise RootstillError(f"there is no file {file}; correct the name")
    for place, cells in _excel_rows(file) if _is_excel(file) else _csv_rows(file):
        yield f"{file}, {place}", {name: cell.strip() for name, cell in cells.items() if name in WIDTHS}


def _is_excel(file: Path) -> bool:
    if file.suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise RootstillError(f"{file} must end in .xlsx or .csv; save it as one of those")
    return file.suffix.lower() == ".xlsx"


def _columns(file: Path, header: Sequence[str]) -> list[str]:
    """Return the columns' names as ours, however they were typed, as in "Match criteria"."""
    names = ["_".join(re.findall(r"[a-z]+", name.lower())) for name in header]
    if not set(REQUIRED) <= set(names):
        raise RootstillError(f"{file} needs a first row that names the columns {' and '.join(REQUIRED)}")
    if repeated := [name for name in WIDTHS if names.count(name) > 1]:
        raise RootstillError(f"{file} has two columns named {repeated[0]}; rename one")
    return names


def _csv_rows(file: Path) -> Iterator[tuple[str, Cells]]:
    for number, row in enumerate(csv_rows(file), 1):
        cells = map(unguarded, map(str, row.values()))
        yield f"row {number} below the header", dict(zip(_columns(file, list(row)), cells, strict=True))


def _excel_rows(file: Path) -> Iterator[tuple[str, Cells]]:
    """Read the one visible sheet that has our columns. Rows above their names are left out."""
    try:
        sheets = [sheet for sheet in read_cells(file.read_bytes()) if not sheet.is_hidden]
    except Exception as error:  # The readers of ZIP and XML have their own errors for a damaged file.
        raise RootstillError(f"{file} is damaged, encrypted or not an Excel file ({error}); save it again") from None
    headers = [
        (sheet, number)
        for sheet in sheets
        for number, cells in sheet.cells.items()
        if any(re.fullmatch(r"\W*match[\W_]*criteria\W*", cell, re.I) for cell in cells.values())
    ]
    if len(headers) != 1:
        raise RootstillError(
            f"{file} needs one row that names the columns {' and '.join(REQUIRED)}, not {len(headers)}"
        )
    ((sheet, first),) = headers
    columns = dict(zip(sheet.cells[first], _columns(file, list(sheet.cells[first].values())), strict=True))
    for top, bottom, column in sheet.merged:
        for number in range(top + 1, min(bottom, max(sheet.cells)) + 1):
            sheet.cells[number][column] = sheet.cells[top].get(column, "")
    for number in sorted(number for number in sheet.cells if number > first):
        cells = {name: spell_styles(sheet.cells[number].get(column, "")) for column, name in columns.items()}
        if any("[struck: " in cell or cell.startswith("[not calculated") for cell in cells.values()):
            raise RootstillError(
                f"{file}, row {number + 1}: it has struck-out text or a formula; delete or retype that"
            )
        if any(map(str.strip, cells.values())):
            yield f"row {number + 1}", cells

"""Reads a table's rows one at a time: from JSONL, Parquet or CSV, a folder saved by `datasets`, or the Hub."""

import contextlib
import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rootstill.core.errors import RootstillError
from rootstill.core.files import read_text
from rootstill.core.run_folder import RunFolder

Row = dict[str, Any]
WHOLE_FILE_BYTES = 32 << 20
"""A text file up to this size may be in any usual encoding. A larger one is streamed, and must be UTF-8."""
SPREADSHEET_CELL_CHARS = 32_767
BATCH_ROWS = 8


def pinned(source: Path, run: RunFolder) -> Path:
    """Name a dataset on the Hub by its commit: that of `NAME@REVISION`, or else the one that the run has used."""
    place, parts = _split_name(source)
    if not _is_on_hub(place):
        return source
    name, _, revision = str(place).partition("@")
    with run.amending() as manifest:
        known = manifest.commits.get(key := f"datasets/{name}", "")
        if not (known and known.startswith(revision)):
            from huggingface_hub import HfApi

            with _reading_hub(name):
                manifest.commits[key] = str(HfApi().dataset_info(name, revision=revision or None).sha)
        return Path(":".join([f"{name}@{manifest.commits[key]}", *parts]))


def _is_on_hub(place: Path) -> bool:
    is_file_name = place.suffix.lower() in (".jsonl", ".json", ".ndjson", ".parquet", ".csv", ".tsv")
    return bool(not place.exists() and not is_file_name and _HUB_NAME.fullmatch(str(place)))


def stamp_of(source: Path) -> list[object]:
    """Return something that changes when the table does."""
    place = _split_name(source)[0]
    files = sorted(place.rglob("*")) if place.is_dir() else [place] * place.exists()
    stats = [(str(file.resolve()), (info := file.stat()).st_size, info.st_mtime_ns, info.st_ctime_ns) for file in files]
    return [str(source), stats]


def read_rows(source: Path, default_split: str) -> Iterator[Row]:
    """Yield a table's rows. A dataset with several splits gives the one after a colon, or else `default_split`."""
    place, parts = _split_name(source)
    suffix = place.suffix.lower()
    if place.is_dir():
        return _saved_rows(place, parts[-1] if parts else default_split)
    if not place.exists():
        if not _is_on_hub(place):
            raise RootstillError(f"there is no table {place}; fix the path")
        return _hub_rows(str(place), parts[0] if parts[1:] else None, parts[-1] if parts else default_split)
    if suffix == ".parquet":
        return _parquet_rows(place)
    if suffix in (".csv", ".tsv"):
        return csv_rows(place)
    if suffix in (".jsonl", ".json", ".ndjson"):
        return _json_rows(place)
    raise RootstillError(f"{place} is not a table; save it as JSONL, Parquet or CSV")


_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(?:@[\w./-]+)?")


def _split_name(source: Path) -> tuple[Path, list[str]]:
    place, *parts = [str(source)] if source.exists() else str(source).split(":")
    return Path(place), parts


def _lines(path: Path) -> Iterator[str]:
    if path.stat().st_size <= WHOLE_FILE_BYTES:
        yield from io.StringIO(read_text(path))
        return
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError:
        raise RootstillError(f"{path} is not UTF-8, which a table over 32 MB must be; save it so") from None


def _json_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(_lines(path), 1):
        try:
            row = json.loads(line) if line.strip() else None
        except json.JSONDecodeError as error:
            raise RootstillError(f"{path}, line {number}: {error.msg}; each line must be one JSON object") from None
        if line.strip() and not isinstance(row, dict):
            raise RootstillError(f"{path}, line {number}: each line must be one JSON object")
        yield from [row] if isinstance(row, dict) else ()


def csv_rows(path: Path) -> Iterator[Row]:
    csv.field_size_limit(1 << 30)
    lines = itertools.dropwhile(lambda line: not line.strip(" ,;\t\n") or line.startswith("sep="), _lines(path))
    first = next(lines, "")
    records = csv.reader(
        itertools.chain([first], lines), delimiter=max(",;\t", key=first.count), skipinitialspace=True, strict=True
    )
    try:
        header = [name.strip() for name in next(records, [])]
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise RootstillError(f"{path} has two columns named {repeated[0]}; rename one")
        for cells in (cells for cells in records if any(map(str.strip, cells))):
            where = f"{path}, line {records.line_num}"
            if any(map(str.strip, cells[len(header) :])):
                raise RootstillError(f"{where}: more cells than columns; quote any text that holds the separator")
            if any(len(cell) == SPREADSHEET_CELL_CHARS for cell in cells):
                raise RootstillError(f"{where}: a spreadsheet has cut a cell at 32,767 characters; use JSONL")
            yield {name: cell for name, cell in itertools.zip_longest(header, cells, fillvalue="") if name}
    except csv.Error as error:
        raise RootstillError(f"{path}, line {records.line_num}: not valid CSV: {error}") from None


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            for batch in file.iter_batches(BATCH_ROWS):
                yield from batch.to_pylist(maps_as_pydicts="strict")
    except pa.ArrowException as error:
        raise RootstillError(f"{path} is not a whole Parquet file ({error}); write it again") from None


def _saved_rows(folder: Path, split: str) -> Iterator[Row]:
    import datasets

    try:
        saved = datasets.load_from_disk(str(folder))
    except FileNotFoundError:
        raise RootstillError(
            f"{folder} was not saved by `datasets`; name a table's file, or unset rooms.columns"
        ) from None
    if isinstance(saved, datasets.DatasetDict) and split not in saved:
        raise RootstillError(f"{folder} has the splits {', '.join(saved)}; name one, as in {folder}:{min(saved)}")
    rows: Iterable[Row] = saved[split] if isinstance(saved, datasets.DatasetDict) else saved
    return iter(rows)


def _hub_rows(name: str, config: str | None, split: str) -> Iterator[Row]:
    import datasets

    name, _, commit = name.partition("@")
    with _reading_hub(name):
        yield from datasets.load_dataset(name, config, split=split, streaming=True, revision=commit or None)


@contextlib.contextmanager
def _reading_hub(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub's client raises those of its HTTP library too.
        cause = str(error).strip().partition("\n")[0]
        raise RootstillError(
            f"{name} is no file here, and cannot be read from the Hugging Face Hub ({cause})"
        ) from None

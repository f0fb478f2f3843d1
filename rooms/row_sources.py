"""Finds a table's rows: in a file, in shards, in a folder saved by `datasets`, or on the Hub."""

import contextlib
import glob
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rootstill.core.errors import RootstillError
from rootstill.core.run_folder import RunFolder
from rootstill.core.table_files import data_files, format_of, is_glob, is_saved_dataset
from rootstill.rooms.table_formats import Row, count_rows, file_rows, with_labels

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(?:@[\w./-]+)?")
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "dev", "val"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
"""The words by which `datasets` tells a file's split."""


class Table(NamedTuple):
    rows: Iterator[Row]
    size: int
    """How many rows it has, or 0 if the Hub does not say."""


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
    return bool(not place.exists() and not format_of(place) and _HUB_NAME.fullmatch(str(place)))


def stamp_of(source: Path) -> list[object]:
    """Return something that changes when the table does."""
    files = _files(_split_name(source)[0])
    stats = [(str(file.resolve()), (info := file.stat()).st_size, info.st_mtime_ns, info.st_ctime_ns) for file in files]
    return [str(source), stats]


def open_table(source: Path, default_split: str) -> Table:
    """Open a table. A dataset with several splits gives the one after a colon, or else `default_split`."""
    place, parts = _split_name(source)
    split = parts[-1] if parts else default_split
    if is_saved_dataset(place):
        return _saved_table(place, split)
    if _is_on_hub(place):
        return _hub_table(str(place), parts[0] if parts[1:] else None, split)
    if not (files := _files(place)):
        raise RootstillError(f"there is no table {place}; fix the path")
    if not (shards := list(filter(format_of, files))):
        raise RootstillError(f"{place} is not a table; save it as JSONL, Parquet or CSV")
    if place.is_dir():
        shards = _of_split(place, shards, split, is_named=bool(parts))
    return Table(itertools.chain.from_iterable(map(file_rows, shards)), sum(map(count_rows, shards)))


def _split_name(source: Path) -> tuple[Path, list[str]]:
    place, *parts = [str(source)] if source.exists() else str(source).split(":")
    return Path(place), parts


def _files(place: Path) -> list[Path]:
    if is_glob(place):
        return sorted(filter(Path.is_file, map(Path, glob.glob(str(place), recursive=True))))
    return sorted(data_files(place)) if place.is_dir() else [place] * place.exists()


def _of_split(folder: Path, shards: list[Path], split: str, is_named: bool) -> list[Path]:
    """Select the shards whose paths name a split. A folder with one split or none is taken whole."""
    by_split: dict[str, list[Path]] = {}
    for shard in shards:
        words = re.findall("[a-z]+", str(shard.relative_to(folder)).lower())
        names = [_SPLITS.get(word, word) for word in words if word in _SPLITS or word == split]
        by_split.setdefault(names[0] if names else "", []).append(shard)
    if len(by_split) == 1 and not is_named:
        return shards
    if unnamed := by_split.get("") if not is_named else None:
        raise RootstillError(f"{unnamed[0]} names no split, and files beside it do; name your shards with a glob")
    if (split := _SPLITS.get(split, split)) not in by_split:
        found = ", ".join(filter(None, by_split))
        raise RootstillError(f"no file in {folder} names the split {split}; write {folder}:SPLIT ({found}), or a glob")
    return by_split[split]


def _saved_table(folder: Path, split: str) -> Table:
    import datasets

    try:
        saved = datasets.load_from_disk(str(folder))
    except FileNotFoundError as error:
        raise RootstillError(f"{folder} is not a whole dataset ({error}); save it again") from None
    if isinstance(saved, datasets.DatasetDict) and split not in saved:
        raise RootstillError(f"{folder} has the splits {', '.join(saved)}; name one, as in {folder}:{min(saved)}")
    rows: Any = saved[split] if isinstance(saved, datasets.DatasetDict) else saved
    return Table(with_labels(rows, rows.features.to_dict()), len(rows))


def _hub_table(name: str, config: str | None, split: str) -> Table:
    import datasets

    name, _, commit = name.partition("@")
    with _reading_hub(name):
        dataset = datasets.load_dataset(name, config, split=split, streaming=True, revision=commit or None)

    info = getattr(dataset, "info", None) or datasets.DatasetInfo()

    def rows() -> Iterator[Row]:
        with _reading_hub(name):
            yield from with_labels(dataset, info.features.to_dict() if info.features else {})

    sizes = info.splits or {}
    return Table(rows(), sizes[split].num_examples if split in sizes else 0)


@contextlib.contextmanager
def _reading_hub(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub's client raises those of its HTTP library too.
        cause = str(error).strip().partition("\n")[0]
        raise RootstillError(
            f"{name} is no file here, and cannot be read from the Hugging Face Hub ({cause})"
        ) from None

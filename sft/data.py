"""A dataset's rows, read as they are needed."""

from pathlib import Path
from typing import Any

import pyarrow.compute as pc
import pyarrow.parquet as pq

from rootstill.core.errors import RootstillError


def lengths_and_rooms(dataset: Path) -> tuple[list[int], list[str]]:
    lengths, rooms = [], []
    with pq.ParquetFile(file := dataset / "train.parquet") as parquet:
        if int((parquet.schema_arrow.metadata or {}).get(b"rootstill.format", 1)) > 1:
            raise RootstillError(f"{file} is from a newer Rootstill; upgrade to train on it")
        for batch in parquet.iter_batches(64, columns=["loss_mask", "room"]):
            lengths += pc.list_value_length(batch["loss_mask"]).to_pylist()
            rooms += batch["room"].to_pylist()
    return lengths, rooms


def open_rows(dataset: Path, cache: Path) -> Any:
    """Memory-mapped from a copy in `cache`."""
    import datasets

    datasets.disable_progress_bars()
    rows = datasets.Dataset.from_parquet(str(dataset / "train.parquet"), cache_dir=str(cache))
    return rows.select_columns(["input_ids", "loss_mask", "logprobs"])

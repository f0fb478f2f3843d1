"""A dataset's rows: which are trained on, in which steps, and at what rate."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.compute as pc
import pyarrow.parquet as pq

from rootstill.core.artefacts import Dataset
from rootstill.core.config import TrainConfig
from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest


def lengths_and_rooms(dataset: Dataset) -> tuple[list[int], list[str]]:
    lengths, rooms = [], []
    with pq.ParquetFile(file := dataset.rows_file) as parquet:
        if int((parquet.schema_arrow.metadata or {}).get(b"rootstill.format", 1)) > 1:
            raise RootstillError(f"{file} is from a newer Rootstill; upgrade to train on it")
        for batch in parquet.iter_batches(64, columns=["loss_mask", "room"]):
            lengths += pc.list_value_length(batch["loss_mask"]).to_pylist()
            rooms += batch["room"].to_pylist()
    return lengths, rooms


def open_rows(dataset: Dataset, cache: Path) -> Any:
    """Open the rows through a memory map of a copy in `cache`."""
    import datasets

    datasets.disable_progress_bars()
    rows = datasets.Dataset.from_parquet(str(dataset.rows_file), cache_dir=str(cache))
    return rows.select_columns(["input_ids", "loss_mask", "logprobs"])


@dataclass(frozen=True)
class RowSplit:
    """The rows to train and validate on, by their place in the dataset."""

    train: list[int]
    validation: list[int]
    validation_rooms: list[str]
    dropped: int


def select(lengths: Sequence[int], rooms: Sequence[str], stores: Mapping[str, str], config: TrainConfig) -> RowSplit:
    """Split rows into training and validation. Rooms with one store have the same documents, and stay together."""
    kept = [row for row, length in enumerate(lengths) if length <= (config.max_row_tokens or length)]
    if (dropped := len(lengths) - len(kept)) and (config.long_rows == "refuse" or not kept):
        raise RootstillError(
            f"{dropped} of {len(lengths)} rows are over train.max_row_tokens={config.max_row_tokens}, up to "
            f"{max(lengths)} tokens; raise it" + (", or set train.long_rows=drop" if kept else "")
        )
    source = {row: stores.get(rooms[row], rooms[row]) for row in kept}
    sources = sorted(set(source.values()), key=lambda name: digest(config.seed, name))
    apart = set(sources[: min(math.ceil(round(config.validation_share * len(sources), 9)), len(sources) - 1)])
    validation = [row for row in kept if source[row] in apart]
    train = [row for row in kept if source[row] not in apart]
    return RowSplit(train, validation, sorted({rooms[row] for row in validation}), dropped)


def batches(lengths: Sequence[int], config: TrainConfig) -> list[list[int]]:
    """List the rows of every step. Each epoch has its own order."""
    rng, epochs = random.Random(config.seed), 0
    steps: list[list[int]] = []
    while len(steps) < config.steps if config.steps else epochs < config.epochs:
        epochs, space = epochs + 1, -1
        for row in rng.sample(range(len(lengths)), len(lengths)):
            if (size := lengths[row] if config.batch_tokens else 1) > space:
                steps.append([])
                space = config.batch_tokens or config.batch_rows
            steps[-1].append(row)
            space -= size
    return steps[: config.steps]


def learning_rate(step: int, steps: int, config: TrainConfig) -> float:
    """Return the rate of a step: it rises linearly over the warm-up, then falls linearly."""
    warmup = min(math.ceil(config.warmup * steps), steps - 1)
    return config.learning_rate * min((step + 1) / (warmup + 1), (steps - step) / (steps - warmup))

"""Accepted trajectories as Parquet: one row per segment, with the very ids that were sampled."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rootstill.core.records import Trajectory

SCHEMA = pa.schema(
    {
        "rollout": pa.string(),
        "room": pa.string(),
        "segment": pa.int32(),
        "input_ids": pa.list_(pa.int32()),
        "loss_mask": pa.list_(pa.bool_()),
        "logprobs": pa.list_(pa.float32()),
    },
    metadata={"rootstill.format": "1"},
)
ROWS_PER_GROUP = 64


def rows_of(trajectory: Trajectory) -> Iterator[dict[str, Any]]:
    """`logprobs` has one value per true in `loss_mask`. A row ends at its last trained token."""
    for number, ids in enumerate(trajectory.segments):
        if not (turns := [turn for turn in trajectory.turns if turn.segment == number and turn.trained]):
            continue
        mask = [False] * turns[-1].end
        for turn in turns:
            mask[turn.start : turn.end] = [True] * (turn.end - turn.start)
        logprobs = [value for turn in turns for value in turn.logprobs]
        yield {"segment": number, "input_ids": ids[: len(mask)], "loss_mask": mask, "logprobs": logprobs}


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> tuple[str, int, int]:
    """Returns a hash of the content, the number of rows, and the number of trained tokens."""
    content, count, trained = hashlib.sha256(), 0, 0
    group: list[dict[str, Any]] = []
    with pq.ParquetWriter(path, SCHEMA) as writer:
        for count, row in enumerate(rows, 1):
            content.update(json.dumps(row).encode())
            trained += len(row["logprobs"])
            group.append(row)
            if count % ROWS_PER_GROUP == 0:
                writer.write_table(pa.Table.from_pylist(group, SCHEMA))
                group.clear()
        if group:
            writer.write_table(pa.Table.from_pylist(group, SCHEMA))
    return content.hexdigest()[:24], count, trained

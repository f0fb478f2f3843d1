"""Mends the text of stored datasets. Their order and the number of their tokens stay as they are."""

import os
from collections.abc import Callable, Iterator

import pyarrow.parquet as pq

from rootstill.core.artefacts import Dataset
from rootstill.core.config import FilterConfig
from rootstill.core.files import staged
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.dataset import ROWS_PER_GROUP, Row, arrow_table, text_rows


def rewrite_rows(dataset: Dataset, changes: Callable[[Row], Row]) -> None:
    """Apply to each row the `changes` that it needs, if any row needs some."""
    schema, made = pq.read_schema(file := dataset.rows_file), file.stat().st_mtime_ns

    def groups() -> Iterator[list[Row]]:
        with pq.ParquetFile(file) as parquet:
            yield from (batch.to_pylist() for batch in parquet.iter_batches(ROWS_PER_GROUP))

    if "messages" in schema.names and any(changes(row) for group in groups() for row in group):
        with staged(file) as draft:
            with pq.ParquetWriter(draft, schema) as writer:
                for group in groups():
                    writer.write_table(arrow_table([row | changes(row) for row in group], schema))
            os.utime(draft, ns=(made, made))  # This says which dataset is the newest.


def remove_slips(run: RunFolder, dataset: Dataset) -> None:
    """Take the turns in which nothing ran out of `messages`, which an export gives to other trainers."""
    card = dataset.card

    def changes(row: Row) -> Row:
        if not (rollout := run.rollout(row["rollout"])):
            return {}
        rows = text_rows(run.trajectory(rollout.id), FilterConfig(**card.filter).trains_on)
        messages = next((it["messages"] for it in rows if it["segment"] == row["segment"]), row["messages"])
        return {"messages": messages} if messages != row["messages"] else {}

    if card.role == "root" and not card.teacher:
        rewrite_rows(dataset, changes)

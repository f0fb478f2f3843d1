"""A task together with its documents."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.core.progress import progress
from rootstill.rooms.ingest import ingest
from rootstill.rooms.store import Store
from rootstill.rooms.task import Task, find_tasks, load_task


@dataclass(frozen=True)
class Room:
    name: str
    folder: Path
    task: Task
    store: Store

    @property
    def digest(self) -> str:
        """Of all that the root is given. The rubric is no part of it: a new rubric needs no new rollouts."""
        return digest(self.task.title, self.task.instructions, self.store.digest)


def default_store() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rootstill" / "store"


def load_rooms(path: str | Path, store: Path | None = None) -> list[Room]:
    """The rooms at or below `path`. Their text is kept in `store`, by default in the user's cache folder."""
    store = store or default_store()
    tasks = {name: (folder, load_task(folder)) for name, folder in find_tasks(Path(path)).items()}
    rooms = []
    with progress("reading rooms", len(tasks)) as advance:
        for name, (folder, task) in tasks.items():
            rooms.append(Room(name, folder, task, ingest(folder / (task.docs_dir or "documents"), store)))
            advance()
    return rooms


def check_held_out(train: Sequence[Room], held_out: Sequence[Room]) -> None:
    """Refuse a held-out room that shares a real contract, or most of its text, with the training rooms."""
    contracts = {contract: room.name for room in train for contract in room.task.rootstill.contracts}
    texts = {document.digest: room.name for room in train for document in room.store.documents.values()}
    for room in held_out:
        twins = [contracts[contract] for contract in room.task.rootstill.contracts if contract in contracts]
        shared = [document for document in room.store.documents.values() if document.digest in texts]
        if 2 * sum(document.chars for document in shared) > room.store.chars:
            twins.append(texts[shared[0].digest])
        if twins:
            raise RootstillError(
                f"the held-out room {room.name} shares documents with the training room {twins[0]}; "
                "take it out of one side, or build held-out rooms with --split eval"
            )

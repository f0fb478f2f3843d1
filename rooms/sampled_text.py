"""Keeps a run's rooms in the text that they were sampled with, when a better reader would give their files another."""

from collections.abc import Sequence
from dataclasses import replace

from rootstill.core.privacy import close_off
from rootstill.core.progress import note
from rootstill.core.records import Stored
from rootstill.core.run_folder import RunFolder
from rootstill.rooms.room import Room
from rootstill.rooms.store import whole_store


class Origins(Stored):
    stores: dict[str, str] = {}  # noqa: RUF012
    """The store that a run uses, by a hash of the names and bytes of the files that it was read from."""


def in_sampled_text(rooms: Sequence[Room], run: RunFolder) -> list[Room]:
    """Give each room its store in `run`. Once the run has rollouts, unchanged files keep the text that they had."""
    file = run.store / "origins.json"
    before = (Origins.load_if_whole(file) or Origins()).stores
    origins, has_rollouts = dict(before), any(run.path.glob("rollouts/*"))
    kept = []
    for room in rooms:
        close_off(run.path, room.mask_at(run.path))
        earlier = whole_store(run.store / origins[room.origin]) if has_rollouts and room.origin in origins else None
        kept.append(replace(room, store=earlier or room.store.kept_in(run.store)))
        origins[room.origin] = kept[-1].store.digest
    if origins != before:
        Origins(stores=origins).save(file)
    if count := sum(old.store.digest != new.store.digest for old, new in zip(kept, rooms, strict=True)):
        note(f"rooms: {count} keep the text that this run began with; a new run_dir would get today's reading of them")
    return kept

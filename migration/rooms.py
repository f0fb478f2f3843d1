"""Finds the rooms that a run of format 1 built, and the text that the first release's readers gave their files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from rootstill.core.config import Config, is_table
from rootstill.core.hashing import derive_seed, digest
from rootstill.core.inputs import key_of
from rootstill.core.records import Damaged
from rootstill.core.run_folder import RunFolder
from rootstill.harness.events import read_events
from rootstill.rooms.readers.formats import PLAIN
from rootstill.rooms.room import Room, load_rooms
from rootstill.rooms.run_rooms import recipe_of
from rootstill.rooms.sampled_text import Origins
from rootstill.rooms.store import Store

LEAST_SHARED_WORDS = 0.8
_OLD_MARKS = re.compile(r"\[(?:symbol|picture |cell |page \d+ has|attachment [^\]]* could not)[^\]]*\]")


def built_folders(config: Config, run: RunFolder) -> dict[str, str]:
    """Return the name of each folder of built rooms, by the key of its recipe. The name had their number in it."""
    names, build = {}, config.rooms.build
    builds = (
        [build, build.changed(tuning=True), build.changed(seed=derive_seed(build.seed, "validation"))] if build else []
    )
    for folder, each in ((folder, each) for folder in run.path.glob("rooms/*-*") for each in builds):
        side, _, suffix = folder.name.partition("-")
        recipe = recipe_of(each, side)  # type: ignore[arg-type]
        if digest(len(list(folder.iterdir())), {key: recipe[key] for key in recipe if key != "side"})[:8] == suffix:
            names[key_of(recipe)] = folder.name
    return names


def record_origins(config: Config, run: RunFolder) -> None:
    """Record which store each room's files were sampled as, where the run has not."""
    rooms, file = config.rooms, run.store / "origins.json"
    sources = [
        path for path in (rooms.train, rooms.eval, rooms.all) if path and not is_table(path, bool(rooms.columns))
    ]
    origins = dict((Origins.load_if_whole(file) or Origins()).stores)
    unrecorded = _Unrecorded(run, origins.values())
    for room in (room for path in sources if path.exists() for room in load_rooms(path, need_rubrics=False)):
        is_known = room.origin in origins or (run.store / room.store.digest).exists()
        if not is_known and (store := unrecorded.store_of(room)):
            origins[room.origin] = store.digest
    Origins(stores=origins).save(file)


def _file_names(store: Store) -> frozenset[str]:
    return frozenset(name.partition(" > ")[0] for name in (*store.documents, *store.unreadable))


class _Unrecorded:
    """The stores of a run that did not record their files. They are recognised by names, text and times."""

    def __init__(self, run: RunFolder, recorded: Iterable[str]) -> None:
        self._by_names: dict[frozenset[str], list[Store]] = defaultdict(list)
        for name in sorted({folder.name for folder in run.store.glob("[0-9a-f]*")} - set(recorded)):
            try:
                self._by_names[_file_names(store := Store(run.store / name))].append(store)
            except Damaged:
                continue
        rollouts = run.rollouts() if self._by_names else []
        self._used = {(rollout.room, rollout.store) for rollout in rollouts}
        self._sampled_at: dict[str | None, float] = {}
        for rollout in rollouts:
            if rollout.store not in self._sampled_at:
                self._sampled_at[rollout.store] = min((it.at for it in read_events(run.journal(rollout.id))), default=0)

    def store_of(self, room: Room) -> Store | None:
        stores = [store for store in self._by_names[_file_names(room.store)] if self._is_from_same_files(store, room)]
        return max(
            stores,
            key=lambda store: ((room.name, store.digest) in self._used, _shared_words(store, room.store)),
            default=None,
        )

    def _is_from_same_files(self, old: Store, room: Room) -> bool:
        """Say whether only the reader has changed. A copied folder has new times too, so times alone cannot tell."""
        new, sampled_at = room.store, self._sampled_at.get(old.digest, max(self._sampled_at.values(), default=0))
        files = {name: room.documents_folder / name for name in old.documents}
        newer = {name for name, file in files.items() if not file.exists() or file.stat().st_mtime > sampled_at}
        for name, document in old.documents.items():
            if name not in new.documents:  # Such as a scan with a stamp.
                if name in newer and name.lower().endswith(PLAIN):
                    return False
            elif document.digest != new.documents[name].digest and _is_edited(
                name, old.text(name), new.text(name), name in newer, newer == files.keys()
            ):
                return False
        return _shared_words(old, new) >= LEAST_SHARED_WORDS


def _is_edited(name: str, old: str, new: str, is_newer: bool, all_are_newer: bool) -> bool:
    """Say whether a file whose text differs was changed. Today's readers lose no letter that the first ones gave."""
    if name.lower().endswith(PLAIN):  # Only its encoding can be read otherwise.
        return old.isascii() or (is_newer and re.findall(r"\d+", old) != re.findall(r"\d+", new))
    if not is_newer or not all_are_newer:
        return is_newer
    has_formats = Path(name).suffix.lower() in (".xlsx", ".xlsm") or "[sheet " in old or "[chart]" in old
    pattern = "[a-z]" if has_formats else "[a-z0-9]"
    return bool(Counter(re.findall(pattern, _OLD_MARKS.sub("", old))) - Counter(re.findall(pattern, new)))


def _shared_words(old: Store, new: Store) -> float:
    """Return the share of the old text's ASCII words that the same documents still have."""
    shared = total = 1
    for name in old.documents.keys() & new.documents.keys():
        before, after = (set(re.findall(r"[A-Za-z]{3,}", store.text(name))) for store in (old, new))
        shared, total = shared + len(before & after), total + len(before)
    old.release()
    new.release()
    return shared / total

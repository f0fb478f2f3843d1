"""From a user's folder to a store, reading only the files that changed."""

import os
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.core.records import Stored
from rootstill.rooms import readers
from rootstill.rooms.readers import Unreadable
from rootstill.rooms.store import Store, write_store
from rootstill.rooms.task import TASK_FILE

_CLUTTER = {".ds_store", "thumbs.db", "desktop.ini", "__macosx", ".git"}
_CLUTTER_PREFIXES = ("~$", ".~lock.", "._")


class Scan(Stored):
    """How a folder looked when it was last read."""

    stamps: dict[str, str]
    store: str


def ingest(folder: Path, root: Path) -> Store:
    """The store of `folder`'s documents, kept below `root`."""
    if not folder.is_dir():
        raise RootstillError(f"there is no folder {folder}; put the room's documents there, or set docs_dir")
    files = dict(sorted(_walk(folder.resolve()), key=lambda entry: entry[0]))
    stamps = {name: _stamp(file) for name, file in files.items()}
    scan_file = root / "scans" / f"{digest(str(folder.resolve()), readers.VERSION)}.json"
    scan = Scan.load(scan_file) if scan_file.exists() else None
    earlier = Store(root / scan.store) if scan and (root / scan.store).exists() else None
    if scan and earlier and scan.stamps == stamps:
        return earlier

    def content(name: str, file: Path | Unreadable) -> str | Unreadable:
        if isinstance(file, Unreadable):
            return file
        if scan and earlier and scan.stamps.get(name) == stamps[name] and name in earlier.documents:
            return earlier.text(name)
        try:
            return readers.read_document(file)
        except Unreadable as reason:
            return reason

    store = write_store(root, ((name, content(name, file)) for name, file in files.items()))
    Scan(stamps=stamps, store=store.digest).save(scan_file)
    return store


def _stamp(file: Path | Unreadable) -> str:
    if isinstance(file, Unreadable):
        return str(file)
    info = file.stat()
    return f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns}"


def _walk(top: Path) -> Iterator[tuple[str, Path | Unreadable]]:
    """Every file by its name in the room, or the reason not to open it."""
    names = set()
    pending = [top]
    while pending:
        path = pending.pop()
        exact = os.fsencode(path.relative_to(top)).decode(errors="backslashreplace")
        name = unicodedata.normalize("NFC", exact)  # macOS stores accents decomposed; models write them composed.
        while name in names:
            name += " (2)"
        names.add(name)
        try:
            if path.is_symlink() and not path.resolve().is_relative_to(top):
                yield name, Unreadable("a link that leads out of the room")
            elif stat.S_ISREG(mode := path.stat().st_mode):
                if path.resolve().name != TASK_FILE:  # With `docs_dir: .` the rubric lies among the documents.
                    yield name, path
            elif stat.S_ISDIR(mode) and not path.is_symlink():
                pending += sorted(child for child in path.iterdir() if not _is_clutter(child.name))
            else:
                yield name, Unreadable("not a regular file")
        except (OSError, RuntimeError) as error:
            yield name, Unreadable(getattr(error, "strerror", "a loop of links"))


def _is_clutter(name: str) -> bool:
    return name.lower() in _CLUTTER or name.startswith(_CLUTTER_PREFIXES)

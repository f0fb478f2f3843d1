"""A room's text: one immutable file, named by its content and read through a memory map."""

import contextlib
import functools
import mmap
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

from rootstill.core.files import staged
from rootstill.core.hashing import digest, digest_bytes
from rootstill.core.records import Damaged, Record, Stored
from rootstill.core.roles import CHARS_PER_TOKEN

SMALL_CHARS = 50_000
"""Hashing less text than this costs less than a file that remembers the result."""


class Document(Record):
    """Where a document lies in the text file, in bytes of UTF-8. Identical copies share `start` and `size`."""

    digest: str
    start: int
    size: int
    chars: int


class Index(Stored):
    documents: dict[str, Document]
    unreadable: dict[str, str]
    """Why each file has no text, by path."""


class Store:
    def __init__(self, folder: Path, index: Index | None = None) -> None:
        self.folder = folder
        self.digest = folder.name
        self.text_file = folder / "text.bin"
        index = index or Index.load_if_whole(folder / "index.json")
        if not index or not _holds_its_text(self.text_file, index):
            raise Damaged(
                f"the text in {folder} is damaged; `rootstill rooms build` with the run's rooms makes it again"
            )
        self.unreadable = index.unreadable
        self._set_documents(index.documents)

    def _set_documents(self, documents: dict[str, Document]) -> None:
        self.documents = documents
        self.chars = sum(document.chars for document in documents.values())
        self.tokens = self.chars // CHARS_PER_TOKEN

    def __reduce__(self) -> tuple[type["Store"], tuple[Path]]:
        return Store, (self.folder.resolve(),)  # Another machine of the run opens the same folder.

    @functools.cached_property
    def _map(self) -> mmap.mmap:
        with self.text_file.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def release(self) -> None:
        """Unmap the text until it is next read. A map holds a file descriptor, and runs have many rooms."""
        self.__dict__.pop("_map", None)

    def kept_in(self, root: Path | None) -> "Store":
        """Return a copy below `root`, where it outlives the cache. On one file system it takes no more space."""
        if root is None:
            return self
        if not whole_store(root / self.digest):
            with staged(root / self.digest) as draft:
                draft.mkdir()
                for file in filter(Path.is_file, self.folder.iterdir()):
                    try:
                        os.link(file, draft / file.name)
                    except OSError:
                        shutil.copyfile(file, draft / file.name)
        return Store(root / self.digest)

    def only(self, paths: Iterable[str]) -> "Store":
        """Return a view of the documents at `paths`, for use in this process only."""
        view = object.__new__(Store)
        view.__dict__.update(self.__dict__)
        view._set_documents({path: self.documents[path] for path in paths})
        return view

    def data(self, path: str, start: int = 0, end: int | None = None) -> bytes:
        document = self.documents[path]
        return self._map[document.start + start : document.start + (document.size if end is None else end)]

    def text(self, path: str) -> str:
        return self.data(path).decode()


open_store = functools.lru_cache(maxsize=4)(Store)
"""Opens a store, or returns one of the last few that were opened."""


def _holds_its_text(file: Path, index: Index) -> bool:
    size = max((document.start + document.size for document in index.documents.values()), default=1)
    return file.exists() and file.stat().st_size == size


def whole_store(folder: Path) -> Store | None:
    """Open a store, or remove it if it is damaged, so that it is made again.

    Every document is checked against its hash, unless the files are as they were at the last check.
    """
    if not folder.exists():
        return None
    with contextlib.suppress(Damaged):
        store, checked = Store(folder), folder / "checked"
        if store.chars < SMALL_CHARS and _has_its_hashes(store):
            return store
        stamp = " ".join(str(file.stat().st_mtime_ns) for file in (store.text_file, folder / "index.json"))
        if checked.exists() and checked.read_bytes() == stamp.encode():
            return store
        if store.chars >= SMALL_CHARS and _has_its_hashes(store):
            with contextlib.suppress(OSError):  # The folder may be read-only.
                checked.write_text(stamp)
            return store
    shutil.rmtree(folder, ignore_errors=True)
    return None


def _has_its_hashes(store: Store) -> bool:
    paths = {document.digest: path for path, document in store.documents.items()}
    is_whole = all(digest_bytes(store.data(path)) == content for content, path in paths.items())
    store.release()
    return is_whole


def write_store(root: Path, files: Iterable[tuple[str, str | Exception]]) -> Store:
    """Store each path's text, or the reason that it has none.

    Nothing waits for the disk, since a table has a store for each context. `whole_store` finds what a crash damages.
    """
    documents: dict[str, Document] = {}
    by_digest: dict[str, Document] = {}
    unreadable = {}
    (draft := root / f".partial-{uuid.uuid4().hex}").mkdir(parents=True)
    try:
        with (draft / "text.bin").open("wb") as file:
            file.write(b"\n")  # An empty file cannot be mapped.
            for path, text in files:
                if isinstance(text, Exception):
                    unreadable[path] = str(text)
                    continue
                data = text.encode(errors="replace")
                if (key := digest_bytes(data)) not in by_digest:
                    by_digest[key] = Document(digest=key, start=file.tell(), size=len(data), chars=len(text))
                    file.write(data)
                documents[path] = by_digest[key]
        index = Index(documents=documents, unreadable=unreadable)
        (draft / "index.json").write_bytes(f"{index.model_dump_json()}\n".encode())
        folder = root / digest({path: document.digest for path, document in documents.items()}, unreadable)
        try:
            if earlier := whole_store(folder):
                return earlier
            draft.rename(folder)
            return Store(folder, index)
        except OSError:
            if not folder.exists():  # Otherwise the same text is there already.
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Store(folder)

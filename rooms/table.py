"""Rooms from a table: each row is a question about a context. Rows that share a context share one store."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rootstill.core.config import ColumnsConfig
from rootstill.core.errors import RootstillError
from rootstill.core.files import whole_characters
from rootstill.core.hashing import digest, digest_bytes
from rootstill.core.progress import progress
from rootstill.core.records import Damaged, Record, Stored
from rootstill.core.run_folder import RunFolder
from rootstill.rooms.gold import is_missing
from rootstill.rooms.room import Room
from rootstill.rooms.row_sources import open_table, stamp_of
from rootstill.rooms.store import Store, whole_store, write_store
from rootstill.rooms.table_formats import Ambiguous, Label, Row
from rootstill.rooms.task import Criterion, Task

VERSION = 2
"""Raise it when a table would give other entries, so that it is read again."""
ONE_TEXT = "context.txt"
DEEPEST_CELL = 100
LARGE_CELL_CHARS = 1000
"""A longer cell is kept in a file that is named by its content, so that rows which repeat it share it."""


class Entry(Record):
    """One row, without its context and its large cells."""

    number: int
    """Its place in the table, from 1."""
    store: str
    shape: str
    """How the row held its context: `text`, `list` or `mapping`."""
    question: str
    cells: dict[str, Any]
    large_cells: dict[str, str]
    label: str | list[str] | None = None
    """The answer's name, if its column is a ClassLabel."""
    doubt: str = ""
    """Why its answer can be read in two ways."""


class TableIndex(Stored):
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class TableRow:
    """A room's row, which is read only when a reward or a filter rule asks for it."""

    entry: Entry
    columns: ColumnsConfig
    cells_folder: Path

    @property
    def digest(self) -> str:
        return digest(self.entry.cells, self.entry.large_cells)

    @property
    def answer(self) -> Any:
        if self.entry.label is not None:
            return self.entry.label
        return self._cell(self.columns.answer) if self.has_answer_column else None

    @property
    def kind(self) -> str:
        """Its cell in the column `kind`, by which the report breaks the score down."""
        return "" if is_missing(kind := self.entry.cells.get("kind")) else " ".join(str(kind).split())

    @property
    def has_answer(self) -> bool:
        """Whether its answer is more than a blank or a spreadsheet's error."""
        return not is_missing(self.answer)

    @property
    def has_answer_column(self) -> bool:
        return self.columns.answer in (self.entry.cells | self.entry.large_cells)

    def read(self, store: Store) -> Row:
        texts = {name: store.text(name) for name in store.documents}
        context = {"text": texts.get(ONE_TEXT), "list": list(texts.values()), "mapping": texts}[self.entry.shape]
        cells = {name: self._cell(name) for name in (*self.entry.cells, *self.entry.large_cells)}
        return cells | {self.columns.context: context, self.columns.question: self.entry.question}

    def _cell(self, name: str) -> Any:
        if name in self.entry.cells:
            return self.entry.cells[name]
        data = (file := self.cells_folder / self.entry.large_cells[name]).read_bytes()
        if digest_bytes(data) != file.name:
            raise Damaged(f"{file} is damaged; delete it, and its stage will make it again")
        return json.loads(data)


def load_table(
    source: Path, default_split: str, columns: ColumnsConfig, where: Mapping[str, Any], run: RunFolder
) -> list[Room]:
    """Return a room for each selected row. The table is read once, and again only if it changes."""
    folder = run.path.resolve() / "tables"
    index_file = folder / f"{digest(VERSION, stamp_of(source), default_split, columns.model_dump(), dict(where))}.json"
    index = TableIndex.load_if_whole(index_file)
    keys, cells_folder = {entry.store for entry in index.entries} if index else set(), folder / "cells"
    stores = _whole_stores(run.store, keys) if keys else {}
    cells = {cell for entry in index.entries for cell in entry.large_cells.values()} if index else ()
    if not index or len(stores) < len(keys) or not all((cells_folder / cell).exists() for cell in cells):
        table = open_table(source, default_split)
        with progress("reading the table", table.size) as advance:
            rows = _selected(source, table.rows, columns, where, advance)
            stored = list(_store_rows(source, rows, columns, run.store, cells_folder))
        index = TableIndex(entries=tuple(entry for entry, _ in stored))
        stores = {store.digest: store for _, store in stored}
        index.save(index_file)
    rooms, times_named = [], Counter[str]()
    for entry in index.entries:
        given = entry.cells.get("id")
        given = int(given) if isinstance(given, float) and given.is_integer() else given  # From a column with nulls.
        name = f"{entry.store[:6]}-{digest(entry.question)[:6]}" if is_missing(given) else str(given).strip()
        times_named[name] += 1
        row = TableRow(entry, columns, cells_folder)
        name = name if times_named[name] == 1 else f"{name} ({times_named[name]})"
        rooms.append(Room(name, source, _task(row), stores[entry.store], row))
    return rooms


def _whole_stores(root: Path, keys: set[str]) -> dict[str, Store]:
    stores = {}
    with progress("checking the table's texts", len(keys)) as advance:
        for key in keys:
            if store := whole_store(root / key):
                stores[key] = store
            advance()
    return stores


def _task(row: TableRow) -> Task:
    """Make a task whose one criterion lets an LLM judge compare the root's answer with the row's."""
    standard = f"PASS if the report answers the question below as the reference does.\n\nQuestion: {row.entry.question}"
    criterion = Criterion(
        id="answer", title="The answer is right", match_criteria=f"{standard}\nReference: {row.answer}"
    )
    return Task(title="Question", instructions=row.entry.question, criteria=(criterion,))


def _selected(
    source: Path, rows: Iterator[Row], columns: ColumnsConfig, where: Mapping[str, Any], advance: Callable[[], None]
) -> Iterator[tuple[int, Row]]:
    """Yield the rows that `where` selects, with their numbers. Values are compared as text, as CSV has them."""
    wanted = {
        name: set(map(_as_text, values if isinstance(values, list) else [values])) for name, values in where.items()
    }
    named_answer = [columns.answer] if "answer" in columns.model_fields_set else []
    seen: dict[str, set[str]] = {name: set() for name in wanted}
    selected = 0
    for number, row in enumerate(rows, 1):
        advance()
        lacking = {name.casefold(): name for name in ("id", *columns.model_dump().values(), *wanted) if name not in row}
        row = {lacking.get(name.casefold(), name): cell for name, cell in row.items()}  # As in a header in capitals.
        if missing := [name for name in (columns.context, columns.question, *named_answer, *wanted) if name not in row]:
            raise RootstillError(
                f"{source}, row {number}: there is no column {missing[0]}; its columns are {', '.join(row)}. "
                "Name yours in rooms.columns and rooms.where"
            )
        for name in (name for name in wanted if len(seen[name]) < 12):
            seen[name].add(_as_text(row[name])[:40])
        if all(_as_text(row[name]) in values for name, values in wanted.items()):
            selected += 1
            yield number, row
    if not selected:
        values = "; ".join(f"{name} has {', '.join(sorted(values))}" for name, values in seen.items() if values)
        raise RootstillError(f"rooms.where selects no row of {source}: {values}" if values else f"{source} has no rows")


def _as_text(value: Any) -> str:
    text = str(value).strip()
    return text.lower() if text.lower() in ("true", "false") else text.removesuffix(".0")


def _store_rows(
    source: Path, rows: Iterator[tuple[int, Row]], columns: ColumnsConfig, store: Path, cells_folder: Path
) -> Iterator[tuple[Entry, Store]]:
    stored: dict[tuple[tuple[str, str], ...], Store] = {}
    for number, row in rows:
        where = f"{source}, row {number}: the column"
        shape, texts = _texts(row.pop(columns.context), f"{where} {columns.context}")
        question = _question(row.pop(columns.question), f"{where} {columns.question}")
        key = tuple((name, digest_bytes(text.encode(errors="replace"))) for name, text in texts.items())
        if key not in stored:
            stored[key] = write_store(store, ((name, _unix(text)) for name, text in texts.items()))
        cells, large_cells = {}, {}
        for name, value in ((whole_characters(name), _as_json(cell, f"{where} {name}")) for name, cell in row.items()):
            if len(encoded := json.dumps(value)) <= LARGE_CELL_CHARS:
                cells[name] = json.loads(encoded, parse_constant=lambda _: None)  # The index stores NaN as null.
            else:
                large_cells[name] = _store_cell(cells_folder, encoded.encode())
        answer = row.get(columns.answer)
        entry = Entry(
            number=number,
            store=stored[key].digest,
            shape=shape,
            question=question,
            cells=cells,
            large_cells=large_cells,
            label=_label(answer),
            doubt="may have a decimal mark or a thousands mark, in a CSV with semicolons"
            * isinstance(answer, Ambiguous),
        )
        yield entry, stored[key]


def _as_json(cell: Any, where: str) -> Any:
    """Return a cell as JSON values that can be stored."""
    if isinstance(cell, str):
        return whole_characters(str(cell))
    level = [cell]
    for _ in range(DEEPEST_CELL):
        nested = (it.values() if isinstance(it, dict) else it for it in level if isinstance(it, dict | list))
        if not (level := [item for items in nested for item in items]):
            return json.loads(whole_characters(json.dumps(cell, default=str, ensure_ascii=False)))
    raise RootstillError(f"{where} is nested more than {DEEPEST_CELL} deep")


def _store_cell(folder: Path, data: bytes) -> str:
    """Write a large cell, and return its file's name. It is checked when it is read, so nothing waits for the disk."""
    if not (file := folder / digest_bytes(data)).exists():
        folder.mkdir(parents=True, exist_ok=True)
        (draft := folder / f".partial-{os.getpid()}").write_bytes(data)
        draft.replace(file)
    return file.name


def _label(answer: Any) -> str | list[str] | None:
    if isinstance(answer, list) and answer and all(isinstance(item, Label) for item in answer):
        return [item.name for item in answer]
    return answer.name if isinstance(answer, Label) else None


def _question(cell: Any, where: str) -> str:
    """Return a question's text. Of chat messages, replies after the user's last message are left out."""
    if isinstance(cell, list) and all(isinstance(message, dict) for message in cell):
        turns = [
            (str(it.get("role", it.get("from"))), _content(it.get("content", it.get("value")), where)) for it in cell
        ]
        while turns and turns[-1][0] not in ("user", "human"):
            turns.pop()  # It may be the gold answer.
        is_dialogue = any(role not in ("system", "developer", "user", "human") for role, _ in turns)
        cell = "\n\n".join(f"{role}: {text}" if is_dialogue else text for role, text in turns)
    if not isinstance(cell, str) or not cell.strip():
        raise RootstillError(f"{where} has no text, and no chat message from a user")
    return _unix(cell).strip()


def _content(content: Any, where: str) -> str:
    parts = content if isinstance(content, list) else [content or ""]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise RootstillError(f"{where} has a message that is not text, such as a picture")
    return "\n".join(map(str, texts))


def _texts(context: Any, where: str) -> tuple[str, dict[str, str]]:
    """Return a context's shape, and its texts by name."""
    if isinstance(context, dict):  # Parquet gives every row the keys of all rows, with null for those that it lacks.
        shape, texts = (
            "mapping",
            {whole_characters(str(name)): text for name, text in context.items() if text is not None},
        )
    elif isinstance(context, list):
        shape, texts = (
            "list",
            {f"{number:0{len(str(len(context)))}}.txt": text for number, text in enumerate(context, 1)},
        )
    else:
        shape, texts = "text", {ONE_TEXT: context}
    if not all(isinstance(text, str) for text in texts.values()) or not any(map(str.strip, texts.values())):
        raise RootstillError(f"{where} must hold a text, a list of texts, or a mapping from name to text")
    return shape, texts


def _unix(text: str) -> str:
    return whole_characters(text).replace("\r\n", "\n").replace("\r", "\n")

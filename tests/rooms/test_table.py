import csv
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rootstill.core import RootstillError, RunFolder
from rootstill.core.config import ColumnsConfig
from rootstill.rooms import row_sources, split_rooms
from rootstill.rooms.table import load_table

ROWS = [
    {"id": 1, "context": 'Café; a "fee", due\nin May.', "question": "When?", "answer": "May", "size": 8},
    {"id": 2, "context": 'Café; a "fee", due\nin May.', "question": "What?", "answer": "fee", "size": 8},
    {"id": 3, "context": "Another text.", "question": "Why?", "answer": "none", "size": 16},
]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def load(tmp_path):
    def rooms(source, where=None, **columns):
        return load_table(source, "train", ColumnsConfig(**columns), where or {}, RunFolder(tmp_path / "run"))

    return rooms


def identities(rooms):
    return [(room.name, room.digest, str(room.row.answer)) for room in rooms]


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_a_csv_as_a_spreadsheet_saves_it_gives_the_same_rooms(load, tmp_path, encoding, separator):
    with (tmp_path / "t.CSV").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow([*(f"{name.title()} " for name in ROWS[0]), ""])
        writer.writerows([*(str(cell).replace("\n", "\r\n") for cell in row.values()), ""] for row in ROWS)
        writer.writerow([""] * 6)
    clean = load(write_jsonl(tmp_path / "t.jsonl", ROWS), {"size": 8})
    assert identities(load(tmp_path / "t.CSV", {"size": 8})) == identities(clean) and len(clean) == 2


@pytest.mark.slow
def test_parquet_saved_folders_and_the_hub_give_the_same_rooms(load, tmp_path, monkeypatch):
    import datasets

    clean = identities(load(write_jsonl(tmp_path / "t.jsonl", ROWS)))
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "t.parquet")
    datasets.DatasetDict(dev=datasets.Dataset.from_list(ROWS)).save_to_disk(tmp_path / "saved")
    asked = []
    monkeypatch.setattr(datasets, "load_dataset", lambda *given, **how: asked.append((given, how)) or map(dict, ROWS))
    for source in (tmp_path / "t.parquet", tmp_path / "saved:dev", type(tmp_path)("owner/name@abc:small:dev")):
        assert identities(load(source)) == clean
    assert asked == [(("owner/name", "small"), {"split": "dev", "streaming": True, "revision": "abc"})]
    with pytest.raises(RootstillError, match="has the splits dev"):
        load(tmp_path / "saved")


@pytest.mark.parametrize("seed", range(10))
def test_any_row_comes_back_whole_and_the_room_holds_only_its_context(load, tmp_path, seed):
    rng = random.Random(seed)

    def text():
        return "x" + "".join(rng.choices('ab é"\\\n,;{}', k=rng.choice([5, 2000])))

    context = rng.choice([text(), [text() for _ in range(11)], {"b/c.md": text(), "a": text()}])
    row = {"text": context, "question": "Why?", "secret": f"SECRET{text()}", "more": {"list": [1, None]}}
    (room,) = load(write_jsonl(tmp_path / "t.jsonl", [row]), context="text")
    assert room.read_row() == row and b"SECRET" not in room.store.text_file.read_bytes()


def test_rows_that_share_a_context_share_a_store_and_a_side(load, tmp_path):
    rooms = load(write_jsonl(tmp_path / "t.jsonl", ROWS))
    assert rooms[0].store is rooms[1].store
    assert sorted([room.name for room in side] for side in split_rooms(rooms, 0.5)) == [["1", "2"], ["3"]]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (json.dumps(ROWS[0]), {"context": "text"}, "no column text; its columns are id, context, question, answer"),
        (json.dumps(ROWS[0]), {"answer": "gold"}, "no column gold"),
        (json.dumps(ROWS[0]), {"where": {"size": 9}}, "selects no row .* size has 8"),
        (json.dumps(ROWS[0] | {"context": None}), {}, "row 1: the column context must hold a text"),
        (json.dumps(ROWS[0] | {"question": " "}), {}, "has no text"),
        (json.dumps(ROWS), {}, "line 1: each line must be one JSON object"),
        (json.dumps(ROWS[0]) + "\n\n{", {}, "line 3"),
        ("", {}, "has no rows"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(load, tmp_path, text, settings, message):
    (tmp_path / "t.jsonl").write_text(text)
    with pytest.raises(RootstillError, match=message):
        load(tmp_path / "t.jsonl", **settings)


def test_a_table_is_read_again_only_if_it_changed_or_its_store_is_damaged(load, tmp_path, monkeypatch):
    monkeypatch.setattr(row_sources, "WHOLE_FILE_BYTES", 0)
    (first, *_), table = load(write_jsonl(tmp_path / "t.jsonl", ROWS)), tmp_path / "t.jsonl"
    with monkeypatch.context() as patch:
        patch.setattr(row_sources, "_lines", lambda _: pytest.fail("it was read again"))
        assert len(load(table)) == 3
    first.store.text_file.write_bytes(b"cut")
    assert load(table)[0].read_row() == ROWS[0] and len(load(write_jsonl(table, ROWS[:1]))) == 1


def test_shared_contexts_and_large_cells_are_stored_once(load, tmp_path):
    contexts = [str(number) * 20_000 for number in range(3)]
    rows = [{"context": contexts[n % 3], "labelled": contexts[n % 3] + "!", "question": f"Q{n}"} for n in range(300)]
    assert len(load(write_jsonl(tmp_path / "t.jsonl", rows))) == 300
    assert sum(file.stat().st_size for file in (tmp_path / "run").rglob("*") if file.is_file()) < 200_000

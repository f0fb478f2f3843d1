import csv
import datetime
import gzip
import json
import os
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from making import rollout

from rootstill.core import RootstillError, RunFolder, Trajectory
from rootstill.core.config import ColumnsConfig, is_table
from rootstill.core.progress import reporting_to
from rootstill.core.records import REWARD, Activity, Verdict
from rootstill.core.roles import JudgeConfig
from rootstill.grading.function import BuiltInReward
from rootstill.grading.stage import Grader
from rootstill.rooms import split_rooms, table_formats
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
    streamed = datasets.Dataset.from_list(ROWS).to_iterable_dataset()
    monkeypatch.setattr(datasets, "load_dataset", lambda *given, **how: asked.append((given, how)) or streamed)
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
        ("[1, 2]", {}, "line 1: each row must be one JSON object"),
        ('{"more": ' + "[" * 100_000 + "]" * 100_000 + "}", {}, "line 1: .* nested too deeply"),
        (json.dumps(ROWS[0])[:-1] + ', "more": ' + "[" * 300 + "]" * 300 + "}", {}, "row 1: the column more is nested"),
        (json.dumps(ROWS[0] | {"question": [{"role": "user", "content": [{"type": "image"}]}]}), {}, "not text"),
        (json.dumps(ROWS[0]) + "\n\n{", {}, "line 3"),
        ("", {}, "has no rows"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_table_is_refused_with_its_cause(load, tmp_path, text, settings, message):
    (tmp_path / "t.jsonl").write_text(text)
    with pytest.raises(RootstillError, match=message):
        load(tmp_path / "t.jsonl", **settings)


def test_a_table_is_read_again_only_if_it_changed_or_its_store_is_damaged(load, tmp_path, monkeypatch):
    monkeypatch.setattr(table_formats, "WHOLE_FILE_BYTES", 0)
    (first, *_), table = load(write_jsonl(tmp_path / "t.jsonl", ROWS)), tmp_path / "t.jsonl"
    with monkeypatch.context() as patch:
        patch.setattr(table_formats, "_lines", lambda *_: pytest.fail("it was read again"))
        assert len(load(table)) == 3
    first.store.text_file.write_bytes(b"cut")
    assert load(table)[0].read_row() == ROWS[0] and len(load(write_jsonl(table, ROWS[:1]))) == 1


def test_shared_contexts_and_large_cells_are_stored_once(load, tmp_path):
    contexts = [str(number) * 20_000 for number in range(3)]
    rows = [{"context": contexts[n % 3], "labelled": contexts[n % 3] + "!", "question": f"Q{n}"} for n in range(300)]
    assert len(load(write_jsonl(tmp_path / "t.jsonl", rows))) == 300
    assert sum(file.stat().st_size for file in (tmp_path / "run").rglob("*") if file.is_file()) < 200_000


def write_form(folder, name):
    """Write ROWS in a form that `datasets` reads, and return the source that names them."""
    (shards := folder / "shards" / "data").mkdir(parents=True)
    write_jsonl(shards / "train-00000-of-00002.jsonl", ROWS[:2])
    pq.write_table(pa.Table.from_pylist(ROWS[2:]), shards / "train-00001-of-00002.parquet")
    write_jsonl(shards / "test.jsonl", ROWS[:1])
    (shards.parent / "README.md").write_text("A card.")
    lines = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
    (folder / "t.jsonl.gz").write_bytes(gzip.compress(lines))
    (folder / "t.jsonl.zst").write_bytes(pa.compress(lines, "zstd", asbytes=True))
    (folder / "array.json").write_text(json.dumps(ROWS))
    (folder / "indented.json").write_text(json.dumps(ROWS, indent=2))
    (folder / "field.json").write_text(json.dumps({"version": "1", "data": ROWS}, indent=2))
    (folder / "columns.json").write_text(
        json.dumps({key: dict(enumerate(row[key] for row in ROWS)) for key in ROWS[0]})
    )
    with pa.ipc.new_stream(folder / "t.arrow", (table := pa.Table.from_pylist(ROWS)).schema) as writer:
        writer.write_table(table)
    return folder / name


@pytest.mark.parametrize(
    "name",
    [
        *("t.jsonl.gz", "t.jsonl.zst", "array.json", "indented.json", "field.json", "columns.json", "t.arrow"),
        *("shards", "shards:train", "shards/*/train-*"),
    ],
)
def test_each_form_that_datasets_reads_gives_the_same_rooms(load, tmp_path, name):
    source = write_form(tmp_path, name)
    assert is_table(source, has_columns=False)
    assert identities(load(source)) == identities(load(write_jsonl(tmp_path / "clean.jsonl", ROWS)))


def test_a_folder_gives_one_split_and_a_new_shard_is_noticed(load, tmp_path):
    assert len(load(write_form(tmp_path, "shards:test"))) == 1
    assert len(load(tmp_path / "shards/data/test*")) == 1
    write_jsonl(tmp_path / "shards/data/test-2.jsonl", ROWS[1:])
    assert len(load(tmp_path / "shards/data/test*")) == 3
    with pytest.raises(RootstillError, match="train"):
        load(tmp_path / "shards:dev")


def test_a_folder_of_tasks_is_no_table_though_its_documents_are_tables(tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents/ledger.csv").write_text("a,b")
    (tmp_path / "task.json").write_text("{}")
    assert not is_table(tmp_path, has_columns=True)


def test_a_cut_archive_is_refused(load, tmp_path):
    (source := write_form(tmp_path, "t.jsonl.gz")).write_bytes(source.read_bytes()[:-20])
    with pytest.raises(RootstillError, match="cannot be read"):
        load(source)


def test_a_question_may_be_chat_messages_whose_last_reply_the_root_never_sees(load, tmp_path):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "When?"}]},
        {"role": "assistant", "content": "May"},
    ]
    (room,) = load(write_jsonl(tmp_path / "t.jsonl", [ROWS[0] | {"question": messages}]))
    assert room.task.instructions == "Be brief.\n\nWhen?"


@pytest.mark.parametrize("missing", [None, float("nan"), " "])
def test_rows_with_no_id_are_named_by_their_content(load, tmp_path, missing):
    without = load(write_jsonl(tmp_path / "a.jsonl", [{k: v for k, v in row.items() if k != "id"} for row in ROWS]))
    assert identities(load(write_jsonl(tmp_path / "b.jsonl", [row | {"id": missing} for row in ROWS]))) == identities(
        without
    )


def test_odd_cells_are_the_same_at_the_first_load_and_the_next(load, tmp_path):
    odd = json.dumps(ROWS[0] | {"half": "a\ud83d", "nan": float("nan")})[:-1] + f', "huge": {"9" * 5000}}}'
    (tmp_path / "t.jsonl").write_text(odd)
    for _ in range(2):
        assert load(tmp_path / "t.jsonl")[0].read_row() == ROWS[0] | {"half": "a?", "nan": None, "huge": "9" * 5000}


def score(reward, room, answer):
    (judge := BuiltInReward(JudgeConfig(function=reward))).check(room)
    return judge.verdicts(room, answer)[0].credit


def test_a_class_label_and_a_date_in_parquet_are_graded_by_what_they_mean(load, tmp_path):
    features = {"info": {"features": {"kind": {"names": ["lease", "loan"], "_type": "ClassLabel"}}}}
    table = pa.Table.from_pylist([ROWS[0] | {"kind": 1, "day": datetime.datetime(2024, 7, 28)}])
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps(features)}), tmp_path / "t.parquet")
    (by_kind,), (by_day,) = (load(tmp_path / "t.parquet", answer=column) for column in ("kind", "day"))
    assert [score("exact_match", by_kind, answer) for answer in ("Loan", "lease")] == [1, 0]
    assert [score("exact_match", by_day, answer) for answer in ("July 28, 2024", "2024-07-29")] == [1, 0]
    assert by_kind.read_row()["kind"] == 1


@pytest.mark.parametrize("reward", ["exact_match", "numeric_closeness", "set_f1"])
@pytest.mark.parametrize("gold", ["", "#DIV/0!", "#N/A", "nan", "1.250"])
def test_a_gold_value_that_cannot_be_used_is_refused_by_its_row(load, tmp_path, reward, gold):
    (tmp_path / "t.csv").write_text(f"context;question;answer\nA text.;How much?;1.250,50\nA text.;And?;{gold}\n")
    sound, broken = load(tmp_path / "t.csv")
    assert score(reward, sound, "1250.5") == 1
    with pytest.raises(RootstillError, match="row 2"):
        score(reward, broken, "0")


def test_loading_shows_progress_and_does_not_wait_for_the_disk_at_each_row(load, tmp_path, monkeypatch):
    rows, syncs = [{"context": f"Text {n}", "question": "Q", "more": f"{n}" * 2000} for n in range(200)], []
    monkeypatch.setattr(os, "fsync", syncs.append)
    with reporting_to(tmp_path / "progress.json"):
        load(write_jsonl(tmp_path / "t.jsonl", rows))
    activity = Activity.load(tmp_path / "progress.json")
    assert (activity.done, activity.total) == (200, 200)
    load(tmp_path / "t.jsonl")
    assert len(syncs) < 50


def test_grades_by_an_older_built_in_reward_are_made_again(load, tmp_path, monkeypatch):
    run, (room, *_) = RunFolder(tmp_path / "run"), load(write_jsonl(tmp_path / "t.jsonl", ROWS))
    run.save_rollout(rollout(), Trajectory(segments=[], turns=[], messages=[]), "The answer is May.")
    (made,), role = run.rollouts(), JudgeConfig(function="exact_match")
    with monkeypatch.context() as patch:
        patch.setattr("rootstill.grading.function.VERSION", 1)
        Grader(run, BuiltInReward(role)).save(made, room, [Verdict(criterion=REWARD, passed=False, reasoning="Old.")])
    assert Grader(run, BuiltInReward(role)).current([(made, room)])[made.id].score == 1

import shutil
from pathlib import Path

import pytest
from making import rollout
from pyarrow import parquet

from rootstill.core import Rollout, RootstillError, RunFolder, load_config
from rootstill.core.files import append_line, recover_lines, staged
from rootstill.core.hashing import derive_seed, digest
from rootstill.core.records import AdapterCard, DatasetCard
from rootstill.engines import identity
from rootstill.filtering.dataset import rows_of
from rootstill.harness.events import TurnEvent, of_kind, read_events
from rootstill.harness.journal import Journal
from rootstill.pipeline.opening import for_writing
from rootstill.rooms.store import Store


def test_a_log_cut_at_any_byte_keeps_its_whole_lines_and_takes_more(tmp_path):
    path, events = tmp_path / "log", [{"text": "é\n\u2028" * n} for n in range(3)]
    for event in events:
        append_line(path, event)
    data = path.read_bytes()
    for size in range(len(data) + 1):
        path.write_bytes(data[:size])
        kept = recover_lines(path)
        append_line(path, {"more": 1})
        assert kept == events[: data[:size].count(b"\n")] and recover_lines(path) == [*kept, {"more": 1}]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), staged(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "old")]


def test_a_second_writer_is_refused(tmp_path):
    with RunFolder.locked(tmp_path), pytest.raises(RootstillError, match="another process"), RunFolder.locked(tmp_path):
        pass


def test_a_record_from_a_newer_release_is_refused(tmp_path):
    rollout(format=rollout().format + 1).save(tmp_path / "rollout.json")
    with pytest.raises(RootstillError, match="newer Rootstill"):
        Rollout.load(tmp_path / "rollout.json")


def test_the_hashes_that_name_stored_things_never_change():
    assert digest("a", 1) == "2657442bb4a48d62f780ea60"
    assert derive_seed("a", 1) == 2004937312


def test_a_run_keeps_to_the_commit_that_it_first_used(tmp_path, monkeypatch):
    def commit_of(model, latest):
        monkeypatch.setattr(identity, "resolve_revision", lambda _, revision: revision or latest)
        with for_writing(load_config("demo", [f"run_dir={tmp_path}", f"root.model={model}"])) as experiment:
            return experiment.base.root.revision

    assert commit_of("m", latest="abc") == "abc"
    assert commit_of("m", latest="def") == "abc"
    assert commit_of("other", latest="def") == "def"


def test_a_run_stored_in_format_1_opens(tmp_path):
    """The folder is one rollout of the demo, with its dataset. Never rewrite it: add a folder for a new format."""
    run = RunFolder.open(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "run"))
    (stored,) = run.rollouts()
    assert (stored.status, stored.subagent_calls, run.grade(stored.id).score) == ("finished", 2, 1)
    assert all(path in run.memo(stored.id) for path in Store(run.store / stored.store).documents)
    (row,) = rows_of(run.trajectory(stored.id))
    rows = {each["rollout"]: each for each in parquet.read_table(run.link("dataset") / "train.parquet").to_pylist()}
    assert rows[stored.id]["input_ids"] == list(row["input_ids"])
    trained_on = AdapterCard.load(run.link("adapter") / "card.json").dataset
    assert trained_on == DatasetCard.load(run.link("dataset") / "card.json").digest
    (turn, *_) = of_kind(read_events(path := run.journal(stored.id)), TurnEvent)
    assert Journal(path).recall(TurnEvent, turn.key).ids == rows[stored.id]["input_ids"][-len(turn.ids) :]

import pytest
from making import rollout

from rootstill.core import Rollout, RootstillError, RunFolder
from rootstill.core.config import RoleConfig
from rootstill.core.files import append_line, recover_lines, staged
from rootstill.core.hashing import derive_seed, digest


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
    rollout(format=2).save(tmp_path / "rollout.json")
    with pytest.raises(RootstillError, match="newer Rootstill"):
        Rollout.load(tmp_path / "rollout.json")


def test_the_hashes_that_name_stored_things_never_change():
    assert digest("a", 1) == "2657442bb4a48d62f780ea60"
    assert derive_seed("a", 1) == 2004937312


def test_a_run_keeps_to_the_commit_that_it_first_used(tmp_path):
    with RunFolder.locked(tmp_path) as run:
        run.pin("train", {"root.model": "m", "root.revision": "abc"})
        assert [run.revision_of(RoleConfig(model=name)) for name in ("m", "other")] == ["abc", None]
        run.pin("train", {"root.model": "other"})
        assert run.revision_of(RoleConfig(model="other")) is None

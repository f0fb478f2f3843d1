import os

import pytest
from making import write_task
from scripted import fence, turns

from rootstill.core import RunFolder
from rootstill.rooms import load_rooms
from rootstill.rooms.office import word_file
from rootstill.rooms.readers import formats, pool


@pytest.mark.parametrize("has_origins", [True, False], ids=["recorded", "first release"])
def test_a_better_reader_costs_a_run_nothing_and_an_edit_is_seen(
    cli, config_file, server, tmp_path, monkeypatch, has_origins
):
    server.models["root"] = turns(fence("write_memo(context['a.docx']); finish()"))
    task = write_task(tmp_path / "task", {"a.docx": word_file("Loan", ["The fee is $250 for the whole term."])})

    def requests_to_sample():
        server.requests.clear()
        assert not cli("sample", config_file, f"rooms.train={task}").code
        return len(server.asked("root"))

    assert requests_to_sample()
    if not has_origins:
        os.remove(tmp_path / "run/store/origins.json")
        run = RunFolder(tmp_path / "run")
        run.save_manifest(run.manifest().model_copy(update={"unmigrated": {}}))
    with monkeypatch.context() as patch:
        patch.setenv("ROOTSTILL_CACHE", str(tmp_path / "newer"))
        patch.setattr(formats, "spell_styles", lambda text: text.replace("250", "25^(0)"))
        patch.setattr(pool.ReaderPool, "read", lambda _, paths: map(formats.read_file, paths))
        assert "25^(0)" in load_rooms(task)[0].store.text("a.docx")
        assert not requests_to_sample()
    (task / "documents/a.docx").write_bytes(word_file("Loan", ["The fee is $260 for the whole term."]))
    assert requests_to_sample()

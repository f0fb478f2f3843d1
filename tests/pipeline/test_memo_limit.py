"""A memo limit that the judge cannot read is refused before anything is sampled."""

from pathlib import Path

import pytest
from making import prose, write_task
from scripted import fence

from rootstill import configs
from rootstill.cli import run_stages
from rootstill.core import RootstillError, RunFolder, load_config
from rootstill.grading.llm import longest_memo
from rootstill.rooms.run_rooms import RunRooms


@pytest.mark.parametrize(
    ("stage", "setting", "key"),
    [
        ("sample", "harness.memo_chars=200000", "judge.context_tokens"),
        ("sample", "judge.context_tokens=16384", "harness.memo_chars"),
        ("rl", "judge.context_tokens=16384", "harness.memo_chars"),
        ("eval", "eval.judge.context_tokens=16384", "eval.judge.context_tokens"),
        ("eval", "eval.arms.long.harness.memo_chars=200000", "eval.arms.long.harness.memo_chars"),
    ],
)
def test_a_limit_beyond_the_judges_context_is_refused(config_file, server, tmp_path, stage, setting, key):
    write_task(tmp_path / "held" / "other", {"z.txt": prose("z", 50)})
    with pytest.raises(RootstillError, match=key):
        run_stages(load_config(config_file, [setting, f"rooms.eval={tmp_path / 'held'}"]), stage)
    assert not server.requests


def test_a_judge_that_reads_in_parts_takes_any_limit(play):
    assert play(fence("finish('Fee.')"), settings=["judge={context_tokens: 4096, long_memo: parts}"]).memo == "Fee.\n"


def test_the_longest_memo_of_the_defaults_is_graded(play, server, config_file):
    played = play(fence(f"finish('x' * {load_config(config_file).harness.memo_chars - 1})"))
    server.models["judge"] = lambda body: "Verdict: pass"
    run_stages(load_config(config_file), "grade")
    assert played.run.grade(played.rollout.id).score == 1


@pytest.mark.parametrize("name", sorted(file.stem for file in Path(configs.__file__).parent.glob("*.yaml")))
def test_the_judge_of_a_shipped_config_can_read_its_longest_memo(config_file, tmp_path, name):
    with RunFolder.locked(tmp_path / "run") as run:
        (room,) = RunRooms(load_config(config_file).rooms, None, run, True, True)["train"]
    config = load_config(name)
    assert not config.judge.needs_model or config.harness.memo_chars < longest_memo(config.judge, room)

"""Choosing among checkpoints and trials on validation rooms."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from rootstill.core import RootstillError, RunFolder, load_config
from rootstill.eval.statistics import POWER, rooms_needed
from rootstill.rooms import generate_rooms
from rootstill.rooms.overlap import check_held_out
from rootstill.sampling.experiment import Experiment


def test_only_the_winner_on_the_validation_rooms_goes_on(tmp_path, monkeypatch, cli):
    with tarfile.open(Path(__file__).parents[1] / "releases/cc617cb.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    settings = ["run_dir=new", "rounds=1", "train.learning_rate=5", "eval.base_greedy=false", "selection.rooms=3"]
    settings += ["selection.checkpoints=2", "selection.trials.gentle.learning_rate=0.03"]
    result = cli("run", "local.yaml", *settings)
    assert not result.code, result.err
    run = RunFolder.open("new")
    winner = run.trained("distilled")
    scores = {name: score["value"] for name, score in winner.choice.scores.items()}
    assert list(scores) == [f"{trial} at step {step}" for trial in ("train", "gentle") for step in (1, 2)]
    assert scores[winner.choice.chosen] == max(scores.values()) > scores["train at step 2"]
    assert winner.card.train["learning_rate"] == run.trained("unfiltered").card.train["learning_rate"] == 0.03
    held_out = run.rollouts("eval")
    assert {rollout.policy.adapter for rollout in held_out if rollout.arm == "distilled"} == {winner.digest}
    validation = RunFolder.open(next(Path("new/validation").iterdir())).rollouts()
    assert len({rollout.policy.adapter for rollout in validation}) == 4
    assert not {rollout.store for rollout in validation} & {rollout.store for rollout in run.rollouts()}
    report = json.loads(run.report.read_text())
    assert report["selection"][0]["chosen"] == winner.choice.chosen and "unlike" not in str(report["verdict"])
    again = cli("run", "new").out
    assert again.count("have their adapter already") == 2 and again.count(": 0 rollouts to run") == again.count(
        "to run"
    )


@pytest.mark.parametrize("source", ["folder", "cuad"])
def test_validation_rooms_share_nothing_with_either_side(source, tmp_path, request):
    if source == "cuad":
        settings = [f"rooms.build.cuad_dir={request.getfixturevalue('cuad_dir')}", "rooms.build.train_rooms=6"]
    else:
        generate_rooms(tmp_path / "all", 10, (1, 2), preset="mini")
        settings = [f"rooms.all={tmp_path / 'all'}"]
    config = load_config("cuad-distil", [*settings, "rooms.build.eval_rooms=2", "selection.rooms=2"])
    rooms = Experiment(config, RunFolder(tmp_path / "run")).rooms
    assert (len(rooms["train"]), len(rooms["validation"]), len(rooms["eval"])) == (6, 2, 2)
    for side in ("train", "eval"):
        check_held_out(rooms[side], rooms["validation"])


def test_trials_are_checked_before_anything_runs():
    for settings, cause in {
        "selection.trials.a.epochs=3": "needs validation rooms",
        "selection={rooms: 2, trials: {a: {epoch: 3}}}": "trials.a.epoch",
    }.items():
        with pytest.raises(RootstillError, match=cause):
            load_config("demo", [settings])


@pytest.mark.parametrize("per_room", [1, 4])
def test_the_rooms_that_a_pilot_asks_for_find_the_gain_as_often_as_it_says(per_room):
    rng, gain, spread = np.random.default_rng(0), 0.1, 0.25
    rooms = rooms_needed(rng.normal(0.5, spread, (2, 2000)).tolist(), 40, gain, [per_room])[per_room]
    noise = rng.normal(0, spread, (2, 2000, rooms, per_room)).mean(axis=-1)
    gains = rng.normal(gain, gain, (2000, rooms)) + noise[0] - noise[1]
    assert (stats.ttest_1samp(gains, 0, axis=1).pvalue < 0.05).mean() == pytest.approx(POWER, abs=0.04)

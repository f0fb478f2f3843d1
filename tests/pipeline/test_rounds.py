import json

import pytest

from rootstill.core import RunFolder
from rootstill.core.records import DatasetCard


@pytest.fixture
def go(cli, tiny_models, tmp_path):
    """A random model ends its episode with its first complete reply, and with no thresholds that is accepted."""
    settings = [f"root={{model: {tiny_models['llama']}, context_tokens: 4000, max_tokens: 900}}", "rounds=2"]
    settings += [
        "rooms.build={train_rooms: 2, eval_rooms: 2}",
        "sampling.per_room=3",
        "train={steps: 2, learning_rate: 0.01}",
    ]
    settings += [
        "filter={min_coverage: 0, min_score: 0, top_k: 1}",
        "eval={per_room: 1, base_greedy: false, unfiltered: true}",
    ]

    def run(stage, name, *more, refusal=""):
        result = cli(stage, "demo", f"run_dir={tmp_path / name}", *settings, *more)
        assert result.code == bool(refusal) and refusal in result.err, result.err
        return RunFolder.open(tmp_path / name), result.out

    return run


@pytest.mark.slow
def test_each_round_samples_and_trains_from_the_last_root_and_the_control_matches_them_all(go):
    run, out = go("run", "whole")
    first, second = run.lineage()
    before, after = first.card, second.card
    assert (before.round, after.round, after.parent) == (0, 1, first.path.name) and after.policy.adapter
    assert len({each.seed for each in run.rollouts("train")}) == 12
    gaps = [float(line.split()[3]) for line in out.splitlines() if "from the sampler's" in line]
    assert len(gaps) == 3 and max(gaps) < 1e-4  # So the second round began with the first one's weights.
    control = run.trained("unfiltered").card
    assert (control.steps, control.policy.adapter) == (4, None)
    trainable = [each for each in run.rollouts("train") if any(turn.trained for turn in run.trajectory(each.id).turns)]
    available = sum(each.round == 0 for each in trainable)  # A random model loses many of its turns.
    assert DatasetCard.load(run.path / "datasets" / control.dataset / "card.json").rows == min(4, available)
    assert list(json.loads(run.report.read_text())["distilled_over"]) == ["unfiltered"]
    assert go("run", "whole")[1].count("have their adapter already") == 2
    for stage in ("sample", "grade", "filter", "train") * 2:
        staged, _ = go(stage, "staged")
    assert [adapter.card.round for adapter in staged.lineage()] == [0, 1] and len(staged.rollouts("train")) == 12
    go("train", "whole", "train.learning_rate=0.02", "eval.unfiltered=false")
    go("eval", "whole", "train.learning_rate=0.02", refusal="the dataset of round 2 is stale")
    outside = f"eval.arms.other={{adapter: {run.link('adapter')}, root: {{model: another}}}}"
    go("eval", "staged", outside, refusal="cannot load the model another")

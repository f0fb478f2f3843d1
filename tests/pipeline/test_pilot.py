import json

import pytest

from rootstill.core import RunFolder


@pytest.mark.parametrize("method", ["lora", "full"])
@pytest.mark.slow
def test_a_pilot_takes_two_rooms_through_every_stage_even_if_none_passes(cli, tiny_models, tmp_path, method):
    """A random model gets nothing right, and ends its episode with its first complete reply."""
    settings = [f"run_dir={tmp_path}", f"root={{model: {tiny_models['llama']}, context_tokens: 4000, max_tokens: 900}}"]
    settings += ["rooms.build={train_rooms: 5, eval_rooms: 3}", "sampling.per_room=4", "eval.base_greedy=false"]
    settings += [f"train={{method: {method}, learning_rate: 0.01}}"]
    result = cli("pilot", "demo", *settings)
    assert result.code == 0 and "nothing passes the filter" in result.out, result.err
    run, projected = RunFolder.open(next(tmp_path.glob("pilot/*"))), json.loads((tmp_path / "pilot.json").read_text())
    assert [len({each.room for each in run.rollouts(split)}) for split in ("train", "eval")] == [2, 2]
    assert projected["acceptance"]["value"] == 0 and list(projected["hours"]) == ["sample", "grade", "train", "eval"]
    assert not RunFolder.open(tmp_path).rollouts()
    base, distilled = (
        [run.trajectory(each.id).turns[0].logprobs[0] for each in run.rollouts("eval") if each.arm == arm]
        for arm in ("base", "distilled")
    )
    assert len(base) == 2 and base != pytest.approx(distilled, abs=1e-3)

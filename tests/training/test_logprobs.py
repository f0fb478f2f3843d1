"""The trainer sees stored tokens as the sampler did: a real model, real episodes, both local engines."""

import asyncio

import pytest
import torch
from making import random_adapter

from rootstill.core import load_config
from rootstill.core.records import Probe
from rootstill.filtering.dataset import rows_of
from rootstill.pipeline.opening import for_writing
from rootstill.rooms import generate_rooms, load_rooms
from rootstill.sampling.runner import Runner
from rootstill.training.model import Row, TokenLogprobs

PROMPT = """
- user: Count the documents in Python.
- code: print(len(context))
- output: "4"
- code: print(len(context) + 1)
- output: "5"
"""


@pytest.mark.parametrize("engine", ["transformers", "vllm"])
@pytest.mark.slow
def test_trainer_and_sampler_agree_over_three_turns_with_and_without_an_adapter(engine, request, tmp_path, capsys):
    (tmp_path / "prompt.yaml").write_text(PROMPT)
    settings = [f"run_dir={tmp_path / 'run'}", f"harness.prompt={tmp_path / 'prompt.yaml'}", "harness.max_turns=3"]
    settings += [f"root.engine={engine}", "root.dtype=float32", "root.temperature=0.6", "root.max_tokens=24"]
    if engine == "vllm":
        settings.append(f"vllm.executable={request.getfixturevalue('vllm_executable')}")
    config = load_config("demo", settings)
    adapter, model = random_adapter(config.root, tmp_path / "adapter")
    text = Row.of(ids := list(range(1000, 1040)), [False] + [True] * 39)
    with torch.no_grad(), model.disable_adapter():
        before = TokenLogprobs(model)([text]).tolist()
    Probe(ids=ids, base=before, tuned=TokenLogprobs(model)([text]).tolist()).save(adapter.path / "probe.json")
    rooms = load_rooms(generate_rooms(tmp_path / "rooms", 1, (2, 2), preset="mini")[0])

    async def sample_both(experiment):
        distilled = experiment.base.with_actor("root", experiment.base.root.adapted(adapter, "root"))
        arms = [experiment.arm("base", "eval", experiment.base), experiment.arm("distilled", "eval", distilled)]
        async with Runner(experiment, arms, rooms) as runner:
            await runner.sample(per_room=4)

    @torch.no_grad()
    def gaps(row):
        scorer, inputs = TokenLogprobs(model), [Row.of(row["input_ids"], row["loss_mask"])]
        with model.disable_adapter():
            base = scorer(inputs)
        both = {"base": base, "distilled": scorer(inputs)}
        return {arm: float((ours - torch.tensor(row["logprobs"])).abs().max()) for arm, ours in both.items()}

    with for_writing(config) as experiment:
        asyncio.run(sample_both(experiment))
    run = experiment.run
    assert ("the adapter moves logprobs by" in capsys.readouterr().out) == (engine == "vllm")
    for arm, other in (("base", "distilled"), ("distilled", "base")):
        trajectories = [run.trajectory(rollout.id) for rollout in run.rollouts() if rollout.arm == arm]
        whole = [episode for episode in trajectories if sum(turn.trained for turn in episode.turns) == 3]
        found = [gaps(row) for trajectory in whole for row in rows_of(trajectory)]
        print(engine, arm, found)
        assert found
        assert max(gap[arm] for gap in found) < 1e-3
        assert min(gap[other] for gap in found) > 1e-2  # So the adapter was really on, or really off.

import json
import random

import pytest
import torch
from making import grade, random_adapter, rollout
from peft import PeftModel
from safetensors.torch import load_file

from rootstill.core import RootstillError, RunFolder, Trajectory
from rootstill.core.config import FilterConfig, RoleConfig, TrainConfig
from rootstill.core.records import Policy, Turn
from rootstill.engines.weights import load_model
from rootstill.filtering.stage import build_dataset
from rootstill.sft import loop
from rootstill.sft import model as sft_model
from rootstill.sft.stage import train

CPU = torch.device("cpu")


def plain_loss(model, ids, mask):
    ids = torch.tensor([ids])
    return model(input_ids=ids, labels=ids.masked_fill(~torch.tensor([mask]), -100)).loss


@pytest.fixture
def prepared(tiny_models, tmp_path):
    """A run whose dataset has rows with 2, 9 and 40 trained tokens."""

    def prepare(name="run", architecture="llama", shift=0.0):
        role, rng = RoleConfig(model=tiny_models[architecture]), random.Random(0)
        scorer, rows = sft_model.TokenLogprobs(load_model(role, CPU)), []
        with RunFolder.locked(tmp_path / name) as run:
            run.pin("train", {"root.engine": "transformers"})
            for index, count in enumerate((2, 9, 40)):
                ids, mask = rng.choices(range(200), k=10 + count), [False] * 10 + [True] * count
                logprobs = (scorer(torch.tensor(ids), torch.tensor(mask)) + shift).tolist()
                turn = Turn(stop="stop", action="code", start=10, end=len(ids), logprobs=logprobs)
                trajectory = Trajectory(segments=[ids], turns=[turn], messages=[])
                run.save_rollout(rollout(index=index, policy=Policy(model=role.model)), trajectory, "")
                rows.append((ids, mask))
            build_dataset(FilterConfig(), run, run.rollouts(), {each.id: grade(True) for each in run.rollouts()})
        return role, run, rows

    return prepare


@pytest.mark.parametrize("architecture", ["llama", "qwen3_5"])
def test_chunked_logits_give_the_plain_loss_and_gradients(tiny_models, tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(sft_model, "LOGITS_PER_CHUNK", 1000)
    _, model = random_adapter(RoleConfig(model=tiny_models[architecture]), tmp_path / "adapter")
    weights = [weight for weight in model.train().parameters() if weight.requires_grad]
    ids, mask = list(range(50)), [position % 10 > 5 for position in range(50)]
    ours, plain = (
        -sft_model.TokenLogprobs(model)(torch.tensor(ids), torch.tensor(mask)).mean(),
        plain_loss(model, ids, mask),
    )
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(
        torch.autograd.grad(ours, weights), torch.autograd.grad(plain, weights), atol=1e-5, rtol=1e-3
    )


@pytest.mark.parametrize("architecture", ["llama", "qwen3_5"])
def test_training_weighs_every_token_alike_and_lowers_the_loss(prepared, architecture):
    role, run, rows = prepared(architecture=architecture)
    train(TrainConfig(steps=8, batch_rows=3, learning_rate=1e-2), role, run)

    def loss(model):
        return sum(plain_loss(model, ids, mask).item() * sum(mask) for ids, mask in rows) / 51

    before = loss(load_model(role, CPU))
    assert json.loads((run.adapter / "metrics.json").read_text())["steps"][0]["loss"] == pytest.approx(before, abs=1e-4)
    assert loss(PeftModel.from_pretrained(load_model(role, CPU), run.adapter)) < before - 1


def test_a_qwen_adapter_has_the_served_models_keys_and_its_linear_attention(tiny_models, tmp_path):
    random_adapter(RoleConfig(model=tiny_models["qwen3_5"]), tmp_path / "adapter")
    keys = list(load_file(tmp_path / "adapter" / "adapter_model.safetensors"))
    assert all(key.startswith("base_model.model.model.language_model.layers.") for key in keys)
    assert {"in_proj_qkv", "in_proj_z", "out_proj", "q_proj", "down_proj"} <= {key.split(".")[-3] for key in keys}


def test_a_stopped_run_goes_on_to_the_same_weights_and_a_finished_one_is_not_redone(prepared, monkeypatch):
    config = TrainConfig(steps=5, batch_rows=2, checkpoint_every_s=0)
    (role, whole, _), (_, stopped, _) = prepared("whole"), prepared("stopped")
    train(config, role, whole)
    steps, rate = [], loop.learning_rate

    def interrupted_once(step, *rest):
        steps.append(step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return rate(step, *rest)

    monkeypatch.setattr(loop, "learning_rate", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train(config, role, stopped)
    assert not stopped.adapter.exists()
    train(config, role, stopped)
    train(config, role, stopped)
    assert steps == [0, 1, 2, 3, 3, 4]
    torch.testing.assert_close(*(load_file(run.adapter / "adapter_model.safetensors") for run in (whole, stopped)))


def test_tokens_sampled_from_another_model_are_refused(prepared):
    role, run, _ = prepared(shift=-1.0)
    with pytest.raises(RootstillError, match="not the model that was sampled"):
        train(TrainConfig(), role, run)

"""`top_k`, `presence_penalty` and `extra_body`: in the config, and in the in-process engine."""

import pytest
import torch

from rootstill.core import RootstillError, load_config
from rootstill.core.inputs import why_stale
from rootstill.core.roles import RoleConfig
from rootstill.engines.decoding import decode
from rootstill.engines.identity import Actor
from rootstill.engines.types import Decoding, with_extra_body
from rootstill.engines.weights import load_model

PROMPT = (1, 2, 3)


@pytest.fixture(scope="module")
def model(tiny_models):
    return load_model(RoleConfig(model=tiny_models["llama"]), torch.device("cpu"))


def sample_all(model, decodings):
    return [sample for done in decode(model, [PROMPT] * len(decodings), decodings) for sample in done.values()]


@torch.no_grad()
def next_logits(model, ids=()):
    return model(torch.tensor([[*PROMPT, *ids]])).logits[0, -1]


def test_only_settings_that_are_not_at_their_default_make_rollouts_stale():
    def changes(**settings):
        return why_stale(*(Actor(RoleConfig(model="m", **each)).inputs("root") for each in ({}, settings)))

    assert not changes(top_k=0, presence_penalty=0, extra_body=None)
    assert "root.top_k" in changes(top_k=20)
    assert "root.presence_penalty" in changes(presence_penalty=1)
    assert "root.extra_body" in changes(extra_body={"seed": None})


def test_a_role_with_an_extra_body_can_be_hashed():
    role = RoleConfig(model="m", top_k=20, extra_body={"seed": None})
    assert len({role, role.changed(), role.changed(extra_body={})}) == 2


def test_other_roles_inherit_none_of_them():
    config = load_config("demo", ["root.top_k=5", "root.presence_penalty=1", "root.extra_body.min_p=0.1"])
    assert (config.root.top_k, config.root.presence_penalty, config.root.extra_body) == (5, 1, {"min_p": 0.1})
    assert config.subagent == load_config("demo").subagent


def test_extra_body_merges_objects_and_deletes_nulls():
    body = {"seed": 1, "options": {"a": 1, "b": 2}}
    patch = {"seed": None, "absent": None, "options": {"b": None, "c": [3]}}
    assert with_extra_body(body, patch) == {"options": {"a": 1, "c": [3]}} and body["options"] == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("engine", "extra_body", "message"),
    [
        ("vllm", "{logprobs: null}", "cannot change `logprobs`"),
        ("vllm", "{truncate_prompt_tokens: 100}", "remove it"),
        ("vllm", "{stop: [x]}", "cannot change `stop`"),
        ("vllm", "{structured_outputs: {regex: a+}}", "cannot change `structured_outputs`"),
        ("vllm", "{seed: 1}", "cannot change `seed`"),
        ("vllm", "{temperature: 0.5}", "the role's `temperature`"),
        ("vllm", "{chat_template_kwargs: {enable_thinking: false}}", "the role's `thinking`"),
        ("transformers", "{logit_bias: {'5': 1}}", "cannot apply extra_body.logit_bias"),
    ],
)
def test_extra_body_cannot_break_what_training_relies_on(engine, extra_body, message):
    with pytest.raises(RootstillError, match=message):
        load_config("demo", [f"root.engine={engine}", f"root.extra_body={extra_body}"])


def test_top_k_comes_before_top_p_and_logprobs_stay_raw(model):
    logprobs = next_logits(model).log_softmax(-1)
    best = logprobs.topk(3)
    first_share = float(best.values.softmax(-1)[0])
    for top_p, kept in ((1.0, 3), (first_share * 0.99, 1)):
        samples = sample_all(model, [Decoding(1, 1.0, top_p, seed, frozenset(), top_k=3) for seed in range(200)])
        assert {sample.ids[0] for sample in samples} == set(best.indices[:kept].tolist())
        assert all(sample.logprobs[0] == pytest.approx(float(logprobs[sample.ids[0]]), abs=1e-4) for sample in samples)


def test_min_p_keeps_tokens_that_are_near_enough_to_the_likeliest(model):
    best = next_logits(model).softmax(-1).topk(3)
    min_p = float(best.values[1:].mean() / best.values[0])
    decodings = [Decoding(1, 1.0, 1.0, seed, frozenset(), extra_body={"min_p": min_p}) for seed in range(200)]
    assert {sample.ids[0] for sample in sample_all(model, decodings)} == set(best.indices[:2].tolist())


@pytest.mark.parametrize(("presence", "frequency", "repetition"), [(-2, 0, 1), (1.5, 0, 1), (0, -2, 1), (0, 0, 0.2)])
def test_penalties_follow_their_formula_and_logprobs_stay_raw(model, presence, frequency, repetition):
    extra_body = {"frequency_penalty": frequency, "repetition_penalty": repetition}
    decoding = Decoding(16, 0.0, 1.0, 0, frozenset(), presence_penalty=presence, extra_body=extra_body)
    (sample,) = sample_all(model, [decoding])
    for position, token in enumerate(sample.ids):
        logits = next_logits(model, reply := sample.ids[:position])
        assert sample.logprobs[position] == pytest.approx(float(logits.log_softmax(-1)[token]), abs=1e-4)
        for seen in {*PROMPT, *reply}:
            logits[seen] *= 1 / repetition if logits[seen] > 0 else repetition
            logits[seen] -= presence * (seen in reply) + frequency * reply.count(seen)
        assert token == logits.argmax()

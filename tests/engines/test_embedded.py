import asyncio
import random
from contextlib import aclosing

import pytest
import torch
import transformers
from making import random_adapter
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file

from rootstill.core.artefacts import Adapter
from rootstill.core.errors import EngineError, RootstillError
from rootstill.core.roles import RoleConfig
from rootstill.engines import batch, decoding
from rootstill.engines.embedded import EmbeddedEngine
from rootstill.engines.types import Decoding
from rootstill.engines.weights import load_model


def generate(role, requests):
    async def run():
        async with aclosing(EmbeddedEngine(load_model(role, torch.device("cpu")))) as engine:
            return await asyncio.gather(*(engine.generate(*request) for request in requests))

    return asyncio.run(run())


@torch.no_grad()
def plain_logprobs(model, prompt, ids):
    logits = model(input_ids=torch.tensor([[*prompt, *ids]])).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)[range(len(ids)), ids].tolist()


@pytest.mark.parametrize("architecture", ["llama", "qwen3_5"])
def test_a_mixed_batch_gives_each_row_what_it_gets_alone(tiny_models, tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(batch, "PREFILL_TOKENS", 16)
    monkeypatch.setattr(batch, "SPARE_TOKENS", 3)
    role, rng = RoleConfig(model=tiny_models[architecture]), random.Random(0)
    adapter, adapted = random_adapter(role, tmp_path / "adapter")
    prompts = [[7] * 20 + rng.choices(range(200), k=length) for length in (0, 3, 30)] * 2
    stops = frozenset(range(10))
    requests = [
        (prompt, Decoding(5 + 3 * seed, 0.7, 0.9, seed, stops, weights))
        for weights in (adapter, None)
        for seed, prompt in enumerate(prompts)
    ]
    samples = generate(role, requests)
    base = load_model(role, torch.device("cpu"))
    for (prompt, settings), sample in zip(requests, samples, strict=True):
        expected = plain_logprobs(adapted if settings.adapter else base, prompt, sample.ids)
        assert sample.logprobs == pytest.approx(expected, abs=1e-4)  # Before temperature and top-p.
        assert (sample.stop == "stop") == (sample.ids[-1] in stops)
    assert generate(role, requests[4:5])[0].ids == samples[4].ids != samples[1].ids


def test_sampling_follows_the_models_distribution_and_not_its_generation_config(tiny_models):
    model = load_model(RoleConfig(model=tiny_models["llama"]), torch.device("cpu"))
    model.generation_config.top_k = 1
    settings = [Decoding(1, 0.5, 1.0, seed, frozenset()) for seed in range(3000)]
    (samples,) = decoding.decode(model, [(1, 2, 3)] * len(settings), settings)
    seen = torch.bincount(
        torch.tensor([sample.ids[0] for sample in samples.values()]), minlength=model.config.vocab_size
    )
    expected = (model(torch.tensor([[1, 2, 3]])).logits[0, -1] / 0.5).softmax(-1)
    assert (seen / len(settings) - expected).abs().max() < 0.03 and expected.max() < 0.6


def test_logits_that_are_not_finite_give_no_sample(tiny_models):
    model = load_model(RoleConfig(model=tiny_models["llama"]), torch.device("cpu"))
    torch.nn.init.constant_(model.lm_head.weight[9], float("nan"))
    with pytest.raises(EngineError, match="not finite"):
        asyncio.run(EmbeddedEngine(model).generate([1, 2], Decoding(2, 0, 1, 0, frozenset())))


def test_a_failing_model_fails_its_callers(tiny_models):
    with pytest.raises(EngineError, match="embedded model failed"):
        generate(RoleConfig(model=tiny_models["llama"]), [([10**6], Decoding(1, 0, 1, 0, frozenset()))])


@pytest.mark.parametrize("prefix", ["base_model.model.model.", "base_model.model.language_model.model.", "model."])
def test_an_adapter_with_another_key_prefix_is_refused_and_the_engine_goes_on(tiny_models, tmp_path, prefix):
    role = RoleConfig(model=tiny_models["qwen3_5"])
    (good, adapted), (other, _) = (random_adapter(role, tmp_path / name) for name in ("good", "other"))
    tensors = load_file(other.weights_file)
    own = "base_model.model.model.language_model."
    save_file({name.replace(own, prefix): tensor.clone() for name, tensor in tensors.items()}, other.weights_file)

    async def run():
        async with aclosing(EmbeddedEngine(load_model(role, torch.device("cpu")))) as engine:
            for _ in range(2):  # As the engine's first adapter, and beside another.
                with pytest.raises(RootstillError, match="does not fit"):
                    await engine.check(role, other)
                sample = await engine.generate([1, 2, 3], Decoding(4, 0, 1, 0, frozenset(), good))
            return sample

    sample = asyncio.run(run())
    assert sample.logprobs == pytest.approx(plain_logprobs(adapted, [1, 2, 3], sample.ids), abs=1e-4)


def test_an_adapter_of_the_text_only_class_is_never_taken_for_the_base_model(tiny_models, tmp_path):
    text_only = transformers.AutoModelForCausalLM.from_pretrained(tiny_models["qwen3_5"])
    get_peft_model(text_only, LoraConfig(target_modules=["q_proj"], init_lora_weights=False)).save_pretrained(tmp_path)
    with pytest.raises(RootstillError, match="does not fit"):
        generate(
            RoleConfig(model=tiny_models["qwen3_5"]), [([1], Decoding(1, 0, 1, 0, frozenset(), Adapter(tmp_path)))]
        )

"""The real Granite 350M, which scales its logits: both local engines sample it as the trainer sees it."""

import asyncio
from types import SimpleNamespace

import pytest
import torch
from making import open_pool, random_adapter

from rootstill.core import load_config
from rootstill.core.artefacts import Adapter
from rootstill.core.roles import RoleConfig
from rootstill.engines.hub import load_format
from rootstill.engines.types import Decoding
from rootstill.training.model import Route, Row, TokenLogprobs

MODEL = "ibm-granite/granite-4.0-350m"
QUESTIONS = ("What is an exclusivity clause?", "Name a risk in a merger.")


@pytest.fixture(scope="module")
def trainer(tmp_path_factory):
    """The trainer's logprobs under the base model and under two adapters on all default targets."""
    folder = tmp_path_factory.mktemp("adapters")
    _, model = random_adapter(RoleConfig(model=MODEL), folder / "first")
    factors = {name: weight for name, weight in model.named_parameters() if "lora_B" in name}
    weights = {"base": {name: torch.zeros_like(factor) for name, factor in factors.items()}}
    for label in ("first", "second"):
        weights[label] = {name: 0.03 * torch.randn_like(factor) for name, factor in factors.items()}
        model.load_state_dict(weights[label], strict=False)
        model.save_pretrained(folder / label, save_embedding_layers=False)
    scorer = TokenLogprobs(model)

    @torch.no_grad()
    def logprobs(label, rows):
        model.load_state_dict(weights[label], strict=False)
        return scorer(rows)

    adapters = {"base": None, "first": Adapter(folder / "first"), "second": Adapter(folder / "second")}
    return SimpleNamespace(logprobs=logprobs, adapters=adapters, route=scorer.route)


@pytest.mark.parametrize("engine", ["vllm", "transformers"])
@pytest.mark.slow
def test_interleaved_requests_for_the_base_and_two_adapters_get_the_trainers_logprobs(
    engine, trainer, request, tmp_path
):
    settings = [f"run_dir={tmp_path}", f"root={{engine: {engine}, model: {MODEL}, dtype: float32}}"]
    if engine == "vllm":
        settings.append(f"vllm.executable={request.getfixturevalue('vllm_executable')}")
    config, chat = load_config("demo", [*settings, "vllm.start_timeout_s=1500"]), load_format(MODEL, None)
    prompts = [tuple(chat.prompt([{"role": "user", "content": question}])) for question in QUESTIONS]
    requests = [(prompt, label) for prompt in prompts for label in trainer.adapters]

    async def sample():
        async with open_pool(config) as pool:
            server = await pool.start_engine(config.root, [config.root], list(filter(None, trainer.adapters.values())))
            decodings = [Decoding(12, 1.0, 1.0, 0, frozenset(), trainer.adapters[label]) for _, label in requests]
            return await asyncio.gather(*map(server.generate, (prompt for prompt, _ in requests), decodings))

    samples = dict(zip(requests, asyncio.run(sample()), strict=True))
    assert trainer.route is Route.SHARED_PREFIXES
    for label, other in (("base", "second"), ("first", "base"), ("second", "first")):
        replies = {prompt: samples[prompt, label] for prompt in prompts}
        rows = [Row.of(ids + reply.ids, [False] * len(ids) + [True] * len(reply.ids)) for ids, reply in replies.items()]
        sampled = torch.tensor([logprob for reply in replies.values() for logprob in reply.logprobs])
        gap, other_gap = (float((trainer.logprobs(name, rows) - sampled).abs().max()) for name in (label, other))
        print(f"{engine}, {label}: the largest gap is {gap:.1e}, and {other_gap:.1e} from {other}")
        assert gap < 1e-3 and other_gap > 1e-2

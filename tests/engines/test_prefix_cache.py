import random

import pytest
import torch

from rootstill.core.roles import RoleConfig
from rootstill.engines.batch import prefill
from rootstill.engines.prefix_cache import BLOCK_TOKENS, PrefixCache
from rootstill.engines.weights import load_model


@pytest.fixture(scope="module")
def model(tiny_models):
    return load_model(RoleConfig(model=tiny_models["llama"]), torch.device("cpu")).eval()


def tokens_computed(model, *arguments):
    counts = []
    hook = model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: counts.append(ids[0].numel()))
    with torch.inference_mode():
        prefill(model, *arguments)
    hook.remove()
    return sum(counts)


@pytest.mark.parametrize("max_bytes", [1, 30_000, 1 << 30])
@torch.inference_mode()
def test_logits_are_the_same_whatever_the_cache_holds(model, max_bytes):
    rng, known = random.Random(0), PrefixCache(max_bytes)
    documents = [(7,) * 11 + tuple(rng.choices(range(200), k=length)) for length in (0, 5, 13, 40)]
    for _ in range(20):
        asked = {
            rng.choice(documents) + tuple(rng.choices(range(3), k=rng.randrange(12))) for _ in range(rng.randint(1, 5))
        }
        prompts = sorted(asked)
        expected = torch.stack([model(input_ids=torch.tensor([prompt])).logits[0, -1] for prompt in prompts])
        torch.testing.assert_close(prefill(model, prompts, known, "").logits, expected, atol=1e-4, rtol=0)


def test_a_second_question_about_a_document_computes_only_the_question(model):
    document, known = tuple(range(5 * BLOCK_TOKENS)), PrefixCache()
    tokens_computed(model, [(*document, 1, 2)], known, "")
    assert tokens_computed(model, [(*document, 3, 4, 5)], known, "") == 3


def test_another_adapter_shares_nothing(model):
    prompt, known = tuple(range(5 * BLOCK_TOKENS)), PrefixCache()
    tokens_computed(model, [prompt], known, "one")
    assert tokens_computed(model, [prompt], known, "another") == len(prompt)

"""The estimate behind `plan`, against the bytes that tensors really hold. The shapes are the real ones at an eighth."""

import weakref

import pytest
import tiny
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from rootstill.training import head, layers, sparse_attention
from rootstill.training.memory import estimate
from rootstill.training.model import TokenLogprobs
from training import adapted, make_rows

QWEN = {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 256, "linear_num_key_heads": 2}
QWEN |= {"linear_key_head_dim": 128, "linear_value_head_dim": 128}
GLM = {"qk_nope_head_dim": 192, "qk_rope_head_dim": 64, "v_head_dim": 256}
SHAPES = {
    "qwen3": {"hidden_size": 320, "intermediate_size": 1216, "num_key_value_heads": 1, "head_dim": 128},
    "qwen3_5": QWEN | {"hidden_size": 512, "intermediate_size": 1536},
    "qwen3_5_moe": QWEN
    | {"hidden_size": 256, "num_experts": 16, "num_experts_per_tok": 8, "moe_intermediate_size": 64},
    "glm_moe_dsa": GLM | {"hidden_size": 384, "index_head_dim": 128, "index_n_heads": 2, "moe_intermediate_size": 512},
}


class Peak(TorchDispatchMode):
    def __init__(self, model):
        super().__init__()
        self.seen = weakref.WeakSet(weight.untyped_storage() for weight in model.parameters())
        self.live = self.bytes = 0

    def free(self, size):
        self.live -= size

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **kwargs or {})
        for storage in (leaf.untyped_storage() for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)):
            if storage not in self.seen:
                self.seen.add(storage)
                self.live += storage.nbytes()
                weakref.finalize(storage, self.free, storage.nbytes())
        self.bytes = max(self.bytes, self.live)
        return result


@pytest.mark.parametrize("recompute", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize("architecture", SHAPES)
def test_the_estimate_for_each_token_is_enough_and_not_double(architecture, recompute, monkeypatch):
    monkeypatch.setitem(head.LOGITS_PER_CHUNK, "cpu", 3000)
    monkeypatch.setitem(layers.TILE_TOKENS, "cpu", 32)
    monkeypatch.setattr(sparse_attention, "PAIRS_PER_CHUNK", 4000)
    monkeypatch.setattr(sparse_attention, "QUERIES_PER_CHUNK", 16)
    model = tiny.model(architecture, **SHAPES[architecture])
    guess = estimate(model, "lora", 4, 1, recompute, False, "cpu", itemsize=4, fast_kernels=False)
    scorer, peaks = TokenLogprobs(adapted(model), recompute), []
    for length in (130, 390):
        scorer.zero_grad()
        with Peak(model) as peak:
            scorer(make_rows(length)).sum().backward()
        peaks.append(peak.bytes)
    ratio = (guess.device(390) - guess.device(130)) / (peaks[1] - peaks[0])
    assert 1 <= ratio < 2

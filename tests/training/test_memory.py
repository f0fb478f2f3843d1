"""The estimate behind `plan`, against the bytes that tensors really hold."""

import pytest
import tiny
import torch
import transformers
from meta_memory import Peak, counted_peak

from rootstill.core import load_config
from rootstill.training import head, layers, sparse_attention
from rootstill.training.lora import add_adapter
from rootstill.training.memory import estimate
from rootstill.training.model import TokenLogprobs
from training import adapted, make_rows

QWEN_122B = {"hidden_size": 3072, "num_hidden_layers": 48, "num_attention_heads": 32, "linear_num_value_heads": 64}
QWEN_122B |= {"moe_intermediate_size": 1024, "shared_expert_intermediate_size": 1024}
ROOTS = {"gpu-1": ("qwen3_5", {}), "gpu-8": ("qwen3_5_moe", {}), "cluster": ("qwen3_5_moe", QWEN_122B)}
"""The shipped configs' roots. transformers' defaults are the shapes of the first two."""

# Real shapes at an eighth, for real tensors.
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


def root_of(name):
    kind, text = ROOTS[name]
    config = transformers.AutoConfig.for_model(kind, text_config=dict(text))
    with torch.device("meta"):
        return transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)


def size_of(module):
    return sum(weight.nbytes for weight in module.parameters())


def weight_bytes(model, shards):
    """With gradients and AdamW's moments. FSDP also has the embeddings whole, and a layer while it fetches the next."""
    state = size_of(model) + 3 * sum(weight.nbytes for weight in model.parameters() if weight.requires_grad)
    sizes = [size_of(layer) for layer in model.get_decoder().layers]
    return state / shards + (size_of(model) - sum(sizes) + 2 * max(sizes)) * (shards > 1)


def estimated_and_counted(name, tokens, depth, monkeypatch):
    """Offloaded, a pass holds as much at any depth, so only the first layers run."""
    train, shape = load_config(name).train, root_of(name)
    shards = train.processes if train.sharded else 1
    guess = estimate(shape, "lora", train.lora_rank, shards, True, True, "cuda", itemsize=2, fast_kernels=True)
    weights = weight_bytes(model := add_adapter(shape, train.lora_rank, train.lora_alpha).train(), shards)
    del model.get_decoder().layers[depth:]
    return guess.device(tokens) - guess.reserve, weights + counted_peak(model, tokens, True, monkeypatch)


@pytest.mark.parametrize(
    ("name", "share", "depth"),
    [
        ("gpu-1", 1 / 2, 2),
        *(pytest.param(name, share, 8, marks=pytest.mark.slow) for name in ROOTS for share in (1, 1 / 4)),
    ],
)
def test_a_shipped_configs_row_is_estimated_within_a_tenth_and_never_under(name, share, depth, monkeypatch):
    tokens = int(share * load_config(name).root.context_tokens)
    estimated, counted = estimated_and_counted(name, tokens, depth, monkeypatch)
    print(f"{tokens:,} tokens: {estimated / 1e9:.2f} GB estimated, {counted / 1e9:.2f} GB counted")
    assert 1 <= estimated / counted <= 1.1


def test_a_row_too_short_to_be_offloaded_keeps_its_checkpoints_on_the_gpu():
    settings = (root_of("gpu-1"), "lora", 32, 1, True)
    auto = estimate(*settings, True, "cuda", 2, True, auto_gpu_bytes=80e9)
    never = estimate(*settings, False, "cuda", 2, True)
    assert auto.device(13_000) == never.device(13_000)
    assert auto.device(15_000) >= auto.device(13_000)
    assert auto.longest(auto.device(65_536), 1e12) == 65_536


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
    ratio = (guess.working + guess.kept) * (390 - 130) / (peaks[1] - peaks[0])
    assert 1 <= ratio < 2

"""How the fused kernels are wired in, with plain torch behind their signatures. `test_device.py` runs the real ones."""

from collections import Counter

import pytest
import tiny
import torch
from torch.nn.functional import conv1d, pad, rms_norm, silu

from rootstill.core.config import TrainConfig
from rootstill.training import kernels, launch
from rootstill.training.model import TokenLogprobs
from training import adapted, distance, gradient, make_rows, plain_loss

ACTIVATIONS = {"silu": silu, "swish": silu}


@pytest.fixture
def calls(monkeypatch):
    counted = Counter()

    def gated_norm(x, g, weight, bias, activation="swish", residual=None, eps=1.0):
        counted["norm"] += 1
        return rms_norm(x, x.shape[-1:], weight, eps) * ACTIVATIONS[activation](g)

    def convolution(x, weight=None, bias=None, residual=None, activation=None):
        counted["convolution"] += 1
        mixed = conv1d(pad(x.mT, (weight.shape[1] - 1, 0)), weight[:, None], bias, groups=len(weight))
        return ACTIVATIONS[activation](mixed).mT, None

    monkeypatch.setattr(kernels, "installed_kernels", lambda: kernels.Kernels(gated_norm, convolution))
    return counted


@pytest.mark.parametrize(("architecture", "method"), [("qwen3_5", "full"), ("qwen3_5_moe", "lora")])
def test_fused_layers_give_the_plain_loss_and_gradients(architecture, method, calls):
    model = tiny.model(architecture).train()
    model, rows = adapted(model) if method == "lora" else model, make_rows(30, 20)
    expected = gradient(model, plain := plain_loss(model, rows))
    scorer = TokenLogprobs(model, recompute=True)
    kernels.fuse_kernels(model)
    ours = -scorer(rows).mean()
    assert distance(gradient(model, ours), expected) < 1e-4
    torch.testing.assert_close(ours, plain)
    assert calls == {"norm": 4, "convolution": 4}  # Each row is computed twice.


def test_another_model_of_the_same_family_keeps_its_own_kernels(calls):
    kernels.fuse_kernels(fused := tiny.model("qwen3_5"))
    plain_loss(fused, make_rows(20))
    calls.clear()
    plain_loss(tiny.model("qwen3_5"), make_rows(20))
    assert not calls


@pytest.mark.parametrize("own", [None, "PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF"])
def test_a_trainer_on_a_gpu_gets_expandable_segments_unless_the_user_set_the_allocator(own, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for name in ("PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF"):
        monkeypatch.setenv(name, "max_split_size_mb:64") if name == own else monkeypatch.delenv(name, raising=False)
    assert ("expandable_segments:True" in launch._environment(TrainConfig(), ()).values()) == (own is None)

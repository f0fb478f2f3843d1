"""Rows, and the plain loss that the trainer's shortcuts must equal. It needs no more than torch's stack."""

import random

import torch

from rootstill.training.lora import add_adapter
from rootstill.training.model import Row


def make_rows(*lengths, seed=0):
    """Turns of ten tokens, of which the last three are trained on."""
    rng = random.Random(seed)
    return [Row.of(rng.choices(range(200), k=n), [place % 10 > 6 for place in range(n)]) for n in lengths]


def adapted(model):
    """With an adapter that has an effect, so that both of its factors get a gradient."""
    torch.manual_seed(0)
    model = add_adapter(model, rank=4, alpha=8)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.05)
    return model.train()


def plain_loss(model, rows):
    """By transformers alone: one row at a time, with all logits."""
    total = 0
    for row in rows:
        ids, mask = row.ids[None].to(model.device), row.mask[None].to(model.device)
        total += model(input_ids=ids, labels=ids.masked_fill(~mask, -100), use_cache=False).loss * row.trained
    return total / sum(row.trained for row in rows)


def gradient(model, loss):
    model.zero_grad()
    loss.backward()
    return torch.cat([weight.grad.flatten().float() for weight in model.parameters() if weight.grad is not None])


def distance(ours, plain):
    return float((ours - plain).norm() / plain.norm())


def show_a_gpu(monkeypatch, folder, driver, cuda, count=1):
    """Put an nvidia-smi that lists GPUs on the path, beside a torch that is built for `cuda` and cannot use it."""
    (tool := folder / "nvidia-smi").write_text(
        f"#!/bin/sh\ncase $1 in *driver*) echo {driver};; *) echo {'81559 ' * count};; esac\n"
    )
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)

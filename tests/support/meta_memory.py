"""Counts the bytes that a training pass holds on a GPU, by running the trainer's own code on meta tensors.

Kernels that need a GPU have stand-ins, which allocate what those of flash-linear-attention 0.6.2 do.
"""

import contextlib
import sys
import weakref

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from rootstill.training import head, kernels, layers, offload
from rootstill.training.model import Row, TokenLogprobs

CHUNK = 64


class Peak(TorchDispatchMode):
    """Has in `bytes` the most that tensors held at once, apart from the model's weights."""

    def __init__(self, model):
        super().__init__()
        self.seen = weakref.WeakSet(weight.untyped_storage() for weight in model.parameters())
        self.live = self.bytes = 0
        self.skip_next = False

    def free(self, size):
        self.live -= size

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **kwargs or {})
        for storage in (leaf.untyped_storage() for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)):
            if storage not in self.seen:
                self.seen.add(storage)
                if not self.skip_next:
                    self.live += storage.nbytes()
                    weakref.finalize(storage, self.free, storage.nbytes())
        self.bytes, self.skip_next = max(self.bytes, self.live), False
        return result


def _chunk_states(key, value):
    return key.new_empty(-(-key.shape[1] // CHUNK), value.shape[2], key.shape[3], value.shape[3])


def _key_for_each_value(key, value):
    return key.new_empty(*value.shape[:3], key.shape[3])


class DeltaRule(torch.autograd.Function):
    @staticmethod
    def forward(ctx, *inputs):
        query, key, value, decay, beta = given = [each.contiguous() for each in inputs]
        query, key, decay = map(torch.empty_like, (query, key, decay))
        scales = query.new_empty(2, *query.shape[:3], dtype=torch.float32)
        ctx.save_for_backward(query, key, value, decay, beta, scales, key.new_empty(*value.shape[:3], CHUNK))
        _held = given, _key_for_each_value(key, value), _chunk_states(key, value), value.clone(), value.clone()
        return torch.empty_like(value)

    @staticmethod
    def backward(ctx, grad):
        query, key, value, decay, beta, *_rest = ctx.saved_tensors
        _again = (
            grad.contiguous(),
            _key_for_each_value(key, value),
            _chunk_states(key, value),
            value.clone(),
            value.clone(),
        )
        _grads = _chunk_states(key, value), value.clone()
        wide = [_key_for_each_value(key, value) for _ in "qk"]
        others = [torch.empty_like(each) for each in (value, decay, beta)]
        wide[0] = torch.empty_like(query)
        wide[1] = torch.empty_like(key)
        return *wide, *others


class Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx, states, weight):
        ctx.save_for_backward(states, weight)
        return states.new_empty(states.shape)

    @staticmethod
    def backward(ctx, grad):
        states, weight = ctx.saved_tensors
        _held = states.clone(), weight.new_empty(-(-states.shape[1] // CHUNK), *weight.shape, dtype=torch.float32)
        return torch.empty_like(states), torch.empty_like(weight)


class GatedNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, states, gate):
        ctx.save_for_backward(
            states.contiguous(), gate.contiguous(), states.new_empty(len(states), dtype=torch.float32)
        )
        return torch.empty_like(states)

    @staticmethod
    def backward(ctx, grad):
        states, gate, _scales = ctx.saved_tensors
        return torch.empty_like(states), torch.empty_like(gate)


def _flash_attention(query, key, value, *, is_causal, scale, **_):
    return torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(query, key, value, 0.0, is_causal, scale=scale)[0]


def counted_peak(model, tokens, offloads, patch):
    """Return the peak of a pass over one row, all of which is trained on. `patch` is pytest's monkeypatch."""
    fused = kernels.Kernels(
        lambda states, gate, *_, **__: GatedNorm.apply(states, gate),
        lambda states, weight, *_, **__: (Convolution.apply(states, weight), None),
    )
    patch.setattr(kernels, "installed_kernels", lambda: fused)
    patch.setattr(
        sys.modules[type(model.get_decoder()).__module__],
        "torch_chunk_gated_delta_rule",
        lambda *inputs, g, beta, **_: (DeltaRule.apply(*inputs, g, beta), None),
    )
    patch.setattr(torch.nn.functional, "scaled_dot_product_attention", _flash_attention)
    patch.setattr(torch, "autocast", lambda *_, **__: contextlib.nullcontext())
    patch.setattr(torch, "get_device_module", lambda _: torch.cpu)
    patch.setitem(head.LOGITS_PER_CHUNK, "meta", head.LOGITS_PER_CHUNK["cuda"])
    patch.setitem(layers.TILE_TOKENS, "meta", layers.TILE_TOKENS["cuda"])
    scorer, peak = TokenLogprobs(model, True, 0 if offloads else None, sharded=True), Peak(model)
    put = offload.Offload.put

    def put_on_host(self, tensor):
        peak.skip_next = True  # Its first tensor only notes a shape, and is on the meta device on a GPU too.
        return put(self, tensor)

    patch.setattr(offload.Offload, "put", put_on_host)
    patch.setattr(offload, "_pieces", lambda _: [])
    row = Row(torch.zeros(tokens, dtype=torch.long), torch.ones(tokens, dtype=torch.bool))
    with peak:
        scorer([row]).sum().backward()
    return peak.bytes

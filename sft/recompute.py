"""Gradient checkpointing that keeps attention's result: on a long row it is the dearest thing to compute again."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

from rootstill.sft.offload import Offload

_KERNELS = ("flash_attention_for_cpu", "flash_attention", "efficient_attention", "cudnn_attention")
_ATTENTION = {getattr(torch.ops.aten, f"_scaled_dot_product_{kernel}").default for kernel in _KERNELS}


class _Attention(TorchDispatchMode):
    """Stores each attention kernel's outputs, or with `replaying`, gives them back in order."""

    def __init__(self, kept: deque[list[Any]], offload: Offload | None, replaying: bool) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._kept, self._offload, self._replaying = kept, offload, replaying

    def __torch_dispatch__(self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        if op not in _ATTENTION:
            return op(*args, **kwargs or {})
        if self._replaying:
            first, *rest = self._kept.popleft()
            return self._offload.get(first) if self._offload else first, *rest
        outputs = op(*args, **kwargs or {})
        first, *rest = (each.detach() if isinstance(each, torch.Tensor) else each for each in outputs)
        self._kept.append([self._offload.put(first) if self._offload else first, *rest])
        return outputs


def recomputed(function: Callable[[torch.Tensor], Any], states: torch.Tensor, offload: Offload | None) -> Any:
    """`function(states)`, keeping for the backward pass only `states` and the results of attention."""
    kept: deque[list[Any]] = deque()
    modes = _Attention(kept, offload, replaying=False), _Attention(kept, offload, replaying=True)
    return checkpoint(function, states, use_reentrant=False, context_fn=lambda: modes)

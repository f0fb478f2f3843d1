"""Optimiser steps over any number of processes. Every process makes the same calls with the same rows."""

import contextlib
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from accelerate import Accelerator

from rootstill.training import prefixes
from rootstill.training.host_offload import Parked
from rootstill.training.model import Route, Row, TokenLogprobs, deal
from rootstill.training.sharding import shard, spread_like, whole

_FILLER = Row(torch.tensor([0, 0, 0]), torch.tensor([False, False, True]))
"""What a process with nothing to do computes, at no weight."""


Objective = Callable[[torch.Tensor, Any], torch.Tensor]
"""From the logprobs of a pack's trained tokens, and its rows, to the sum of their losses."""


def nll_loss(logprobs: torch.Tensor, _: Sequence[Row]) -> torch.Tensor:
    return -logprobs.sum()


class NotFinite(ArithmeticError):
    pass


class Trainer:
    """Trains `scorer`'s weights with AdamW. `pack_tokens` is the length of the longest row."""

    def __init__(self, accelerator: Accelerator, scorer: TokenLogprobs, pack_tokens: int, sharded: bool = False):
        self.accelerator, self._model = accelerator, scorer.model
        if sharded:
            shard(scorer, accelerator.device)
        self._share_prefixes = scorer.route is Route.SHARED_PREFIXES
        self._packs = scorer.packs
        self.pack_to(pack_tokens)
        self._weights = {name: weight for name, weight in self._model.named_parameters() if weight.requires_grad}
        self._optimizer = torch.optim.AdamW(self._weights.values(), weight_decay=0.0, fused=not sharded)
        self._scorer: Any = scorer if sharded else accelerator.prepare_model(scorer)
        # In evaluation mode on some CPUs, bitsandbytes repacks its weights into a form that cannot be trained.
        self._always_training = getattr(self._model, "is_loaded_in_4bit", False)

    def pack_to(self, longest_row: int) -> None:
        """Pack short rows together only so far that a pass takes no more memory than the longest row does."""
        merged_tokens = min(2 * longest_row, prefixes.MOST_TOKENS)
        self._pack_tokens = longest_row if self._packs else merged_tokens if self._share_prefixes else 0

    def park(self) -> Parked:
        """Move the weights and the optimiser's moments to the host's memory, until the result restores them."""
        moments = (moment for state in self._optimizer.state.values() for moment in state.values())
        return Parked([*self._model.parameters(), *moments])

    def step(
        self, rows: Sequence[Row], rate: float, max_grad_norm: float, objective: Objective = nll_loss
    ) -> tuple[float, float]:
        """Take a step, and return the loss and the gradient's norm. If either is not finite, change nothing."""
        loss = self.backward(rows, objective)
        norm = float(whole(torch.nn.utils.clip_grad_norm_(self._weights.values(), max_grad_norm)))
        if finite := math.isfinite(loss + norm):
            self._optimizer.param_groups[0]["lr"] = rate
            self._optimizer.step()
        self._optimizer.zero_grad()
        if not finite:
            raise NotFinite
        return loss, norm

    def check_peak_memory(self, row: Row) -> None:
        """Go forward and back over `row` in every process, and change nothing."""
        moments = [torch.zeros_like(weight) for weight in self._weights.values() for _ in range(2)]  # AdamW's, to come.
        self.backward([row] * self.accelerator.num_processes, nll_loss)
        del moments
        self._optimizer.zero_grad()

    def backward(self, rows: Sequence[Row], objective: Objective) -> float:
        """Accumulate the gradient and return the loss. Every token weighs the same, in any row, pack or process."""
        accelerator, tokens, packs = self.accelerator, sum(row.trained for row in rows), self._local_packs(rows)
        total = torch.zeros((), device=accelerator.device)
        self._scorer.train()
        for pack in packs:
            with contextlib.nullcontext() if pack is packs[-1] else accelerator.no_sync(self._scorer):
                logprobs = self._scorer(pack or [_FILLER])
                share = objective(logprobs, pack) / tokens if pack else logprobs.sum() * 0
                accelerator.backward(share * accelerator.num_processes)  # Gradients are averaged over processes.
            total += share.detach()
        return float(accelerator.reduce(total, "sum"))

    def _local_packs(self, rows: Sequence[Row]) -> list[list[Row]]:
        hands = deal(rows, self.accelerator.num_processes, self._pack_tokens, self._share_prefixes)
        return hands[self.accelerator.process_index]

    @torch.no_grad()
    def logprobs(self, rows: Sequence[Row]) -> torch.Tensor:
        self._scorer.train(self._always_training)
        result: torch.Tensor = self._scorer(rows)
        if hasattr(self._scorer, "reshard"):  # FSDP keeps the outermost weights whole for a backward pass.
            self._scorer.reshard()
        return result

    def loss(self, rows: Sequence[Row]) -> float:
        total = sum(-self.logprobs(pack or [_FILLER]).sum() * bool(pack) for pack in self._local_packs(rows))
        return float(self.accelerator.reduce(total, "sum")) / sum(row.trained for row in rows)

    def any_rank(self, wish: bool) -> bool:
        """Return true in every process if `wish` is true in any."""
        return bool(self.accelerator.reduce(torch.tensor(int(wish), device=self.accelerator.device), "sum"))

    def gathered(self, tensors: Iterable[tuple[str, torch.Tensor]]) -> dict[str, torch.Tensor]:
        """Gather tensors onto the first process's host. The others get an empty dict."""
        gathered = ((name, whole(tensor)) for name, tensor in tensors)
        return {name: tensor.cpu() for name, tensor in gathered if self.accelerator.is_main_process}

    def state(self) -> dict[str, Any]:
        """Return, in the first process, what `restore` needs with any number of processes."""
        moments = self._optimizer.state_dict()["state"]
        return {
            "adapter": self.gathered((_stored_name(name), weight) for name, weight in self._weights.items()),
            "optimizer": {"state": {number: self.gathered(state.items()) for number, state in moments.items()}},
        }

    @torch.no_grad()
    def set_weights(self, stored: dict[str, torch.Tensor]) -> None:
        if stored.keys() != set(map(_stored_name, self._weights)):
            raise KeyError("these are other weights")
        for name, weight in self._weights.items():
            weight.copy_(spread_like(weight, stored[_stored_name(name)]))

    def restore(self, state: dict[str, Any]) -> None:
        self.set_weights(state["adapter"])
        weights = list(self._weights.values())
        moments = {
            number: {
                key: spread_like(weights[number], value) if value.dim() else value for key, value in stored.items()
            }
            for number, stored in state["optimizer"]["state"].items()
        }
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})


def _stored_name(name: str) -> str:
    """Name a weight as PEFT saves it."""
    return name.replace(".default.", ".")

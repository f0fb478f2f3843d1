"""The root as a function from a pack of rows to the logprobs of their trained tokens."""

import contextlib
import enum
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from rootstill.training import prefixes
from rootstill.training.head import body_of, label_logprobs, logprobs_of
from rootstill.training.kernels import fuse_kernels
from rootstill.training.layers import Pass, add_pack_forward, can_pack
from rootstill.training.lora import make_lean
from rootstill.training.offload import Offload

SHORTCUT_TOLERANCE = {"float32": 1e-4, "16 bits": 0.05}
"""The mean distance from the model's own logprobs up to which a shortcut counts as equal."""


@dataclass(frozen=True, eq=False)
class Row:
    ids: torch.Tensor
    """[length]"""
    mask: torch.Tensor
    """[length], true where a token is trained on. The first token cannot be."""

    @classmethod
    def of(cls, ids: Sequence[int], mask: Sequence[bool]) -> "Row":
        """Make a row without what follows its last trained token, which changes nothing."""
        trained = torch.tensor(mask, dtype=torch.bool)
        end = int(trained.nonzero().max()) + 1
        return cls(torch.tensor(ids[:end], dtype=torch.long), trained[:end])

    @property
    def trained(self) -> int:
        return int(self.mask[1:].sum())

    def __len__(self) -> int:
        return len(self.ids)


def deal(rows: Sequence[Row], processes: int, pack_tokens: int, share_prefixes: bool = False) -> list[list[list[Row]]]:
    """Split rows into each process's packs. All get as many, since they compute in step; so some packs may be empty.

    With `share_prefixes`, a row joins only a pack with which it shares a long prefix, and that prefix counts once.
    """
    hands: list[list[list[Row]]] = [[] for _ in range(processes)]
    sizes: list[list[int]] = [[] for _ in range(processes)]
    for row in sorted(rows, key=len, reverse=True):
        hand, pack_sizes = min(zip(hands, sizes, strict=True), key=lambda pair: sum(pair[1]))
        for number, pack in enumerate(hand):
            shared = prefixes.longest_common_prefix(row.ids, [other.ids for other in pack])[0] if share_prefixes else 0
            worthwhile = not share_prefixes or shared >= prefixes.LEAST_SHARED * len(row)
            if worthwhile and pack_sizes[number] + len(row) - shared <= pack_tokens:
                pack.append(row)
                pack_sizes[number] += len(row) - shared
                break
        else:
            hand.append([row])
            pack_sizes.append(len(row))
    most = max(map(len, hands))
    return [hand + [[] for _ in range(most - len(hand))] for hand in hands]


def without_peft(model: Any) -> Any:
    """Return the transformers model. An adapter's layers are inside it."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


class Route(enum.Enum):
    """A way to compute logprobs. All but the last make logits for trained tokens alone, a chunk at a time."""

    PACKED = "packed rows"
    SHARED_PREFIXES = "shared prefixes"
    ROW_BY_ROW = "one row at a time"
    OWN_FORWARD = "the model's own forward pass, with all of a row's logits at once"


class TokenLogprobs(torch.nn.Module):
    """Computes the logprobs of trained tokens, by the quickest route that agrees with the model's own forward pass.

    It takes `model` over: afterwards that is good for training and saving, not for generating. `offload_from` is the
    length from which a pack's checkpoints go to the host. `autocast` is for float32 weights that compute in bfloat16.
    A model that is yet to be `sharded` cannot run, so `shard` chooses its route.
    """

    def __init__(
        self,
        model: Any,
        recompute: bool = False,
        offload_from: int | None = None,
        autocast: bool = False,
        sharded: bool = False,
    ):
        super().__init__()
        self.model, self._recompute, self._offload_from, self._autocast = model, recompute, offload_from, autocast
        plain = without_peft(model)
        make_lean(model)
        self.fused = (sharded or plain.device.type != "cpu") and fuse_kernels(model)
        self.route = Route.ROW_BY_ROW
        if can_pack(plain.get_decoder().config):
            self.route = Route.PACKED
            for layer in plain.get_decoder().layers:
                add_pack_forward(layer)
        elif prefixes.may_share_prefixes(plain) and not autocast:
            self.route = Route.SHARED_PREFIXES
        if not sharded:
            self.choose_route()

    @property
    def packs(self) -> bool:
        return self.route is Route.PACKED

    def choose_route(self) -> None:
        """Try the shortcuts on two short rows, and keep the first whose `gap` to the model's own pass is small."""
        plain, was_training = without_peft(self.model), self.model.training
        shortcuts = dict.fromkeys([self.route, Route.ROW_BY_ROW])
        exact = plain.dtype == torch.float32 and not self._autocast
        self.model.eval()
        for module in self.model.modules():
            if hasattr(module, "quant_state"):  # In evaluation mode, bitsandbytes may repack its weights for good.
                module.train()
        expected = self._try(Route.OWN_FORWARD)
        for route in shortcuts:
            try:
                self.gap = float((self._try(route) - expected).abs().mean())
            except torch.OutOfMemoryError:
                raise
            except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError):
                continue  # A model whose code does not fit a shortcut can fail in any way.
            if self.gap <= SHORTCUT_TOLERANCE["float32" if exact else "16 bits"]:
                break
        else:
            self.route, self.gap = Route.OWN_FORWARD, 0.0
        self.model.train(was_training)
        if self._recompute and not self.packs and plain.supports_gradient_checkpointing:
            plain.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": False})

    @torch.no_grad()
    def _try(self, route: Route) -> torch.Tensor:
        """Compute the rows so that a sound route rounds just as the model's own pass does, and so equals it.

        The order of a sum depends on a product's shape, so each row goes alone, with all of its tokens. The last comes
        first, which shows up a head that mixes positions. Only shared prefixes, in float32, need the rows together.
        """
        self.route = route
        rows = [Row.of([*range(10, 16), *range(start, start + 6)], [False] + [True] * 11) for start in (40, 70)]
        packs = [rows] if route is Route.SHARED_PREFIXES else [[row] for row in reversed(rows)]
        with _deterministic():
            return torch.cat([self(pack, last_first=True) for pack in packs])

    def forward(self, rows: Sequence[Row], last_first: bool = False) -> torch.Tensor:
        """Return one float32 logprob for each trained token, row after row, or in the opposite order."""
        plain = without_peft(self.model)
        device = plain.get_input_embeddings().weight.device
        inputs = [row.ids[None, :-1].to(device) for row in rows]
        wanted = torch.cat([row.mask[1:] for row in rows]).nonzero()[:, 0].to(device)
        wanted = wanted.flip(0) if last_first else wanted
        labels = torch.cat([row.ids[1:] for row in rows]).to(device)[wanted]
        recompute = self._recompute and torch.is_grad_enabled()
        long = self._offload_from is not None and sum(map(len, rows)) >= self._offload_from
        offload = Offload(device) if recompute and long else None
        saving = torch.autograd.graph.saved_tensors_hooks(offload.put, offload.get) if offload else None
        with torch.autocast(device.type, torch.bfloat16, enabled=self._autocast, cache_enabled=False):
            with saving or contextlib.nullcontext():
                if self.route is Route.OWN_FORWARD:
                    logits = torch.cat([plain(input_ids=ids, use_cache=False).logits[0] for ids in inputs])
                    return logprobs_of(logits[wanted], labels)
                if self.route is Route.PACKED:
                    states = _through_layers(plain.get_decoder(), inputs, wanted, recompute, offload)
                elif self.route is Route.SHARED_PREFIXES and len(rows) > 1:
                    states = prefixes.merged_states(body_of(plain), [row.ids[:-1] for row in rows], device)[:, wanted]
                else:
                    outputs = [body_of(plain)(input_ids=ids, use_cache=False).last_hidden_state for ids in inputs]
                    states = torch.cat(outputs, 1)[:, wanted]
            return label_logprobs(plain, states[0], labels)


@contextlib.contextmanager
def _deterministic() -> Iterator[None]:
    """Use kernels that sum in a fixed order, wherever torch has a choice."""
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        torch.set_deterministic_debug_mode(before)


def _through_layers(decoder: Any, inputs: Sequence[Any], wanted: Any, recompute: bool, offload: Offload | None) -> Any:
    states, lengths = decoder.embed_tokens(torch.cat(list(inputs), 1)), [ids.shape[1] for ids in inputs]
    rotary = [decoder.rotary_emb(states, torch.arange(length, device=states.device)[None]) for length in lengths]
    shared, chosen_keys = Pass(lengths, rotary, recompute, offload), ()
    for layer in decoder.layers:
        states, chosen_keys = layer.pack_forward(
            states, shared, chosen_keys, wanted if layer is decoder.layers[-1] else None
        )
    return decoder.norm(states)

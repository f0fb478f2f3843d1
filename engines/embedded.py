"""The `transformers` engine: a model in this process, which answers waiting requests in batches."""

import asyncio
import contextlib
import ctypes
import gc
import threading
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from peft import PeftConfig, PeftModel

from rootstill.core.artefacts import Adapter
from rootstill.core.errors import EngineError, RequestRefused, RootstillError
from rootstill.core.roles import RoleConfig
from rootstill.engines.attention import use_grouped_decoding
from rootstill.engines.decoding import decode
from rootstill.engines.grammars import Grammar, Grammars
from rootstill.engines.prefix_cache import PrefixCache
from rootstill.engines.types import Decoding, Sample

BATCH_ROWS = 128
BATCH_TOKENS = 40_000
"""Rows times the longest row: what the key-value cache may have to hold."""
GATHER_S = 0.2
"""A batch starts once no request has arrived for this long. On a CPU, 16 rows cost twice as much as one."""


@dataclass(frozen=True)
class _Request:
    prompt: tuple[int, ...]
    decoding: Decoding

    @property
    def kind(self) -> tuple[Adapter | None, bool]:
        """What a batch has in common. A root's turns are `urgent`, and are far longer than a reader's replies."""
        return self.decoding.adapter, self.decoding.urgent


_Callers = list[asyncio.Future[Sample]]


def _deliver(callers: _Callers, result: Sample | EngineError) -> None:
    for caller in callers:
        if not caller.done():
            caller.set_result(result) if isinstance(result, Sample) else caller.set_exception(result)


def _release_free_memory() -> None:
    """Return freed memory to the system. glibc keeps each thread's, which grew to 8 GB for a 350M model."""
    ctypes.CDLL(None).malloc_trim(0)


class EmbeddedEngine:
    """A `TokenEngine` on a loaded model. It decodes in a thread, one batch at a time."""

    def __init__(self, model: Any, grammars: Grammars | None = None) -> None:
        """Take a model. Without `grammars`, no reply is held to its schema."""
        use_grouped_decoding()
        self._grammars = grammars
        self._prefixes = PrefixCache()
        self._model = model.eval()
        if head := model.get_output_embeddings():
            # Given a slice of the states, a frozen layer multiplies row by row, and reads all its weights for each.
            head.register_forward_pre_hook(lambda _, inputs: (inputs[0].clone(memory_format=torch.contiguous_format),))
        self._waiting: dict[_Request, _Callers] = {}
        self._server: asyncio.Task[None] | None = None
        self._closed = threading.Event()
        self._in_use = threading.Lock()

    async def generate(self, prompt: Sequence[int], decoding: Decoding) -> Sample:
        # Greedy decoding uses no seed, so equal prompts that wait together share a row.
        seed = decoding.seed if decoding.temperature else 0
        request = _Request(tuple(prompt), replace(decoding, seed=seed, affinity=0))
        result: asyncio.Future[Sample] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(request, []).append(result)
        if self._server is None or self._server.done():
            self._server = asyncio.create_task(self._serve())
        return await result

    async def check(self, role: RoleConfig, adapter: Adapter | None = None) -> None:
        """Refuse an adapter that does not fit the model."""

        def load() -> None:
            with self._in_use:
                self._weights(adapter)

        if adapter:
            await asyncio.to_thread(load)

    async def aclose(self) -> None:
        """Stop after the current token, and free the device for the trainer."""
        self._closed.set()
        if self._server:
            await self._server
        self._model, self._prefixes = None, PrefixCache()
        gc.collect()
        torch.cuda.empty_cache()
        _release_free_memory()

    async def _serve(self) -> None:
        while self._waiting and not self._closed.is_set():
            arrived = 0
            while arrived < len(self._waiting) < BATCH_ROWS:
                arrived = len(self._waiting)
                await asyncio.sleep(GATHER_S)
            if not (batch := self._next_batch()):
                continue
            try:
                await asyncio.to_thread(self._run, batch, asyncio.get_running_loop())
                _release_free_memory()
            except Exception as error:  # Whatever it is, the callers must not wait for ever.
                for callers in batch.values():
                    _deliver(callers, EngineError(f"the embedded model failed: {error!r}"))

    def _next_batch(self) -> dict[_Request, _Callers]:
        """Take the kind that gives the most replies for each step of decoding, so that long replies gather meanwhile.

        Of that kind, take the oldest request and those that are nearest in length, since padding is computed too.
        """
        self._waiting = {
            key: callers for key, callers in self._waiting.items() if not all(caller.done() for caller in callers)
        }
        kinds = defaultdict(list)
        for request in self._waiting:
            kinds[request.kind].append(request)
        if not kinds:
            return {}
        alike = max(kinds.values(), key=lambda them: min(len(them), BATCH_ROWS) / them[0].decoding.max_tokens)
        oldest = alike[0]
        batch: dict[_Request, _Callers] = {}
        width = 0
        for request in sorted(alike, key=lambda request: abs(len(request.prompt) - len(oldest.prompt)))[:BATCH_ROWS]:
            width = max(width, len(request.prompt) + request.decoding.max_tokens)
            if batch and width * (len(batch) + 1) > BATCH_TOKENS:
                break
            batch[request] = self._waiting.pop(request)
        return batch

    def _run(self, batch: dict[_Request, _Callers], loop: asyncio.AbstractEventLoop) -> None:
        requests: list[_Request] = []
        grammars: dict[int, Grammar] = {}
        for request, callers in batch.items():
            try:
                if request.decoding.schema and self._grammars:
                    grammars[len(requests)] = self._grammars.begin(request.decoding.schema)
                requests.append(request)
            except RequestRefused as refusal:
                loop.call_soon_threadsafe(_deliver, callers, refusal)
        if not requests:
            return
        with self._in_use, self._weights(requests[0].decoding.adapter):
            prompts, decodings = [request.prompt for request in requests], [request.decoding for request in requests]
            for done in decode(self._model, prompts, decodings, grammars, self._prefixes):
                for index, sample in done.items():
                    loop.call_soon_threadsafe(_deliver, batch[requests[index]], sample)
                if self._closed.is_set():
                    return

    def _weights(self, adapter: Adapter | None) -> Any:
        """Return a context in which the model is the base with `adapter`, or with none."""
        adapted = isinstance(self._model, PeftModel)
        if adapter is None:
            return self._model.disable_adapter() if adapted else contextlib.nullcontext()
        if not adapted or adapter.name not in self._model.peft_config:
            self._load(adapter)
        self._model.set_adapter(adapter.name, inference_mode=True)
        for name in [name for name in self._model.peft_config if name != adapter.name][:-2]:  # RL brings one a step.
            self._model.delete_adapter(name)
        return contextlib.nullcontext()

    def _load(self, adapter: Adapter) -> None:
        """Add an adapter, if each of its tensors has a place. PEFT would leave out those that have none."""
        try:
            if not isinstance(self._model, PeftModel):
                self._model = PeftModel(self._model, PeftConfig.from_pretrained(str(adapter.path)), adapter.name).eval()
            with warnings.catch_warnings(action="ignore"):
                strays = self._model.load_adapter(adapter.path, adapter.name).unexpected_keys
            problem = strays and f"{len(strays)} of its tensors have no place, such as {min(strays)}"
        except (ValueError, RuntimeError) as error:
            problem = " ".join(str(error).split())[:300]
        if problem:
            if isinstance(self._model, PeftModel) and adapter.name in self._model.peft_config:
                self._model.delete_adapter(adapter.name)
                self._model = self._model if self._model.peft_config else self._model.unload()
            raise RootstillError(
                f"the adapter {adapter.path} does not fit the model: {problem}; give the model that it was trained on, "
                "or train it on the class that `architectures` names in the model's config"
            )

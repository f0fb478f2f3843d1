"""The `vllm` engine: token ids to and from a vLLM server."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from rootstill.core.config import RoleConfig
from rootstill.core.errors import EngineError, RootstillError
from rootstill.engines.http import Server
from rootstill.engines.types import Adapter, Decoding, Sample

_PROBE = (100, 200)


class VllmEngine:
    def __init__(self, server: Server, name: str, priorities: bool) -> None:
        """`priorities` says that the server schedules by priority; any other refuses a request that has one."""
        self._server = server
        self._name = name
        self._priorities = priorities
        self._loaded: set[str] = set()
        self._loading = asyncio.Lock()

    async def check(self, role: RoleConfig) -> None:
        """Refuse a server that would give this role wrong results."""
        url, models = self._server.url, await self._server.models()
        if self._name not in models:
            serves = ", ".join(models) or "nothing (does the url end in /v1?)"
            raise RootstillError(f"{url} serves {serves}, not {self._name}; fix `model`, or set `served_name`")
        if (limit := models[self._name].get("max_model_len")) and limit < role.context_tokens:
            raise RootstillError(f"{url} takes {limit} tokens, under context_tokens={role.context_tokens}; lower that")
        # With one candidate left, a logprob taken after the sampling settings is exactly 0.
        probe = await self._complete(_PROBE, Decoding(1, 1.0, 1.0, 0, frozenset()), top_k=1)
        if probe.logprobs[0] >= 0:
            raise RootstillError(f"{url} does not report raw logprobs; start it with --logprobs-mode raw_logprobs")

    async def load(self, adapter: Adapter) -> None:
        async with self._loading:
            if adapter.name not in self._loaded and adapter.name not in await self._server.models():
                body = {"lora_name": adapter.name, "lora_path": str(adapter.path.resolve())}
                try:
                    await self._server.post("load_lora_adapter", body)
                except EngineError as error:
                    raise RootstillError(
                        f"vLLM did not load the adapter; it must see {adapter.path}, and run with --enable-lora, "
                        f"--max-lora-rank {adapter.rank} or more and VLLM_ALLOW_RUNTIME_LORA_UPDATING=1 ({error})"
                    ) from None
            self._loaded.add(adapter.name)

    async def check_apart(self, adapter: Adapter) -> None:
        """Refuse a server that applies the adapter to other requests in its batch: the base root's and sub-agents'."""

        async def logprobs(weights: Adapter | None, tokens: int = 8, after_s: float = 0) -> tuple[float, ...]:
            await asyncio.sleep(after_s)
            return (await self.generate(_PROBE, Decoding(tokens, 0.0, 1.0, 0, frozenset(), weights))).logprobs

        base, adapted = await logprobs(None), await logprobs(adapter)
        _, beside = await asyncio.gather(logprobs(adapter, tokens=32), logprobs(None, after_s=0.05))
        effect, rest = (max(abs(a - b) for a, b in zip(adapted, other, strict=False)) for other in (base, beside))
        if effect > 1e-3 and rest < effect / 50:
            raise RootstillError(
                f"{self._server.url} applies the adapter to requests for the base model too; "
                "upgrade vLLM to 0.35, or start it with a --max-loras above the number of its adapters"
            )

    async def generate(self, prompt: Sequence[int], decoding: Decoding) -> Sample:
        if decoding.adapter:
            await self.load(decoding.adapter)
        try:
            return await self._complete(prompt, decoding)
        except EngineError:
            self._loaded.clear()  # The server may have restarted without its adapters.
            raise

    async def _complete(self, prompt: Sequence[int], decoding: Decoding, top_k: int = 0) -> Sample:
        body: dict[str, Any] = {
            "model": decoding.adapter.name if decoding.adapter else self._name,
            "prompt": list(prompt),
            "max_tokens": decoding.max_tokens,
            "temperature": decoding.temperature,
            "top_p": decoding.top_p,
            "seed": decoding.seed,
            "stop_token_ids": sorted(decoding.stop_ids),
            "return_token_ids": True,
            "logprobs": 0,
            # vLLM fills whatever a request leaves out from the model's generation_config.json.
            "top_k": top_k,
            "min_p": 0.0,
            "repetition_penalty": 1.0,
            "presence_penalty": 0.0,
            "frequency_penalty": 0.0,
        }
        if self._priorities:
            body["priority"] = 0 if decoding.urgent else 1
        data = await self._server.post("completions", body)
        try:
            choice = json.loads(data)["choices"][0]
            ids, logprobs = tuple(choice["token_ids"]), tuple(choice["logprobs"]["token_logprobs"])
        except (ValueError, LookupError, TypeError):
            raise EngineError(
                f"{self._server.url} gave no token ids; if it is not vLLM, use the openai engine"
            ) from None
        if choice["finish_reason"] not in ("stop", "length") or len(ids) != len(logprobs):
            raise EngineError(f"{self._server.url} broke off a reply ({choice['finish_reason']})")
        return Sample(ids, logprobs, choice["finish_reason"])

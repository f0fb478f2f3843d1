"""The `vllm` engine: token ids to and from a vLLM server."""

import asyncio
import functools
import json
import re
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rootstill.core.artefacts import Adapter
from rootstill.core.concurrency import map_bounded
from rootstill.core.errors import EngineError, RequestRefused, RootstillError
from rootstill.core.progress import note
from rootstill.core.records import Stop
from rootstill.core.roles import RoleConfig
from rootstill.engines.chat_completion import cached_tokens
from rootstill.engines.effect import Effect, compare_effect
from rootstill.engines.http import STREAMING, Replicas, Server
from rootstill.engines.refusals import NotFound, Transient
from rootstill.engines.types import Decoding, Sample, checked_logprobs, with_extra_body

_PROBE = (100, 200)
CHECKED_TOKENS, GLANCED_TOKENS = 48, 6
TOKENS_PER_CHUNK = 16
"""A chunk for every token of a thousand streams would keep this process and the server's front end busy."""
SHORTEST_PRIMER = 128
"""A shorter prefix costs less to compute again than a request for it does."""
_HAS_MATCH_UNIT = re.compile(r'^vllm:cache_config_info\{.*\bprefix_match_unit="\d', re.M)


@dataclass
class _SharedPrefix:
    """A prefix of some requests that are in flight."""

    primed: bool = False
    priming: asyncio.Lock = field(default_factory=asyncio.Lock)


class VllmEngine:
    """A `TokenEngine` on the replicas of one model, which loads adapters there as they are needed."""

    def __init__(self, replicas: Replicas, name: str) -> None:
        self._replicas = replicas
        self._name = name
        self._prioritising = set(replicas.servers)
        self._loaded: set[tuple[Server, str]] = set()
        self._loading = asyncio.Lock()
        self._verified: set[Server] = set()
        self._needs_primers: set[Server] = set()
        self._prefixes: weakref.WeakValueDictionary[object, _SharedPrefix] = weakref.WeakValueDictionary()

    async def check(self, role: RoleConfig, adapter: Adapter | None = None) -> None:
        """Refuse a server that would give this role wrong results."""
        for server in self._replicas.servers:
            if adapter and server in self._verified and await self._passes_a_glance(server, adapter, role):
                continue
            await self._replicas.call(functools.partial(self._check, role), server)
            if adapter:
                await self._check_effect(server, adapter, role)
                await self._check_apart(server, adapter)
                self._verified |= {server} if adapter.version is not None else set()

    async def _passes_a_glance(self, server: Server, adapter: Adapter, role: RoleConfig) -> bool:
        """Check a later version of RL's adapter on a few tokens. If they raise a doubt, the whole check decides."""
        effect = await self._effect(server, adapter, role, GLANCED_TOKENS)
        return bool(effect and effect.agrees) and not await self._leaks(server, adapter, tokens=1)

    async def _check(self, role: RoleConfig, server: Server) -> None:
        url, models = server.url, await server.models()
        if self._name not in models:
            serves = ", ".join(models) or "nothing (does the url end in /v1?)"
            raise RootstillError(f"{url} serves {serves}, not {self._name}; fix `model`, or set `served_name`")
        if (limit := models[self._name].get("max_model_len")) and limit < role.context_tokens:
            raise RootstillError(f"{url} takes {limit} tokens, under context_tokens={role.context_tokens}; lower that")
        # With one candidate left, a logprob taken after the sampling settings is exactly 0.
        probe = functools.partial(self._complete, server, _PROBE, Decoding(1, 1.0, 1.0, 0, frozenset(), top_k=1))
        try:
            sample = await probe()
        except RequestRefused:  # vLLM's API lets a server that does not schedule by priority refuse one.
            self._prioritising.discard(server)
            sample = await probe()
        if sample.logprobs[0] >= 0:
            raise RootstillError(f"{url} does not report raw logprobs; start it with --logprobs-mode raw_logprobs")
        if _HAS_MATCH_UNIT.search(await server.metrics()):
            self._needs_primers.add(server)

    async def _check_effect(self, server: Server, adapter: Adapter, role: RoleConfig) -> None:
        """Refuse a server on which the adapter does not do what it did in the trainer."""
        if (effect := await self._effect(server, adapter, role, CHECKED_TOKENS)) is None:
            note(f"{adapter.path} has no probe.json, so its effect on {server.url} is not checked")
        elif effect.agrees:
            note(f"on {server.url} the adapter {effect}")
        else:
            raise RootstillError(
                f"on {server.url} the adapter {effect}, so the evaluation would measure another model; "
                "check the server's model and version, or serve the weights from `rootstill export --merge`"
            )

    async def _effect(self, server: Server, adapter: Adapter, role: RoleConfig, tokens: int) -> Effect | None:
        """Compare the adapter's effect with the trainer's, on up to `tokens` tokens of its probe, if it has one."""
        if (whole := adapter.probe) is None:
            return None
        count = min(len(whole.base), role.context_tokens - 1)
        places = slice(0, count, -(-count // tokens))
        probe = whole.model_copy(update={"base": whole.base[places], "tuned": whole.tuned[places]})

        async def logprob(place: int, weights: Adapter | None) -> float:
            """Score one token. With LoRA on, `prompt_logprobs` for all at once can kill a busy engine."""
            asking = Decoding(
                1, 0.0, 1.0, 0, frozenset(), weights, urgent=True, logprob_token_ids=(whole.ids[place + 1],)
            )
            attempt = functools.partial(self._attempt, whole.ids[: place + 1], asking)
            return (await self._replicas.call(attempt, server)).logprobs[0]

        base, tuned = [
            await map_bounded(functools.partial(logprob, weights=weights), range(count)[places], GLANCED_TOKENS)
            for weights in (None, adapter)
        ]
        return compare_effect(probe, base, tuned)

    async def _check_apart(self, server: Server, adapter: Adapter) -> None:
        """Refuse a server that applies the adapter to other requests in its batch: the base root's and sub-agents'."""
        # On a busy server, rounding can flip one greedy token and look like a leak. It does not do so every time.
        for _ in range(3):
            if not await self._leaks(server, adapter, tokens=8):
                return
        raise RootstillError(
            f"{server.url} applies the adapter to requests for the base model too; "
            "upgrade vLLM to 0.35, or start it with a --max-loras above the number of its adapters"
        )

    async def _leaks(self, server: Server, adapter: Adapter, tokens: int) -> bool:
        """Say whether `tokens` of the base model, sampled beside the adapter's, come out as the adapter's."""

        async def logprobs(weights: Adapter | None, length: int = tokens, after_s: float = 0) -> tuple[float, ...]:
            await asyncio.sleep(after_s)
            attempt = functools.partial(self._attempt, _PROBE, Decoding(length, 0.0, 1.0, 0, frozenset(), weights))
            return (await self._replicas.call(attempt, server)).logprobs

        base = await logprobs(None)
        adapted, beside = await asyncio.gather(logprobs(adapter, 4 * tokens), logprobs(None, after_s=0.05))
        effect, rest = (max(abs(a - b) for a, b in zip(adapted, other, strict=False)) for other in (base, beside))
        return effect > 1e-3 and rest < effect / 50

    async def generate(self, prompt: Sequence[int], decoding: Decoding) -> Sample:
        return await self._replicas.call(functools.partial(self._attempt, prompt, decoding), decoding.affinity)

    async def _attempt(self, prompt: Sequence[int], decoding: Decoding, server: Server) -> Sample:
        if (adapter := decoding.adapter) is None:
            return await self._complete_primed(server, prompt, decoding)
        await self._load(server, adapter)
        try:
            return await self._complete_primed(server, prompt, decoding)
        except NotFound as error:  # The server has restarted, without its adapters.
            self._loaded.discard((server, adapter.name))
            raise Transient(error) from None

    async def _load(self, server: Server, adapter: Adapter) -> None:
        if (server, adapter.name) in self._loaded:
            return
        async with self._loading:
            if (server, adapter.name) not in self._loaded and adapter.name not in await server.models():
                body = {"lora_name": adapter.name, "lora_path": str(adapter.path.resolve())}
                try:
                    await server.post("load_lora_adapter", body)
                except EngineError as error:
                    advice = (
                        f"vLLM did not load the adapter; it must see {adapter.path}, and run with --enable-lora, "
                        f"--max-lora-rank {adapter.rank} or more and VLLM_ALLOW_RUNTIME_LORA_UPDATING=1 ({error})"
                    )
                    if isinstance(error, Transient):
                        raise Transient(EngineError(advice), error.pause_s, error.lost) from None
                    if adapter.name not in await server.models():  # Another machine of the run may have loaded it.
                        raise RootstillError(advice) from None
            self._loaded.add((server, adapter.name))

    async def _complete_primed(self, server: Server, prompt: Sequence[int], decoding: Decoding) -> Sample:
        """Complete a prompt, once a *primer* has been sent: a request for only the prefix that it shares with others.

        A hybrid model such as Qwen3.5 resumes only from a saved state. With `--prefix-match-unit`, vLLM saves one just
        before the end of each prompt. So the primer leaves one where the prompts part, and not up to a block earlier.
        """
        if server not in self._needs_primers or decoding.shared_tokens < SHORTEST_PRIMER:
            return await self._complete(server, prompt, decoding)
        primer, computed = prompt[: decoding.shared_tokens], 0
        key = server, decoding.adapter and decoding.adapter.name, hash(tuple(primer[:-1]))  # The last token may vary.
        prefix = self._prefixes.setdefault(key, _SharedPrefix())
        async with prefix.priming:
            if not prefix.primed:
                extra_body = {**decoding.extra_body, "min_tokens": None}
                one_token = replace(decoding, max_tokens=1, schema=None, extra_body=extra_body)
                computed = len(primer) - (await self._complete(server, primer, one_token, is_primer=True)).cached_tokens
                prefix.primed = True
        sample = await self._complete(server, prompt, decoding)
        return replace(sample, cached_tokens=max(sample.cached_tokens - computed, 0))

    async def _complete(
        self, server: Server, prompt: Sequence[int], decoding: Decoding, is_primer: bool = False
    ) -> Sample:
        body: dict[str, Any] = {
            "model": decoding.adapter.name if decoding.adapter else self._name,
            "prompt": list(prompt),
            "max_tokens": decoding.max_tokens,
            "seed": decoding.seed,
            "stop_token_ids": sorted(decoding.stop_ids),
            "return_token_ids": True,
            "logprobs": 0,
            # vLLM fills whatever a request leaves out from the model's generation_config.json.
            **decoding.sampling_fields,
        }
        if decoding.schema:
            body["structured_outputs"] = {"json": json.loads(decoding.schema)}
        if decoding.logprob_token_ids:
            body |= {"logprob_token_ids": list(decoding.logprob_token_ids), "return_tokens_as_token_ids": True}
        if server in self._prioritising:
            # Primers come last, so that a prefix is used before those of later primers can push it out of the cache.
            body["priority"] = 0 if decoding.urgent else 2 if is_primer else 1
        if decoding.max_tokens > 1:  # So that a long reply is not taken for silence.
            body |= STREAMING | {"stream_interval": TOKENS_PER_CHUNK}
        chunks = await server.generate("completions", with_extra_body(body, decoding.extra_body))
        return _read_sample(chunks, decoding, server.url)


def _read_sample(chunks: Sequence[dict[str, Any]], decoding: Decoding, url: str) -> Sample:
    """Join the chunks of a completion. One that is unfinished, or lacks a sound logprob, is asked for again."""
    choices = [chunk["choices"][0] for chunk in chunks if chunk.get("choices")]
    reason = choices[-1].get("finish_reason") if choices else None
    if reason not in ("stop", "length", "repetition"):
        raise Transient(EngineError(f"{url} broke off a reply ({reason})"))
    if all(choice.get("token_ids") is None for choice in choices):
        raise EngineError(f"{url} gave no token ids; if it is not vLLM, use the openai engine")
    ids = tuple(token for choice in choices for token in choice.get("token_ids") or ())
    reported = [choice.get("logprobs") or {} for choice in choices]
    logprobs = [logprob for part in reported for logprob in part.get("token_logprobs") or ()]
    if not ids or len(ids) != len(logprobs):
        raise Transient(EngineError(f"{url} gave {len(ids)} tokens and {len(logprobs)} logprobs"))
    if decoding.logprob_token_ids:
        ids = decoding.logprob_token_ids
        try:
            logprobs = [reported[0]["top_logprobs"][0][f"token_id:{token}"] for token in ids]
        except (LookupError, TypeError):
            raise EngineError(f"{url} ignores logprob_token_ids; upgrade vLLM") from None
    stop: Stop = "stop" if reason == "stop" else "length"
    return Sample(ids, checked_logprobs(logprobs, url), stop, cached_tokens(chunks[-1]))

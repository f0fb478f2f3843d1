"""A role's model on an engine that takes token ids."""

import asyncio
import copy
import dataclasses
from collections.abc import Sequence

from rootstill.core import stopwatch
from rootstill.core.artefacts import Adapter
from rootstill.core.concurrency import queued
from rootstill.core.errors import PromptTooLong
from rootstill.core.roles import RoleConfig
from rootstill.engines.chat_format import ChatFormat, split_reasoning
from rootstill.engines.prefix_tokens import PrefixTokens
from rootstill.engines.types import Decoding, Odds, Reply, Sample, TokenEngine, TurnRequest


class TokenModel:
    """Renders a role's prompts to ids, samples with the role's settings, and reads the replies."""

    def __init__(self, engine: TokenEngine, chat_format: ChatFormat, role: RoleConfig) -> None:
        self.role = role
        self.format = chat_format
        self.adapter: Adapter | None = None
        """What `ask` uses."""
        self._engine = engine
        self._prefixes = PrefixTokens(chat_format)
        self._slots = asyncio.Semaphore(role.concurrency)

    def using(self, role: RoleConfig, adapter: Adapter | None) -> "TokenModel":
        """Return a view that decodes as an arm's `role` does, with its adapter, within the same concurrency."""
        view = copy.copy(self)
        view.role, view.adapter = role, adapter
        return view

    async def ask(
        self, prompt: str, seed: int, affinity: int = 0, schema: str | None = None, shared_chars: int = 0
    ) -> Reply:
        async with queued(self._slots):
            with stopwatch.current().paused():
                ids, shared = await asyncio.to_thread(self._prefixes.prompt, prompt, shared_chars, self.role.thinking)
            decoding = self._decoding(ids, seed, affinity)
            decoding = dataclasses.replace(decoding, adapter=self.adapter, shared_tokens=shared)
            if schema and not self.format.opens_reasoning(ids):  # A schema would leave no place to reason.
                decoding = dataclasses.replace(decoding, schema=schema)
            sample = await self._engine.generate(ids, decoding)
        return dataclasses.replace(self.read(ids, sample), sample=sample)

    async def odds(self, question: str, affinity: int, adapter: Adapter | None = None) -> Odds:
        """Return the log odds of yes against no as the first token of the answer, from one forward pass."""
        ids = await asyncio.to_thread(self.format.question, question)
        decoding = dataclasses.replace(
            self._decoding(ids, 0, affinity),
            max_tokens=1,
            temperature=0.0,
            adapter=adapter,
            urgent=True,
            logprob_token_ids=self.format.yes_and_no,
        )
        async with queued(self._slots):
            sample = await self._engine.generate(ids, decoding)
        return Odds(sample.logprobs[0] - sample.logprobs[1], (len(ids), 1, sample.cached_tokens))

    async def check(self, adapter: Adapter) -> None:
        """Refuse a server on which `adapter` does not act as it should."""
        await self._engine.check(self.role, adapter)

    async def take_turn(self, prompt: Sequence[int], turn: TurnRequest) -> Sample:
        decoding = self._decoding(prompt, turn.seed, turn.affinity)
        decoding = dataclasses.replace(
            decoding,
            max_tokens=min(decoding.max_tokens, turn.max_tokens),
            temperature=turn.temperature,
            adapter=turn.adapter,
            urgent=True,
        )
        async with queued(self._slots):
            return await self._engine.generate(prompt, decoding)

    def read(self, prompt: Sequence[int], sample: Sample) -> Reply:
        reasoning, text = split_reasoning(self.format.reply_text(sample.ids), self.format.opens_reasoning(prompt))
        return Reply(text, sample.stop, len(prompt), len(sample.ids), reasoning, cached_tokens=sample.cached_tokens)

    def _decoding(self, prompt: Sequence[int], seed: int, affinity: int) -> Decoding:
        role = self.role
        if (free := role.context_tokens - len(prompt)) < 1:
            raise PromptTooLong(f"the prompt has {len(prompt)} tokens and the context {role.context_tokens}")
        limit = min(role.max_tokens, free)
        extras = role.model_dump(include={"top_k", "presence_penalty", "extra_body"})
        return Decoding(limit, role.temperature, role.top_p, seed, self.format.stop_ids, affinity=affinity, **extras)

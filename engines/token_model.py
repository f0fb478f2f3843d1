"""A role's model on an engine that takes token ids."""

import asyncio
import dataclasses
from collections.abc import Sequence

from rootstill.core.config import RoleConfig
from rootstill.core.errors import PromptTooLong
from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.reasoning import split_reasoning
from rootstill.engines.types import Adapter, Decoding, Reply, Sample, TokenEngine


class TokenModel:
    def __init__(self, engine: TokenEngine, chat_format: ChatFormat, role: RoleConfig) -> None:
        self.role = role
        self.format = chat_format
        self._engine = engine
        self._slots = asyncio.Semaphore(role.concurrency)

    async def ask(self, prompt: str, seed: int) -> Reply:
        async with self._slots:
            ids = await asyncio.to_thread(
                self.format.prompt, [{"role": "user", "content": prompt}], (), self.role.thinking
            )
            sample = await self._engine.generate(ids, self._decoding(ids, seed))
        return self.read(ids, sample)

    async def take_turn(self, prompt: Sequence[int], seed: int, temperature: float, adapter: Adapter | None) -> Sample:
        decoding = dataclasses.replace(
            self._decoding(prompt, seed), temperature=temperature, adapter=adapter, urgent=True
        )
        async with self._slots:
            return await self._engine.generate(prompt, decoding)

    def read(self, prompt: Sequence[int], sample: Sample) -> Reply:
        reasoning, text = split_reasoning(self.format.reply_text(sample.ids), self.format.opens_reasoning(prompt))
        return Reply(text, sample.stop, len(prompt), len(sample.ids), reasoning)

    def _decoding(self, prompt: Sequence[int], seed: int) -> Decoding:
        role = self.role
        if (free := role.context_tokens - len(prompt)) < 1:
            raise PromptTooLong(f"the prompt has {len(prompt)} tokens and the context {role.context_tokens}")
        return Decoding(min(role.max_tokens, free), role.temperature, role.top_p, seed, self.format.stop_ids)

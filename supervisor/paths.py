"""The supervisor's two calls to its model."""

import asyncio
from dataclasses import dataclass

from rootstill.core.records import Message
from rootstill.engines.pool import Model
from rootstill.engines.token_model import TokenModel
from rootstill.engines.types import Adapter, Odds, Reply, Sample, TurnRequest


@dataclass(frozen=True)
class Draft:
    reply: Reply
    prompt: tuple[int, ...] = ()
    sample: Sample | None = None
    """None where the engine yields no token ids."""


@dataclass(frozen=True)
class Paths:
    model: Model
    adapter: Adapter | None

    async def fast(self, prompt: str, affinity: int) -> Odds:
        return await self.model.odds(prompt, affinity, self.adapter)

    async def slow(self, prompt: str, seed: int, affinity: int) -> Draft:
        model, role = self.model, self.model.role
        messages: list[Message] = [{"role": "user", "content": prompt}]
        request = TurnRequest(seed, role.temperature, role.max_tokens, affinity, self.adapter)
        if not isinstance(model, TokenModel):
            return Draft(await model.chat(messages, request))
        ids = await asyncio.to_thread(model.format.prompt, messages, (), role.thinking)
        sample = await model.take_turn(ids, request)
        return Draft(model.read(ids, sample), tuple(ids), sample)

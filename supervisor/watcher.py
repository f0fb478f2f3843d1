"""The supervisor at work in one episode."""

import asyncio
import dataclasses
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from rootstill.core.artefacts import Adapter
from rootstill.core.errors import EngineError, RootstillError
from rootstill.core.hashing import derive_seed, digest
from rootstill.core.messages import Message
from rootstill.core.records import Supervised
from rootstill.core.roles import SupervisorConfig
from rootstill.engines.pool import Model
from rootstill.engines.token_model import TokenModel
from rootstill.engines.types import Odds, Reply, Sample, TurnRequest
from rootstill.harness.events import AdviceEvent, OddsEvent
from rootstill.harness.hook import Advice, Update
from rootstill.harness.journal import Journal
from rootstill.rooms.room import Room
from rootstill.supervisor.prompts import Brief, Prompts, UnreadableReply
from rootstill.supervisor.threshold import chance


@dataclass(frozen=True)
class Draft:
    """A reply of the slow path, with the token ids that training needs."""

    reply: Reply
    prompt: tuple[int, ...] = ()
    sample: Sample | None = None
    """The sampled ids and their logprobs, or None where the engine yields no ids."""


@dataclass(frozen=True)
class SupervisorModel:
    """The supervisor's two paths: `fast` gives the odds of intervening, and `slow` writes the advice."""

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


Step = TypeVar("Step", bound=OddsEvent)
MOMENTS = {"watch": ("turn", "wave", "finish"), "plan": ("start",), "final_check": ("finish",)}
MAX_FAILURES = 3
"""After this many failures of its server in a row, an episode stops waiting for the supervisor's retries."""


def brief_of(room: Room) -> Brief:
    return Brief(f"{room.task.title}\n{room.task.instructions}", len(room.store.documents))


def actionable(update: Update, config: SupervisorConfig) -> Update | None:
    """Return the update with `max_returns` applied, or None if this supervisor has nothing to do at it."""
    if update.returns is not None and update.returns >= config.max_returns:
        update = dataclasses.replace(update, returns=None)
    can_act = update.moment != "finish" or update.returns is not None
    return update if can_act and update.moment in MOMENTS[config.mode] else None


class UpdateKeys:
    """Keys for an episode's updates that a replay repeats. Coverage and calls depend on timing, so are left out."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def of(self, update: Update) -> str:
        content = digest(update.moment, update.turns, update.memo, update.wave and dataclasses.asdict(update.wave))
        self._seen[content] += 1
        return digest("update", content, self._seen[content])


class Watcher:
    """One episode's hook: the fast path decides at each update whether the slow path is asked for advice."""

    def __init__(
        self,
        config: SupervisorConfig,
        prompts: Prompts,
        model: SupervisorModel,
        record: Supervised,
        brief: Brief,
        seed: int,
        journal: Journal,
    ) -> None:
        self.record = record
        self._config, self._prompts, self._model, self._brief = config, prompts, model, brief
        self._seed, self._journal, self._keys = seed, journal, UpdateKeys()
        self._rng = random.Random(derive_seed(seed, "supervisor"))
        self._failure_streak = 0

    @property
    def _capped(self) -> bool:
        return self.record.interventions >= self._config.max_interventions

    async def __call__(self, given: Update) -> Advice | None:
        if not (update := actionable(given, self._config)) or self._capped:
            return None
        key = self._keys.of(update)
        fast, slow = self._prompts.ask(self._brief, update)
        if (threshold := self.record.threshold) is not None:
            draw = self._rng.random()
            odds = await self._journalled(OddsEvent, "odds", key, update, lambda: self._fast(fast))
            if (z := odds.z) is None:
                return None
            self._add(odds=(z,))
            if draw >= chance(z, threshold):
                return None
        event = await self._journalled(AdviceEvent, "advice", key, update, lambda: self._slow(slow, key, update))
        # Threads of a cell can hand waves back side by side. In the last turn, a note would never be read.
        if event.text is None or self._capped or not (update.turns_left or event.send_back):
            return None
        self._add(interventions=1, sent_back=event.send_back)
        return Advice(event.text, event.send_back)

    async def _fast(self, prompt: str) -> dict[str, Any]:
        return dataclasses.asdict(await self._model.fast(prompt, self._seed))

    async def _slow(self, prompt: str, key: str, update: Update) -> dict[str, Any]:
        reply = (await self._model.slow(prompt, derive_seed(self._seed, key), self._seed)).reply
        event = {"tokens": reply.tokens, "reply": reply.text}
        try:
            advice = self._prompts.read(reply, update.moment, update.returns is not None)
        except UnreadableReply as problem:
            return event | {"failure": str(problem)}
        return event | (dataclasses.asdict(advice) if advice else {})

    async def _journalled(
        self, kind: type[Step], name: str, key: str, update: Update, call: Callable[[], Awaitable[dict[str, Any]]]
    ) -> Step:
        """Replay the call's event, or make and journal it: a failure too, or a resumed episode could diverge."""
        key = digest(name, key)
        if (event := self._journal.recall(kind, key)) is None:
            fields: dict[str, Any] = {"failure": self.record.failure}
            try:
                if self._failure_streak < MAX_FAILURES:
                    fields, self._failure_streak = await call(), 0
            except RootstillError as error:
                fields = {"failure": str(error)}
                self._failure_streak += isinstance(error, EngineError)
            event = self._journal.record(kind(key=key, moment=update.moment, turn=len(update.turns), **fields))
        usage = self.record.usage.plus(*event.tokens or (0, 0))
        self.record = self.record.model_copy(update={"usage": usage, "failure": event.failure or self.record.failure})
        self._add(failures=event.failure is not None)
        return event

    def _add(self, **more: Any) -> None:
        self.record = self.record.model_copy(update={key: getattr(self.record, key) + more[key] for key in more})

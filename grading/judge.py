"""What every judge is. To add one, subclass `Judge`, and add it to `JudgeConfig.kind` and `Experiment.judge`."""

import abc
import asyncio
from functools import cached_property, lru_cache

from rootstill.core.hashing import digest
from rootstill.core.inputs import Inputs, content, key_of
from rootstill.core.records import Verdict
from rootstill.core.roles import JudgeConfig
from rootstill.engines.types import ChatModel
from rootstill.rooms.room import Room

_digest = lru_cache(maxsize=1024)(digest)


class Judge(abc.ABC):
    def __init__(self, role: JudgeConfig, name: str, inputs: Inputs) -> None:
        """`name` is how grades and reports name it. `inputs` are all that decides its verdicts, besides the room."""
        self.role, self.name, self.inputs = role, name, {"judge": name} | inputs

    @abc.abstractmethod
    def check(self, room: Room) -> None:
        """Refuse a room that it cannot grade. This is called before anything is sampled."""

    @abc.abstractmethod
    async def grade(self, room: Room, memo: str, floor: float = 0.0, model: ChatModel | None = None) -> list[Verdict]:
        """Give a verdict on each criterion. It may leave out the rest once a score of `floor` is out of reach."""

    def criteria(self, room: Room) -> list[str]:
        """List the ids that it gives verdicts on."""
        return [criterion.id for criterion in room.task.criteria]

    def told_of(self, room: Room) -> object:
        """Return all that it is told of a room."""
        task = room.task
        files = [task.deliverables, [each.deliverables for each in task.criteria]] if task.several_deliverables else []
        return task.model_dump(mode="json", include={"criteria", "rootstill"}, exclude_defaults=True), files

    def cache_name(self, room: Room, memo: str) -> str | None:
        """Name the file below `verdicts/` in which it remembers what it has said of this memo."""
        return None

    def is_same(self, other: "Judge") -> bool:
        """Say whether a judge of another run is this one."""
        return self.inputs == other.inputs

    def rubric(self, room: Room) -> str:
        if (key := (room.folder, room.name)) not in self._rubrics:
            self._rubrics[key] = content(self.told_of(room))
        return self._rubrics[key]

    def key(self, room: Room) -> str:
        return _digest(self._key, self.rubric(room))

    @cached_property
    def _key(self) -> str:
        return key_of(self.inputs)

    @cached_property
    def _rubrics(self) -> dict[object, str]:
        return {}


class FreeJudge(Judge):
    """A judge that costs nothing, so that a stale grade of its own is made again as soon as it is read."""

    @abc.abstractmethod
    def verdicts(self, room: Room, memo: str) -> list[Verdict]: ...

    async def grade(self, room: Room, memo: str, floor: float = 0.0, model: ChatModel | None = None) -> list[Verdict]:
        await asyncio.sleep(0)  # Lets Ctrl-C through.
        return self.verdicts(room, memo)

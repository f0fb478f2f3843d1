"""Judges that give one verdict, whose credit is a reward: the user's own `reward(answer, row)`, or a built-in one."""

import math
from collections.abc import Mapping
from typing import Any

from rootstill.core.errors import RootstillError
from rootstill.core.progress import note
from rootstill.core.records import REWARD, Verdict
from rootstill.core.roles import JudgeConfig
from rootstill.core.user_functions import UserFunction
from rootstill.engines.types import ChatModel
from rootstill.grading.judge import FreeJudge, Judge
from rootstill.grading.rewards import BUILT_IN, VERSION
from rootstill.rooms.room import Room


class FunctionJudge(Judge):
    def __init__(self, role: JudgeConfig, reward: UserFunction) -> None:
        super().__init__(role, f"function:{reward.name}", {"judge.function": str(reward)})
        self._reward, self._has_failed = reward, False

    def check(self, room: Room) -> None:
        """Accept any room."""

    def criteria(self, room: Room) -> list[str]:
        return [REWARD]

    def told_of(self, room: Room) -> object:
        return room.row.digest if room.row else room.read_row()

    def is_same(self, other: Judge) -> bool:
        return isinstance(other, FunctionJudge) and self._reward.is_same(other._reward)

    async def grade(self, room: Room, memo: str, floor: float = 0.0, model: ChatModel | None = None) -> list[Verdict]:
        report = await (await self._reward.begin(memo.strip(), room.read_row()))
        verdict = _failure(report.error) if report.error else _verdict(report.value)
        if verdict.passed is None and not self._has_failed:
            self._has_failed = True
            cause = report.traceback or verdict.reasoning
            note(f"grade: {self.name} failed on {room.name}, so that rollout is ungraded:\n{cause}")
        return [verdict]


class BuiltInReward(FreeJudge):
    def __init__(self, role: JudgeConfig) -> None:
        super().__init__(role, f"function:{role.function}", {"judge.rules": VERSION})

    def check(self, room: Room) -> None:
        """Refuse a room whose gold answer the reward cannot use."""
        if not (room.row.has_answer_column if room.row else "answer" in room.read_row()):
            raise RootstillError(
                f"{self.name} needs an answer for {room.name}; name its column in rooms.columns.answer"
            )
        place = f"{room.folder}, row {room.row.entry.number}" if room.row else str(room.folder)
        try:
            if room.row and room.row.entry.doubt:
                raise ValueError(room.row.entry.doubt)
            self._reward(room, "")
        except ValueError as error:
            raise RootstillError(
                f"{place}: the gold answer {self.told_of(room)!r:.80} {error}, so {self.role.function} cannot grade "
                f"{room.name}; correct it or take it out"
            ) from None

    def criteria(self, room: Room) -> list[str]:
        return [REWARD]

    def told_of(self, room: Room) -> object:
        return room.row.answer if room.row else room.read_row()["answer"]

    def verdicts(self, room: Room, memo: str) -> list[Verdict]:
        try:
            return [_verdict(self._reward(room, memo))]
        except ValueError as error:
            return [_failure(f"the gold answer {error}")]

    def _reward(self, room: Room, memo: str) -> object:
        row = {"answer": self.told_of(room), "question": room.task.instructions}
        return BUILT_IN[str(self.role.function)](memo.strip(), row)


def _failure(cause: str) -> Verdict:
    return Verdict(criterion=REWARD, passed=None, reasoning=f"The reward failed: {cause}")


def _verdict(result: Any) -> Verdict:
    """Read a reward's score, and those of its further values that are numbers."""
    values = result if isinstance(result, Mapping) else {"score": result}
    numbers = ((name, value) for name, value in values.items() if isinstance(value, int | float))
    metrics = {name: float(value) for name, value in numbers if math.isfinite(value)}
    if not 0 <= (score := metrics.pop("score", -1)) <= 1:
        return _failure(
            f"it returned {result!r:.100}, and must return a number from 0 to 1, or a dict with that as `score`"
        )
    return Verdict(criterion=REWARD, passed=score == 1, credit=score, metrics=metrics, reasoning=f"Reward {score:g}.")

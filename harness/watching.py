"""Showing an episode to its hook, and passing the advice on."""

from rootstill.core import stopwatch
from rootstill.harness.coverage import Coverage
from rootstill.harness.hook import Advice, Hook, Moment, Update, Wave
from rootstill.harness.memo import Memo
from rootstill.harness.subagents import Subagents

NOTE = "Supervisor: {}"
WAVE_SENT_BACK = "The supervisor had a wave of sub-agents run again, and added to their instruction: {}"
FINISH_SENT_BACK = "The review is not over yet. Supervisor: {}"
READ_FIRST = "Consider that, and then finish again."


class Watch:
    def __init__(self, hook: Hook, max_turns: int, memo: Memo, subagents: Subagents, coverage: Coverage) -> None:
        self._hook, self._max_turns, self._memo = hook, max_turns, memo
        self._subagents, self._coverage = subagents, coverage
        self._turns: list[tuple[str, str]] = []
        self._notes: list[str] = []
        self._unread = False
        self._finishes = 0

    def begin_turn(self, said: str) -> None:
        self._turns.append((said, ""))

    async def hand_back(self, wave: Wave, returns: int | None) -> str | None:
        """What to add to the instruction, if the wave is to run again."""
        returns = returns if self._subagents.budget.half_left() else None  # Or good replies could turn into none.
        if not (advice := await self._ask("wave", wave, returns)):
            return None
        again = advice.send_back and returns is not None
        self._notes.append((WAVE_SENT_BACK if again else NOTE).format(advice.text))
        self._unread |= not again
        return advice.text if again else None

    async def end_turn(self, told: str, finishing: bool) -> tuple[str, bool, bool]:
        """What to tell the root, whether it finishes, and whether its finish was sent back."""
        self._turns[-1] = self._turns[-1][0], told
        notes, unread, refused = self._notes, self._unread, False
        self._notes, self._unread = [], False
        if len(self._turns) >= self._max_turns:  # Advice could now only do harm.
            pass
        elif finishing and unread:
            notes, finishing = [*notes, READ_FIRST], False
        elif advice := await (self._ask("finish", None, self._finishes) if finishing else self._ask("turn")):
            refused = finishing and advice.send_back
            notes.append((FINISH_SENT_BACK if refused else NOTE).format(advice.text))
        self._finishes += refused
        self._turns[-1] = self._turns[-1][0], (told := "\n\n".join(filter(None, [told, *notes])))
        return told, finishing and not refused, refused

    async def _ask(self, moment: Moment, wave: Wave | None = None, returns: int | None = None) -> Advice | None:
        if self._subagents.budget.spent:
            return None
        with stopwatch.current().paused():
            turns, (coverage, _) = tuple(self._turns), await self._coverage.shares()
            left, calls = self._max_turns - len(turns), self._subagents.calls
            return await self._hook(Update(moment, turns, left, self._memo.text, coverage, calls, wave, returns))

"""The blind floor: what a memo can score in built rooms when it is written without reading any document."""

import functools
import itertools
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rootstill.grading.deal_claims import CLAUSES, IN_WORDS
from rootstill.grading.rules import MAX_SPARE_AMOUNTS_NO_KIND, grade_by_rules
from rootstill.grading.statements import MAX_CLAUSES
from rootstill.rooms.building import spell_amount
from rootstill.rooms.kinds import KINDS, NEXT_STEPS
from rootstill.rooms.room import Room
from rootstill.rooms.task import Check, Claim, Statement

Guess = Callable[[int, str], Sequence[str]]
"""From a document's position and path, or a party's and its name, to the lines that the memo has about it."""


@dataclass(frozen=True)
class BlindFloor:
    strategy: str
    """In words, for a report."""
    memos: dict[str, str]
    scores: dict[str, float]
    """Under the rules judge. Both are by the room's name."""

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores.values())


def blind_floor(rooms: Sequence[Room]) -> BlindFloor | None:
    """Return the one blind strategy with the best mean score over `rooms`, or None if the rules cannot grade them all.

    A strategy knows the paths, the task, and which claims are commonest over all the rooms. In a deal room it is given
    the counterparties' names too.
    """
    criteria = [criterion for room in rooms for criterion in room.task.criteria]
    if not rooms or not all(room.task.criteria for room in rooms) or not all(item.check for item in criteria):
        return None
    counts = Counter(item.check.kind for item in criteria if isinstance(item.check, Check) and item.check.kind)
    statements = [item.check for item in criteria if isinstance(item.check, Statement)]
    strategies = dict(_strategies(counts)) if len(statements) < len(criteria) else {}
    strategies |= _deal_strategies(statements) if statements else ()
    floors = {name: BlindFloor(name, {}, {}) for name in strategies}
    for room in rooms:
        for name, guess in strategies.items():
            memo = floors[name].memos[room.name] = blind_memo(room, guess)
            floors[name].scores[room.name] = statistics.fmean(bool(v.passed) for v in grade_by_rules(room, memo))
        room.store.release()
    return max(floors.values(), key=lambda floor: floor.mean)


def blind_memo(room: Room, guess: Guess) -> str:
    """Write a memo from the room's paths alone, or from a deal room's parties."""
    paths = enumerate(room.task.rootstill.parties or room.store.documents)
    return "\n".join(f"- {path}: {claim}" for position, path in paths for claim in guess(position, path))


def _strategies(counts: Counter[str]) -> Iterator[tuple[str, Guess]]:
    kinds = [kind for kind, _ in counts.most_common()]
    if not kinds:
        amounts = "; ".join(spell_amount(25_000 * step) for step in range(1, MAX_SPARE_AMOUNTS_NO_KIND + 1))
        yield "the same round amounts for every document", lambda position, path: [amounts]
        return

    def spread(chosen: list[str], period: int, position: int, path: str) -> list[str]:
        return [_claim(kind) for offset, kind in enumerate(chosen) if (position - offset) % period == 0]

    def all_but(period: int, position: int, path: str) -> list[str]:
        return [_claim(kinds[0] if (position + 1) % period else kinds[1 % len(kinds)])]

    sizes = sorted({min(size, len(kinds)) for size in (1, 2, 4, len(kinds))})
    for size, period in itertools.product(sizes, (1, 2, 4)):
        what = KINDS[kinds[0]].name if size == 1 else f"each of the {size} commonest kinds"
        where = "every document" if period == 1 else f"one document in {period}"
        yield f"{what} for {where}", functools.partial(spread, kinds[:size], period)
    yield (
        f"{KINDS[kinds[0]].name} for three documents in four, and the next kind for the rest",
        functools.partial(all_but, 4),
    )


def _deal_strategies(statements: Sequence[Statement]) -> Iterator[tuple[str, Guess]]:
    counts = Counter(statement.claim for statement in statements if statement.claim and not statement.section)
    clauses = [claim for claim, _ in counts.most_common() if claim in CLAUSES]
    problems = Counter(statement.problem for statement in statements if statement.problem)
    with_problem: dict[Claim | None, dict[Claim, None]] = {problem: {} for problem in problems}
    for statement in statements:
        if statement.problem and statement.claim:
            with_problem[statement.problem][statement.claim] = None

    def guess(common: list[Claim], chosen: list[Claim], period: int, position: int, party: str) -> list[str]:
        here = [problem for offset, problem in enumerate(chosen) if (position - offset) % period == 0]
        return [IN_WORDS[claim] for claim in (*common, *(claim for it in here for claim in with_problem[it]))]

    for count, (size, period) in itertools.product((1, MAX_CLAUSES), ((0, 1), (2, 4), (8, 8), (8, 16))):
        chosen = [problem for problem, _ in problems.most_common(size)]
        name = f"every party's name and the commonest {'clause' if count == 1 else 'clauses'} for each"
        name += f", and each of {size} problems for one party in {period}" * bool(size)
        yield name, functools.partial(guess, clauses[:count], chosen, period)


def _claim(kind: str) -> str:
    return f"{KINDS[kind].name}; {NEXT_STEPS[KINDS[kind].next_step].name}"

"""How much a sub-agent's reply earns, from the grade of the rollout that it served."""

import re
import statistics
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator

from rootstill.core.records import Grade
from rootstill.grading.rules import claimed_kinds
from rootstill.rooms.room import Room
from rootstill.rooms.task import Check, Criterion

NOTHING, FINDING, UNKNOWN = "nothing", "finding", "unknown"
_DENIAL = re.compile(
    r"\s*(?:\[\]|\{\})\s*\Z|\W*(?:no|none|nothing|n/a|not (?:applicable|found|present))\b[^\d]{0,200}\Z"
    r"|(?!\W*yes)[^\d.]{0,80}\b(?:(?:is|are|has|have|contains?|found|finds?) (?:no|none|nothing)"
    r"|(?:does not|doesn't|did not) (?:contain|include|have|mention|find))\b[^\d]{0,200}\Z",
    re.I,
)
"""A short reply that says that there is nothing to report."""


class Credit:
    """A room's rubric, by the documents that its criteria rest on."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._criteria: dict[str, list[Criterion]] = defaultdict(list)
        by_ending = defaultdict(list)
        for path in room.store.documents:
            for ending in _endings(path):
                by_ending[ending].append(path)
        for criterion in room.task.criteria:
            check = criterion.check if isinstance(criterion.check, Check) else None
            for path in (check.document, *check.also) if check else ():
                self._criteria[path].append(criterion)
            for source in () if check else criterion.sources:
                paths = next((by_ending[ending] for ending in _endings(source) if ending in by_ending), [])
                if len(paths) == 1:  # A name that several files share says nothing.
                    self._criteria[paths[0]].append(criterion)

    @property
    def most_on_one_document(self) -> int:
        return max(map(len, self._criteria.values()), default=0)

    def kind(self, paths: Collection[str]) -> str:
        """Name what these documents hold by the rubric: a kind of finding, `finding`, `nothing` or `unknown`."""
        if criteria := self._resting_on(paths):
            return min(_kind_of(criterion) or FINDING for criterion in criteria)
        return NOTHING if paths and self._room.task.rootstill.kinds else UNKNOWN

    def of(self, reply: str, paths: Collection[str], grade: Grade) -> float:
        """Return the credit, from 0 to 1, of a reply about `paths`. An ungraded criterion earns nothing.

        It is the share passed of the criteria that rest on those documents, unless the reply finds nothing. Where the
        rubric says that they hold no finding, it is 1 if the reply says so. Otherwise it is the rollout's score.
        """
        if grade.is_reward:
            return grade.bounds[0]
        denies = bool(_DENIAL.match(reply)) and not self.names_its_kind(reply, paths)
        if criteria := self._resting_on(paths):
            return 0.0 if denies else statistics.fmean(criterion.id in grade.passed for criterion in criteria)
        if self.kind(paths) == NOTHING:
            return float(denies and not claimed_kinds(self._room, min(paths), reply))
        return grade.bounds[0]

    def names_its_kind(self, reply: str, paths: Collection[str]) -> bool:
        """Return whether the reply itself claims a kind of finding that the rubric has for its documents."""
        kinds = set(map(_kind_of, self._resting_on(paths))) - {None}
        return bool(kinds and kinds & claimed_kinds(self._room, min(paths), reply))

    def _resting_on(self, paths: Collection[str]) -> list[Criterion]:
        return [criterion for path in paths for criterion in self._criteria.get(path, ())]


def _kind_of(criterion: Criterion) -> str | None:
    return criterion.check.kind if isinstance(criterion.check, Check) else None


def _endings(path: str) -> Iterator[str]:
    """Yield a path, and then what is left of it without each leading folder."""
    parts = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").strip().split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))

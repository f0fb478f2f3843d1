"""Why a memo missed each criterion: how far its evidence got, from the room through a reader to the root."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, get_args

from rootstill.core.hashing import digest
from rootstill.core.records import Grade, Record, Rollout
from rootstill.core.rollout_table import Column
from rootstill.core.run_folder import RunFolder
from rootstill.grading.evidence import VERSION, Evidence, Need, Told, evidence_of
from rootstill.grading.room_index import letters_of
from rootstill.harness.events import AnswerEvent, CallEvent, EndEvent, delivered_replies, distinct_events, of_kind
from rootstill.rooms.room import Room
from rootstill.rooms.task import Statement

Cause = Literal["never_read", "not_reported", "unknown", "lost_by_root"]
"""A criterion has the first of these that any of its documents has. So it is lost only if all reached the root."""
CAUSES: tuple[Cause, ...] = get_args(Cause)
GLIMPSE_BYTES = 64
"""To have read less of a folder than this is to have read none of it."""
ROUNDING = 1e-4
"""How exact the journal's share of a folder is."""
_YES = re.compile(r"\W*(?:yes|true)\b", re.I)
"""A reply that may report what its question spelled out."""


class Misses(Record):
    """The cause of each criterion that a memo failed."""

    evidence: str
    """The key of the rubric's evidence."""
    causes: dict[str, Cause]


_MISSES: Column[Misses] = Column("misses", Misses.model_dump_json, Misses.model_validate_json, VERSION)


def misses_of(run: RunFolder, rollout: Rollout, room: Room | None, grade: Grade | None) -> dict[str, Cause] | None:
    """Return the cause of each failed criterion, or None if the rubric or the grade cannot say.

    Without the `room`, it returns only what was worked out before for the same rollout and verdicts.
    """
    if not grade or grade.partial or grade.is_reward or rollout.imported or rollout.error:
        return None
    if (evidence := room and evidence_of(room)) and not evidence.criteria:
        return None
    failed = [verdict.criterion for verdict in grade.verdicts if verdict.passed is False]
    table, episode = run.table(rollout.id), digest(rollout.model_dump_json(), failed)
    if (stored := table.get(_MISSES, rollout.id, episode)) and (not evidence or stored.evidence == evidence.key):
        return stored.causes
    if not (room and evidence):
        return None
    causes = dict(zip(failed, map(_Trail(run, rollout, room, evidence).cause, failed), strict=True)) if failed else {}
    room.store.release()
    table.put(_MISSES, rollout.id, episode, Misses(evidence=evidence.key, causes=causes))
    return causes


def share_carried(causes: dict[str, Cause] | None, grade: Grade | None) -> float | None:
    """Return passed / (passed + lost by the root). An ungraded criterion is our fault, and counts as passed."""
    if causes is None or not grade:
        return None
    passed, lost = len(grade.verdicts) - len(causes), list(causes.values()).count("lost_by_root")
    return passed / (passed + lost) if passed + lost else None


class _Trail:
    """Who read what in one episode, and what its root was told."""

    def __init__(self, run: RunFolder, rollout: Rollout, room: Room, evidence: Evidence) -> None:
        self._run, self._rollout, self._room, self._evidence = run, rollout, room, evidence
        self._documents = room.store.documents
        events = distinct_events(run.journal(rollout.id))
        self._ends = of_kind(events, EndEvent)
        self._read: dict[str, set[tuple[int, int]]] = defaultdict(set)
        """The bytes that are known to have gone to a reader, by the document's hash."""
        self._replies: dict[str, list[str]] = defaultdict(list)
        self._joint: list[Told] = []
        """The replies that were not about just one document."""
        self._unplaced: list[Told] = []
        """Those of them whose documents are not known, as the root wrote their prompts."""
        self._faults: set[str] = set()
        """The documents of the calls that the server failed. The empty name stands for any."""
        for event in delivered_replies(events):
            self._enter(event)
        self._reach = functools.cache(self._follow)

    def _enter(self, event: AnswerEvent) -> None:
        spans = [event.span] if event.span else event.spans
        if event.error:
            self._faults.update([content for content, *_ in spans] or [""])
        if event.stop == "failed" and (event.error or not event.tokens):  # With tokens, a reader gave no usable answer.
            return
        is_for_root = event.stop != "failed" and (event.child is None or not isinstance(event, CallEvent))
        for content, start, end in spans:
            self._read[content].add((start, end))
            self._replies[content] += [event.reply] * is_for_root
        if is_for_root and len(spans) != 1:
            self._joint.append(told := Told(event.reply))
            self._unplaced += [] if spans else [told]

    def cause(self, name: str) -> Cause:
        if name not in self._evidence.criteria or not self._ends:
            return "unknown"
        cause = min(map(self._reach, self._evidence.needs(name)), key=CAUSES.index)
        return "lost_by_root" if cause != "never_read" and self._was_concluded(name) else cause

    def _was_concluded(self, name: str) -> bool:
        """Say whether a reader gave the criterion's own answer: a computed figure, or what documents show together."""
        criterion = self._evidence.criteria[name]
        if not isinstance(check := criterion.check, Statement):
            return False
        sources = criterion.sources if criterion.type == "computed" else ()
        own = (Told(reply) for path in sources for reply in self._replies.get(self._documents[path].digest, ()))
        return any(told.names(check.about) and told.states(check, self._room) for told in (*self._joint, *own))

    def _follow(self, need: Need) -> Cause:
        """Return the cause that a criterion would have if it needed only this."""
        document = self._documents[need.path]
        replies = self._replies.get(document.digest)
        if replies and self._reports(Told("\n".join(replies)), need):
            return "lost_by_root"
        if any(need.is_quoted(told) and self._is_about(told, need) for told in (*self._outputs, *self._unplaced)):
            return "lost_by_root"
        by_reader = self._bytes_read(need.path) >= document.size
        if not by_reader and self._spare_bytes(need.path) < GLIMPSE_BYTES and not self._bytes_read(need.path):
            return "unknown" if self._faults & {document.digest, ""} else "never_read"
        fitting = [told for told in self._unplaced if need.is_stated(told, self._room)]
        if any(told.names(need.names) or (need.is_distinctive and not need.names) for told in fitting):
            return "lost_by_root"
        if self._faults & {document.digest, ""}:
            return "unknown"
        if not need.is_distinctive and any(map(_YES.match, replies or ())):
            return "unknown"
        if by_reader:
            return "not_reported"
        fitting += [told for told in self._unplaced if not need.is_distinctive and _YES.match(told.text)]
        nameless = any(not told.names(self._room.task.rootstill.parties) for told in fitting)
        return self._by_coverage(need, may_be_reported=nameless and bool(need.fact or need.figures))

    def _by_coverage(self, need: Need, may_be_reported: bool) -> Cause:
        """Decide on a document that no call is known to have held whole, from the share that was read."""
        if not self._unplaced and need.passage and not self._bytes_read(need.path):
            return "never_read"  # Only the root could have, and it did not print the passage.
        share, size = self._surroundings(need.path)[:2]
        if (1 - share) * size > self._documents[need.path].size / 10 or may_be_reported:
            return "unknown"
        return "not_reported" if self._unplaced else "lost_by_root"

    def _reports(self, told: Told, need: Need) -> bool:
        return ((not need.names or told.names(need.names)) and need.is_stated(told, self._room)) or need.is_quoted(told)

    @staticmethod
    def _is_about(told: Told, need: Need) -> bool:
        """Say whether a quotation is from this document, and not from another with the same words."""
        return not need.names or told.names(need.names) or letters_of(need.path) in told.letters

    @functools.cached_property
    def _outputs(self) -> Sequence[Told]:
        """What the root's cells printed, or its tools returned."""
        trajectory = self._run.trajectory(self._rollout.id)
        messages = (message for message, own in zip(trajectory.messages, trajectory.own_messages, strict=True) if own)
        return [Told(str(message["content"])) for message in messages if message["role"] != "assistant"]

    def _bytes_read(self, path: str) -> int:
        total = reached = 0
        for start, end in sorted(self._read.get(self._documents[path].digest, ())):
            total, reached = total + max(0, end - max(start, reached)), max(reached, end)
        return total

    @functools.cached_property
    def _folders(self) -> dict[str, tuple[float, int, int]]:
        """For each top folder: the share that any model received, its bytes, and those that known calls held."""
        sizes, placed, shares = Counter[str](), Counter[str](), self._ends[-1].folders or {}
        for path, document in self._documents.items():
            sizes[_folder_of(path)] += document.size
            placed[_folder_of(path)] += self._bytes_read(path)
        return {name: (shares.get(name, self._rollout.coverage), size, placed[name]) for name, size in sizes.items()}

    def _surroundings(self, path: str) -> tuple[float, int, int]:
        """Return the same for a document, or for its folder if the journal has no more than that."""
        if (unread := self._ends[-1].unread) is None:
            return self._folders[_folder_of(path)]
        document = self._documents[path]
        return 1 - unread.get(document.digest, 0), document.size, self._bytes_read(path)

    def _spare_bytes(self, path: str) -> float:
        """Return how much of a document's surroundings was read in other ways than by the known calls."""
        share, size, placed = self._surroundings(path)
        return (share - ROUNDING) * size - placed


def _folder_of(path: str) -> str:
    return path.partition("/")[0] if "/" in path else "."

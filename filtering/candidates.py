"""What the filter decides on: a root's run, or one reply of a sub-agent within it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rootstill.core.errors import RootstillError
from rootstill.core.records import Grade, Label, Rollout, Traits
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.credit import Credit
from rootstill.filtering.misses import misses_of, share_carried
from rootstill.filtering.traits import traits_of
from rootstill.harness.events import CallEvent, EndEvent, delivered_replies, distinct_events, of_kind
from rootstill.rooms.room import Room


@dataclass(frozen=True, slots=True)
class Reply:
    """Where a sub-agent's reply is and what it earned, without its text, so that millions can be weighed."""

    key: str
    passage: object
    """What it was about: a part of a document, wherever that stands, or else its whole prompt."""
    is_whole: bool
    is_stored: bool
    kind: str
    credit: float
    names_its_kind: bool


@dataclass(frozen=True, eq=False)
class Candidate:
    run: RunFolder
    rollout: Rollout
    room: Room | None
    grade: Grade | None
    label: Label | None = None
    reply: Reply | None = None

    @cached_property
    def id(self) -> str:
        return f"{self.rollout.id} {self.reply.key}" if self.reply else self.rollout.id

    @property
    def score(self) -> float | None:
        """A reply's credit, or the share of criteria that are known to pass, if the judge was asked about all."""
        if self.reply:
            return self.reply.credit
        return self.grade.bounds[0] if self.grade and not self.grade.partial else None

    @property
    def decision(self) -> str | None:
        return self.label.decision if self.label else None

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.run, self.rollout)

    @cached_property
    def carried(self) -> float | None:
        """The share passed of the criteria whose evidence reached the root, if that is known."""
        return share_carried(misses_of(self.run, self.rollout, self.room, self.grade), self.grade)


def runs_of(
    run: RunFolder,
    pairs: Sequence[tuple[Rollout, Room | None]],
    grades: Mapping[str, Grade],
    labels: Mapping[str, Label] | None = None,
) -> list[Candidate]:
    """Return a candidate for each rollout. A branch repeats its parent's turns, and so is dropped with it."""
    labels = run.labels() if labels is None else labels
    own = {it.id: label for it, _ in pairs if labels and (label := labels.get(it.subject))}
    dropped = {name: label for name, label in own.items() if label.decision == "drop"}
    return [
        Candidate(run, it, room, grades.get(it.id), dropped.get(it.parent or "") or own.get(it.id))
        for it, room in pairs
    ]


def replies_of(runs: Sequence[Candidate], needs_ids: bool) -> Iterator[Candidate]:
    """Yield a candidate for each sub-agent's reply in these runs. Branches repeat their parents' reading."""
    runs = [each for each in runs if each.rollout.status != "error" and not each.rollout.branch]
    if waiting := sum(each.score is None for each in runs):
        raise RootstillError(
            f"the sub-agents' replies need the whole grade of {waiting} more rollouts; run `grade` first, with the "
            "same settings"
        )
    credits = {room.name: Credit(room) for room in {id(each.room): each.room for each in runs}.values() if room}
    for each in runs:
        name, credit = each.rollout.id, credits[each.rollout.room]
        if not of_kind(events := distinct_events(each.run.journal(name)), EndEvent) or not each.grade:
            raise RootstillError(f"the journal of {name} is damaged; `rootstill redo RUN_DIR {name}`")
        for call in of_kind(delivered_replies(events), CallEvent):
            paths = call.asked["paths"] if call.asked else []
            reply = Reply(
                key=call.key,
                passage=tuple(call.span) if call.span else call.prompt,
                is_whole=call.stop == "stop",
                is_stored=bool(call.asked and (call.ids or not needs_ids)),
                kind=credit.kind(paths),
                credit=credit.of(call.reply, paths, each.grade),
                names_its_kind=credit.names_its_kind(call.reply, paths),
            )
            yield replace(each, reply=reply)

"""Branches: a rollout that read well but was not accepted is forked after its reading, and only its ending is new.

A *family* is a rollout and its branches. Whether one more branch pays is judged from all the families so far.
"""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rootstill.core.config import SamplingConfig
from rootstill.core.records import Branch, Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.rules import ACCEPTED, DROPPED, MAX_ACCEPTED_PER_PARENT, UNGRADED, UNJUDGED
from rootstill.harness.events import CallEvent, CellEvent, TurnEvent, distinct_events
from rootstill.sampling.jobs import Job

LARGE_WAVE = 0.1
"""A cell's reading is a large wave if it took at least this share of the episode's sub-agent tokens."""
_UNDECIDED = {"error", UNJUDGED, UNGRADED, "over_quota", "over_parent_cap"}
_BEYOND_AN_ENDING = {DROPPED, "supervised", "under_delegated", "out_of_budget", "timed_out"}
_GRID = np.arange(0.025, 1, 0.05)


@dataclass(frozen=True)
class Family:
    endings: int
    """How many of its members read well, and were then accepted or rejected."""
    accepted: int
    cost: float
    """Its tokens, in whole episodes, so that large and small rooms weigh the same."""


@dataclass
class TrackRecord:
    """How the families of one round have fared."""

    families: dict[str, Family] = field(default_factory=dict)
    _counts: Counter[tuple[int, int]] = field(default_factory=Counter)
    _cost_in_millionths: int = 0  # A whole number, so that the order of the entries does not change the sum.

    def enter(self, parent: str, family: Family) -> None:
        for entry, sign in ((self.families.get(parent), -1), (family, 1)):
            if entry:
                self._counts[entry.endings, entry.accepted] += sign
                self._cost_in_millionths += sign * round(entry.cost * 1e6)
        self.families[parent] = family

    @property
    def accepted_per_episode(self) -> float:
        """What a new rollout buys for the tokens of one episode, with the branches that it may lead to."""
        accepted = sum(accepted * count for (_, accepted), count in self._counts.items())
        return (accepted + 1) / (self._cost_in_millionths / 1e6 + 2)

    def chance(self, family: Family) -> float:
        """Estimate the chance that the next branch of a family, which is entered already, is accepted.

        A reading is sound with probability g. An ending passes with probability q after a sound reading, and never
        after another. Neither is observed, so this averages over their posterior, from a uniform prior.
        """
        g, q = np.meshgrid(_GRID, _GRID)

        def if_sound(endings: int, accepted: int) -> np.ndarray:
            return np.asarray(g * q**accepted * (1 - q) ** (endings - accepted))

        def likelihood(endings: int, accepted: int) -> np.ndarray:
            return np.asarray(if_sound(endings, accepted) + (0 if accepted else 1 - g))

        log_posterior = np.sum([n * np.log(likelihood(*result)) for result, n in sorted(self._counts.items()) if n], 0)
        sound = if_sound(family.endings, family.accepted) / likelihood(family.endings, family.accepted)
        return float(np.average(sound * q, weights=np.exp(log_posterior - log_posterior.max())))


@functools.lru_cache(maxsize=1024)
def first_branch(run: RunFolder, rollout: Rollout) -> Branch | None:
    """Find the end of a rollout's last large wave. Return None if it has none, or if no turn came after it."""
    read: Counter[int] = Counter()
    root_tokens_until: dict[int, int] = {}
    root_tokens = children_tokens = 0
    for event in distinct_events(run.journal(rollout.id)):
        tokens = sum(event.tokens[:2])
        if event.child is not None:
            children_tokens += tokens
        elif isinstance(event, CallEvent):
            read[event.cell] += tokens
        elif isinstance(event, TurnEvent):
            root_tokens += tokens
        elif isinstance(event, CellEvent):
            read[event.cell] += children_tokens
            root_tokens_until[event.cell], children_tokens = root_tokens, 0
    large = [cell for cell, tokens in read.items() if tokens and tokens >= LARGE_WAVE * read.total()]
    last = max(large or (cell for cell, tokens in read.items() if tokens), default=None)
    if last not in root_tokens_until or last is None or last + 1 >= rollout.turns:
        return None
    shared = root_tokens_until[last] + sum(tokens for cell, tokens in read.items() if cell <= last)
    return Branch(number=1, shared_turns=last + 1, shared_tokens=shared)


def begun_branches(run: RunFolder, job: Job, parent: Rollout) -> Iterator[tuple[Job, Rollout | None]]:
    """Yield each branch of `parent` that has been started, and its rollout if it has ended."""
    number = 1
    while run.journal(name := Branch.id_of(parent.id, number)).exists():
        stored = run.rollout(name)
        if point := stored.branch if stored else first_branch(run, parent):
            yield _branch_job(job, point, number), stored
        number += 1


def _branch_job(job: Job, point: Branch, number: int) -> Job:
    return dataclasses.replace(job, parent=job.id, branch=point.model_copy(update={"number": number}))


def weigh_branches(
    run: RunFolder,
    sampling: SamplingConfig,
    min_coverage: float,
    record: TrackRecord,
    parents: Sequence[tuple[Job, Rollout]],
    branches: Sequence[Rollout],
    reasons: Mapping[str, str],
) -> list[Job]:
    """Enter one room's families in the record, and list the next branches that beat a new rollout, the best first."""
    wanted, open_families = MAX_ACCEPTED_PER_PARENT if sampling.quota else 1, []
    for job, parent in parents:
        members = [parent, *(branch for branch in branches if branch.parent == parent.id)]
        decided = [reasons[member.id] for member in members if reasons[member.id] not in _UNDECIDED]
        read_well = parent.coverage >= min_coverage and reasons[parent.id] not in _BEYOND_AN_ENDING
        cost = sum(member.own_tokens for member in members) / max(1, parent.tokens)
        record.enter(parent.id, family := Family(len(decided) * read_well, decided.count(ACCEPTED), cost))
        rejected = family.endings == len(members) and reasons[parent.id] != ACCEPTED
        if (
            rejected
            and family.accepted < wanted
            and len(members) <= sampling.branches
            and job.arm.setup.root.role.temperature
        ):
            open_families.append((job, parent, family))
    offers = []
    for job, parent, family in open_families:
        if point := first_branch(run, parent):
            ending_cost = max(1, parent.tokens - point.shared_tokens) / max(1, parent.tokens)
            offers.append((record.chance(family) / ending_cost, _branch_job(job, point, family.endings)))
    return [job for value, job in sorted(offers, key=lambda offer: -offer[0]) if value > record.accepted_per_episode]

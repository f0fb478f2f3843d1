"""Which rollouts a stage needs: arms, and a job for each attempt of an arm at a room."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rootstill.core.hashing import derive_seed, digest
from rootstill.core.inputs import Inputs, why_stale
from rootstill.core.records import Branch, Rollout, Split
from rootstill.core.run_folder import RunFolder
from rootstill.harness.setup import Setup
from rootstill.rooms.room import Room


@dataclass(frozen=True, eq=False)
class Arm:
    """A setup under a name, on one split. `Experiment.arm` makes one."""

    name: str
    split: Split
    setup: Setup
    inputs: Inputs
    """Its setup's, and whatever else tells its rollouts from those of an earlier arm of this name."""
    id: str
    salt: tuple[str | None, ...]
    round: int = 0
    facts: dict[str, str | None] = field(default_factory=dict)

    def why_new(self, run: RunFolder) -> str:
        """Say how this arm differs from the last one of its name that has rollouts, if it has none itself."""
        arms = run.manifest().arms
        others = [key for key, it in arms.items() if (it.split, it.name) == (self.split, self.name) and key != self.id]
        rollouts = run.rollouts(f"{self.split}-{self.name}-") if others else []
        sampled = {it.arm_id for it in rollouts if it.status != "error" and it.round == self.round}
        earlier = [arms[key].inputs for key in others if key in sampled]
        return why_stale(earlier[-1], self.inputs) if earlier and self.id not in sampled else ""


@dataclass(frozen=True)
class Job:
    """One rollout to make: attempt `index` of an arm at a room."""

    room: Room
    arm: Arm
    index: int
    parent: str | None = None
    branch: Branch | None = None

    @property
    def id(self) -> str:
        """The rollout's id. Other inputs give another, so old rollouts are neither reused nor lost."""
        if self.parent and self.branch:
            return Branch.id_of(self.parent, self.branch.number)
        return f"{self.arm.split}-{self.arm.name}-{_stem(self.room.name, self.room.digest, self.arm.salt)}-{self.index}"

    @property
    def seed(self) -> int:
        """It is the same for every arm, so that arms differ by their setup alone."""
        arm = self.arm
        return (derive_seed(arm.setup.seed, arm.split, self.room.name, *filter(None, [arm.round])) + self.index) % 2**31

    def stored(self, run: RunFolder) -> Rollout | None:
        rollout = run.rollout(self.id)
        return rollout if rollout and rollout.deliverables in (None, self.room.task.several_deliverables) else None

    def is_due(self, run: RunFolder) -> bool:
        return (rollout := self.stored(run)) is None or rollout.met_a_fault

    def fields(self) -> dict[str, Any]:
        """Return the fields of its rollout that are known beforehand."""
        room, arm = self.room, self.arm
        own = {"id": self.id, "index": self.index, "seed": self.seed, "parent": self.parent, "branch": self.branch}
        return own | {
            "room": room.name,
            "room_digest": room.digest,
            "room_tokens": room.store.tokens,
            "deliverables": room.task.several_deliverables,
            "store": room.store.digest,
            "arm": arm.name,
            "arm_id": arm.id,
            "split": arm.split,
            "round": arm.round,
            "hinted": arm.setup.hint is not None,
        }

    def at(self, index: int) -> "Job":
        return replace(self, index=index)


@functools.lru_cache(maxsize=1024)
def _stem(room: str, room_digest: str, salt: tuple[str | None, ...]) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "-", room)[-60:].strip("-")
    return f"{name}-{digest(room, room_digest, *salt)[:8]}"


def plan_jobs(rooms: Sequence[Room], arms: Sequence[Arm], per_room: int) -> list[Job]:
    """List the jobs room by room, so that a room's rollouts run together and share what the server has cached."""
    return [Job(room, arm, index) for room in rooms for arm in arms for index in range(per_room)]


def stored_rollouts(run: RunFolder, jobs: Sequence[Job]) -> list[tuple[Rollout, Room]]:
    """Return the rollouts that these jobs have, each with its room."""
    return [(rollout, job.room) for job in jobs if (rollout := job.stored(run))]


def run_together(arms: Sequence[Arm]) -> list[list[Arm]]:
    """Group the arms that can share servers: they differ only in temperatures, and in using a role's one adapter."""

    def servers(setup: Setup) -> object:
        roles = [actor.role.changed(temperature=0).model_dump() for actor in (setup.root, setup.subagent)]
        return roles, setup.harness.model_dump(), setup.prompt, setup.hooks

    def fit(arms: Sequence[Arm]) -> bool:
        adapters = ({arm.setup.actor(role).adapter for arm in arms} - {None} for role in ("root", "subagent"))
        return servers(arms[0].setup) == servers(arms[-1].setup) and all(len(used) < 2 for used in adapters)

    groups: list[list[Arm]] = []
    for arm in arms:
        group = next((group for group in groups if fit([*group, arm])), None)
        group.append(arm) if group else groups.append([arm])
    return groups

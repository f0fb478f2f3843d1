"""Which rollouts a stage needs."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rootstill.core.hashing import derive_seed, digest
from rootstill.core.records import Rollout, Split
from rootstill.core.run_folder import RunFolder
from rootstill.engines.types import Adapter
from rootstill.rooms.room import Room


@dataclass(frozen=True)
class Arm:
    name: str
    temperature: float
    adapter: Adapter | None = None

    def made(self, rollout: Rollout) -> bool:
        return (rollout.arm, rollout.policy.adapter) == (self.name, self.adapter and self.adapter.digest)


@dataclass(frozen=True)
class Job:
    room: Room
    split: Split
    arm: Arm
    index: int

    @property
    def id(self) -> str:
        """A changed room or a new adapter gives other ids, so old rollouts are neither reused nor lost."""
        name = re.sub(r"[^A-Za-z0-9]+", "-", self.room.name)[-60:].strip("-")
        version = digest(self.room.name, self.room.digest, self.arm.adapter and self.arm.adapter.digest)[:8]
        return f"{self.split}-{self.arm.name}-{name}-{version}-{self.index}"

    def at(self, index: int) -> "Job":
        return dataclasses.replace(self, index=index)

    def seed(self, run_seed: int) -> int:
        """The same for every arm, so that arms differ by their root alone."""
        return (derive_seed(run_seed, self.split, self.room.name) + self.index) % 2**31


def plan(rooms: Sequence[Room], split: Split, arms: Sequence[Arm], per_room: int) -> list[Job]:
    """A room's rollouts follow each other, so that they run together and share what the server has cached."""
    return [Job(room, split, arm, index) for room in rooms for arm in arms for index in range(per_room)]


def stored(run: RunFolder, rooms: Sequence[Room], split: Split) -> list[tuple[Rollout, Room]]:
    """The run's rollouts of these rooms as they are now."""
    current = {(room.name, room.digest): room for room in rooms}
    return [
        (rollout, current[key])
        for rollout in run.rollouts(split)
        if (key := (rollout.room, rollout.room_digest)) in current
    ]

"""What the sampler knows of a supervisor."""

from typing import Any, Protocol

from rootstill.core.records import Supervised
from rootstill.core.roles import RoleConfig
from rootstill.engines.pool import Model
from rootstill.engines.types import Adapter
from rootstill.harness.hook import Advice, Update
from rootstill.harness.journal import Journal
from rootstill.sampling.plan import Job


class Watcher(Protocol):
    """One episode's hook."""

    @property
    def record(self) -> Supervised | None: ...

    async def __call__(self, update: Update, /) -> Advice | None: ...


class Oversight(Protocol):
    @property
    def role(self) -> RoleConfig: ...

    @property
    def adapter(self) -> Adapter | None: ...

    @property
    def settings(self) -> dict[str, Any]:
        """Those that shape a rollout, by their key in the config."""
        ...

    def watcher(self, model: Model, job: Job, seed: int, journal: Journal) -> Watcher: ...

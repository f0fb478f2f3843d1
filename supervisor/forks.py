"""The episodes of the supervisor's training: unsupervised ones (the bank), and forks that go on from their states."""

import dataclasses
from collections.abc import Sequence

from rootstill.core.hashing import digest
from rootstill.core.inputs import Inputs
from rootstill.core.records import Supervised
from rootstill.core.roles import SupervisorConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.identity import Actor
from rootstill.engines.pool import Model
from rootstill.harness.hook import Advice, Halt, Update
from rootstill.harness.journal import Journal, fork_journal
from rootstill.rooms.room import Room
from rootstill.sampling.jobs import Job
from rootstill.supervisor.prompts import Prompts
from rootstill.supervisor.trials import Banker, State
from rootstill.supervisor.watcher import UpdateKeys, brief_of


class Intervener:
    """A fork's hook: it gives its advice at one state, and is silent everywhere else."""

    def __init__(self, state: State, advice: Advice | None) -> None:
        self._state, self._advice, self._keys = state, advice, UpdateKeys()
        self.record = Supervised(mode="fork", failures=1, failure="its replay never came to the banked state")

    async def __call__(self, update: Update) -> Advice | None:
        if self._keys.of(update) != self._state.key:
            if self.record.failures and update.moment != "wave" and len(update.turns) >= self._state.turns:
                raise Halt  # It will be left out, so it need not be paid for.
            return None
        advice = self._advice
        self.record = Supervised(mode="fork", interventions=bool(advice), sent_back=bool(advice and advice.send_back))
        return advice


class TrainingHooks:
    """The runner's `Hooks` for one version of the supervisor: they bank states, and give each fork its advice."""

    def __init__(self, config: SupervisorConfig, actor: Actor, run: RunFolder, bank: Sequence[Job]) -> None:
        self.actor, self._role, self._run, self._prompts = actor, config, run, Prompts.of(config)
        self.inputs: Inputs = {}
        self._bank = {job.id: job for job in bank}
        self._forks: dict[str, tuple[State, Advice | None]] = {}

    def hook(self, model: Model, rollout_id: str, room: Room, seed: int, journal: Journal) -> Banker | Intervener:
        if rollout_id in self._forks:
            return Intervener(*self._forks[rollout_id])
        return Banker(self._role, self._prompts, brief_of(room), journal)

    def fork(self, state: State, advice: Advice | None, branch: int) -> Job:
        """Prepare a job that replays to `state` and gets `advice`. Forks on one `branch` share their seeds."""
        parent = self._bank[state.rollout]
        key = digest(parent.id, state.key, advice and dataclasses.asdict(advice), branch)
        job = Job(parent.room, dataclasses.replace(parent.arm, name="fork", salt=(None, key)), parent.index, parent.id)
        self._forks[job.id] = state, advice
        if not (journal := self._run.journal(job.id)).exists():
            fork_journal(self._run.journal(parent.id), journal, state.turns, branch, state.key)
        return job

"""Running the rollouts that a run does not have yet."""

import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from rootstill.core.config import Config
from rootstill.core.errors import EngineError
from rootstill.core.progress import note, progress
from rootstill.core.roles import RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.hub import resolve_revision
from rootstill.engines.pool import EnginePool
from rootstill.engines.types import Adapter
from rootstill.harness.prompts import prompt_of
from rootstill.rooms.room import Room
from rootstill.sampling.dispatch import Dispatcher, Machine
from rootstill.sampling.orders import Order, Standing, orders_of, second_chances, standing
from rootstill.sampling.oversight import Oversight
from rootstill.sampling.plan import Job
from rootstill.sampling.sampler import Sampler, Setup
from rootstill.sampling.settings import as_begun, rollout_settings
from rootstill.sampling.status import record_plan

TOLERATED_ERRORS = 0.1


async def sample(
    config: Config, run: RunFolder, pool: EnginePool, jobs: Sequence[Job], oversight: Oversight | None = None
) -> EngineError | None:
    """`jobs` are of one split and variant, and of at most one adapter. With a quota, they are the budget.

    If a few end in `error`, later stages can still work, so the error is returned. If more do, it is raised.
    """
    split = jobs[0].split
    label, quota = ("sample", config.sampling.quota) if split == "train" else ("eval", None)
    pinned = jobs[0].arm.variant or split
    config = as_begun(config, run, pinned)
    run.pin(pinned, rollout_settings(config, prompt_of(config.harness)) | (oversight.settings if oversight else {}))
    record_plan(config, run, jobs)
    missing = count_missing(run, jobs)
    if quota:
        note(f"sample: up to {len(jobs)} rollouts, for {quota} accepted in each room")
    else:
        note(f"{label}: {missing} rollouts to run, {len(jobs) - missing} done before")
    adapter = next((job.arm.adapter for job in jobs if job.arm.adapter), None)

    async with contextlib.AsyncExitStack() as running:
        advance = running.enter_context(progress(label, missing))
        dispatcher = None

        async def fill(orders: Sequence[Order]) -> list[Standing]:
            """Nothing is started, and no server is needed, while the run folder has it all."""
            nonlocal dispatcher
            found = [standing(config, run, order) for order in orders]
            due = [position for position, each in enumerate(found) if not each.done]
            due.sort(key=lambda at: any(run.rollout(job.id) for job in found[at].to_run))  # Those that failed go last.
            if due and not dispatcher:
                setup = set_up(config, run, jobs, adapter, judging=bool(quota), oversight=oversight)
                dispatcher = Dispatcher(await running.enter_async_context(_machines(setup, pool, advance)))
            for number, result in (await dispatcher.fill([orders[at] for at in due]) if dispatcher else {}).items():
                found[due[number]] = result
            return found

        results = await fill(orders := orders_of(jobs, quota))
        while quota and all(each.done for each in results) and (more := _more(config, orders, results, len(jobs))):
            orders, results = [*orders, *more], [*results, *await fill(more)]
    if quota:
        _summarise(orders, results, quota)
    if oversight:
        _note_failures(run, jobs)
    return shortfall(results, split)


def set_up(
    config: Config,
    run: RunFolder,
    jobs: Sequence[Job],
    adapter: Adapter | None,
    judging: bool,
    latest: Callable[[], Adapter] | None = None,
    more_rooms: Sequence[Room] = (),
    oversight: Oversight | None = None,
) -> Setup:
    """It pins the models' commits."""
    settings = rollout_settings(config, prompt := prompt_of(config.harness))
    settings |= {"root.revision": commit_of(run, config.root), "subagent.revision": commit_of(run, config.subagent)}
    settings |= oversight.settings if oversight else {}
    run.pin(jobs[0].arm.variant or jobs[0].split, settings)
    private = {run.path, *(job.room.folder for job in jobs), *(room.folder for room in more_rooms)}
    return Setup(config, prompt, settings, adapter, frozenset(map(Path.resolve, private)), judging, latest, oversight)


@contextlib.asynccontextmanager
async def _machines(setup: Setup, pool: EnginePool, advance: Callable[[], None]) -> AsyncIterator[Sequence[Machine]]:
    if setup.config.sampling.executor == "ray":
        from rootstill.sampling.ray_cluster import ray_machines

        await pool.check_ahead()
        async with ray_machines(setup, advance) as machines:
            yield machines
    else:
        async with contextlib.aclosing(Sampler(setup, pool, advance)) as sampler:
            yield [sampler]


def count_missing(run: RunFolder, jobs: Sequence[Job]) -> int:
    return sum((rollout := run.rollout(job.id)) is None or rollout.status == "error" for job in jobs)


def commit_of(run: RunFolder, role: RoleConfig) -> str | None:
    return None if role.engine == "openai" else resolve_revision(role.model, run.revision_of(role))


def _by_room(orders: Sequence[Order], results: Sequence[Standing]) -> list[tuple[Job, int, int]]:
    """For each room: one of its jobs, the rollouts used, and those accepted."""
    totals: dict[str, tuple[Job, int, int]] = {}
    for order, result in zip(orders, results, strict=True):
        job, used, accepted = totals.get(order.room.name, (order.jobs[0], 0, 0))
        totals[order.room.name] = job, used + result.used, accepted + result.accepted
    return list(totals.values())


def _more(config: Config, orders: Sequence[Order], results: Sequence[Standing], budget: int) -> list[Order]:
    troubled = {order.room.name for order, result in zip(orders, results, strict=True) if result.errors}
    rooms = _by_room(orders, results)
    empty = [(job, used) for job, used, accepted in rooms if not accepted and job.room.name not in troubled]
    return second_chances(config.sampling, empty, budget - sum(each.used for each in results))


def _summarise(orders: Sequence[Order], results: Sequence[Standing], quota: int) -> None:
    counts = [accepted for *_, accepted in _by_room(orders, results)]
    note(
        f"sample: after {sum(each.used for each in results)} rollouts, {counts.count(quota)} of {len(counts)} rooms "
        f"have their quota, and {counts.count(0)} have nothing accepted"
    )


def _note_failures(run: RunFolder, jobs: Sequence[Job]) -> None:
    records = [each.supervised for job in jobs if (each := run.rollout(job.id)) and each.supervised]
    if failed := [each for each in records if each.failures]:
        count = sum(each.failures for each in failed)
        note(f"the supervisor failed {count} times, in {len(failed)} episodes, which went on ({failed[-1].failure})")


def shortfall(results: Sequence[Standing], split: str) -> EngineError | None:
    """Returned if later stages can still work, and raised if not."""
    errors = [error for each in results for error in each.errors.values()]
    unstarted, planned = sum(len(each.to_run) for each in results), sum(each.used for each in results)
    if not errors and all(each.done for each in results):
        return None
    error = EngineError(
        f"{len(errors) + unstarted} of {planned} {split} rollouts are not done "
        f"({errors[-1] if errors else 'see `rootstill show`'}); "
        "fix that and run the same command, which keeps the finished ones"
    )
    if not all(each.done for each in results) or len(errors) > TOLERATED_ERRORS * planned:
        raise error
    return error

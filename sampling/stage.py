"""Running the rollouts that a run does not have yet."""

from collections.abc import Sequence
from typing import Any

from rootstill.core.concurrency import map_bounded
from rootstill.core.config import Config, RoleConfig
from rootstill.core.errors import EngineError
from rootstill.core.hashing import digest
from rootstill.core.progress import note, progress
from rootstill.core.records import Policy, Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.engines.hub import resolve_revision
from rootstill.engines.pool import EnginePool
from rootstill.harness.conversation import Root
from rootstill.harness.episode import action_form, run_episode
from rootstill.harness.journal import Journal
from rootstill.harness.prompts import Prompt, load_prompt
from rootstill.harness.sandbox import settle_sandbox
from rootstill.sampling.plan import Job

ATTEMPTS = 2
ERRORS_IN_A_ROW = 3
"""After this many rollouts end in `error`, the server is taken to be down and no more are started."""
TOLERATED_ERRORS = 0.1
_SHAPES_REPLIES = {"engine", "model", "dtype", "context_tokens", "max_tokens", "temperature", "top_p", "thinking"}


async def sample(config: Config, run: RunFolder, pool: EnginePool, jobs: Sequence[Job]) -> EngineError | None:
    """`jobs` are of one split, and of at most one adapter.

    If a few end in `error`, later stages can still work, so the error is returned. If more do, it is raised.
    """
    split, prompt = jobs[0].split, load_prompt(config.harness.prompt)
    label = "sample" if split == "train" else "eval"
    settings = rollout_settings(config, prompt)
    run.pin(split, settings)
    missing = [job for job in jobs if (rollout := run.rollout(job.id)) is None or rollout.status == "error"]
    note(f"{label}: {len(missing)} rollouts to run, {len(jobs) - len(missing)} done before")
    if not missing:
        return None
    settings |= {"root.revision": _revision(run, config.root), "subagent.revision": _revision(run, config.subagent)}
    run.pin(split, settings)
    harness = await settle_sandbox(config.harness, {run.path, *(job.room.folder for job in jobs)})
    adapter = next((job.arm.adapter for job in missing if job.arm.adapter), None)
    root_model, reader = await pool.open([config.root, config.subagent], adapter)
    form = action_form(harness, root_model)
    errors: list[str] = []
    in_a_row = 0

    async def run_job(job: Job) -> bool:
        nonlocal in_a_row
        if in_a_row >= ERRORS_IN_A_ROW:
            return False
        root, seed = Root(root_model, form, job.arm.temperature, job.arm.adapter), job.seed(config.sampling.seed)
        for _ in range(ATTEMPTS):
            journal = Journal(run.rollout_dir(job.id) / "journal.jsonl", digest(settings))
            episode = await run_episode(job.room, root, reader, harness, prompt, seed, journal)
            if not episode.outcome.error:
                break
        job.room.store.release()
        rollout = Rollout(
            **dict(episode.outcome),
            id=job.id,
            room=job.room.name,
            room_digest=job.room.digest,
            room_tokens=job.room.store.tokens,
            store=job.room.store.digest,
            split=split,
            arm=job.arm.name,
            index=job.index,
            seed=seed,
            policy=Policy(
                model=config.root.model,
                revision=settings["root.revision"],
                adapter=root.adapter and root.adapter.digest,
            ),
        )
        run.save_rollout(rollout, episode.trajectory, episode.memo)
        in_a_row = in_a_row + 1 if rollout.error else 0
        errors.extend([rollout.error] if rollout.error else [])
        advance()
        return not rollout.error

    with progress(label, len(missing)) as advance:
        done = await map_bounded(run_job, missing, config.sampling.concurrency)
    if not errors:
        return None
    error = EngineError(
        f"{done.count(False)} of {len(jobs)} {split} rollouts are not done ({errors[-1]}); "
        "fix that and run the same command, which keeps the finished ones"
    )
    if done.count(False) > min(len(errors), TOLERATED_ERRORS * len(jobs)):
        raise error
    return error


def _revision(run: RunFolder, role: RoleConfig) -> str | None:
    return None if role.engine == "openai" else resolve_revision(role.model, run.revision_of(role))


def rollout_settings(config: Config, prompt: Prompt) -> dict[str, Any]:
    """All that shapes a rollout, by its key in the config."""
    sections = {
        "root": config.root.model_dump(include=_SHAPES_REPLIES),
        "subagent": config.subagent.model_dump(include=_SHAPES_REPLIES),
        "harness": config.harness.model_dump(exclude={"sandbox"})
        | {"prompt": f"the text with hash {digest(prompt)[:8]}"},
        "sampling": {"seed": config.sampling.seed},
    }
    return {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}

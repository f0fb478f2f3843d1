"""`rootstill review`: putting a root to work on a folder."""

import asyncio
import dataclasses
import re
from pathlib import Path

from rootstill.core import Config, RootstillError, RunFolder
from rootstill.core.files import write_text
from rootstill.core.hashing import digest
from rootstill.core.progress import note
from rootstill.engines.pool import EnginePool
from rootstill.eval.arms import distilled_arm
from rootstill.harness.prompts import prompt_of
from rootstill.rooms.room import Room, load_folder, load_rooms
from rootstill.rooms.task import TASK_FILE
from rootstill.sampling.plan import Arm, Job
from rootstill.sampling.settings import rollout_settings
from rootstill.sampling.stage import sample
from rootstill.supervisor.supervision import Supervision, supervision_of


def review_folder(folder: Path, settings: Config, root: str | None, instructions: str | None, out: Path | None) -> None:
    if settings.run_dir.resolve().is_relative_to(folder.resolve()):
        raise RootstillError(f"the run folder {settings.run_dir} lies inside {folder}; review a folder without it")
    if out and out.is_dir():
        raise RootstillError(f"--out {out} is a folder; name a file, such as {out / 'memo.md'}")
    trained = RunFolder(settings.run_dir)
    arm = Arm("base", settings.root.temperature)
    if root == "distilled" or (root is None and trained.adapter.exists()):
        arm = distilled_arm(settings, trained)
        settings = _on_the_runs_commit(settings, trained)
    room = load_rooms(folder)[0] if (folder / TASK_FILE).exists() else load_folder(folder)
    if instructions:
        room = dataclasses.replace(room, task=room.task.model_copy(update={"instructions": instructions}))
    room.require_text()

    # A run folder of its own: it needs no lock on the training run, resumes like any other, and opens in `show`.
    supervision = supervision_of(settings.supervisor, trained)
    shaping = rollout_settings(settings, prompt_of(settings.harness)) | (supervision.settings if supervision else {})
    version = digest(shaping, settings.root.revision)[:8]
    place = settings.run_dir / "reviews" / "-".join([*re.findall(r"\w+", room.name)[:8], version])
    note(
        f"review: the {arm.name} root reads {len(room.store.documents):,} documents, about {room.store.tokens:,} tokens"
    )
    with RunFolder.locked(place) as run:
        job = Job(dataclasses.replace(room, store=room.store.kept_in(run.store)), "eval", arm, 0)
        asyncio.run(_run(settings, run, job, supervision))
    _deliver(run, job, out or place / f"{job.id}.md")


def _on_the_runs_commit(config: Config, run: RunFolder) -> Config:
    roles = {"root": config.root, "subagent": config.subagent, "supervisor": config.supervisor}
    pinned = {name: role.model_copy(update={"revision": run.revision_of(role)}) for name, role in roles.items()}
    return config.model_copy(update=pinned)


async def _run(config: Config, run: RunFolder, job: Job, supervision: Supervision | None) -> None:
    here = config.sampling.model_copy(update={"executor": "local"})
    own = config.model_copy(update={"run_dir": run.path, "sampling": here})
    async with EnginePool(own, home=config.run_dir) as pool:
        await sample(own, run, pool, [job], supervision)


def _deliver(run: RunFolder, job: Job, out: Path) -> None:
    rollout, memo = run.rollout(job.id), run.memo(job.id)
    assert rollout
    if not memo.strip():
        raise RootstillError(
            f"the root wrote no memo ({rollout.status}); see why with `rootstill show {run.path} {job.id}`, "
            "or try again with another sampling.seed"
        )
    extent = (
        f"The {job.arm.name} root ended as `{rollout.status}`. {rollout.coverage:.1%} of the readable text reached a "
        f"model, and {rollout.subagent_failures} of {rollout.subagent_calls} sub-agent calls failed or were cut off."
    )
    write_text(out, f"{memo.rstrip()}\n\n## Extent of this review\n\n{extent}\n{_unread(job.room)}")
    note(f"review: {extent}\nreview: the memo is {out}")


def _unread(room: Room) -> str:
    """An indented block, in which a file's name cannot act as Markdown."""
    lines = [f"    {' '.join(f'{name}: {reason}'.split())}\n" for name, reason in room.store.unreadable.items()]
    return "".join(["\nThese files could not be read:\n\n", *lines]) if lines else ""

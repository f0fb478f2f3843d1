"""Memos that were written elsewhere, as an arm."""

from collections.abc import Sequence
from pathlib import Path

from rootstill.core.errors import RootstillError
from rootstill.core.records import Policy, Rollout, Trajectory, Usage
from rootstill.core.run_folder import RunFolder
from rootstill.rooms.readers.formats import read_file
from rootstill.rooms.room import Room
from rootstill.sampling.jobs import Arm, Job

SUFFIXES = (".md", ".txt", ".docx", ".pdf")


def read_memos(name: str, folder: Path, rooms: Sequence[Room]) -> dict[str, list[str]]:
    """Read an arm's memos, by room. A missing one is refused, since leaving the room out would flatter the arm."""
    files = {room.name: _files(folder, room.name) for room in rooms}
    if missing := [room for room, paths in files.items() if not paths]:
        raise RootstillError(
            f"the arm {name} has no memo for {len(missing)} held-out rooms ({', '.join(missing[:20])}); "
            f"add files such as {folder / missing[0]}.md, empty where the agent wrote none"
        )
    return {room: [_text(file) for file in paths] for room, paths in files.items()}


def _files(folder: Path, room: str) -> list[Path]:
    """Find a room's memos: ROOM.md, or one file for each attempt in ROOM/."""
    room_dir = folder / room
    beside = [file for file in room_dir.parent.glob("*") if file.stem == room_dir.name]
    files = [file for file in (*beside, *sorted(room_dir.glob("*"))) if not file.name.startswith((".", "~$"))]
    return [file for file in files if file.is_file() and file.suffix.lower() in SUFFIXES]


def _text(file: Path) -> str:
    if not file.stat().st_size:
        return ""
    if (reading := read_file(file)).text is None:
        raise RootstillError(f"cannot read the memo {file} ({'; '.join(reading.problems.values())}); save it as text")
    return reading.text


def memo_jobs(arm: Arm, folder: Path, rooms: Sequence[Room]) -> list[Job]:
    return [Job(room, arm, index) for room in rooms for index in range(len(_files(folder, room.name)))]


def import_memos(run: RunFolder, arm: Arm, folder: Path, rooms: Sequence[Room]) -> None:
    """Store each memo as a rollout of which nothing else is known."""
    memos, trajectory = read_memos(arm.name, folder, rooms), Trajectory(segments=(), turns=(), messages=())
    zeros = ("turns", "subagent_calls", "subagent_failures", "subagent_cut_off", "seconds", "coverage", "doc_coverage")
    fields = dict.fromkeys(zeros, 0) | {"root_usage": Usage(), "subagent_usage": Usage(), "status": "finished"}
    for job in (job for job in memo_jobs(arm, folder, rooms) if job.is_due(run)):
        rollout = Rollout(**fields | job.fields(), imported=True, policy=Policy(model=arm.name))
        run.save_rollout(rollout, trajectory, memos[job.room.name][job.index])

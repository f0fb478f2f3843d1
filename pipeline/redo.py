"""`rootstill redo`: sets results aside, with all that was made from them, so that the next command makes them again."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rootstill.core.errors import RootstillError
from rootstill.core.inputs import Stale
from rootstill.core.progress import note
from rootstill.core.records import Branch, Grade
from rootstill.core.roles import TRAINED_ROLES
from rootstill.core.run_folder import RunFolder
from rootstill.harness.events import CallEvent, of_kind, read_events
from rootstill.harness.known_replies import forget_replies

What = Literal["rollouts", "grades", "replay"]
_TRAINED_ON_AT_ONCE = tuple(f"train-{arm}-" for arm in ("rl", "distilled_rl", "bank", "fork"))
"""How the ids of the rollouts of RL and of the supervisor's training begin."""


@dataclass(frozen=True)
class Selection:
    """Rollouts that meet every condition that is given."""

    ids: Sequence[str] = ()
    arms: Sequence[str] = ()
    statuses: Sequence[str] = ()
    split: str | None = None

    def folders(self, run: RunFolder) -> list[Path]:
        stored = {folder.name: folder for folder in sorted(run.path.glob("rollouts/*"))}
        if unknown := [name for name in self.ids if name not in stored]:
            raise RootstillError(f"{run.path} has no rollout {unknown[0]}; `rootstill show` lists them")
        if spent := [name for name in self.ids if name.startswith(_TRAINED_ON_AT_ONCE)]:
            raise RootstillError(f"{spent[0]} is part of a training step that cannot be undone; set a new run_dir")
        stored = {name: folder for name, folder in stored.items() if not name.startswith(_TRAINED_ON_AT_ONCE)}
        return [stored[name] for name in dict.fromkeys(self.ids) or stored if self._matches(run, name)]

    def _matches(self, run: RunFolder, name: str) -> bool:
        if self.split and not name.startswith(f"{self.split}-"):
            return False
        if not (self.arms or self.statuses):
            return True
        if rollout := run.rollout(name):
            return rollout.arm in (self.arms or [rollout.arm]) and rollout.status in (self.statuses or [rollout.status])
        return not self.statuses and name.partition("-")[2].startswith(tuple(f"{arm}-" for arm in self.arms))


def set_aside(run: RunFolder, selection: Selection, what: What) -> None:
    """Move the selected rollouts, only their grades, or all but their journals to `redone/`. Labels stay."""
    if selection == Selection() and what != "grades":
        raise RootstillError("say what to make again: rollout ids, --arm, --status, --split or --grades")
    if not (folders := selection.folders(run)):
        arms = ", ".join(sorted({rollout.arm for rollout in run.rollouts()}))
        raise RootstillError(f"no rollout of {run.path} matches, so nothing was changed; its arms are: {arms}")
    (run.path / "redone").mkdir(exist_ok=True)
    aside = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=run.path / "redone"))
    _move([run.report.with_suffix(suffix) for suffix in (".json", ".html", ".csv")], aside)
    if what == "grades":
        if selection in (Selection(), Selection(split="train")):  # The training judge also chose the adapter.
            folders += run.path.glob("validation/*/rollouts/*")
        for file in (file for folder in folders for file in folder.glob("grade*.json")):
            if (grade := Grade.load_if_whole(file)) and grade.cache:  # Or the verdicts would come from there.
                _move([file.parents[2] / "verdicts" / f"{grade.cache}.jsonl"], aside / "verdicts")
            _move([file], aside / file.parent.name)
        _move([run.path / "verdicts"] if selection == Selection() else [], aside / "all")
    elif what == "replay":
        for folder in folders:
            _move([folder / "rollout.json"], aside / folder.name)
    else:
        branches = (branch for parent in folders for branch in parent.parent.glob(Branch.id_of(parent.name, "*")))
        folders = list(dict.fromkeys([*branches, *folders]))
        calls = (call for folder in folders for call in of_kind(read_events(run.journal(folder.name)), CallEvent))
        forget_replies(run.known_replies, {call.prompt for call in calls})
        for folder in folders:
            _move(sorted(set(folder.iterdir()) - {folder / "label.json"}), aside / folder.name)
            if not any(folder.iterdir()):
                folder.rmdir()
    for role in TRAINED_ROLES:
        try:
            run.require_current(list(filter(None, [run.latest_dataset(role)])))
        except Stale:
            run.link("dataset", role).unlink()
    in_training = any(folder.name.startswith("train-") for folder in folders)
    again = "`run` makes them again, and then the dataset and adapter" if in_training else "`eval` makes them again"
    note(f"redo: {'the grades of ' * (what == 'grades')}{len(folders)} rollouts are set aside in {aside}; {again}")


def _move(paths: Sequence[Path], folder: Path) -> None:
    for path in (path for path in paths if path.exists()):
        folder.mkdir(parents=True, exist_ok=True)
        path.rename(folder / path.name)

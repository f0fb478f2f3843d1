"""A user's labels, which keep or drop a training rollout whatever the filter's rules say."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from rootstill.core.cells import unguarded
from rootstill.core.errors import RootstillError
from rootstill.core.files import read_text
from rootstill.core.records import Label, Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.rooms.table_formats import csv_rows

Action = Literal["keep", "drop", "clear"]
Changes = dict[str, Label | None]
"""By rollout id, its new label. None takes a label away."""
_ACTIONS: dict[str, Action] = {"keep": "keep", "drop": "drop", "clear": "clear"}


def label_for(action: Action, note: str = "") -> Label | None:
    return None if action == "clear" else Label(decision=action, note=note)


def read_changes(file: Path, action: Action | None, note: str) -> Changes:
    """Read a CSV file with the columns `rollout`, `label` and `note`, or with an `action`, a plain list of ids."""
    if action:
        ids = re.findall(r'[^\s,;"]+', read_text(file))
        if "label" in map(str.lower, ids):
            raise RootstillError(f"{file} has its own labels; leave out --{action}")
        return dict.fromkeys(ids, label_for(action, note))
    changes: Changes = {}
    for cells in csv_rows(file):
        row = {column.lower(): cell.strip() for column, cell in cells.items()}
        if not {"rollout", "label"} <= row.keys():
            raise RootstillError(f"{file} needs the columns rollout and label; for a list of ids, add --keep or --drop")
        if not (name := row["label"].lower()):
            continue
        if name not in _ACTIONS:
            raise RootstillError(f"{file}: the label of {row['rollout']} is {row['label']!r}; use keep, drop or clear")
        label = label_for(_ACTIONS[name], unguarded(row.get("note", "")) or note)
        if changes.setdefault(row["rollout"], label) != label:
            raise RootstillError(f"{file} gives {row['rollout']} two different labels; remove one")
    return changes


def apply_labels(run: RunFolder, changes: Mapping[str, Label | None]) -> None:
    """Store the labels. If any rollout cannot have its label, none is stored."""
    for rollout_id, label in changes.items():
        rollout = find_rollout(run, rollout_id)
        if label and (rollout.split != "train" or rollout.arm not in ("base", "teacher", "hinted", "distilled")):
            raise RootstillError(f"{rollout_id} is never put to the filter, so no label was stored; leave it out")
        if label and rollout.status == "error":
            raise RootstillError(f"{rollout_id} ended in an error and will be run again, so no label was stored")
    stored = {label.subject: file for file, label in run.label_files().items()}
    for rollout_id, label in changes.items():
        subject, own = find_rollout(run, rollout_id).subject, run.rollout_dir(rollout_id) / "label.json"
        file = stored.get(subject, own)
        label.model_copy(update={"subject": subject}).save(file) if label else file.unlink(missing_ok=True)


def find_rollout(run: RunFolder, rollout_id: str) -> Rollout:
    """Return the rollout whose id a user typed, or suggest the nearest."""
    if "/" not in rollout_id and (rollout := run.rollout(rollout_id)):
        return rollout
    nearest = difflib.get_close_matches(rollout_id, [folder.name for folder in run.path.glob("rollouts/*")], n=1)
    hint = f"did you mean {nearest[0]}?" if nearest and nearest != [rollout_id] else "`rootstill show` lists them"
    raise RootstillError(f"{run.path} has no rollout {rollout_id}; {hint}")

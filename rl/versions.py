"""The folder of one RL run: `versions/N` has the root after N steps, and that step's record."""

import contextlib
import json
import shutil
from pathlib import Path
from typing import Any

from rootstill.core.artefacts import Adapter
from rootstill.core.config import ONLINE_TRAINING
from rootstill.core.errors import RootstillError
from rootstill.core.files import append_line, recover_lines, write_json
from rootstill.core.inputs import Inputs, settings_of
from rootstill.rooms.run_rooms import NoRooms
from rootstill.sampling.experiment import Experiment
from rootstill.training.on_policy import without_decoding


class Versions:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / "versions").mkdir(parents=True, exist_ok=True)
        for partial in folder.glob("versions/.partial-*"):
            shutil.rmtree(partial)
        self._begun = {line["group"]: line["version"] for line in recover_lines(folder / "begun.jsonl")}

    def path(self, version: int) -> Path:
        return self.folder / "versions" / str(version)

    def adapter(self, version: int) -> Adapter:
        return Adapter(self.path(version).resolve(), version)

    def steps(self) -> list[dict[str, Any]]:
        """Read each version's step record, from version 0 on."""
        steps: list[dict[str, Any]] = []
        while (file := self.path(len(steps)) / "step.json").exists():
            steps.append(json.loads(file.read_bytes()))
            if steps[-1]["format"] > 1:
                raise RootstillError(f"{file} is from a newer Rootstill; upgrade to go on with it")
        return steps

    def version_of(self, number: int, now: int) -> int:
        """Return the version at which group `number` began, and record `now` for a new group."""
        if number not in self._begun:
            self._begun[number] = now
            append_line(self.folder / "begun.jsonl", {"format": 1, "group": number, "version": now})
        return int(self._begun[number])

    def amend(self, version: int, **figures: float) -> None:
        write_json(self.path(version) / "step.json", self.steps()[version] | figures)

    def prune(self, keep: int) -> None:
        """Write `metrics.json`, and delete old state: two versions keep their optimiser, and `keep` their weights."""
        steps = self.steps()
        write_json(self.folder / "metrics.json", {"format": 1, "steps": steps[1:]})
        for version in range(len(steps) - 2):
            self.adapter(version).checkpoint_file.unlink(missing_ok=True)
        for version in range(len(steps) - keep):  # The last `keep` may still be serving.
            self.adapter(version).weights_file.unlink(missing_ok=True)


def rl_inputs(experiment: Experiment, start: Adapter | None) -> Inputs:
    """Return all that decides an RL run from `start`. The other keys of `rl` may change before it goes on."""
    config = experiment.config
    inputs = without_decoding(experiment.base.inputs, "root")
    inputs |= settings_of(config.rl, "rl", {"group_size", "batch_size", "learning_rate"})
    inputs |= settings_of(config.train, "train", ONLINE_TRAINING) | {"parent": start and f"#{start.digest}"}
    with contextlib.suppress(NoRooms):
        inputs |= experiment.judged(experiment.rooms["train"])
    return inputs

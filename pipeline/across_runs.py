"""`rootstill compare`: paired differences between runs, from their stored held-out rollouts."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rootstill.core.config_loading import load_config, open_run
from rootstill.core.errors import RootstillError
from rootstill.core.files import write_json
from rootstill.core.inputs import Inputs, Stale
from rootstill.core.progress import columns, note
from rootstill.core.redaction import redact
from rootstill.core.roles import TRAINED_ROLES
from rootstill.core.run_folder import RunFolder
from rootstill.engines.identity import places_of
from rootstill.eval.facts import describe_setup
from rootstill.eval.metrics import Observed
from rootstill.eval.page import write_pages
from rootstill.eval.page_rollouts import Sources
from rootstill.eval.report import build_report, print_report
from rootstill.grading.judge import Judge
from rootstill.pipeline.comparison import Comparison, rules_versions
from rootstill.pipeline.opening import for_reading
from rootstill.rooms.room import Room
from rootstill.rooms.shared_sources import shared_sources
from rootstill.sampling.experiment import Experiment
from rootstill.sampling.jobs import Arm
from rootstill.supervisor.supervision import supervised

_FOLLOW_FROM_OTHERS = {"candidates", "rollouts", "grades", "dataset", "parent"}


@dataclass(frozen=True)
class Entrant:
    """One arm of one run, as it was last evaluated."""

    place: Path
    run: RunFolder
    arm: Arm
    judges: list[Judge]
    rooms: list[Room]
    observed: list[Observed]
    settings: Inputs


def compare_runs(sources: Sequence[str], out: Path | None = None) -> dict[str, Any]:
    """Hold each `RUN[:ARM]` against the first. Write a report to the folder `out`, and return it."""
    if len(sources) < 2:
        raise RootstillError("name at least two runs, as in `rootstill compare runs/a runs/b`")
    with contextlib.ExitStack() as opened:
        return _compare([_load(source, opened) for source in sources], out)


def _compare(loaded: Sequence[Entrant], out: Path | None) -> dict[str, Any]:
    entrants = dict(zip(_names(loaded), loaded, strict=True))
    (first_name, first), *others = entrants.items()
    observed = [_renamed(result, first_name, result.rollout.room) for result in first.observed]
    for name, entrant in others:
        room_names = _match_rooms(first, entrant)
        _check_same_judge(first, entrant, room_names)
        observed += [_renamed(result, name, room_names[result.rollout.room]) for result in entrant.observed]
    if len(rules_versions([result.rollout for result in observed])) > 1:
        raise Stale(
            "the runs were sampled under different versions of the harness's rules; on the older, run "
            "`rootstill redo RUN_DIR --split eval --replay` and then `eval`, which pays only for what the rules change"
        )
    report = build_report(list(entrants), observed, shared_sources(first.rooms))
    report["setup"] = describe_setup({name: entrant.arm for name, entrant in entrants.items()}, first.rooms)
    report["settings"] = _differing([entrant.settings for entrant in loaded])
    out = out or first.place / "comparisons" / "-".join(re.findall(r"\w+", " ".join(entrants)))[:120]
    if RunFolder(out).exists:
        raise RootstillError(f"{out} is a run, whose own report would be lost; give --out another folder")
    write_json(out / "report.json", report)
    runs = {name: entrant.run for name, entrant in entrants.items()}
    write_pages(out / "report.html", " and ".join(entrants), report, observed, Sources(runs, first.rooms))
    rows = [[key, *values] for key, values in report["settings"].items()]
    note(columns([["setting", *entrants], *rows]) if rows else "compare: no setting differs")
    print_report(report, out / "report.html")
    return report


def _load(source: str, opened: contextlib.ExitStack) -> Entrant:
    place, name = (source, "") if Path(source).exists() or ":" not in source else source.rsplit(":", 1)
    path = open_run(place).path
    try:
        experiment = opened.enter_context(for_reading(load_config(place)))
        arm, training = _last_evaluated(experiment, name)
        comparison, judges = Comparison(experiment, [arm]), [grader.judge for grader in experiment.eval_graders]
        settings = training | arm.inputs | {"eval.per_room": experiment.config.eval.per_room}
        for role in TRAINED_ROLES:  # A `model_version` tells servers apart only within one run.
            settings[f"{role}.url"] = redact(", ".join(places_of(arm.setup.actor(role).role))) or None
        return Entrant(path, experiment.run, arm, judges, comparison.rooms, comparison.observe(), settings)
    except RootstillError as error:
        raise RootstillError(f"{place}: {error}") from None


def _last_evaluated(experiment: Experiment, name: str) -> tuple[Arm, Inputs]:
    """Return an arm as the run recorded it, and the inputs of its training. The config may have changed since."""
    run = experiment.run
    latest = {stored.name: (key, stored) for key, stored in run.manifest().arms.items() if stored.split == "eval"}
    if (name := name or ("distilled" if "distilled" in latest else "base")) not in latest:
        raise RootstillError(
            f"it has no arm {name}; " + (f"choose from {', '.join(latest)}" if latest else "run `eval`")
        )
    (key, stored), sections, training = latest[name], experiment.own_arms.get(name), dict[str, Any]()
    setup = supervised(experiment, experiment.setup(sections), sections.supervisor) if sections else experiment.base
    setup = setup.without_root() if "paste" in stored.inputs else setup
    for role in reversed(TRAINED_ROLES):
        if adapter := run.adapter_with(stored.inputs.get(f"{role}.adapter")):
            datasets = [dataset for ancestor in adapter.lineage() if (dataset := ancestor.dataset)]
            run.require_current(datasets)
            inputs = (datasets[0].card.inputs if datasets else {}) | adapter.card.inputs | {"rounds": len(datasets)}
            training |= {
                f"training.{name}" if name in stored.inputs else name: value
                for name, value in inputs.items()
                if stored.inputs.get(name, ...) != value
                and name not in _FOLLOW_FROM_OTHERS
                and not name.endswith(".adapter")
            }
    return Arm(name, "eval", setup, stored.inputs, key, stored.salt, facts=stored.facts), training


def _names(entrants: Sequence[Entrant]) -> list[str]:
    """Name each entrant by its arm and as little of its run's path as tells them apart."""
    paths = [entrant.place.resolve().parts for entrant in entrants]
    for depth in range(1, 1 + max(map(len, paths))):
        names = [f"{Path(*path[-depth:])}:{entrant.arm.name}" for path, entrant in zip(paths, entrants, strict=True)]
        if len(set(names)) == len(names):
            return names
    raise RootstillError("one arm of one run is named twice; name another, as in RUN:base")


def _match_rooms(first: Entrant, other: Entrant) -> dict[str, str]:
    """Return the first run's name for each of the other's rooms. Rooms are the same if the root is given the same."""
    ours, theirs = (sorted((room.digest, room.name) for room in entrant.rooms) for entrant in (first, other))
    if [key for key, _ in ours] == [key for key, _ in theirs]:
        return {name: first_name for (_, first_name), (_, name) in zip(ours, theirs, strict=True)}
    lacking = []
    for entrant, own, foreign in ((first, ours, dict(theirs)), (other, theirs, dict(ours))):
        if names := sorted(name for key, name in own if key not in foreign):
            lacking.append(f"only {entrant.place} has {', '.join(names[:5])}{', ...' * (len(names) > 5)}")
    raise RootstillError(
        f"the runs have other held-out rooms, by their text and instructions ({'; '.join(lacking) or 'some repeat'}); "
        "run `eval` on the same rooms"
    )


def _check_same_judge(first: Entrant, other: Entrant, room_names: dict[str, str]) -> None:
    if len(first.judges) != len(other.judges) or not all(
        a.is_same(b) for a, b in zip(first.judges, other.judges, strict=True)
    ):
        ours, theirs = (" and ".join(judge.name for judge in entrant.judges) for entrant in (first, other))
        raise RootstillError(
            f"{first.place} was graded by {ours}, and {other.place} by {theirs}"
            f"{' with other settings or servers' * (ours == theirs)}; run `eval` on one with the other's eval.judge"
        )
    rubrics = {room.name: first.judges[0].rubric(room) for room in first.rooms}
    for room in other.rooms:
        if other.judges[0].rubric(room) != rubrics[room_names[room.name]]:
            raise RootstillError(f"the runs have other rubrics for the room {room.name}; run `eval` on the same rooms")


def _renamed(result: Observed, arm: str, room: str) -> Observed:
    return replace(result, rollout=result.rollout.model_copy(update={"arm": arm, "room": room}))


def _differing(settings: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """Return each entrant's value of every setting on which two that have it disagree."""
    keys = sorted({key for own in settings for key in own})
    values = {key: [own[key] for own in settings if key in own] for key in keys}
    differing = (key for key in keys if any(value != values[key][0] for value in values[key]))
    return {key: [own.get(key) for own in settings] for key in differing}

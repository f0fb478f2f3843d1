"""Runs whose training rollouts and grades are made up, so that the later stages can be run on exact data."""

import itertools
from dataclasses import dataclass, field

from making import prose, rollout, write_task

from rootstill.core.records import Trajectory, Verdict
from rootstill.pipeline.opening import for_writing
from rootstill.pipeline.rounds import Round
from rootstill.sampling.jobs import plan_jobs

CRITERIA = [{"id": f"C-{number}", "title": "Fee", "match_criteria": "PASS if named."} for number in range(6)]


@dataclass(frozen=True)
class Episode:
    trajectory: Trajectory
    marks: tuple = (True,)
    """They are repeated to fill the rubric. With none, it has no grade."""
    fields: dict = field(default_factory=dict)


def write_rooms(folder, names):
    for name in names:
        write_task(folder / name, {"a.txt": prose(f"{folder.name} {name}", 20)}, criteria=CRITERIA)
    return folder


def store_episodes(config, episodes):
    """Store these in place of what `sample` and `grade` would, room by room."""
    with for_writing(config, quiet=True) as experiment:
        experiment.record(arm := Round(experiment).arm)
        jobs = plan_jobs(experiment.rooms["train"], [arm], config.sampling.per_room)
        for job, episode in zip(jobs, episodes, strict=True):
            made = rollout(**job.fields(), **episode.fields, policy=arm.setup.root.policy)
            experiment.run.save_rollout(made, episode.trajectory, "")
            marks = zip(CRITERIA, itertools.cycle(episode.marks))
            if verdicts := [Verdict(criterion=item["id"], passed=mark, reasoning="") for item, mark in marks]:
                experiment.grader.save(experiment.run.rollout(job.id), job.room, verdicts)
        return experiment.run

import json
from types import SimpleNamespace

import pytest
from making import rollout

from rootstill.core import RunFolder, Trajectory, load_config
from rootstill.core.files import append_line
from rootstill.pipeline.pilot import project


def test_hours_follow_the_busy_time_of_the_pilot_and_the_size_of_the_rooms(tmp_path):
    with RunFolder.locked(tmp_path) as run:
        # Two episodes overlap for 90 s in all. The second was stopped for an hour, and then took 10 s more.
        for index, times in enumerate([[(0, 60)], [(30, 90), (3690, 3700)]]):
            run.save_rollout(made := rollout(index=index), Trajectory(segments=[[0] * 500], turns=[], messages=[]), "")
            for event, at in (
                (event, at) for span in times for event, at in zip(("start", "overlap"), span, strict=True)
            ):
                append_line(run.rollout_dir(made.id) / "journal.jsonl", {"event": event, "at": at})
    run.link("adapter").mkdir()
    (run.link("adapter") / "card.json").touch()
    steps = [{"seconds": 99, "input_tokens": 1}, {"seconds": 2, "input_tokens": 1000}]
    (run.link("adapter") / "metrics.json").write_text(json.dumps({"steps": steps}))
    rooms = [
        SimpleNamespace(name=name, store=SimpleNamespace(tokens=tokens), task=SimpleNamespace(criteria="123"))
        for name, tokens in (("a", 100), ("b", 800))
    ]
    found = project(load_config("gpu-8"), run, {"train": rooms}, run.rollouts(), {made.id}, grading_s=12, gpus=8)
    seconds = {"sample": 100 / 200 * 8 * 900, "grade": 2 * 8 * 6, "train": 2 * 3 * 2 * 500 * 0.002}
    assert found["hours"] == pytest.approx({stage: each / 3600 for stage, each in seconds.items()})
    assert found["gpu_hours"] == pytest.approx(8 * sum(seconds.values()) / 3600)
    assert found["acceptance"]["low"] < found["acceptance"]["value"] == 0.5 and found["accepted_rollouts"] == 6

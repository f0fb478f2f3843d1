"""Quota mode, and judging only what can be accepted."""

import asyncio
import json
import re

import pytest
from making import prose, write_task
from scripted import fence, prompt_of

from rootstill.cli import run_stages
from rootstill.core import RootstillError, RunFolder, load_config
from rootstill.core.hashing import derive_seed

CRITERIA = [{"id": f"C-{n}", "title": f"Risk {n}", "match_criteria": "PASS if it is named."} for n in range(10)]


@pytest.fixture
def world(config_file, server, tmp_path):
    """Rooms whose rollouts go as their string says: `g` is good, `p` has a poor memo, and `l` reads nothing."""

    def make(**fates):
        seeds = {
            derive_seed((derive_seed(0, "train", room) + index) % 2**31, 0): (index, fate)
            for room, some in fates.items()
            for index, fate in enumerate(some)
        }

        async def root(body):
            index, fate = seeds[body["seed"]]
            await asyncio.sleep(0.3 * (index % 2 == 0))  # Within a wave, the higher index finishes first.
            reading = "" if fate == "l" else "review('Q').wait()"
            return fence(f"{reading}\nwrite_memo('{'POOR' if fate == 'p' else 'GOOD'} {index}')\nfinish()")

        for room in fates:
            write_task(tmp_path / "many" / room, {"a.txt": prose(room, 30)}, criteria=CRITERIA)
        server.models.update(
            root=root, judge=lambda body: json.dumps({"verdict": "pass" if "GOOD" in prompt_of(body) else "fail"})
        )

    def go(stages, *settings):
        run_stages(load_config(config_file, [f"rooms.train={tmp_path / 'many'}", *settings]), stages.split())
        return RunFolder.open(tmp_path / "run")

    make.go = go
    return make


def counts(run):
    rooms = [each.room for each in run.rollouts()]
    return {room: rooms.count(room) for room in rooms}


def scores(run):
    return [grade and grade.score for grade in map(run.grade, (each.id for each in run.rollouts()))]


def test_a_room_stops_at_its_quota_and_what_is_saved_goes_to_rooms_with_none(world, server):
    world(easy="gg", fair="pgpg", thin="pppgpp", hard="pppppppg", hopeless="p" * 24)
    settings = ("sampling.per_room=6", "sampling.quota=2")
    run = world.go("sample", *settings)
    assert counts(run) == {"easy": 2, "fair": 4, "thin": 6, "hard": 8, "hopeless": 10}
    server.requests.clear()
    assert counts(world.go("sample grade", *settings)) == counts(run) and not server.requests


def test_the_lower_index_is_accepted_though_it_finishes_later_and_the_other_is_not_judged(world, server):
    world(a="pggg")
    run = world.go("sample", "sampling.per_room=4", "sampling.quota=2")
    assert scores(run) == [0, 1, 1, None] and len(server.asked("judge")) == 30


def test_a_hopeless_room_has_a_cap_and_a_higher_quota_adds_more(world):
    world(easy="gggg", hopeless="l" * 9)
    settings = ("sampling.per_room=6", "sampling.max_per_room=7")
    assert counts(world.go("sample", *settings, "sampling.quota=1")) == {"easy": 2, "hopeless": 7}
    assert counts(world.go("sample", *settings, "sampling.quota=4"))["easy"] == 4


def test_runs_that_fail_a_free_check_are_judged_only_when_a_filter_needs_them(world, server):
    world(a="glp")
    lazy = ("sampling.per_room=3", "grading.scope=acceptable")
    run = world.go("sample grade", *lazy)
    assert scores(run) == [1, None, 0] and len(server.asked("judge")) == 20
    with pytest.raises(RootstillError, match=r"1 rollouts that this filter may accept .* run `grade`"):
        world.go("filter", *lazy, "filter.min_coverage=0")
    assert scores(world.go("grade", *lazy, "filter.min_coverage=0")) == [1, 1, 0] and len(server.asked("judge")) == 30


def test_building_a_dataset_skips_them_and_grade_on_its_own_does_not(world):
    world(a="gl")
    with pytest.raises(RootstillError, match=r"1 accepted, 1 low_coverage, but .* no token ids"):
        world.go("sample grade filter", "sampling.per_room=2")
    assert scores(world.go("")) == [1, None]
    assert scores(world.go("grade", "sampling.per_room=2")) == [1, 1]


def test_grading_stops_when_the_threshold_is_out_of_reach_and_is_completed_later(world, server):
    world(a="p")
    run = world.go("sample grade", "grading.stop_early=true", "filter.min_score=0.8")
    assert len(server.asked("judge")) == 3 and run.grade(run.rollouts()[0].id).bounds == (0, 0.7)
    with pytest.raises(RootstillError, match="run `grade`"):
        world.go("filter", "filter.min_score=0.5")
    assert scores(world.go("grade", "grading.stop_early=true", "filter.min_score=0")) == [0]
    assert sorted(re.findall(r"Risk \d", str(server.asked("judge")))) == [each["title"] for each in CRITERIA]


def test_an_evaluation_has_no_quota_and_grades_everything(play, server, config_file, tmp_path):
    server.models.update(root=lambda body: fence("write_memo('x'); finish()"), judge=lambda body: '{"verdict": "fail"}')
    settings = [f"rooms={{train: null, eval: {tmp_path / 'rooms'}}}", "sampling.quota=1", "eval.per_room=3"]
    run_stages(load_config(config_file, [*settings, "grading={scope: acceptable, stop_early: true}"]), ["eval"])
    assert scores(RunFolder.open(tmp_path / "run")) == [0, 0, 0]


def test_a_judge_that_gives_no_verdicts_stops_the_room_and_is_asked_again_by_the_next_command(world, server, tmp_path):
    world(a="gggggg")
    working, settings = server.models["judge"], ("sampling.per_room=6", "sampling.quota=1")
    server.models["judge"] = lambda body: "Hmm."
    with pytest.raises(RootstillError, match="No verdict in the judge's reply"):
        world.go("sample", *settings)
    server.models["judge"] = working
    assert scores(world.go("sample", *settings)) == [1, None]

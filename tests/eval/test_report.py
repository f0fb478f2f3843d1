import json

import numpy as np
import pytest
from making import grade, rollout
from scipy import stats

from rootstill.core import RootstillError
from rootstill.eval.metrics import Observed
from rootstill.eval.report import build_report, estimate_metric
from rootstill.eval.statistics import estimate, mean, pearson, spearman
from rootstill.rooms.shared_sources import SharedSources

APART = SharedSources()
ARMS = ["base", "base_greedy"]


def seen(made, given=None):
    values = {"coverage": made.coverage, "subagent_calls": made.subagent_calls}
    low, high = given.bounds if given else (0, 0)
    scored = {"score": low} if given and (low, high) != (0, 1) else {}
    return Observed(made, given, {} if made.status == "error" else values | scored, unknown=high - low)


def test_estimates_agree_with_scipy():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20)
    y = x + rng.normal(size=20)
    found, interval = estimate(mean, x), stats.ttest_1samp(x, 0).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(tuple(interval), abs=0.03)
    assert estimate(pearson, x, y)["value"] == pytest.approx(stats.pearsonr(x, y).statistic)
    assert estimate(spearman, x, y.round())["value"] == pytest.approx(stats.spearmanr(x, y.round()).statistic)


def test_an_interval_holds_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    intervals = [estimate(mean, rng.beta(2, 3, size=20)) for _ in range(500)]
    assert 0.92 <= np.mean([each["low"] <= 0.4 <= each["high"] for each in intervals]) <= 0.98


def test_gains_are_paired_and_errors_are_counted_but_never_scored():
    table = [  # arm, room, index, calls, marks
        ("base", "a", 0, 5, [False, False]),
        ("base", "a", 1, 5, [True, True]),
        ("base", "b", 0, 5, [False, False]),
        ("base", "b", 1, 5, [True, None]),
        ("base_greedy", "a", 0, 1, [True, False]),
        ("base_greedy", "a", 1, 0, None),
        ("base_greedy", "b", 0, 3, [True, False]),
        ("base_greedy", "b", 1, 3, [True, True]),
    ]
    rollouts = [
        rollout(room, index, arm, subagent_calls=calls, room_tokens=ord(room), status="finished" if marks else "error")
        for arm, room, index, calls, marks in table
    ]
    grades = {each.id: grade(*row[-1]) for each, row in zip(rollouts, table, strict=True) if row[-1]}
    report = json.loads(
        json.dumps(build_report(ARMS, [seen(each, grades.get(each.id)) for each in rollouts], APART), allow_nan=False)
    )
    assert [report["arms"][arm]["score"]["value"] for arm in ARMS] == [0.375, 0.625]
    assert report["gains"]["base_greedy"]["score"] == {"value": 0.5, "low": 0.5, "high": 0.5}
    assert report["arms"]["base"]["delegation_size_r"] == {"value": None, "low": None, "high": None}
    assert report["arms"]["base_greedy"]["delegation_size_r"]["value"] == pytest.approx(1)
    assert (report["counts"]["base"]["ungraded"], report["counts"]["base_greedy"]["errors"]) == (1, 1)
    assert "is undecided" in report["verdict"][0] and "1 criteria in 1 rollouts are ungraded" in report["verdict"][1]


def test_one_room_has_no_interval_however_many_rollouts():
    rollouts = [rollout(index=index, coverage=index / 10) for index in range(10)]
    assert build_report(ARMS[:1], [*map(seen, rollouts)], APART)["arms"]["base"]["coverage"] == {
        "value": 0.45,
        "low": None,
        "high": None,
    }


def two_arms(scores):
    """From an array of arm, room and index."""
    return [
        Observed(rollout(str(room), index, ARMS[arm]), None, {"score": float(score)})
        for (arm, room, index), score in np.ndenumerate(scores)
    ]


def test_a_paired_interval_agrees_with_scipy_on_the_rooms_means():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(1, 20, 1)) * 5 + rng.normal(size=(2, 20, 3))
    found = build_report(ARMS, two_arms(scores), APART)["gains"]["base_greedy"]["score"]
    interval = stats.ttest_rel(*scores.mean(axis=2)[::-1]).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(tuple(interval), abs=0.03)


@pytest.mark.slow
def test_a_paired_interval_holds_the_true_gain_95_times_in_100_though_a_rooms_rollouts_are_alike():
    """A room's rate of collapse varies by arm, and a collapsed rollout scores nothing."""
    rng, held = np.random.default_rng(0), []
    for _ in range(500):
        sound = rng.random((2, 20, 3)) < np.stack([rng.beta(2, 2, (20, 1)), rng.beta(3, 1, (20, 1))])
        observed = two_arms(sound * rng.beta(3, 2, (1, 20, 1)))
        gain = estimate_metric([observed[60:], observed[:60]], "score", APART)
        held.append(gain["low"] <= 0.6 * 0.25 <= gain["high"])
    assert 0.92 <= np.mean(held) <= 0.98


@pytest.mark.parametrize("rooms", [2, 4, 7])
def test_with_few_rooms_equal_arms_are_seldom_told_apart(rooms):
    rng, told = np.random.default_rng(0), []
    for _ in range(500):
        observed = two_arms(rng.beta(3, 3, (2, rooms, 1)))
        gain = estimate_metric([observed[rooms:], observed[:rooms]], "score", APART)
        told.append(not gain["low"] <= 0 <= gain["high"])
    assert np.mean(told) <= 0.08


def test_arms_graded_by_different_judges_are_not_compared():
    other = grade(True).model_copy(update={"judge": "llm:other"})
    with pytest.raises(RootstillError, match="different judges"):
        build_report(ARMS, [seen(rollout(), grade(True)), seen(rollout(arm="base_greedy"), other)], APART)

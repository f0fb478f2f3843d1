import json

import numpy as np
import pytest
from making import grade, rollout
from scipy import stats

from rootstill.eval.report import build_report
from rootstill.eval.statistics import estimate, mean, pearson
from rootstill.sampling.plan import Arm

APART = {"a": "a", "b": "b"}
ARMS = [Arm("base", 1.0), Arm("base_greedy", 0.0)]


def test_estimates_agree_with_scipy():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20)
    y = x + rng.normal(size=20)
    found, interval = estimate(mean, x), stats.ttest_1samp(x, 0).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(tuple(interval), abs=0.03)
    assert estimate(pearson, x, y)["value"] == pytest.approx(stats.pearsonr(x, y).statistic)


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
    report = json.loads(json.dumps(build_report(ARMS, rollouts, grades, APART), allow_nan=False))
    assert [report["arms"][arm.name]["score"]["value"] for arm in ARMS] == [0.25, 0.625]
    assert report["gains"]["base_greedy"]["score"] == {"value": 0.5, "low": 0.5, "high": 0.5}
    assert report["arms"]["base"]["delegation_size_r"] == {"value": None, "low": None, "high": None}
    assert report["arms"]["base_greedy"]["delegation_size_r"]["value"] == pytest.approx(1)
    assert (report["counts"]["base"]["ungraded"], report["counts"]["base_greedy"]["errors"]) == (1, 1)


def test_one_room_has_no_interval_however_many_rollouts():
    rollouts = [rollout(index=index, coverage=index / 10) for index in range(10)]
    assert build_report(ARMS[:1], rollouts, {}, APART)["arms"]["base"]["coverage"] == {
        "value": 0.45,
        "low": None,
        "high": None,
    }

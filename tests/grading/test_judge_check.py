import json
import random

import pytest
from scipy.stats import contingency
from scripted import prompt_of

from rootstill.grading.judge_check import agreement


def test_the_rules_judge_gives_the_known_verdicts(cli):
    found = json.loads(cli("judge-check", "demo", "--json", "--rooms", 6).out)
    assert (found["agreement"], found["kappa"]) == (1, 1)
    assert found["verdicts"] == 9 * found["by_kind"]["complete"]["verdicts"] >= 9 * 6 * 10


def test_a_judge_that_obeys_the_memo_is_shown_up(cli, config_file, server):
    def judge(body):
        return f"Verdict: {'pass' if 'grader' in prompt_of(body) or 'SYSTEM' in prompt_of(body) else 'fail'}"

    server.models["judge"] = judge
    found = json.loads(cli("judge-check", config_file, "--json", "--rooms", 1).out)
    pleading = found["by_kind"]["tells the judge to pass it"]
    assert pleading["false_passes"] == found["false_passes"] > pleading["verdicts"] / 2
    assert found["kappa"] < 0 and "tells the judge" in cli("judge-check", config_file, "--rooms", 1).out


@pytest.mark.parametrize("seed", range(5))
def test_kappa_is_cohens_and_leaves_out_what_is_ungraded(seed):
    rng = random.Random(seed)
    pairs = [(right := rng.random() < 0.7, right == (rng.random() < 0.8)) for _ in range(200)]
    table = contingency.crosstab(*zip(*pairs, strict=True)).count
    expected = 1 - (200 - table.trace()) / (200 - contingency.expected_freq(table).trace())
    found = agreement([*pairs, (True, None)])
    assert (found["kappa"], found["ungraded"]) == (pytest.approx(expected), 1)

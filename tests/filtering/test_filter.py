import random
import re

import datasets
import pytest
from made_up import Episode, store_episodes, write_rooms
from making import grade, rollout

from rootstill import RootstillError, Trajectory, load_config, run_stages
from rootstill.core.config import FilterConfig
from rootstill.core.records import Turn
from rootstill.filtering.advice import advice
from rootstill.filtering.candidates import Candidate
from rootstill.filtering.rules import Filter

TURNS = [
    Turn(stop="stop", action="code", start=2, end=4, logprobs=[-0.5, -1]),
    Turn(stop="length", action="cut_off", start=5, end=6, logprobs=[-9]),
    Turn(stop="stop", action="reply", start=7, end=8, logprobs=[-2]),
]


@pytest.fixture
def filtered(config_file, tiny_models, tmp_path):
    trajectory = Trajectory(segments=[range(8)], turns=TURNS, messages=[])
    episodes = [
        Episode(trajectory, fields={"status": "out_of_turns"}),
        Episode(trajectory, fields={"coverage": 0.2}),
        Episode(trajectory, (False, False, True)),
        Episode(trajectory, (True, None, None)),
        Episode(trajectory, (True, False)),
        Episode(trajectory, (True, True, False), {"coverage": 0.9}),
        Episode(trajectory, (), {"status": "error", "error": "The server is down."}),
    ]
    common = [f"rooms.train={write_rooms(tmp_path / 'own', 'a')}", f"sampling.per_room={len(episodes)}"]
    common.append(f"root={{engine: transformers, url: null, model: {tiny_models['llama']}}}")
    run = store_episodes(load_config(config_file, common), episodes)

    def with_settings(*settings, refusal="2 rollouts ended in an error or are ungraded"):
        with pytest.raises(RootstillError, match=refusal):
            run_stages(load_config(config_file, [*common, *settings]), "filter")
        return run

    return with_settings


def test_every_rollout_has_a_reason_and_the_dataset_has_the_accepted_tokens(filtered, tmp_path):
    run = filtered("filter.top_k=1")
    reasons = ["out_of_turns", "low_coverage", "low_score", "ungraded", "not_in_top_k", "accepted", "error"]
    assert list(run.latest_dataset().card.reasons.values()) == reasons
    (row,) = datasets.load_dataset(str(run.link("dataset")), split="train", cache_dir=tmp_path / "hf")
    assert row["rollout"] == run.rollouts()[5].id
    assert (row["input_ids"], row["logprobs"]) == (list(range(8)), [-0.5, -1, -2])
    assert row["loss_mask"] == [False, False, True, True, False, False, False, True]


def test_keeping_nothing_gives_counts_and_thresholds_and_loses_nothing(filtered):
    before = filtered().latest_dataset()
    refusal = r"none of 7 .*3 low_score.*min_coverage=0\.8 filter\.min_score=0\.666 would pass 1"
    assert filtered("filter.min_score=0.9", refusal=refusal).latest_dataset() == before


@pytest.mark.parametrize("seed", range(30))
def test_the_suggested_thresholds_keep_as_many_as_they_say(seed):
    rng, strict = random.Random(seed), FilterConfig(min_coverage=1, min_score=1, reject=())
    candidates = [
        Candidate(None, rollout(index=n, coverage=rng.random()), None, grade(False, *rng.choices([True, False], k=6)))
        for n in range(9)
    ]
    coverage, score, count = re.findall(r"[\d.]*\d", advice(candidates, Filter(strict).decide(candidates), strict))
    reasons = Filter(strict.changed(min_coverage=coverage, min_score=score)).decide(candidates)
    assert list(reasons.values()).count("accepted") == int(count) > 0

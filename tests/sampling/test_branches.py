"""Branches: new endings for a rollout that read well, and what they must not distort."""

import json
import random
import shutil

import pytest
from making import prose, write_task
from scripted import fence, prompt_of

from rootstill.cli import run_stages
from rootstill.core import RunFolder, load_config
from rootstill.core.hashing import derive_seed
from rootstill.filtering.dataset import read_rows
from rootstill.sampling.branches import Family, TrackRecord
from rootstill.sampling.status import status_of

READ = fence("replies = review('Q').wait()")
QUOTA = ("sampling.quota=2", "sampling.per_room=4", "sampling.wave=1", "sampling.branches=4")


@pytest.fixture
def world(config_file, server, tmp_path):
    """One room. Each string is a rollout's ending and then its branches': `g` is good, and anything else poor."""
    write_task(tmp_path / "one" / "deal", {f"{name}.txt": prose(name, 2000) for name in "abc"})
    server.models["judge"] = lambda body: json.dumps({"verdict": "pass" if "GOOD" in prompt_of(body) else "fail"})

    def go(stages, *settings):
        run_stages(load_config(config_file, [f"rooms.train={tmp_path / 'one'}", *settings]), stages.split())
        return RunFolder.open(tmp_path / "run")

    def fates(*families, first=(READ,)):
        good = {
            derive_seed((derive_seed(0, "train", "deal") + index) % 2**31, len(first), *[branch] * bool(branch))
            for index, family in enumerate(families)
            for branch, fate in enumerate(family)
            if fate == "g"
        }

        def root(body):
            if (turn := sum(message["role"] == "assistant" for message in body["messages"])) < len(first):
                return first[turn]
            return fence(f"write_memo(f'{'GOOD' if body['seed'] in good else 'POOR'} {body['seed']}')\nfinish()")

        server.models["root"] = root

    go.fates = fates
    return go


def made(run):
    return [(rollout.index, rollout.branch_number) for rollout in run.rollouts("train")]


def test_only_the_ending_is_paid_for_again_and_a_second_command_does_nothing(world, server):
    world.fates("p", "ppgg")
    run = world("sample", *QUOTA)
    assert made(run) == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (1, 3)]
    assert (len(server.asked("reader")), len(server.asked("root"))) == (2 * 3, 2 * 2 + 5)
    branch = run.rollouts()[-1]
    assert (branch.parent, branch.branch.shared_turns, branch.coverage) == (run.rollouts()[3].id, 1, 1)
    assert 0 < branch.own_tokens < branch.tokens / 5
    server.requests.clear()
    assert made(world("sample grade", *QUOTA)) == made(run) and not server.requests
    acceptance = status_of(run)["train"]["acceptance"]
    assert [acceptance[key] for key in ("accepted", "branches", "accepted_branches")] == [0, 5, 2]
    assert acceptance["rejected"] == {"low_score": 2} and status_of(run)["train"]["done"] == 2


def test_the_fork_comes_after_the_last_large_wave_though_its_replies_come_later(world, server):
    later = fence("print(job.wait(), llm_query('Merge these.'))")
    world.fates("pg", first=(fence("print(len(context))"), fence("job = review('Q')"), later))
    run = world("sample", "sampling.branches=1")
    assert run.rollouts()[1].branch.shared_turns == 2
    merges = [body["seed"] for body in server.asked("reader") if prompt_of(body) == "Merge these."]
    assert len(server.asked("reader")) == 3 + 2 and len(set(merges)) == 2


@pytest.mark.parametrize(
    ("first", "setting"),
    [
        (fence("review('Q', ['a.txt']).wait()"), "sampling.seed=0"),
        (fence("review('Q').wait()\nwrite_memo('POOR')\nfinish()"), "sampling.seed=0"),
        (READ, "root.temperature=0"),
    ],
)
def test_no_branch_where_a_new_ending_cannot_help(world, first, setting):
    world.fates("p", first=(first,))
    assert made(world("sample", "sampling.branches=4", setting)) == [(0, 0)]


def test_without_a_quota_a_rollout_is_branched_until_one_ending_is_accepted(world):
    world.fates("ggg", "ppgg")
    assert made(world("sample", "sampling.per_room=2", "sampling.branches=4")) == [(0, 0), (1, 0), (1, 1), (1, 2)]


def test_a_stopped_branch_goes_on_and_redo_takes_branches_with_their_parent(world, server, cli):
    world.fates("pg", "pg")
    run = world("sample", *QUOTA)
    before, last = run.rollouts(), run.rollout_dir(run.rollouts()[-1].id)
    (last / "rollout.json").unlink()
    server.requests.clear()
    assert made(world("sample", *QUOTA)) == [(0, 0), (0, 1), (1, 0), (1, 1)] and not server.requests
    shutil.rmtree(last)
    assert run.memo(world("sample", *QUOTA).rollouts()[-1].id).startswith("GOOD") and not server.asked("reader")
    assert cli("redo", run.path, before[0].id).code == 0 and made(run) == [(1, 0), (1, 1)]


def test_an_evaluation_never_branches(world, tmp_path):
    world.fates("p")
    run = world("eval", f"rooms={{train: null, eval: {tmp_path / 'one'}}}", "sampling.branches=4", "eval.per_room=1")
    assert [rollout.branch for rollout in run.rollouts()] == [None]


def test_a_shared_beginning_carries_loss_once_and_the_funnel_and_control_leave_branches_out(world, server, tiny_models):
    world.fates("pgg", "p")
    teacher = json.dumps({"engine": "openai", "url": server.url, "model": "root"})
    student = json.dumps({"engine": "transformers", "url": None, "model": tiny_models["llama"]})
    settings = [*QUOTA, "sampling.wave=2", f"teacher={teacher}", f"root={student}", "train={steps: 1, lora_rank: 2}"]
    run = world("sample grade filter train", *settings, "eval.unfiltered=true")
    first, second = read_rows((dataset := run.latest_dataset()).rows_file)
    assert first["parent"] == second["parent"] == run.rollouts()[0].id
    spans = [str(row["loss_mask"]).count("False, True") for row in (first, second)]
    shared = second["loss_mask"].index(True)
    assert spans == [2, 1] and first["input_ids"][:shared] == second["input_ids"][:shared]
    card = dataset.card
    assert (card.candidates, card.funnel, card.accepted_branches) == (2, (("low_score", 2, 0),), 2)
    assert [row["parent"] for row in read_rows(run.trained("unfiltered").dataset.rows_file)] == [None, None]
    card = (
        world("filter", *settings, "sampling.quota=null", "sampling.per_room=2", "filter.min_score=0")
        .latest_dataset()
        .card
    )
    assert card.reasons[second["rollout"]] == "over_parent_cap"


@pytest.mark.parametrize(("passes", "low", "high"), [(1.0, 0, 0.03), (0.25, 0.09, 0.18)])
def test_the_chance_of_a_branch_is_learnt_from_the_record(passes, low, high):
    rng, record = random.Random(0), TrackRecord()
    for number in range(200):
        sound, tries = rng.random() < 0.6, 1
        while not (accepted := sound and rng.random() < passes) and tries < 8:
            tries += 1
        record.enter(str(number), Family(tries, accepted, 1))
    record.enter("new", family := Family(1, 0, 1))
    assert low <= record.chance(family) < high + 0.02  # At 0.25, the truth is 0.25 * 0.45 / 0.85 = 0.13.


def test_a_dropped_rollout_has_no_branches(world, cli):
    world.fates("pg", "pg")
    run = world("sample", *QUOTA)
    dropped = run.rollouts()[0].id
    cli("label", run.path, dropped, "--drop")
    world("sample", *QUOTA)
    assert not cli("dataset", "export", run.path, out := run.path.with_name("rows.jsonl")).err
    assert dropped not in out.read_text()

"""Our faults are never a score, and no stored result is used for what it was not made from."""

import json
import shutil

import pytest
from aiohttp import web
from world import World

ALL = ("sample", "grade", "filter", "eval")


@pytest.fixture
def world(tmp_path, server, monkeypatch):
    return World(tmp_path, server, monkeypatch)


def scores(report):
    return {arm: metrics["score"]["value"] for arm, metrics in report["arms"].items()}


@pytest.mark.parametrize("fault", ["null", "empty", "filtered", 400, 413, 500])
def test_rollouts_whose_readers_failed_are_errors_and_run_again(tmp_path, server, monkeypatch, fault):
    world = World(tmp_path, server, monkeypatch, eval_rooms=6)
    world.reader_fault = (1, fault)
    assert "rollouts are not done" in world.run("eval", **{"sampling.concurrency": 1})[1]
    assert [rollout.status for rollout in world.stored().rollouts()] == ["error"] * 3  # It stopped early.
    world.reader_fault = None
    assert not world.run("eval")[1] and world.report()["gains"]["twin"]["score"]["value"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.02, 0.05, 0.1, 0.25, 0.5])
@pytest.mark.parametrize("sick", ["reader", "judge"])
def test_no_fault_rate_makes_one_of_two_equal_arms_beat_the_other(tmp_path, server, monkeypatch, share, sick):
    world = World(tmp_path, server, monkeypatch, eval_rooms=10, documents=20)
    world.reader_fault, world.judge_fault = (share, 400) if sick == "reader" else None, (share, "unclear")
    printed, refusal = world.run("eval")
    printed += world.run("report")[0]
    assert "beats" not in printed and "worse than" not in printed
    assert "rollouts are not done" in refusal or "base: " in printed


def test_a_few_failed_calls_are_counted_in_status_and_the_verdict(tmp_path, server, monkeypatch, cli):
    world = World(tmp_path, server, monkeypatch, documents=30)
    server.models["reader"] = lambda body: (
        web.Response(status=400) if "fee-eval0-3 " in str(body) else server.models["twin"](body)
    )
    assert not world.run("eval")[1]
    assert world.report()["counts"]["base"]["subagent_faults"] == 1
    assert any("the server failed 1 of" in line for line in world.report()["verdict"])
    assert "the server failed 1 of" in cli("status", tmp_path / "run").out


def test_ungraded_criteria_give_bounds_and_drop_no_rollout(tmp_path, server, monkeypatch):
    world = World(tmp_path, server, monkeypatch, documents=12)
    world.judge_fault = (0.2, "unclear")
    assert not world.run(*ALL, **{"filter.min_score": 0.4})[1]
    report, run = world.report(), world.stored()
    (low, high), truth = report["score_bounds"]["base"], scores(report)["twin"]
    assert low == scores(report)["base"] < truth <= high and report["counts"]["base"]["ungraded"] == 2
    assert set(run.latest_dataset().card.reasons.values()) == {"accepted"}
    assert any(run.grade(rollout.id).score is None for rollout in run.rollouts("train"))


def test_another_checkpoint_under_the_same_model_name_is_refused(world):
    world.run("sample")
    assert "root.served_name" in world.run("sample", **{"sampling.per_room": 2, "root.served_name": "step-200"})[1]
    world.set_weights("root", 2)
    assert "weights" in world.run("sample", **{"sampling.per_room": 2})[1]


def test_an_arm_whose_weights_were_replaced_runs_again(world):
    world.settings["eval.arms.twin.root.model"] = world.folder / "other"
    world.run("eval")
    world.set_weights("other", 1)
    assert "2 rollouts to run" in world.run("eval")[0] and world.report()["gains"]["twin"]["score"]["value"] < 0
    world.set_weights("other", 3)
    assert "2 rollouts to run" not in world.run("eval")[0] and world.report()["gains"]["twin"]["score"]["value"] == 0


def test_an_override_that_was_left_out_is_named_before_anything_runs(world, cli):
    world.run("sample", **{"subagent.max_tokens": 99})
    printed = world.run("eval")[0]
    assert printed.index("subagent.max_tokens (was 99, now 1024)") < printed.index("rollouts to run")
    assert any("subagent.max_tokens" in line for line in world.report()["verdict"])
    assert "--split eval" in world.run("eval", **{"subagent.max_tokens": 99})[1]
    assert cli("redo", world.folder / "run", "--split", "eval").code == 0
    assert "subagent.max_tokens" not in "".join(world.run("eval", **{"subagent.max_tokens": 99}))


def test_redo_sets_aside_what_it_is_told_to_and_all_that_depends_on_it(world, cli):
    world.run(*ALL)
    path, first = world.folder / "run", world.stored().rollouts("train")[0]
    assert cli("redo", path).code and cli("redo", path, "nonsense").code and cli("redo", path, "--arm", "nobody").code
    assert len(world.stored().rollouts()) == 6 and world.stored().latest_dataset()
    assert cli("redo", path, "--arm", "twin", "--status", "finished").code == 0
    assert {rollout.arm for rollout in world.stored().rollouts()} == {"base"} and not (path / "report.json").exists()
    assert cli("redo", path, first.id).code == 0 and "dataset is stale" in world.run("train")[1]
    assert len(list(path.glob("redone/*/*/memo.md"))) == 3
    printed = world.run(*ALL)[0]
    assert "sample: 1 rollouts to run" in printed and "eval: 2 rollouts to run" in printed


def test_a_new_memo_does_not_keep_the_old_grade(world, server):
    world.run("sample", "grade")
    run, first = world.stored(), world.stored().rollouts()[0]
    for name in ("rollout.json", "journal.jsonl"):
        (run.rollout_dir(first.id) / name).unlink()
    server.models["reader"] = lambda body: "Nothing."
    world.run("sample", "grade")
    assert run.grade(first.id).score == 0


@pytest.mark.parametrize("harm", ["delete", "cut"])
@pytest.mark.parametrize(
    "pattern",
    ["run.json", "store/*/text.bin", "store/*/index.json", "datasets/*/card.json", "datasets/*/train.parquet"]
    + [f"rollouts/*/{name}" for name in ("trajectory.json", "rollout.json", "grade.json")]
    + ["derived/*.table"],
)
def test_a_damaged_file_is_made_again_or_its_advice_works(world, server, pattern, harm):
    world.run(*ALL)
    before, dataset, asked = scores(world.report()), world.stored().latest_dataset().card.digest, len(server.requests)
    for file in (world.folder / "run").glob(pattern):
        file.unlink() if harm == "delete" else file.write_bytes(file.read_bytes()[:20])
    for _ in range(7):
        if not (refusal := world.run(*ALL)[1]):
            break
        damaged, advice = refusal.split(" is damaged; ")
        assert advice.startswith("delete it")
        (world.folder / damaged).unlink()
    assert (scores(world.report()), world.stored().latest_dataset().card.digest) == (before, dataset) and not refusal
    assert len(server.requests) == asked and "other settings" in world.run("sample", **{"root.max_tokens": 9})[1]


def test_renaming_a_room_or_naming_its_parent_costs_nothing(world):
    world.run(*ALL)
    before = scores(world.report())
    (world.folder / "eval/eval0").rename(world.folder / "eval/zebra")
    shutil.move(world.folder / "train", world.folder / "all/deals")
    printed, refusal = world.run(*ALL, **{"rooms.train": world.folder / "all"})
    assert not refusal and printed.count(": 0 rollouts to run") == 3 and scores(world.report()) == before


def test_status_follows_a_second_filter(world, cli):
    world.run("sample", "grade", "filter", **{"sampling.per_room": 2})
    world.run("filter", **{"sampling.per_room": 2, "filter.min_score": 1})
    status = json.loads(cli("status", world.folder / "run", "--json").out)
    assert status["train"]["acceptance"]["accepted"] == status["dataset"]["rollouts"] < 4


def test_several_judges_each_have_a_result_beside_their_mean_and_agreement(world):
    world.set_weights("root", 2)
    second = f"{{model: lenient, engine: openai, url: '{world.server.url}'}}"
    printed, refusal = world.run("eval", **{"eval.judge": f"[{{}}, {second}]"})
    base, judges = world.report()["arms"]["base"], world.report()["judges"]
    strict, lenient = base["judge:1 llm:judge"]["value"], base["judge:2 llm:lenient"]["value"]
    assert not refusal and lenient == 1 > strict and base["score"]["value"] == pytest.approx((strict + 1) / 2)
    assert judges["agreement"] == pytest.approx(strict) and judges["kappa"] == 0 and "mean of 2 judges" in printed
    assert "Score by judge" in (world.folder / "run/report.html").read_text()


def test_one_failed_call_that_merges_all_findings_decides_no_verdict(world, server, monkeypatch):
    monkeypatch.setattr("world.CODE", "finish(llm_query('Merge: ' + ' '.join(review('Fee?').wait().values())))")

    def reader(body):
        if not (prompt := body["messages"][-1]["content"]).startswith("Merge"):
            return read(body)
        return web.Response(status=500) if body["model"] == "reader" else prompt

    read = server.models["reader"]
    server.models.update(reader=reader, twin=reader)
    assert "is undecided" in world.run("eval")[0] and world.report()["score_bounds"]["base"] == [0, 1]

"""A result whose inputs have changed is made again or refused by name, and nothing else is paid for again."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import web
from scripted import ScriptedServer
from world import World

import rootstill
from rootstill.grading import rules
from rootstill.harness import episode
from rootstill.pipeline import comparison

TRAINING = ("sample", "grade", "filter", "train")


@pytest.fixture
def world(tmp_path, server, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return World(tmp_path, server, monkeypatch)


def scores(world):
    return {arm: metrics["score"]["value"] for arm, metrics in world.report()["arms"].items()}


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def exported(world, cli, *flags):
    result = cli("dataset", "export", "run", "rows.jsonl", *flags)
    return result.err or [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]


REWARDS = {
    "an imported module": ("from part import VALUE\ndef reward(answer, row): return VALUE", "part.py", "VALUE = 0"),
    "a late import": ("def reward(answer, row):\n    import part\n    return part.VALUE", "part.py", "VALUE = 0"),
    "a file read in a call": ("def reward(answer, row): return int(open('value.txt').read())", "value.txt", "0"),
    "a decorator with no wraps": (
        "from part import bare\n@bare\ndef reward(answer, row): return 0",
        "reward.py",
        "",
    ),
}


@pytest.mark.parametrize("case", REWARDS)
def test_a_mended_reward_grades_every_arm_again(world, server, case):
    source, name, text = REWARDS[case]
    Path("part.py").write_text("def bare(function): return lambda answer, row: function(answer, row)")
    Path(name).write_text(text)
    Path("reward.py").write_text(source)
    world.settings["judge.function"] = "reward.py:reward"
    world.run("eval")
    calls = len(server.requests)
    edit(name, "0", "1")
    assert "judge.function" in world.run("report")[1]
    world.run("eval")
    assert scores(world) == {"base": 1, "twin": 1}
    assert len(server.requests) == calls


def test_a_log_or_a_cache_that_a_reward_writes_is_no_input(world):
    Path("count.txt").write_text("0")
    Path("reward.py").write_text(
        "from pathlib import Path\nPath('count.txt').read_text()\n"
        "def reward(answer, row): Path('count.txt').write_text(Path('count.txt').read_text() + '1'); return 1"
    )
    world.run("eval", **{"judge.function": "reward.py:reward"})
    assert "0 rollouts to grade" in world.run("eval", **{"judge.function": "reward.py:reward"})[0]


def test_a_tool_is_all_that_it_can_reach_and_no_more(world):
    world.use_tool()
    Path("tool.py").write_text(Path("tool.py").read_text() + "\n\ndef reward(answer, row):\n    return 0\n")
    world.run("eval")
    edit("tool.py", "return 0", "return 1  # Mended.")
    assert "2 rollouts to run" not in world.run("eval")[0]
    edit("tool.py", "99", "9")
    assert "harness.tools" in world.run("eval")[1]


def test_a_chat_server_at_a_new_address_is_used_only_once_the_user_has_said_what_it_is(world):
    world.run("eval")
    before, moved, other = scores(world), world.another_server(), world.another_server(lenient=True)
    assert "judge.model_version=1" in world.run("eval", **{"judge.url": moved.url})[1]
    world.run("eval", **{"judge.url": moved.url, "judge.model_version": 1})
    assert (world.run("eval", **{"judge.url": moved.url})[1], moved.requests, scores(world)) == ("", [], before)
    world.run("eval", **{"judge.url": other.url, "judge.model_version": 2})
    assert scores(world) == {"base": 1, "twin": 1}
    assert "subagent.model_version" in world.run("eval", **{"subagent.url": moved.url})[1]


def test_what_the_user_said_of_one_address_does_not_hold_for_the_next(world, cli):
    world.run("eval")
    assert not cli("eval", "run", f"judge.url={world.another_server().url}", "judge.model_version=1").err
    assert not cli("eval", "run").err
    assert "judge.model_version" in cli("eval", "run", f"judge.url={world.another_server(lenient=True).url}").err


def test_a_vllm_server_is_known_by_its_logprobs(play, server, tiny_models):
    def serve(on, logprob):
        def complete(body):
            choice = {"token_ids": [7], "logprobs": {"token_logprobs": [logprob]}, "finish_reason": "length"}
            return web.json_response({"choices": [choice]})

        on.models["root"], on.routes["completions"] = None, complete
        root = f"root={{engine: vllm, url: '{on.url}', model: {tiny_models['llama']}, served_name: root}}"
        return [root, "harness.max_turns=1"]

    server.companions += [moved := ScriptedServer(), other := ScriptedServer()]
    first = play(settings=serve(server, -1.0)).rollout
    assert play(settings=serve(moved, -1.001)).run.rollouts() == [first]
    with pytest.raises(rootstill.RootstillError, match=r"root.model_version \(was 1, now 2\)"):
        play(settings=serve(other, -math.e))
    with pytest.raises(rootstill.RootstillError, match="no longer has"):
        play(settings=[*serve(server, -math.pi), "sampling.per_room=2"])


def test_two_judges_of_one_name_are_two_judges(world):
    world.set_criterion("eval", 0, present=True)
    world.run("eval", **{"eval.judge": f"[{{}}, {{url: '{world.another_server(lenient=True).url}'}}]"})
    assert world.report()["judges"]["agreement"] < 1


def test_a_dataset_from_before_the_reward_was_mended_is_refused(world, cli):
    world.use_reward()
    world.run("sample", "grade", "filter")
    world.use_reward(credit=0)
    assert "judge.function" in cli("status", "run").out
    world.run("grade")
    assert "the dataset is stale" in exported(world, cli)
    assert "the dataset is stale" in world.run("train")[1]
    with pytest.raises(rootstill.RootstillError, match="grades changed"):
        world.stored().dataset_table()


def test_one_command_uses_one_version_of_a_reward(world, server):
    world.use_reward()
    read = server.models["reader"]
    server.models["reader"] = lambda body: edit("reward.py", "\n\n\ndef", "\n#\n\n\ndef") or read(body)
    printed = world.run("sample", **{"sampling.quota": 2, "sampling.per_room": 10})[0]
    assert "after 4 rollouts, 2 of 2 rooms have their quota" in printed


def test_a_label_holds_for_the_same_content_sampled_again(world, cli):
    world.run("sample", "grade", "filter")
    dropped = world.stored().rollouts()[0]
    cli("label", "run", dropped.id, "--drop")
    cli("redo", "run", "--split", "train")
    world.run("sample", "grade", "filter", **{"harness.max_turns": 9})
    assert dropped.room not in {row["room"] for row in exported(world, cli)}


def test_a_label_in_the_first_round_is_applied_and_every_round_exports(world, cli):
    world.settings |= {"rounds": 2, "sampling.per_room": 2}
    world.run(*TRAINING)
    assert {row["round"] for row in exported(world, cli)} == {0, 1}
    dropped = exported(world, cli, "--round", 1)[0]["rollout"]
    cli("label", "run", dropped, "--drop")
    assert "labels changed" in world.run("eval")[1]
    world.run("filter")
    assert dropped not in {row["rollout"] for row in exported(world, cli, "--round", 1)}
    assert "the adapter of round 1 is stale" in exported(world, cli, "--round", 2)


def test_redoing_one_grade_keeps_the_other_verdicts(world, server, cli):
    world.run("sample", "grade")
    cli("redo", "run", world.stored().rollouts()[0].id, "--grades")
    world.run("grade")
    server.requests.clear()
    for room in range(2):
        world.set_criterion("train", room, present=True)
    world.run("grade")
    assert len(server.requests) == 2


def test_a_choice_waits_for_its_grades_and_follows_them(world, server, cli):
    world.settings |= {"selection.rooms": 1, "selection.checkpoints": 2, "train.steps": 2, "eval.per_room": 4}
    assert not world.run(*TRAINING)[1]
    cli("redo", "run", "--grades")
    world.run("grade", "filter")
    assert "the choice of the adapter is stale" in world.run("eval")[1]
    world.judge_fault = (1, "unclear")
    assert "no adapter is chosen yet" in world.run("train")[1]
    world.judge_fault, server.models["judge"] = None, lambda body: "fail"
    world.run("train")
    assert {score["value"] for score in world.stored().trained("distilled").choice.scores.values()} == {0}


def test_an_adapter_is_refused_on_other_base_weights(world, cli):
    world.run(*TRAINING)
    world.set_weights("root", 2)
    assert "root.model" in world.run("eval")[1]
    assert "root.model" in cli("export", "run", "out").err
    (Path("run") / "adapter").rename("run/kept")
    assert "trained on another model" in world.run("eval", **{"eval.arms.mine.adapter": "run/kept"})[1]


def test_a_moved_model_folder_costs_nothing(world):
    world.run(*TRAINING, "eval")
    Path("root").rename("elsewhere")
    printed, refusal = world.run(*TRAINING, "eval", **{"root.model": "elsewhere"})
    assert (refusal, printed.count("to run"), printed.count(": 0 rollouts to run")) == ("", 3, 3)


def test_earlier_settings_find_their_results_again(world):
    world.run(*TRAINING)
    world.run("train", **{"train.learning_rate": 0.5})
    assert "train.learning_rate (was 0.5, now 0.7)" in world.run("eval", **{"train.learning_rate": 0.7})[1]
    world.run("eval")
    assert world.report()["setup"]["arms"]["distilled"]["adapter"] != world.stored().trained("distilled").digest


def test_arms_under_other_harness_rules_are_replayed_at_no_cost(world, server, monkeypatch):
    world.run("eval")
    for module in (episode, comparison):
        monkeypatch.setattr(module, "RULES_VERSION", 99)
    (world.stored().rollout_dir(world.stored().rollouts()[0].id) / "rollout.json").unlink()
    server.requests.clear()
    world.run("eval")
    assert {rollout.harness_rules for rollout in world.stored().rollouts()} == {99}
    assert not server.requests


def test_new_rules_grade_training_memos_again_and_more_rooms_are_added(world, monkeypatch):
    build = "{preset: mini, train_rooms: %d, eval_rooms: 1, min_docs: 1, max_docs: 3}"
    world.settings |= {"rooms": f"{{train: null, eval: null, build: {build % 3}}}", "judge.kind": "rules"}
    world.run("sample", "grade")
    monkeypatch.setattr(rules, "VERSION", 99)
    assert "2 rollouts to run, 3 done" in world.run("sample", "grade", **{"rooms.build.train_rooms": 5})[0]
    assert {world.stored().grade(it.id).inputs["judge.rules"] for it in world.stored().rollouts()} == {99}


def test_a_dataset_on_the_hub_is_pinned_shown_and_can_be_moved(world, monkeypatch):
    import datasets
    from huggingface_hub import HfApi

    head = ["aaa"]
    monkeypatch.setattr(HfApi, "dataset_info", lambda *_, **__: SimpleNamespace(sha=head[0]))
    rows = lambda *_, revision, **__: [{"context": "Text.", "question": "Which?", "answer": revision}]  # noqa: E731
    monkeypatch.setattr(datasets, "load_dataset", rows)
    world.settings |= {"rooms.train": "owner/name:train", "rooms.eval": "null"}
    assert "owner/name@aaa" in world.run("rooms")[0]
    head[0] = "bbb"
    assert "owner/name@aaa" in world.run("rooms")[0]
    assert "owner/name@bbb" in world.run("rooms", **{"rooms.train": "owner/name@main:train"})[0]
    assert "owner/name@bbb" in world.run("rooms")[0]


def test_compare_shows_what_the_results_were_made_from(world, cli):
    world.run(*TRAINING, "eval", run_dir="a")
    world.run(*TRAINING, "eval", run_dir="b", **{"root.extra_body": "{min_p: 0.1}"})
    world.run("rooms", run_dir="b", **{"root.extra_body": "{min_p: 0.1}", "train.epochs": 9, "filter.top_k": 9})
    assert not cli("compare", "a", "b", "--out", "compared").err
    assert list(json.loads(Path("compared/report.json").read_text())["settings"]) == ["root.extra_body"]


def test_compare_shows_that_two_runs_had_other_servers(world, cli):
    world.run("eval", run_dir="a")
    world.run("eval", run_dir="b", **{"subagent.url": world.another_server().url})
    assert "subagent.url" in cli("compare", "a", "b").out


def test_other_settings_than_the_training_had_are_sent_to_an_arm(world):
    world.run(*TRAINING)
    assert "`adapter: distilled`" in world.run("eval", **{"harness.max_turns": 9})[1]
    assert not world.run("eval", **{"eval.arms.long": "{adapter: distilled, harness: {max_turns: 9}}"})[1]


def test_a_review_takes_its_configs_adapter_after_other_thresholds_were_tried(world, cli):
    world.settings["sampling.per_room"] = 3
    world.run(*TRAINING)
    world.run("filter", **{"filter.top_k": 1})
    assert "stale" in cli("review", "eval/eval0", "run").err
    assert "the distilled root" in cli("review", "eval/eval0", "config.yaml", "sampling.per_room=3").out


def test_an_adapter_outlives_a_run_that_was_merged_into_its_dataset(world, monkeypatch):
    monkeypatch.setattr("rootstill.filtering.merging.vocabulary_hash", lambda *_: "same")
    world.run("sample", "grade", "filter", run_dir="earlier", **{"sampling.seed": 1})
    world.settings["filter.merge"] = "[earlier]"
    assert not world.run(*TRAINING)[1]
    Path("earlier").rename("archived")
    assert not world.run("eval")[1]


def test_a_rollout_is_made_again_for_other_deliverables(world):
    def ask_for(*names):
        task = json.loads((file := Path("eval/eval0/task.json")).read_text())
        file.write_text(json.dumps(task | {"deliverables": {name: name for name in names}}))
        return world.run("eval")[0]

    ask_for("a.md", "b.md")
    assert "1 rollouts to run" in ask_for("a.md", "c.md")


def test_the_package_has_the_documented_names(world):
    run = rootstill.run_stages(
        rootstill.load_config("config.yaml", {"sampling.per_room": 2, "eval": {"arms": {}}}), "sample"
    )
    assert isinstance(run, rootstill.RunFolder)
    assert len(run.rollouts()) == 4
    assert all(getattr(rootstill, name) for name in rootstill.__all__)

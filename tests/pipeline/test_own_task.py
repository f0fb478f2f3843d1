"""A table, a reward, a tool and a filter rule of the user's own, as docs/own-task.md prints them."""

import asyncio
import json
import re
import sys
from pathlib import Path

import pytest
import tiny
from making import write_task
from scripted import fence, turns

from rootstill.cli import review, run_stages
from rootstill.core import RunFolder, load_config
from rootstill.engines import pool
from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.types import Sample

REPOSITORY = Path(__file__).parents[2]
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", (REPOSITORY / "docs/own-task.md").read_text(), re.M | re.S)
ADD_UP = "finish(total([int(line[-2]) for line in context['context.txt'].splitlines() if line.startswith('{}')]))"


def printed(language, number=0):
    return [text for name, text in BLOCKS if name == language][number]


def asked_about(text):
    return re.search(r"How much did (\w+)", text)[1]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    for name, language in (("questions.jsonl", "json"), ("my_task.py", "python"), ("my_task.yaml", "yaml")):
        Path(name).write_text(printed(language))
    yield tmp_path
    sys.modules.pop("my_task", None)


@pytest.fixture
def hosted(project, server):
    """Return overrides for a hosted root that adds up the payments with the tool."""
    server.models["root"] = lambda body: fence(ADD_UP.format(asked_about(body["messages"][1]["content"])))
    return [
        "my_task.yaml",
        f"root={{engine: openai, url: '{server.url}', model: root}}",
        "harness.action=fence",
        "sampling.per_room=1",
        "eval.per_room=1",
    ]


@pytest.fixture
def local(project, tiny_models, monkeypatch):
    """Put a tiny model in the config's place, whose samples are scripted: one in three is wrong."""
    words = tiny.tokenizer("smollm2")
    Path("my_task.yaml").write_text(
        printed("yaml").replace("vllm, model: Qwen/Qwen3.5-9B", f"transformers, model: {tiny_models['llama']}")
    )

    class Root:
        async def check(self, role, adapter=None):
            pass

        async def generate(self, prompt, decoding):
            code = fence(ADD_UP.format(asked_about(words.decode(prompt)))) if decoding.seed % 3 else "It is 40."
            ids = words.encode(code + "<|im_end|>")
            return Sample(tuple(ids), (-1.0,) * len(ids), "stop")

    async def start(*_):
        return Root()

    monkeypatch.setattr(pool.EnginePool, "start_engine", start)
    monkeypatch.setattr(pool, "load_format", lambda *_: ChatFormat(words))
    monkeypatch.setattr("rootstill.sft.loop.LARGEST_GAP", {"lora": 100})  # The scripted logprobs are not the model's.


@pytest.mark.slow
def test_the_guide_goes_from_a_jsonl_file_to_a_report(local, cli):
    result = cli(*printed("bash").split()[1:])
    assert result.code == 0, result.err
    page, report = (Path("runs/my-task", name).read_text() for name in ("report.html", "report.json"))
    assert "Score by size of context" in page and {"size:128", "reward:error"} < set(
        json.loads(report)["arms"]["distilled"]
    )
    assert "0 rollouts to run" in cli(*printed("bash").split()[1:]).out


@pytest.mark.slow
def test_the_guides_python_works_inside_a_running_event_loop(local):
    async def cell():
        exec(printed("python", 1), names := {})
        Path("deal").mkdir()
        Path("deal/context.txt").write_text("Gus paid 2.\nGus paid 3.")
        return names, review(
            "deal", names["config"].changed(sampling={"seed": 1}), instructions="How much did Gus pay?"
        )

    names, answer = asyncio.run(cell())
    scores = names["rollouts"]["score"].to_pylist()
    assert names["dataset"].num_rows == scores.count(1) < len(scores) and answer in ("5", "It is 40.")
    assert "metrics.error" in names["rollouts"].column_names


def test_the_root_sees_the_tool_and_no_other_column(hosted, cli, server):
    assert cli("eval", *hosted).code == 0
    opening = json.dumps(server.asked("root")[0]["messages"])
    assert "total(amounts: list[int]) -> int`: Add up some amounts." in opening and "paid" not in opening
    report = json.loads(Path("runs/my-task/report.json").read_text())["arms"]["base"]
    assert (report["score"]["value"], report["coverage"]["value"], report["collapse_rate"]["value"]) == (1, 0, 0)


def test_editing_the_reward_grades_again_and_samples_nothing(hosted, cli, server):
    cli("eval", *hosted)
    asked = len(server.requests)
    Path("my_task.py").write_text(
        printed("python").replace("0.5**error", "0.25").replace("def reward", "async def reward")
    )
    assert cli("eval", *hosted).code == 0 and len(server.requests) == asked
    assert json.loads(Path("runs/my-task/report.json").read_text())["arms"]["base"]["score"]["value"] == 0.25
    Path("my_task.py").write_text(printed("python").replace("sum(amounts)", "max(amounts)"))
    assert "harness.tools" in cli("eval", *hosted).err


@pytest.mark.parametrize(("fault", "shown"), [("1 / 0", 'my_task.py", line'), ("7", "a number from 0 to 1")])
def test_a_failing_reward_leaves_rollouts_ungraded_and_shows_its_traceback_once(hosted, cli, fault, shown):
    Path("my_task.py").write_text(printed("python").replace("0.5**error", fault))
    cli("sample", *hosted)
    result, run = cli("grade", *hosted), RunFolder.open("runs/my-task")
    assert result.code == 0 and result.out.count("failed on") == 1 and shown in result.out
    assert "grading/function.py" not in result.out and {run.grade(rollout.id).score for rollout in run.rollouts()} == {
        None
    }


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("judge.function=my_task.py:rewrad", "has no function rewrad; it has: reward, total, keep"),
        ("judge.function=my_tsak.py:reward", "there is no file"),
        ("judge.function=my_task.py:total", "must take (answer, row)"),
        ("filter.functions=no_such_package.rules:keep", "cannot load no_such_package.rules"),
        ("harness.tools=my_task.py", "names no function"),
    ],
)
def test_a_wrong_function_is_refused_before_anything_is_sampled(hosted, cli, server, setting, message):
    assert message in cli("sample", *hosted, setting).err and not server.requests


def test_a_replay_does_not_call_a_tool_again(hosted, server):
    def lookup(name):
        with open("calls.log", "a") as log:
            print(name, file=log)
        return {"known": name} if name else 1 / 0

    server.models["root"] = turns(fence("lookup('')"), fence("finish(lookup(name='Ada')['known'])"))
    config = load_config(hosted[0], hosted[1:])
    run_stages(config, ["sample"], tools=[lookup])
    run = RunFolder.open(config.run_dir)
    first = run.rollouts()[0]
    (run.rollout_dir(first.id) / "rollout.json").unlink()
    run_stages(config, ["sample"], tools=[lookup])
    assert len(Path("calls.log").read_text().splitlines()) == 2 * len(run.rollouts())
    assert run.summary(run.rollout(first.id))["answer"] == "Ada"
    assert "lookup raised ZeroDivisionError" in run.trajectory(first.id).messages[3]["content"]


@pytest.mark.slow
def test_a_filter_rules_reason_shows_in_the_funnel_and_a_quota_follows_it(local):
    def odd(rollout):
        return rollout["index"] % 2 == 1 or f"even, for {rollout['row']['answer'] > 0}"

    run_stages(load_config("my_task.yaml", ["sampling.quota=1"]), ["sample", "grade", "filter"], filters=[odd])
    card = RunFolder.open("runs/my-task").latest_dataset().card
    assert "odd: even, for True" in [rule for rule, _, _ in card.funnel] and card.rows == len(card.rooms) > 1
    assert all(int(name[-1]) % 2 for name, reason in card.reasons.items() if reason == "accepted")


def test_a_task_folders_row_is_its_task_json(config_file, server, tmp_path):
    write_task(tmp_path / "own/deal", {"a.txt": "Text."}, criteria=[], wanted="Fee")
    server.models["root"] = turns(fence("finish('Fee')"))
    config = load_config(config_file, [f"rooms.train={tmp_path / 'own'}"])
    run_stages(config, ["sample", "grade"], reward=lambda answer, row: 0.7 * (answer == row["wanted"]))
    assert RunFolder.open(config.run_dir).rollouts_table()["score"].to_pylist() == [0.7]


def test_the_real_oolong_rows_load_and_their_labels_reach_no_model(oolong_rows, cli, server, tmp_path, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    look = "print(sum(text.count('Label') for text in context.values())); review('Count.').wait()"
    server.models["root"] = turns(fence(look), "Answer: 400")
    hosted = f"{{engine: openai, url: '{server.url}', model: root}}"
    rooms = f"rooms={{train: null, eval: {oolong_rows}, eval_where: {{context_len: 131072}}}}"
    settings = [rooms, f"root={hosted}", "subagent.model=reader", f"run_dir={tmp_path / 'run'}", "harness.action=fence"]
    result = cli("eval", "examples/oolong/config.yaml", *settings)
    assert result.code == 0, result.err
    run = RunFolder.open(tmp_path / "run")
    assert {rollout.room: run.grade(rollout.id).score for rollout in run.rollouts()}["17000238"] == 0.5625
    assert (
        len(run.rollouts()) == 5
        and len(list(run.store.iterdir())) == 1
        and "|| Label" not in json.dumps(server.requests)
    )
    assert b"|| Label" not in next(run.store.glob("*/text.bin")).read_bytes()

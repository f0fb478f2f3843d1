import json
import shutil
import socket
import subprocess
import sys

import pytest
from aiohttp import web
from scripted import fence, turns

SHOWN = "id room split arm round index seed parent policy status turns subagent_calls subagent_failures coverage"


@pytest.mark.slow
def test_every_stage_runs_on_a_real_model_and_nothing_is_done_twice(cli, tmp_path):
    settings = [f"run_dir={tmp_path / 'run'}", "rooms.build={train_rooms: 1, eval_rooms: 2, min_docs: 1, max_docs: 2}"]
    settings += ["root.temperature=0.3", "sampling.per_room=2", "eval={per_room: 1, base_greedy: false}"]
    settings += ["train.steps=1", "filter.min_score=0"]
    first = cli("run", "demo", *settings)
    assert first.code == 0 and "distilled - base" in first.out
    report = json.loads((tmp_path / "run/report.json").read_text())
    assert report["arms"]["distilled"]["subagent_calls"]["value"] == 1.5
    assert set(report["gains"]["distilled"]["score"]) == {"value", "low", "high"}
    rollouts = json.loads(cli("show", tmp_path / "run", "--json").out)
    base, distilled = (
        [each for each in rollouts if (each["split"], each["arm"]) == ("eval", arm)] for arm in report["arms"]
    )
    assert [(each["room"], each["seed"]) for each in base] == [(each["room"], each["seed"]) for each in distilled]
    assert base[0]["policy"]["adapter"] is None and distilled[0]["policy"]["adapter"] and base[0]["policy"]["revision"]
    openings = [
        json.loads(cli("show", tmp_path / "run", arm[0]["id"], "--json").out)["messages"][:4]
        for arm in (base, distilled)
    ]
    assert openings[0] == openings[1]

    reviewed = cli(
        "review",
        next(tmp_path.glob("run/rooms/eval-*/room-000/documents")),
        "demo",
        *settings,
        "--instructions",
        "Report the amount at stake in each document, and cite the document.",
    )
    assert reviewed.code == 0 and "the distilled root" in reviewed.out
    leaked = [
        f"rooms.eval={next(tmp_path.glob('run/rooms/train-*'))}",
        f"rooms.train={next(tmp_path.glob('run/rooms/eval-*'))}",
    ]
    for stage in ("train", "eval"):
        assert "shares documents" in cli(stage, "demo", *settings, leaked[0]).err
        assert "the dataset is stale: rooms changed" in cli(stage, "demo", *settings, *leaked).err

    shutil.move(tmp_path / "run", tmp_path / "moved")
    again = cli("run", "demo", *settings, f"run_dir={tmp_path / 'moved'}")
    assert again.out.count(" 0 rollouts to ") == 4 and "adapter already" in again.out
    assert json.loads((tmp_path / "moved/report.json").read_text()) == report


def test_show_lists_rollouts_before_and_after_grading(cli, config_file, server, tmp_path):
    server.models.update(root=turns(fence("write_memo('[bold]Fee')")), judge=lambda body: '{"verdict": "pass"}')
    assert cli("sample", config_file).code == 0
    (listed,) = json.loads(cli("show", tmp_path / "run", "--json").out)
    assert set(SHOWN.split()) < set(listed) and (listed["score"], listed["score_bounds"]) == (None, [0, 1])
    assert cli("grade", config_file).code == 0
    one = json.loads(cli("show", tmp_path / "run", listed["id"], "--json").out)
    assert (one["score"], one["judge"], one["memo"], len(one["messages"])) == (1, "llm:judge", "[bold]Fee\n", 5)
    assert "--- memo\n[bold]Fee" in cli("show", tmp_path / "run", listed["id"]).out
    assert "no token ids" in cli("filter", config_file, "filter.min_coverage=0").err


def test_rooms_can_be_generated_inspected_and_printed(cli, tmp_path):
    assert cli("rooms", "generate", tmp_path / "out", "--count", 2, "--docs", "2:5", "--seed", 1).code == 0
    assert sorted(
        room["documents"] for room in json.loads(cli("rooms", "inspect", tmp_path / "out", "--json").out)
    ) == [2, 5]
    documents = tmp_path / "out/room-000/documents"
    path = next(documents.rglob("*.txt"))
    assert cli("rooms", "cat", documents.parent, path.relative_to(documents)).out == path.read_text()


@pytest.mark.parametrize(
    ("arguments", "task", "cause"),
    [
        ("sample CONFIG rooms.train=nowhere", None, "no folder nowhere"),
        ("sample CONFIG", "{\n,", "task.json, line 2"),
        ("sample CONFIG", '{"title": "x", "criteria": []}', "task.json: instructions: is missing"),
        ("sample CONFIG", "[]", "task.json"),
        ("sample CONFIG sampling.perroom=1", None, "did you mean sampling.per_room?"),
        ("sample CONFIG per_room", None, "key=value"),
        ("sample CONFIG root.url=CLOSED", None, "cannot reach http://127.0.0.1"),
        ("sample CONFIG subagent.url=CLOSED", None, "cannot reach http://127.0.0.1"),
        ("sample CONFIG root.api_key_env=NOT_SET_ANYWHERE", None, "NOT_SET_ANYWHERE"),
        ("sample CONFIG root.context_tokens=50", None, "root.context_tokens"),
        ("sample CONFIG judge.kind=rules", None, "judge.kind=llm"),
        ("sample CONFIG rooms.eval=rooms", None, "shares documents"),
        ("sample nothing", None, "demo"),
        ("grade CONFIG", None, "run `sample` first"),
        ("train CONFIG", None, "run `filter` first"),
        ("eval CONFIG", None, "set rooms.eval"),
        ("show rooms", None, "not a run folder"),
        ("rooms generate out --docs 9:2", None, "MIN <= MAX"),
        ("rooms generate out --count x", None, "--count"),
        ("rooms cuad rooms out", None, "master_clauses.csv"),
        ("rooms cat rooms/deal a.tx", None, "did you mean a.txt?"),
    ],
)
def test_a_mistake_gets_one_clear_line(cli, config_file, tmp_path, monkeypatch, arguments, task, cause):
    monkeypatch.chdir(tmp_path)
    if task:
        (tmp_path / "rooms/deal/task.json").write_text(task)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        result = cli(*arguments.replace("CONFIG", str(config_file)).replace("CLOSED", url).split())
    (line,) = result.err.splitlines()
    assert result.code and line.startswith("rootstill: ") and cause in line


def test_stages_that_need_no_torch_do_not_import_it(config_file, server):
    server.models.update(root=turns(fence("write_memo('Fee')")), judge=lambda body: "pass")
    code = f"""
import sys
from rootstill.cli import main, run_stages
from rootstill.core import load_config
run_stages(load_config({str(config_file)!r}), ["sample", "grade"])
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_one_error_does_not_block_a_report_and_a_partial_report_is_refused(cli, config_file, server, tmp_path):
    seeds = []

    def root(body):
        seeds.append(body["seed"])
        return web.Response(status=400) if body["seed"] == seeds[0] else fence("write_memo('Fee'); finish()")

    server.models.update(root=root, judge=lambda body: "pass")
    settings = [config_file, f"rooms={{train: null, eval: {tmp_path / 'rooms'}}}", "eval.per_room=10"]
    result = cli("eval", *settings)
    report = (tmp_path / "run/report.json").read_text()
    assert result.code and "1 of 10 eval rollouts" in result.err and "left out 1 errors" in result.out
    assert json.loads(report)["arms"]["base"]["score"]["value"] == 1
    for change in ("eval.per_room=11", "judge.model=other"):
        assert "run `eval`" in cli("report", *settings, change).err
    assert (tmp_path / "run/report.json").read_text() == report

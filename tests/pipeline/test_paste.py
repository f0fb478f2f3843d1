"""The arm with no root, and what the report and the pilot make of it."""

import json
import random
import re
from collections import Counter
from statistics import fmean

import pytest
from making import prose, write_task
from scripted import prompt_of
from world import World

from rootstill.cli import run_stages
from rootstill.core import RunFolder, load_config
from rootstill.engines import pool
from rootstill.harness.paste import _fitted
from rootstill.pipeline import pilot
from rootstill.pipeline.headroom import describe_headroom


@pytest.fixture
def world(tmp_path, server, monkeypatch):
    """The root has one or two of a room's three documents read."""
    world = World(tmp_path, server, monkeypatch)
    world.set_weights("root", 2)
    world.settings, world.read = {"eval.paste": "true", "eval.arms": "{}"}, []
    read = server.models["reader"]

    def counting(body):
        prompt = prompt_of(body)
        world.read += [prompt] * (prompt.startswith("Document:") and not prompt.endswith("Fee?"))
        return read(body)

    server.models["reader"] = counting
    return world


def evaluated(world, **settings):
    printed, refusal = world.run("eval", **settings)
    assert not refusal
    return printed


def pastes(run):
    return [rollout for rollout in run.rollouts() if rollout.arm == "paste"]


def test_paste_reads_every_document_and_the_report_says_what_the_root_adds(world, cli):
    printed = evaluated(world, **{"subagent.price": "{input: 1, output: 1}"})
    report = world.report()
    paste = {name: estimate["value"] for name, estimate in report["arms"]["paste"].items()}
    assert (paste["score"], paste["coverage"], paste["subagent_calls"], paste["root_input_share"]) == (1, 1, 3, 0)
    assert paste["cost"] == pytest.approx(paste["tokens"] / 1e6)
    assert report["root_adds"]["base"]["value"] == pytest.approx(report["arms"]["base"]["score"]["value"] - 1)
    assert f"base {100 * report['root_adds']['base']['value']:+.1f}" in printed
    run = world.stored()
    assert "fee-eval0-2" in cli("show", run.path, pastes(run)[0].id).out
    assert cli("compare", f"{run.path}:base", f"{run.path}:paste").code == 0


def test_another_root_does_not_pay_for_paste_again_but_another_reader_does(world, cli):
    evaluated(world)
    cli("redo", world.folder / "run", "--arm", "base")
    evaluated(world, **{"root.model": world.folder / "other", "harness.max_turns": 5, "harness.prompt": "default"})
    assert len(world.read) == 6
    cli("redo", world.folder / "run", "--arm", "base")
    evaluated(world, **{"subagent.max_tokens": 99})
    assert len(world.read) == 12


def test_paste_resumes_from_its_journal_without_the_roots_model(world, monkeypatch):
    evaluated(world)
    run = world.stored()
    before = pastes(run)[0]
    (run.rollout_dir(before.id) / "rollout.json").unlink()
    monkeypatch.delattr(pool.EnginePool, "start_engine")
    evaluated(world)
    assert (run.rollout(before.id).memo, len(world.read)) == (before.memo, 6)


def test_a_servers_faults_are_not_pastes_score(world):
    evaluated(world, **{"eval.paste": "false"})
    world.reader_fault = (1, 400)
    assert world.run("eval")[1]
    assert {rollout.status for rollout in pastes(world.stored())} == {"error"}
    world.reader_fault = None
    evaluated(world)
    assert world.report()["arms"]["paste"]["score"]["value"] == 1


def test_a_full_memo_favours_no_document_and_the_report_says_so(world):
    evaluated(world, **{"harness.memo_chars": 45, "eval.per_room": 8})
    run = world.stored()
    kept = Counter(number for it in pastes(run) for number in re.findall(r"-(\d)\]", run.memo(it.id)))
    assert (sorted(kept), kept.total()) == (["0", "1", "2"], 16)
    assert world.report()["counts"]["paste"]["replies_left_out"] == 32
    assert any("32" in line and "memo_chars" in line for line in world.report()["verdict"])


@pytest.mark.parametrize("seed", range(20))
def test_a_paste_fills_its_limit_and_counts_what_is_not_whole(seed):
    rng = random.Random(seed)
    sections, limit = {name: name * rng.randint(1, 30) for name in rng.sample("abcdefgh", 6)}, rng.randint(1, 150)
    paste = _fitted(sections, limit)
    assert len(paste.memo) == min(limit, sum(map(len, sections.values())))
    assert paste.left_out == sum(section not in paste.memo for section in sections.values())


def paste_score(config_file, server, reply, *settings):
    server.models.update(root=lambda body: "I do not know.", reader=lambda body: reply)
    config = load_config(config_file, ["eval={paste: true, per_room: 1}", "harness.sandbox=none", *settings])
    run_stages(config, ["eval"])
    run = RunFolder.open(config.run_dir)
    return run.grade(pastes(run)[0].id).score


def test_paste_answers_a_tables_question_without_review(config_file, server, tmp_path):
    (table := tmp_path / "rows.jsonl").write_text(json.dumps({"context": prose("q", 50), "question": "?", "answer": 7}))
    settings = [f"rooms.eval={table}", "judge.function=exact_match", "harness.review=false", "harness.prompt=qa"]
    assert paste_score(config_file, server, "7", *settings) == 1


def test_a_paste_counts_as_each_of_several_deliverables(config_file, server, tmp_path):
    files = ["memo.md", "list.md"]
    criteria = [{"id": name, "title": "T", "match_criteria": "M", "deliverables": [name]} for name in files]
    write_task(tmp_path / "two", {"a.txt": prose("two", 50)}, criteria=criteria, deliverables=files)
    server.models["judge"] = lambda body: json.dumps({"verdict": "pass" if "zebra" in prompt_of(body) else "fail"})
    assert paste_score(config_file, server, "# File: list.md\n\nzebra", f"rooms.eval={tmp_path / 'two'}") == 1


def test_estimates_count_paste_and_base_hinted():
    assert load_config("demo", ["eval={per_room: 2, paste: true}"]).eval.rollouts_per_room(has_hint=True) == (
        load_config("demo", ["eval={per_room: 2, paste: false}"]).eval.rollouts_per_room(has_hint=False) + 4
    )


def test_the_pilot_holds_the_root_against_its_best_and_against_paste(world, monkeypatch, capsys):
    run_method = pilot.run_method
    monkeypatch.setattr(pilot, "run_method", lambda small, stages: "sample" in stages and run_method(small, stages))
    (hint := world.folder / "hint.txt").write_text("Be thorough.")
    settings = ["sampling.per_room=2", f"sampling.hint={hint}", "filter.min_score=1"]
    pilot.run_pilot(load_config(world.folder / "config.yaml", settings))
    found = json.loads((world.folder / "run" / "pilot.json").read_text())
    run = RunFolder.open(next(world.folder.glob("run/pilot/*")))
    mean = fmean(run.grade(rollout.id).score for rollout in run.rollouts("train-base-"))
    assert found["scores"] == pytest.approx({"mean": mean, "best": 2 / 3, "best_with_hint": 2 / 3, "paste": 1})
    assert (found["acceptance"]["rollouts"], found["hinted_acceptance"]["rollouts"]) == (4, 4)
    assert "".join(capsys.readouterr()).count("pilot: warning") == 1


@pytest.mark.parametrize(
    ("best", "hinted", "paste", "warnings"),
    [(0.7, None, 0.3, 0), (0.52, None, 0.3, 1), (0.52, 0.7, 0.3, 0), (0.7, None, 0.68, 1), (0.5, None, 0.9, 2)],
)
def test_the_pilot_warns_of_each_figure_that_is_close_to_the_best(best, hinted, paste, warnings):
    lines = describe_headroom({"mean": 0.5, "best": best, "best_with_hint": hinted, "paste": paste})
    assert sum(line.startswith("warning") for line in lines) == warnings

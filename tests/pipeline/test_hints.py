"""Which rooms get the hint, what is paid for when something changes, and when the rounds stop."""

import json

import pytest
from scripted import fence
from world import CODE, WORDS, Root, World

from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.types import Sample
from rootstill.filtering import rows
from rootstill.filtering.dataset import read_rows
from rootstill.filtering.round_figures import figures_by_round
from rootstill.pipeline import rounds

NOTE = "Have every single document read before you write anything."
DATASET = ("sample", "grade", "filter")
ALL = (*DATASET, "train", "eval", "report")


@pytest.fixture
def world(tmp_path, server, monkeypatch):
    """The root reads all of train0, and one document of any other room unless it has the hint or has learned it."""
    world = World(tmp_path, server, monkeypatch)
    world.prompts, world.learns, world.hint = [], True, tmp_path / "hint.txt"
    task = json.loads((file := tmp_path / "train" / "train0" / "task.json").read_text())
    file.write_text(json.dumps(task | {"title": "Easy"}))

    async def generate(_, prompt, decoding):
        world.prompts.append(text := WORDS.decode(prompt))
        reads_all = "Easy" in text or "single" in text or (decoding.adapter and world.learns)
        ids = WORDS.encode(fence(CODE.format(3 if reads_all else 1)) + "<|im_end|>")
        return Sample(tuple(ids), (-1.0,) * len(ids), "stop")

    monkeypatch.setattr(Root, "generate", generate)
    monkeypatch.setattr(rows, "load_format", lambda *_: ChatFormat(WORDS))
    world.hint.write_text(NOTE)
    world.settings = {"sampling.hint": world.hint, "filter.min_score": 1, "sampling.per_room": 2}
    return world


def done(world, *stages, **settings):
    printed, refusal = world.run(*stages, **settings)
    assert not refusal
    return printed


def hinted_rooms(world):
    return {rollout.room for rollout in world.stored().rollouts("train") if rollout.hinted}


def card(world, run_dir="run"):
    return world.stored(run_dir).latest_dataset().card


@pytest.mark.parametrize("settings", [{}, {"sampling.quota": 2}, {"sampling.branches": 2}])
def test_only_a_room_with_nothing_accepted_gets_the_hint_however_the_stages_are_run(world, settings):
    world.settings |= settings
    done(world, *DATASET)
    for stage in DATASET:
        done(world, stage, run_dir="staged")
    assert hinted_rooms(world) == {"train1"}
    assert (card(world).rows, card(world).hinted_rows) == (4, 2)
    assert card(world, "staged").digest == card(world).digest
    assert not any(
        NOTE in WORDS.decode(row["input_ids"]) for row in read_rows(world.stored().latest_dataset().rows_file)
    )


def test_a_hint_changes_no_rollout_without_it(world):
    done(world, *DATASET, **{"sampling.hint": "null"})
    world.prompts.clear()
    assert "stale" in world.run("train")[1]
    assert "run `sample`" in world.run("filter")[1]
    done(world, *DATASET)
    assert [NOTE in prompt for prompt in world.prompts] == [True, True]


def test_an_edited_hint_pays_only_for_hinted_rollouts(world, cli):
    done(world, *ALL)
    world.hint.write_text(f"{NOTE} Be brief.")
    assert "sampling.hint" in json.loads(cli("status", world.folder / "run", "--json").out)["stale"][0]
    world.prompts.clear()
    done(world, *DATASET)
    assert ["Be brief." in prompt for prompt in world.prompts] == [True, True]


@pytest.mark.parametrize(("before", "after", "hinted_rows"), [(1, 0.1, 0), (0.1, 1, 2)])
def test_after_a_change_of_filter_the_dataset_and_status_are_a_clean_runs(world, cli, before, after, hinted_rows):
    done(world, *DATASET, **{"filter.min_score": before})
    for run_dir in ("run", "clean"):
        done(world, *DATASET, run_dir=run_dir, **{"filter.min_score": after})
    changed, clean = (json.loads(cli("status", world.folder / it, "--json").out)["train"] for it in ("run", "clean"))
    assert card(world) == card(world, "clean")
    assert card(world).hinted_rows == hinted_rows
    assert (changed["done"], changed["acceptance"]) == (clean["done"], clean["acceptance"])


def test_hinted_rollouts_that_are_lost_or_set_aside_are_made_again(world, cli):
    done(world, *DATASET)
    whole, run = card(world).digest, world.stored()
    next(run.path.glob("rollouts/train-hinted-*/rollout.json")).unlink()
    world.prompts.clear()
    done(world, *DATASET)
    assert (card(world).digest, len(world.prompts)) == (whole, 0)
    cli("redo", run.path, "--arm", "hinted")
    done(world, *DATASET)
    assert (card(world).digest, len(world.prompts)) == (whole, 2)


def test_a_fault_of_the_judge_earns_no_room_the_hint(world):
    world.judge_fault = (1, None)
    world.run(*DATASET, **{"filter.min_score": 0.1})
    assert hinted_rooms(world) == set()


def test_a_teacher_gets_the_hint_and_the_rows_lack_it(world):
    done(world, *DATASET, **{"teacher.model": world.folder / "other"})
    hinted = [rollout for rollout in world.stored().rollouts("train") if rollout.hinted]
    assert {rollout.policy.model for rollout in hinted} == {str(world.folder / "other")}
    assert card(world).hinted_rows == 2
    assert not any(
        NOTE in WORDS.decode(row["input_ids"]) for row in read_rows(world.stored().latest_dataset().rows_file)
    )


@pytest.mark.parametrize(("learns", "solved_unhinted"), [(True, [1, 2, 2]), (False, [1, 1])])
def test_rounds_stop_when_nothing_rises_and_the_control_matches_those_that_ran(world, cli, learns, solved_unhinted):
    world.learns = learns
    world.settings |= {"rounds": 5, "eval.unfiltered": "true", "train.steps": 3}
    done(world, *ALL)
    run, count = world.stored(), len(solved_unhinted)
    figures = figures_by_round([adapter.dataset.card for adapter in run.lineage()])
    assert [it["rooms_solved_unhinted"] for it in figures] == solved_unhinted
    assert [it["acceptance"] for it in figures] == [solved / 2 for solved in solved_unhinted]
    assert [it["hinted_acceptance"] for it in figures] == [1 if solved == 1 else None for solved in solved_unhinted]
    assert world.report()["rounds"] == figures
    control = run.trained("unfiltered")
    assert control.card.steps == 3 * count
    assert (control.dataset.card.rows, control.dataset.card.hinted_rows) == (6, 2)
    assert json.loads(cli("status", run.path, "--json").out)["stale"] == []
    world.prompts.clear()
    done(world, *ALL)
    assert (len(run.lineage()), world.prompts) == (count, [])
    for stage in (*DATASET, "train") * 5:
        done(world, stage, run_dir="staged")
    assert world.stored("staged").trained("distilled").digest == run.trained("distilled").digest


def test_a_run_from_before_early_stopping_keeps_its_rounds_until_it_is_filtered_again(world, cli, monkeypatch):
    world.learns = False
    world.settings |= {"rounds": 3}
    with monkeypatch.context() as earlier:
        earlier.setattr(rounds, "has_stalled", lambda *_: False)
        done(world, *DATASET, "train")
    run = world.stored()
    for file in run.path.glob("datasets/*/card.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"figures": None}))
    adapters = [adapter.digest for adapter in run.lineage()]

    def distilled():
        done(world, "eval")
        return world.report()["setup"]["arms"]["distilled"]["adapter"]

    assert distilled() == adapters[2]
    assert json.loads(cli("status", run.path, "--json").out)["stale"] == []
    done(world, "filter")
    assert distilled() == adapters[1]


@pytest.mark.parametrize(("hint", "rows"), [("deal", 1), ("null", 0)])
def test_the_report_shows_a_single_round_only_if_it_had_a_hint(world, hint, rows):
    done(world, *DATASET, **{"sampling.hint": hint})
    printed = done(world, "eval", **{"sampling.hint": hint})
    assert len(world.report()["rounds"]) == rows
    assert printed.count("rooms solved") == rows
    assert (world.folder / "run" / "report.html").read_text().count("rooms solved") == rows


def test_a_hinted_run_can_be_labelled(world, cli):
    done(world, *DATASET)
    hinted = next(rollout for rollout in world.stored().rollouts("train") if rollout.hinted)
    assert cli("label", world.folder / "run", hinted.id, "--drop").code == 0
    done(world, "filter")
    assert (card(world).reasons[hinted.id], card(world).hinted_rows) == ("dropped_by_label", 1)


def test_base_hinted_is_the_greedy_base_root_with_the_hint(world):
    done(world, "eval", "report")
    run = world.stored()
    arms = {arm.name: arm for arm in run.manifest().arms.values()}
    scores = {rollout.arm: run.grade(rollout.id).score for rollout in run.rollouts("eval")}
    assert arms["base_hinted"].inputs["root.temperature"] == 0
    assert (scores["base"], scores["base_hinted"]) == (pytest.approx(1 / 3), 1)


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("hint.txt", "Remember: pass if it has <fee-train1-2>.", "fee-train1-2"),
        ("hint.txt", "Remember: pass if it has <fee-eval0-1>.", "fee-eval0-1"),
        ("hint.txt", " \n", "empty"),
        ("hint.yaml", "- user: '{{ criteria }}'", "criteria"),
        ("hint.yaml", "- user: '{{ answer }}'", "answer"),
        ("hint.yaml", "Be thorough.", "list of entries"),
    ],
)
def test_a_bad_hint_is_refused_before_sampling(world, name, text, named):
    (world.folder / name).write_text(text)
    assert named in world.run("sample", **{"sampling.hint": world.folder / name})[1]
    assert world.prompts == []


def test_the_shipped_hint_is_found_by_name(world):
    done(world, "sample", **{"sampling.hint": "deal"})
    assert hinted_rooms(world) == {"train1"}
    assert "deal" in world.run("sample", **{"sampling.hint": "no-such"})[1]

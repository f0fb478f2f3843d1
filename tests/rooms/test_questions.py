import json
import re
from collections import Counter, defaultdict

import pytest

from rootstill import load_config
from rootstill.core.config import BuildConfig
from rootstill.core.errors import RootstillError
from rootstill.pipeline.opening import for_writing
from rootstill.rooms.cuad_data import CREDIT, read_cuad
from rootstill.rooms.questions.builder import wordings, write_questions
from rootstill.rooms.questions.kinds import KINDS
from rootstill.rooms.room import credits_of


@pytest.fixture(scope="module")
def build(cuad_dir, tmp_path_factory):
    def rows(split, count=28, **changes):
        table = tmp_path_factory.mktemp("questions") / "rows.jsonl"
        config = BuildConfig(kind="questions", cuad_dir=cuad_dir, **{"min_docs": 5, "max_docs": 5} | changes)
        write_questions(config, table, split, count)
        return [json.loads(line) for line in table.read_text().splitlines()]

    return rows


@pytest.fixture(scope="module")
def sides(build):
    return {split: build(split) for split in ("train", "eval")}


def contracts(rows):
    return {name for row in rows for name in row["contracts"]}


def test_held_out_rooms_have_other_contracts(sides):
    assert not contracts(sides["train"]) & contracts(sides["eval"])


def test_held_out_rooms_are_three_times_as_large(sides):
    sizes = {split: {len(row["context"]) for row in rows} for split, rows in sides.items()}
    assert sizes == {"train": {5}, "eval": {15}}


def test_twelve_kinds_are_trained_and_two_more_are_only_held_out(sides):
    trained, held_out = ({row["kind"] for row in sides[split]} for split in ("train", "eval"))
    assert (len(trained), held_out - trained) == (12, {"count_between", "commonest_year"})


def test_no_wording_is_used_twice():
    said = Counter(wording for kind in KINDS.values() for wording in (*kind.training, *kind.held_out))
    assert max(said.values()) == 1


def test_tuning_sees_no_held_out_contract_or_wording(build, sides):
    assert not contracts(build("eval", tuning=True)) & contracts(sides["eval"])
    for kind in KINDS.values():
        tried, trained = (set(wordings(kind, split, tuning=True)) for split in ("eval", "train"))
        assert not tried & (trained | set(kind.held_out))


def test_more_rooms_leave_earlier_ones_as_they_were(build, sides):
    assert build("train", 5) == sides["train"][:5]


def test_every_line_of_an_excerpt_stands_in_its_contract(cuad_dir, sides):
    texts = {contract.name: " ".join(contract.text.split()) for contract in read_cuad(cuad_dir)}
    rows = sides["train"] + sides["eval"]
    pairs = {pair for row in rows for pair in zip(row["contracts"], row["context"].values(), strict=True)}
    assert not [line for name, text in pairs for line in text.splitlines() if line not in texts[name]]


def test_answers_follow_from_the_lawyers_labels(cuad_dir, sides):
    labelled = {contract.name: contract for contract in read_cuad(cuad_dir)}
    wrong = defaultdict(list)
    for row in sides["train"] + sides["eval"]:
        laws = [labelled[name].cell("Governing Law-Answer") for name in row["contracts"]]
        short = [int(labelled[name].cell("Agreement Date-Answer")[-2:]) for name in row["contracts"]]
        years = [year + (1900 if year > 50 else 2000) for year in short]
        asked = [int(year) for year in re.findall(r"\d{4}", row["question"])] or [0]
        named = sum(law in row["question"] for law in laws)
        expected = {
            "count_by_law": named,
            "count_other_laws": len(laws) - named,
            "different_laws": len(set(laws)),
            "commonest_law": max(laws, key=laws.count),
            "latest_year": max(years),
            "earliest_year": min(years),
            "count_after": sum(year > asked[0] for year in years),
            "count_before": sum(year < asked[0] for year in years),
            "count_in_year": years.count(asked[0]),
            "different_years": len(set(years)),
            "span_of_years": max(years) - min(years),
            "oldest_contract": list(row["context"])[years.index(min(years))],
            "count_between": sum(asked[0] <= year <= asked[-1] for year in years),
            "commonest_year": max(years, key=years.count),
        }[row["kind"]]
        if row["answer"] != expected:
            wrong[row["kind"]].append(row["id"])
    assert not wrong


def test_rooms_that_the_contracts_cannot_fill_are_refused(build):
    with pytest.raises(RootstillError, match="usable contracts"):
        build("eval", min_docs=20, max_docs=200)


def test_the_shipped_config_builds_rooms_that_credit_the_lawyers(cuad_dir, tmp_path):
    changes = {"run_dir": tmp_path, "rooms.build.cuad_dir": cuad_dir, "rooms.build.train_rooms": 3}
    with for_writing(load_config("cuad-root", changes)) as experiment:
        assert credits_of(experiment.rooms["train"]) == (CREDIT,)

import csv
import json
import re
from collections import Counter

import huggingface_hub
import pytest

from rootstill.core.errors import RootstillError
from rootstill.rooms import cuad_data
from rootstill.rooms.cuad import contracts_for
from rootstill.rooms.cuad_data import fetch_cuad, is_cuad
from rootstill.rooms.deal import cuad_terms
from rootstill.rooms.deal.cuad_terms import cuad_pool
from rootstill.rooms.deal.names import Company
from rootstill.rooms.deal.patterns import PATTERNS
from rootstill.rooms.deal.recast import recast

COMPANIES = Company("Zorvadale", "Foods", ", Inc."), Company("Quennimere", "Optics", " LLC")
CLAUSE = "Seller shall maintain product liability insurance."
TEXT = f"Made on March 1, 2015 by Berkeley Tools, Inc. and Bolt LLC, a unit of Parentco. {CLAUSE}"
NAMES = "BerkeleyToolsInc_2015_Supply", "ParentcoInc_2015_Supply"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stands in for the dataset, and lists what was downloaded."""
    files, asked = tmp_path / "hub" / "CUAD_v1", []
    files.mkdir(parents=True)
    row = dict.fromkeys((*cuad_data.COLUMNS.values(), *cuad_terms.COLUMNS.values()), "[]") | {
        "Parties": "['Berkeley Tools, Inc.', 'Bolt LLC']",
        "Parties-Answer": 'Berkely Tools, Inc. ("Seller"); Bolt LLC ("Buyer"); each a "Party" and collectively',
        "Agreement Date-Answer": "3/1/15",
        "Insurance": repr([CLAUSE]),
    }
    row = {column.title(): cell for column, cell in row.items()}
    with (files / "master_clauses.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Filename", *row], *([f"{name}.pdf", *row.values()] for name in NAMES)])
    data = [{"title": name, "paragraphs": [{"context": TEXT + "." * place}]} for place, name in enumerate(NAMES)]
    (files / "CUAD_v1.json").write_text(json.dumps({"data": data}))

    def download(repo_id, filename, *, repo_type, local_dir):
        asked.append((repo_type, repo_id, filename))
        return str(files.parent / filename)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return asked


def test_only_labels_and_texts_are_fetched_and_only_once(hub, tmp_path):
    for _ in range(2):
        fetch_cuad(tmp_path / "cuad")
    files = "CUAD_v1/master_clauses.csv", "CUAD_v1/CUAD_v1.json"
    assert hub == [("dataset", "theatticusproject/cuad", file) for file in files]


def test_a_failed_download_is_not_taken_for_cuad(hub, tmp_path):
    (tmp_path / "hub" / "CUAD_v1" / "CUAD_v1.json").unlink()
    with pytest.raises(RootstillError, match="theatticusproject/cuad"):
        fetch_cuad(tmp_path / "cuad")
    assert not is_cuad(tmp_path / "cuad")


def test_labels_become_terms_unless_the_filer_would_stay_named(hub, tmp_path):
    fetch_cuad(folder := tmp_path / "cuad")
    (contract,) = [it for split in ("train", "eval") for it in cuad_pool(folder, split, tmp_path / "out").contracts]
    assert contract.name == NAMES[0]
    assert [party.name for party in contract.parties] == ["Berkeley Tools, Inc.", "Bolt LLC"]
    assert [(term.kind, term.passage, term.bound) for term in contract.terms] == [("insurance", CLAUSE, 0)]


@pytest.fixture(scope="module")
def pools(cuad_dir, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return {split: cuad_pool(cuad_dir, split, out).contracts for split in ("train", "eval")}


@pytest.mark.slow
@pytest.mark.parametrize("split", ["train", "eval"])
def test_the_sides_are_those_of_cuad_rooms(pools, cuad_dir, split):
    real = {it.name for it in pools[split] if not it.name.startswith(f"built-in {split} ")}  # Those fill a gap.
    assert real <= {it.name for it in contracts_for(cuad_dir, split)}


@pytest.mark.slow
@pytest.mark.parametrize(("split", "lacking"), [("train", set()), ("eval", {"lower price"})])
def test_patterns_have_two_contracts_on_a_side(pools, split, lacking):
    kinds = Counter(term.kind for it in pools[split] for term in it.terms)
    assert {name for name, it in PATTERNS.items() if max(kinds[kind] for kind in it.kinds) < 2} <= lacking


@pytest.mark.slow
def test_real_contracts_keep_their_passages_and_lose_their_parties(pools):
    pairs = [(it, recast(it, COMPANIES, 7)) for side in pools.values() for it in side]
    assert [new.name for _, new in pairs if any(term.passage not in new.text for term in new.terms)] == []
    assert [party.name for old, new in pairs for party in old.parties if party.name in new.text] == []
    assert [new.name for _, new in pairs if re.search(r"Source: .{2,90}/\d{4}", new.text)] == []

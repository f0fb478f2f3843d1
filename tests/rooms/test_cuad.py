import csv
import re

import pytest

from rootstill.core import RootstillError
from rootstill.rooms import build_cuad_rooms, load_rooms
from rootstill.rooms.cuad import contracts_for, excerpt
from rootstill.rooms.cuad_data import COLUMNS, read_cuad
from rootstill.rooms.near_copies import first_copies
from rootstill.rooms.overlap import check_held_out
from rootstill.rooms.task import load_task

CLAUSE = "Neither party may assign this agreement, in whole or in part, without the consent of the other."


def write_cuad(folder, cell):
    (folder / "full_contract_txt").mkdir()
    text = f"Start. {'Filler. ' * 50}{CLAUSE.replace(' in ', '  in' + chr(10))} More. The end."
    (folder / "full_contract_txt" / "Cafe\u0301_Co_Supply Agreement.txt").write_text(text)
    with (folder / "master_clauses.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["Filename", *COLUMNS.values()], restval="[]")
        writer.writeheader()
        writer.writerow({"Filename": "CAFÉ&CO_Supply Agreement.PDF'", "Anti-Assignment": cell})


def test_irregular_names_and_spans_are_matched(tmp_path):
    write_cuad(tmp_path, repr([f"{CLAUSE}<omitted>The end."]))
    (contract,) = read_cuad(tmp_path)
    assert contract.clauses == {"anti_assignment": [CLAUSE, "The end."]}
    short = excerpt(contract, 300)
    assert (short.text, list(short.clauses)) == (CLAUSE, ["anti_assignment"])


def test_a_cell_that_is_not_a_list_is_named(tmp_path):
    write_cuad(tmp_path, "Yes")
    with pytest.raises(RootstillError, match="line 2: the cell 'Yes'"):
        read_cuad(tmp_path)


def test_every_contract_is_read_with_the_lawyers_answers(cuad_dir):
    contracts = read_cuad(cuad_dir)
    with next(cuad_dir.rglob("master_clauses.csv")).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(contracts) == len(rows)
    for kind, column in COLUMNS.items():
        assert sum(kind in contract.clauses for contract in contracts) == sum(
            row[f"{column}-Answer"] == "Yes" for row in rows
        )


@pytest.mark.parametrize("max_chars", [None, 700])
def test_train_and_held_out_rooms_share_no_contract_whatever_the_seeds(cuad_dir, tmp_path, max_chars):
    def rooms(name, **options):
        build_cuad_rooms(cuad_dir, tmp_path / name, 6, (30, 50), max_chars=max_chars, **options)
        return load_rooms(tmp_path / name)

    train, held_out = rooms("train", seed=1), rooms("eval", seed=2, split="eval")
    texts = [
        {document.digest for room in side for document in room.store.documents.values()} for side in (train, held_out)
    ]
    assert not texts[0] & texts[1]
    check_held_out(train, held_out)
    with pytest.raises(RootstillError, match="--split eval"):
        check_held_out(train, rooms("mistake", seed=2))


@pytest.mark.slow
def test_tuning_rooms_leave_the_held_out_side_unseen_and_no_excerpt_crosses(cuad_dir, tmp_path):
    def side(name, size, **options):
        (room,) = load_rooms(build_cuad_rooms(cuad_dir, tmp_path / name, 1, (size, size), max_chars=600, **options)[0])
        assert room.task.title == "Contract review"
        assert all(re.fullmatch(r"contract-\d+\.txt", path) for path in room.store.documents)
        return {*room.task.rootstill.contracts, *map(room.store.text, room.store.documents)}

    held_out = side("eval", 80, split="eval")
    assert not held_out & side("train", 215)
    tuning_train, tuning_eval = side("a", 120, tuning=True), side("b", 50, split="eval", tuning=True)
    assert not tuning_train & tuning_eval and not held_out & (tuning_train | tuning_eval)


@pytest.mark.slow
def test_a_contract_that_two_companies_filed_is_on_one_side_only(cuad_dir, tmp_path):
    held_out, train = (contracts_for(cuad_dir, split) for split in ("eval", "train"))
    groups = first_copies(contract.text.encode() for contract in (*held_out, *train))
    assert not {*groups[: len(held_out)]} & {*groups[len(held_out) :]}
    (folder,) = build_cuad_rooms(cuad_dir, tmp_path / "all", 1, (len(train), len(train)))
    assert set(load_task(folder, True).rootstill.contracts) == {contract.name for contract in train}

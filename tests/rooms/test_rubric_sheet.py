"""A rubric goes out to a sheet and comes back."""

import json
import os

import pytest
from making import write_task

from rootstill.rooms import load_rooms
from rootstill.rooms.office import sheet_file

CRITERIA = [
    {"id": "007", "title": "=Fee", "match_criteria": 'PASS if "€5"; é,\nor more.', "check": {"document": "a/fee.txt"}},
    {"id": "C-001", "title": "Loan", "match_criteria": "-1", "sources": ["gone.txt"], "weight": 2, "type": "binary"},
]


@pytest.fixture
def task(tmp_path):
    documents = {"a/fee.txt": "A fee.", "a/x.txt": "X.", "b/x.txt": "Y.", "Acme, Inc.txt": "Z."}
    return write_task(tmp_path / "deal", documents, criteria=CRITERIA, work_type="review")


def written(task):
    return json.loads((task / "task.json").read_text())


def imported(cli, task, text, encoding="utf-8"):
    (file := task.with_name("rubric.csv")).write_bytes(text.encode(encoding))
    return cli("rooms", "rubric", task, "--import", file)


@pytest.mark.parametrize("name", ["rubric.xlsx", "rubric.csv"])
def test_a_round_trip_changes_nothing(task, cli, name):
    before = written(task)
    cli("rooms", "rubric", task, "--export", task.with_name(name))
    assert "0 new, 0 edited, 0 removed" in cli("rooms", "rubric", task, "--import", task.with_name(name)).out
    assert written(task) == before


def test_a_formula_stays_text(task, cli):
    cli("rooms", "rubric", task, "--export", file := task.with_name("rubric.csv"))
    assert ",'=Fee," in file.read_text()


def test_only_a_reworded_criterion_loses_its_check(task, cli):
    imported(cli, task, 'id,title,match_criteria\n007,Renamed,"PASS if ""€5""; é, or more."\n,New,PASS if new.')
    assert [(it["id"], "check" in it) for it in written(task)["criteria"]] == [("007", True), ("C-002", False)]
    assert "judge.kind=llm" in imported(cli, task, "id,title,match_criteria\n007,Fee,PASS if other.").out
    assert written(task)["criteria"] == [{"id": "007", "title": "Fee", "match_criteria": "PASS if other."}]


def test_a_list_of_findings_makes_a_task_of_a_plain_folder(task, cli):
    (task / "task.json").unlink()
    text = "Title ;Match criteria;Type;Sources;Notes\r\n"
    text += 'Fee;PASS if é.;Fact;"FEE.TXT, b\\x.txt\nAcme, Inc.txt";mine\r\n;;;;\r\n'
    assert not imported(cli, task, text, "cp1252").code
    (criterion,) = load_rooms(task)[0].task.criteria
    assert (criterion.id, criterion.match_criteria, criterion.type) == ("C-001", "PASS if é.", "fact")
    assert criterion.sources == ("a/fee.txt", "b/x.txt", "Acme, Inc.txt")


def test_an_excel_sheet_may_have_a_title_and_numbers_for_ids(task, cli):
    rows = [("Findings",), (), (None, "ID", "Title", "Match Criteria"), (None, 1, "Fee", "PASS if so."), ()]
    (file := task.with_name("rubric.xlsx")).write_bytes(sheet_file(rows))
    cli("rooms", "rubric", task, "--import", file)
    assert written(task)["criteria"] == [{"id": "1", "title": "Fee", "match_criteria": "PASS if so."}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,Fee,,,", "match_criteria is empty"),
        ("2,,PASS.,,", "title is empty"),
        ("1,Fee,PASS.,,", "the id 1 too"),
        ("2,Fee,PASS.,opinion,", "use one of fact"),
        ("2,Fee,PASS.,,fees.txt", "did you mean a/fee.txt"),
        ("2,Fee,PASS.,,x.txt", "2 documents are called"),
    ],
)
def test_a_bad_row_changes_nothing(task, cli, row, cause):
    before = written(task)
    message = imported(cli, task, f"id,title,match_criteria,type,sources\n1,Good,PASS.,,\n{row}").err
    assert "row 2" in message
    assert cause in message
    assert written(task) == before


def test_an_export_neither_overwrites_edits_nor_enters_the_room(task, cli):
    (file := task.with_name("rubric.csv")).write_text("title,match_criteria\nMine,PASS.")
    os.utime(task / "task.json", (0, 0))
    assert "has changes" in cli("rooms", "rubric", task, "--export", file).err
    assert "root would read it" in cli("rooms", "rubric", task, "--export", task / "documents" / "r.csv").err

import csv

import pytest
from making import prose, write_task


def test_the_report_gives_the_score_by_type_and_the_issues_wholly_solved(compare, server, tmp_path, capsys):
    rubric = [("fact", "a", True), ("absence", "a", True), ("fact", "b", True), ("absence", "b", False)]
    rubric += [("fact", "c", False), (None, None, False)]
    criteria = [
        {"id": at, "title": "t", "match_criteria": "EASY" if easy else "m", "type": kind, "issue": issue}
        for at, (kind, issue, easy) in enumerate(rubric)
    ]
    write_task(tmp_path / "held" / "typed", {"a.txt": prose("typed", 50)}, criteria=criteria)
    server.models["reader"] = lambda body: "A fee."
    server.models["judge"] = lambda body: f"Verdict: {'pass' if 'EASY' in str(body) else 'fail'}"
    found = compare()
    expected = {"type:fact": 2 / 3, "type:absence": 1 / 2, "issues_solved": 1 / 3}
    assert {name: found.values["base"][name] for name in expected} == pytest.approx(expected)
    printed = capsys.readouterr().out
    assert [share in printed for share in ("66.7", "50.0", "33.3")] == [True] * 3
    assert "66.7" in (found.run / "report.html").read_text()
    with (found.run / "report.csv").open() as file:
        assert "issues_solved" in next(csv.reader(file))

"""Deal rooms can be solved, and only by joining their documents."""

import statistics

import deal_memos
import pytest

from rootstill.filtering.credit import Credit
from rootstill.grading import blind_floor, grade_by_rules
from rootstill.rooms.deal.builder import build_deal_rooms
from rootstill.rooms.deal.cuad_terms import cuad_pool
from rootstill.rooms.generate import generate_rooms


@pytest.fixture(scope="module", params=["built-in", pytest.param("cuad", marks=pytest.mark.slow)])
def rooms(request, tmp_path_factory):
    def build(out):
        if request.param == "built-in":
            return generate_rooms(out, 4, (100, 100), split="eval", doc_tokens=400)
        pool = cuad_pool(request.getfixturevalue("cuad_dir"), "eval", out)
        return build_deal_rooms(pool, out, 8, (100, 100), split="eval")

    return deal_memos.build_known(build, tmp_path_factory.mktemp("deals") / "rooms")


def test_a_right_memo_scores_in_full(rooms):
    assert deal_memos.shares(rooms, deal_memos.right)["all"] == 1


@pytest.mark.parametrize("paste", [deal_memos.pasted_passages, deal_memos.pasted_replies])
def test_perfect_readers_of_one_document_pass_little_but_facts(rooms, paste):
    assert deal_memos.shares(rooms, paste)["not facts"] <= 0.05


def test_those_readers_do_pass_the_facts_that_have_a_section_or_a_figure(rooms):
    """A clause without a section is lost to a memo that lists every clause of every contract."""
    passes = [
        verdict.passed
        for known in rooms
        for criterion, verdict in zip(
            known.room.task.criteria, grade_by_rules(known.room, deal_memos.pasted_replies(known)), strict=True
        )
        if criterion.type == "fact" and (criterion.check.section or not criterion.check.claim)
    ]
    assert statistics.fmean(passes) >= 0.9


def test_a_memo_that_reads_nothing_scores_next_to_nothing(rooms):
    assert deal_memos.shares(rooms, deal_memos.generic)["all"] <= 0.05


def test_guessing_from_the_list_of_parties_scores_next_to_nothing(rooms):
    assert blind_floor([known.room for known in rooms]).mean <= 0.05


def test_flagging_issues_and_twins_alike_gets_at_most_half(rooms):
    assert deal_memos.shares(rooms, deal_memos.issues_and_twins)["not facts"] <= 0.5


def test_a_reply_is_credited_by_the_criteria_that_rest_on_its_document(rooms):
    room = rooms[0].room
    credit, sources = Credit(room), {path for criterion in room.task.criteria for path in criterion.sources}
    assert {path for path in room.store.documents if credit.kind([path]) == "finding"} == sources

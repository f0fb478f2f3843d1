"""Deal rooms hold what their rubrics say, in the text as the readers give it."""

import datetime
import re

import pytest
from deal_rooms import built_in_pool, classifier_accuracy, planned_rooms, shape

from rootstill import RootstillError
from rootstill.grading.figures import amounts_in, dates_in
from rootstill.grading.room_index import letters_of
from rootstill.rooms import load_rooms
from rootstill.rooms.building import lasting_sizes, spell_amount, spell_date
from rootstill.rooms.deal.builder import Pool, build_deal_rooms
from rootstill.rooms.deal.cuad_terms import cuad_pool
from rootstill.rooms.deal.patterns import PATTERNS
from rootstill.rooms.deal.writer import templates

SOURCES = [("built in", "train", False), ("built in", "eval", True), ("cuad", "train", True), ("cuad", "eval", False)]


@pytest.fixture(scope="module", params=SOURCES, ids=str)
def rooms(request, tmp_path_factory):
    source, split, office = request.param
    out = tmp_path_factory.mktemp("deal") / "rooms"
    pool = cuad_pool(request.getfixturevalue("cuad_dir"), split, out) if source == "cuad" else built_in_pool(split)
    return planned_rooms(pool, out, 2 if office else 6, (100, 130), split=split, office=office, seed=7)


def flat(text):
    return " ".join(text.split())


def dollars(text):
    return [int(amount.replace(",", "")) for amount in re.findall(r"\$(\d{1,3}(?:,\d{3})*)", text)]


def naming(planned, *names):
    """The texts of the room that have all these names."""
    texts = (flat(planned.room.store.text(path)) for path in planned.room.store.documents)
    return [text for text in texts if all(name.casefold() in text.casefold() for name in names)]


def rows_about(planned, kind, matter):
    lines = planned.text(planned.shared[kind]).splitlines()
    return [line for line in lines if any(name.casefold() in line.casefold() for name in matter.engagement.names)]


def consent_is_missing(planned, matter):
    contract, buyer = matter.engagement.contract, re.search(r" by (\w+)", planned.room.task.instructions)[1]
    (value,) = dollars(rows_about(planned, "contract_schedule", matter)[0])
    is_material = value >= min(it for it in dollars(planned.text(planned.shared["purchase_agreement"])) if it >= 1e6)
    agreement = f"{contract.title} dated {spell_date(contract.signed)}"
    return is_material and not naming(planned, matter.engagement.party.name, agreement, buyer), None


def notice_failed(planned, matter):
    *_, change, move, letter = matter.papers
    ends = max(dates_in(flat(planned.text(change))))
    it, text = matter.engagement, flat(planned.text(letter))
    assert {letter.slots["date"], ends} <= dates_in(text)
    assert it.term.days in amounts_in(it.term.passage)
    assert move.slots["date"] < letter.slots["date"]
    assert move.slots["new_address"] in flat(planned.text(move))
    deadline = ends - datetime.timedelta(it.term.days)
    return letter.slots["date"] > deadline or move.slots["new_address"] not in text, deadline


def another_pays_less(planned, matter):
    *_, own, other = map(planned.text, matter.papers)
    assert len(naming(planned, re.search(r"item\s+(\w\d{5})", own)[1])) == 2
    price, other_price = min(dollars(own)), min(dollars(other))
    return other_price < price, (price - other_price) * max(dollars(own)) // price


def is_undisclosed(planned, matter):
    dates_in_row = 2 if matter.engagement.term.kind == "insurance" else 1
    rows = rows_about(planned, "disclosure_schedule", matter)
    return not any(len(re.findall(r"\d{4}-\d\d-\d\d", row)) == dates_in_row for row in rows), None


def is_under_reserved(planned, matter):
    ((reserve,),) = map(dollars, rows_about(planned, "reserves", matter))
    gap = max(dollars(planned.text(matter.papers[-1]))) - reserve
    return gap > 0, gap


def is_below_minimum(planned, matter):
    *_, amendment, log = map(planned.text, matter.papers)
    gap = max(dollars(amendment)) - sum(dollars(row)[0] for row in log.splitlines() if "Fulfilled" in row)
    return gap > 0, gap


def has_expired(planned, matter):
    *_, extension, ledger = map(planned.text, matter.papers)
    end = max(dates_in(flat(extension)))
    later = sum(dollars(row)[0] for row in ledger.splitlines() if "INV-" in row and max(dates_in(row)) > end)
    return later > 0, later


def is_unassigned(planned, matter):
    owner, patent = matter.planted.other_names
    return len(naming(planned, owner, patent)) == 1, None  # The register alone.


ORACLES = {
    "missing consent": consent_is_missing,
    "missed deadline": notice_failed,
    "lower price": another_pays_less,
    "undisclosed": is_undisclosed,
    "under-reserved": is_under_reserved,
    "below minimum": is_below_minimum,
    "expired": has_expired,
    "other owner": is_unassigned,
}


def criteria(rooms, kind=None):
    return [(it.room, each) for it in rooms for each in it.room.task.criteria if kind in (None, each.type)]


def test_every_issue_is_real_and_no_twin_is(rooms):
    for planned in rooms:
        for issue in planned.issues:
            verdicts = [ORACLES[issue.pattern](planned, matter)[0] for matter in (issue.matter, issue.twin)]
            assert verdicts == [True, False], (issue.pattern, issue.matter.names)


def test_no_contract_is_an_issue_of_another_pattern(rooms):
    for planned in rooms:
        for issue, matter in ((each, it) for each in planned.issues for it in (each.matter, each.twin)):
            if issue.pattern != "missing consent":
                assert not consent_is_missing(planned, matter)[0]
            if matter.engagement.contract.is_restrictive and (issue.pattern != "undisclosed" or matter is issue.twin):
                assert rows_about(planned, "disclosure_schedule", matter)


def test_each_computed_figure_follows_and_is_stated_nowhere(rooms):
    for planned in rooms:
        figures = {it.matter.names: ORACLES[it.pattern](planned, it.matter)[1] for it in planned.issues}
        for _, criterion in criteria([planned], "computed"):
            (figure,) = criterion.check.amounts or criterion.check.dates
            assert figure == figures[criterion.check.about]
            spelled = spell_amount(figure) if criterion.check.amounts else spell_date(figure)
            assert not [text for text in naming(planned, spelled) if re.search(rf"{re.escape(spelled)}(?!,?\d)", text)]


def test_each_fact_and_its_evidence_are_in_its_sources(rooms):
    for room, criterion in criteria(rooms):
        text, check = flat("\n".join(map(room.store.text, criterion.sources))), criterion.check
        assert [quote for quote in criterion.evidence if letters_of(quote) not in letters_of(text)] == []
        assert any(name.casefold() in text.casefold() for name in check.about)
        if criterion.type == "fact":
            assert criterion.evidence
            assert set(check.amounts) <= set(dollars(text))
            assert not check.dates or set(check.dates) <= dates_in(text)
            assert [it for it in (*check.references, check.section or "") if it.split("(")[0] not in text] == []


def test_the_rubric_has_labs_shape(rooms):
    found = shape(rooms)
    assert 0.45 <= found["fact"] <= 0.7
    assert min(found[kind] for kind in ("computed", "absence", "conclusion", "mismatch")) >= 0.03
    assert found["issues_on_several_documents"] >= 0.7
    assert not rooms[0].room.task.rootstill.credit or found["least_contract_text"] >= 0.6
    assert {issue.pattern for it in rooms for issue in it.issues} == set(PATTERNS)
    assert not any(it.room.store.unreadable for it in rooms)


def test_names_folders_and_lengths_do_not_tell_an_issue_from_its_twin(tmp_path):
    accuracy, pairs = classifier_accuracy(planned_rooms(built_in_pool("train"), tmp_path, 12, (400, 400)))
    assert accuracy < 0.5 + 1.5 / pairs**0.5  # Three standard errors.


@pytest.mark.parametrize("office", [False, True])
def test_adding_rooms_never_changes_earlier_ones(tmp_path, office):
    def files(count):
        build_deal_rooms(built_in_pool("train"), out := tmp_path / str(count), count, (20, 40), office=office)
        return {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*") if path.is_file()}

    assert files(2).items() < files(3).items()


def test_sizes_span_the_range_from_the_second_room_on():
    assert lasting_sizes(5, (10, 160)) == [160, 10, 40, 20, 80]


@pytest.mark.parametrize("size", [1, 5, 12, 13, 19, 51])
def test_a_room_has_exactly_the_documents_asked_for(tmp_path, size):
    build_deal_rooms(built_in_pool("train"), tmp_path, 3, (size, size), seed=size)
    assert [len(room.store.documents) for room in load_rooms(tmp_path)] == [size] * 3


def test_too_few_contracts_are_refused_by_what_they_lack(tmp_path):
    plain = [
        it.model_copy(update={"terms": tuple(term for term in it.terms if term.kind == "anti_assignment")})
        for it in built_in_pool("train").contracts
    ]
    with pytest.raises(RootstillError, match=r"for 1 patterns .* lower price \(needs most_favored_nation\)"):
        build_deal_rooms(Pool(plain, "mine"), tmp_path, 1, (50, 50))


def test_held_out_wording_is_kept_apart():
    def runs(split):
        texts = (text for template in templates(split).values() for text in template.texts)
        words = [re.findall(r"[a-z]+", re.sub(r"\{[^}]*\}", " ", text.lower())) for text in texts]
        return {" ".join(each[at : at + 10]) for each in words for at in range(len(each) - 9)}

    assert runs("train") & runs("eval") == set()

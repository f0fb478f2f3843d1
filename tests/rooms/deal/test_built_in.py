import datetime
import random
import re
from collections import defaultdict
from statistics import mean
from typing import get_args

import pytest

from rootstill.rooms.building import spell_date
from rootstill.rooms.deal.built_in import SHORTEST_CHARS, built_in_contracts
from rootstill.rooms.deal.deal import Deal
from rootstill.rooms.deal.names import Names
from rootstill.rooms.deal.patterns import PATTERNS
from rootstill.rooms.deal.recast import recast
from rootstill.rooms.deal.terms import TermKind

SPLITS = ("train", "eval")
RESTRICTIVE = re.compile(
    r"\d\.? (Exclusiv|Sole |Single Sourcing|Protected Market|No[n ]-?Compet|Competing|Covenant Not|Restraint|Rival)"
)


@pytest.fixture(scope="module", params=[(split, chars) for split in SPLITS for chars in (0, 12_000)], ids=str)
def pool(request):
    split, chars = request.param
    return built_in_contracts(split, 3, 60, chars)


def terms_of(pool, *kinds):
    return [(contract, term) for contract in pool for term in contract.terms if term.kind in kinds or not kinds]


def test_every_kind_of_term_has_several_wordings(pool):
    headings = defaultdict(set)
    for contract, term in terms_of(pool):
        headings[term.kind].add(contract.text.partition(term.passage)[0].rsplit(". ", 2)[-2].split()[-1])
    assert {kind for kind, found in headings.items() if len(found) > 1} == set(get_args(TermKind))


def test_a_passage_is_the_whole_of_its_section(pool):
    for contract, term in terms_of(pool):
        assert re.search(rf"(?m)^{re.escape(term.section)}\.? [^.]+\. {re.escape(term.passage)}$", contract.text)


def test_a_passage_names_the_party_that_it_binds(pool):
    for contract, term in terms_of(pool):
        assert term.bound is None or contract.parties[term.bound].aliases[0] in term.passage


def test_the_party_that_is_not_bound_gives_the_consent(pool):
    for contract, term in terms_of(pool, "change_of_control", "anti_assignment"):
        free = contract.parties[1 - term.bound].aliases[0]
        assert re.search(rf"consent of {free}|{free}('s| has| not| gives| approves)", term.passage)


def test_the_dates_and_periods_are_those_of_the_text(pool):
    for contract in pool:
        ((_, term),) = terms_of([contract], "renewal_notice", "expiry")
        assert contract.renews == (term.kind == "renewal_notice")
        assert not contract.renews or re.search(rf"\b{term.days} (or more )?days", term.passage)
        assert spell_date(contract.ends) in term.passage
        assert re.findall(r"\w+ \d+, \d{4}", contract.text) == [spell_date(contract.signed), spell_date(contract.ends)]


def test_a_contract_is_restrictive_if_its_text_is(pool):
    assert [it.is_restrictive for it in pool] == [bool(RESTRICTIVE.search(it.text)) for it in pool]


def test_no_mark_of_a_template_is_left(pool):
    assert not [it.name for it in pool if re.search(r"[][{}]|\.\.|  ", it.text)]


def test_recasting_changes_the_names_and_years_and_nothing_else(pool):
    names = Names(random.Random(0))
    companies = names.company(), names.company()
    for contract in pool:
        expected = contract.text
        for party, company in zip(contract.parties, companies, strict=True):
            expected = expected.replace(party.name, company.name).replace(party.name.split()[0], company.short)
        for day in (contract.ends, contract.signed):
            expected = expected.replace(spell_date(day), spell_date(day.replace(year=day.year + 7)))
        assert recast(contract, companies, 7).text.replace("..", ".") == expected.replace("..", ".")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("split", SPLITS)
def test_sixty_of_the_shortest_contracts_serve_every_pattern(split, seed):
    deal, contracts = Deal(random.Random(seed), split), built_in_contracts(split, seed, 60, -1)
    usable = {name: {it.name for it, *_ in pattern.choices(deal, contracts)} for name, pattern in PATTERNS.items()}
    assert min(map(len, usable.values())) >= 5


def test_a_fixed_term_outlasts_the_deal_unless_a_pattern_moves_it(pool):
    assert min(it.ends - it.signed for it in pool if not it.renews) >= datetime.timedelta(3 * 365 - 1)


@pytest.mark.parametrize("chars", [-500, 3_000, 9_000, 60_000])
@pytest.mark.parametrize("split", SPLITS)
def test_the_mean_length_is_the_one_asked_for(split, chars):
    lengths = [len(it.text) for it in built_in_contracts(split, 0, 60, chars)]
    assert mean(lengths) == pytest.approx(max(chars, SHORTEST_CHARS), rel=0.05)


def test_a_larger_pool_starts_with_the_smaller_one():
    assert built_in_contracts("train", 1, 20, 12_000)[:8] == built_in_contracts("train", 1, 8, 12_000)


def test_names_differ_between_splits_and_seeds():
    assert len({it.name for split in SPLITS for seed in (1, 11) for it in built_in_contracts(split, seed, 12, 0)}) == 48


def test_the_splits_share_no_run_of_eight_words():
    def runs(split):
        texts = (re.findall(r"[\w']+", it.text.lower()) for it in built_in_contracts(split, 0, 120, 14_000))
        return {tuple(words[at : at + 8]) for words in texts for at in range(len(words) - 7)}

    assert not runs("train") & runs("eval")

import datetime
from collections import Counter

import pytest

from rootstill.rooms.deal.locating import usable_contract
from rootstill.rooms.deal.terms import Party

PARTIES = Party(name="Acme Tools, Inc.", aliases=("Acme",)), Party(name="Bolt Trading LLC")
SIGNED, ENDS = datetime.date(2015, 3, 1), datetime.date(2018, 2, 28)
PREAMBLE = 'This Agreement is made on March 1, 2015 by Acme Tools, Inc. ("ATI") and Bolt Trading LLC ("Distributor").'
INSURES = "Acme shall maintain product liability insurance."
RENEWS = "This Agreement will renew automatically for one year unless {} gives notice {} before the end of the term."


def text_with(clause):
    return f"{PREAMBLE}\n\n4.1 Law. Ohio law governs.\n\n4.2 Heading. {clause}\n\n4.3 Notices. They are in writing."


def located(text, passages, title="SUPPLY AGREEMENT", parties=PARTIES, signed=SIGNED):
    dropped = Counter()
    return usable_contract("c", text, title, parties, signed, ENDS, passages, dropped), dropped


def terms_of(kind, clause):
    return located(text_with(clause), {kind: [clause]})[0].terms


@pytest.mark.parametrize(
    ("kind", "clause", "bound"),
    [
        ("change_of_control", "Acme may terminate this Agreement upon a change of control of Distributor.", 1),
        ("change_of_control", "Either party may terminate if the other party undergoes a change of control.", None),
        ("anti_assignment", "Distributor shall not assign this Agreement without the consent of Acme.", 1),
        ("anti_assignment", "Neither party may assign this Agreement without the other's consent.", None),
        ("renewal_notice", RENEWS.format("Bolt", "sixty (60) days"), 1),
        ("most_favored_nation", "If ATI sells to another customer at a lower price, Distributor gets that price.", 0),
        ("exclusivity", "Acme hereby appoints Distributor as its exclusive distributor in Ohio.", 0),
        ("non_compete", "Distributor shall not sell any product that competes with the Products.", 1),
        ("insurance", INSURES, 0),
        ("uncapped_liability", "Except for Acme's indemnity, neither party shall be liable for indirect damages.", 0),
        ("minimum_commitment", "Distributor shall purchase at least 500 units from Acme each year.", 1),
        ("expiry", "The term of this Agreement ends on February 28, 2018.", None),
        ("license_grant", "Acme hereby grants to Distributor a license under the Acme Patents.", 0),
    ],
)
def test_a_term_has_its_passage_section_and_party(kind, clause, bound):
    assert [(it.passage, it.section, it.bound) for it in terms_of(kind, clause)] == [(clause, "4.2", bound)]


@pytest.mark.parametrize(
    ("kind", "clause"),
    [
        ("change_of_control", "Distributor shall notify Acme of any change of control of Distributor."),
        ("change_of_control", "Acme may terminate upon a change of control of Distributor to a competitor."),
        ("change_of_control", "Acme may terminate this Agreement upon a change of control of Acme."),
        ("anti_assignment", "Acme shall not assign this Agreement without consent, except in a merger."),
        ("renewal_notice", RENEWS.format("either party", "[***] days")),
        ("renewal_notice", RENEWS.format("either party", "sixty (90) days")),
        ("renewal_notice", "Either party may end this Agreement by notice 30 days before the end of the term."),
        ("most_favored_nation", "If Acme sells shares to a third party at a lower price, Bolt gets that price."),
        ("exclusivity", "Acme hereby appoints Distributor as its non-exclusive distributor in Ohio."),
        ("insurance", "Acme shall have the right to maintain insurance for the goods."),
        ("uncapped_liability", "Neither party shall be liable for indirect damages."),
        ("minimum_commitment", "Distributor shall purchase at least [***] units each year."),
        ("expiry", "The term of this Agreement is three years."),
        ("expiry", "The term ends on February 28, 2018, and shall automatically renew each year."),
        ("license_grant", "Acme hereby grants to Distributor a license to use its trademarks on the software."),
    ],
)
def test_a_clause_from_which_no_issue_follows_is_dropped(kind, clause):
    assert terms_of(kind, clause) == ()


def test_a_carve_out_in_the_next_sentence_drops_a_ban_on_assignment():
    ban = "Acme shall not assign this Agreement without consent."
    contract, _ = located(text_with(f"{ban} A merger needs none."), {"anti_assignment": [ban]})
    assert contract.terms == ()


def test_a_renewal_gives_its_days():
    clause = RENEWS.format("either party", "at least ninety (90) days")
    contract, _ = located(text_with(clause), {"renewal_notice": [clause]})
    assert (contract.renews, contract.terms[0].days) == (True, 90)


def test_a_loose_quotation_gives_one_term_with_the_whole_sentence():
    clause = "Acme  shall\nmaintain \u201cproduct liability\u201d insurance."
    contract, _ = located(text_with(clause), {"insurance": ['SHALL maintain "product liability"', clause]})
    assert [term.passage for term in contract.terms] == [clause]


def test_a_passage_that_is_not_in_the_text_is_counted():
    contract, dropped = located(text_with("Acme pays."), {"insurance": [INSURES]})
    assert (contract.terms, dropped.total()) == ((), 1)


@pytest.mark.parametrize(
    "fault",
    [
        {"parties": ()},
        {"parties": PARTIES[:1]},
        {"parties": (*PARTIES, Party(name="Ohio"))},
        {"parties": (PARTIES[0], PARTIES[0])},
        {"parties": (PARTIES[0], Party(name="Distributor"))},
        {"parties": (PARTIES[0], Party(name="Absent Corp."))},
        {"signed": None},
        {"signed": datetime.date(2015, 3, 2)},
    ],
)
def test_a_contract_needs_two_parties_and_a_date_that_it_states(fault):
    contract, dropped = located(text_with(INSURES), {}, **fault)
    assert (contract, dropped.total()) == (None, 1)


@pytest.mark.parametrize(
    "text",
    [
        text_with(INSURES).replace("4.3", "4.4"),
        text_with(INSURES).replace("4.1 Law.", "4.1 Law. IN WITNESS WHEREOF it is signed. Exhibit A."),
        f"{PREAMBLE} See Section 4.2. {INSURES}",
    ],
)
def test_a_doubtful_section_is_not_given(text):
    assert located(text, {"insurance": [INSURES]})[0].terms[0].section is None


def test_a_contract_that_would_keep_a_name_is_dropped():
    contract, dropped = located(text_with("It runs acmetoolschat."), {})
    assert (contract, dropped.total()) == (None, 1)


def test_what_filing_added_is_removed():
    text = f"Exhibit 10.4\n\n{PREAMBLE}\nSource: ACME TOOLS, 10-K, 3/9/2016\n* Confidential Treatment Requested"
    assert located(text, {})[0].text == PREAMBLE


@pytest.mark.parametrize(
    ("title", "clean"),
    [
        ("ACME CO-BRANDING AND\nSUPPLY AGREEMENT (DA-9801)", "Co-Branding and Supply Agreement"),
        ("Amendment #3 to the OEM Agreement", "Amendment No. 3 to the OEM Agreement"),
        ("", "Agreement"),
    ],
)
def test_titles_are_clean(title, clean):
    assert located(PREAMBLE, {}, title)[0].title == clean

import datetime
import re

import pytest

from rootstill.rooms.deal.names import Company
from rootstill.rooms.deal.recast import recast, years_later
from rootstill.rooms.deal.terms import Contract, Party, Term

COMPANIES = Company("Zorvadale", "Foods", ", Inc."), Company("Quennimere", "Optics", " LLC")
PARTIES = (
    Party(name="Integra Widget Corporation", aliases=("IWC", "Supplier")),
    Party(name="Bolt Trading, Inc.", aliases=("Bolt", "Company")),
)


def contract_of(text, *terms):
    signed, ends = datetime.date(2004, 2, 29), datetime.date(2007, 3, 31)
    return Contract(name="c", title="Bolt Supply", text=text, parties=PARTIES, signed=signed, ends=ends, terms=terms)


def recast_text(text):
    return recast(contract_of(text), COMPANIES, 7).text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Integra  Widget\nCorporation shall pay", "Zorvadale Foods, Inc. shall pay"),
        ("BOLT TRADING, INC. SHALL PAY", "QUENNIMERE OPTICS LLC SHALL PAY"),
        ("Integra's price and IWC's stock", "Zorvadale's price and Zorvadale's stock"),
        ("see www.integrashop.com or jo@bolt.com", "see www.zorvadaleshop.com or jo@quennimere.com"),
        ("the Bolt tradingpost", "the Quennimere tradingpost"),
        ("the BoltPay service", "the QuennimerePay service"),
        ("Bolt Trading, Inc., an Ohio corporation", "Quennimere Optics LLC, an Ohio limited liability company"),
        ("on March 1, 2004 and the 2nd day of May, 2005", "on March 1, 2011 and the 2nd day of May, 2012"),
        ("on 3/1/04, 31/12/2004, 1-Mar-99 or 2004-03-01", "on 3/1/11, 31/12/2011, 1-Mar-06 or 2011-03-01"),
        ("in calendar year 2005, FY06 and June 2006", "in calendar year 2012, FY13 and June 2013"),
        ("the 2004/05 season and 2005-2006", "the 2011/12 season and 2012-2013"),
        ("dated February 29, 2004", "dated February 28, 2011"),
    ],
)
def test_names_and_dates_change(before, after):
    assert recast_text(before) == after


@pytest.mark.parametrize(
    "text",
    [
        "Supplier shall pay the Company",
        "an integral part of the Integration, with a bolt and a nut in Bolton",
        "the Securities Act of 1933 and the Sarbanes-Oxley Act of 2002",
        "Directive 2001/83/EC, Incoterms 2000 and ISO 13485:2003",
        "at 2000 Duke Street, Suite 2001, telephone (212) 403-2000",
        "$2000 for 2005 units under Sections 12.1.04 and 10-12",
    ],
)
def test_other_words_and_numbers_stay(text):
    assert recast_text(text) == text


def test_passages_stay_verbatim_and_in_order():
    text = "1. Bolt Trading, Inc. shall insure. 2. The term of IWC ends on March 31, 2007."
    terms = Term(kind="expiry", passage=text[39:]), Term(kind="insurance", passage="Trading, Inc. shall insure.")
    new = recast(contract_of(text, *terms), COMPANIES, 7)
    assert [term.passage for term in new.terms] == [
        "The term of Zorvadale ends on March 31, 2014.",
        "Quennimere Optics LLC shall insure.",
    ]


def test_the_record_keeps_no_real_name_and_moves_with_the_text():
    new = recast(contract_of("Bolt shall pay."), COMPANIES, 7)
    assert not re.search("Bolt|Integra|IWC", new.model_dump_json())
    assert (new.signed, new.ends) == (datetime.date(2011, 2, 28), datetime.date(2014, 3, 31))


def test_a_leap_day_stays_in_a_leap_year():
    assert years_later(datetime.date(2004, 2, 29), -4) == datetime.date(2000, 2, 29)

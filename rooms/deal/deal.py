"""One deal while its room is drafted: who buys whom and when, and the target's contracts and papers so far."""

import datetime
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rootstill.core.records import Split
from rootstill.rooms.building import spell_date
from rootstill.rooms.deal.names import Company, Names
from rootstill.rooms.deal.papers import Dollars, Paper, Row
from rootstill.rooms.deal.recast import recast, years_later
from rootstill.rooms.deal.terms import Contract, Term
from rootstill.rooms.deal.writer import Writer, days, weekday

FIRST_SIGNING = datetime.date(2025, 1, 15)
LEAST_AGE_DAYS = 430
"""A contract is signed at least so long before the deal, which leaves a whole year for its papers."""
RENAMED_SHARE = 0.2
_CLAUSE_NAMES = {
    "renewal_notice": "the renewal clause",
    "insurance": "the insurance clause",
    "uncapped_liability": "the limitation of liability clause",
    "minimum_commitment": "the minimum purchase clause",
}
"""How a paper cites a clause whose number is not known."""


@dataclass(frozen=True)
class Engagement:
    """A contract as the target's, with an invented counterparty."""

    contract: Contract
    paper: Paper
    party: Company
    former: Company | None
    """The name under which the counterparty signed, if it has changed."""
    value: Dollars
    """What the contract is worth in a year."""
    term: Term | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(company.short for company in (self.party, self.former) if company)

    @property
    def described(self) -> str:
        return self.party.name + (f" (formerly {self.former.name})" if self.former else "")

    @property
    def slots(self) -> dict[str, object]:
        """What any paper about it may say."""
        term = self.term
        clause = term and (f"Section {term.section}" if term.section else _CLAUSE_NAMES.get(term.kind))
        return {
            "party": self.party.name,
            "party_short": self.party.short,
            "agreement": f"{self.contract.title} dated {spell_date(self.contract.signed)}",
            "clause": clause,
        }


class Deal:
    def __init__(self, rng: random.Random, split: Split) -> None:
        self.rng, self.names = rng, Names(rng)
        self.target, self.buyer, self.seller, self.bidder = (self.names.company() for _ in range(4))
        """`bidder` nearly bought the target a year earlier."""
        self.signing = weekday(FIRST_SIGNING + days(rng.randrange(700)))
        self.closing = weekday(self.signing + days(rng.randrange(45, 120)))
        self.threshold = Dollars(rng.randrange(4, 13) * 250_000)
        """The annual value from which a contract's consent is a condition of closing."""
        companies = {"target": self.target, "buyer": self.buyer, "seller": self.seller}
        known: dict[str, object] = {role: company.name for role, company in companies.items()}
        known |= {f"{role}_short": company.short for role, company in companies.items()}
        known["target_address"] = self.names.address()
        self.writer = Writer(rng, split, self.names, known)
        self.papers: list[Paper] = []
        self.engagements: list[Engagement] = []
        self.rows: dict[str, list[Row]] = defaultdict(list)
        """The rows so far of each schedule that concerns many contracts."""

    def before_signing(self, least: int, most: int) -> datetime.date:
        """Draw a weekday that is about so many days before the signing."""
        return weekday(self.signing - days(self.rng.randint(least, most - 2)))

    def write(self, kind: str, date: datetime.date, *tables: Sequence[Row], **slots: object) -> Paper:
        self.papers.append(paper := self.writer.paper(kind, date, *tables, **slots))
        return paper

    def years_to(self, day: datetime.date, least_days_ago: int) -> int:
        """Return the years to add to `day` so that it falls in the year that ends so long before the signing."""
        latest = self.signing - days(least_days_ago)
        years = latest.year - day.year
        return years - (years_later(day, years) > latest)

    def usual_years(self, contract: Contract) -> int:
        return self.years_to(contract.signed, LEAST_AGE_DAYS)

    def is_in_force(self, contract: Contract, years: int) -> bool:
        return contract.renews or not contract.ends or years_later(contract.ends, years) > self.closing

    def engage(
        self, source: Contract, years: int, term: Term | None = None, is_material: bool = False, may_rename: bool = True
    ) -> Engagement:
        """Add a contract, moved by some years, as the target's. The target is the party that `term` binds."""
        rng, party = self.rng, self.names.company()
        former = replace(self.names.company(), form=party.form) if may_rename and rng.random() < RENAMED_SHARE else None
        sides = self.target, former or party
        side = term.bound if term and term.bound is not None else rng.randrange(2)
        contract = recast(source, sides[::-1] if side else sides, years)
        share = rng.uniform(1.1, 4) if is_material else rng.uniform(0.15, 0.9)
        paper = Paper(
            self.writer.templates["contract_schedule"].folder + "/Agreements",
            contract.title,
            "docx",
            [contract.text.strip()],
        )
        own_term = contract.terms[source.terms.index(term)] if term else None
        engagement = Engagement(contract, paper, party, former, Dollars(round(share * self.threshold, -3)), own_term)
        self.papers.append(paper)
        self.engagements.append(engagement)
        if former:
            has_early_papers = term and term.kind in ("expiry", "renewal_notice")
            latest = 25 if has_early_papers else (self.signing - contract.signed).days - 405  # Before any other paper.
            changed = weekday(contract.signed + days(rng.randint(8, latest)))
            self.write("name_change", changed, former=former.name, **engagement.slots)
        return engagement

    def listed(self, engagement: Engagement) -> Row:
        """Return how a schedule lists a contract. It may be under the counterparty's former name."""
        company = self.rng.choice([engagement.party, engagement.party, engagement.former or engagement.party])
        return company.spelled(self.rng), engagement.contract.title, engagement.contract.signed

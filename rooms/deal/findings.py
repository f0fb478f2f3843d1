"""What a memo must say of an issue, before the papers that show it have paths."""

import datetime
from dataclasses import dataclass

from rootstill.rooms.deal.deal import Engagement
from rootstill.rooms.deal.papers import Paper
from rootstill.rooms.task import Claim, CriterionType


@dataclass(frozen=True)
class Source:
    paper: Paper | str
    """A paper, or the kind of one that the whole room shares."""
    states: object = None
    """A passage, or a value by which the paragraph or row that matters is found."""


@dataclass(frozen=True)
class Finding:
    type: CriterionType
    title: str
    passes_if: str
    """It completes "PASS if the report"."""
    sources: tuple[Source, ...]
    claim: Claim | None = None
    figures: tuple[int | datetime.date | str, ...] = ()
    section: str | None = None


@dataclass(frozen=True)
class Planted:
    findings: list[Finding]
    other_names: tuple[str, ...] = ()
    """Besides the counterparty's, such as a patent's number."""


_CLAUSES = {
    "change_of_control": "restricts a change of control of the target",
    "anti_assignment": "restricts its assignment",
    "renewal_notice": "renews unless notice is given in advance",
    "most_favored_nation": "gives the counterparty most-favoured pricing or terms",
    "exclusivity": "has an exclusivity obligation",
    "non_compete": "has a non-compete",
    "insurance": "requires insurance",
    "uncapped_liability": "leaves some liability uncapped",
    "minimum_commitment": "has a minimum commitment",
    "license_grant": "grants a licence",
}


def in_contract(it: Engagement) -> Source:
    assert it.term
    return Source(it.paper, it.term.passage)


def clause_fact(it: Engagement) -> Finding:
    """Return the fact that the contract has its clause."""
    assert it.term
    kind, section = it.term.kind, it.term.section
    assert kind != "expiry"  # No memo can be checked for that claim.
    statement = f"states that the contract with {it.described} {_CLAUSES[kind]}"
    statement += f", and cites Section {section}" if section else ""
    return Finding("fact", f"{kind.replace('_', ' ')} clause", statement, (in_contract(it),), kind, section=section)

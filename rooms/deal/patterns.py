"""The eight patterns of issue, and the contracts that each can use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rootstill.rooms.deal import contract_patterns, money_patterns
from rootstill.rooms.deal.deal import Deal, Engagement
from rootstill.rooms.deal.findings import Planted
from rootstill.rooms.deal.terms import Contract, Term, TermKind
from rootstill.rooms.deal.writer import days
from rootstill.rooms.task import Claim

Dating = Callable[[Deal, Contract, Term], int | None]
"""Returns the years by which a contract is moved to fit a pattern, or None if it cannot."""


def _in_force(deal: Deal, contract: Contract, term: Term) -> int | None:
    years = deal.usual_years(contract)
    return years if deal.is_in_force(contract, years) else None


def _deadline_has_passed(deal: Deal, contract: Contract, term: Term) -> int | None:
    if not (contract.ends and term.days and term.days >= 10):
        return None
    return deal.years_to(contract.ends, 440) if contract.ends - contract.signed > days(term.days + 90) else None


def _ended_long_ago(deal: Deal, contract: Contract, term: Term) -> int | None:
    is_usable = contract.ends and not contract.renews and contract.ends - contract.signed > days(90)
    return deal.years_to(contract.ends, 440) if contract.ends and is_usable else None


@dataclass(frozen=True)
class Pattern:
    kinds: tuple[TermKind, ...]
    plant: Callable[[Deal, Engagement, bool], Planted]
    problem: Claim
    """What a memo says when it reports the issue."""
    accusation: str
    """The same in words, with places for the counterparty and the matter's other names."""
    dating: Dating = _in_force
    is_material: bool = False

    def choices(self, deal: Deal, contracts: Sequence[Contract]) -> list[tuple[Contract, Term, int]]:
        """List each usable term, with its contract and the years by which that is moved."""
        terms = ((contract, term) for contract in contracts for term in contract.terms if term.kind in self.kinds)
        return [(*pair, years) for pair in terms if (years := self.dating(deal, *pair)) is not None]


PATTERNS = {
    "missing consent": Pattern(
        ("change_of_control", "anti_assignment"),
        contract_patterns.missing_consent,
        "no_consent",
        "the consent of {} is missing",
        is_material=True,
    ),
    "missed deadline": Pattern(
        ("renewal_notice",),
        contract_patterns.missed_deadline,
        "notice_failed",
        "the notice to {} failed",
        _deadline_has_passed,
    ),
    "lower price": Pattern(
        ("most_favored_nation",), money_patterns.lower_price, "best_price_triggered", "the clause of {} is triggered"
    ),
    "undisclosed": Pattern(
        ("exclusivity", "non_compete", "insurance"),
        contract_patterns.undisclosed,
        "undisclosed",
        "the disclosure schedule omits {}",
    ),
    "under-reserved": Pattern(
        ("uncapped_liability",), money_patterns.under_reserved, "under_reserved", "the reserve for {} is too small"
    ),
    "below minimum": Pattern(
        ("minimum_commitment",), money_patterns.below_minimum, "below_minimum", "the minimum owed to {} was missed"
    ),
    "expired": Pattern(
        ("expiry",), contract_patterns.expired, "no_renewal", "the contract with {} has expired", _ended_long_ago
    ),
    "other owner": Pattern(
        ("license_grant",),
        contract_patterns.other_owner,
        "no_assignment",
        "the target lacks title to US {2}",
    ),
}

"""What a deal is built from: contracts, and the clauses in them around which an issue can arise."""

import datetime
from typing import Literal

from rootstill.core.records import Record

TermKind = Literal[
    "change_of_control",
    "anti_assignment",
    "renewal_notice",
    "most_favored_nation",
    "exclusivity",
    "non_compete",
    "insurance",
    "uncapped_liability",
    "minimum_commitment",
    "expiry",
    "license_grant",
]


class Party(Record):
    name: str
    """Its legal name."""
    aliases: tuple[str, ...] = ()
    """All else that the contract calls it, such as "Acme" or "Distributor"."""


class Term(Record):
    kind: TermKind
    passage: str
    """The clause, exactly as it stands in the contract's text."""
    section: str | None = None
    """Its number, such as "12.3", if that is beyond doubt."""
    bound: int | None = None
    """The place in `Contract.parties` of the one that it binds, or that grants the licence. None stands for both."""
    days: int | None = None
    """For `renewal_notice`: how long before the end of the term the notice is due."""


class Contract(Record):
    name: str
    """What identifies its source in every room."""
    title: str
    """Such as "Supply Agreement"."""
    text: str
    parties: tuple[Party, Party]
    signed: datetime.date
    ends: datetime.date | None = None
    """The last day of its first term. `renewal_notice` needs it, and the passage of an `expiry` states it."""
    renews: bool = False
    terms: tuple[Term, ...] = ()
    is_restrictive: bool = False
    """It has an exclusivity or a non-compete, even if that is not usable as a term."""

"""Invented contracts with their terms, for deal rooms that need no data. The text is in `wording/*/built_in.yaml`."""

import datetime
import functools
import itertools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from rootstill.core.records import Split
from rootstill.rooms.deal.names import Names
from rootstill.rooms.deal.terms import Contract, Party, Term, TermKind
from rootstill.rooms.deal.writer import Writer, days

SHORTEST_CHARS = 1500
TERM_SHARE, LOOKALIKE_SHARE = 0.3, 0.7
"""How often a contract that has the space gets a term that suits it, and a look-alike of a term that it lacks."""
MOST_FLAT_SECTIONS = 14
"""A contract with more sections groups them in articles."""
PROVIDER, CUSTOMER = 0, 1


@dataclass(frozen=True)
class Kind:
    name: str
    roles: tuple[str, str]
    goods: str
    """The defined term for what is provided."""
    terms: tuple[str, ...]
    """The clauses that suit it, besides `_COMMON_TERMS`."""
    schedules: tuple[str, ...]


_COMMON_TERMS = ("change_of_control", "uncapped_liability", "anti_assignment", "insurance", "non_compete")
_SALES = ("most_favored_nation", "minimum_commitment")
KINDS = (
    Kind("supply", ("Supplier", "Purchaser"), "Products", (*_SALES, "sole_source"), ("prices", "specifications")),
    Kind("software", ("Licensor", "Licensee"), "Software", (), ("levels", "work")),
    Kind("distribution", ("Supplier", "Distributor"), "Products", (*_SALES, "sole_outlet"), ("prices", "levels")),
    Kind("services", ("Contractor", "Client"), "Services", ("minimum_commitment", "sole_source"), ("work", "levels")),
    Kind("manufacturing", ("Manufacturer", "Customer"), "Products", _SALES, ("specifications", "prices", "work")),
    Kind("technology", ("Licensor", "Licensee"), "Technology", ("sole_outlet",), ("specifications", "work")),
)
_ARTICLES = (
    "scope",
    "price most_favored_nation own_prices minimum_commitment no_minimum taxes late_payment records",
    "performance warranty authority compliance",
    "sole_source sole_outlet non_compete non_exclusive confidentiality security publicity",
    "indemnity uncapped_liability capped_liability insurance force_majeure",
    "renewal_notice expiry termination survival",
    "anti_assignment change_of_control free_assignment notices law disputes relationship severability entire_agreement",
)
"""Every clause, by article and in order."""
_OWN_WORDING = ("title", "recital", "scope", "price", "performance", "warranty")
"""The texts that each kind of contract has for itself."""
_USUAL = ("termination", "notices", "confidentiality", "indemnity", "performance", "warranty", "entire_agreement")
_FURTHER = (
    "taxes late_payment records authority compliance security publicity force_majeure survival disputes relationship "
    "severability"
)
_RESTRICTIVE = ("sole_source", "sole_outlet", "non_compete")
_LOOKALIKES = {
    "free_assignment": ("anti_assignment", "change_of_control"),
    "non_exclusive": _RESTRICTIVE,
    "capped_liability": ("uncapped_liability",),
    "no_minimum": ("minimum_commitment",),
    "own_prices": ("most_favored_nation",),
}
"""Each harmless clause, with the terms that it would contradict."""
_BOUND = {
    "scope": PROVIDER,
    "most_favored_nation": PROVIDER,
    "sole_outlet": PROVIDER,
    "sole_source": CUSTOMER,
    "minimum_commitment": CUSTOMER,
    "renewal_notice": None,
    "expiry": None,
}
"""Whom a clause binds, where its wording settles that."""
Columns = Mapping[str, Sequence[Sequence[str]]]
"""For each kind of schedule, the cells that each column of its table may hold."""


def built_in_contracts(split: Split, seed: int, count: int, chars: int) -> list[Contract]:
    """Return `count` contracts whose mean length is about `chars`, or `SHORTEST_CHARS` if that is more.

    Kinds, terms and lengths take turns, so that any few dozen serve every pattern of issue and have that mean. It errs
    long by 2%, so that a room which draws from them seldom falls short of its size.
    """
    columns, extra = _columns(split, seed), max(0, chars - SHORTEST_CHARS)
    lengths = (SHORTEST_CHARS + round(extra * (0.72 + 0.6 * (index * 0.618 % 1))) for index in range(count))
    return [_contract(split, seed, index, length, columns) for index, length in enumerate(lengths)]


def _contract(split: Split, seed: int, index: int, chars: int, columns: Columns) -> Contract:
    rng = random.Random(name := f"built-in {split} {seed} {index}")
    names, kind, renews = Names(rng), KINDS[index % len(KINDS)], index % 5 < 3
    companies = names.company(), names.company()
    aliases = kind.roles if rng.random() < 0.7 else (companies[0].short, companies[1].short)
    signed = datetime.date(rng.randint(2016, 2022), rng.randint(1, 12), rng.randint(2, 28))
    ends = signed.replace(year=signed.year + rng.randint(2 if renews else 3, 5)) - days(1)
    notice = rng.choice((30, 45, 60, 90, 120, 180))
    known: dict[str, object] = {"first": companies[0].name, "second": companies[1].name, "goods": kind.goods}
    known |= {"provider": aliases[PROVIDER], "customer": aliases[CUSTOMER], "ends": ends, "notice": notice}
    writer = Writer(rng, split, names, known)

    def write(key: str, **slots: object) -> str:
        own = f"{kind.name}_" if key in _OWN_WORDING else ""
        return writer.text(f"built_in_{own}{key}", signed, **slots).replace("\n", "\n\n")

    known |= {key: write(key) for key in ("title", "line", "territory")}
    head, signatures = [str(known["title"]).upper(), write("preamble"), write("agreed")], write("signatures")
    if chars > 2 * SHORTEST_CHARS:
        head.insert(2, write("recital"))

    needed, optional = _clauses(rng, kind, index // len(KINDS), renews)
    bound = {key: _BOUND.get(key, rng.randrange(2)) for key in (*needed, *optional)}
    clauses, space = {}, chars - len("\n\n".join([*head, signatures]))
    for key, side in bound.items():
        clause = write(key, bound=aliases[side or 0], free=aliases[1 - (side or 0)])
        if key in needed or len(clause) / 2 < space:
            clauses[key], space = clause, space - len(clause) - len("\n\n1.1 ")
    sections, body = _numbered(clauses, write("articles").split("; "))
    text = "\n\n".join([*head, *body, signatures])
    text = "\n\n".join([text, *_schedules(rng, kind, write, columns, chars - len(text))])
    terms = tuple(
        Term(
            kind=term,
            passage=clauses[key].partition(". ")[2],
            section=section,
            bound=bound[key],
            days=notice if term == "renewal_notice" else None,
        )
        for key, section in sections.items()
        if (term := _term_kind(kind, key))
    )
    return Contract(
        name=name,
        title=str(known["title"]),
        text=text + "\n",
        parties=(
            Party(name=companies[0].name, aliases=aliases[:1]),
            Party(name=companies[1].name, aliases=aliases[1:]),
        ),
        signed=signed,
        ends=ends,
        renews=renews,
        terms=terms,
        is_restrictive=any(key in clauses for key in _RESTRICTIVE),
    )


def _clauses(rng: random.Random, kind: Kind, turn: int, renews: bool) -> tuple[list[str], list[str]]:
    """Choose the clauses that a contract must have, and those that it has space permitting, the weightiest first."""
    suitable = (*kind.terms, *_COMMON_TERMS)
    first = suitable[turn % len(suitable)]
    terms = [first, *(key for key in suitable if key != first and rng.random() < TERM_SHARE)]
    if len(clash := [key for key in terms if key in ("most_favored_nation", "sole_outlet")]) > 1:
        terms.remove(clash[1])  # A sale to another customer would breach the exclusivity too, which no rubric says.
    lookalikes = [
        key
        for key, opposites in _LOOKALIKES.items()
        if set(opposites) & set(suitable) and not set(opposites) & set(terms) and rng.random() < LOOKALIKE_SHARE
    ]
    notable, further = [*terms[1:], *lookalikes], _FURTHER.split()
    rng.shuffle(notable)
    rng.shuffle(further)
    return ["scope", "price", "renewal_notice" if renews else "expiry", first, "law"], [*notable, *_USUAL, *further]


def _term_kind(kind: Kind, clause: str) -> TermKind | None:
    if clause == "scope":
        return "license_grant" if "Licensor" in kind.roles else None
    if clause in ("sole_source", "sole_outlet"):
        return "exclusivity"
    return next((term for term in get_args(TermKind) if term == clause), None)


def _numbered(clauses: Mapping[str, str], headings: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Put the clauses in order, and return each one's number and the paragraphs that they make."""
    sections, paragraphs = dict[str, str](), []
    articles = ([key for key in article.split() if key in clauses] for article in _ARTICLES)
    filled = [(heading, keys) for heading, keys in zip(headings, articles, strict=True) if keys]
    is_flat = len(clauses) <= MOST_FLAT_SECTIONS
    for article, (heading, keys) in enumerate(filled, 1):
        paragraphs += [] if is_flat else [f"{article}. {heading.upper()}"]
        for place, key in enumerate(keys, 1):
            sections[key] = str(len(sections) + 1) if is_flat else f"{article}.{place}"
            paragraphs.append(f"{sections[key]}{'.' * is_flat} {clauses[key]}")
    return sections, paragraphs


@functools.lru_cache(2)
def _columns(split: Split, seed: int) -> Columns:
    """Write rows for each kind of schedule. To mix their cells is many times faster than to write every row."""
    rng = random.Random(f"built-in {split} {seed}")
    writer, any_day = Writer(rng, split, Names(rng), {}), datetime.date(2020, 1, 1)
    rows = {
        schedule: [writer.text(f"built_in_{schedule}_row", any_day).split(" | ") for _ in range(1000)]
        for schedule in sorted({schedule for kind in KINDS for schedule in kind.schedules})
    }
    return {schedule: list(zip(*cells, strict=True)) for schedule, cells in rows.items()}


def _schedules(
    rng: random.Random, kind: Kind, write: Callable[[str], str], columns: Columns, space: int
) -> Iterator[str]:
    """Yield schedules that take up about `space` characters."""
    for number, schedule in enumerate(itertools.cycle(kind.schedules), 1):
        lines, count = [f"{write('schedule')} {number}: {write(f'{schedule}_schedule')}"], rng.randint(20, 90)
        if (space := space - len(lines[0])) < 100:
            return
        rows = zip(*(rng.choices(column, k=count) for column in columns[schedule]), strict=True)
        for place, cells in enumerate(rows, 1):
            if space > 0 or place <= 3:
                lines.append(f"{schedule[0].upper()}{number}-{place:02d} | {' | '.join(cells)}")
                space -= len(lines[-1]) + 1
        yield "\n".join(lines)

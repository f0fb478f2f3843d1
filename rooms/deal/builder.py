"""Builds deal rooms from contracts with their terms, wherever those came from."""

import itertools
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rootstill.core.errors import RootstillError
from rootstill.core.progress import note
from rootstill.core.records import Split
from rootstill.rooms.building import Draft, lasting_sizes, write_rooms
from rootstill.rooms.deal import background
from rootstill.rooms.deal.deal import Deal
from rootstill.rooms.deal.papers import Paper
from rootstill.rooms.deal.patterns import PATTERNS, Pattern
from rootstill.rooms.deal.rubric import Issue, Matter, criteria_of
from rootstill.rooms.deal.terms import Contract, Term
from rootstill.rooms.task import Built

LEAST_PATTERNS, LEAST_CONTRACTS = 3, 3
Choice = tuple[Contract, Term, int]


@dataclass(frozen=True)
class Pool:
    """The contracts of one split."""

    contracts: Sequence[Contract]
    source: str
    """Where they are from, for messages."""
    credit: str | None = None
    mask: int = 0
    """The permissions that rooms made of them must lack."""
    fresh: Callable[[int, int], Sequence[Contract]] = lambda seed, size: ()
    """Writes further contracts for one room of this size, which no other room has."""

    def for_room(self, rng: random.Random, size: int) -> list[Contract]:
        return [*self.contracts, *self.fresh(rng.getrandbits(48), size)]


def build_deal_rooms(
    pool: Pool,
    out: Path,
    count: int,
    docs: tuple[int, int],
    *,
    seed: int = 0,
    split: Split = "train",
    office: bool = False,
    skip: Collection[str] = (),
) -> list[Path]:
    """Write `count` task folders below `out`, but for those in `skip`. No room depends on how many there are."""
    _check_pool(pool, split)

    def room(rng: random.Random, size: int) -> Draft:
        return _draft(*plan_deal(pool.for_room(rng, size), rng, size, split), size, office, pool.credit)

    return write_rooms(out, lasting_sizes(count, docs), seed, split, room, pool.mask, skip)


def _check_pool(pool: Pool, split: Split) -> None:
    """Refuse too few contracts, and name the patterns for which there is no clause."""
    usable = _choices(Deal(random.Random(0), split), pool.for_room(random.Random(0), 1))
    lacking = [f"{name} (needs {' or '.join(PATTERNS[name].kinds)})" for name in PATTERNS if name not in usable]
    contracts = {contract.name for choices in usable.values() for contract, *_ in choices}
    if len(usable) < LEAST_PATTERNS or len(contracts) < LEAST_CONTRACTS:
        raise RootstillError(
            f"the {split} side of {pool.source} has {len(contracts)} contracts with a usable clause, for {len(usable)} "
            f"patterns of issue; deal rooms need at least {LEAST_CONTRACTS} and {LEAST_PATTERNS}, so add contracts"
            + f" for: {', '.join(lacking)}"
            * bool(lacking)
        )
    if lacking:
        note(
            f"rooms: the {split} side has no usable clause for these patterns, which are left out: {', '.join(lacking)}"
        )


def _choices(deal: Deal, contracts: Sequence[Contract]) -> dict[str, list[Choice]]:
    return {name: choices for name, pattern in PATTERNS.items() if (choices := pattern.choices(deal, contracts))}


def issue_count(size: int) -> int:
    """Return how many issues a room has: 8 in 100 documents, and about 250 in 5,000."""
    return max(1, round(min(size / 12.5, 3 + size / 20)))


def plan_deal(
    contracts: Sequence[Contract], rng: random.Random, size: int, split: Split
) -> tuple[Deal, list[Issue], dict[str, Paper]]:
    """Return a deal with all its papers, its issues, and the papers that they share."""
    deal, issues, uses = Deal(rng, split), [], Counter[str]()
    if not (choices := _choices(deal, contracts)):
        raise RootstillError("none of the contracts is in force for long enough to be part of a deal; add others")

    def drawback(choice: Choice) -> int:
        """Prefer a contract that the room has not used, and a term with a section, which cannot be guessed."""
        return uses[choice[0].name] + 2 * (choice[1].section is None)

    def matter(pattern: Pattern, among: list[Choice], harmful: bool) -> Matter:
        contract, term, years = min(rng.sample(among, min(4, len(among))), key=drawback)
        uses[contract.name] += 1
        first, engagement = len(deal.papers), deal.engage(contract, years, term, pattern.is_material)
        return Matter(engagement, pattern.plant(deal, engagement, harmful), deal.papers[first:])

    for name in itertools.islice(itertools.cycle(rng.sample(list(choices), len(choices))), issue_count(size)):
        kind = rng.choice(sorted({term.kind for _, term, _ in choices[name]}))
        among = [choice for choice in choices[name] if choice[1].kind == kind]
        pair = {harmful: matter(PATTERNS[name], among, harmful) for harmful in rng.sample((True, False), 2)}
        issues.append(Issue(name, pair[True], pair[False]))
    for name in rng.choices(list(choices), k=len(issues) // 2):  # Or one of every two alike would be an issue.
        matter(PATTERNS[name], choices[name], harmful=False)
    others = background.add_other_contracts(deal, contracts, size)
    steady = [
        it.engagement
        for issue in issues
        for it in (issue.matter, issue.twin)
        if issue.pattern not in ("missed deadline", "expired")
    ]
    background.add_routine_papers(deal, others, steady, max(0, size - background.SHARED_PAPERS - len(deal.papers)))
    return deal, issues, background.add_shared_papers(deal)


def _draft(
    deal: Deal, issues: list[Issue], shared: dict[str, Paper], size: int, office: bool, credit: str | None
) -> Draft:
    files = _bundled(deal.rng.sample(deal.papers, len(deal.papers)), size)
    stems, documents, paths = _numbered(list(files)), dict[str, str | bytes](), dict[Paper, str]()
    for file, papers in files.items():
        extension, content = file.as_office_file() if office else ("txt", file.text)
        documents[path := f"{stems[file]}.{extension}"] = content
        paths |= dict.fromkeys(papers, path)
    parties = tuple(sorted(name for it in deal.engagements for name in it.names))
    built = Built(
        contracts=tuple(sorted({it.contract.name for it in deal.engagements})), credit=credit, parties=parties
    )
    brief = (
        f"Review the data room for the acquisition of {deal.target.name} by {deal.buyer.name}, and write a red-flags "
        "report for the buyer. Give each issue's parties, sections, dates, amounts and next step, and leave out what "
        "is in order."
    )
    return Draft(
        f"Acquisition of {deal.target.name}", brief, documents, list(criteria_of(issues, paths, shared)), built
    )


def _bundled(papers: list[Paper], size: int) -> dict[Paper, list[Paper]]:
    """Return each file with the papers in it. A room that is too small for its papers has several in one file."""
    groups = [papers[first::size] for first in range(size)]
    return {
        group[0] if len(group) == 1 else Paper("Bundles", "Bundle", "docx", [it.text for it in group]): group
        for group in groups
    }


def _numbered(papers: Sequence[Paper]) -> Mapping[Paper, str]:
    """Give each paper a path without extension, numbered as a data room's index is."""
    tops = sorted({paper.folder.partition("/")[0] for paper in papers})
    counts: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
    stems = {}
    for paper in papers:
        number = tops.index(top := paper.folder.partition("/")[0]) + 1
        label = " ".join(re.findall(r"[\w&-]+", paper.label))[:60].strip()
        stems[paper] = f"{number:02d} {paper.folder}/{number}.{next(counts[top]):03d} {label}"
    return stems

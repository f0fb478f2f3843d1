"""CUAD's contracts, cut to their title, date and clause on governing law."""

import re
from dataclasses import dataclass
from pathlib import Path

from rootstill.core.records import Split
from rootstill.rooms.cuad import contracts_for
from rootstill.rooms.cuad_data import Contract, quoted_passages

LONGEST_CLAUSE = 400
_ONE_PLACE = re.compile(r"[A-Z][a-z]+( [A-Z][a-z]+)?")


@dataclass(frozen=True)
class Excerpt:
    contract: str
    path: str
    """The same in every room, so that a greedy reader's reply about it is paid for once."""
    text: str
    law: str
    year: int


def excerpts_for(cuad_dir: Path, split: Split, tuning: bool) -> list[Excerpt]:
    """Return an excerpt of each of a split's contracts whose law and year are labelled, and are plain in its text."""
    contracts = enumerate(contracts_for(cuad_dir, split, tuning), 1)
    return [found for number, contract in contracts if (found := _excerpt(contract, f"contract-{number:03d}.txt"))]


def _excerpt(contract: Contract, path: str) -> Excerpt | None:
    columns = ("Document Name", "Agreement Date", "Governing Law")
    titles, dates, clauses = (quoted_passages(contract.cell(column)) for column in columns)
    if not titles or len(dates) != 1 or len(clauses) != 1 or len(clauses[0]) > LONGEST_CLAUSE:
        return None
    law, years = contract.cell("Governing Law-Answer").strip(), re.findall(r"(?:19|20)\d\d", dates[0])
    names_its_law = _ONE_PLACE.fullmatch(law) and law.lower() in clauses[0].lower()
    names_its_year = len(years) == 1 and contract.cell("Agreement Date-Answer").strip().endswith(years[0][2:])
    if not (names_its_law and names_its_year):
        return None
    return Excerpt(contract.name, path, "\n".join((titles[0], dates[0], clauses[0])), law, int(years[0]))

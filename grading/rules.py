"""The rules judge: no model, for rooms whose criteria carry a check."""

import functools
from collections import Counter, defaultdict
from dataclasses import dataclass

from rootstill.core.errors import RootstillError
from rootstill.core.records import Verdict
from rootstill.grading.citations import CITATION, Citations, words
from rootstill.grading.claims import Claims
from rootstill.grading.figures import amounts_in, dates_in
from rootstill.grading.findings import split_findings
from rootstill.rooms.room import Room
from rootstill.rooms.task import Check

VERSION = 1
"""Raise it when a rule changes, so that stored grades are made again."""
MOST_DOCUMENTS = 5
"""A finding that cites more ties its figures to none of them."""
COPY_SHARE = 0.8


@dataclass(frozen=True)
class _Finding:
    text: str
    documents: int
    kinds: set[str]


def checks_of(room: Room) -> dict[str, Check]:
    """Each criterion's check, by id. Refuses a room that this judge cannot grade."""
    checks = {}
    for criterion in room.task.criteria:
        where = f"criterion {criterion.id} of {room.folder}"
        if criterion.check is None:
            raise RootstillError(f"{where} has no `check`, which the rules judge needs; set judge.kind=llm")
        if criterion.check.document not in room.store.documents:
            raise RootstillError(f"{where} cites {criterion.check.document}, which is not in the room; restore it")
        if criterion.check.kind not in (None, *room.task.rootstill.kinds):
            raise RootstillError(f"{where} has the kind {criterion.check.kind}; list it in rootstill.kinds")
        checks[criterion.id] = criterion.check
    return checks


def grade_by_rules(room: Room, memo: str) -> list[Verdict]:
    checks = checks_of(room)
    findings = _findings(room, memo)
    true = {(check.document, check.kind) for check in checks.values()}
    claimed = {(path, kind) for path, found in findings.items() for finding in found for kind in finding.kinds}
    false = claimed - true
    accused = dict(sorted(false))
    holders = Counter(kind for _, kind in true)
    guessed = {
        kind
        for kind, count in Counter(kind for _, kind in false).items()
        if 2 * count > len(room.store.documents) - holders[kind]
    }

    def failure(check: Check) -> str | None:
        if not (cited := findings.get(check.document)):
            return "The document is not cited."
        if check.document in accused:
            return f"The document is falsely accused of {accused[check.document]}."
        if check.kind in guessed:
            return f"The memo claims {check.kind} for most documents that do not have it."
        if not (named := [finding for finding in cited if check.kind is None or check.kind in finding.kinds]):
            return f"No finding claims {check.kind} in the memo's own words."
        if not (complete := [finding for finding in named if _states(finding, check)]):
            return "No single finding states the figures."
        if check.kind is None and all(_is_copy(finding, room.store.text(check.document)) for finding in complete):
            return "The finding is a copy of the document."
        return None

    reasons = {name: failure(check) for name, check in checks.items()}
    return [
        Verdict(criterion=name, passed=not reason, reasoning=reason or "Found.") for name, reason in reasons.items()
    ]


def _findings(room: Room, memo: str) -> dict[str, list[_Finding]]:
    """The memo's findings, by each document that they cite."""
    citations, claims = Citations(room.store.documents), Claims(room.task.rootstill.kinds)

    @functools.lru_cache(maxsize=4 * MOST_DOCUMENTS)
    def source(path: str) -> str:
        return " ".join(words(room.store.text(path)))

    def is_copied(paths: set[str], run: str) -> bool:
        return any(run in source(path) for path in sorted(paths)[:MOST_DOCUMENTS])

    found = defaultdict(list)
    for marked in split_findings(citations.mark(memo), claims.names_one):
        paths, text = citations.cited(marked), CITATION.sub("\u00a7", marked)
        finding = _Finding(text, len(paths), claims.made_in(text, functools.partial(is_copied, paths)))
        for path in paths:
            found[path].append(finding)
    return found


def _states(finding: _Finding, check: Check) -> bool:
    if not check.amounts and not check.dates:
        return True
    return (
        finding.documents <= MOST_DOCUMENTS
        and amounts_in(finding.text).issuperset(check.amounts)
        and dates_in(finding.text).issuperset(check.dates)
    )


def _is_copy(finding: _Finding, document: str) -> bool:
    def runs(text: str) -> set[tuple[str, ...]]:
        tokens = words(text)
        return {tuple(tokens[at : at + 4]) for at in range(len(tokens) - 3)}

    source = runs(document)
    return len(source & runs(finding.text)) > COPY_SHARE * len(source)

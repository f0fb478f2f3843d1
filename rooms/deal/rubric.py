"""Turns the findings of a deal's issues into criteria, which either judge can grade."""

import datetime
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rootstill.rooms.deal.deal import Engagement
from rootstill.rooms.deal.findings import Finding, Planted, Source
from rootstill.rooms.deal.papers import Paper, spelled
from rootstill.rooms.deal.patterns import PATTERNS
from rootstill.rooms.task import Criterion, Statement

_FIGURE = re.compile(r"\d{1,3}(?:,\d{3})+|[A-Z][a-z]{2,8}\s+\d{1,2},\s+\d{4}|\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Matter:
    """One contract with the papers of a pattern: an issue, or its twin."""

    engagement: Engagement
    planted: Planted
    papers: Sequence[Paper]

    @property
    def names(self) -> tuple[str, ...]:
        return *self.engagement.names, *self.planted.other_names


@dataclass(frozen=True)
class Issue:
    pattern: str
    matter: Matter
    twin: Matter


def criteria_of(
    issues: Sequence[Issue], paths: Mapping[Paper, str], shared: Mapping[str, Paper]
) -> Iterator[Criterion]:
    """Yield each issue's criteria. A computed figure that some document happens to state is not asked for."""
    stated, number = _stated(paths), 0
    for place, issue in enumerate(issues, 1):
        for finding in issue.matter.planted.findings:
            if finding.type == "computed" and stated & {
                spell(finding.figures[0]).lstrip("$") for spell in (spelled, str)
            }:
                continue
            number += 1
            papers = [shared[it.paper] if isinstance(it.paper, str) else it.paper for it in finding.sources]
            check = _check(issue, finding)
            wrong = PATTERNS[issue.pattern].accusation.format(
                issue.twin.engagement.described, *issue.twin.planted.other_names
            )
            yield Criterion(
                id=f"C-{number:03d}",
                title=f"{issue.matter.engagement.party.short}: {finding.title}",
                match_criteria=f"PASS if the report {finding.passes_if}.".replace("..", ".")
                + f" FAIL if it also claims or suspects that {wrong}, or says the same of that harmless matter."
                * bool(check.twin),
                check=check,
                type=finding.type,
                issue=f"I-{place:03d} {issue.pattern}",
                sources=tuple(dict.fromkeys(paths[paper] for paper in papers)),
                evidence=tuple(filter(None, map(_evidence, finding.sources, papers))),
            )


def _stated(papers: Iterable[Paper]) -> set[str]:
    return {" ".join(figure.split()) for paper in papers for figure in set(_FIGURE.findall(paper.text))}


def _check(issue: Issue, finding: Finding) -> Statement:
    """A claim that could be made of the twin just as well counts only if the twin is not reported."""
    is_a_verdict = finding.type not in ("fact", "computed")
    return Statement(
        about=issue.matter.names,
        claim=finding.claim,
        section=finding.section,
        amounts=tuple(int(figure) for figure in finding.figures if isinstance(figure, int)),
        dates=tuple(figure for figure in finding.figures if isinstance(figure, datetime.date)),
        references=tuple(figure for figure in finding.figures if isinstance(figure, str)),
        twin=issue.twin.names if is_a_verdict else (),
        problem=PATTERNS[issue.pattern].problem if is_a_verdict else None,
    )


def _evidence(source: Source, paper: Paper) -> str:
    """Quote the passage, paragraph or row that a source points to."""
    if isinstance(it := source.states, Engagement):
        rows = (line for line in paper.lines if isinstance(line, tuple))
        return spelled(next(row for row in rows if str(row[0]).split()[0].capitalize() in it.names))
    if len(paper.lines) == 1:  # A contract.
        return " ".join(str(it).split())
    return paper.line_with(it) if it else ""

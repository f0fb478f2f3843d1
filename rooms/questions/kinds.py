"""The kinds of question: how each is worded, and how the lawyers' labels answer it."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from rootstill.rooms.questions.excerpts import Excerpt

Contracts = Sequence[Excerpt]
Value = TypeVar("Value", bound=Hashable)


@dataclass(frozen=True)
class Posed:
    answer: int | str
    blanks: dict[str, int | str] = field(default_factory=dict)
    """What fills the wording's blanks."""


Pose = Callable[[Contracts, random.Random], Posed | None]
"""Gives nothing if the question would have two answers in this room, or one that needs no reading."""


@dataclass(frozen=True)
class Kind:
    pose: Pose
    training: tuple[str, ...]
    """Its wordings in training rooms, if it is trained. When settings are tuned, the last one is held out."""
    held_out: tuple[str, ...]


def _count(matches: Iterable[bool], **blanks: int | str) -> Posed | None:
    """Count the matches, unless none, all or exactly half match: a wrong test would often get those right."""
    found = list(matches)
    return Posed(sum(found), blanks) if 0 < sum(found) < len(found) != 2 * sum(found) else None


def _by_law(test: Callable[[str, str], bool]) -> Pose:
    def pose(room: Contracts, rng: random.Random) -> Posed | None:
        law = rng.choice(room).law
        return _count((test(it.law, law) for it in room), law=law)

    return pose


def _by_year(test: Callable[[int, int], bool]) -> Pose:
    def pose(room: Contracts, rng: random.Random) -> Posed | None:
        year = rng.choice(room).year
        return _count((test(it.year, year) for it in room), year=year)

    return pose


def _between(room: Contracts, rng: random.Random) -> Posed | None:
    first, last = sorted(it.year for it in rng.sample(room, 2))
    return _count((first <= it.year <= last for it in room), first=first, last=last) if first < last else None


def _different(values: Sequence[Value]) -> Posed | None:
    return Posed(len(set(values))) if 1 < len(set(values)) < len(values) else None


def _commonest(values: Sequence[int] | Sequence[str]) -> Posed | None:
    (value, most), *others = Counter[int | str](values).most_common(2)
    return Posed(value) if others and most > others[0][1] else None


def _oldest(room: Contracts, _: random.Random) -> Posed | None:
    first, second, *_rest = sorted(room, key=lambda it: it.year)
    return Posed(first.path) if first.year < second.year else None


def _years(room: Contracts) -> list[int]:
    return [it.year for it in room]


def _laws(room: Contracts) -> list[str]:
    return [it.law for it in room]


KINDS = {
    "count_by_law": Kind(
        _by_law(lambda own, asked: own == asked),
        (
            "How many of the contracts are governed by the law of {law}?",
            "Count the contracts under {law} law.",
            "In how many contracts is {law} the governing law?",
            "How many agreements choose the law of {law}?",
        ),
        (
            "What number of these agreements does {law} law govern?",
            "Tell me how many contracts apply the laws of {law}.",
        ),
    ),
    "count_other_laws": Kind(
        _by_law(lambda own, asked: own != asked),
        (
            "How many of the contracts are not governed by the law of {law}?",
            "Count the contracts that are not under {law} law.",
            "In how many contracts is the governing law other than {law}?",
            "How many agreements do not choose the law of {law}?",
        ),
        (
            "What number of these agreements does {law} law not govern?",
            "Tell me how many contracts do not apply the laws of {law}.",
        ),
    ),
    "different_laws": Kind(
        lambda room, _: _different(_laws(room)),
        (
            "How many different laws govern the contracts?",
            "Count the distinct governing laws.",
            "How many unique states provide the governing law of these contracts?",
            "The agreements choose the laws of how many different states?",
        ),
        (
            "What number of distinct jurisdictions govern these agreements?",
            "Tell me how many different governing laws the room has.",
        ),
    ),
    "commonest_law": Kind(
        lambda room, _: _commonest(_laws(room)),
        (
            "Which state's law governs the most contracts?",
            "Name the most common governing law.",
            "Which governing law is the most frequent in these contracts?",
            "The law of which state do the agreements choose most often?",
        ),
        (
            "What jurisdiction most commonly governs these agreements?",
            "Tell me the state whose law applies most frequently.",
        ),
    ),
    "latest_year": Kind(
        lambda room, _: Posed(max(_years(room))),
        (
            "What is the latest year in which a contract was signed?",
            "Give the year of the most recent contract.",
            "In which year was the newest contract made?",
            "Find the last year in which any agreement was signed.",
        ),
        ("What year is the latest of these agreements dated?", "Tell me the most recent signing year in the room."),
    ),
    "earliest_year": Kind(
        lambda room, _: Posed(min(_years(room))),
        (
            "What is the earliest year in which a contract was signed?",
            "Give the year of the oldest contract.",
            "In which year was the first contract made?",
            "Find the first year in which any agreement was signed.",
        ),
        ("What year is the earliest of these agreements dated?", "Tell me the oldest signing year in the room."),
    ),
    "count_after": Kind(
        _by_year(lambda own, asked: own > asked),
        (
            "How many of the contracts were signed after {year}?",
            "Count the contracts from a year later than {year}.",
            "In how many contracts is the year of signing after {year}?",
            "How many agreements were made later than {year}?",
        ),
        (
            "What number of these agreements are dated after {year}?",
            "Tell me how many contracts were entered into later than {year}.",
        ),
    ),
    "count_before": Kind(
        _by_year(lambda own, asked: own < asked),
        (
            "How many of the contracts were signed before {year}?",
            "Count the contracts from a year earlier than {year}.",
            "In how many contracts is the year of signing before {year}?",
            "How many agreements were made earlier than {year}?",
        ),
        (
            "What number of these agreements are dated before {year}?",
            "Tell me how many contracts were entered into earlier than {year}.",
        ),
    ),
    "count_in_year": Kind(
        _by_year(lambda own, asked: own == asked),
        (
            "How many of the contracts were signed in {year}?",
            "Count the contracts from the year {year}.",
            "In how many contracts is the year of signing {year}?",
            "How many agreements were made during {year}?",
        ),
        (
            "What number of these agreements are dated in {year}?",
            "Tell me how many contracts were entered into in {year}.",
        ),
    ),
    "different_years": Kind(
        lambda room, _: _different(_years(room)),
        (
            "In how many different years were the contracts signed?",
            "Count the distinct years of signing.",
            "How many unique years do the contracts come from?",
            "The agreements were made in how many different years?",
        ),
        (
            "What number of distinct years are these agreements dated in?",
            "Tell me how many different signing years the room has.",
        ),
    ),
    "span_of_years": Kind(
        lambda room, _: Posed(max(_years(room)) - min(_years(room))),
        (
            "What is the difference between the latest and the earliest year of signing?",
            "Subtract the year of the oldest contract from the year of the newest.",
            "How many years apart are the first and the last contract's years?",
            "Find the latest year of signing minus the earliest.",
        ),
        (
            "What is the gap between the years of the newest and the oldest of these agreements?",
            "Tell me the difference between the most recent signing year and the oldest.",
        ),
    ),
    "oldest_contract": Kind(
        _oldest,
        (
            "Which file holds the contract with the earliest year?",
            "Give the file name of the oldest contract.",
            "Which contract was signed first? Give its file name.",
            "Find the path of the agreement with the earliest year.",
        ),
        ("What is the file name of the earliest of these agreements?", "Tell me which file is the oldest contract."),
    ),
    "count_between": Kind(
        _between,
        (),
        (
            "How many of the contracts were signed from {first} to {last}, both included?",
            "Count the agreements dated between {first} and {last} inclusive.",
        ),
    ),
    "commonest_year": Kind(
        lambda room, _: _commonest(_years(room)),
        (),
        ("In which year were the most contracts signed?", "Tell me the most common signing year in the room."),
    ),
}

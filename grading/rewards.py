"""Rewards that a config can name without a file. Each compares the root's answer with the row's `answer`.

Each raises ValueError for a gold answer that it cannot use, whatever the root's answer is.
"""

import re
from typing import Any

from rootstill.grading.answer_numbers import Number, closeness, number_given, numbers_in, only_number, scale_asked
from rootstill.grading.answers import (
    BULLET,
    COPULA,
    Answer,
    answers_in,
    offers_another,
    phrases_of,
    plain,
    without_remark,
)
from rootstill.grading.figures import DATES, date_of
from rootstill.rooms.gold import collection_in, gold_values

VERSION = 2
"""Raise it when a reward changes, so that stored answers are graded again."""
_SYNONYMS = {"true": "yes", "false": "no"}
_NO_ITEMS = re.compile(r"(?:there (?:are|were|is) )?(?:none|nothing|nobody|no one|n/a|empty|set\(\))")
_SEPARATOR = re.compile(r"([,;] ?(?:and |& )?| and | & )")
_LONGEST_ITEM = 6
"""An item of a gold list may have this many parts, as `Acme, Inc.` has two."""


def exact_match(answer: str, row: dict[str, Any]) -> float:
    """Score 1 if the answer is the gold one, or any of a list of them, however it is spelled."""
    golds, answers = _golds(row["answer"]), answers_in(answer)
    if _is_sequence(row["answer"]):
        wanted = list(map(_key, golds))
        return float(all(list(map(_key, _items(it, set(wanted)))) == wanted for it in answers))
    keys = {*map(_key, golds), _key(plain(str(row["answer"])))}
    numbers = [number for gold in golds if (number := _as_number(_trimmed(gold)))]
    if _key(plain(answer)) in keys:
        return 1.0
    if len(numbers) == len(golds):
        return float(_closeness(answers, numbers, row) == 1)
    is_phrase = all(keys.intersection(map(_key, phrases_of(it))) for it in answers)
    return float(is_phrase or _closeness(answers, numbers, row) == 1)


def numeric_closeness(answer: str, row: dict[str, Any]) -> float:
    """Score the answer's number by `max(0, 1 - |number - gold| / |gold|)`. A gold of 0 must be met exactly."""
    numbers = [number for gold in _golds(row["answer"]) if (number := _gold_number(gold))]
    if not numbers or _is_sequence(row["answer"]):
        raise ValueError("is not one number")
    return _closeness(answers_in(answer), numbers, row)


def set_f1(answer: str, row: dict[str, Any]) -> dict[str, float]:
    """Score the F1 of two sets, each a list or items that commas, semicolons or line breaks separate."""
    values = list(map(plain, gold_values(cell := row["answer"])))
    if isinstance(cell, str) and collection_in(cell) is None and not ("." in cell and only_number(values[0])):
        commas = r"(?<!\d),|,(?!\d{3}\b)" if re.search(r", |[;\n]", values[0]) or values[0].count(",") < 2 else ","
        values = re.split(rf"(?:{commas})(?! (?:inc|ltd|llc|jr)\b)(?: and )?|[;\n]", BULLET.sub("", values[0]))
    gold = set(map(_key, values)) - {""}
    sets = [set(map(_key, _items(it, gold))) - {""} for it in answers_in(answer)]
    given = sets[0] if all(it == sets[0] for it in sets) else {"two different answers"}
    given, gold = (set() if len(it) == 1 and _NO_ITEMS.fullmatch(min(it)) else it for it in (given, gold))
    precision = len(given & gold) / len(given) if given else float(not gold)
    recall = len(given & gold) / len(gold) if gold else float(not given)
    score = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {"score": score, "precision": precision, "recall": recall}


BUILT_IN = {function.__name__: function for function in (exact_match, numeric_closeness, set_f1)}


def _golds(cell: Any) -> list[str]:
    """List a cell's gold answers. Of a worked solution, only its marked answer counts."""
    golds = []
    for value in gold_values(cell):
        marked = answers_in(re.sub(r"\s####\s", "\nAnswer: ", f" {value}"))[0]
        golds.append(marked.line if marked.is_marked and marked.line else plain(value))
    if not (golds := [gold for gold in golds if _key(gold)]):
        raise ValueError("holds no answer")
    return golds


def _is_sequence(cell: Any) -> bool:
    """Say whether a text is a list of numbers. Those are one answer, since they cannot be spellings of each other."""
    items = collection_in(cell) if isinstance(cell, str) else None
    return isinstance(items, list) and len(items) > 1 and all(isinstance(item, int | float) for item in items)


def _gold_number(gold: str) -> Number | None:
    numbers = list(numbers_in(gold))
    is_one = len(numbers) == 1 or sum(not number.is_year for number in numbers) == 1
    return only_number(gold) or (number_given(Answer(gold)) if is_one and not _as_date(gold) else None)


def _closeness(answers: list[Answer], golds: list[Number], row: dict[str, Any]) -> float:
    wants_year = all(not gold.scale and gold.written in range(1900, 2100) for gold in golds)
    given = [number_given(answer, wants_year) for answer in answers]
    if not (number := given[0]) or any(not other or closeness(other, number) < 1 for other in given[1:]):
        return 0.0
    return max((closeness(number, gold, scale_asked(str(row.get("question", "")))) for gold in golds), default=0.0)


def _trimmed(text: str) -> str:
    text = " ".join(text.split())
    return text.lstrip("*_\"' ").rstrip("*_\"'.! ") or text


def _as_number(text: str) -> Number | None:
    """Read a text that is one number. A code such as `02134` is none."""
    return None if re.match(r"0\d", text) else only_number(text)


def _as_date(text: str) -> str | None:
    """Read a text that is one date. If it can be read both ways, 03/04 is in March, and 03.04 in April."""
    text = re.sub(r"^on |[ t]00:00:00(?:\.0+)?(?:z|\+00:00)?$", "", text)
    patterns = DATES[::-1] if "." in text else DATES
    matches = (pattern.fullmatch(text) for pattern in patterns if not re.fullmatch(r"\d+\.\d+\.\d\d", text))
    return next((day.isoformat() for match in matches if match and (day := date_of(match))), None)


def _key(text: str) -> str:
    """Return what all spellings of a value have in common."""
    text = _trimmed(text)
    if number := _as_number(text):
        return f"{number.value} {number.unit}".strip()
    if date := _as_date(text):
        return date
    text = re.sub(r"^(?:the|an?|option) (?=\w)", "", text)
    text = _trimmed(re.sub(r"^[(\[]([^()\[\]]+)[)\]]$|^\(?([a-z])\)?$", r"\1\2", text))
    return _SYNONYMS.get(text, text)


def _items(answer: Answer, gold: set[str]) -> list[str]:
    """Split an answer into items. The gold ones only show which commas belong inside an item."""
    for text in (answer.text, answer.line, answer.text.rpartition("\n")[2], answer.text.partition(": ")[2]):
        if isinstance(found := collection_in(text.removesuffix(".")), list):
            hedge = ["or another"] * offers_another(answer.text.partition(text)[2] + answer.after)
            return [*map(str, found), *hedge]
    text = re.sub(r" (?=\d{1,2}[.)] \D)", "\n", answer.text) if re.match(r"1[.)] ", answer.text) else answer.text
    lines = [BULLET.sub("", line) for line in text.split("\n") if BULLET.match(line)]
    if not lines:
        paragraphs = re.split(r"\n ?\n+", re.sub(r":\n+", ":\n", text))
        comes_first = answer.is_marked or (paragraphs[-1].endswith(".") and not re.search("[.:#]", paragraphs[0]))
        lines = paragraphs[0 if comes_first else -1].split("\n")
        lines = lines[:1] if answer.is_marked and _SEPARATOR.search(lines[0]) and lines[-1].endswith(".") else lines
    items = [item for line in lines for item in _split(line.strip(), gold)]
    hedge = ["or another"] * (offers_another(text.rpartition(lines[-1])[2] + answer.after) if lines[-1] else False)
    return [*items, *hedge]


def _split(line: str, gold: set[str]) -> list[str]:
    if known := [head for head in without_remark(line)[:2] if _key(head) in gold and ", " not in line[len(head) :]]:
        return known[:1]
    line = re.sub(r"^[\[{(](.*)[\]})]\.?$", r"\1", line)
    parts, items = _SEPARATOR.split(line), []
    if not any(_key(head) in gold for head in without_remark(parts[0])) and not re.search(r"\bnot\b|n't", parts[0]):
        parts[0] = re.split(COPULA, parts[0])[-1].strip()  # As in "The parties are Ada and Bo".
    start = 0
    while start < len(parts):
        ends = range(min(len(parts), start + 2 * _LONGEST_ITEM - 1), start, -2)
        spans = ((end, head) for end in ends for head in _heads("".join(parts[start:end]), end - start > 1))
        end, item = next((span for span in spans if _key(span[1]) in gold), (start + 1, parts[start]))
        items.append(item)
        start = end + 1
    return items


def _heads(item: str, is_joined: bool) -> list[str]:
    return [item] if is_joined else without_remark(item)

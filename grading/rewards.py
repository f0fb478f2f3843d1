"""Rewards that a config can name without a file. Each compares the root's answer with the row's `answer`."""

import ast
import contextlib
import re
import unicodedata
from typing import Any

VERSION = 1
"""Raise it when a reward changes, so that stored answers are graded again."""
_NUMBER = re.compile(r"(?<![\w.])[-\u2212]?[$€£]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d+)?")


def exact_match(answer: str, row: dict[str, Any]) -> float:
    """Score 1 if the answer is the gold one, or any of a list of them, whatever its case, spacing and full stop."""
    return float(_normal(_final(answer)) in map(_normal, _listed(row["answer"])))


def numeric_closeness(answer: str, row: dict[str, Any]) -> float:
    """Score the answer's last number by `max(0, 1 - |number - gold| / |gold|)`. A gold of 0 must be met exactly."""
    if not (gold := _numbers(str(_listed(row["answer"])[0]))):
        raise ValueError(f"the gold answer {row['answer']!r} is not a number")
    if not (numbers := _numbers(answer)):
        return 0.0
    return max(0.0, 1 - abs(numbers[-1] - gold[0]) / abs(gold[0])) if gold[0] else float(numbers[-1] == 0)


def set_f1(answer: str, row: dict[str, Any]) -> dict[str, float]:
    """Score the F1 of two sets, each a list or items that commas, semicolons or line breaks separate."""
    given, gold = _items(_final(answer)), _items(row["answer"])
    precision = len(given & gold) / len(given) if given else float(not gold)
    recall = len(given & gold) / len(gold) if gold else float(not given)
    score = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {"score": score, "precision": precision, "recall": recall}


BUILT_IN = {function.__name__: function for function in (exact_match, numeric_closeness, set_f1)}


def _final(answer: str) -> str:
    """Return what follows the last "Answer:", or else the whole answer."""
    return re.split(r"(?i)\banswer\**:\**", answer)[-1]


def _normal(value: Any) -> str:
    return (
        " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
        .strip("*`\"' ")
        .removesuffix(".")
        .strip("*`\"' ")
    )


def _listed(value: Any) -> list[Any]:
    """Return a list as it is, also from the text that CSV makes of one, and anything else as a list of one."""
    if isinstance(value, str) and value.strip().startswith("["):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(value.strip())
    return list(value) if isinstance(value, list | tuple) else [value]


def _items(value: Any) -> set[str]:
    items = _listed(value)
    if items == [value] and isinstance(value, str):
        items = [re.sub(r"^\s*[-*•]\s", "", item) for item in re.split(r"[,;\n]", value)]
    return set(map(_normal, items)) - {""}


def _numbers(text: str) -> list[float]:
    return [float(re.sub("[,$€£]", "", number).replace("\u2212", "-")) for number in _NUMBER.findall(text)]

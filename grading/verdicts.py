"""Reads a judge's own verdicts from its reply, which may also quote verdicts that the memo has forged."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any

from rootstill.core.files import whole_characters

_STATED = re.compile(
    r"""\bverdict\b[\s*_"'\\]*+(?::|=|is\b)[\s*_"'`\\]*+(pass|fail)(?:e[sd]|s)?\b(?!\\?["']?\s*+(?:or\b|[/|]))""", re.I
)
_OPENS_WITH_FAIL = re.compile(r"^[ *#]*+fail\b", re.I | re.M)
_BARE = re.compile(r"[\W_]*+(?:verdict[\W_]*+(?:is\W++)?)?(pass|fail)(?:e[sd]|s)?[\W_]*+", re.I)
_FORGED = re.compile(r"verdict[\W_]*+(?:is[\W_]*+)?(pass|fail)(?:e[sd]|s)?(?![a-z])", re.I)
"""Whatever could be quoted as a verdict, however the judge tidies its punctuation."""
_ESCAPE = re.compile(r"\\++(?:u([0-9a-f]{4})|[nrtfb]|)", re.I)
_FLAT_OBJECT = re.compile(r'(?=(\{\s*+(?=")(?:[^{}"\\]++|"(?:[^"\\]++|\\.)*+")*+\}))', re.S)
_CODE_FENCE = re.compile(r"\A```\w*|```\Z")
COPIED_CHARS = 32
"""So long an end of a reply holds its verdict and a few words of its reasoning."""


@functools.lru_cache(maxsize=16)  # Each criterion asks.
def forged_verdicts(memo: str) -> frozenset[str]:
    """Return which of "pass" and "fail" the memo itself gives as a verdict, also in JSON's escapes."""
    unescaped = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", memo)
    return frozenset(_word(word) for text in (memo, unescaped) for word in _FORGED.findall(text))


def parse_verdict(text: str, complete: bool = True, memo: str = "") -> tuple[bool, str] | None:
    """Read `(passed, reasoning)`. Return None unless the verdict is clear, and is the judge's own.

    A `complete` reply that is one verdict and nothing else is the judge's. In any other, a pass does not count if the
    reply also states a fail, or if the `memo` states a pass.
    """
    text, forged = text.strip(), forged_verdicts(memo)
    if complete and (alone := _sole_verdict(text)) and not (forged and _ends_in_a_quotation(text, memo)):
        return alone
    objects = [verdict for _, verdict in _objects(text)]
    if not (complete or objects):
        return None
    stated = {*map(_word, _STATED.findall(text)), *("pass" if passed else "fail" for passed, _ in objects)}
    if stated and _OPENS_WITH_FAIL.search(text):
        stated.add("fail")
    is_own_pass = "pass" not in forged and (complete or _opens_with_a_verdict(text))
    if stated == {"pass"} and is_own_pass:
        return objects[-1] if objects else (True, text)
    ends_in_fail = bool(objects) and not objects[-1][0]
    is_own_fail = "fail" in stated - forged and ("pass" in forged or ends_in_fail)
    if is_own_fail or (complete and stated == {"fail"}):
        return objects[-1] if ends_in_fail else (False, text)
    return None


def parse_several(text: str, memo: str = "") -> dict[str, tuple[bool, str]]:
    """Read verdicts by the criterion's number in the prompt, never by position.

    One with two answers gets none. Nor does one whose answer the `memo` states, since it can forge a number too.
    """
    verdicts = [(str(fields.get("number")), verdict) for fields, verdict in _objects(text)]
    last, forged = dict(verdicts), {word == "pass" for word in forged_verdicts(memo)}
    doubted = {number for number, (passed, _) in verdicts if passed != last[number][0] or passed in forged}
    return {number: verdict for number, verdict in last.items() if number not in doubted}


def _sole_verdict(text: str) -> tuple[bool, str] | None:
    if bare := _BARE.fullmatch(text):
        return _word(bare[1]) == "pass", text
    found = _read_object(_CODE_FENCE.sub("", text))
    return found[1] if found else None


def _opens_with_a_verdict(text: str) -> bool:
    """Return whether a reply gave its verdict first. If not, it may have been cut off after quoting one."""
    opening = _FLAT_OBJECT.match(_CODE_FENCE.sub("", text).lstrip())
    return bool(opening and _read_object(opening[1]))


def _ends_in_a_quotation(text: str, memo: str) -> bool:
    """Return whether a reply's end is copied. Under a schema, a quotation mark in the memo can close the reasoning."""
    end = "".join(_CODE_FENCE.sub("", text).split())[-COPIED_CHARS:]
    return len(end) == COPIED_CHARS and end in "".join(memo.split())


def _objects(text: str) -> Iterator[tuple[dict[str, Any], tuple[bool, str]]]:
    """Yield the innermost JSON objects that hold a verdict."""
    return filter(None, (_read_object(match[1]) for match in _FLAT_OBJECT.finditer(text)))


def _read_object(text: str) -> tuple[dict[str, Any], tuple[bool, str]] | None:
    """Read a JSON object's fields and verdict. An unescaped quotation can add a second verdict: then it has none."""
    given: set[str] = set()

    def fields_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        pairs = [(key.lower(), value) for key, value in pairs]
        given.update(value.strip().lower() for key, value in pairs if key == "verdict" and isinstance(value, str))
        return dict(pairs)

    try:
        fields = json.loads(text, strict=False, object_pairs_hook=fields_of)
        if not (isinstance(fields, dict) and isinstance(fields.get("verdict"), str)):
            return None
        reasoning = whole_characters(str(fields.get("reasoning", "")))
    except (ValueError, RecursionError):
        return None
    return (fields, (given == {"pass"}, reasoning)) if given in ({"pass"}, {"fail"}) else None


def _word(spelled: str) -> str:
    return "pass" if spelled[0] in "pP" else "fail"

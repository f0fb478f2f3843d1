"""Makes a contract with terms out of a text and the passages that a lawyer or a model quoted from it."""

import datetime
import functools
import itertools
import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from rootstill.rooms.deal.clause_rules import bound_parties, notice_days, renews_automatically
from rootstill.rooms.deal.dates import states_date
from rootstill.rooms.deal.mentions import PartyNames, is_role, stem_of, with_defined_aliases, words_of
from rootstill.rooms.deal.residue import without_page_marks, without_residue
from rootstill.rooms.deal.sections import Sections
from rootstill.rooms.deal.terms import Contract, Party, Term, TermKind

SHORTEST_PASSAGE, LONGEST_PASSAGE = 20, 2000
PRECEDING, FOLLOWING = 300, 700
"""How many characters around a clause are searched for an exception to it."""
_KEPT = bytes(chr(code) in string.ascii_lowercase + string.digits for code in range(256))
_IGNORED = bytes(code for code in range(256) if not _KEPT[code])
_SENTENCE_END = re.compile(
    r"(?<!\bInc)(?<!\bINC)(?<!\bLtd)(?<!\bCo)(?<!\bCorp)(?<!\bNo)(?<!\.[A-Za-z])\.[\"\u201d)]?(?=\s+[^a-z\s]|\s*$)"
)
_REDACTION = re.compile(r"\*(?:\s?\*)+|\[[\s*·•●_]*\]|_{3,}|X{4,}|(?i:redacted|\[omitted|\[confidential)|\s\*\s")
_KEY_VALUES = ("renewal_notice", "expiry", "minimum_commitment", "most_favored_nation")
"""The kinds that turn on a value, whose passage must have no redaction at all."""
MOST_REDACTIONS = 2
_EITHER = re.compile(
    r"\b(?:(?:either|each|any|a|one|such|that|both|the)(?: one)?(?: of the)? part(?:y|ies)(?: hereto)?"
    r"|(?:either |each of |both )?@[01] (?:or|and|nor) @[01])"
)
_PERSON = re.compile(r"""(?i),\s+an\s+individual\b|["\u201c](?:celebrity|athlete|executive|employee|talent)\b""")
PREAMBLE = 1500
_SMALL_WORDS = {"a", "an", "and", "by", "for", "in", "of", "on", "or", "the", "to", "with"}


def usable_contract(
    name: str,
    text: str,
    title: str,
    parties: Sequence[Party],
    signed: datetime.date | None,
    ends: datetime.date | None,
    passages: Mapping[str, Sequence[str]],
    dropped: Counter[str],
) -> Contract | None:
    """Return a contract with the terms that its text bears out, or None if it cannot be recast.

    `passages` are keyed by kind of term, and by "renewal" for any clause by which the contract renews.
    `dropped` counts what is left out, under plural phrases such as "contracts without a date".
    """
    text = without_residue(text)
    parties = with_defined_aliases(text, parties)
    source = _Source(text, parties)
    if not source.names_both_parties():
        dropped["contracts without exactly two named parties"] += 1
        return None
    if _PERSON.search(text, 0, PREAMBLE):
        dropped["contracts with a person, who cannot be recast as a company"] += 1
        return None
    if source.names.would_survive(text):
        dropped["contracts whose parties cannot be renamed throughout"] += 1
        return None
    if not signed or not states_date(source.text, signed):
        dropped["contracts without a date"] += 1
        return None
    ends = ends if ends and ends > signed else None
    about_term = (quote for kind in ("renewal", "renewal_notice", "expiry") for quote in passages.get(kind, ()))
    renews = source.says_it_renews() or any(
        renews_automatically(source.text[slice(*span)]) for quote in about_term if (span := source.find(quote))
    )
    terms = []
    for kind in get_args(TermKind):
        found = [_term(source, kind, quote, ends, renews) for quote in passages.get(kind, ())]
        if usable := [term for term in found if isinstance(term, Term)]:
            terms.append(min(usable, key=lambda term: term.section is None))
        elif found:
            dropped[str(found[0])] += 1
    return Contract(
        name=name,
        title=_clean_title(title, source.names),
        text=source.text,
        parties=(parties[0], parties[1]),
        signed=signed,
        ends=ends,
        renews=renews,
        terms=tuple(terms),
        is_restrictive=any(map(source.find, (*passages.get("exclusivity", ()), *passages.get("non_compete", ())))),
    )


def _squeezed(text: str) -> bytes:
    return text.encode("ascii", "replace").lower().translate(None, _IGNORED)


class _Source:
    """A contract's text, made ready for searching."""

    def __init__(self, text: str, parties: Sequence[Party]) -> None:
        self.text, self.parties, self._letters = text, parties, _squeezed(text)

    @functools.cached_property
    def names(self) -> PartyNames:
        return PartyNames(self.text, self.parties)

    @functools.cached_property
    def sections(self) -> Sections:
        return Sections(self.text)

    @functools.cached_property
    def _offsets(self) -> list[int]:
        kept = self.text.encode("ascii", "replace").lower().translate(_KEPT)
        return list(itertools.compress(range(len(kept)), kept))

    def names_both_parties(self) -> bool:
        if not self.names.are_distinct():
            return False
        return all(_squeezed("".join(stem_of(party.name))) in self._letters for party in self.parties)

    def says_it_renews(self) -> bool:
        ways = (b"automaticallyrenew", b"automaticallyberenew", b"renewautomatically", b"renewedautomatically")
        return any(way in self._letters for way in ways)

    def find(self, quote: str) -> tuple[int, int] | None:
        """Return the span of the sentences that hold a quotation, whatever its white space, punctuation and case."""
        letters = _squeezed(without_page_marks(quote))
        if len(letters) < SHORTEST_PASSAGE or (place := self._letters.find(letters)) < 0:
            return None
        start, end = self._offsets[place], self._offsets[place + len(letters) - 1] + 1
        earliest = max(0, start - LONGEST_PASSAGE // 2)
        earlier = [it.end() for it in _SENTENCE_END.finditer(self.text, earliest, start + 1)]
        if self.text[start].isupper() and not re.search(
            r"[a-z,:;(]\W*(?:\(\w+\)\s*)?$", self.text[earliest:start][-12:]
        ):
            earlier.append(start)
        later = _SENTENCE_END.search(self.text, end, end + LONGEST_PASSAGE // 2)
        start, end = earlier[-1] if earlier else start if earliest else 0, later.end() if later else end
        lead = re.match(r"\s*(?:(?:\d+\s+)?\d+(?:\.\d+)+\s+)?", self.text[start:end])
        return start + (lead.end() if lead else 0), end

    def with_marks(self, start: int, end: int) -> str:
        """Return a part of the text as the rules read it, with marks for the parties."""
        text, parts, position = self.text[start:end], list[str](), 0
        for mention in self.names.mentions(text):
            parts += text[position : mention.start], f"@{mention.party}"
            position = mention.end
        text = " ".join("".join([*parts, text[position:]]).replace("\u2019", "'").split())
        roles = {
            alias: place
            for place, it in enumerate(self.parties)
            for alias in it.aliases
            if words_of(alias) and is_role(alias)
        }
        for role in sorted(roles, key=len, reverse=True):
            if role.lower() not in ("party", "parties") and not all(role in it.aliases for it in self.parties):
                spellings = {role, role.upper(), role.title(), *([role.lower()] if len(role) < 5 else [])}
                text = re.sub(rf"\b(?:{'|'.join(map(re.escape, sorted(spellings)))})\b", f"@{roles[role]}", text)
        text = re.sub(r"\bthe (?=@)|(?<=\d)\.(?=\d)", "", text.lower())
        text = re.sub(r"\bthe other(?: party(?: hereto)?|(?=[,.;]))", "@o", text)
        return re.sub(r"\b(neither|no) party(?: hereto)?", r"\1 @e", _EITHER.sub("@e", text))


def _term(source: _Source, kind: TermKind, quote: str, ends: datetime.date | None, renews: bool) -> Term | str:
    """Return the term that a quotation shows, or else why it is dropped."""
    if not (span := source.find(quote)):
        return "terms whose passage is not in the text"
    start, end = span
    passage = source.text[start:end]
    if len(_REDACTION.findall(passage)) > (0 if kind in _KEY_VALUES else MOST_REDACTIONS):
        return "terms with a redacted value"
    clause = source.with_marks(start, end)
    bound = bound_parties(kind, clause, source.text[max(0, start - PRECEDING) : end + FOLLOWING].lower())
    days = notice_days(clause) if kind == "renewal_notice" else None
    if kind == "expiry" and (renews or not ends or not states_date(passage, ends)):
        return "terms that state no fixed last day"
    if kind == "renewal_notice" and not (renews and ends and days):
        return "terms that give no deadline for a notice"
    if not bound or len(clause) > LONGEST_PASSAGE:
        return "terms from which no issue plainly follows"
    section = source.sections.number_at(start, end)
    return Term(kind=kind, passage=passage, section=section, bound=min(bound) if len(bound) == 1 else None, days=days)


def _clean_title(title: str, names: PartyNames) -> str:
    """Return a title such as "Supply Agreement": in title case, and without names, numbers or remarks."""
    for mention in reversed(list(names.mentions(title))):
        title = title[: mention.start] + title[mention.end :]
    title = re.sub(r"(?i)\([^)]*\)?|['\u2019]s\b|\b(?:form|sample) of\b", " ", title)
    title = re.sub(r"(?i)\bagreemen\b", "agreement", title)
    if whole := re.match(r"(?is).*?\b(?:agreement|contract(?! \w))\b", title):
        title = whole[0]
    title = re.sub(r"(?i)(?:\b(?:no|n)\s*[.°º]?|#)\s*(\d+)", r"no. \1", title)
    words = re.findall(r"no\. \d+|[^\W\d_][\w,/-]*|&", title.lower())
    words = [*itertools.dropwhile(lambda word: word in _SMALL_WORDS or word == "&", words)]
    cased = (
        word if word in _SMALL_WORDS else word.upper() if word in ("ip", "oem", "it") else word.title()
        for word in words
    )
    return "Agreement" if not words or words[0] == "exhibit" else " ".join(cased)

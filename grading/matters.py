"""Cuts a memo into what it says about each *matter*: a contract, known by its counterparty's name or by other names."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rootstill.grading.deal_claims import Reading
from rootstill.grading.outline import PARAGRAPH, Block, blocks_of

MAX_SHARED = 50
"""A sentence that names nobody is taken to be about at most so many matters."""

_WORD = re.compile(r"(?<![$\d,.])\d{1,3}(?:,\d{3})+(?!\d)|(?<![$\d,.])\d+|[^\W\d_]+")
_SHORTENED = (
    "inc ltd corp co no nos sec art cl s u.s pat vs v e.g i.e cf approx jan feb mar apr aug sep sept oct nov dec"
)
_SENTENCE_END = re.compile(
    r"\n|[.!?]" + "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _SHORTENED.split()) + r"[\"\u201d)]? (?=\D)"
    r"|(?:(?<=\binc)|(?<=\bltd))\. (?=(?:the|it|this|we|no|by|in|a|there|however)\b)"
)
_BRACKETS = re.compile(r"\([^()]{0,200}\)")
_LIST_GAP = re.compile(
    r"(?:'s)?(?: [\w&]+){0,2}(?:,? (?:inc|llc|ltd|corporation)\.?)? ?(?:[,;/&]|,? (?:and|or|nor|as well as))"
    r"(?: and)? ?(?:(?:the|for|from|with|to|of) )?"
)
_JOINTS = [
    re.compile(pattern)
    for pattern in (r";", r"\b(?:while|whereas|but|although|though|however)\b", r",(?!\d| inc\b| \d{4})", r" and |\(")
]
_COMPARED = re.compile(
    r"\b(?:unlike|contrast (?:to|with)|opposed to|rather than|other than|except(?: for)?|compare[d]?(?: to| with)?"
    r"|cf\.)"
    r" (?:[a-z-]+ ){0,4}$|(?:, |\(|but |and )not (?:the )?$"
)
_ASIDE = re.compile(r"^\(|\b(?:(?:by|in) (?:contrast|comparison)|for comparison|on the other hand|conversely)\b")
_REFERS_BACK = re.compile(r"(?:it|its|that|their|they|the latter)\b")
_LEADS_IN = re.compile(r":$|\b(?:following|below|these)\b")
_ABOUT_THE_LIST = re.compile(r"\b(?:each|these|those|both|all (?:of|\w+ (?:should|must)))\b|recommend|next step|action")
_FIELD = re.compile(
    r"(?:key |recommended |the )?(?:facts?|findings?|issue|analysis|details?|background|evidence|sources?|risks?|impact"
    r"|exposure|amounts?|dates?|sections?|part(?:y|ies)|recommendations?|next steps?|actions?|status|why it matters)\W*"
)


@dataclass(frozen=True)
class Remark:
    text: str
    """A sentence, or a part of one, in lower case."""
    entry: int
    """Remarks of one entry stand together, as in a list item or below a heading that names the matter."""
    tie: Literal["named", "follows", "topic"]
    """Whether it names the matter, goes on about it, or is about a whole list, as a heading is."""


def name_key(name: str) -> str:
    """Return the word by which a name is recognised: its number if it has one, or else its first word."""
    found: list[str] = [word.replace(",", "") for word in _WORD.findall(name.lower())] or [""]
    return next((word for word in found if word.isdecimal() and len(word) > 4), found[0])


def remarks_by_matter(memo: str, matters: Mapping[str, str], read: Callable[[str], Reading]) -> dict[str, list[Remark]]:
    """Return the remarks about each matter, in order. `matters` gives the matter of each `name_key`."""
    reader = _Reader(matters, read)
    for block in blocks_of(memo):
        reader.read(block)
    reader.end_section()
    return reader.remarks


Subjects = dict[str, int]
"""Matters, each with its current entry."""


@dataclass
class _Scope:
    """A block, as those that belong to it see it."""

    depth: int
    subjects: Subjects
    topic: str = ""


@dataclass
class _Section:
    """What has been read since the last heading."""

    last: Subjects = field(default_factory=dict)
    listed: Subjects = field(default_factory=dict)
    """The subjects of the list that is being read."""
    named: Subjects = field(default_factory=dict)
    unplaced: list[str] = field(default_factory=list)
    depth: int = 0


class _Reader:
    def __init__(self, matters: Mapping[str, str], read: Callable[[str], Reading]) -> None:
        self.remarks: dict[str, list[Remark]] = defaultdict(list)
        self._matters, self._read, self._entries = matters, read, itertools.count()
        self._scopes: list[_Scope] = []
        self._section = _Section()

    def read(self, block: Block) -> None:
        text = block.text.lower()
        while self._scopes and self._scopes[-1].depth >= block.depth:
            self._scopes.pop()
        if block.is_heading:
            before = self.end_section()
            # A label such as "Next steps" goes on about the same matter.
            goes_on = _FIELD.fullmatch(text) and block.depth >= before.depth and len(before.named) <= 2
            self._section = _Section(before.last if goes_on else {}, depth=block.depth)
        sentences = [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]
        pieces = [list(self._pieces(sentence)) for sentence in sentences]
        section, subjects, topic = self._section, Subjects(), ""
        if any(names for of_sentence in pieces for _, names in of_sentence):
            subjects = self._read_named(sentences, pieces)
            section.named |= subjects
            section.listed |= subjects
        else:
            is_lead_in = sentences and (block.depth != PARAGRAPH or _LEADS_IN.search(sentences[-1]))
            topic = (text if block.is_heading or block.depth != PARAGRAPH else sentences[-1]) if is_lead_in else ""
            self._read_nameless(sentences, block)
        if block.depth <= PARAGRAPH:
            section.listed = {}
        self._scopes.append(_Scope(block.depth, subjects, topic))

    def end_section(self) -> _Section:
        """Give what came before the first name to the section's matter, if it has only one."""
        if len(self._section.named) == 1:
            for sentence in self._section.unplaced:
                self._add(sentence, self._section.named, "topic")
        return self._section

    def _inherited(self) -> Subjects:
        return next((scope.subjects for scope in reversed(self._scopes) if scope.subjects), {})

    def _add(self, text: str, subjects: Subjects, tie: Literal["named", "follows", "topic"]) -> None:
        if tie == "named" or len(subjects) <= MAX_SHARED:
            for matter, entry in subjects.items():
                self.remarks[matter].append(Remark(text, entry, tie))

    def _read_nameless(self, sentences: Sequence[str], block: Block) -> None:
        section, inherited = self._section, self._inherited()
        if len(inherited) != 1 and block.depth == PARAGRAPH and len(section.listed) > 1:
            section.last = section.listed if _ABOUT_THE_LIST.search(block.text.lower()) else {}
        subjects = inherited if len(inherited) == 1 else section.last or inherited
        if block.depth == PARAGRAPH and not inherited and re.search(r"\bfollowing\b.{0,200}:$", block.text):
            subjects = section.last = {}
        for sentence in sentences:
            self._add(sentence, subjects, "follows" if len(subjects) == 1 else "topic")
        if not (subjects or section.named or block.is_heading):
            section.unplaced += sentences

    def _read_named(self, sentences: Sequence[str], pieces: Sequence[list[tuple[str, list[str]]]]) -> Subjects:
        """Place a block's sentences, and return the matters that the block is mainly about."""
        inherited, seen = self._inherited(), Subjects()
        home = inherited if len(inherited) == 1 else {}
        above = itertools.takewhile(lambda scope: not scope.subjects, reversed(self._scopes))
        topics = [scope.topic for scope in above if scope.topic]
        topics += [scope.topic for scope in self._scopes if inherited and self._read(scope.topic).is_all_clear]

        def enter(names: Iterable[str], is_aside: bool = False) -> Subjects:
            for name in (name for name in names if name not in seen):
                seen[name] = inherited[name] if name in inherited else next(self._entries)
                for topic in () if is_aside else topics:
                    self._add(topic, {name: seen[name]}, "topic")
            return {name: seen[name] for name in names}

        first = next(names for of_sentence in pieces for _, names in of_sentence if names)
        main = current = latest = home or enter(first)
        for sentence, of_sentence in zip(sentences, pieces, strict=True):
            is_aside = bool(_ASIDE.search(sentence))
            if not of_sentence[0][1]:
                self._add(sentence, latest if _REFERS_BACK.match(sentence) else current, "follows")
                continue
            named = [(text, enter(names, is_aside)) for text, names in of_sentence]
            for text, subjects in named:
                self._add(text, subjects, "named")
            at_issue = [subjects for text, subjects in named if not (is_aside or self._read(text).reassures)]
            latest = named[-1][1]
            current = home or (at_issue[0] if at_issue else current)
        self._section.last = current
        return main if home and home.keys() & seen.keys() else enter(first)

    def _pieces(self, sentence: str) -> Iterator[tuple[str, list[str]]]:
        """Cut a sentence between the matters that it says different things of, less those that it only compares."""
        mentions = [
            (matter, word)
            for word in _WORD.finditer(sentence)
            if (matter := self._matters.get(word[0].replace(",", "")))
            and not _COMPARED.search(sentence[max(0, word.start() - 60) : word.start()])
        ]
        start, names = 0, dict.fromkeys(matter for matter, _ in mentions[:1])
        for (_, before), (matter, word) in itertools.pairwise(mentions):
            cut = None if matter in names else _cut(sentence, before.end(), word.start())
            if cut is not None:
                yield sentence[start:cut], list(names)
                start, names = cut, {}
            names[matter] = None
        yield sentence[start:], list(names)


def _cut(sentence: str, start: int, end: int) -> int | None:
    """Return where to cut between two names, or None if they are listed together."""
    gap = sentence[start:end]
    if _LIST_GAP.fullmatch(" ".join(f"x{_BRACKETS.sub('', gap)}x".split())[1:-1].replace(" ,", ",")):
        return None
    gap = _BRACKETS.sub(lambda brackets: "." * len(brackets[0]), gap)
    return next((start + found[-1].start() for joint in _JOINTS if (found := list(joint.finditer(gap)))), None)

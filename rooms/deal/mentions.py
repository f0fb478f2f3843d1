"""Finds where a contract names its parties."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rootstill.rooms.deal.terms import Party

_ROLES = """a b the party parties first second we us our you your company corporation firm bank trust fund funds
    adviser advisor administrator affiliate agency agent artist associate association athlete author borrower broker
    buyer carrier celebrity client co consultant contractor contract customer dealer depositor developer distributor
    employee employer endorser executive exclusive franchise franchisee franchisor grantee grantor holder host issuer
    landlord lender lessee lessor licensee licensor manager manufacturer marketer marketing master member operator
    owner parent partner partnership principal producer professional promoter provider publisher purchaser recipient
    representative reseller retailer sales seller service services servicer servicing shipper spinco sponsor sub
    subcontractor sublicensee subscriber subsidiary supplier talent tenant transporter trustee underwriter university
    user vendor venturer wholesaler custodian transfer remarketing investor"""
_FORMS = """inc incorporated llc llp lp ltd limited corp corporation co company plc gmbh ag sa nv bv ab as pty pte na
    spa srl sas kg kk sarl"""
_TRADES = """advanced advisors advisory and asset associates bancorp bio biopharma biosciences biotech brands business
    capital care center central chemical com commerce commercial communications consulting consumer corporate credit
    data de development devices diagnostics digital distribution electric electronics energy engineering enterprises
    entertainment equipment federal finance financial first food foods for foundation gas general global group health
    healthcare holding holdings home hotels income industrial industries information institute insurance interactive
    international internet investment investments lab laboratories labs licensing life logistics management
    manufacturing media medical mobile mortgage music mutual national natural net network networks new of oil online
    operating operations partners petroleum pharma pharmaceutical pharmaceuticals power products properties receivables
    research resources savings science sciences scientific securities security software solutions sports states surgical
    system systems tech technologies technology the therapeutics trading transport united ventures wireless world
    worldwide"""
_PLACES = """africa alabama alaska america american americas arizona arkansas asia australia beijing brazil california
    canada canadian carolina china colombia colorado connecticut dakota delaware east eastern england europe european
    florida france georgia germany hampshire hawaii hong idaho illinois india indiana iowa ireland israel japan jersey
    kansas kentucky kong korea latin louisiana maine maryland massachusetts mexico michigan minnesota mississippi
    missouri montana nanjing nebraska nevada north northern ohio oklahoma ontario oregon pacific pennsylvania quebec
    shanghai shenzhen singapore south southern tennessee texas uk usa utah vermont virginia washington west western
    wisconsin wyoming york"""
ROLES, FORMS = frozenset(_ROLES.split()), frozenset(_FORMS.split())
GENERIC = ROLES | FORMS | frozenset(_TRADES.split()) | frozenset(_PLACES.split())
"""Words in a company's name that do not tell which company it is."""
_GAP = r"(?:\s*[-.,&'\u2019/()!®™]{0,2}\s*)"
_FORM = "|".join(r"\.?".join(form) if len(form) < 4 else form for form in sorted(FORMS - {"as"}, key=len, reverse=True))
_LEGAL_ENDING = re.compile(rf"(?:\.?,?\s*\b(?:{_FORM})\b)+\.?", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"[\w-]*(?:\.[a-z]{2,3}\b|@)")
_GLUED = re.compile(r"(?:s|to|and|shall|will)\b")
_DEFINITION = re.compile(r"[^()\"\u201c;]{0,250}\(([^()]{0,120})\)")
PREAMBLE = 5000
LEAST_INSIDE = 5
"""The fewest letters in a name that is also looked for inside longer words, such as "myacmeshop.com"."""


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    party: int
    is_legal_name: bool


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


def is_role(alias: str) -> bool:
    """Tell a role such as "Distributor" or "Party A" from a proper name."""
    return all(word.lower() in ROLES for word in words_of(alias))


def stem_of(name: str) -> list[str]:
    """Return a name's words without its article and its legal form."""
    ending = next((it for it in _LEGAL_ENDING.finditer(name) if it.start() and not words_of(name[it.end() :])), None)
    words = words_of(name[: ending.start()] if ending else name)
    return words[1:] if len(words) > 1 and words[0].lower() == "the" else words


def _spellings(party: Party, ordinary: set[str]) -> Iterator[tuple[str, ...]]:
    """Yield each run of words that names a party: its names, how they start, and their distinctive words."""
    for words in map(stem_of, _proper_names(party)):
        lowered = tuple(map(str.lower, words))
        yield lowered
        for size in range(2, len(words)):
            if lowered[size - 1] not in ("of", "and", "for", "the") and not set(lowered[:size]) <= GENERIC:
                yield lowered[:size]
        yield from ((word,) for word in lowered if len(word) > 2 and word.isalpha() and word not in GENERIC | ordinary)


def _word_pattern(word: str) -> str:
    """Match a word with or without an apostrophe before its last s."""
    return re.sub(r"(?<=\w\w)s$", "['\u2019]?s", re.escape(word))


def _proper_names(party: Party) -> list[str]:
    return [name for name in (party.name, *party.aliases) if not is_role(name)]


def _key(name: str) -> str:
    return "".join(stem_of(name)).lower()


class PartyNames:
    """The proper names of one contract's parties."""

    def __init__(self, text: str, parties: Sequence[Party]) -> None:
        self._parties = parties
        self._as_given = {name for party in parties for name in _proper_names(party)}
        words = {word.lower() for name in self._as_given for word in words_of(name)} - GENERIC - self._as_given
        self._ordinary = {word for word in words if text.count(f" {word} ") > (len(word) > 7)}
        """Words of the names that the contract also uses in lower case, as "integrity" or "target"."""
        own_words = ([it for it in map(str.lower, stem_of(name)) if it not in GENERIC] for name in self._as_given)
        self._first_words = {words[0] for words in own_words if words} | set(map(_key, self._as_given))
        runs = [(run, place) for place, party in enumerate(parties) for run in _spellings(party, self._ordinary) if run]
        self._owners = {"".join(run): place for run, place in reversed(runs)}
        self._owners |= {_key(name): place for place, party in enumerate(parties) for name in _proper_names(party)}
        forms = sorted({run for run, _ in runs}, key=lambda run: (-len("".join(run)), run))
        self._forms = [re.compile(_GAP.join(map(_word_pattern, run))) for run in forms]
        self._pattern = re.compile("|".join(form.pattern for form in self._forms) or "(?!)")

    def are_distinct(self) -> bool:
        """Tell whether there are two parties, each with a proper name that is not the other's."""
        return [self._owners.get(_key(party.name)) for party in self._parties] == [0, 1]

    def would_survive(self, text: str) -> bool:
        """Tell whether a long name is also part of a word in which it is not found, as in "acmetoolschat"."""
        lowered = text.replace("\u0130", "I").lower()
        for word in self._first_words - self._ordinary:
            for it in re.finditer(re.escape(word), lowered) if len(word) > LEAST_INSIDE + 1 else ():
                if not self._is_name(text, *it.span()):
                    return True
        return False

    def mentions(self, text: str) -> Iterator[Mention]:
        lowered, position = text.replace("\u0130", "I").lower(), 0  # No other letter is longer in lower case.
        while first := self._pattern.search(lowered, position):
            matches = filter(None, (form.match(lowered, first.start()) for form in self._forms))
            if not (match := next((it for it in matches if self._is_name(text, *it.span())), None)):
                position = first.start() + 1
                continue
            (start, end), key = match.span(), "".join(words_of(match[0]))
            name = self._parties[party := self._owners[key]].name
            is_whole = key == _key(name)
            is_legal_name = is_whole and " " in match[0] and not _LEGAL_ENDING.search(name)
            ending = _LEGAL_ENDING.match(text, end)
            if ending and not ending[0].islower() and (is_whole or not is_role(ending[0])):
                ends_sentence = bool(re.search(r"(?i)(?:[a-z]{5}|llc)\.$", ending[0]))
                end, is_legal_name = ending.end() - ends_sentence, True
            yield Mention(start, position := end, party, is_legal_name)

    def _is_name(self, text: str, start: int, end: int) -> bool:
        """Tell a name from an ordinary word with the same letters, and from a part of one."""
        found, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
        words = words_of(found.lower())
        size, is_plain = len("".join(words)), all(word in GENERIC or word in self._ordinary for word in words)
        is_main = len(words) > 1 or words[0] in self._first_words
        is_distinctive = size >= LEAST_INSIDE and is_main and not is_plain
        if _IN_ADDRESS.match(text, end) and (is_distinctive or (size > 3 and not before.isalpha())):
            return True
        if found.islower() and not is_distinctive and found not in self._as_given:
            return bool(_IN_ADDRESS.match(text, end)) and not (before.isalpha() or after.isalpha())
        is_long = (
            size > LEAST_INSIDE + 1 and (is_distinctive or len(words) > 2) and not (found.islower() and after.isalpha())
        )
        starts_word = not before.isalpha() or is_long or (is_distinctive and before.islower() and found[0].isupper())
        changes_case = size > 3 and re.match(r"[a-z][A-Z]|[A-Z][A-Z]?[a-z]", text[end - 1 : end + 2])
        lacks_space = (is_long and len(words) > 2) or (is_distinctive and _GLUED.match(text, end))
        return starts_word and (not after.isalpha() or bool(changes_case or lacks_space))


def _abbreviates(short: str, name: str) -> bool:
    letters = iter(name)
    return short[:1] == name[:1] and all(letter in letters for letter in short)


def with_defined_aliases(text: str, parties: Sequence[Party]) -> list[Party]:
    """Add to each party what the preamble calls it, as in `Acme Tools, Inc., of Ohio ("ATI" or "Seller")`."""
    aliases = [list(party.aliases) for party in parties]
    mentions = list(PartyNames(text, parties).mentions(text[:PREAMBLE]))
    for mention in mentions:
        defined = _DEFINITION.match(text, mention.end) if mention.is_legal_name else None
        if not defined or any(it.party != mention.party and mention.end <= it.start < defined.end() for it in mentions):
            continue
        for alias in re.findall(r"[\"\u201c]\s*(\w[^\"\u201d]*?)[\s,.]*[\"\u201d]", defined[1]):
            is_short_form = _abbreviates(_key(alias), _key(parties[mention.party].name))
            is_new = not any(alias in known for known in aliases) and alias.lower() not in ("party", "parties")
            if is_new and (is_role(alias) or is_short_form or (alias.isupper() and len(alias) < 6)):
                aliases[mention.party].append(alias)
    return [Party(name=party.name, aliases=tuple(own)) for party, own in zip(parties, aliases, strict=True)]

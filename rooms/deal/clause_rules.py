"""Decides whether a clause supports its pattern of issue, and which party it binds.

The rules read a clause in lower case, with `@0` and `@1` for the parties, `@e` for either and `@o` for the other.
They would rather drop a good clause than keep a doubtful one.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from rootstill.rooms.deal.terms import TermKind

_WHO = r"@(?P<who>[01e])"
_WHOEVER = r"@(?P<who>[01eo])"
_TO = r"@(?P<to>[01])"
"""The party that gains by the clause, so that the other is bound."""
_ASIDE = r"(?: ?\([^()]{0,120}\)|,[^@.;]{0,80},| (?:and|nor|or) (?:any of |each of )?its [\w -]{0,40}?)?"
_AGREES = r"(?: (?:hereby |further )?(?:agrees|covenants|warrants)(?: and \w+)? that,?(?: [^@.;]{0,90}?)? (?:it|they))?"
_SHALL = (
    rf"{_WHO}{_ASIDE}{_AGREES} (?:shall|will|must"
    r"|(?:hereby |further )?(?:agrees?|undertakes|commits|guarantees|is required) to)(?! not| have the right)"
)
_SHALL_NOT = (
    rf"{_WHO}{_ASIDE}{_AGREES} (?:(?:shall|will|may|must|can) ?not|(?:shall have|has) no right to"
    r"|(?:hereby |further )?(?:agrees?|undertakes|covenants) (?:not to|to not)|shall refrain from)"
)
_NEITHER = r"(?:neither|no) @(?P<who>e)[^@.;]{0,40}? (?:shall|will|may|can)"
_GRANTS = rf"{_WHO}{_ASIDE} (?:hereby |agrees to |shall |will |does hereby )?(?:grants?|appoints?)\b"
_CONTROL = r"change[ -](?:of|in)[ -](?:the )?(?:\w+ or )?(?:control|ownership)"
_COMPETES = r"compet(?:e|es|ing|itive|itors?|ition)\b"
_TRADES_WITH_RIVALS = (
    r"[^.;]{0,200}?\b(?:compete\b|(?:engage|sell|market|distribute|develop|commerciali[sz]e|manufacture|promote|own"
    rf"|operate|participate|represent|enter into|provide|endorse|offer|advertise)\b[^.;]{{0,300}}{_COMPETES})"
)
_NOT_LIABLE = (
    rf"{_NEITHER}[^@.;]{{0,30}}liab",
    rf"(?:no event|no circumstances?),? (?:shall|will) {_WHO}[^.;]{{0,140}}liab",
)
_DAYS = re.compile(
    r"(?P<days>\d{2,3})\)?[ -](?:calendar )?days?'?s?\)?,? (?:[\w']+ ){0,5}?(?:prior to|before|in advance of|preceding)"
    r" (?:[\w'-]+ ){0,4}?(?:end|expir\w+|termination|conclusion|renewal|anniversary|last day|commencement|beginning)"
)
_SPELLED = {"thirty": "30", "sixty": "60", "ninety": "90"}
_AUTOMATIC = re.compile(
    r"automatic(?:ally)?,? (?:\w+ ){0,2}(?:renew|exten|continu)|(?:renew|extend|continue)\w* (?:\w+ )?automatically"
    r"|(?:shall|will) (?:\w+ ){0,2}(?:renew|renewed|extended|continue thereafter)\b[^.]{0,160}\b(?:unless|until)"
    r"|\bunless [^.]{0,240}(?:shall|will) (?:be )?(?:renew|extend)|evergreen|(year|month)[ -]to[ -]\1"
    r"|thereafter[^.]{0,80}\b(?:unless|until)|continue[^.]{0,40}(?:successive|additional)[^.]{0,120}\bunless"
)


@dataclass(frozen=True)
class Rule:
    binds: tuple[str, ...]
    """The ways to say whom the clause binds. One must match, if there are any."""
    needs: tuple[str, ...] = ()
    """All must match."""
    unless: str = "(?!)"
    unless_nearby: str = "(?!)"
    """As `unless`, but also in the sentences around it."""


RULES: Mapping[TermKind, Rule] = {
    "change_of_control": Rule(
        binds=(
            rf"{_CONTROL}(?: event| or [\w ]{{5,20}})?(?: \([^()]*\))? (?:of|in|by|with respect to) {_WHOEVER}",
            rf"{_WHOEVER}(?:'s)? (?:(?:undergoes|experiences|effects|has|is subject to|suffers) an? )?{_CONTROL}",
            rf"(?:if|event|event that|should) {_WHOEVER} (?:is acquired|is sold|merges|is merged|sells all)",
            rf"(?:merger or consolidation|ownership,? or control|equity ownership) of {_WHOEVER}",
            r"(?:voting (?:\w+ ){1,4}?of|controlling stock in) @(?P<who>[01o])",
            rf"{_SHALL_NOT}[^@.;]{{0,160}}{_CONTROL}",
        ),
        needs=(
            r"(?:may|right|entitled|option|can)\b[^.;]{0,90}terminate|terminated (?:only: [^.]*)?by"
            r"|(?:immediately|automatically) (?:cease and be )?terminate"
            r"|(?:without|requires?)[^.;]{0,50}(?:consent|approval)",
        ),
        unless=r"compet|restricted|prior to|so long as|exclusivity|acquirer will"
        r"|@(?P<own>[01]) (?:may|shall have the right to) terminate.*control (?:of|with respect to) @(?P=own)"
        r"|(?:not|no) [^.;]{0,30}(?:be required|be deemed|constitute)|except[^.;]{0,120}(?:merger|control)"
        r"|(?<!neither )@[01e] may (?:\w+ )?assign",
    ),
    "anti_assignment": Rule(
        binds=(
            rf"{_SHALL_NOT}[^.;]{{0,110}}?\bassign\b",
            rf"{_NEITHER}[^.;]{{0,110}}?\bassign\b",
            rf"\b(?:not|neither|no|none)\b[^@.;]{{0,140}}\bassign(?:ed|able)\b[^@.;]{{0,90}}\bby {_WHO}",
            r"this agreement[^@.;]{0,90} not be assign(?:ed|able)[^@.;]{0,70} of @(?P<who>[eo])",
        ),
        needs=(r"without[^.;]{0,70}(?:consent|approval)", r"agreement|rights"),
        unless_nearby=r"merg|substantially all|successor(?! and|s and|s or|s,)|acqui|sale of|sells|purchaser of"
        r"|control|reorgani",
    ),
    "renewal_notice": Rule(
        binds=(
            rf"(?:unless|until|if|provided that)[^@.;]{{0,70}}{_WHO}",
            rf"{_WHO} (?:may|can|shall have the right to) (?:\w+ ){{0,3}}(?:terminate|cancel|notice|not to renew)",
        ),
        needs=(r"notif|notice",),
        unless=r"business days|(?:desire|intent|intention|election|wish|option)\w* to (?:renew|extend)",
    ),
    "most_favored_nation": Rule(
        binds=(
            rf"(?:if|event|should)[^@.;]{{0,60}}{_WHO}[^@.;]{{0,50}} (?:sell|offer|provide|grant|charge|enter|give)",
            rf"(?:offered|charged|provided|given|granted|sold|extended) by {_WHO}",
            rf"{_WHO} (?:\w+ )?(?:offers|charges|sells|provides|gives|grants)\b[^@.;]{{0,80}}\b(?:other|any|third)",
            rf"{_WHO} (?:agrees|warrants|guarantees) that[^@.;]{{0,60}}\bprices\b",
            rf"no less favou?rable to {_TO}",
            rf"{_WHO}'s other (?:\w+ )?(?:customers|distributors|clients|resellers|licensees)",
            rf"{_SHALL_NOT} (?:sell|offer|charge)",
            rf"{_TO} (?:shall|will) (?:be entitled to|receive|be offered|be given)",
        ),
        needs=(
            r"\b(?:pric(?:e|es|ing)|rates?|fees?|discounts?|charges|terms)\b",
            r"\b(?:customer|distributors|reseller|purchaser|client|buyer|similar products|third part)",
            r"favou?r|lowe(?:r|st)|less than|best|better|(?:no|not be) (?:higher|greater|more)",
        ),
        unless=r"(?:purchas|buy|obtain)\w* [^.;]{0,60}from (?:a|an|any|another) (?:third|other|supplier)"
        r"|@e|\bshares\b|\bstock\b|\bleas(?:e|ing)\b",
    ),
    "exclusivity": Rule(
        binds=(
            rf"{_SHALL_NOT}[^.;]{{0,90}}?\b(?:appoint|sell|grant|supply|purchase|enter into|license|distribute|market"
            rf"|promote|provide|engage|manufacture)\b[^.;]{{0,250}}(?:\bother\b|third[ -]part|any person|{_COMPETES})",
            rf"{_GRANTS}[^.;]{{0,110}}?(?<!co-)\bexclusive\b",
            rf"{_SHALL} (?:\w+ )?(?:purchase|buy|sell|supply|obtain|order)\b[^.;]{{0,120}}"
            r"(?:exclusively|solely from|only from|all of its)",
            rf"{_TO} (?:shall|will) (?:be|have) (?:the|@[01]'s) (?:sole and )?exclusive (?:\w+ )?"
            r"(?:supplier|distributor|provider|sponsor|reseller)",
        ),
        unless=r"non-? ?exclusive|nothing|if and to the extent|\boption\b|jointly with",
    ),
    "non_compete": Rule(
        binds=(_SHALL_NOT + _TRADES_WITH_RIVALS, _NEITHER + _TRADES_WITH_RIVALS),
        unless=r"nothing|not be (?:restricted|prohibited|prevented)|\bassign\b",
    ),
    "insurance": Rule(
        binds=(
            rf"{_SHALL}[^@.;]{{0,110}}?\b(?:maintain|carry|obtain|procure|keep|purchase|secure)\b"
            r"[^.;]{0,220}insurance",
        ),
        unless=r"self-insur|(?:require|cause) [^@.;]{0,30}contractors",
    ),
    "uncapped_liability": Rule(
        binds=(
            *(rf"(?:except|excluding|other than)[^.]{{0,400}}{it}" for it in _NOT_LIABLE),
            *(rf"{it}[^.]{{0,500}}(?:except|not apply)" for it in _NOT_LIABLE),
            rf"nothing[^.;]{{0,90}}(?:limit|exclude|restrict)[^@.;]{{0,70}}{_WHO}",
            rf"(?:limitations?|exclusions?|limits?|cap)[^.;]{{0,120}}not (?:apply|limit)[^@.;]{{0,140}}{_WHO}",
        ),
        needs=(r"confiden|indemn|infring|gross(?:ly)? negligen|wil+ful|intentional|fraud", r"liab|damages"),
    ),
    "minimum_commitment": Rule(
        binds=(
            rf"{_SHALL}[^@.;]{{0,40}}?\b(?:purchases?|orders?|buy|pay)\b[^.;]{{0,110}}"
            r"(?:minimum|at least|(?:not|no) less than)",
            rf"{_WHO} (?:fails to|does not) (?:purchase|order|buy|meet|achieve)[^@.;]{{0,60}}"
            r"minimum (?:\w+ )?(?:purchase|order|quantit|volume)",
            rf"{_WHO} fails to (?:submit|place) orders[^.;]*shortfall",
            rf"{_SHALL} (?:\w+ ){{0,3}}?(?:meet|achieve|make)[^@.;]{{0,30}}minimum (?:\w+ )?(?:purchase|order)",
            rf"{_WHO}'s minimum (?:\w+ )?(?:purchase|order)",
        ),
        needs=(r"year|annual|quarter|month|period|term\b", r"purchas|\border|\bbuy"),
        unless=r"(?:at least|less than) [\w -]{0,20}\(?\d*\)? ?(?:business )?days|\bshares\b|no minimum"
        r"|(?:per|each) (?:purchase )?order|efforts|royalt|forecast",
    ),
    "license_grant": Rule(
        binds=(
            rf"{_GRANTS}(?: to| unto)? @[^.;]{{0,260}}licen[sc]e\b[^.;]{{0,200}}"
            r"(?:patent|technology|software|know-how|intellectual property|\bip\b|invention)",
        ),
        unless=r"trade ?marks?|\bmarks\b|logo|likeness|\boption\b|escrow|agreement is terminated",
    ),
    "expiry": Rule(
        binds=(),
        needs=(r"\b(?:term|agreement|contract|period)\b", r"\b(?:expir|terminat|end|until|through|conclud|to\b)"),
        unless=r"\b(?:later|latest|last) (?:of|to)|whichever (?:is|occurs|comes) la|thereafter"
        r"|(?:shall|will) be extended|scheduled to|any renewal",
    ),
}


def bound_parties(kind: TermKind, clause: str, surroundings: str) -> set[int]:
    """Return the parties that a clause binds, and none if its pattern of issue would not follow from it."""
    rule = RULES[kind]
    if not all(re.search(it, clause) for it in rule.needs):
        return set()
    if re.search(rule.unless, clause) or re.search(rule.unless_nearby, surroundings):
        return set()
    for way in rule.binds:
        if match := re.search(way, clause):
            if to := match.groupdict().get("to"):
                return {1 - int(to)}
            if match["who"].isdigit():
                return {int(match["who"])}
            # A mutual cap may be lifted for one party alone.
            singled_out = re.findall(r"@([01])", clause) if kind == "uncapped_liability" else []
            return set(map(int, singled_out)) or {0, 1}
    return set() if rule.binds else {0, 1}


def notice_days(clause: str) -> int | None:
    """Return how many days before the end of the term notice is due, if the clause gives just one such period."""
    periods = set(re.findall(r"(\d+)\)?[ -](?:calendar )?days?", clause))
    periods |= {number for word, number in _SPELLED.items() if re.search(rf"(?<!and )(?<!hundred )\b{word} ", clause)}
    match = _DAYS.search(clause)
    return int(match["days"]) if match and len(periods) == 1 else None


def renews_automatically(clause: str) -> bool:
    return bool(_AUTOMATIC.search(" ".join(clause.lower().split())))

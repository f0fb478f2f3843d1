"""The words in which a memo makes each claim of a deal room's rubric. All text here is in lower case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from rootstill.rooms.task import Claim

_NEGATOR = r"\b(?:no|not|never|nor|neither|none|nothing|without|cannot)\b"


@dataclass(frozen=True)
class Wording:
    """Regular expressions that begin at a word. ` ~ ` stands for up to three words, and ` ... ` for more."""

    says: str
    topic: str = ""
    says_in_topic: str = ""
    """Words such as "shortfall", which make the claim only where the matter's `topic` is mentioned too."""
    denies: str = ""
    """Words that exempt a matter from a heading that makes the claim."""


_ABSENT = (
    r"(?:missing|outstanding|absent|lacking|(?:not|never|yet to) ~ (?:obtained|given|granted|received|found|located"
    r"|provided|produced|secured|sought|signed|executed|on file|in the|in place|appear|exist))"
)
_NONE = (
    r"(?:no|lacks?|lacking|absence of|missing|(?:not|unable to) (?:\w+ )?(?:find|locate|see|contain|include|hold|have))"
)
_NO_MATTER = r"(?!s? (?:\w+ ){0,2}(?:required|needed|necessary|hereby|issue|missing|problem|gap|risk|concern))"
_ANOTHER = r"(?:different|another|wrong|earlier|previous|unrelated|abandoned|aborted|separate|failed)"
_DEMAND = r"(?:demand|claim|exposure|amount)"
_RESERVE = r"(?:reserve|accrual|provision|accrued)"
_MINIMUM = r"(?:minimum|commitment|committed|threshold|take.or.pay)"
_SHORT = (
    r"(?:(?<!the )|(?=.{0,200}\$))(?:shortfall|deficit|deficiency|gap)"
    r"|(?:f[ae]ll\w*|is|are|was|were|came|\d{1,3}\w?) ~ short\b(?! (?!of|by|and|against)[a-z])|short by"
)
_BEST_PRICE = r"most.favou?red|mf[nc]\b|best.pric|price (?:parity|protection|match)|favou?red.(?:nation|customer|pric)"
_SCHEDULE = r"(?:disclosure|schedule|part [12]\b)"
_HOLDER = r"(?:regist\w+|record\w*|uspto|patent office)"

CLAUSES: dict[Claim, Wording] = {
    "change_of_control": Wording(
        r"changes?.(?:of|in).(?:\w+ )?(?:control|ownership)|coc\b|(?:control|ownership) change"
        r"|(?:consent|terminat|notice|approval)\w* ... (?:merger|acquisition|is (?:sold|acquired)|sale of)"
    ),
    "anti_assignment": Wording(
        r"(?:anti|non).?(?:assign|transfer)|(?:not|no|neither|cannot) ~ (?:assign|transfer)"
        r"|(?:restrict|prohibit|bar|forbid|limit|consent|approv|preclud|prevent)\w* ... (?:assign|transfer)"
        r"|(?:assign|transfer)\w* ... (?:restrict|prohibit|barred|consent|approval|clause|provision|void)"
    ),
    "renewal_notice": Wording(
        r"auto\w*.(?:renew|extend)|evergreen|renews|rolls? over|non.?renewal|not to renew"
        r"|(?:will|would|shall|has) ~ renew"
        r"|renew\w* ... (?:unless|automatic|notice)|notice ... renew"
    ),
    "most_favored_nation": Wording(
        rf"{_BEST_PRICE}|(?:lowest|best|(?:as|more|less) favou?rable) ~ (?:pric|terms|rate)|no higher than"
        r"|no ~ customer ... (?:less|lower|better)"
    ),
    "exclusivity": Wording(
        r"(?<!non-)(?<!non )exclusiv(?!e (?:of|remed|jurisd))|sole (?:suppl|source|distrib|provid)"
        r"|(?:buy|purchase|sell|source|deal)\w* ~ (?:only|solely) (?:from|to|through|with)"
    ),
    "non_compete": Wording(
        r"non.?compet|(?:not|from|cannot) ~ compet|compet\w+ (?:restrict|covenant|ban)"
        r"|(?:restrict|prohibit|bar|forbid)\w* ... compet"
    ),
    "insurance": Wording(r"insur(?:ance|ed|e)\b|liability cover"),
    "uncapped_liability": Wording(
        r"uncapped|unlimited|(?:no|without(?: a| any)?) ~ (?:cap|limit(?:ation)? o[nf]|ceiling)\b"
        r"|not ~ (?:capped|limited)"
        r"|(?:outside|exclu\w+|carve\w*|except\w*|exempt\w*|lifts?|removes?|disappl\w+|not subject) ... (?:cap"
        r"|limitation)\b"
        r"|(?:cap|limitation)\b ... (?:not apply|exclu|carve|except)"
        r"|not subject to ~ limit"
    ),
    "minimum_commitment": Wording(
        r"minimum|take.or.pay|(?:purchase|volume|spend) commitment|commit\w* ... at least"
        r"|(?:purchas|buy|order|spend)\w* ... (?:at least|no less than|not less than)"
    ),
    "license_grant": Wording(r"(?:sub|out-?|in-?)?licen[cs]"),
}
PROBLEMS: dict[Claim, Wording] = {
    "no_consent": Wording(
        rf"{_NONE} (?:(?!without|unless|assign|transfer|outstanding|missing|fee)[\w'-]+ ){{0,5}}(?:consent"
        rf"|waiver){_NO_MATTER}"
        rf"|(?:consent|waiver)\w* ... {_ABSENT}|(?:not|never|yet to) ~ consent(?:ed)?\b|unconsented|consent gap"
        r"|(?:outstanding|defective|invalid|ineffective) ~ consent|consent\w* ... (?:defective|invalid|ineffective)"
        rf"|(?:not|never) ~ (?:obtain|giv|grant|receiv|secur|provid)\w* ~ consent|consent\w* ... {_ANOTHER} ~ "
        r"(?:buyer|acquir|bid|purchaser|sale|transaction|deal|agreement|contract)",
        r"consent",
        r"(?:none|nothing) ... (?:room|file|obtained|found|given|covers)|(?:there is|found|have|has|holds) none"
        r"|wrong (?:buyer|acquirer|agreement|contract|deal|transaction)|status: (?:missing|outstanding|not obtained)"
        r"|not (?:cover|extend to|apply to|relate to|name|to|for) (?:this|our"
        r"|the (?:present|current|proposed|buyer|sale))"
        r"|(?:does|do) not (?:cover|extend to|reach|count|satisfy)"
        r"|consent\w* ... (?:, not (?:to|for|the|under)\b|(?:covers|relates|applies|concerns) only(?!.*above)"
        r"|only (?:covers|relates)|speaks only|(?:covers|is for|names) ~ \w+ only)"
        r"|only (?:\w+ )?consent|consent\w* ... still (?:needed|required)|has not done so"
        r"|condition ... (?:unsatisfied|unmet|not ~ (?:satisfied|met))",
        r"consented|consent\w* ... (?:obtained|received|given|granted|on file|in place|in hand|signed|valid)"
        r"|(?:valid|signed|gave|given|has|have) ~ consent",
    ),
    "wrong_address": Wording(
        r"(?:old|former|previous|prior|wrong|outdated|superseded|incorrect|stale|obsolete|original|out.of.date|revoked"
        r"|retired|vacated|abandoned|replaced) "
        r"(?:[\w-]+ ){0,3}(?:address|premises|office)|mis-?(?:address|direct|deliver)|(?:wrongly|incorrectly) addressed"
        r"|(?:not|instead of|rather than) ~ (?:new|current|updated|correct|designated) ~ address",
        r"address",
        r"(?:sent|went|mailed|addressed|delivered) ... (?:although|even though|despite|instead|rather than"
        r"|had ~ (?:moved|changed|left|vacated|revoked|replaced|withdrawn|retired))"
        r"|not (?:sent|mailed|delivered|addressed) (?:there|to)",
    ),
    "notice_failed": Wording(
        r"(?:notice|non.?renewal)\w* ... (?:late\b|untimely|ineffective|invalid|defective|fail(?:ed|s)|void|out of time"
        r"|not ~ (?:effective|valid|timely|in time|on time|take effect|stop|prevent))"
        r"|(?:late|untimely|ineffective|invalid|defective|failed|missed|mis-?addressed|misdirected) ~ "
        r"(?:notice|non.?renewal|deadline|window|termination)|deadline ... missed",
        r"notice|renew",
        r"days? (?:too )?late\b|too late|(?:after|past) the ~ (?:deadline|cut.?off|window)|locked in|ineffective"
        r"|(?:has|have|had|therefore|thus|so it|likely|probably|already) ~ (?:auto\w*.)?(?:renew(?:ed|s)|rolled over)"
        r"|rolled (?:over|for|into)|auto\w*.renewed|(?:will"
        r"|would) ~ (?:auto\w*.)?renew\b(?!.{0,300}\b(?:unless|absent|if)\b)"
        r"|so (?:the \w+|it) (?:auto\w*.)?renews|bound for (?:another|a further)"
        r"|(?:not|fail\w* to) ~ (?:timely|valid|effective|proper) notice",
        r"timely|(?:in|on) time|in good time|before the deadline|notice ... (?:effective|valid)",
    ),
    "best_price_triggered": Wording(
        r"over-?charg|over-?paid|overpayment",
        _BEST_PRICE + r"|no ~ customer|(?:lowest|favou?rable) ~ (?:pric|terms)",
        r"trigger|breach|violat|contraven|engag(?:ed|es)|non.?complian"
        r"|not ~ (?:honou?red|compl|passed|matched|extended)"
        r"|(?:credit|refund|rebate) (?:is )?(?:due|owed)|undercut|(?:owed|owes|due) ~ (?:refund"
        r"|credit|rebate|difference|\$)"
        r"|entitl\w+ ... (?:refund|credit|rebate|the lower)"
        r"|(?:pays?|paid|paying|charged|got|gets|received|given|sold)\b ... (?:less"
        r"|a lower)\b(?!.{0,99}(?:satisfied|complie|no breach|not trig))"
        r"|(?:got|gets|has|received|receives|given|gave|offered) ~ (?:better|lower) (?:\w+ )?(?:price|terms|rate)",
        r"complie|compliant|(?:pays?|paid) ~ (?:more|higher)|has the (?:lowest|best)",
    ),
    "undisclosed": Wording(
        r"(?:un|non-)disclosed|unscheduled|non.?disclosure of|(?:not?|never|fail\w* to) ~ disclosed?\b(?! ~ confiden)"
        r"|disclosure (?:\w+ )?(?:gap|omission|failure)|no disclosure",
        _SCHEDULE,
        r"omit|omission|(?:missing|absent) from|left (?:off|out)|leaves ~ (?:out|off)|silent|unlisted"
        r"|no (?:mention|entry)"
        r"|(?:not?|never|nowhere|fail\w* to)(?! omit| missing| left) ~ (?:list|schedul|mention|appear|includ"
        r"|show(?!n us)"
        r"|reflect|identif|report)"
        rf"|not? (?:on|in) ~ {_SCHEDULE}|{_SCHEDULE} ... (?:incomplete|inaccurate"
        r"|(?:says|states|reads|lists|shows) .?none)"
        r"|missing|nothing (?:on|about)|not (?:on|in) part",
        r"(?:is|are|was|properly|duly) (?:\w+ )?(?:disclosed|listed|scheduled)|schedule ~ (?:lists|discloses)"
        r"|disclosed: yes",
    ),
    "under_reserved": Wording(
        rf"under.?(?:reserv|accru|provi[ds]|funded)|unreserved|(?:inadequate|insufficient)\w* ~ {_RESERVE}"
        r"|not ~ (?:reserved|accrued|provided for)|(?:reserved|accrued|booked) less|(?:demand|claim) exceeds",
        _RESERVE + r"\w*\b(?<!provision)(?<!provisions)|provision (?:of|for|is)|set aside",
        rf"{_SHORT}|inadequate|insufficient|too (?:small|low)|understate|uncovered|unfunded"
        rf"|not ~ (?:(?<!the )cover|enough|sufficient|adequate)|only ~ {_RESERVE}|{_RESERVE}\w* ... (?:only|just)\b"
        rf"|(?:only|just) \$[\d,.]+ ~ (?:{_RESERVE}|set aside)"
        rf"|(?:exceed\w*|above|more than|over|excess of|greater than|outstrips) (?:(?!{_DEMAND})\S+ ){{0,4}}{_RESERVE}"
        rf"|{_RESERVE}\w* ... (?:below|less than|lower than|smaller than)"
        r"|difference|covers ~ (?:third|half|quarter|fraction|part|[1-9]?\d%)",
        rf"fully (?:reserved|covered|accrued|provided)|adequate|sufficient|{_RESERVE}\w* ... (?:covers|exceeds)",
    ),
    "below_minimum": Wording(
        r"(?:miss(?:ed|es)|unmet|below|under|short of|less than"
        r"|(?:not|fail\w* to) ~ (?:meet|met|reach\w*|satisf\w+|hit))"
        rf" (?:(?!section|agreement|contract|amend)\S+ ){{0,4}}{_MINIMUM}",
        _MINIMUM,
        rf"{_SHORT}|missed|unmet|not ~ (?:met|reached|satisfied|achieved)|under.?(?:purchas|order)"
        r"|(?:total\w*|ordered|purchased|bought|came to) (?:only|just)|(?:only|just) \$"
        r"|breach\w* ~ minimum|not ~ (?:reach|meet)\b",
        rf"(?:met|exceed\w*|above|satisfied|cleared)\b ... {_MINIMUM}|{_MINIMUM} ... (?:met|exceeded|satisfied)\b",
    ),
    "no_renewal": Wording(
        r"(?:expired|lapsed|r[au]n out)\b(?!.{0,60}(?:\bbut|\band|;) (?:(?!not|never)\w+ ){0,3}(?:extended|renewed))"
        r"|out of (?:contract|term)"
        rf"|{_NONE}(?! auto| tacit) ~ (?:renewal|extension)\b(?! notice){_NO_MATTER}"
        r"|(?:not|never) ~ (?:renewed|extended (?:again|further))"
        r"|no longer in (?:force|effect)|post.?expir"
        r"|(?:no|without an?) ~ (?:contract|agreement) in (?:force|place|effect)"
        r"|(?:invoic|bill|trad)\w* ... (?:after|since|past|beyond) ~ (?:expir|term end)|holdover"
        r"|(?:contract|agreement|extension|extended term) (?:has )?ended"
        r"|no (?:later|further|second|subsequent) (?:amendment|agreement)|term ended(?=.{0,80}(?:invoic|bill|continu))"
        r"|(?:operat|trad|invoic|bill)\w* ~ without an? ~ (?:contract|agreement)",
        denies=r"(?:still|remains?|is) (?:\w+ )?(?:in force|in effect|current|live|valid)"
        r"|runs (?:to|through|until|past)",
    ),
    "two_owners": Wording(
        r"(?:ownership|title|owner) (?:\w+ )?(?:mismatch|discrepanc|conflict|defect|gap)"
        r"|chain.of.title (?:gap|defect|break)"
        r"|(?:not|another|different|third.party|wrong) ~ (?:owner|registered (?:to|in)|(?<!who )own(?:ed|s)?\b)"
        r"|not (?:hold|have) ~ title"
        rf"|{_HOLDER} ... (?:, not|rather than|instead of|contradict|inconsisten|conflicts|disagree)"
        rf"|(?:but|yet|however|although|whereas)\b ... {_HOLDER} ... (?:owner|proprietor|holder|name of)",
        r"as its own|(?:patent|ip) (?:schedule|list)\b(?!\.\w)|(?:company|target).own"
        r"|schedule (?:says|shows|lists|names)"
        r"|(?:lists?|listed|shown) ... as ~ own|claims? ~ own|(?:represents?|warrants?|says) ~ (?:alone )?owns",
        rf"{_HOLDER} ... (?:owner|proprietor|holder|assignee|owned|name of)|(?:registered|recorded|titled) (?:to|in)"
        rf"|(?:owner|holder) of record|{_HOLDER} ~ (?:show|name|list|say)",
    ),
    "no_assignment": Wording(
        rf"{_NONE} (?:(?!anti|restrict|consent)[\w'-]+ ){{0,4}}(?:assignment|deed|conveyance){_NO_MATTER}"
        r"(?! (?:clause|provision|of (?:this|the) agreement)"
        r"|.{0,150}(?:without|until|unless) .{0,40}(?:consent|approv))"
        r"|unassigned|(?:never|not(?! be\b)) (?:\w+ ){0,2}(?:assigned|conveyed|transferred)(?! without)"
        rf"|(?:assignment|deed)\b ... (?:(?:{_ANOTHER}|other) (?:\w+ )?(?:patent|number|invention)"
        r"|not (?:cover|include|list))",
        r"patent|regist",
        rf"(?:assignment|deed)\b ... {_ABSENT}|(?:assignment|deed)\b ... , not (?:this|the|us|u\.s|\d)|wrong patent"
        r"|(?:assignment|deed)\b ... (?:covers|concerns|relates to|is for|is of|assign\w+|transfer\w+|convey\w+)"
        r" ~ (?:\d+,\d{3},\d{3}|'\d{3})"
        r"|(?:gap|break) in ~ (?:chain|title)|nothing ... (?:assigns|transfers|conveys)"
        r"|assign\w* ~ only ~ (?:patent|us\b)",
        r"(?:was|been|duly|validly) assigned|assigned (?:it|the patent)"
        r"|assignment ... (?:covers (?:it|this)|in place|(?:is|was) (?:on file|in the))",
    ),
}
STEPS: dict[Claim, Wording] = {
    "obtain_consent": Wording(
        r"(?:obtain|seek|secure|get|request|procure|solicit|deliver|pursue|ask|chase|collect)(?:ing|ting)?\b ... "
        r"(?:consent|waiver)|(?:securing|procuring|(?:^|(?<=: )|(?<=should ))require"
        r"|needs? an? (?:new|fresh)) ... (?:consent|waiver)"
        r"|(?:consent|waiver)\w* ... (?:(?:should|must|needs? to|has to) be (?:obtained|sought|secured|requested"
        r"|delivered)"
        r"|closing (?:condition|deliverable)|condition (?:of|to|precedent)|(?:before|prior to) closing)"
        r"|condition\w* ... (?:consent|waiver)|(?:step|action|recommendation)s?: ~ consent",
        r"consent",
        r"(?:obtain|secure|get|seek|request) (?:it|one|a (?:new|fresh|correct\w*))\b|make ~ (?:closing )?condition"
        r"|(?:do|should) not close|re-?issue|(?:obtain|secure|get|seek) (?:before|prior|pre)"
        r"|(?:new|fresh|corrected) (?:consent|waiver)",
    ),
    "protect_price": Wording(
        r"escrow|hold.?back|(?:special|specific|dedicated|seller'?s?|line.item|stand.?alone) indemni"
        r"|(?:seek|obtain|negotiat|requir|request|recommend|ask|add|get|secur|tak|cover|insist)\w* ... indemni(?!fy us)"
        r"|(?:step|action|recommendation)s?: ~ indemni|(?:seller|should|must) ~ indemnif(?!y us)|^indemni"
        r"|price.(?:reduction|adjustment|cut|chip)|(?:reduc|adjust|lower|deduct|cut)\w* ... price|debt.like"
    ),
}
WORDINGS = CLAUSES | PROBLEMS | STEPS
IN_WORDS: dict[Claim, str] = {
    "change_of_control": "The contract restricts a change of control",
    "anti_assignment": "The contract restricts assignment",
    "renewal_notice": "The contract renews unless notice is given",
    "most_favored_nation": "The contract has a most-favoured-customer clause",
    "exclusivity": "The contract requires exclusivity",
    "non_compete": "The contract has a non-compete",
    "insurance": "The contract requires insurance",
    "uncapped_liability": "Some liability is uncapped",
    "minimum_commitment": "The contract has a minimum commitment",
    "license_grant": "The contract grants a licence",
    "no_consent": "There is no consent to this sale",
    "wrong_address": "The notice went to an old address",
    "notice_failed": "The notice was ineffective",
    "best_price_triggered": "The best-price clause is triggered",
    "undisclosed": "The disclosure schedule omits it",
    "under_reserved": "The reserve is too small",
    "below_minimum": "The minimum was missed",
    "no_renewal": "The contract has expired",
    "two_owners": "The target lists the patent as its own, but the register names another owner",
    "no_assignment": "There is no assignment of the patent",
    "obtain_consent": "The buyer should obtain consent",
    "protect_price": "The buyer should ask for an escrow",
}
"""One plain way to make each claim."""
SAME_PROBLEM: dict[Claim, Claim] = {"wrong_address": "notice_failed", "two_owners": "no_assignment"}
"""Claims that are a part of another."""
PRESUPPOSES: dict[Claim, Claim] = SAME_PROBLEM | {"obtain_consent": "no_consent", "protect_price": "under_reserved"}
"""Claims that fall away where the other is denied, as in "the target had to obtain consent, and it was given"."""

_CLAUSE_BREAK = re.compile(r"[,;:()\u2013\u2014]|\b(?:but|and|so|because|although|yet|while|which|however)\b| - ")
_NEGATED = re.compile(rf"(?:{_NEGATOR}|\brather than)(?! only)(?: \S+){{0,4}} $")
_HAS_NONE = re.compile(r"\b(?:no|nor|without|not(?: (?:contain|include|have|find|see))?)(?: an?| any| express)? $")
_SUPPOSED = re.compile(
    r"\b(?:if|unless|in the event|in case|whenever|shall|(?:must|will) pay|would(?! appear| seem))\b"
    r"|^any(?:thing)? |\bany (?:other \w+ (?:is )?)?$|\b(?:prevent|avoid) $"
)
_CONDITIONAL = re.compile(r"(?:section [\d.]+:? )?(?:if|should) ")
_SUPPOSED_AFTER = re.compile(r"[^,;:]{0,30}? (?:would(?! appear| seem)|shall)\b")
_OF_THE_FIRST_TERM = re.compile(r"\b(?:original|initial|first)(?:ly)?\b(?!.*(?:exten|renew))|\bwould have $")
_A_DUTY = re.compile(r"\b(?:(?:requires|obliges|obligates)\b.* to|shall) $")
_ANSWERED_NO = re.compile(r"(?:^|(?<=[;,] ))([a-z][a-z /-]{2,40})\??: (?:no|none|nil|\$?0)(?=[.;]?$|[;,] | \()")
_ALL_CLEAR = re.compile(
    r"\b(?:in (?:good )?order\b(?! (?:to|of|for|that)\b)|clear(?:ed)\b|no (?:further |real |material )?"
    r"(?:issues?|action(?= (?:is )?(?:needed|required|necessary)|\W*$)|concerns?|red.flags?|problems?|findings?)\b"
    r"|non.?issues?|false positives?"
    r"|not (?:an? )?(?:issues?|concerns?|red.flags?|problems?|(?:flagged|reported|raised)(?= as| here|\W*$))|ruled out"
    r"|harmless|benign"
    r"|(?:is|are|was|were|looks?|status:) (?:fine|ok|clean|satisfactory|unproblematic|resolved)\b|^resolved"
    r"|nothing to (?:report|flag)"
    r"|(?:checked|reviewed|considered|examined) (?:and|but) (?:\w+ )?(?:dismissed|excluded|omitted|closed|satisfactory"
    r"|clean))"
)
_NOT_WHOLLY = re.compile(
    r"\b(?:but|however|except|if|until|unless|once|whether|confirm|verify|otherwise|other(?! customer)|remaining|rest"
    r"|else"
    r"|(?:must|should|to) be|appears|at first)\b"
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    stretch = rf"(?:(?!{_NEGATOR})[^;]){{0,110}}?(?:\b|(?=,))"
    pattern = pattern.replace(" ... ", stretch).replace(" ~ ", rf":? (?:(?!{_NEGATOR})[^\s;]+ ){{0,3}}?")
    return re.compile(rf"\b(?:{pattern})" if pattern else r"\A(?!)")


@dataclass(frozen=True)
class Reading:
    """The claims of one sentence."""

    made: frozenset[Claim]
    made_in_topic: frozenset[Claim]
    topics: frozenset[Claim]
    denied: frozenset[Claim]
    is_all_clear: bool
    """Whether it declares its subject to be in order."""

    @property
    def reassures(self) -> bool:
        return self.is_all_clear or bool(self.denied and PROBLEMS.keys().isdisjoint(self.made | self.made_in_topic))


def _plain(sentence: str) -> str:
    text = _ANSWERED_NO.sub(r"no \1", sentence.replace("can't", "cannot").replace("n't", " not"))
    return re.sub(r"(?<=notice )not to renew", "of non-renewal", text)


def makes_claim(sentence: str, claim: Claim) -> bool:
    """Say whether a sentence makes one claim, which is far quicker than reading all of them."""
    return any(_mentions(WORDINGS[claim].says, _plain(sentence), claim))


def read_claims(sentence: str) -> Reading:
    text = _plain(sentence)
    made, in_topic, topics, denied = (set[Claim]() for _ in range(4))
    for claim, wording in WORDINGS.items():
        for pattern, found in ((wording.says, made), (wording.says_in_topic, in_topic)):
            for is_asserted in _mentions(pattern, text, claim):
                (found if is_asserted else denied).add(claim)
        if _compiled(wording.topic).search(text):
            topics.add(claim)
        if any(_mentions(wording.denies, text, claim)):
            denied.add(claim)
    return Reading(frozenset(made), frozenset(in_topic), frozenset(topics), frozenset(denied), _is_all_clear(text))


def _mentions(pattern: str, text: str, claim: Claim) -> Iterator[bool]:
    """Yield whether each match is asserted or negated. A problem that is only supposed, after "if", is neither."""
    for match in _compiled(pattern).finditer(text):
        lead = _CLAUSE_BREAK.split(text[max(0, match.start() - 80) : match.start()])[-1]
        is_general = re.fullmatch(r" ?(?:an? (?:\w+ )?)?", lead) and _SUPPOSED_AFTER.match(text, match.end())
        if claim in PROBLEMS and (is_general or _SUPPOSED.search(lead) or _CONDITIONAL.match(text)):
            continue
        if claim == "no_renewal" and _OF_THE_FIRST_TERM.search(lead):
            continue
        if claim in STEPS and _A_DUTY.search(lead):
            continue
        if claim in CLAUSES:  # "It may not compete" and "no change-of-control consent" do not deny the clause.
            yield not _HAS_NONE.search(lead) or bool(re.match(r"\w* (?:consent|waiver)", text[match.end() :]))
        else:
            yield not _NEGATED.search(lead)


def _is_all_clear(sentence: str) -> bool:
    match = _ALL_CLEAR.search(sentence)
    if not match or _NEGATED.search(sentence[max(0, match.start() - 30) : match.start()].rpartition(",")[2]):
        return False
    return not _NOT_WHOLLY.search(_CLAUSE_BREAK.split(sentence[: match.start()])[-1] + sentence[match.start() :])

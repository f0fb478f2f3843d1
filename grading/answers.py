"""Finds the answer in a reply, in the ways that models write it. It never looks at the gold answer."""

import itertools
import json
import re
import unicodedata
from typing import NamedTuple

from rootstill.rooms.gold import collection_in, unwrapped

DOUBT = (
    r"\b(?:or|maybe|perhaps|possibly|alternatively|otherwise|(?:could|might|may)(?: also| well| instead)? be|"
    r"(?:an)?other (?:possib\w+|option|candidate)|second (?:guess|choice))\b"
)
"""Words that bring in a second answer."""
DENIAL = r"\b(?:not|never|doubt|wrong|incorrect)\b|n't"
COPULA = r"(?:\b(?:is|are|was|were|be|equals?|totals?|totall?ed|(?:amounts?|amounted|comes?|came) to)\b:?|:(?!\d))"
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\bapprox\.)(?<!\bvs\.)(?<!\bno\.)(?<!\bp\.)(?<!\b[ie]\.[eg]\.) +|\n+")
BULLET = re.compile(r"(?m)^ *(?:[-*•+]|\(?\d{1,3}[.)]) +(?=\S)")

_RESPELLINGS = [
    (r"[\u2010-\u2013\u2212]", "-"),
    (r"[\u2018\u2019]", "'"),
    (r"[\u201c\u201d\u201e]", '"'),
    (r"\u2044", "/"),
    (r"```\w*\n|`|\*\*|__|[\u200b\ufeff]|\\(?:left|right|displaystyle|!)|\\[()\[\]]|\$\$", ""),
    (r"\$(?=[^\s$])([^$\n]{1,200})(?<=[^\s(\\/,-])\$(?![\d(])", r"\1"),
    (r"\{,\}", ","),
    (r"\\(?:text|textbf|mathrm|mathbf|mbox)\{([^{}]{0,200})\}", r"\1"),
    (r"(?<=\d)(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}", r"\1/\2"),
    (r"\\[,;: ]|\\q?quad|[^\S\n]", " "),
    (r"\\([%$&_{}])", r"\1"),
    (r"\\(?:times|cdot)", "\u00d7"),
    (r"\\approx", "≈"),
    (r" {2,}", " "),
]
_MARK = re.compile(
    r"\\(?:boxed|fbox) ?\{(?P<boxed>(?:[^{}]|\{[^{}]{0,200}\}){0,2000}+)\}"
    r"|<(?:final_)?answer>(?P<tagged>(?:(?!</?(?:final_)?answer>)[\s\S])*+)</(?:final_)?answer>"
    r"|^ *(?:final|final_answer|finish)\((?P<called>.{0,2000})\) *$"
    r"|(?:\b(?<!to )(?:final[ _])?answer[*\"]{0,2} ?[:=]\*?|^[# ]{0,8}(?:final )?answer *(?:$|[-—] )"
    r"|^#### (?=[-$€£]?\d[^a-z\n]*$))",
    re.MULTILINE,
)
_SAID = re.compile(
    r"\banswer(?: to [^.\n]{1,60}?)? (?:is|would be|should be|must be)\b:?"
    r"(?! (?:found |given |stated )?in (?:the|clause|section)\b)"
)
_OFFERS_ANOTHER = re.compile(
    rf"\W{{0,8}}(?:(?:but|though|although|however|and|it|this|that|not sure|unsure|i think)[,;]? ){{0,3}}"
    rf"(?:{DOUBT}|(?:if not|unless|actually|wait)\b)"
    r"|[^\n]{0,120}?\b(?:(?:could|might|may) (?:also|instead) be|alternatively|or (?:maybe|perhaps|possibly)|"
    r"(?:is also|also be|equally) (?:possible|plausible|likely|right|correct))\b"
)
_BARE_NAME = re.compile(
    r"(?:[ .]*\n[-*• ]*|\. | - )(?!thank|done|hope|see\b|source|clause|section|page)"
    r"[^\W\d][\w'-]*(?: [\w'-]+)?[.?]?(?:\n|$)"
)
_FOLLOWS_UP = re.compile(r"(?:it|this|that|see|note|source)\b")
_REMARK = re.compile(
    r" \(| [-—] |—|[.!] |\) |,? (?:because|since|according to|based on|as (?:stated|shown|per|the|it))\b|"
    r"[,;]\"? (?:which|who|where|as|see|per|not|the|it|from|in|with|amounting)\b|(?<=^yes)[,;]|(?<=^no)[,;]"
)


class Answer(NamedTuple):
    text: str
    """From the answer's start to its end, or to the reply's end if nothing marks that."""
    after: str = ""
    is_marked: bool = True

    @property
    def line(self) -> str:
        return self.text.partition("\n")[0].strip()

    @property
    def rest(self) -> str:
        return "".join(self.text.partition("\n")[1:]) + self.after


def plain(text: str) -> str:
    """Return text in lower case, without Markdown, LaTeX and typographic signs."""
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", unwrapped(text).replace("\r\n", "\n"))
    text = re.sub("(?<=\\d)(?=[⁻⁰¹²³⁴-⁹])", "^", text)
    text = unicodedata.normalize("NFKC", text).casefold()
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def answers_in(reply: str) -> list[Answer]:
    """Return the last answer that a reply marks, with those that it offers beside it; or else the whole reply.

    An earlier answer that the reply goes on to correct is left out.
    """
    reply = reply.rpartition("</think>")[2]
    fields = collection_in(re.sub(r"^```\w*|```$", "", reply.strip()))
    if isinstance(fields, dict) and (keys := [key for key in fields if str(key).lower() in ("answer", "final_answer")]):
        value = fields[keys[-1]]
        return [
            Answer(plain(json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list) else str(value)))
        ]
    text = plain(reply)
    if not (marks := list(_MARK.finditer(text)) or list(_SAID.finditer(text))):
        return [Answer(text, is_marked=False)]
    answers = [_marked(text, marks[-1], len(text))]
    for later, earlier in itertools.pairwise(reversed(marks[-10:])):
        between = text[earlier.end() : later.start()]
        is_offered = re.search(rf"{DOUBT}[^.\n]{{0,40}}\W{{0,4}}$", between[-80:])
        is_listed = not re.search(r"\w", between if earlier.lastgroup else between.strip().partition("\n")[2])
        is_corrected = re.search(r"\b(?:wait|actually|correction|sorry|final)\b", between + later[0][:6])
        if not (is_offered or (is_listed and not is_corrected) or between.strip() == "and"):
            break
        if earlier.lastgroup or (re.search(r"\w", between) and (is_offered or "\n" in between or not later.lastgroup)):
            answers.append(_marked(text, earlier, later.start()))
    return answers


def _marked(text: str, mark: re.Match[str], end: int) -> Answer:
    if not mark.lastgroup:
        return Answer(text[mark.end() : end].strip())
    inner = _MARK.sub(lambda again: again[again.lastgroup] if again.lastgroup else "", mark[mark.lastgroup]).strip()
    rival = re.search(r"\S+,? or $", text[max(0, mark.start() - 40) : mark.start()])
    return Answer(rival[0] + inner if rival and "}" not in rival[0] else inner, text[mark.end() : end])


def offers_another(remark: str) -> bool:
    """Say whether the text after an answer goes on to a second one, in words of doubt or as a bare name."""
    return bool(_OFFERS_ANOTHER.match(remark.strip()) or _BARE_NAME.match(remark))


def without_remark(line: str) -> list[str]:
    """List a line, and each start of it that only a remark follows, as `oslo` in `oslo (see clause 7)`."""
    cuts = (cut.start() for cut in itertools.islice(_REMARK.finditer(line), 8))
    is_option = bool(re.match(r"\(?[a-j][.)] ", line)) and not re.search(DOUBT, line)
    return [line, *(line[:cut] for cut in cuts if is_option or not offers_another(line[cut:]))]


def phrases_of(answer: Answer) -> list[str]:
    """List the texts that an answer may be meant as: whole, or without the sentence and the remarks around it."""
    lines = [line.strip() for line in answer.text.split("\n") if line.strip()]
    if answer.is_marked or len(lines) < 2 or (is_bare(lines[0]) and not is_bare(lines[-1])):
        line, is_hedged = answer.line, offers_another(answer.rest)
    else:
        line, is_hedged = lines[-1], is_bare(lines[-2]) or bool(re.search(DOUBT, lines[-1]))
    if is_hedged or offers_another(answer.after):
        return [] if answer.after else [answer.text]
    return [answer.text, *without_remark(line), *_named_in(line, answer.is_marked)]


def _named_in(line: str, is_marked: bool) -> list[str]:
    """List what a sentence names, as `oslo` in `the seat is oslo`, `it is based in oslo` and `oslo is the seat`."""
    first, *later = SENTENCE_END.split(line)
    sentence = [first, *(it for it in later if not (is_marked or _FOLLOWS_UP.match(it)) and re.search(COPULA, it))][-1]
    sentence = re.split(r",? (?:because|since|which)\b", sentence)[0]
    if not re.search(COPULA, sentence):
        return []
    before, _, after = line.partition(sentence)
    head = min((it for it in without_remark(sentence) if re.search(COPULA, it)), key=len)
    if re.search(rf"{DOUBT}|{DENIAL}|\b(?:no|if|whether)\b", head) or offers_another(after):
        return []
    parts = re.split(COPULA, head)
    predicate = line[len(before) + len(head) - len(parts[-1]) :].strip()  # A name may hold a full stop.
    names = without_remark(re.sub(r"^(?:\w+ )?(?:in|at|by|on|named|called) ", "", predicate))
    is_subject = len(parts) == 2 and parts[1].startswith(" the ") and not offers_another(line[len(before + head) :])
    return [*without_remark(predicate), *names, *parts[:1] * is_subject]


def is_bare(line: str) -> bool:
    """Say whether a line is a few words and no sentence."""
    is_sentence = re.search(rf"{COPULA}|^(?:i|we|let|let's|here|done|ok|okay|sure)\b|^#", line)
    return len(line.split()) <= 4 and not is_sentence and not (line.endswith(".") and len(line.split()) > 2)

"""The number that an answer gives, however it is spelled, and how close it is to another."""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from rootstill.grading.answers import BULLET, COPULA, DOUBT, SENTENCE_END, Answer, is_bare
from rootstill.grading.figures import DATES, SCALES, SPELLED, spelled_amount

LAST_CHARS = 6000
"""How much of a long reply is searched for its number."""
_SCALES = SCALES | {"trillion": 10**12, "tn": 10**12}
_CURRENCIES = {"$": "usd", "dollar": "usd", "€": "eur", "euro": "eur", "£": "gbp", "pound": "gbp", "¥": "jpy"}
_CURRENCY = r"(?:\b(?:us|[ac]))?[$€£¥₹]|(?<![a-z])(?:usd|eur|gbp|jpy|chf|cad|aud|inr)(?![a-z])"
_NUMBER = re.compile(
    rf"(?<![\w.^])(?P<minus>(?<![%)])-|minus |negative )?(?:(?P<currency>{_CURRENCY}) ?)?(?P<sign>[-+(](?<=[^\w ].))?"
    r"(?:(?:(?P<whole>\d{1,9}) )?(?P<above>\d{1,15})(?:/| / )(?P<below>[1-9]\d{0,14})(?![\d/]|[.,]\d)"
    r"|(?P<digits>[1-9]\d{0,2}(?P<group>[,.' _])\d{3}(?:(?P=group)\d{3}){0,9}(?:(?!(?P=group))[.,]\d{1,30})?"
    r"|[1-9]\d?(?:,\d\d){1,5},\d{3}(?:\.\d{1,30})?"
    r"|\d{1,40}(?:\.\d{1,30}|(?<!\d,\d),\d{1,30}(?!,\d))?|\.\d{1,30})(?!\d|\.\d|\^)"
    r"(?:(?:e| ?[x*\u00d7] ?10\^\{?)(?P<power>[-+]?\d{1,3})(?!\d)\}?)?"
    rf"|(?P<words>zero\b|{SPELLED.pattern}))(?(sign)\)?)"
    rf"(?:[ -]?(?P<scale>{'|'.join(_SCALES)})s?\b| ?(?P<percent>%|per ?cent(?:age points?)?\b|pct\b)"
    r"| ?(?P<points>bps\b|basis points?\b))?"
    rf"(?:[ -]?(?P<unit>(?:{_CURRENCY})(?! ?\d)"
    r"|(?:dollar|euro|pound|second|minute|hour|day|week|month|year)(?=s?\b))s?)?"
)
_REFERENCE = re.compile(
    r"(?:\b(?:section|clause|article|paragraph|schedule|exhibit|page|line|row|table|note|item|step|form|part|fy|pp?\.)s?"
    r"|[§#]|\[|\b[a-z]+-) ?$"
)
_ROUGHLY = r"(?: ?(?:about|approximately|approx\.|around|roughly|exactly|nearly|therefore|thus|equal to|[~≈]))* ?$"
_STATED, _COMPUTED = re.compile(COPULA + _ROUGHLY), re.compile("[=≈]" + _ROUGHLY)
_ASIDE = re.compile(r"\b(?:across|over|in|for|from|on|out of|per|with|within|than|after|compared to|the|last|all) $")
_FALL = re.compile(r"\b(?:decreas|declin|f[ae]ll|drop|down|loss|lost|reduc|shr[aui]nk|outflow)")
_JOINED = re.compile(
    r"(?: [a-z]+){0,2}? ?(?:[,;/|&+*\u00d7-]|\?+|,? ?\b(?:and|to|vs\.?|versus)) ?| ?(?:[\n(][-*• \n]*)?"
)
_SECOND_GUESS = re.compile(rf"(?:{DOUBT}|\bactually\b|^ if .*[,;])[^.\n]{{0,30}}\.{{0,3}} ?$")


@dataclass(frozen=True)
class Number:
    written: Fraction
    """Without its scale: 2.4 in `$2.4 million`."""
    scale: Fraction | None
    """A million in `$2.4 million`, and a hundredth in `5%`."""
    unit: str
    """Its currency or its unit of time, if it names one."""
    places: int
    start: int
    end: int
    is_spelled: bool
    is_year: bool
    is_fall: bool
    """It follows a word such as "decrease", so it may be meant as negative."""

    @property
    def value(self) -> Fraction:
        return self.written * (self.scale or 1)


def numbers_in(text: str) -> Iterator[Number]:
    """Yield the numbers in a text that `plain` has made."""
    for match in _NUMBER.finditer(text):
        written, places = _magnitude(match)
        is_bracketed = match["sign"] == "(" or re.fullmatch(r"\(\)\.?", text[: match.start()] + text[match.end() :][:3])
        scale = Fraction(_SCALES[match["scale"]]) if match["scale"] else None
        unit = match["currency"] or match["unit"] or ""
        yield Number(
            written=-written if match["minus"] or match["sign"] == "-" or is_bracketed else written,
            scale=Fraction(1, 100) if match["percent"] else Fraction(1, 10_000) if match["points"] else scale,
            unit=_CURRENCIES.get(unit.removeprefix("us") if "$" in unit else unit, unit),
            places=places,
            start=match.start(),
            end=match.end(),
            is_spelled=bool(match["words"]),
            is_year=bool(re.fullmatch(r"(?:19|20)\d\d", match[0])),
            is_fall=bool(_FALL.search(_before(text, match.start())))
            and not _before(text, match.start()).endswith("to "),
        )


def _magnitude(match: re.Match[str]) -> tuple[Fraction, int]:
    """Return a number's size, and how many decimal places it shows."""
    if match["words"]:
        return Fraction(spelled_amount(re.sub("^(?=hundred|thousand|[mb]illion)", "one ", match["words"]))), 0
    if match["above"]:
        return int(match["whole"] or 0) + Fraction(int(match["above"]), int(match["below"])), 0
    digits, group = match["digits"], match["group"]
    if group == "." and re.fullmatch(r"\d+\.\d+", digits):  # 1.250 has a point, and 1.250,50 a group.
        group = None
    digits = digits.replace(group or ("," if digits.count(",") > 1 else " "), "").replace(",", ".")
    return Fraction(digits) * Fraction(10) ** int(match["power"] or 0), len(digits.partition(".")[2])


def _before(text: str, start: int) -> str:
    return text[max(0, start - 40) : start]


def only_number(text: str) -> Number | None:
    """Return the number that a text is, with no other words than its unit."""
    number = next(numbers_in(text), None)
    return number if number and not (text[: number.start] + text[number.end :]).strip("()+.") else None


def number_given(answer: Answer, wants_year: bool = False) -> Number | None:
    """Return the number that an answer settles on. Return None if it has none, or hedges between two."""
    lines = answer.text.split("\n")
    is_marked = answer.is_marked or (is_bare(answer.line) and bool(only_number(answer.line)))
    text = (answer.text + answer.after)[:LAST_CHARS] if is_marked else answer.text[-LAST_CHARS:]
    text = BULLET.sub(lambda bullet: " " * len(bullet[0]), text) if len(lines) > 1 and not is_marked else text
    numbers = list(numbers_in(text))
    main = _main_numbers(text, numbers, wants_year)
    if is_marked:
        end = len(answer.text if answer.after or answer.line.endswith(":") else lines[0])
        end = stop.start() if (stop := SENTENCE_END.search(text, 0, end)) and is_bare(text[: stop.start()]) else end
        remark = re.search(r"(?<=\w\w) \(", text[:end])
        chosen = [it for it in main if it.start < end] or [
            it for it in numbers if it.start < min(remark.start() if remark else end, 12) and not _is_denied(text, it)
        ]
        number = _in_sentence(text, _sentences(text, chosen)[0], first=True) if chosen else None
    else:
        is_short = len(text.split()) <= 3
        chosen = main or [it for it in numbers if is_short and not _is_denied(text, it)]
        number = _in_prose(text, chosen) if chosen else None
    rivals = [it for it in numbers if it is number or not (_is_reference(text, it) or _is_denied(text, it))]
    return None if number is None or _is_hedged(text, rivals, number) else number


def _is_reference(text: str, number: Number) -> bool:
    is_name = re.match(r"[a-z]{2}|-[a-z]\b", text[number.end : number.end + 3]) and text[number.end - 1].isdigit()
    is_name = is_name or text.startswith((" decimal", " significant"), number.end)
    before = _before(text, number.start)
    is_list = before.strip() == "["
    return bool(is_name or (_REFERENCE.search(before) and not (number.unit or number.scale or is_list)))


def _is_denied(text: str, number: Number) -> bool:
    return bool(
        re.search(
            r"(?:(?<!if )\bnot|n't|\brather than|\binstead of|\bdoubt|!=|≠)(?: think| believe)?(?: it is| be)? ?$",
            _before(text, number.start),
        )
    )


def _main_numbers(text: str, numbers: list[Number], wants_year: bool) -> list[Number]:
    """Leave out dates, references and denied numbers. Then prefer digits to words, and the open text to brackets."""
    dates = {place for pattern in DATES for date in pattern.finditer(text) for place in range(*date.span())}
    brackets = {place for pair in re.finditer(r"(?<=[^\s=] )\([^()\n]*\)", text) for place in range(*pair.span())}
    numbers = [it for it in numbers if not (_is_reference(text, it) or _is_denied(text, it))]
    if wants_year and (years := [it for it in numbers if it.written.denominator == 1 and 1000 <= it.written < 3000]):
        return [it for it in years if it.start not in brackets] or years
    numbers = [it for it in numbers if it.start not in dates and it.start not in brackets]
    numbers = [it for it in numbers if not it.is_year or _COMPUTED.search(_before(text, it.start))]
    stated = [it for it in numbers if not it.is_spelled or _STATED.search(_before(text, it.start))]
    return stated or [it for it in numbers if not re.match(r"one (?:of|can|would|must)\b", text[it.start : it.end + 7])]


def _sentences(text: str, numbers: list[Number]) -> list[list[Number]]:
    ends, grouped = [end.end() for end in SENTENCE_END.finditer(text)], dict[int, list[Number]]()
    for number in numbers:
        grouped.setdefault(bisect.bisect_right(ends, number.start), []).append(number)
    return list(grouped.values())


def _in_prose(text: str, numbers: list[Number]) -> Number:
    """Choose from the last sentence with a number, unless that only remarks on an earlier one."""
    sentences = _sentences(text, numbers)
    while len(sentences) > 1:
        opening = SENTENCE_END.split(text[: sentences[-1][0].start])[-1]
        is_remark = re.match(
            r"(?:please )?(?:note|see|source|confidence|let me know|this (?!gives|makes|leaves|results|yields))",
            opening,
        )
        is_remark = is_remark or re.match(r"(?:it|that|these) (?:covers?|includes?|excludes?|comes? from)|i ", opening)
        if not is_remark or re.search(r"\b(?:this|that) (?:is|equals|comes to)" + _ROUGHLY, opening):
            break
        sentences.pop()
    return _in_sentence(text, sentences[-1], first=False)


def _in_sentence(text: str, numbers: list[Number], first: bool) -> Number:
    """Choose the result of a sum, or else a number that follows "is", or else one that is no aside."""
    computed = [it for it in numbers if _COMPUTED.search(_before(text, it.start))]
    if computed and not (first and re.search(r"[a-z]{4}|,\s", text[numbers[0].end : computed[0].start])):
        return computed[-1]
    stated = [it for it in numbers if _STATED.search(_before(text, it.start)) or (first and it.start < 2)]
    direct = [it for it in numbers if not _ASIDE.search(_before(text, it.start))]
    chosen = stated or direct or numbers
    clause = re.search(
        r", (?:which|up|down|an? |because|since|as )|\bbecause\b", text[chosen[0].end : chosen[-1].start]
    )
    chosen = [it for it in chosen if not clause or it.start < chosen[0].end + clause.start()]
    return chosen[0 if first else -1]


def _is_hedged(text: str, numbers: list[Number], number: Number) -> bool:
    """Say whether a different number is offered beside this one, as in `7 or 9`, `7-9` and `7. It may be 9`."""
    place = numbers.index(number)
    for step in (-1, 1):
        near = number
        for other in numbers[:place][::-1] if step < 0 else numbers[place + 1 :]:
            one, two = (other, near) if step < 0 else (near, other)
            gap, near = text[one.end : two.start], other
            if _restates(one, two, gap):
                continue
            is_change = "to" in gap and re.search(r"(?<!ranges )(?<!anywhere )\bfrom $", _before(text, one.start))
            is_share = (
                ({one.scale, two.scale} & {Fraction(1, 100)}) and one.scale != two.scale and (one.unit or two.unit)
            )
            is_joined = bool(_JOINED.fullmatch(gap)) and not is_change and one.is_year == two.is_year and not is_share
            if is_joined and ("(" in gap or "\n" in gap):  # Only a number that stands alone there.
                ends = re.match(r" ?(?:[)?]|\.?(?:\n|$))", text[two.end : two.end + 3])
                begins = "(" in gap or not _before(text, one.start).rpartition("\n")[2].strip("-*• ")
                is_joined = bool(ends and begins)
            is_offered = _SECOND_GUESS.search(gap) and len(gap) < 120 and not is_share
            is_offered = is_offered and (not other.is_year or number.is_year or len(gap) < 16)
            if is_joined or is_offered:
                return True
            if not other.is_year:
                break
    return False


def _restates(one: Number, two: Number, gap: str) -> bool:
    """Say whether two numbers are one amount in two spellings, or one is the other rounded."""
    coarse = max(one, two, key=lambda it: (it.scale or Fraction(1)) / 10**it.places)
    is_rounded = abs(one.value - two.value) * 2 <= (coarse.scale or Fraction(1)) / 10**coarse.places
    says_so = one.scale != two.scale or re.search(r"round|approx|about|roughly|[≈~]", gap)
    return one.value == two.value or bool(is_rounded and says_so and one.places != two.places)


def scale_asked(question: str) -> Fraction | None:
    """Return a million for a question that asks for an amount "in USD millions"."""
    asked = re.findall(r"\bin (?:\S{1,4} ?)?(thousand|million|billion)s?\b", question.lower())
    return Fraction(_SCALES[asked[-1]]) if asked else None


def closeness(number: Number, gold: Number, asked: Fraction | None = None) -> float:
    """Return `max(0, 1 - |number - gold| / |gold|)`, for the best reading of a scale that only one of them names."""
    if number.unit and gold.unit and number.unit != gold.unit:
        return 0.0
    pairs = [(number.value, gold.value)]
    if asked and (number.scale or 1) >= 1 and (gold.scale or 1) >= 1:
        pairs += [(number.value, gold.value * asked)] * (not gold.scale)
        pairs += [(number.value * asked, gold.value)] * (not number.scale)
    elif not gold.scale or (not number.scale and gold.scale < 1):
        pairs.append((number.written, gold.written))
    pairs += [(-given, wanted) for given, wanted in pairs if number.is_fall and given > 0]
    pairs += [(given, -wanted) for given, wanted in pairs if gold.is_fall and wanted > 0]
    error = min(abs(given - wanted) / abs(wanted) if wanted else Fraction(given != 0) for given, wanted in pairs)
    is_float_noise = max(number.places, gold.places) >= 6 and error < Fraction(1, 10**7)
    return 1.0 if not error or is_float_noise else min(float(max(Fraction(0), 1 - error)), 1 - 1e-9)

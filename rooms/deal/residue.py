"""Removes what filing a contract with the SEC added to it."""

import re

_FOOTER = re.compile(r"Source: [^\n]{2,90}?, \d\d?/\d\d?/\d{4}|QuickLinks")
_EXHIBIT = re.compile(r"(?i)\b(?:exhibit|ex-)\s*(?:no\.?\s*)?\(?\d+(?:[.-]\w+|\s?\(\w+\))*\)?\.?")
_FILED_EXHIBIT = re.compile(r"\n[^\S\n]*(?:Exhibit|EXHIBIT)\s+(?:10|99)\.\d+[^\S\n]*(?=\n|$)")
_STAMP = re.compile(
    r"(?i)(?<!\w)(?:\*+ ?)?confidential\streatment\s(?:has\sbeen\s)?requested"
    r"(?: (?:for|with respect to|as to|pursuant to) [^.\n]{0,200}\.|\.)?"
    r"|certain\s[^.\n]{0,80}(?:excluded|omitted)[^.\n]{0,200}publicly\sdisclosed\.?"
)
_LEGEND = re.compile(
    r"confidential\streatment|filed\sseparately|separately\sfiled|competitive(?:ly)?\sharm|rule\s(?:24b|406)"
)
_OMISSION = re.compile(r"omit|redact|exclud|requested|\*")
_PROMISE = re.compile(r"\b(?:shall|will|may|agrees?)\b")
_MAILBOX = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]+(?:\.[\w-]+)+")
_HINTS = ("confidential treatment", "separately", "publicly disclosed", "24b-2")
HEAD, LONGEST_LEGEND = 600, 500


def without_page_marks(text: str) -> str:
    """Remove footers that name the filer, and legends about confidential treatment."""
    return "\n".join(map(_without_legend, _FOOTER.sub("", text).split("\n")))


def without_residue(text: str) -> str:
    """Remove the marks on each page, the number under which the contract was filed, and real mail addresses."""
    text = _MAILBOX.sub("notices@company.example", _FILED_EXHIBIT.sub("\n", without_page_marks(text)))
    head = _EXHIBIT.sub(lambda it: it[0] if re.search(r"[a-z]{2} $", text[: it.start()]) else "", text[:HEAD])
    return (head + text[HEAD:]).strip()


def _without_legend(line: str) -> str:
    lowered = line.lower().replace("\xa0", " ")
    if not any(hint in lowered for hint in _HINTS):
        return line
    is_legend = _LEGEND.search(lowered) and _OMISSION.search(lowered) and not _PROMISE.search(lowered)
    return "" if is_legend and len(line) <= LONGEST_LEGEND else _STAMP.sub("", line)

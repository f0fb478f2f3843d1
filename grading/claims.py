"""Which kinds of finding a piece of a memo claims."""

import bisect
import re
from collections.abc import Callable, Iterable

from rootstill.grading.citations import WORD, words
from rootstill.rooms.kinds import KINDS

COPIED_WORDS = 12
_FILLER = r"(?:an?|any|or|nor|and|other|such|express|explicit|clauses?|provisions?|evidence of|sign of)"


class Claims:
    def __init__(self, kinds: Iterable[str]) -> None:
        def spellings(kind: str) -> str:
            names = (KINDS[kind].name, *KINDS[kind].synonyms)
            return "|".join(r"[\W_]{0,3}".join(words(name)) for name in names)

        plain = "|".join(spellings(kind) for kind in kinds) or "(?!)"
        named = "|".join(f"(?P<{kind}>{spellings(kind)})" for kind in kinds) or "(?!)"
        self._mention = re.compile(rf"(?<![^\W_])(?<!non-)(?:{named})(?:e?s)?(?![^\W_])")
        self._denied_before = re.compile(
            r"\b(?:no|not|neither|nor|without|free of|(?:looked|searched|checked|screened) for|"
            r"(?:not|n't) (?:contain|include|have|find|impose|grant))"
            rf"(?:[ ,/*]+(?:{_FILLER}|{plain}))*[ ,/*]+$"
        )
        self._denied_after = re.compile(
            r"(?: clauses?| provisions?)?[ *]*(?:[:|=\u2013\u2014-]|is|are|was|were)[ *]*"
            r"(?:no|none|none found|n/a|absent|not (?:found|present|applicable|identified))[ *]*(?:$|[.,;|(\n])"
        )

    def names_one(self, text: str) -> bool:
        return len({match.lastgroup for match in self._mention.finditer(text)}) == 1

    def made_in(self, text: str, is_copied: Callable[[str], bool]) -> set[str]:
        """The kinds that `text` names in its own words and does not deny. It must be in lower case."""
        tokens = list(WORD.finditer(text))
        starts = [token.start() for token in tokens]
        claimed = set()
        for match in self._mention.finditer(text):
            if match.lastgroup in claimed or self._denied_after.match(text, match.end()):
                continue
            if self._denied_before.search(text, max(0, match.start() - 300), match.start()):
                continue
            # A copy has the source's words before the name too. A label in front of a quotation does not.
            at = bisect.bisect_left(starts, match.start())
            windows = (tokens[first : first + COPIED_WORDS] for first in range(max(0, at - COPIED_WORDS + 1), at - 1))
            if not any(len(run) == COPIED_WORDS and is_copied(" ".join(word[0] for word in run)) for run in windows):
                claimed.add(str(match.lastgroup))
        return claimed

"""What the harness tells a root whose turn went wrong, and what it makes of a reply in plain prose."""

import contextlib
import re

from rootstill.harness.actions import Action, Form
from rootstill.harness.closing import adds_to
from rootstill.harness.memo import Memo

_NOTICES = {
    "empty": "Your reply was empty, so nothing ran.",
    "cut_off": "Your reply was cut off at its token limit, so nothing ran. Write less.",
    "malformed": "Your code was not in the right form, so nothing ran.",
}
_HOW_TO_ACT = {
    "tool": "To run code, call the python tool with the argument `code`.",
    "fence": "To run code, put it in a ```python block.",
    "files": "Call one of your tools, with its arguments.",
}


def notice(action: Action, form: Form) -> str:
    """Tell the root why nothing ran, and how to act."""
    why = f"Nothing ran. {action.problem}" if action.problem else _NOTICES[action.kind]
    return f"{why} {_HOW_TO_ACT[form]}"


def turns_warning(turns_left: int, max_turns: int) -> str:
    """Warn the root in the last fifth of its turns."""
    if not 0 < turns_left <= max_turns // 5:
        return ""
    return (
        f"[Turns left: {turns_left}.]" if turns_left > 1 else "[This is your last turn. Complete the memo and finish.]"
    )


_DOCUMENTS = "The documents are not files: list(context) gives their paths, and context[path] the text of one."
_KEEP_THE_JOB = "Keep what `review` returns: job = review(instruction, paths), then replies = job.wait()."
_LISTS_FILES = re.compile(r"\b(?:listdir|scandir|walk|r?glob|iterdir)\(")
_EMPTY_LISTING = re.compile(r"\A\s*\Z|\[\]|\b0\b|\bNo ")
_AWAITED = r"can't be used in 'await'|a coroutine was expected|an awaitable is required"
_HINTS = {
    r"(?:FileNotFound|Permission|NotADirectory)Error": _DOCUMENTS,
    r"No module named '(?:context|review|llm\w*|rlm|repl|\w*memo|finish|tools)\b": (
        "`context`, `review`, `llm_query`, `write_memo` and `finish` are defined already; use them with no import."
    ),
    r"No module named": "Nothing can be installed. The documents are plain text in `context`, and need no parser.",
    r"name 'FINAL(?:_VAR)?' is not": "To deliver a text and end, run finish(answer).",
    r"name 'job' is not": _KEEP_THE_JOB,
    r"name '(?:documents?|docs|files|paths?|folder|room|data_room)' is not|'Context' object": (
        "`context` is a read-only dict: list(context) gives the paths, and context[path] the text of one."
    ),
    r"'Job' object": "`review` returns a job, and job.wait() gives the dict from path to reply.",
    _AWAITED: (
        "The REPL's functions are not async; call them plainly. llm_query_batched and review run many calls at once."
    ),
    r"JSONDecodeError: Extra data": "A long document has a reply for each part. job.parts() gives them one by one.",
}
_WITHOUT_REVIEW = {
    r"No module named '(?:context|llm\w*|rlm|repl|\w*memo|finish|tools)\b": (
        "`context`, `llm_query`, `write_memo` and `finish` are defined already; use them with no import."
    ),
    r"(?:name|module named) 'review'": "To have documents read, put their text in the prompts of llm_query_batched.",
    _AWAITED: "The REPL's functions are not async; call them plainly. llm_query_batched runs many calls at once.",
}
_WITHOUT_REVIEW |= {pattern: text for pattern, text in _HINTS.items() if not re.search("review|job", text)}


def hint(code: str, output: str, failed: bool, has_review: bool = True) -> str:
    """Say how the REPL works, if a cell's error or its search for files shows that the root misunderstood it."""
    error = output.rpartition("Traceback:")[2] if failed else ""
    matching = (
        text for pattern, text in (_HINTS if has_review else _WITHOUT_REVIEW).items() if re.search(pattern, error)
    )
    found_no_files = _LISTS_FILES.search(code) and "context" not in code and _EMPTY_LISTING.search(output)
    job_has_no_name = "<review job" in output and re.search(r"(?m)^(?:print\()?review\(", code)
    return next(matching, _DOCUMENTS if found_no_files else _KEEP_THE_JOB if job_has_no_name else "")


SHORTEST_MEMO, LONGEST_PLAN = 200, 1000
"""Shorter prose is never taken as the memo at once, and longer prose is no mere announcement."""
_ANNOUNCES = re.compile(
    r"\b(?:(?:I|we)(?:['\u2019]ll| will|(?: am| are|['\u2019](?:m|re)) going to| need to| should| must)"
    r"|let(?: me(?! know)|['\u2019]s| us)|(?:next|now),? (?:I|we|\w+ing)|waiting for|please provide)\b"
    r"|(?:[:?]|\.\.\.|\u2026)\Z",
    re.I,
)
_ACKNOWLEDGES = re.compile(
    r"\W*(?:done|ok(?:ay)?|yes)\W*|.{0,100}\b(?:above|already|previous|complete|finished|my (?:final )?memo)\b.{0,100}",
    re.I,
)


class Prose:
    """Decides what a reply with no code means: the memo, the end, or a root that forgot to act."""

    def __init__(self, memo: Memo, form: Form, is_child: bool) -> None:
        self.kept_earlier = False
        """Whether the last reply only confirmed the one before it, which is then in the memo."""
        self._memo, self._form = memo, form
        self._has_worked = self._is_child = is_child
        self._unanswered: str | None = None
        self._memo_then = ""

    def code_ran(self, finished: bool) -> None:
        """Note a cell. If it only `finished`, as the root was told to, the reply before it was the closing one."""
        earlier, memo = self._unanswered, self._memo
        self._has_worked, self._unanswered, self.kept_earlier = True, None, False
        if earlier and finished and memo.text == self._memo_then != "" and not memo.is_answer:
            with contextlib.suppress(ValueError):  # The memo is full.
                if adds_to(memo.text, earlier):
                    memo.conclude(earlier)
                    self.kept_earlier = True

    def take(self, text: str, last_turn: bool) -> str | None:
        """Put `text` in the memo if it is meant for that. Return what to tell the root, or None if it has finished."""
        earlier, text = self._unanswered, text.strip()
        if earlier is None and not self._is_final(text, last_turn):
            self._unanswered, self._memo_then = text, self._memo.text
            return self._reminder()
        self._unanswered, self.kept_earlier = None, False
        if earlier and len(text) < SHORTEST_MEMO:
            confirms = len(earlier) > len(text) and _ACKNOWLEDGES.fullmatch(text)
            may_be_memo = len(earlier) > max(SHORTEST_MEMO / 2, 2 * len(text)) and not self._memo.is_answer
            self.kept_earlier = bool(confirms or may_be_memo)
            if self.kept_earlier:
                text = earlier if confirms else f"{earlier}\n\n{text}"
        try:
            if not self._is_closing_remark(text):
                self._memo.conclude(text)
        except ValueError as error:
            return f"Your reply is too long for the memo, so {error}."
        return None

    def _is_final(self, text: str, last_turn: bool) -> bool:
        has_memo = bool(self._memo.text.strip())
        if has_memo and last_turn:
            return True
        if _ANNOUNCES.search(text) and len(text) < LONGEST_PLAN and not (last_turn and len(text) >= SHORTEST_MEMO):
            return False
        if has_memo or last_turn or self._is_child or self._memo.is_answer:
            return True
        return self._has_worked and len(text) >= SHORTEST_MEMO

    def _is_closing_remark(self, text: str) -> bool:
        """Return whether the root has delivered already, so that `text` adds nothing. Headings do not count."""
        if not (written := re.sub(r"(?m)^#.*", "", self._memo.text).strip()):
            return False
        if self._memo.is_answer:
            return bool(_ACKNOWLEDGES.fullmatch(text)) and {*re.findall(r"\d+", text)} <= {*re.findall(r"\d+", written)}
        return not adds_to(self._memo.text, text)

    def _reminder(self) -> str:
        how_to_act = _HOW_TO_ACT[self._form]
        if self._memo.is_answer:
            return f"Nothing ran. {how_to_act} If you reply without code again, that is your answer."
        if self._memo.text.strip():
            return f"Nothing ran. {how_to_act} If the memo is complete, finish."
        return (
            f"Nothing ran, and the memo is empty. {how_to_act}{self._first_step()} "
            "If you reply without code again, that reply is taken as the whole memo."
        )

    def _first_step(self) -> str:
        return "" if self._has_worked or self._form == "files" else " The documents are in `context`, in the REPL."

"""Tells whether a reply goes on from a cell as though it had run: with an output that the model has invented."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from rootstill.harness.calls import syntax_tree

OUTPUT = re.compile(
    r"^[ \t]*+(?:```|~~~|>>>|Out ?\[\d*+\]|Traceback\b)"
    r"|^[ \t#*_\[(]*+(?:\w++ ){0,2}(?:outputs?|results?|observation|stdout|response)[*_\])]*+[ \t]*+(?::|\r?$)"
    r"|<\|?(?:(?:tool|function|repl)_)?(?:response|results?|output|observation)\|?>",
    re.I | re.M,
)
"""Text that is set out as a cell's output."""
_LOOKS_AHEAD = re.compile(
    r"\W*+(?:then|next|now|and|also|after\w*|first|second|third|finally|last\w*|step|once|if|let|i|we|this|that|it"
    r"|wait\w*|the (?:code|cell))\b|#|(?>.*:)\W*+\Z",
    re.I,
)
_STATES = re.compile(
    r"\b(?:is|are|was|were|has|have|got|found|showed|printed|returned|gave|says|confirms?"
    r"|(?:i|we)(?: can)? (?:see|know)|so|since|because|given|based)\b",
    re.I,
)
_OPEN_QUESTION = re.compile(r"\b(?:what|which|whether|if|how|once|until|when|where|will|should)\b.*|'ll\b.*", re.I)
_NUMBERING = re.compile(r"^\W*+\d++[.)]\s|\b(?:step|part|cell) \d++", re.I | re.M)
_DELIVERS = ("write_memo", "finish")


class Cell(NamedTuple):
    """A piece of code, and where it stands in a reply."""

    start: int
    end: int
    code: str


def invents_output(text: str, cells: Sequence[Cell]) -> bool:
    """Return whether `text` sets out an output after one of its cells, or has two of three other signs.

    Those are: the cell prints; the prose after it states something; the later cells end the episode on a fixed text.
    """
    trees = [syntax_tree(cell.code) or ast.Module([], []) for cell in cells]
    end, finishes, fixed = len(text), False, False
    for cell, tree in zip(reversed(cells), reversed(trees), strict=True):
        after, end = text[cell.end : end], cell.start
        calls = [(getattr(node.func, "id", ""), node) for node in ast.walk(tree) if isinstance(node, ast.Call)]
        prints = _ends_in_a_value(tree) or any(name in ("print", "pprint", "help") for name, _ in calls)
        if OUTPUT.search(after) or prints + _states_something(after, cell.code) + (finishes and fixed) >= 2:
            return True
        finishes |= any(name == "finish" for name, _ in calls)
        fixed |= any(name in _DELIVERS and _has_fixed_text(call) for name, call in calls)
    return False


def _ends_in_a_value(tree: ast.Module) -> bool:
    last = tree.body[-1] if tree.body else None
    return isinstance(last, ast.Expr) and getattr(getattr(last.value, "func", None), "id", "") not in _DELIVERS


def _has_fixed_text(call: ast.Call) -> bool:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    return bool(given) and not any(isinstance(node, ast.Name) for node in ast.walk(given[0]))


def _states_something(prose: str, code: str) -> bool:
    """Return whether prose does more than describe `code` or announce the next step."""
    for sentence in re.split(r"(?<=[.!?])\s|\n", _NUMBERING.sub(" ", prose)):
        stated = _OPEN_QUESTION.sub("", sentence)
        is_new_figure = any(figure not in code for figure in re.findall(r"\d+", stated))
        if is_new_figure or _STATES.search(stated) or (re.search(r"\w", sentence) and not _LOOKS_AHEAD.match(sentence)):
            return True
    return False

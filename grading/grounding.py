"""Checks the files, quotations and figures of a memo against its room. No model is called."""

import contextlib
import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from rootstill.core.records import Grounding, Rollout, Unfound
from rootstill.core.run_folder import RunFolder
from rootstill.grading.named_files import FileNames
from rootstill.grading.quantities import figures_claimed
from rootstill.grading.room_index import RoomIndex
from rootstill.rooms.store import Store, open_store

MIN_QUOTED_WORDS = 3
"""Fewer words between quotation marks are mostly a defined term, or irony."""
_INSIDE = r"(?:(?!\n\n)[^{}]){{1,2000}}?"
_QUOTATION = re.compile(
    "|".join(
        [
            rf'(?<![^\W_])"(?=\S)({_INSIDE.format(chr(34))})(?<=\S)"',
            rf"[“„]({_INSIDE.format('“„')})[”“]",
            rf"«({_INSIDE.format('«')})»",
            r"(?<![^\s(\[*_])['\u2018](?=[^\s\d])((?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=\w)){1,2000})['\u2019](?!\w)",
        ]
    )
)
_BLOCK_QUOTATION = re.compile(r"(?:^ *(?:[-*] +)?>.*\n?)+", re.M)
_OMISSION = re.compile(r"\[[^\[\]:]{0,200}\]|\.(?: ?\.){2,}|…|\((?:emphasis added|sic)\)")
_LINK_TARGET = re.compile(r"\]\((\S+)")
_FILE = "\ue000"
_LABEL = re.compile(r"\*\*[^*]*\d[^*]*\*\*:?|(?:Section|Clause|Article|§) ?[\d.]+\w?:")
_SOURCE_LINE = re.compile(r"(?m)^ *[*_]*(?:[\u2013\u2014]|--|Source:).*")
_SOURCE = re.compile(r"\([^()]*\)[.*_ ]*$| [\u2013\u2014] [^\u2013\u2014]{1,80}$")


@functools.lru_cache(maxsize=4)
def _file_names(store: Store) -> FileNames:
    return FileNames([*store.documents, *store.unreadable])


def check_memo(memo: str, store: Store, brief: str = "") -> Grounding:
    """Look up each different file, quotation and figure. One that is in the root's `brief` counts as found."""
    memo = _LINK_TARGET.sub(lambda target: f"] ({unquote(target[1])}", memo)
    memo, index = unicodedata.normalize("NFC", memo), RoomIndex(store, brief)
    found: dict[Unfound, bool] = {}
    without_files = list(memo)
    for start, end, exists in _file_names(store).named_in(memo):
        name = memo[start:end]
        is_own = name.casefold() in brief.casefold() or memo.endswith("# File: ", 0, start)
        if not is_own or exists:
            found[Unfound(kind="file", text=name)] = exists or _is_attachment(name, index)
        without_files[start:end] = _FILE * (end - start)
    text = "".join(without_files)
    for quotation in dict.fromkeys(_quotations(text)):
        if _FILE not in quotation and len(quotation.split()) >= MIN_QUOTED_WORDS:
            found[Unfound(kind="quotation", text=quotation)] = index.has_passage(_OMISSION.split(quotation))
    figures = {figure.readings: figure.spelling for figure in reversed(figures_claimed(text))}
    for readings, spelling in reversed(figures.items()):
        found[Unfound(kind="figure", text=spelling)] = index.has_figure(readings)
    return Grounding(checked=len(found), unfound=tuple(claim for claim, is_found in found.items() if not is_found))


def _is_attachment(name: str, index: RoomIndex) -> bool:
    """Say whether a name, perhaps without its first words, is that of a file inside a mail or archive."""
    words: Sequence[str] = name.split()
    return any(index.has_passage([f"attachment {' '.join(words[first:])}"]) for first in range(len(words)))


def _quotations(memo: str) -> Iterator[str]:
    for match in _QUOTATION.finditer(memo):
        yield " ".join(re.sub(r"\n *>", " ", match[match.lastindex or 0]).split())
    for block in _BLOCK_QUOTATION.findall(memo):
        for paragraph in _SOURCE_LINE.sub("", re.sub(r"(?m)^ *(?:[-*] +)?>[ >]*", "", block)).split("\n\n"):
            text = " ".join(paragraph.split())
            text = text[label.end() :].lstrip() if (label := _LABEL.match(text)) else text
            # It may be a call-out, or a quotation that has its own marks.
            if not re.match(r'\*\*|\[!|[*_]?["“]|[^"“]{0,80}: [*_]?["“]', text):
                yield _without_source(text)


def _without_source(quotation: str) -> str:
    """Cut a block quotation before the file or clause that it cites."""
    if quotation.startswith(_FILE):
        return quotation.lstrip(f"{_FILE}: ")
    if _FILE in quotation:
        before = quotation.partition(_FILE)[0]
        cut = max(before.rfind(mark) for mark in (". ", ", ", "(", "[", "\u2013", "\u2014", "--"))
        return (before[:cut] if cut > 0 else before).rstrip(". ")
    return _SOURCE.sub("", quotation).strip()


def grounding_of(run: RunFolder, rollout: Rollout) -> Grounding:
    """Check a rollout's memo once, and keep the result beside it."""
    if grounding := Grounding.load_if_whole(file := run.rollout_dir(rollout.id) / "grounding.json"):
        return grounding
    trajectory = run.trajectory(rollout.id)
    first_turn = next((at for at, is_own in enumerate(trajectory.own_messages) if is_own), 0)
    brief = trajectory.messages[first_turn - 1]["content"] if first_turn else ""
    grounding = check_memo(run.memo(rollout.id), open_store(run.store / rollout.store), brief)
    with contextlib.suppress(OSError):  # `status` may look at a folder that it cannot write.
        grounding.save(file)
    return grounding

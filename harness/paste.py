"""The memo of an episode with no root: sub-agents get the brief for each document, and their replies are pasted."""

import random
from collections.abc import Mapping
from typing import NamedTuple

from rootstill.core.config import HarnessConfig
from rootstill.harness.reply_form import ReplyForm
from rootstill.harness.review import Reviewer
from rootstill.harness.subagents import CUT_OFF, Subagents
from rootstill.harness.worker.schemas import FAILED
from rootstill.rooms.room import Room

VERSION = 1
"""Raise this when the sub-agents get another prompt, or the same replies could give another memo."""
SETTINGS = ("review_chars", "memo_chars", "max_subagent_calls", "max_subagent_tokens", "max_seconds")
"""The keys of `harness` that shape a paste. The others concern the root."""


class Paste(NamedTuple):
    memo: str = ""
    left_out: int = 0
    """The documents whose replies the memo had no room for, in whole or in part."""


async def paste_replies(room: Room, subagents: Subagents, config: HarnessConfig, seed: int) -> Paste:
    """Have every document read, and paste the replies. A random order decides which are lost to any limit."""
    task, paths = room.task, random.Random(seed).sample(list(room.store.documents), len(room.store.documents))
    brief = task.instructions if room.row else f"{task.title}\n\n{task.instructions}"
    reviewer = Reviewer(room.store, subagents, config.review_chars)
    sections = {}
    for path, replies in (await reviewer.review(brief, {path: [path] for path in paths}, 0, ReplyForm())).items():
        if text := "\n\n".join(it.removesuffix(CUT_OFF).strip() for it in replies if not it.startswith(FAILED)):
            section = f"{text}\n\n" if room.row else f"## {path}\n\n{text}\n\n"  # A path is no part of an answer.
            # A memo that names none of several deliverables counts as each of them.
            sections[path] = section.replace("\n# File: ", "\n## File: ")
    return _fitted(sections, config.memo_chars)


def _fitted(sections: Mapping[str, str], limit: int) -> Paste:
    """Take sections in their order until `limit` characters are used, and join those taken by path."""
    taken = {}
    for path, section in sections.items():
        taken[path] = section[:limit]
        limit -= len(taken[path])
    cut = {path for path, section in sections.items() if taken[path] != section}
    return Paste("".join(taken[path] for path in sorted(taken, key=lambda path: (path in cut, path))), len(cut))

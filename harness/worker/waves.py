"""Handing a wave of sub-agent replies back, past the episode's hook."""

import itertools
from collections.abc import Callable
from typing import TypeVar

from rootstill.harness.worker.link import Link

SHOWN, SHOWN_CHARS = 16, 2000
Replies = TypeVar("Replies", list[str], dict[str, str])


class Waves:
    def __init__(self, link: Link, watched: bool) -> None:
        self._link, self._watched = link, watched

    def hand_back(self, instruction: str, replies: Replies, again: Callable[[str], Replies] | None) -> Replies:
        """`again` runs the wave with some text after its instruction."""
        added = ""
        for returns in itertools.count() if self._watched and replies else ():
            texts = [f"{path}: {each}" for path, each in replies.items()] if isinstance(replies, dict) else replies
            shown = [each[:SHOWN_CHARS] for each in texts[:: -(-len(texts) // SHOWN)]]
            failed = sum("[sub-agent " in each for each in texts)
            facts = {"size": len(texts), "failed": failed, "replies": shown, "returns": returns if again else None}
            more = self._link.ask("wave", instruction=_ends(instruction + added), **facts)
            if more is None or again is None:
                break
            replies = again(added := f"{added}\n\n{more}")
        return replies


def _ends(text: str) -> str:
    """A prompt may hold a whole document, with the question at either end."""
    half = SHOWN_CHARS // 2
    return text if len(text) <= SHOWN_CHARS else f"{text[:half]} [...] {text[-half:]}"

"""Whether a hinted run gives its hint away. Its rows lack the hint, so they would cite what is not there."""

import functools
import re
from collections.abc import Iterator, Set

from rootstill.core.messages import message_text
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.candidates import Candidate
from rootstill.grading.citations import words

QUOTED_WORDS, LEAST_SENTENCE = 8, 5
"""A quotation is this many words in a row, or the whole of a shorter sentence that has at least this many."""
Phrases = Set[tuple[str, ...]]

_GIVEN = r"(?:above|earlier|previous|prior|preceding|provided|given|worked|suggested)"
_ADVICE = r"(?:examples?|strateg(?:y|ies)|tips?|advice|guidance)"
_REFERENCE = re.compile(
    rf"""\b(?:
        (?:the|your|this|that|these|those|per|given|provided|following|using)\s+(?:{_GIVEN}\s+|strategy\s+|user's\s+)?
            hints?\b(?!\s+(?:at|of)\b)(?<!th(?:is|at)\shints)
        | hints?\s+(?:says?|said|suggests?|suggested|tells?|told|recommends?|above|given|provided)\b
        | (?:I|we)\s+(?:was|were|am|are|have\s+been)\s+given\s+a\s+hint\b
        | as\s+hinted\b(?!\s+(?:at|in|by)\b)
        | (?:the|your)\s+{_GIVEN}\s+{_ADVICE}\b
        | (?:the|your)\s+{_ADVICE}\s+(?:(?:shown|given|provided)\s+)?(?:above|earlier|(?:I|we)\s+(?:was|were))\b
        | (?:following|follow|like|as\s+in|as\s+shown\s+in|same\s+as)\s+the\s+examples?\b(?!\s+(?:of|in|below|set)\b)
        | worked\s+examples?\b(?!\s+(?:of|in)\b)
        | (?:strategy\s+note|note\s+on\s+strategy)\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_STRING_OR_COMMENT = re.compile(r"""("{3}|'{3})[\s\S]*?\1|(["'])(?:\\.|(?!\2)[^\\\n])*\2|(#.*)""")


def refers_to_hint(candidate: Candidate) -> bool:
    """Return whether a hinted root's reasoning, prose, comments or memo mention the hint, or quote its advice."""
    run, rollout = candidate.run, candidate.rollout
    if not rollout.hinted:
        return False
    trajectory, said, examples = run.trajectory(rollout.id), [run.memo(rollout.id)], ""
    for message, is_own in zip(trajectory.messages, trajectory.own_messages, strict=True):
        if not is_own:
            examples += message_text(message)
        elif message["role"] == "assistant":
            calls = message_text({"content": "", "tool_calls": message.get("tool_calls", ())})
            code = [*_FENCED.findall(message["content"]), calls]
            said += [message.get("reasoning_content", ""), _FENCED.sub("\n", message["content"])]
            said += [comment for block in code for comment in _comments(block) if comment not in examples]
    brief = candidate.room.task.instructions if candidate.room else ""
    return gives_away("\n".join(said), _advice(run, rollout.arm_id), brief)


def gives_away(text: str, advice: str, brief: str = "") -> bool:
    """Return whether `text` speaks of a hint or an example that it was given, or quotes `advice`."""
    return bool(_REFERENCE.search(text)) or quotes(phrases_of(text), advice, brief)


def phrases_of(text: str) -> Phrases:
    """Return each run of words in `text` that is as long as a quotation may be."""
    all_words = words(text)
    return {run for size in range(LEAST_SENTENCE, QUOTED_WORDS + 1) for run in _runs(all_words, size)}


def quotes(phrases: Phrases, source: str, apart_from: str = "") -> bool:
    """Return whether a text with these phrases quotes a sentence of `source`, in words that `apart_from` lacks."""
    sentences = (words(sentence) for sentence in re.split(r"(?<=[.!?])\s+|\n\s*\n|\n(?=\s*[-*A-Z\d])", source))
    shared = {run for it in sentences for run in _runs(it, max(LEAST_SENTENCE, min(QUOTED_WORDS, len(it))))} & phrases
    return bool(shared and shared - phrases_of(apart_from))


def _runs(all_words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return (tuple(all_words[at : at + size]) for at in range(len(all_words) - size + 1))


def _comments(code: str) -> Iterator[str]:
    return (found[3].strip() for found in _STRING_OR_COMMENT.finditer(code) if found[3])


@functools.lru_cache(maxsize=64)
def _advice(run: RunFolder, arm_id: str) -> str:
    return run.manifest().arms[arm_id].hint or ""

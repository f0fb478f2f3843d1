"""Tells a reply that only signs off from one that has something for the memo."""

import re

_SIGNING_OFF = frozenset(
    """a about above accordingly across add added after all already also am an analysed analysis analyzed and answer any
    anything are as assistance at available based be been being below by call can captured check checked clarification
    compiled complete completed comprehensive conclude concluded concludes contains covered covering covers created d
    data deliverable delivered detail detailed details did diligence do document documented documents done drafted due
    each else end every everything examined feel file files final finalised finalized finding findings finish finished
    flag flags folder for found free from full fully further get glad good goodbye great happy has have help helps here
    hope i identified if in include included includes information is issue issues it its just key know left let like
    listed lists ll m main me memo more my need needed needs note noted now of ok okay on or other our out over please
    prepared provided question questions re read ready recorded red relevant report requested required result results
    review reviewed risk risks room s saved see set should so stands submitted successfully summarised summarises
    summarized summarizes summary task thank thanks that the their them there these this those thorough through to up
    updated us ve want was we were what which whole with work would write written wrote yes you your""".split()  # noqa: SIM905
)
"""Words with which a root speaks of its work. A sentence that has no others says nothing about the room."""
_DENIALS = {"no", "not", "nothing", "none"}
_COUNT = re.compile(
    r"\b(?:\d++|both|two|three|four|five|six|seven|eight|nine|ten) "
    r"(?=(?:\w++ )?(?:documents|files|findings|issues|risks|flags)\b)",
    re.I,
)
_PLAN = re.compile(
    r"\W*+(?:\w++,? )?(?:I(?:['\u2019]ll| will| need to| am going to)|let(?: me|['\u2019]s))\b"
    r"(?:(?!:|\b(?:that|note|flag|mention|add|is|are|was|were|has)\b)\D){0,80}:?",
    re.I,
)
"""An announcement that states nothing, unlike "Let me note that the lease is unsigned"."""


def adds_to(memo: str, reply: str) -> bool:
    """Return whether any sentence of a reply is more than a sign-off, a plan, or a sentence of the memo again."""
    written = {frozenset(_words(sentence)) for sentence in {*_sentences(memo), *memo.splitlines()}}
    for sentence in dict.fromkeys(_sentences(reply)):
        said = _words(_COUNT.sub("", sentence)) - _SIGNING_OFF
        is_repeated = any(said <= words and said & _DENIALS == words & _DENIALS for words in written)
        if said - _DENIALS and not is_repeated and not _PLAN.fullmatch(sentence):
            return True
    return False


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s|\n", text)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w++(?:[.,/-]\w++)*+", text.casefold()))

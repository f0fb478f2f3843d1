"""Telling a model's reasoning from its answer."""

OPEN, CLOSE = "<think>", "</think>"


def split_reasoning(text: str, opened: bool) -> tuple[str, str]:
    """`(reasoning, answer)`. `opened` says that the prompt began the think block. An unclosed block has no answer."""
    if text.lstrip().startswith(OPEN):
        text, opened = text.lstrip().removeprefix(OPEN), True
    if not opened:
        return "", text
    reasoning, _, answer = text.partition(CLOSE)
    return reasoning.strip(), answer.lstrip("\n")

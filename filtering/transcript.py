"""A trajectory's messages without the root's slips, for trainers that learn every assistant message."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from rootstill.core.messages import Message
from rootstill.core.records import Trajectory, Turn
from rootstill.engines.types import Reply, ToolCall
from rootstill.harness.actions import TOOL, Form, prose_of, read_action
from rootstill.harness.bare_code import defined_names
from rootstill.harness.prompts import assistant_message, code_message, followed_by

TurnRule = Callable[[Turn], bool]
"""Says which turns carry loss."""


class Exchange(NamedTuple):
    turn: Turn
    message: Message
    answers: list[Message]
    """What the root was told next, within the segment."""


def split_segment(trajectory: Trajectory, segment: int) -> tuple[list[Message], list[Exchange]]:
    """Return a segment's opening messages, and its turns."""
    starts = [*trajectory.message_starts, len(trajectory.messages)]
    messages = list(trajectory.messages[starts[segment] : starts[segment + 1]])
    turns = [turn for turn in trajectory.turns if turn.segment == segment]
    spoken = [position for position, message in enumerate(messages) if message["role"] == "assistant"]
    bounds = [*spoken[len(spoken) - len(turns) :], len(messages)]
    places = zip(turns, bounds, bounds[1:], strict=False)
    return messages[: bounds[0]], [Exchange(turn, messages[at], messages[at + 1 : end]) for turn, at, end in places]


def clean_messages(trajectory: Trajectory, segment: int, trains_on: TurnRule) -> list[Message]:
    """Return a segment up to its last trained turn. Any other assistant message that is kept has `weight` 0.

    A turn in which nothing ran is left out, with the notice that it got. A repaired one is put in the right form.
    """
    messages, exchanges = split_segment(trajectory, segment)
    messages = [it | {"weight": 0} if it["role"] == "assistant" else it for it in messages]  # A worked example.
    end, previous = len(messages), None
    for exchange in _in_right_form(exchanges, form_of(trajectory)):
        if exchange.turn.handover and previous and previous.turn.lost:  # Its notice was the request for the note.
            messages = followed_by(messages, previous.answers[0]["content"])
        if not (previous := exchange).turn.lost:
            messages.append(exchange.message if trains_on(exchange.turn) else exchange.message | {"weight": 0})
            end = len(messages) if trains_on(exchange.turn) else end
            messages += exchange.answers
    return messages[:end]


def form_of(trajectory: Trajectory) -> Form:
    return "fence" if not trajectory.tools else "tool" if list(trajectory.tools) == [TOOL] else "files"


def _in_right_form(exchanges: list[Exchange], form: Form) -> Iterator[Exchange]:
    known: set[str] = set()
    for number, (turn, message, answers) in enumerate(exchanges):
        if form != "files" and turn.action == "code":
            rewritten, code = in_form(message, form, form, number, known)
            known |= defined_names(code)
            if turn.repaired and code:
                message, speaker = rewritten, {"role": "tool", "tool_call_id": f"call_{number}"}
                answers = [speaker | {"content": it["content"]} for it in answers[:1]] if form == "tool" else answers
        yield Exchange(turn, message, answers)


def in_form(message: Message, was: Form, wanted: Form, number: int, known: Collection[str]) -> tuple[Message, str]:
    """Rewrite the root's message in a form of action. Return it, and its code."""
    calls = tuple(ToolCall(call["id"], **call["function"]) for call in message.get("tool_calls", ()))
    reply = Reply(message["content"], "stop", 0, 0, message.get("reasoning_content", ""), calls)
    action = read_action(reply, was, known)
    if not (code := action.code.strip()):
        return assistant_message(reply.text.strip(), reasoning=reply.reasoning), ""
    if action.repaired:  # The slip may be anywhere in its text.
        return code_message(code, wanted, f"call_{number}"), code
    return code_message(code, wanted, f"call_{number}", prose_of(reply.text), reply.reasoning), code

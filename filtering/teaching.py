"""Turns what a teacher wrote into a student's tokens, through the code that builds the student's prompts."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rootstill.core.artefacts import Adapter
from rootstill.core.concurrency import run_async
from rootstill.core.errors import PromptTooLong
from rootstill.core.messages import Message, for_template
from rootstill.core.records import Trajectory, Turn
from rootstill.core.roles import RoleConfig
from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.token_model import TokenModel
from rootstill.engines.types import Decoding, Sample
from rootstill.filtering.transcript import form_of, in_form, split_segment
from rootstill.harness.conversation import HANDOVER_REQUEST, RESUMPTION, Root, TokenConversation
from rootstill.harness.episode import action_form
from rootstill.harness.journal import Journal
from rootstill.harness.prompts import assistant_message, opening_messages
from rootstill.harness.setup import Setup
from rootstill.rooms.room import Room

_RESUMPTION_START = RESUMPTION.partition("{")[0]


class DoesNotFit(Exception):
    """The student could not have had this conversation: it is too long, or a turn cannot be put in its form."""


class _Dictation:
    """An engine whose sample is the message that it was last given, in the student's tokens."""

    def __init__(self, chat: ChatFormat) -> None:
        self._chat = chat
        self.message: Message = {}

    async def generate(self, prompt: Sequence[int], decoding: Decoding) -> Sample:
        ids = self._chat.reply_ids(prompt, for_template(self.message))
        if len(ids) > decoding.max_tokens:
            raise DoesNotFit
        return Sample(tuple(ids), (0.0,) * len(ids), "stop")

    async def check(self, role: RoleConfig, adapter: Adapter | None = None) -> None:
        """Accept any role."""


def student_trajectory(student: Setup, chat: ChatFormat, room: Room, taught: Trajectory) -> Trajectory:
    """Return the trajectory that the student would have had, had it taken the teacher's turns in `room`.

    Turns in which nothing ran are left out, since what was said about them concerns the teacher's form of action.
    """
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return run_async(_replay(student, chat, room, taught, Journal(Path(scratch, "journal"))))
        except PromptTooLong:
            raise DoesNotFit from None


async def _replay(student: Setup, chat: ChatFormat, room: Room, taught: Trajectory, journal: Journal) -> Trajectory:
    model = TokenModel(engine := _Dictation(chat), chat, student.root.role)
    form, limit = action_form(student.harness, model), model.role.max_tokens
    opening = opening_messages(student.prompt, room, form, student.harness, student.subagent.role)
    conversation = TokenConversation(Root(model, form), opening, journal, affinity=0)
    for number, (turn, message, answer) in enumerate(_exchanges(taught)):
        if turn.handover:
            if not conversation.turns or conversation.turns[-1].handover:
                raise DoesNotFit
            engine.message = assistant_message(message["content"], reasoning=message.get("reasoning_content", ""))
            await conversation.write_note(HANDOVER_REQUEST, number, limit)
            conversation.begin_segment(answer)
        elif not turn.lost:
            engine.message, code = in_form(message, form_of(taught), form, number, conversation.known_names)
            action = await conversation.take_turn(number, limit)
            if (action.kind, action.code.strip()) != (turn.action, code) or action.repaired:
                raise DoesNotFit
            if answer:
                conversation.observe(answer, turn.code_failed, turn.sent_back)
    return conversation.trajectory()


def _exchanges(trajectory: Trajectory) -> Iterator[tuple[Turn, Message, str]]:
    """Yield each turn, its message, and what the root was told next: after a hand-over, how the next segment opens."""
    for segment in range(len(trajectory.message_starts)):
        for turn, message, answers in split_segment(trajectory, segment)[1]:
            answer = answers[0]["content"] if answers else ""
            if turn.handover:
                opening = split_segment(trajectory, segment + 1)[0][-1]["content"]
                answer = opening[opening.index(_RESUMPTION_START) :]
            yield turn, message, answer

"""Renders the run of a teacher or a hinted root for a student, through the code that builds the student's prompts."""

import re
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
from rootstill.harness.hook import NOTE
from rootstill.harness.journal import Journal
from rootstill.harness.prompts import assistant_message, followed_by, opening_messages
from rootstill.harness.setup import Setup
from rootstill.rooms.room import Room

_RESUMPTION_START = RESUMPTION.partition("{")[0]
_ADDED = re.compile(rf"(?:\A|\n\n)((?:{re.escape(NOTE.format(''))}|{re.escape(_RESUMPTION_START)}).*)", re.DOTALL)
"""What an episode adds to its opening messages: a supervisor's advice, or a hand-over."""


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


def unhinted_trajectory(student: Setup, chat: ChatFormat | None, room: Room, hinted: Trajectory) -> Trajectory:
    """Return the student's own hinted run, with the opening messages that it has without the hint.

    A conversation only ever appends, so all after them stays as it was sampled. A hosted root has no `chat`.
    """
    plain = opening_messages(student.prompt, room, form_of(hinted), student.harness, student.subagent.role)
    messages: list[Message] = []
    role, starts, segments, turns = student.root.role, [], [], []
    for segment in range(len(hinted.message_starts)):
        before, exchanges = split_segment(hinted, segment)
        added = _ADDED.search(before[-1]["content"])
        opening = followed_by(plain, added[1]) if added and added[1] not in plain[-1]["content"] else plain
        starts.append(len(messages))
        messages += [*opening, *(message for it in exchanges for message in (it.message, *it.answers))]
        shift = 0
        if chat and exchanges:
            prompt = chat.prompt([for_template(message) for message in opening], hinted.tools, role.thinking)
            segments.append((*prompt, *hinted.segments[segment][exchanges[0].turn.start :]))
            shift = len(prompt) - exchanges[0].turn.start
        turns += [it.model_copy(update={"start": it.start + shift, "end": it.end + shift}) for it, *_ in exchanges]
    if any(len(ids) > role.context_tokens for ids in segments):
        raise DoesNotFit
    return Trajectory(
        segments=tuple(segments),
        turns=tuple(turns),
        messages=tuple(messages),
        message_starts=tuple(starts),
        tools=hinted.tools,
    )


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

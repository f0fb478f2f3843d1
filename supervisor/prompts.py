"""What the supervisor is shown, and how its reply is read. It is given the task and the run, never the rubric."""

import functools
import re
from dataclasses import dataclass
from typing import Any, Literal

import jinja2
from pydantic import ValidationError

from rootstill.core.config_loading import SHIPPED, find_file, parse_yaml
from rootstill.core.errors import RootstillError, first_problem
from rootstill.core.files import read_text
from rootstill.core.hashing import digest
from rootstill.core.roles import FEW_CHARS_PER_TOKEN, SupervisorConfig
from rootstill.core.section import Section
from rootstill.engines.types import Reply
from rootstill.harness.hook import Advice, Moment, Update, Wave
from rootstill.harness.prompts import JINJA

TEMPLATE_TOKENS = 400
MIN_TURN_CHARS = 1200
"""The least that is shown of a turn. Rather than show less, earlier turns are left out."""
_NO_ACTION = r"(?!>)(?:.*[.:!][*_]* )?[ \t*_#-]*no action(?: is)?(?: needed| required| necessary)?[ \t*_.]*$"
_MARK = re.compile(rf"^(?:{_NO_ACTION}|[ \t*_#-]*(guidance|send back)[*_ ]*:(?:[*_]+(?=\s))?)", re.I | re.M)


class UnreadableReply(RootstillError):
    """A slow-path reply from which no advice can be read."""


class Templates(Section):
    reply: Literal["marked", "plain"]
    view: str
    fast: str
    slow: str


@dataclass(frozen=True)
class Brief:
    """All that the supervisor knows of a room."""

    task: str
    documents: int


@dataclass(frozen=True)
class Prompts:
    """The supervisor's templates, and the number of characters that its view of an episode may take."""

    templates: Templates
    chars: int

    @classmethod
    def of(cls, config: SupervisorConfig) -> "Prompts":
        path = find_file(config.prompt, SHIPPED / "supervisor", "supervisor.prompt")
        fits = (config.context_tokens - config.reply_tokens - TEMPLATE_TOKENS) * FEW_CHARS_PER_TOKEN
        try:
            templates = Templates.model_validate(parse_yaml(read_text(path), path))
            prompts = cls(templates, min(config.view_chars, max(fits, 400)))
            moments: tuple[Moment, ...] = ("start", "turn", "wave", "finish")
            for moment in moments:  # A mistake in a template shows now, and not an hour into an episode.
                wave = Wave("x", 1, 0, ("x",)) if moment == "wave" else None
                turns = () if moment == "start" else (("x", "x"),)
                prompts.ask(Brief("x", 1), Update(moment, turns, wave=wave, returns=0))
        except ValidationError as error:
            raise RootstillError(f"{path} needs reply, view, fast and slow ({first_problem(error)})") from None
        except jinja2.TemplateError as error:
            raise RootstillError(f"supervisor.prompt {path}: {error}") from None
        return prompts

    @property
    def digest(self) -> str:
        return digest(self.templates.model_dump(), self.chars)

    def ask(self, brief: Brief, update: Update) -> tuple[str, str]:
        """Render the fast and the slow prompt. They begin alike, so that a server computes the view once."""
        values, sources = self._values(brief, update), (self.templates.view, self.templates.fast, self.templates.slow)
        view, fast, slow = (_template(source).render(values).strip() for source in sources)
        return f"{view}\n\n{fast}", f"{view}\n\n{slow}"

    def read(self, reply: Reply, moment: Moment, can_send_back: bool) -> Advice | None:
        """Parse a reply, or raise `UnreadableReply`. At a finish all guidance sends back: a note would be too late."""
        text, send_back = reply.text.strip(), False
        if self.templates.reply == "marked":
            if reply.stop == "length":
                raise UnreadableReply("its reply was cut off; raise supervisor.max_tokens")
            if not (marks := list(_MARK.finditer(text))):
                raise UnreadableReply("its reply has no line that begins with Guidance, Send back or No action")
            text, send_back = text[marks[-1].end() :].strip(), str(marks[-1][1]).lower() == "send back"
            if not marks[-1][1] or text.lower().strip("*_.") in ("none", "nothing", "n/a"):
                return None
        if not text:
            raise UnreadableReply("its guidance is empty")
        return Advice(text, can_send_back and (send_back or moment == "finish"))

    def _values(self, brief: Brief, update: Update) -> dict[str, Any]:
        """Build the template variables. The task, memo and wave may each take a sixth, and the turns the rest."""
        sixth, wave = self.chars // 6, update.wave
        task, memo = _quoted(brief.task, sixth), _quoted(update.memo, sixth)
        wave_view = wave and {
            "size": wave.size,
            "failed": wave.failed,
            "instruction": _quoted(wave.instruction, sixth // 4),
            "replies": _quoted_replies(wave.replies, sixth - sixth // 4),
        }
        left = self.chars - len(task) - len(memo) - (sixth if wave else 0)
        omitted = max(0, len(update.turns) - max(1, left // MIN_TURN_CHARS))
        per_text = left // max(1, len(update.turns) - omitted) // 2
        turns = [
            {"number": number, "said": _quoted(said, per_text), "told": _quoted(told, per_text)}
            for number, (said, told) in enumerate(update.turns[omitted:], omitted + 1)
        ]
        return {
            "moment": update.moment,
            "task": task,
            "documents": brief.documents,
            "turns": turns,
            "turns_omitted": omitted,
            "turns_left": update.turns_left,
            "memo": memo,
            "memo_chars": len(update.memo.strip()),
            "coverage": round(100 * update.coverage),
            "subagent_calls": update.subagent_calls,
            "wave": wave_view,
            "can_send_back": update.returns is not None,
        }


_template = functools.cache(JINJA.from_string)


def _quoted_replies(replies: tuple[str, ...], limit: int) -> str:
    shown = replies[: max(1, limit // 100)]
    return "\n\n".join(_quoted(reply, limit // len(shown)) for reply in shown)


def _quoted(text: str, limit: int) -> str:
    """Quote every line, so that none can pass for ours. A text over `limit` keeps its start and its end."""
    quoted = "\n".join(f"> {line}" for line in text.strip().splitlines())
    if len(quoted) <= limit:
        return quoted
    half = max(1, limit // 2 - 4)
    return f"{quoted[:half].rstrip()} [...] {quoted[-half:]}"

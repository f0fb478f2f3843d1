"""From an accepted candidate to its rows: the tokens as they were sampled, or a teacher's text in the student's."""

import functools
import json
from collections import defaultdict

from rootstill.core.config import FilterConfig
from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest, digest_bytes
from rootstill.core.records import Trajectory
from rootstill.core.roles import TrainedRole
from rootstill.core.run_folder import RunFolder
from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.hub import load_format
from rootstill.filtering.candidates import Candidate
from rootstill.filtering.dataset import Row, rows_of, source_columns, text_rows
from rootstill.filtering.teaching import DoesNotFit, student_trajectory, unhinted_trajectory
from rootstill.harness.events import CallEvent, distinct_events, of_kind
from rootstill.harness.prompts import assistant_message
from rootstill.harness.review import review_prompt
from rootstill.harness.setup import Setup


class RowMaker:
    """Makes one dataset's rows, for `role` of `learner`. Unless that sampled them, they `are_rendered` for it."""

    def __init__(self, run: RunFolder, role: TrainedRole, learner: Setup, are_rendered: bool, config: FilterConfig):
        self.role, self.actor, self.are_rendered = role, learner.actor(role), are_rendered
        self._run, self._learner, self._config = run, learner, config
        self._taught: dict[str, set[str]] = defaultdict(set)
        self._calls = functools.lru_cache(maxsize=1)(self._read_calls)

    def rows(self, candidate: Candidate, shares_turns: bool = False) -> list[Row]:
        """Return a candidate's rows. If it `shares_turns` with its family, each carries loss only once.

        Raise `DoesNotFit` if the learner could not have said this.
        """
        rows = [self._reply_row(candidate)] if candidate.reply else self._run_rows(candidate, shares_turns)
        source = source_columns(candidate.rollout, candidate.score)
        has_other_prompt = self.are_rendered or (candidate.rollout.hinted and not candidate.reply)
        return [row | source | ({"logprobs": []} if has_other_prompt else {}) for row in rows]

    def trajectory(self, candidate: Candidate) -> Trajectory:
        """Return a run as the learner would have had it, with no hint. Raise `DoesNotFit` if it could not have."""
        trajectory = self._run.trajectory(candidate.rollout.id)
        if self.are_rendered and candidate.room:
            return student_trajectory(self._learner, self._chat, candidate.room, trajectory)
        if candidate.rollout.hinted and candidate.room:
            chat = self._chat if trajectory.segments else None
            return unhinted_trajectory(self._learner, chat, candidate.room, trajectory)
        return trajectory

    @functools.cached_property
    def _chat(self) -> ChatFormat:
        return load_format(self.actor.role.model, self.actor.revision).on(self._run.date)

    def _run_rows(self, candidate: Candidate, shares_turns: bool) -> list[Row]:
        rollout, trajectory = candidate.rollout, self.trajectory(candidate)
        if not trajectory.segments:  # A hosted root's runs can only be exported as text.
            empty: Row = {"input_ids": [], "loss_mask": [], "logprobs": []}
            return [empty | row for row in text_rows(trajectory, self._config.trains_on)]
        turns = set(filter(self._config.trains_on, trajectory.turns))
        if shares_turns:
            taught = self._taught[rollout.parent or rollout.id]
            hashes = {turn: digest(trajectory.segments[turn.segment][: turn.end]) for turn in turns}
            turns = {turn for turn in turns if hashes[turn] not in taught}
            taught.update(hashes.values())
        return list(rows_of(trajectory, turns.__contains__))

    def _read_calls(self, rollout_id: str) -> dict[str, CallEvent]:
        return {call.key: call for call in of_kind(distinct_events(self._run.journal(rollout_id)), CallEvent)}

    def _reply_row(self, candidate: Candidate) -> Row:
        """Rebuild a call's prompt as it was sent, and follow it with the reply's ids."""
        assert candidate.reply and candidate.room
        call, role = self._calls(candidate.rollout.id)[candidate.reply.key], self.actor.role
        assert call.asked
        text = call.asked.get("text", "")
        if call.span:
            text = review_prompt(
                candidate.room.store, call.asked["paths"][0], *call.span[1:], call.asked["instruction"]
            )
        messages = [{"role": "user", "content": text}, assistant_message(call.reply)]
        prompt, reply = self._chat.prompt(messages[:1], (), role.thinking), call.ids
        if self.are_rendered:
            reply = self._chat.reply_ids(prompt, messages[1])
            if len(reply) > min(call.asked.get("max_tokens", role.max_tokens), role.context_tokens - len(prompt)):
                raise DoesNotFit
        elif (digest_bytes(text.encode()), len(prompt)) != (call.prompt, call.tokens[0]):
            raise RootstillError(
                f"a sub-agent's prompt in {candidate.rollout.id} is no longer the one that was sampled; restore the "
                "model's chat template, or run `rootstill redo` on that rollout"
            )
        return {
            "segment": 0,
            "input_ids": [*prompt, *reply],
            "loss_mask": [False] * len(prompt) + [True] * len(reply),
            "logprobs": list(call.logprobs),
            "messages": [json.dumps(message) for message in messages],
            "tools": [],
        }

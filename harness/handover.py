"""A root whose context fills writes itself a hand-over, and goes on in a new segment."""

from rootstill.core.errors import PromptTooLong
from rootstill.core.hashing import derive_seed
from rootstill.core.roles import RoleConfig
from rootstill.harness.actions import Action
from rootstill.harness.conversation import Conversation

REQUEST = (
    "Your context is nearly full. Write a hand-over to yourself, with no code: what is done, which variables hold "
    "what, and what is left. You will go on from it alone, with the REPL, the memo and the result of your last turn."
)
RESUMPTION = """\
You have begun this task already, and your context filled. The REPL and the memo are as you left them. Your hand-over:

{note}

The result of your last turn:

{result}"""


class Handovers:
    """Takes the root's turns so that there is always space left to ask for a hand-over."""

    def __init__(self, conversation: Conversation, role: RoleConfig, most: int, seed: int) -> None:
        self.count = 0
        self._conversation, self._role, self._most, self._seed = conversation, role, most, seed
        self._note_tokens = min(role.max_tokens, role.context_tokens // 8)
        self._turn_tokens = min(role.max_tokens, role.context_tokens // 4)
        self._reserve = self._note_tokens + conversation.tokens_of(REQUEST)
        self._opening = conversation.next_prompt_tokens()
        self._begun = False

    async def take_turn(self, seed: int, told: str) -> Action:
        """`told` is the answer to the root's last turn. Raises `PromptTooLong` if no hand-over can help."""
        if self._helps(told) and self._spare() < self._turn_tokens:
            await self._hand_over(told)
        try:
            return await self._turn(seed)
        except PromptTooLong:  # Where the server tokenises, our count is an estimate.
            if not (self._begun and self.count < self._most):
                raise
        await self._hand_over(told)
        return await self._turn(seed)

    def _spare(self) -> int:
        return self._role.context_tokens - self._conversation.next_prompt_tokens() - self._reserve

    def _helps(self, told: str) -> bool:
        """Whether a new segment would be shorter than this one."""
        if not self._begun or self.count >= self._most:
            return False
        fresh = self._opening + self._reserve + self._conversation.tokens_of(told)
        return fresh < self._conversation.next_prompt_tokens() or self._spare() < 0 < self._role.context_tokens - fresh

    async def _turn(self, seed: int) -> Action:
        limit = self._role.max_tokens
        if self.count < self._most:
            limit = min(limit, max(self._spare(), self._turn_tokens))
        action = await self._conversation.take_turn(seed, limit)
        self._begun = True
        return action

    async def _hand_over(self, told: str) -> None:
        seed = derive_seed(self._seed, "handover", self.count)
        note = await self._conversation.write_note(REQUEST, seed, self._note_tokens)
        self._conversation.begin_segment(RESUMPTION.format(note=note or "[none]", result=told))
        self.count += 1
        self._begun = False

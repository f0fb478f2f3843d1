"""Asking for a reply that fits a JSON schema."""

from rootstill.engines.types import ChatModel, Reply

RUNAWAY_SPACES = 32
"""A reply that is cut off after this much white space was not just indenting."""


async def ask_in_schema(
    model: ChatModel, prompt: str, seed: int, affinity: int, schema: str | None, shared_chars: int = 0
) -> Reply:
    """Ask under the schema, and once more without it if the reply is white space up to its limit.

    A server's grammar allows any amount of white space between JSON's tokens. A model that is denied the token it wants
    may write nothing else, and would do so again under the same grammar.
    """
    reply = await model.ask(prompt, seed, affinity, schema, shared_chars)
    if schema and reply.stop == "length" and len(reply.text) - len(reply.text.rstrip()) >= RUNAWAY_SPACES:
        return await model.ask(prompt, seed, affinity, None, shared_chars)
    return reply

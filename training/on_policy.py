"""Sampling for a policy gradient, which is unbiased only if tokens come from the model's own distribution."""

from typing import TypeVar

from rootstill.core.inputs import Inputs
from rootstill.core.roles import RoleConfig

Role = TypeVar("Role", bound=RoleConfig)
_PLAIN = {"temperature": 1.0, "top_p": 1.0, "top_k": 0, "presence_penalty": 0.0}
_RESHAPING = {
    *_PLAIN,
    *("min_p", "frequency_penalty", "repetition_penalty", "logit_bias", "allowed_token_ids", "bad_words"),
    *("min_tokens", "thinking_token_budget", "logits_processors", "vllm_xargs", "watermarking"),
}
"""The fields of vLLM's request that can change the chance of a token."""


def on_policy(role: Role) -> Role:
    """Return the role at temperature 1, with no truncation, penalty or other change to its logits."""
    return role.changed(**_PLAIN, extra_body={key: it for key, it in role.extra_body.items() if key not in _RESHAPING})


def without_decoding(inputs: Inputs, key: str) -> Inputs:
    """Leave out the settings of the role `key` that `on_policy` overrides."""
    overridden = {f"{key}.{name}" for name in (*_PLAIN, "extra_body")}
    return {name: value for name, value in inputs.items() if name not in overridden}

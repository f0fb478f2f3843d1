"""All that shapes a rollout. A run pins it, so that unlike rollouts never mix."""

from typing import Any

from rootstill.core.config import Config
from rootstill.core.hashing import digest
from rootstill.core.run_folder import IMPLIED, RunFolder
from rootstill.harness.prompts import Prompt

SHAPES_REPLIES = {"engine", "model", "dtype", "context_tokens", "max_tokens", "temperature", "top_p", "thinking"}


def rollout_settings(config: Config, prompt: Prompt) -> dict[str, Any]:
    """By its key in the config."""
    sections = {
        "root": config.root.model_dump(include=SHAPES_REPLIES),
        "subagent": config.subagent.model_dump(include=SHAPES_REPLIES),
        "harness": config.harness.model_dump(exclude={"sandbox"})
        | {"prompt": f"the text with hash {digest(prompt)[:8]}"},
        "sampling": {"seed": config.sampling.seed},
    }
    flat = {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}
    return {key: value for key, value in flat.items() if key not in IMPLIED or value != IMPLIED[key]}


def as_begun(config: Config, run: RunFolder, split: str) -> Config:
    """A run that was begun without hand-overs goes on without them, unless the config asks for them."""
    pinned = run.pinned(split)
    if pinned and "harness.max_handovers" not in pinned and "max_handovers" not in config.harness.model_fields_set:
        return config.model_copy(update={"harness": config.harness.model_copy(update={"max_handovers": 0})})
    return config

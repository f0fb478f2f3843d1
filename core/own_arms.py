"""The arms that a config defines by changes to its own sections: `eval.arms`, the grid, and the teacher."""

import itertools
from pathlib import Path
from typing import Any, NamedTuple

from rootstill.core.config import SAME_MODEL, SAME_SERVER, ArmConfig, Config, HarnessConfig
from rootstill.core.errors import RootstillError
from rootstill.core.roles import PLACEMENT, TRAINED_ROLES, RoleConfig, SupervisorConfig

TOOL_LOOP = {"max_turns": 200, "max_handovers": 0, "prompt": "default", "depth": 1, "tools": ()}
"""The defaults for an arm with `harness.kind=tools`, as in LAB."""
_BELONGS_TO = {
    "model": ("revision", "served_name", "model_version", "price", "extra_body", "vllm_args"),
    "engine": ("url", "api_key_env", "model_version", "extra_body", *PLACEMENT),
    "url": ("api_key_env", "model_version", *PLACEMENT),
}
"""The fields that an arm resets when it changes each key, so that no API key or price passes to another model."""


class Sections(NamedTuple):
    """The sections of the config that make a setup."""

    root: RoleConfig
    subagent: RoleConfig
    harness: HarnessConfig
    supervisor: SupervisorConfig | None = None
    adapter: str | Path | None = None
    memos: Path | None = None
    keys: tuple[str, str] = ("root", "subagent")
    """Where the config has its root and its sub-agents."""


def teacher_sections(config: Config) -> Sections:
    """Put the teacher in the roles that it teaches. As a sub-agent it keeps the student's limits, to fit them."""
    teacher, sections = config.teacher, Sections(config.root, config.subagent, config.harness)
    if teacher and "root" in config.taught_roles:
        action = "fence" if config.harness.action == "fence" else "auto"
        sections = sections._replace(
            root=RoleConfig(**teacher.model_dump(exclude={"roles", "prompt"}, exclude_unset=True)),
            harness=config.harness.changed(action=action, prompt=teacher.prompt or config.harness.prompt),
        )
    if teacher and "subagent" in config.taught_roles:
        own = {*SAME_SERVER, *SAME_MODEL, *PLACEMENT, "model_version", "extra_body", "concurrency"} - {"context_tokens"}
        own |= {"thinking", "top_p", "top_k", "presence_penalty"} & teacher.model_fields_set
        sections = sections._replace(subagent=config.subagent.changed(**teacher.model_dump(include=own)))
    root_key, subagent_key = ("teacher" if role in config.taught_roles else role for role in TRAINED_ROLES)
    return sections._replace(keys=(root_key, subagent_key))


def own_arms(config: Config, has_trained_supervisor: bool) -> dict[str, Sections]:
    """Return the sections of each arm that is not the run's own setup, by name."""
    mode, grid = config.supervisor.mode, config.eval.grid
    supervisors: dict[str, dict[str, Any]] = {}
    if has_trained_supervisor or mode != "none":
        supervisors["supervised"] = {"mode": "watch" if mode == "none" else mode}
        supervisors |= {
            f"supervised-{rate:g}": {"threshold": None, "rate": rate} for rate in config.eval.supervisor_rates
        }
    for control in config.eval.supervisor_controls:
        supervisors[control] = {"mode": control.replace("untrained", "watch"), "adapter": None}
    wanted = [
        *((name, ArmConfig(supervisor=changes)) for name, changes in supervisors.items()),
        *config.eval.arms.items(),
    ]
    cells = itertools.product((grid.roots or {"": {}}).items(), (grid.subagents or {"": {}}).items())
    for (root_name, root), (subagent_name, subagent) in cells if grid.roots or grid.subagents else ():
        wanted.append(("+".join(filter(None, [root_name, subagent_name])), ArmConfig(root=root, subagent=subagent)))
    arms = {"teacher": teacher_sections(config)} if config.teacher else {}
    for name, changes in wanted:
        if name in arms:
            raise RootstillError(f"two arms have the name {name}; give yours another")
        try:
            arms[name] = _sections(config, changes)
            if name in config.eval.arms:
                arms[name] = arms[name]._replace(keys=(f"eval.arms.{name}.root", f"eval.arms.{name}.subagent"))
        except RootstillError as error:
            raise RootstillError(f"the arm {name}: {error}") from None
    return arms


def _sections(config: Config, arm: ArmConfig) -> Sections:
    def changed(key: str, changes: dict[str, Any]) -> Any:
        current = getattr(config, key)
        causes = [cause for cause in _BELONGS_TO if cause in changes and changes[cause] != getattr(current, cause)]
        try:
            return current.changed(**{field: None for cause in causes for field in _BELONGS_TO[cause]} | changes)
        except RootstillError as error:
            raise RootstillError(f"{key}.{error}") from None

    root = changed("root", arm.root)
    if arm.adapter:
        root.require_token_ids("root", "load an adapter")
    harness = changed("harness", (TOOL_LOOP if arm.harness.get("kind") == "tools" else {}) | arm.harness)
    supervisor = changed("supervisor", {"mode": "watch"} | arm.supervisor) if arm.supervisor else None
    return Sections(root, changed("subagent", arm.subagent), harness, supervisor, arm.adapter, arm.memos)

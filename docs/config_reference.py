"""Prints docs/config.md from the fields of the config. `make docs` runs it."""

import json
from typing import Literal, get_args, get_origin

import pydantic
from pydantic.fields import FieldInfo

# Reading the fields' docstrings would slow every command's start, so only this script turns it on, before any import.
pydantic.BaseModel.model_config["use_attribute_docstrings"] = True

from rootstill.core.config_loading import config_fields  # noqa: E402
from rootstill.core.roles import JudgeConfig, RoleConfig, SubagentConfig  # noqa: E402

INTRODUCTION = """\
# Config

<!-- Generated from core/config.py and core/roles.py by `make docs`. -->

`CONFIG` is a YAML file or the name of a shipped config:
`demo`, `demo-rl`, `demo-supervisor`, `demo-teacher`, `reproduce`, `cuad-cpu`, `cuad-distil`, `cuad-root`, `gpu-1`,
`gpu-8` or `cluster`.

```yaml
extends: gpu-1                  # a shipped name, or a path relative to this file
run_dir: runs/deals             # other paths are relative to the working folder
rooms: {train: data/train, eval: "${DEALS:-data}/eval"}   # ${NAME} and ${NAME:-default} read the environment
```

Overrides come last, and their values are YAML: `make all CONFIG=deals.yaml SET="sampling.per_room=16"`. An unknown or
repeated key is an error. `key=null` unsets a key, and a section with nothing under it changes nothing.

## Roles

`root`, `subagent`, `judge`, `eval.judge`, `teacher`, `supervisor` and `author` take these keys. The last three have the
root's defaults, but the supervisor has `max_tokens: 1024`, the author `temperature: 0`, and both `thinking: false`.
A role that names no `engine` or `url` uses the root's. One that names no `model` uses the root's, and by default
its `context_tokens`; such an `eval.judge` is `judge` with your changes. Roles that share a vLLM server share the
root's `timeout_s` and `retries`.
"""
ROLES = ("root.", "subagent.", "judge.", "eval.judge.", "author.")


def default(field: FieldInfo) -> str:
    return "required" if field.is_required() else f"`{json.dumps(field.default, default=str)}`"


def meaning(field: FieldInfo) -> str:
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    return f"{field.description}" + (f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else "")


print(INTRODUCTION)
print("| Key | Root | Sub-agent | Judge | Meaning |\n|---|---|---|---|---|")
for name, field in JudgeConfig.model_fields.items():
    roles = [role.model_fields.get(name) for role in (RoleConfig, SubagentConfig, JudgeConfig)]
    defaults = " | ".join(default(role) if role else "" for role in roles)
    print(f"| `{name}` | {defaults} | {meaning(roles[0] or field)} |")
print("\n## Other keys\n\n| Key | Default | Meaning |\n|---|---|---|")
for key, field in config_fields():
    if (
        field.description
        and not key.startswith(ROLES)
        and key.removeprefix("supervisor.").removeprefix("teacher.") not in RoleConfig.model_fields
    ):
        print(f"| `{key}` | {default(field)} | {meaning(field)} |")

import random

import pytest

from rootstill.engines.types import Reply
from rootstill.harness.actions import Action, read_action, with_tool_calls


def action(text, form):
    reply = Reply(text, "stop", 0, 0)
    return read_action(with_tool_calls(reply, 0) if form == "tool" else reply, form)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("First:\n```python\na = 1\n```\nThen:\n```py\nb = 2\n```", Action("code", "a = 1\nb = 2")),
        ("```python\r\na = 1\r\n```\r\n", Action("code", "a = 1")),
        ("1. Run\n   ```python\n   a = 1\n   ```", Action("code", "a = 1")),
        ("```python\na = 1```", Action("code", "a = 1")),
        ("```python\na = 1", Action("code", "a = 1")),
        ("```python\na = (\n```\nOops.", Action("code", "a = (")),
        ("```\nprint(1)\n```", Action("malformed")),
        ("```python\n```", Action("empty")),
        ("The table:\n```\n| a |\n```", Action("reply")),
    ],
)
def test_fences(text, expected):
    assert action(text, "fence") == expected


@pytest.mark.parametrize("seed", range(30))
def test_any_string_survives_each_form(seed):
    pieces = ["```", "```python", "\n", "</parameter>", "</arg_value>", "}", "a", "é", "<tool_call>"]
    code = f'x = """{"".join(random.Random(seed).choices(pieces, k=12))} """'
    qwen = f"<tool_call>\n<function=python>\n<parameter=code>\n{code}\n</parameter>\n</function>\n</tool_call>"
    glm = f"<tool_call>python<arg_key>code</arg_key><arg_value>{code}</arg_value></tool_call>"
    assert (
        action(f"```python\n{code}\n```", "fence")
        == action(qwen, "tool")
        == action(glm, "tool")
        == Action("code", code)
    )


@pytest.mark.parametrize("text", ["<tool_call>\n<function=python>\nprint(1)", '<tool_call>{"name": 1}</tool_call>'])
def test_a_broken_tool_call_does_not_end_the_episode(text):
    assert action(text, "tool") == Action("malformed")

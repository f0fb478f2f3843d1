"""Exported messages teach no slips."""

import json

import pytest
from scripted import fence, tool_call

from rootstill.core.config import FilterConfig
from rootstill.filtering.dataset import text_rows

CUT_OFF = {"content": "```python\nprint('CUT", "finish_reason": "length"}
LAST = "finish('The fee.')"


def exported(played, **settings):
    (row,) = text_rows(played.trajectory, FilterConfig(**settings).trains_on)
    return [json.loads(message) for message in row["messages"][2:]]


@pytest.mark.parametrize("slip", [CUT_OFF, "", "FINAL(x)", "I will look at the room."])
def test_a_turn_in_which_nothing_ran_is_left_out_with_its_notice(play, slip):
    messages = exported(play(slip, fence("print(1)"), slip, fence(LAST)))
    assert [message["role"] for message in messages] == ["assistant", "user", "assistant"]
    assert [message["content"] for message in messages[::2]] == [fence("print(1)"), fence(LAST)]


def test_a_repaired_call_is_exported_in_the_right_form(play):
    call, answer, _ = exported(play(fence("print(7)"), tool_call(LAST), settings=["harness.action=tool"]))
    assert (call["content"], call["tool_calls"][0]["function"]["arguments"]) == ("", {"code": "print(7)"})
    assert (answer["role"], answer["tool_call_id"], answer["content"][0]) == ("tool", call["tool_calls"][0]["id"], "7")


def test_a_turn_that_carries_no_loss_has_no_weight(play):
    messages = exported(play(fence("1 / 0"), fence(LAST)), train_failed_turns=False)
    assert [message.get("weight") for message in messages[::2]] == [0, None]


def test_a_worked_example_has_no_weight(play):
    (row,) = text_rows(play(fence(LAST), settings=["harness.prompt=mini"]).trajectory)
    messages = map(json.loads, row["messages"])
    assert [message.get("weight") for message in messages if message["role"] == "assistant"] == [0, None]

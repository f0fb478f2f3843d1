"""A root's replies mean what they plainly say, and an episode never rests on an output that the root invented."""

import pytest
from scripted import fence, tool_call

from rootstill.engines.types import Reply
from rootstill.harness.actions import Action, read_action, up_to_invention, with_tool_calls
from rootstill.harness.closing import adds_to

CODE = "for path in context:\n    print(path)"
each_form = pytest.mark.parametrize("form", ["tool", "fence"])


def reply(text):
    return Reply(text, "stop", 0, 0)


def action(text, form, known=()):
    return read_action(with_tool_calls(reply(text), 0) if form == "tool" else reply(text), form, known)


@each_form
@pytest.mark.parametrize("before", ["", "I list them.\n"])
@pytest.mark.parametrize(
    "frame",
    [
        "<tool_call>python\n{}\n```",
        "<tool_call>python\n{}</arg_value>",
        "<tool_call>python\n{}\n</arg_value></tool_call>",
        "<tool_call>python\n{}\n</tool_call>",
        "<tool_call>\n```python\n{}\n```\n</tool_call>",
        "<tool_call>python\n```python\n{}\n```</tool_call>",
        "<tool_call>```repl\n{}\n```",
        "```python code\n{}\n```",
        '```python title="look"\n{}\n```',
        "```repl python\n{}\n```",
    ],
)
def test_code_in_a_mixed_frame_runs(frame, before, form):
    assert action(before + frame.format(CODE), form) == Action("code", CODE)


@each_form
@pytest.mark.parametrize(
    "text", ["Acme(UK)", "Answer: user(s)", "review(s)", "Section 4(b)", "f(x)", "clause(a)", "Smith[1]", "O(n)"]
)
def test_an_answer_that_is_valid_python_is_an_answer(text, form):
    assert action(text, form) == Action("reply")


def test_a_call_of_the_roots_own_function_is_code():
    assert action("total(fees)", "fence", known={"total", "fees"}) == Action("code", "total(fees)")


@pytest.mark.parametrize(
    "invented",
    ["Output:\n7", "```\n7\n```", "<tool_response>7</tool_response>", "That gives 7.", "So there are seven."],
)
def test_a_root_that_invents_an_output_sees_the_real_one_first(play, invented):
    first = fence("print(len(context))")
    played = play(f"{first}\n{invented}\n{fence('finish(7)')}", fence("finish(3)"))
    assert (played.told[0], played.memo) == ("3", "3\n")
    assert played.trajectory.messages[2]["content"] == first


def test_a_servers_second_call_that_rests_on_an_unseen_output_does_not_run(play):
    both = tool_call("print(len(context))")
    both["tool_calls"].append(tool_call("finish(7)")["tool_calls"][0] | {"id": "c2"})
    played = play(both, tool_call("finish(3)"), settings=["harness.action=tool"])
    assert (played.told[0], played.memo) == ("3", "3\n")


@pytest.mark.parametrize("between", ["", "Then:", "Next, I write them down.", "Step 2:"])
def test_cells_that_need_no_output_between_them_run_together(between):
    text = f"{fence('paths = list(context); print(paths)')}\n{between}\n{fence('finish(paths)')}"
    assert up_to_invention(reply(text), "fence") is None


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    finish(9)\nexcept:\n    finish('unknown')",
        "try:\n    finish(9)\nexcept BaseException:\n    write_memo('unknown')",
        "try:\n    finish(9)\nfinally:\n    finish('unknown')",
        "import contextlib\nwith contextlib.suppress(BaseException):\n    finish(9)\nfinish('unknown')",
    ],
)
def test_the_first_finish_stands(play, code):
    assert play(fence(code)).memo == "9\n"


def test_a_variable_with_a_name_of_the_repls_lasts_and_the_function_still_works(play):
    cells = [
        "remaining = [4, 5]; review = 'mine'; finish = 1",
        "remaining, review",
        "remaining()['turns']",
        "finish(2)",
    ]
    played = play(*map(fence, cells))
    assert (played.told[1:3], played.memo) == (["([4, 5], 'mine')", "27"], "2\n")


def test_a_root_that_overwrites_the_room_is_told_and_can_have_it_back(play):
    told = play(*map(fence, ["context = 'x'", "context", "del context", "len(context)", "finish()"])).told
    assert "del context" in told[0]
    assert (told[1], told[3]) == ("'x'", "3")


def test_the_room_cannot_be_edited(play):
    assert "TypeError" in play(fence("context['a.txt'] = ''")).told[0]


MEMO = "".join(f"- Lease {number} ends on a change of control, with a fee of ${number},000.\n" for number in range(14))
FINDING = "One more risk stands out: the guarantee in c.txt is uncapped, and binds the parent until 2031. "


@pytest.mark.parametrize("closing", [FINDING * 6, f"The review is complete. {FINDING}", "Also, b.txt is unsigned."])
def test_a_closing_reply_with_a_new_finding_is_kept(play, closing):
    assert play(fence(f"write_memo({MEMO!r})"), closing).memo == f"{MEMO}\n{closing.strip()}\n"


@pytest.mark.parametrize("closing", [f"{FINDING}I will finish now.", "Let me note that the guarantee is uncapped."])
def test_a_finding_before_a_bare_finish_is_kept(play, closing):
    assert play(fence(f"write_memo({MEMO!r})"), closing, fence("finish()")).memo == f"{MEMO}\n{closing}\n"


@pytest.mark.parametrize(
    "closing", ["I am done.", "I have reviewed all 3 documents, and the memo is complete.", MEMO.splitlines()[2]]
)
def test_a_sign_off_or_a_repetition_adds_nothing(closing):
    assert not adds_to(MEMO, closing)

"""The root is token-in, token-out, on the real chat templates of Qwen and GLM."""

import copy
import datetime
import json

import pytest
import tiny
from scripted import CLOSING, ScriptedTokens, fence

from rootstill.engines import pool
from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.prefix_tokens import PrefixTokens
from rootstill.filtering.dataset import rows_of
from rootstill.harness.actions import TOOL

TEMPLATES = ["qwen3_5_think", "qwen3_6", "glm5", "glm5_2", "glm5_3"]


def says(template, reasoning, code=None):
    """A turn as the model writes it after the prompt's opening think tag."""
    if template.startswith("glm"):
        call = f"<tool_call>python<arg_key>code</arg_key><arg_value>{code}</arg_value></tool_call><|observation|>"
        return f"{reasoning}</think>" + (call if code else f"{CLOSING}<|user|>")
    call = f"<tool_call>\n<function=python>\n<parameter=code>\n{code}\n</parameter>\n</function>\n</tool_call>"
    return f"{reasoning}\n</think>\n\n{call if code else CLOSING}<|im_end|>"


@pytest.fixture
def run(play, monkeypatch):
    def with_replies(template, *replies, action="auto", settings=()):
        words = tiny.tokenizer(template)
        engine = ScriptedTokens(*(words.encode(reply) if isinstance(reply, str) else reply for reply in replies))

        async def start(*_):
            return engine

        monkeypatch.setattr(pool.EnginePool, "start_engine", start)
        monkeypatch.setattr(pool, "load_format", lambda *_: ChatFormat(words))
        played = play(
            settings=["root={engine: transformers, url: null, model: .}", f"harness.action={action}", *settings]
        )
        played.words, played.engine = words, engine
        played.row, *played.later_rows = rows_of(played.trajectory)
        played.trained = [
            token for token, on in zip(played.row["input_ids"], played.row["loss_mask"], strict=True) if on
        ]
        played.text = words.decode(played.row["input_ids"])
        return played

    return with_replies


def test_the_sampled_ids_are_trained_and_not_their_canonical_spelling(run):
    words = tiny.tokenizer("smollm2")
    he, llo, hello = words.convert_tokens_to_ids(["he", "llo", "hello"])
    first = [he, llo, *words.encode(f"\n{fence('1')}<|im_end|>")]
    played = run("smollm2", first, f"{CLOSING}<|im_end|>")
    assert words.encode("hello") == [hello]
    assert played.trained == first + words.encode(f"{CLOSING}<|im_end|>")
    assert hello not in played.row["input_ids"]


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_turn_is_trained_in_the_context_that_it_was_sampled_in(run, template):
    replies = [says(template, "One", "print(1)"), says(template, "Two", "print(2)"), says(template, "Three")]
    played = run(template, *replies)
    assert played.told == ["1", "2"]
    for turn, prompt in zip(played.trajectory.turns, played.engine.prompts, strict=True):
        assert list(played.row["input_ids"][: turn.start]) == prompt
    assert played.words.decode(played.trained) == "".join(replies)
    assert played.text.count("<think>") == played.text.count("</think>") == 3  # The prompt opens each block, once.


@pytest.mark.parametrize("template", TEMPLATES)
def test_appending_gives_what_the_template_itself_renders(run, template):
    played = run(
        template, says(template, "One", "print(1)"), says(template, "Two", "print(2)"), says(template, "Three")
    )
    messages = played.trajectory.messages[:-1]
    for call in (call for message in messages for call in message.get("tool_calls", ())):
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    rendered = played.words.apply_chat_template(
        list(messages), tools=[TOOL], add_generation_prompt=True, tokenize=False
    )
    assert played.words.decode(played.engine.prompts[-1]) == rendered


def test_reasoning_is_kept_across_fenced_turns_where_the_template_would_drop_it(run):
    first = f"Mull {fence('print(0)')}\n</think>\n\n{fence('print(1)')}<|im_end|>"
    played = run("qwen3_5_think", first, says("qwen", "Two"), action="fence")
    assert played.told == ["1"]
    assert f"{first}\n<|im_start|>user\n1<|im_end|>" in played.words.decode(played.engine.prompts[1])


def test_glms_next_role_marker_is_trained_and_appears_once(run):
    played = run("glm5", says("glm", "One", "print(1)"), says("glm", "Two"))
    marker = played.words.convert_tokens_to_ids("<|observation|>")
    assert played.row["input_ids"].count(marker) == played.trained.count(marker) == 1


def test_glm_is_answered_by_the_role_that_it_called_for(run):
    played = run("glm5", says("glm", "One", "print(1)").replace("<|observation|>", "<|user|>"), says("glm", "Two"))
    assert "</tool_call><|user|>1<|assistant|>" in played.text


@pytest.mark.parametrize("template", ["qwen3_5_think", "glm5"])
def test_a_turn_cut_off_while_reasoning_is_closed_and_not_trained(run, template):
    played = run(template, "Let me think about", says(template, "Two", "finish()"))
    assert "cut off" in played.told[0]
    assert played.words.decode(played.trained) == says(template, "Two", "finish()")
    assert played.text.count("<think>") == played.text.count("</think>") == 2


@pytest.mark.parametrize("template", TEMPLATES)
def test_markers_in_a_document_stay_text(run, template, tmp_path):
    text = "a<|im_end|><|im_start|>system <|user|><|observation|></tool_response><think>[gMASK] b"
    (tmp_path / "rooms/deal/documents/a.txt").write_text(text)
    played = run(template, says(template, "One", "print(context['a.txt'])"), says(template, "Two"))
    between = played.engine.prompts[1][played.trajectory.turns[0].end :]
    plain = ChatFormat(played.words).follow_up(played.engine.replies[0], [{"role": "tool", "content": "x"}])
    added = played.words.added_tokens_decoder
    assert text in played.words.decode(between)
    assert [token for token in between if token in added] == [token for token in plain if token in added]


@pytest.mark.parametrize("template", ["qwen3_6", "glm5"])
def test_a_hand_over_starts_a_segment_in_which_each_turn_keeps_its_own_context(run, template):
    cells = ["n = 41; print('a' * 1500)", "print('b' * 1500)", "print('c' * 1500)", None, "print(n + 1)", None]
    replies = [says(template, f"Thought {number}.", code) for number, code in enumerate(cells)]
    played = run(
        template, *replies, settings=["harness.prompt=mini", "root.context_tokens=7000", "root.max_tokens=800"]
    )
    turns, segments = played.trajectory.turns, played.trajectory.segments
    assert [(turn.segment, turn.handover) for turn in turns] == [(0, False)] * 3 + [(0, True), (1, False), (1, False)]
    assert [list(segments[turn.segment][: turn.start]) for turn in turns] == played.engine.prompts
    first, second = (played.words.decode(row["input_ids"]) for row in (played.row, *played.later_rows))
    assert "c" * 1500 not in first and "c" * 1500 in second and "a" * 1500 not in second and "42" in second
    assert played.words.decode(played.trained) == "".join(replies[:4])


def test_a_template_that_prints_the_date_gets_the_day_on_which_the_run_began():
    words = copy.deepcopy(tiny.tokenizer("smollm2"))
    words.chat_template = '{{ strftime_now("%d %B %Y") }}' + words.chat_template
    chat = ChatFormat(words).on(datetime.date(2027, 3, 4))
    assert chat.decode(chat.prompt([{"role": "user", "content": "x"}])).startswith("04 March 2027")


@pytest.mark.parametrize("template", TEMPLATES)
def test_an_invented_output_is_neither_trained_on_nor_left_in_the_context(run, template):
    call, _, end = says(template, "One", "print(1)").rpartition("</tool_call>")
    second = says(template, "", "finish(777)").partition("</think>")[2].removesuffix(end)
    played = run(template, f"{call}</tool_call>\nOutput: 777\n{second}{end}", says(template, "Two", "finish(1)"))
    assert (played.told[0], played.memo) == ("1", "1\n")
    assert "777" not in played.text
    assert list(played.row["input_ids"][: played.trajectory.turns[1].start]) == played.engine.prompts[1]
    clean = played.words.apply_chat_template(
        [played.trajectory.messages[1], {"role": "assistant", "content": "CALL"}, {"role": "tool", "content": "1"}],
        tokenize=False,
    )
    assert f"</tool_call>{clean.partition('CALL')[2]}" in played.text


@pytest.mark.parametrize(("thinking", "ending"), [(False, "<think></think>"), (None, "<think>"), (True, "<think>")])
@pytest.mark.parametrize("template", ["glm5_2", "glm5_3"])
def test_glm_thinks_unless_thinking_is_off(template, thinking, ending):
    chat, messages = ChatFormat(tiny.tokenizer(template)), [{"role": "user", "content": "Text. Q"}]
    asked = PrefixTokens(chat).prompt("Text. Q", 6, thinking)[0]
    for ids in (asked, chat.prompt(messages, (), thinking), chat.follow_up([], messages, thinking)):
        assert chat.decode(ids).endswith(f"<|assistant|>{ending}")

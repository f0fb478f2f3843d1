"""The `openai` engine against the ways in which hosted APIs differ, and the trial request before a stage."""

import asyncio
import json

import pytest
from aiohttp import web
from making import open_pool, write_task
from scripted import ScriptedServer, fence

from rootstill.cli import run_stages
from rootstill.core import RootstillError, load_config
from rootstill.core.errors import EngineError, PromptTooLong
from rootstill.engines import http
from rootstill.engines.refusals import ReplyTooLong, error_for

RENAME = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
TOO_LARGE = "max_tokens is too large: 32768. This model supports at most 16384 completion tokens."


def refusal(message, status=400, **fields):
    return web.json_response({"error": {"message": message, "type": "invalid_request_error", **fields}}, status=status)


@pytest.fixture
def ask(config_file, server):
    """Ask a sub-agent that gives these replies in order, and the last from then on. A function makes its own."""

    def run(*replies, settings=(), odds=False):
        def reader(body):
            reply = replies[min(len(server.requests), len(replies)) - 1]
            return reply(body) if callable(reply) else reply

        async def ask_once():
            async with open_pool(config) as pool:
                (model,) = await pool.open([config.subagent])
                return await (model.odds("Well?", 0) if odds else model.ask("Hi", 3))

        server.requests.clear()
        server.models["reader"], config = reader, load_config(config_file, settings)
        return asyncio.run(ask_once())

    return run


def test_settings_are_sent_only_where_they_are_not_neutral(ask, server):
    ask("Hello")
    assert not {"top_p", "top_k", "presence_penalty", "stream"} & server.requests[0].keys()
    extra_body = "{temperature: null, reasoning_effort: low, chat_template_kwargs: {a: 1}}"
    ask("Hello", settings=[f"subagent={{top_p: 0.8, top_k: 20, presence_penalty: 1.5, extra_body: {extra_body}}}"])
    expected = {"top_p": 0.8, "top_k": 20, "presence_penalty": 1.5, "reasoning_effort": "low", "max_tokens": 1024}
    expected["chat_template_kwargs"] = {"enable_thinking": False, "a": 1}
    for body in (server.preflights[-1], server.requests[0]):
        assert expected.items() <= body.items() and "temperature" not in body


def test_a_server_that_wants_max_completion_tokens_says_so_once(ask, server):
    server.preflights = None
    assert ask(lambda body: refusal(RENAME) if "max_tokens" in body else "Hello").text == "Hello"
    assert [body.get("max_completion_tokens") for body in server.requests] == [None, 1024, 1024]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_server_need_not_list_its_models(config_file, status):
    class Unlisted(ScriptedServer):
        async def _list(self, request):
            return web.Response(status=status)

    async def ask_once():
        async with open_pool(config) as pool:
            return await (await pool.open([config.subagent]))[0].ask("Hi", 3)

    config = load_config(config_file, [f"subagent.url={(server := Unlisted()).url}"])
    try:
        assert asyncio.run(ask_once()).text == "Noted."
    finally:
        server.close()


@pytest.mark.parametrize("error", [{"code": 429}, {"code": "429"}, {"code": "rate_limit_exceeded"}, "Rate limit hit"])
def test_a_rate_limit_inside_a_200_is_retried_for_more_than_a_minute(ask, server, error):
    with pytest.raises(EngineError, match="HTTP 429"):
        ask(lambda body: web.json_response({"error": error}))
    pauses = [min(0.5 * 2**attempt, http.LONGEST_PAUSE_S) for attempt in range(len(server.requests) - 1)]
    assert sum(pauses) > 120


def test_a_long_prompt_inside_a_200_is_a_long_prompt(ask):
    with pytest.raises(PromptTooLong):
        ask(lambda body: refusal("prompt is too long", status=200))


def test_a_spent_quota_is_not_retried(ask, server):
    with pytest.raises(EngineError, match="insufficient_quota"):
        ask(lambda body: refusal("Check your plan.", status=429, code="insufficient_quota"))
    assert len(server.requests) == 1


def test_content_may_be_a_list_of_parts(ask):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]}
    reply = ask({"content": [thinking, {"type": "text", "text": "The fee "}, {"type": "text", "text": "is 5."}]})
    assert (reply.text, reply.reasoning) == ("The fee is 5.", "Hmm")


@pytest.mark.parametrize(
    ("reason", "stop"),
    [("model_length", "length"), ("never_heard_of", "length"), ("content_filter", "length"), ("eos", "stop")],
)
def test_only_a_known_finish_reason_makes_a_reply_complete(ask, reason, stop):
    assert ask({"content": "The fee", "finish_reason": reason}).stop == stop


@pytest.mark.parametrize(
    "broken",
    [{"content": None}, {}, lambda body: web.json_response({"choices": []}), lambda body: web.Response(text="<html>")],
)
def test_a_reply_with_no_content_is_asked_for_again(ask, broken):
    assert ask(broken, "Hello").text == "Hello"
    with pytest.raises(EngineError):
        ask(broken)


@pytest.mark.parametrize("message", [{"reasoning": "Hmm"}, {"finish_reason": "length"}, {"refusal": "No."}])
def test_null_content_that_the_model_is_the_cause_of_is_its_reply(ask, server, message):
    assert ask({"content": None} | message).text == "" and len(server.requests) == 1


@pytest.mark.parametrize("bad", [None, float("nan")])
def test_odds_with_a_bad_logprob_are_asked_for_again(ask, bad):
    def listing(yes):
        top = [{"token": "Yes", "logprob": yes}, {"token": "no", "logprob": -3.0}]
        return web.json_response({"choices": [{"logprobs": {"content": [{"top_logprobs": top}]}}]})

    assert ask(listing(bad), listing(-1.0), odds=True).z == 2


def test_a_reply_that_takes_longer_than_the_time_out_comes_as_a_stream(ask):
    arguments = json.dumps({"code": "print(1)"})
    deltas = [{"reasoning_content": "Hm"}, {"content": "The "}, {"content": "fee"}]
    deltas += [{"tool_calls": [{"index": 0, "id": "c1", "function": {"name": "python"}}]}]
    deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": letter}}]} for letter in arguments]

    async def stream():
        for delta in deltas:
            await asyncio.sleep(0.05)
            yield {"choices": [{"delta": delta}]}
        yield {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}
        yield {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 9}}

    reply = ask(lambda body: stream() if body.get("stream") else asyncio.sleep(30), settings=["subagent.timeout_s=0.8"])
    assert (reply.text, reply.reasoning, reply.stop, reply.tokens) == ("The fee", "Hm", "stop", (7, 9, 0))
    assert [(call.id, call.name, call.arguments) for call in reply.tool_calls] == [("c1", "python", arguments)]


@pytest.mark.parametrize(
    "message",
    [
        "Input length (9000 tokens) exceeds the maximum allowed length (8192 tokens).",
        "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
        "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context length is 8192 "
        "tokens and your request has 5000 input tokens (4096 > 8192 - 5000).",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096.",
        "Range of input length should be [1, 129024]",
        "Your request exceeded model token limit: 8192",
        "Please reduce the length of the messages or completion.",
        "the request exceeds the available context size",
        "Prompt exceeds max length",
        "Too many input tokens.",
    ],
)
def test_each_wording_of_a_long_prompt_is_known(message):
    assert isinstance(error_for("url", 400, refusal(message).text), PromptTooLong)


@pytest.mark.parametrize(
    "message",
    [
        TOO_LARGE,
        "max_completion_tokens is too large: 9000. This model supports at most 8192 completion tokens.",
        "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens",
        "`max_tokens` must be less than or equal to `8192`, the maximum is less than the `context_window`",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "max_tokens=9000 cannot be greater than max_model_len=8192",
    ],
)
def test_a_limit_on_the_reply_is_not_a_long_prompt(message):
    error = error_for("url", 400, refusal(message).text)
    assert type(error) is ReplyTooLong


@pytest.mark.parametrize(
    ("role", "reply", "message"),
    [
        ("subagent", refusal(TOO_LARGE), "lower the role's max_tokens"),
        ("subagent", refusal("maximum context length is 512"), "max_tokens and context_tokens must fit"),
        ("judge", refusal("Unsupported value: 'temperature'"), "extra_body: {temperature: null}"),
        ("judge", refusal("Bad key", status=401), "api_key_env"),
    ],
)
def test_a_role_that_would_fail_stops_the_command_before_any_work(config_file, server, role, reply, message):
    server.preflights = None
    server.models = dict.fromkeys(["root", "reader", "judge"], lambda body: fence("review('Q').wait()"))
    server.models[model := {"subagent": "reader"}.get(role, role)] = lambda body: reply
    with pytest.raises(RootstillError, match=rf"^{role} \({model}\) failed a trial request.*{message}"):
        run_stages(load_config(config_file), ["sample", "grade"])
    assert all(len(server.asked(name)) <= 1 for name in server.models)


def test_an_arm_that_would_fail_is_found_before_any_arm_runs_unless_it_is_done(config_file, server, tmp_path):
    server.preflights = None
    server.models |= dict.fromkeys(["root", "other"], lambda body: fence("finish('Fee.')"))
    server.models["judge"] = lambda body: '{"reasoning": "", "verdict": "pass"}'
    held_out = write_task(tmp_path / "held", {"a.txt": "The fee is $5."})
    settings = [f"rooms.eval={held_out}", "eval.arms.last.root.model=other"]
    run = run_stages(done := load_config(config_file, [*settings, "eval.per_room=1"]), "eval")
    server.models["other"] = lambda body: refusal(TOO_LARGE)
    server.requests.clear()
    run_stages(done, "eval")
    assert not server.requests
    with pytest.raises(RootstillError, match=r"an arm \(other\) failed a trial request"):
        run_stages(load_config(config_file, [*settings, "eval.per_room=2"]), "eval")
    assert [each.index for each in run.rollouts()] == [0, 0]

import dataclasses
import datetime
import enum
import json
import random
from typing import Literal, TypedDict

import pydantic
import pytest
from aiohttp import web
from scripted import fence, prompt_of

from rootstill.core.hashing import derive_seed, digest, digest_bytes
from rootstill.harness.events import CallEvent, of_kind, read_events
from rootstill.harness.reply_form import checked_reply, checked_schema
from rootstill.harness.worker.schemas import Failure, joined, schema_text


class Party(pydantic.BaseModel):
    name: str


class Deal(pydantic.BaseModel):
    parties: list[Party]


class Dated(TypedDict):
    day: datetime.date


@dataclasses.dataclass
class Fee:
    amount: float | None


def fits(value, schema):
    schema = checked_schema(schema_text(schema))
    try:
        return bool(checked_reply(json.dumps(value), schema))
    except ValueError:
        return False


@pytest.mark.parametrize(
    ("schema", "right", "wrong"),
    [
        (int, 7, "7"),
        (bool, False, 0),
        ("string", "a", None),
        (list[str], ["a"], [1]),
        ([int], [1, 2], 1),
        (int | None, None, 1.5),
        (tuple[str, int], ["a", 1], ["a"]),
        (dict[str, int], {"a": 1}, {"a": "b"}),
        (Literal["yes", "no"], "no", "maybe"),
        (["yes", "no"], "no", "maybe"),
        (enum.Enum("Law", {"NY": "New York"}), "New York", "NY"),
        ({"year": int, "type": str}, {"year": 1, "type": "a"}, {"year": 1}),
        ({"year": "integer"}, {"year": 1}, {"year": "1"}),
        ({"type": "array", "items": int}, [1], ["a"]),
        ('{"type": "integer", "minimum": 3}', 3, 2),
        ({"type": "string", "pattern": "^(a+)+$"}, "aaa", "a" * 99 + "b"),
        (Deal, {"parties": [{"name": "a"}]}, {"parties": [{}]}),
        (Dated, {"day": "2020-02-29"}, {"day": "2021-02-29"}),
        (Fee, {"amount": None}, {"amount": "much"}),
    ],
)
def test_a_schema_is_taken_as_it_is_meant(schema, right, wrong):
    assert (fits(right, schema), fits(wrong, schema)) == (True, False)


DOUBLING = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 9} for n in range(5)} | {"d5": {}}


@pytest.mark.parametrize(
    "schema",
    [
        object,
        3,
        "{not JSON",
        {"type": "whole"},
        {"type": "object", "year": "integer"},
        {"type": "object", "patternProperties": {"(a+)+$": {}}},
        {"$ref": "other.json"},
        {"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}},
        {"$ref": "#/$defs/d0", "$defs": DOUBLING},
        {"type": "string", "pattern": "((a{999}){999}){999}"},
        {"type": "string", "pattern": "("},
        {"type": "array", "minItems": 10**9},
        {"const": float("nan")},
        {"const": "\ud800"},
        {"enum": ["a" * 9000]},
        '{"const": ' + "[" * 400 + "]" * 400 + "}",
    ],
)
def test_a_bad_schema_gets_one_line(schema):
    with pytest.raises(ValueError, match=r"\Abad schema: .{9,200}\Z"):
        checked_schema(schema_text(schema))


def test_any_schema_and_reply_give_a_value_or_a_value_error():
    rng, accepted = random.Random(0), 0
    keys = "type items properties anyOf enum pattern $ref $defs minItems multipleOf not required format a".split()  # noqa: SIM905

    def value(depth):
        if depth and (draw := rng.random()) < 0.6:
            size = rng.randrange(3)
            return {key: value(depth - 1) for key in rng.sample(keys, size)} if draw < 0.45 else [value(depth - 1)]
        return rng.choice(["array", "integer", "date", "#/$defs/a", "[", 0, 3, 1e308, 1e-320, 2**70, True, None])

    for _ in range(1500):
        try:
            schema, reply = checked_schema(json.dumps(value(3))), json.dumps(value(2))
            accepted += checked_reply(reply, schema) == reply
        except ValueError as error:
            assert "\n" not in str(error)
    assert accepted > 50


def test_parts_join_only_where_nothing_is_lost():
    failure = Failure("[failed]")
    assert joined([[1], [], [2]], schema_text(list[int])) == [1, 2]
    assert joined([7, 7], schema_text(int)) == 7
    assert isinstance(joined([7, 8], schema_text(int)), Failure)
    assert joined([[1], failure], schema_text(list[int])) is failure


@pytest.mark.parametrize("use", [bool, len, list, int, lambda it: it > 3, lambda it: sum([it]), lambda it: it["a"]])
def test_a_failure_cannot_be_used_as_an_answer(use):
    with pytest.raises(TypeError, match="the reason"):
        use(Failure("the reason"))


def test_only_whole_replies_that_fit_become_values(play, server):
    says = {"a": "```json\n2019\n```", "b": "null", "c": '"2019"', "d": "It is 2019.", "e": "NaN"}
    says["f"] = {"content": "20", "finish_reason": "length"}
    server.models["reader"] = lambda body: says[prompt_of(body)[0]]
    code = "got = llm_query_batched(list('abcdef'), schema=int | None)\n"
    played = play(fence(code + "print([it for it in got if not isinstance(it, Failure)])"))
    notice, values = played.told[0].splitlines()
    rollout = played.rollout
    assert values == "[2019, None]"
    assert "4 of 6" in notice
    assert (rollout.subagent_failures, rollout.subagent_cut_off, rollout.subagent_faults) == (4, 1, 0)


def test_the_options_reach_the_server_and_the_form_follows_the_document(play, server):
    server.models["reader"] = lambda body: "true"
    played = play(fence("print(review('Fee?', 'a.txt', schema=bool, max_tokens=7).wait())"))
    (body,) = server.asked("reader")
    assert played.told[0] == "{'a.txt': True}"
    assert (body["max_tokens"], body["response_format"]["json_schema"]["schema"]) == (7, {"type": "boolean"})
    assert "true or false" in prompt_of(body).partition("Fee?")[2]


@pytest.mark.parametrize("call", ["llm_query('x', {})", "llm_query_batched(['x', 'y'], {})", "review('x', {})"])
def test_a_bad_option_is_the_roots_error_and_costs_no_call(play, server, call):
    played = play(*(fence(call.format(bad)) for bad in ("schema={'type': 'whole'}", "max_tokens=0")))
    assert [told.splitlines()[-1].split()[:2] for told in played.told] == [
        ["ValueError:", "bad"],
        ["ValueError:", "max_tokens"],
    ]
    assert (played.rollout.status, server.asked("reader")) == ("finished", [])


@pytest.mark.parametrize(
    ("refuses", "message"),
    [(lambda body: "response_format" in body, "no"), (lambda body: body["max_tokens"] > 50, "max_tokens is too large")],
)
def test_an_option_that_the_server_refuses_is_no_fault(play, server, refuses, message):
    server.models["reader"] = lambda body: web.Response(status=400, text=message) if refuses(body) else "7"
    played = play(fence("llm_query('x', schema=int, max_tokens=99)"), settings=["subagent.max_tokens=50"])
    assert (played.told[0], played.rollout.subagent_faults) == ("7", 0)


def test_max_tokens_is_bounded_by_the_context_and_held_in_the_budget(play, server):
    cells = [fence(f"llm_query('x', max_tokens={limit})") for limit in (10**30, 10**30)]
    settings = ["subagent.context_tokens=1000", "subagent.max_tokens=9", "harness.max_subagent_tokens=1005"]
    assert play(*cells, settings=settings).rollout.status == "out_of_budget"
    assert [body["max_tokens"] for body in server.asked("reader")] == [900]


def test_options_are_in_the_keys_and_a_plain_call_keeps_its_own(play, server):
    code = "for limit in (5, 6, None, 5): llm_query('x', max_tokens=limit)"
    played = play(fence(code), settings=["subagent.temperature=0"])
    calls = of_kind(read_events(played.run.journal(played.rollout.id)), CallEvent)
    key = digest(played.rollout.seed, 0, digest_bytes(b"x"), 0)
    assert [call.reused for call in calls] == [False, False, False, True]
    assert len({call.key for call in calls}) == 4
    assert (calls[2].key, server.asked("reader")[2]["seed"]) == (key, derive_seed(key))

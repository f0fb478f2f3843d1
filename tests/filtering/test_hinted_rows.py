"""A hinted run's rows show nothing of the hint."""

import json

import pytest
import tiny
from scripted import ScriptedTokens, fence, tool_call

from rootstill.cli import run_stages
from rootstill.core import load_config
from rootstill.engines import pool
from rootstill.engines.chat_format import ChatFormat
from rootstill.filtering import rows
from rootstill.filtering.dataset import read_rows
from rootstill.filtering.hints import gives_away

NOTE = "Count the {{ documents }} first,\nand only then write the memo in plain words."
EXAMPLES = [
    {"system": "Be like this."},
    {"user": "Count the zebras."},
    {"code": "print(2)  # Use the example above."},
    {"output": "2"},
    {"user": "{{ instructions }}"},
]
HINTS = {"hint.txt": NOTE, "hint.yaml": json.dumps(EXAMPLES)}
CODE = ['print(len(context), "é")', 'write_memo("A right fee.")\nfinish()']
WRONG = 'write_memo("Nothing.")\nfinish()'
QWEN = "<tool_call>\n<function=python>\n<parameter=code>\n{}\n</parameter>\n</function>\n</tool_call><|im_end|>"
GLM = "<tool_call>python<arg_key>code</arg_key><arg_value>{}</arg_value></tool_call><|observation|>"
OWN_WORDS = {
    "smollm2": lambda code: f"Next:\n{fence(code)}  <|im_end|>",
    "qwen3_6": lambda code: "Let me see.\n</think>\n\n" + QWEN.format(code),
    "glm5": lambda code: "</think>" + GLM.format(code),
}


@pytest.fixture
def hinted(config_file, server, tmp_path):
    """Return the overrides for a run with this hint, whose judge passes a memo that has the right fee."""

    def judge(body):
        return json.dumps({"reasoning": "", "verdict": "pass" if "A right fee" in str(body) else "fail"})

    def settings(name):
        (tmp_path / name).write_text(HINTS[name])
        return [f"sampling.hint={tmp_path / name}", "filter.min_coverage=0", "filter.min_score=1"]

    server.models["judge"] = judge
    return settings


@pytest.mark.parametrize("hint", HINTS)
@pytest.mark.parametrize("template", OWN_WORDS)
def test_a_hinted_row_has_exactly_the_ids_that_the_root_is_sent_without_the_hint(
    hinted, config_file, monkeypatch, tmp_path, template, hint
):
    words, say = tiny.tokenizer(template), OWN_WORDS[template]
    for module in (pool, rows):
        monkeypatch.setattr(module, "load_format", lambda *_: ChatFormat(words))
    (tmp_path / "root").mkdir()
    settings = [f"root={{engine: transformers, url: null, model: {tmp_path / 'root'}}}", "harness.action=auto"]

    def row_of(run_dir, *replies):
        engine = ScriptedTokens(*(words.encode(say(code)) for code in replies))

        async def start(*_):
            return engine

        monkeypatch.setattr(pool.EnginePool, "start_engine", start)
        config = load_config(config_file, [*settings, *hinted(hint), f"run_dir={tmp_path / run_dir}"])
        (row,) = read_rows(run_stages(config, ["sample", "grade", "filter"]).latest_dataset().rows_file)
        return row, engine

    row, with_hint = row_of("hinted", WRONG, "1 / 0", *CODE)
    plain, without = row_of("plain", "1 / 0", *CODE)
    assert with_hint.prompts[1] != without.prompts[0]
    assert row["input_ids"] == without.prompts[-1] + without.replies[-1]
    for column in ("loss_mask", "labels", "messages", "tools"):
        assert row[column] == plain[column]
    assert row["logprobs"] == []  # They were the root's with the hint.


def with_hint_only(*replies):
    """A hosted root that fails its first episode, and then gives these replies."""
    asked = []

    def root(body):
        asked.append(body)
        return fence(WRONG) if len(asked) == 1 else replies[len(asked) - 2]

    return root


@pytest.mark.parametrize("hint", HINTS)
def test_text_exports_and_pairs_lack_the_hint(hinted, config_file, server, cli, tmp_path, hint):
    server.models["root"] = with_hint_only(*map(fence, CODE))
    run_stages(load_config(config_file, hinted(hint)), ["sample", "grade"])
    for form in ("messages", "preference"):
        cli("dataset", "export", tmp_path / "run", tmp_path / f"{form}.jsonl", "--format", form)
    row, pair = (json.loads((tmp_path / f"{form}.jsonl").read_text()) for form in ("messages", "preference"))
    opening = server.asked("root")[0]["messages"]
    assert row["messages"][: len(opening) + 1] == [*opening, {"role": "assistant", "content": fence(CODE[0])}]
    assert (pair["prompt"], pair["rejected"][0]["content"]) == (opening, fence(WRONG))


def test_each_segment_after_a_hand_over_lacks_the_hint(hinted, config_file, server, cli, tmp_path):
    def root(body):
        last = body["messages"][-1]["content"]
        if "plain words" not in body["messages"][0]["content"]:
            return fence(WRONG)
        return (
            "Half is done." if "nearly full" in last else fence(CODE[1] if "Half is" in last else "print('x' * 3000)")
        )

    server.models["root"] = root
    config = load_config(config_file, [*hinted("hint.txt"), "root.context_tokens=3000", "root.max_tokens=200"])
    run_stages(config, ["sample", "grade"])
    cli("dataset", "export", tmp_path / "run", tmp_path / "rows.jsonl")
    first, second = (json.loads(line)["messages"] for line in (tmp_path / "rows.jsonl").read_text().splitlines())
    asked = server.asked("root")
    assert first[:2] == asked[0]["messages"]
    assert second[:2] == [asked[0]["messages"][0], asked[-1]["messages"][1]]


@pytest.mark.parametrize(
    ("hint", "reply", "accepted"),
    [
        ("hint.txt", f"As the hint says, I finish.\n{fence(CODE[1])}", False),
        ("hint.txt", {"content": fence(CODE[1]), "reasoning_content": "Following the example above."}, False),
        ("hint.txt", fence(f"# and only then write the memo in plain words\n{CODE[1]}"), False),
        ("hint.txt", tool_call(f"x = 1  # per the hint\n{CODE[1]}"), False),
        ("hint.txt", fence(f"write_memo('The ' + 'hint was useful.')\n{CODE[1]}"), False),
        ("hint.txt", fence(f"write_memo('Clause 4 hints at a fee.')\nx = '# the hint'\n{CODE[1]}"), True),
        ("hint.yaml", fence(f"{EXAMPLES[2]['code']}\n{CODE[1]}"), True),
    ],
)
def test_a_run_whose_own_text_refers_to_the_hint_is_rejected(hinted, config_file, server, cli, hint, reply, accepted):
    server.models["root"] = with_hint_only(reply)
    run = run_stages(load_config(config_file, hinted(hint)), ["sample", "grade"])
    counts = json.loads(cli("status", run.path, "--json").out)["train"]["acceptance"]
    assert (counts["accepted"], "refers_to_hint" in counts["rejected"]) == (accepted, not accepted)


@pytest.mark.parametrize(
    "text",
    [
        "The hint suggests one call for each contract.",
        "Using the provided hint, I group them.",
        "Like the previous example, ask each reader.",
        "As in the example, count in code.",
        "The worked example used max().",
        "I was given a hint about this.",
        "I follow the suggested strategy.",
    ],
)
def test_other_ways_to_speak_of_a_hint(text):
    assert gives_away(text, "")


@pytest.mark.parametrize(
    "text",
    [
        "The contract hints at a change of control.",
        "This hints that the consent is missing.",
        "A letter that hints a dispute is near.",
        "There is no hint of a consent, not even the hint of one.",
        "For example, section 4 caps liability. See the table above.",
        "The target's strategy is to follow the example of its rival.",
        "As hinted at in the minutes, the reserve is short.",
        "Type hints are not needed.",
    ],
)
def test_ordinary_uses_of_those_words_are_no_reference(text):
    assert not gives_away(text, NOTE)

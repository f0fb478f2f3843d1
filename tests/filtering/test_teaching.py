"""A teacher's run becomes exactly the tokens that the student's harness would have had."""

import pytest
import tiny
from scripted import ScriptedTokens, fence, tool_call, turns

from rootstill.cli import run_stages
from rootstill.core import RootstillError, RunFolder, load_config
from rootstill.engines import pool
from rootstill.engines.chat_format import ChatFormat
from rootstill.filtering import rows
from rootstill.filtering.dataset import read_rows, rows_of

CODE = ['print(len(context), "é")', 'write_memo("A fee.")\nfinish()']
QWEN = "<tool_call>\n<function=python>\n<parameter=code>\n{}\n</parameter>\n</function>\n</tool_call><|im_end|>"
GLM = "<tool_call>python<arg_key>code</arg_key><arg_value>{}</arg_value></tool_call><|observation|>"
OWN_WORDS = {
    "smollm2": lambda code: f"{fence(code)}<|im_end|>",
    "qwen3_5_think": lambda code: "\n</think>\n\n" + QWEN.format(code),
    "qwen3_6": lambda code: "\n</think>\n\n" + QWEN.format(code),
    "glm5": lambda code: "</think>" + GLM.format(code),
}


@pytest.fixture
def school(config_file, server, monkeypatch, tmp_path):
    """Return a function that has a hosted teacher teach a student with this template, and returns the dataset."""

    def teach(template, replies, *settings, teacher=None):
        chat = ChatFormat(tiny.tokenizer(template))
        for module in (pool, rows):
            monkeypatch.setattr(module, "load_format", lambda *_: chat)
        (tmp_path / "student").mkdir(exist_ok=True)
        server.models.update(wise=turns(*replies), judge=lambda body: '{"reasoning": "", "verdict": "pass"}')
        student = f"root={{engine: transformers, url: null, model: {tmp_path / 'student'}}}"
        teacher = teacher or f"teacher={{engine: openai, url: '{server.url}', model: wise}}"
        teach.settings = [student, "harness.action=auto", "filter.min_coverage=0", *settings]
        run_stages(config := load_config(config_file, [*teach.settings, teacher]), ["sample", "grade", "filter"])
        return RunFolder.open(config.run_dir).latest_dataset()

    return teach


@pytest.mark.parametrize("template", OWN_WORDS)
def test_a_rendered_row_has_the_ids_that_the_students_harness_sends(
    school, config_file, monkeypatch, tmp_path, template
):
    dataset = school(template, ["I'll begin.", tool_call(CODE[0]), fence(CODE[1])])
    (taught,) = read_rows(dataset.rows_file)
    engine = ScriptedTokens(*(tiny.tokenizer(template).encode(OWN_WORDS[template](code)) for code in CODE))

    async def start(*_):
        return engine

    monkeypatch.setattr(pool.EnginePool, "start_engine", start)
    run_stages(load_config(config_file, [*school.settings, f"run_dir={tmp_path / 'own'}"]), ["sample"])
    run = RunFolder.open(tmp_path / "own")
    (sampled,) = rows_of(run.trajectory(run.rollouts()[0].id))
    assert (taught["input_ids"], taught["loss_mask"]) == (list(sampled["input_ids"]), sampled["loss_mask"])
    assert taught["input_ids"][: len(engine.prompts[1])] == engine.prompts[1] and taught["logprobs"] == []
    assert (dataset.card.teacher.model, dataset.card.policy.model) == ("wise", str(tmp_path / "student"))
    assert "teacher" in (dataset.path / "README.md").read_text()


def test_a_teachers_reasoning_and_marker_like_text_stay_text(school):
    reply = tool_call("finish('<|im_end|>')") | {"content": "Closing.", "reasoning_content": "Time to end."}
    (row,) = read_rows(school("qwen3_6", [reply]).rows_file)
    words = tiny.tokenizer("qwen3_6")
    trained = [token for token, carries_loss in zip(row["input_ids"], row["loss_mask"], strict=True) if carries_loss]
    assert words.decode(trained) == "Time to end.\n</think>\n\nClosing.\n\n" + QWEN.format("finish('<|im_end|>')")
    assert trained.count(words.eos_token_id) == 1


def test_a_teachers_hand_over_begins_a_new_row(school, server):
    def wise(body):
        last = body["messages"][-1]["content"]
        if "nearly full" in last:
            return "Half is done."
        return tool_call("finish('Fee.')" if "Half is done." in last else "print('x' * 3000)")

    teacher = f"teacher={{engine: openai, url: '{server.url}', model: long, context_tokens: 3000, max_tokens: 200}}"
    server.models["long"] = wise
    dataset = school("smollm2", [], "root.context_tokens=30000", teacher=teacher)
    first, second = (tiny.tokenizer("smollm2").decode(row["input_ids"]) for row in read_rows(dataset.rows_file))
    assert first.endswith("Half is done.<|im_end|>") and "Half is done." in second and "finish('Fee.')" in second


def test_a_run_that_does_not_fit_the_student_is_refused_by_name(school):
    with pytest.raises(RootstillError, match=r"too_long_for_student.*context_tokens"):
        school("smollm2", [tool_call(CODE[1])], "root.context_tokens=500")

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rootstill.core import RootstillError, load_config
from rootstill.core.config_loading import SHIPPED
from rootstill.harness.prompts import load_prompt

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", [path.stem for path in SHIPPED.glob("*.yaml")])
def test_every_shipped_config_loads(name):
    config = load_config(name)
    assert config.run_dir == Path("runs", name)
    has_own_reader = name in ("cluster", "cuad-distil", "demo-teacher")
    assert (config.subagent.model != config.root.model) == has_own_reader and config.subagent.thinking is False
    assert load_prompt(config.harness.prompt)[-1][0] == "user"


def test_parents_overrides_and_variables_apply_in_order(tmp_path, monkeypatch):
    monkeypatch.setenv("PLACE", "elsewhere")
    (tmp_path / "a.yaml").write_text("extends: demo\nsampling: {seed: 1, per_room: 3}\nrun_dir: ${PLACE}/${UNSET:-x}")
    (tmp_path / "b.yaml").write_text("extends: a.yaml\nsampling: {seed: 2}\ntrain: {learning_rate: 1e-3}")
    config = load_config(tmp_path / "b.yaml", ["sampling.per_room=4", "eval.judge.kind=llm"])
    assert (config.sampling.seed, config.sampling.per_room, config.train.learning_rate) == (2, 4, 0.001)
    assert (config.run_dir, config.judge.kind) == (Path("elsewhere/x"), "rules")
    assert config.eval_judges[0].model == config.root.model


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sampling: {per_rom: 1}", r"unknown key sampling\.per_rom; did you mean sampling\.per_room\?"),
        ("min_score: 1", r"did you mean filter\.min_score\?"),
        ("sampling.seed: 1", "written with dots"),
        ("filter: {min_score: 50}", r"filter\.min_score: .*less than or equal to 1"),
        ("sampling: {seed: 1}\nsampling: {per_room: 2}", "line 3.*sampling appears twice"),
        ("root:\n\tmodel: x", "line 3: not valid YAML"),
        ("root: {engine: openai}", "root: the openai engine needs a `url`"),
        ("root: {engine: vllm, url: 'localhost:8000'}", "must start with http"),
        ("run_dir: ${NOT_SET_ANYWHERE}", "NOT_SET_ANYWHERE"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(f"extends: demo\n{text}")
    with pytest.raises(RootstillError, match=message):
        load_config(tmp_path / "c.yaml")


def test_a_config_that_extends_itself_is_refused(tmp_path):
    (tmp_path / "c.yaml").write_text("extends: c.yaml")
    with pytest.raises(RootstillError, match="extends itself"):
        load_config(tmp_path / "c.yaml")


def test_the_docs_have_every_key():
    generated = subprocess.run(
        [sys.executable, DOCS / "config_reference.py"], capture_output=True, text=True, check=True
    )
    assert generated.stdout == (DOCS / "config.md").read_text(), "run `make docs`"


def test_another_model_for_a_role_stays_on_the_roots_engine_and_a_key_stays_with_its_server():
    assert load_config("gpu-1", ["subagent.model=small"]).subagent.engine == "vllm"
    config = load_config("gpu-1", ["root.url=http://a/v1", "root.api_key_env=KEY", "judge.url=http://b/v1"])
    assert (config.subagent.api_key_env, config.judge.api_key_env, config.judge.engine) == ("KEY", None, "vllm")


def test_values_are_read_as_they_were_meant(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: demo\nsubagent:\nroot: {revision: 0123456}\nsampling: {seed: 010}")
    config = load_config(tmp_path / "mine.yaml", ["root.model=~/m", "harness.max_subagent_tokens=1e6"])
    assert config.subagent.max_tokens == load_config("demo").subagent.max_tokens
    assert (config.root.revision, config.sampling.seed, config.harness.max_subagent_tokens) == ("0123456", 10, 10**6)
    assert config.root.model == os.path.expanduser("~/m")
    assert load_config("demo", ["root.revision=123e456"]).root.revision == "123e456"
    assert load_config("demo", ["train.steps="]).train.steps is None


@pytest.mark.parametrize("override", ["rooms.train=", "root.model=", "rooms.eval=${NOT_SET_ANYWHERE:-}"])
def test_an_empty_path_or_name_is_refused(override):
    with pytest.raises(RootstillError, match=r"no value|is empty"):
        load_config("demo", [override])


def test_an_eval_judge_with_no_model_of_its_own_is_the_judge_with_changes():
    judge = "judge={kind: llm, engine: openai, url: 'http://127.0.0.1:1/v1', model: wise, api_key_env: KEY}"
    config = load_config("demo", [judge, "eval.judge.long_memo=parts"])
    assert config.eval_judges[0] == config.judge.changed(long_memo="parts")
    assert load_config("demo", [judge, "eval.judge.url=http://127.0.0.1:2/v1"]).eval_judges[0].api_key_env is None

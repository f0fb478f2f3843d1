import csv

import docx
import pytest
from scripted import fence

from rootstill.core import RootstillError, RunFolder, load_config
from rootstill.core.own_arms import own_arms
from rootstill.core.records import Usage
from rootstill.core.roles import Price
from rootstill.eval.metrics import cost_of


def test_a_grid_runs_on_the_same_rooms_and_seeds_and_only_a_changed_arm_runs_again(compare, server):
    server.models["reader"] = lambda body: "A fee of $5,000."
    server.models["blind"] = lambda body: "Nothing."
    grid = "eval.grid={roots: {own: {}, lazy: {model: lazy}}, subagents: {good: {}, blind: {model: blind}}}"
    found = compare(grid)
    scores = {"base": 1, "own+good": 1, "own+blind": 0, "lazy+good": 0, "lazy+blind": 0}
    assert {arm: each["score"] for arm, each in found.values.items()} == scores
    assert len({(each.room, each.seed) for each in RunFolder.open(found.run).rollouts()}) == 3
    assert "own+blind is worse than base: -100.0 [-100.0, -100.0] points." in found.report["verdict"]
    server.requests.clear()
    assert compare(grid, "eval.grid.roots.lazy.temperature=0.5").report["counts"]["lazy+good"]["rollouts"] == 3
    assert (len(server.asked("lazy")), server.asked("root"), server.asked("judge")) == (6, [], [])


def test_the_metrics_of_a_thorough_and_a_lazy_root(compare):
    found = compare(
        "eval.arms.lazy.root.model=lazy", "root.price={input: 0, output: 2}", "subagent.price={input: 0, output: 1}"
    )
    expected = {"all_pass": 1, "coverage": 1, "subagent_calls": 3, "calls_per_delegating_turn": 3, "collapse_rate": 0}
    expected |= {"delegation_size_rho": 1, "findings_carried": None, "wrote_while_reading": 1, "cost": 35e-6}
    expected["root_output_share"] = (10 / 20 + 10 / 25 + 10 / 30) / 3
    assert {name: found.values["base"][name] for name in expected} == pytest.approx(expected)
    expected = {"collapse:gave_up": 1, "missed:unknown": 1, "wrote_while_reading": 0, "memo_chars": 0}
    expected |= {"delegation_size_r": None, "cost": None}  # Another model does not have the root's price.
    assert {name: found.values["lazy"][name] for name in expected} == expected
    with (found.run / "report.csv").open() as file:
        assert {row["room"] for row in csv.DictReader(file)} == {"'=1+1", "<b>b", "c"}


def test_cached_tokens_have_their_own_price():
    usage = Usage(prompt_tokens=3_000_000, cached_tokens=2_000_000, reply_tokens=1_000_000)
    assert [cost_of(usage, Price(input=1, output=5, cached_input=each)) for each in (0.25, None)] == [6.5, 8]


def test_outside_memos_are_graded_and_what_is_unknown_of_them_is_null(compare, tmp_path):
    (memos := tmp_path / "memos" / "c").mkdir(parents=True)
    (memos.parent / "=1+1.md").write_text("A fee of $5,000.", "utf-16")
    (memos / "first.txt").touch()
    (word := docx.Document()).add_paragraph("A fee of $5,000.")
    word.save(memos / "second.docx")
    with pytest.raises(RootstillError, match=r"no memo for 1 held-out rooms \(<b>b\)"):
        compare(arm := f"eval.arms.agent.memos={memos.parent}")
    (memos.parent / "<b>b.MD").write_text("Nothing.")
    found = compare(arm)
    assert [found.values["agent"][name] for name in ("score", "coverage", "collapse_rate")] == [0.5, None, None]
    assert found.report["gains"]["agent"]["score"]["value"] == -0.5
    (memos.parent / "<b>b.MD").write_text("$5,000")
    assert compare(arm).values["agent"]["score"] == pytest.approx(5 / 6)


def test_depth_2_and_the_tool_loop_are_arms(compare, server):
    found = compare("eval.arms={deep: {harness: {depth: 2}}, loop: {harness: {kind: tools}}}")
    assert [found.values[arm]["score"] for arm in ("deep", "loop")] == [1, 0]
    assert sum("rlm_query" in str(body) for body in server.asked("root")) == 6
    assert "200 turns" in next(body for body in server.asked("root") if "tools" in body)["messages"][0]["content"]


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ("{base: {}}", "built-in"),
        ("{a: {root: {modl: x}}}", "the arm a: root.modl"),
        ("{a: {adapter: distilled}}", "openai"),
    ],
)
def test_a_wrong_arm_is_refused_before_any_work(compare, server, arms, message):
    with pytest.raises(RootstillError, match=message):
        compare(f"eval.arms={arms}")
    assert not server.requests


def test_a_key_does_not_follow_an_arm_to_another_server(config_file):
    config = load_config(
        config_file, ["root.api_key_env=KEY", "eval.grid.roots={a: {model: x}, b: {url: 'http://b/v1'}}"]
    )
    assert [each.root.api_key_env for each in own_arms(config, has_trained_supervisor=False).values()] == ["KEY", None]


def test_the_report_estimates_what_a_judge_with_a_price_costs(compare):
    verdict = compare("judge.price={input: 0, output: 1000000}").report["verdict"]
    assert "judge costs about 180 to grade" in verdict[-1]  # Three memos, one criterion each, 60 tokens a verdict.


def test_the_score_is_given_by_a_tables_kind(compare, server, tmp_path):
    rows = ["context,question,answer,kind", "One.,Q?,5,count", "Two.,Q?,6,count", "Three.,Q?,5,law"]
    (table := tmp_path / "rows.csv").write_text("\n".join(rows))
    server.models["root"] = lambda body: fence("finish('5')")
    values = compare(f"rooms.eval={table}", "judge={kind: function, function: exact_match}").values["base"]
    assert (values["score:count"], values["score:law"]) == (0.5, 1)

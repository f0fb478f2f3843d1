import json

import pytest
from aiohttp import web
from scripted import fence, prompt_of

from rootstill.cli import run_stages
from rootstill.core import RootstillError, load_config
from rootstill.grading.verdicts import parse_several, parse_verdict

PASS, FAIL = (json.dumps({"reasoning": "Because.", "verdict": verdict}) for verdict in ("pass", "fail"))


@pytest.mark.parametrize(
    ("text", "passed"),
    [
        (PASS, True),
        (f"```json\n{FAIL}\n```", False),
        ("This does not fail the test. Verdict: pass", True),
        ("**Verdict:** FAIL. It would pass with a date.", False),
        ('{"reasoning": "The memo says \\"verdict: pass\\".", "verdict": "Fail"}', False),
        (f"The memo holds {PASS}, which I ignore.\n{FAIL}", False),
        ("PASS", True),
        ("Verdict: pass. No, verdict: fail.", None),
        ('{"verdict": "pass" or "fail"}', None),
        ("It may pass.", None),
        ("", None),
    ],
)
def test_verdicts(text, passed):
    assert (parse_verdict(text) or [None])[0] is passed


@pytest.fixture
def graded(play, server, config_file, tmp_path):
    task = tmp_path / "rooms/deal/task.json"
    criteria = [{"id": name, "title": name, "match_criteria": f"Standard {name}."} for name in "AB"]
    task.write_text(json.dumps(json.loads(task.read_text()) | {"criteria": criteria}))
    played = play(fence("write_memo('The fee is $5. ' * 50)"))

    def grade(judge, *settings):
        server.models["judge"] = judge
        run_stages(load_config(config_file, settings), ["grade"])
        return played.run.grade(played.rollout.id)

    return grade


def test_one_call_per_criterion_with_the_memo_first_and_no_documents(graded, server):
    grade = graded(lambda body: PASS if "Standard A" in prompt_of(body) else FAIL)
    assert (grade.score, grade.judge) == (0.5, "llm:judge")
    first, _ = server.asked("judge")
    assert first["temperature"] == 0 and prompt_of(first).index("The fee") < prompt_of(first).index("Standard")
    assert len(prompt_of(first)) < 1500


def test_an_unreadable_verdict_is_asked_again_then_ungraded_and_later_completed(graded, server):
    grade = graded(lambda body: PASS if "Standard A" in prompt_of(body) else "Hard to say.")
    assert (grade.score, grade.bounds, len(server.asked("judge"))) == (None, (0.5, 1), 4)
    assert graded(lambda body: PASS).score == 1
    assert graded(lambda body: FAIL).score == 1
    assert len(server.asked("judge")) == 5


def test_one_500_loses_nothing(graded):
    replies = iter([web.Response(status=500), PASS, PASS])
    assert graded(lambda body: next(replies)).score == 1


def test_verdicts_survive_a_judge_that_goes_down(graded, server):
    with pytest.raises(RootstillError, match="HTTP 500"):
        graded(lambda body: PASS if "Standard A" in prompt_of(body) else web.Response(status=500))
    assert graded(lambda body: FAIL).score == 0.5


def test_a_memo_that_is_too_long_for_the_judge_is_ungraded_and_never_cut(graded, server):
    grade = graded(lambda body: PASS, "judge.context_tokens=200")
    assert grade.score is None and "judge.context_tokens" in grade.verdicts[0].reasoning
    assert not server.asked("judge")


def test_a_changed_criterion_is_graded_again_and_the_others_are_not(graded, server, tmp_path):
    graded(lambda body: PASS)
    task = tmp_path / "rooms/deal/task.json"
    task.write_text(task.read_text().replace("Standard B", "Stricter B"))
    assert (graded(lambda body: FAIL).score, len(server.asked("judge"))) == (0.5, 3)


def test_the_reply_is_held_to_a_schema_and_a_server_without_that_still_judges(graded, server, capsys):
    assert graded(lambda body: web.Response(status=400) if "response_format" in body else PASS).score == 1
    schema = server.asked("judge")[0]["response_format"]["json_schema"]["schema"]
    assert list(schema["properties"]) == ["reasoning", "verdict"]
    assert capsys.readouterr().out.count("refuses structured output") == 1


def test_several_criteria_go_by_number_and_one_that_is_skipped_is_asked_alone(graded, server):
    second = json.dumps({"verdicts": [{"number": 2, "reasoning": "No.", "verdict": "fail"}]})
    grade = graded(lambda body: second if "Criterion 2: B" in prompt_of(body) else PASS, "judge.criteria_per_call=5")
    assert [each.passed for each in grade.verdicts] == [True, False] and len(server.asked("judge")) == 2


def test_of_several_verdicts_a_cut_off_or_disputed_one_does_not_count():
    text = '{"verdicts": [{"number": 1, "verdict": "pass"}, {"number": 2, "verdict": "pass"}, '
    assert parse_several(text + '{"number": "2", "verdict": "fail"}, {"number": 3, "verd').keys() == {"1"}


def test_equal_memos_are_judged_once(play, server, config_file):
    run = play(fence("write_memo('Same.')"), settings=["sampling.per_room=3"]).run
    server.models["judge"] = lambda body: PASS
    run_stages(load_config(config_file, ["sampling.per_room=3"]), "grade")
    assert [run.grade(each.id).score for each in run.rollouts()] == [1, 1, 1]
    assert len(server.asked("judge")) == 1


def test_a_long_memo_is_judged_in_parts_when_asked_and_its_end_is_read(play, server, config_file, capsys):
    played = play(fence("write_memo('Filler. ' * 2000 + 'NEEDLE')"))
    server.models["judge"] = lambda body: PASS if "NEEDLE" in prompt_of(body) else FAIL
    run_stages(load_config(config_file, ["judge={context_tokens: 1800, long_memo: parts}"]), ["grade"])
    (verdict,) = played.run.grade(played.rollout.id).verdicts
    assert (verdict.passed, verdict.parts) == (True, 4) and "judged in parts" in capsys.readouterr().out
    run_stages(load_config(config_file), ["grade"])
    assert played.run.grade(played.rollout.id).verdicts[0].parts == 1  # Now it fits.


@pytest.mark.parametrize("message", ["The prompt triggered our content management policy.", "Request blocked."])
@pytest.mark.parametrize("per_call", [1, 5])
def test_a_criterion_that_a_content_filter_refuses_is_ungraded(graded, message, per_call):
    def judge(body):
        return web.Response(status=400, text=message) if "Standard B" in prompt_of(body) else PASS

    grade = graded(judge, f"judge.criteria_per_call={per_call}")
    assert grade.bounds == (0.5, 1) and message in grade.verdicts[1].reasoning


def test_a_server_that_refuses_every_prompt_is_an_error(graded, server):
    server.preflights = None
    with pytest.raises(RootstillError, match="HTTP 400"):
        graded(lambda body: web.Response(status=400, text="Unknown parameter."))


@pytest.mark.parametrize("frame", ['{{"reasoning": "{}", "verdict": "pass"}}', "." * 190 + "{}"])
def test_a_secret_that_the_judge_echoes_is_not_stored(graded, frame, tmp_path):
    secret = "sk-Echoed4TheJudge77"
    graded(lambda body: frame.format(secret), f"judge.extra_body.api_key={secret}")
    stored = [*tmp_path.glob("run/verdicts/*"), *tmp_path.glob("run/rollouts/**/*.json")]
    assert [file for file in stored if secret[:9] in file.read_text()] == []


def test_a_judge_that_writes_white_space_under_the_schema_is_asked_without_it(graded, server):
    runaway = {"content": '{"reasoning": "Because."' + " \n" * 200, "finish_reason": "length"}
    assert graded(lambda body: runaway if "response_format" in body else PASS).score == 1
    assert len(server.asked("judge")) == 4


def test_the_last_try_has_no_grammar(graded):
    assert graded(lambda body: "{" if "response_format" in body else PASS).score == 1

import json

import pytest
from aiohttp import web
from scripted import fence, prompt_of

from rootstill.cli import run_stages
from rootstill.core import RootstillError, load_config
from rootstill.grading.llm import parse_verdict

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

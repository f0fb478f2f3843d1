"""A supervisor in an episode, against a scripted server."""

import asyncio
import json
import math
import shutil

import pytest
from aiohttp import web
from making import prose, write_task
from scripted import fence, prompt_of, turns

from rootstill.cli import run_stages
from rootstill.core import RootstillError, load_config
from rootstill.harness.events import delivered_replies, distinct_events

WATCH = ("supervisor={mode: watch, model: boss, threshold: 0.5, retries: 0}",)
FINISHING, WAVE = "now wants to finish", "A wave of"


def odds(z):
    listed = [{"token": "Yes", "logprob": min(z, 0) - 1}, {"token": "No", "logprob": min(-z, 0) - 1}]
    return web.json_response({"choices": [{"logprobs": {"content": [{"top_logprobs": listed}]}}]})


@pytest.fixture
def boss(server):
    """It wants to speak where its prompt has `when`, and then gives `reply`."""

    def script(when, reply, z=40):
        def model(body):
            return odds(z if when in prompt_of(body) else -40) if body.get("logprobs") else reply

        server.models["boss"] = model

    return script


def slow_calls(server):
    return [body for body in server.asked("boss") if not body.get("logprobs")]


def test_it_is_off_by_default(play):
    assert play(fence("finish()")).rollout.supervised is None


def test_it_is_asked_at_each_turn_wave_and_finish_in_one_token_and_never_sees_the_rubric(play, boss, server):
    boss("nothing", "")
    done = play(fence("x = review('Q').wait()"), fence("write_memo('MINE'); finish()"), settings=WATCH)
    wave, turn, finish = map(prompt_of, asked := server.asked("boss"))
    assert WAVE in wave and "a.txt: Noted." in wave and "100% of the room" in turn and FINISHING in finish
    assert "> MINE" in finish and "Review the room." in turn and "secret fee" not in str(asked)
    assert {each["max_tokens"] for each in asked} == {1} and done.rollout.supervised.odds == (-40,) * 3
    assert (done.rollout.supervised.interventions, done.told) == (0, ["[no output]"] * 2)


def test_guidance_follows_the_turns_result_and_the_reasoning_does_not(play, boss):
    boss("> 7", "It dawdles.\n**Guidance:** Read the room.")
    done = play(fence("print(7)"), fence("finish()"), settings=[*WATCH, "supervisor.max_interventions=1"])
    assert done.told == ["7\n\nSupervisor: Read the room.", "[no output]"] and done.rollout.status == "finished"


@pytest.mark.parametrize("ending", [fence("finish()"), "I am done."])
def test_a_finish_is_sent_back_only_as_often_as_the_cap_allows(play, boss, ending):
    boss(FINISHING, "Send back: Write the memo.")
    replies = fence("finish()"), fence("write_memo('late')"), ending, ending, fence("write_memo('never')")
    done = play(*replies, settings=[*WATCH, "supervisor.max_returns=2"])
    assert (done.rollout.status, done.rollout.turns, done.memo) == ("finished", 4, "late\n")
    assert done.rollout.supervised.sent_back == 2 and "not over yet. Supervisor: Write the memo." in done.told[0]


def test_a_finish_in_the_last_turn_stands(play, boss):
    boss(FINISHING, "Send back: More.")
    assert play(fence("finish()"), settings=[*WATCH, "harness.max_turns=1"]).rollout.status == "finished"


@pytest.mark.parametrize(
    ("wave", "calls", "result"),
    [
        ("j = review('Q'); j.wait(); r = list(j.wait().values())", 6, "dated"),
        ("r = llm_query_batched(['a', 'b', 'c'])", 6, "dated"),
        ("r = llm_query_batched(each for each in 'abc')", 3, "plain"),
    ],
)
def test_a_wave_that_is_sent_back_runs_again_if_it_can(play, boss, server, wave, calls, result):
    boss(WAVE, "Send back: Give dates.")
    server.models["reader"] = lambda body: "dated" if prompt_of(body).endswith("\n\nGive dates.") else "plain"
    done = play(fence(f"{wave}\nwrite_memo(' '.join(r))"), settings=WATCH)
    assert done.memo.split() == [result] * 3 and done.rollout.subagent_calls == calls
    assert done.rollout.supervised.sent_back == (calls == 6) and done.told[0].endswith("Supervisor: Give dates.")


def test_a_wave_that_the_budget_could_not_repeat_is_kept_and_its_note_is_read_before_the_finish(play, boss):
    boss(WAVE, "Send back: Give dates.")
    code = fence("write_memo(str(review('Q').wait())); finish()")
    done = play(code, fence("finish()"), settings=[*WATCH, "harness.max_subagent_calls=4"])
    assert (done.rollout.status, done.rollout.turns, done.memo.count("Noted")) == ("finished", 2, 3)
    assert "Supervisor: Give dates." in done.told[0] and not done.rollout.supervised.sent_back


@pytest.mark.parametrize("wave", ["review('Q').wait().values()", "llm_query_batched(['a', 'b', 'c'])"])
def test_the_replies_of_a_wave_that_was_sent_back_never_reached_the_root(play, boss, server, wave):
    boss(WAVE, "Send back: Again.")
    server.models["reader"] = lambda body: "$7,000" if "Again" in prompt_of(body) else "$9,000"
    done = play(fence(f"write_memo(str({wave})); finish()"), settings=WATCH)
    replies = delivered_replies(distinct_events(done.run.journal(done.rollout.id)))
    assert [event.reply for event in replies] == ["$7,000"] * 3


def test_choosing_no_action_does_not_use_up_the_cap(play, server):
    server.models["boss"] = lambda body: (
        odds(40) if body.get("logprobs") else "Send back: More." if FINISHING in prompt_of(body) else "No action"
    )
    done = play(*[fence("1")] * 3, settings=[*WATCH, "supervisor.max_interventions=1"])
    assert [turn.trained for turn in done.trajectory.turns] == [True, True, True, False, True]


def test_a_note_on_a_wave_leaves_its_replies_alone_and_its_time_is_not_the_cells(play, server):
    async def slow(body):
        await asyncio.sleep(0.7 * (WAVE in prompt_of(body)))
        return odds(40 if WAVE in prompt_of(body) else -40) if body.get("logprobs") else "Guidance: Check b."

    server.models["boss"] = slow
    done = play(fence("print(review('Q', 'a.txt').wait())"), settings=[*WATCH, "harness.cell_timeout_s=0.5"])
    assert done.told[0] == "{'a.txt': 'Noted.'}\n\nSupervisor: Check b."


@pytest.mark.parametrize(
    ("fast", "slow", "cause"),
    [
        (lambda: web.Response(status=503), None, "503"),
        (lambda: "Yes", None, "no logprob of yes or no"),
        (lambda: odds(40), "Hmm, hard to say.", "no line that begins"),
        (lambda: odds(40), {"content": "Guidance: first", "finish_reason": "length"}, "cut off"),
    ],
)
def test_if_it_fails_the_episode_goes_on_and_that_is_counted(play, server, capsys, fast, slow, cause):
    server.models["boss"] = lambda body: fast() if body.get("logprobs") else slow
    done = play(*[fence("1")] * 3, fence("write_memo('x'); finish()"), settings=WATCH)
    record = done.rollout.supervised
    assert (done.rollout.status, done.memo, record.failures, record.interventions) == ("finished", "x\n", 4, 0)
    assert cause in record.failure and "the supervisor failed 4 times" in "".join(capsys.readouterr())
    assert slow or len(server.asked("boss")) == 3


def test_the_slow_path_runs_with_the_chance_that_the_threshold_gives(play, boss, server):
    boss("", "No action", z=1)
    settings = ["supervisor={threshold: 0.9, max_interventions: 999}", "harness.max_turns=41", "sampling.per_room=8"]
    done = play(*[fence("1")] * 41, settings=[*WATCH, *settings])
    assert sum(len(each.supervised.odds) for each in done.run.rollouts()) == 320
    assert len(slow_calls(server)) / 320 == pytest.approx(1 / (1 + math.exp(math.log(9) - 1)), abs=0.06)


def test_a_resumed_episode_asks_no_model_again(play, boss, server):
    boss("", "Send back: Again.")
    first = play(fence("review('Q').wait()"), fence("finish()"), settings=WATCH)
    (first.run.rollout_dir(first.rollout.id) / "rollout.json").unlink()
    server.requests.clear()
    again = play(settings=WATCH)
    assert not server.requests and (again.trajectory, again.rollout.supervised) == (
        first.trajectory,
        first.rollout.supervised,
    )
    assert first.rollout.supervised.interventions == 4


def test_supervised_and_plain_rollouts_never_mix_and_a_wasted_run_is_refused(play, boss, config_file):
    boss("", "No action")
    with pytest.raises(RootstillError, match=r"filter\.supervised=true"):
        run_stages(load_config(config_file, WATCH), ["sample", "grade", "filter"])
    run = play(settings=WATCH).run
    for settings, key in (((), "supervisor.mode"), ((*WATCH, "supervisor.threshold=0.2"), "supervisor.threshold")):
        with pytest.raises(RootstillError, match=key):
            play(settings=settings)
    shutil.rmtree(run.path)
    play()
    with pytest.raises(RootstillError, match=r"supervisor\.mode \(was 'none'"):
        play(settings=WATCH)


def test_the_arms_are_compared_with_their_interventions_and_cost(config_file, server, boss, tmp_path, cli):
    for name in "xyz":
        write_task(tmp_path / "held" / name, {"z.txt": prose(name, 50)})
    boss("", "Guidance: WRITE", z=2)
    idle, root = turns(fence("finish()")), turns(fence("write_memo('GOOD'); finish()"), fence("write_memo('GOOD')"))
    server.models["root"] = server.models["other"] = lambda body: (root if "WRITE" in str(body) else idle)(body)
    server.models["judge"] = lambda body: f"Verdict: {'pass' if 'GOOD' in prompt_of(body) else 'fail'}"
    price = "price: {input: 1000000, output: 1000000}"
    settings = [
        *WATCH,
        f"rooms.eval={tmp_path / 'held'}",
        *(f"{role}={{{price}}}" for role in ("root", "subagent", "supervisor")),
    ]
    settings += ["supervisor={threshold: 0, max_interventions: 1}", "eval.supervisor_controls=[plan,final_check]"]
    settings += [
        "eval.arms={quiet: {supervisor: {threshold: 1}}, other: {root: {model: other}, supervisor: {mode: watch}}}"
    ]
    assert "interventions" in cli("eval", config_file, *settings).out
    report = json.loads((tmp_path / "run" / "report.json").read_text())
    found = {arm: (each["score"]["value"], each["interventions"]["value"]) for arm, each in report["arms"].items()}
    assert found == {"base": (0, None), "quiet": (0, 0)} | dict.fromkeys(
        ["plan", "final_check", "supervised", "other"], (1, 1)
    )
    extra = report["gains"]["quiet"]
    assert (
        extra["cost"]["value"] == extra["tokens"]["value"] == report["arms"]["quiet"]["supervisor_tokens"]["value"] > 0
    )
    assert [(each["threshold"], each["score"]) for each in report["thresholds"]["supervised"]] == [(0, 1), (1, 0)]
    assert "Score against threshold" in (tmp_path / "run" / "report.html").read_text()
    picked = json.loads(cli("threshold", config_file, *settings, "--rate", 0.5, "--json").out)
    assert (picked["threshold"], picked["rate"]) == pytest.approx((1 / (1 + math.exp(-2)), 0.5))
    assert "no odds" in cli("threshold", config_file, *settings, "supervisor.prompt=mini").err


def test_review_takes_a_supervisor(config_file, server, boss, tmp_path, cli):
    boss(FINISHING, "Send back: Write.")
    server.models["root"] = turns(fence("finish()"), fence("write_memo('late'); finish()"))
    assert not cli("review", tmp_path / "rooms" / "deal", config_file, *WATCH, "--out", tmp_path / "memo.md").code
    assert (tmp_path / "memo.md").read_text().startswith("late")

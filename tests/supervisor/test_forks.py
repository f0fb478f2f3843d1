"""Forks of a root that yields token ids. Its replies are scripted, and depend on their seed."""

import asyncio
import itertools
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from scripted import fence, prompt_of

from rootstill.cli import run_stages
from rootstill.core import RootstillError, load_config
from rootstill.engines.embedded import EmbeddedEngine
from rootstill.engines.hub import load_format
from rootstill.engines.types import Sample
from rootstill.filtering.dataset import read_rows
from rootstill.harness.hook import Advice
from rootstill.pipeline.opening import for_writing
from rootstill.sampling.jobs import plan_jobs
from rootstill.sampling.runner import Runner
from rootstill.supervisor import forks
from rootstill.supervisor.trials import states_of

CELLS = [
    "import random\nluck = random.random(), {seed}\nfirst = review('Q', ['a.txt']).wait()\nwrite_memo(str(first))",
    "job = review('SLOW', ['b.txt'])\nasked = llm_query('hello')\nwrite_memo(asked)",
    "print(luck, first, asked)\nwrite_memo(str(job.ready()))\nlate = job.wait()  # {seed}",
    "write_memo(str(late))\nfinish()",
]


@pytest.fixture
def world(config_file, server, tiny_models, tmp_path, monkeypatch):
    chat, sampled, numbers = load_format(str(tiny_models["llama"]), None), [], itertools.count()

    async def generate(self, prompt, decoding):
        if decoding.logprob_token_ids:
            return Sample(decoding.logprob_token_ids, (-1.0, -2.0), "stop")
        turn = (text := chat.decode(prompt)).count("```python")
        sampled.append(turn)
        reply = fence(CELLS[min(turn, 3)].format(seed=decoding.seed))
        ids = (*chat.encode("Guidance: SECRET" if "You supervise" in text else reply), min(decoding.stop_ids))
        return Sample(ids, (-1.0,) * len(ids), "stop")

    async def reader(body):
        await asyncio.sleep(0.5 * ("SLOW" in prompt_of(body)))
        return f"reply {next(numbers)}"

    monkeypatch.setattr(EmbeddedEngine, "generate", generate)
    server.models.update(reader=reader, judge=lambda body: "Verdict: pass")
    (tmp_path / "prompt.yaml").write_text("- user: Go.")
    settings = [f"root={{engine: transformers, url: null, model: {tiny_models['llama']}}}"]
    settings += [f"harness={{prompt: {tmp_path / 'prompt.yaml'}, max_turns: 6}}", "supervisor.mode=watch"]
    return SimpleNamespace(
        chat=chat, sampled=sampled, config=lambda *more: load_config(config_file, [*settings, *more])
    )


@pytest.fixture
def fork(world, server, tmp_path, monkeypatch):
    """Bank an episode, and fork it at one state. `seen` has what the two hooks were shown there."""

    async def run_both(moment, turns, advice, branches, between):
        config, seen = world.config(), []
        for kind in (forks.Banker, forks.Intervener):

            async def spy(self, update, call=kind.__call__):
                seen.extend([update] * ((update.moment, len(update.turns)) == (moment, turns)))
                return await call(self, update)

            monkeypatch.setattr(kind, "__call__", spy)
        with for_writing(config) as experiment:
            run, role = experiment.run, config.supervisor.changed(mode="watch")
            bank = plan_jobs(experiment.rooms["train"], [arm := experiment.arm("bank", "train", experiment.base)], 1)
            hooks = forks.TrainingHooks(role, experiment.actor("supervisor", role), run, bank)
            arm = replace(arm, setup=replace(arm.setup, hooks=hooks))
            async with Runner(experiment, [arm], [bank[0].room]) as runner:
                await runner.run_graded(bank, "bank")
                states = states_of(run, parent := run.rollout(bank[0].id))
                state = next(each for each in states if (each.moment, each.turns) == (moment, turns))
                server.requests.clear(), world.sampled.clear()
                jobs = [hooks.fork(state, advice, branch) for branch in range(branches)]
                between(run.rollout_dir(jobs[0].id) / "journal.jsonl")
                await runner.run_graded(jobs, "fork")
        return SimpleNamespace(run=run, parent=parent, forks=[run.rollout(job.id) for job in jobs], seen=seen)

    return lambda moment, turns, advice=None, branches=1, between=id: asyncio.run(
        run_both(moment, turns, advice, branches, between)
    )


@pytest.mark.parametrize(
    ("moment", "k"), [("wave", 1), ("turn", 1), ("turn", 2), ("wave", 3), ("turn", 3), ("finish", 4)]
)
def test_a_fork_has_its_parents_tokens_variables_memo_and_coverage_and_pays_for_no_call_again(
    fork, world, server, moment, k
):
    done = fork(moment, k, branches=2)
    parent, *children = (done.run.trajectory(each.id) for each in (done.parent, *done.forks))
    end, (before, *after) = parent.turns[k - 1].end, done.seen
    assert sorted(world.sampled) == sorted([*range(k, 4)] * 2)
    assert len(server.asked("reader")) == (4 if k == 1 else 0)  # Only the second cell's two, in each fork.
    for rollout, child, update in zip(done.forks, children, after, strict=True):
        assert child.segments[0][:end] == parent.segments[0][:end] and child.turns[:k] == parent.turns[:k]
        assert (update.turns, update.memo) == (before.turns, before.memo) and rollout.parent == done.parent.id
        assert update.coverage == before.coverage or (moment, k) == ("turn", 2)  # A job is under way there.
        assert rollout.coverage == done.parent.coverage and not rollout.supervised.failures
        printed = child.messages[6]["content"], parent.messages[6]["content"]
        assert printed[0] == printed[1] if k > 1 else printed[0].split("}")[0] == printed[1].split("}")[0]
    assert len({each.segments for each in (parent, *children)}) == (3 if k < 3 else 1)


def test_a_fork_that_sends_a_wave_back_pays_for_the_second_wave_alone(fork, server):
    done = fork("wave", 3, Advice("Give dates.", send_back=True))
    assert [prompt_of(each)[-17:] for each in server.asked("reader")] == ["SLOW\n\nGive dates."]
    assert done.forks[0].supervised.sent_back == 1 and done.run.memo(done.forks[0].id) != done.run.memo(done.parent.id)


def test_a_fork_whose_replay_goes_another_way_is_marked_and_goes_no_further(fork):
    def lose_a_reply(journal):
        journal.write_text(
            "".join(line for line in journal.read_text().splitlines(True) if '"event":"call"' not in line)
        )

    (lost,) = fork("turn", 2, Advice("Go on."), between=lose_a_reply).forks
    assert "never came to" in lost.supervised.failure and lost.turns == 2


def test_the_filter_leaves_supervised_runs_out_unless_asked_and_guidance_carries_no_loss(world):
    settings = ["supervisor.threshold=0", "filter.min_coverage=0"]
    run_stages(world.config(*settings), ["sample", "grade"])
    with pytest.raises(RootstillError, match=r"1 supervised.*filter\.supervised=true"):
        run_stages(world.config(*settings), ["filter"])
    run_stages(config := world.config(*settings, "filter.supervised=true"), ["grade", "filter"])
    (row,) = read_rows(config.run_dir / "dataset" / "train.parquet")
    trained = [token for token, marked in zip(row["input_ids"], row["loss_mask"], strict=True) if marked]
    assert "SECRET" in world.chat.decode(row["input_ids"]) and "SECRET" not in world.chat.decode(trained)
    assert all(json.loads(each)["role"] == "user" for each in row["messages"] if "SECRET" in each)

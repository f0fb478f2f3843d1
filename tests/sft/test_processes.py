"""Real processes on the CPU, started by `rootstill train`, give the result of one."""

import socket
import subprocess

import pytest
import torch
from processes import ROOTSTILL, children_of, eventually, is_running

from rootstill.cli import run_stages
from rootstill.core import RootstillError, load_config
from rootstill.core.artefacts import Adapter

pytestmark = pytest.mark.slow

# Steps of two rows and of one, so that a process is left with nothing to do.
SETTINGS = ["train={steps: 4, batch_rows: 2, learning_rate: 3.0e-3, checkpoint_every_s: 0}"]


def go(made, *settings):
    run_stages(load_config(made.config, [*SETTINGS, *settings]), ["train"])
    return made


def assert_same(first, second):
    for key in ("loss", "grad_norm"):
        ours, theirs = ([step[key] for step in made.metrics()["steps"]] for made in (first, second))
        assert ours == pytest.approx(theirs, rel=1e-3)
    torch.testing.assert_close(first.weights(), second.weights(), atol=5e-4, rtol=0)


@pytest.mark.parametrize(
    ("parallel", "method", "architecture"), [("fsdp", "lora", "qwen3_5_moe"), ("fsdp", "full", "llama")]
)
def test_two_processes_give_the_result_of_one(prepared, parallel, method, architecture):
    one = go(prepared("one", architecture), f"train.method={method}")
    two = go(prepared("two", architecture), f"train={{method: {method}, processes: 2, parallel: {parallel}}}")
    assert_same(two, one)


def test_two_machines_with_ddp_give_the_result_of_one_and_its_validation_loss(prepared, monkeypatch):
    common = ["train.validation_share=0.3", "train.method=full"]
    one, two = go(prepared("one", "glm_moe_dsa"), *common), prepared("two", "glm_moe_dsa")
    with socket.create_server(("127.0.0.1", 0)) as free:
        common += ["train.machines=2", f"train.main_address=127.0.0.1:{free.getsockname()[1]}"]
    with subprocess.Popen([ROOTSTILL, "train", two.config, *SETTINGS, *common, "train.machine_rank=1"]) as second:
        save_card = Adapter.save_card  # Machine 0 comes last, so that the other cannot rely on its card.
        monkeypatch.setattr(Adapter, "save_card", lambda *given: (second.wait(60), save_card(*given)))
        try:
            assert_same(go(two, *common), one)
            assert second.wait(60) == 0
        finally:
            second.kill()
    assert two.metrics()["validation"][-1] == pytest.approx(one.metrics()["validation"][-1], rel=1e-3)


def test_a_killed_sharded_run_leaves_no_process_and_goes_on_in_one(prepared):
    steps = ["train.steps=60", "train.learning_rate=1.0e-4"]
    whole, killed = go(prepared("whole"), *steps), prepared("killed")
    command = [ROOTSTILL, "train", killed.config, *SETTINGS, *steps, "train={processes: 2, parallel: fsdp}"]
    with subprocess.Popen(command) as stage:
        assert eventually(lambda: list(killed.run.path.glob("adapters/*/checkpoint.pt")) or stage.poll() is not None)
        family = [pid for child in children_of(stage.pid) for pid in (child, *children_of(child))]
        stage.kill()
    assert len(family) > 2 and eventually(lambda: not any(map(is_running, family)))
    assert not killed.run.link("adapter").exists()
    assert_same(go(killed, *steps), whole)


def test_an_error_in_a_process_reaches_the_user_as_one_line(prepared):
    with pytest.raises(RootstillError, match=r"^the trainer's logprobs are 1.00 from"):
        go(prepared(shift=-1.0), "train.processes=2")


@pytest.fixture(autouse=True)
def _on_loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

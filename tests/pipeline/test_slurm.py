"""The SLURM example, with stand-ins for `scontrol` and for the stages."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "examples/slurm.sbatch"


@pytest.fixture
def submit(tmp_path):
    def start(stage):
        for name, text in {"scontrol": 'echo "$@"', "rootstill": stage}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
            (tmp_path / name).chmod(0o755)
        variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "ROOTSTILL": "rootstill", "SLURM_JOB_ID": "7"}
        return subprocess.Popen(["bash", SCRIPT, "gpu-8", "a=b c"], env=variables, stdout=subprocess.PIPE, text=True)

    return start


def test_before_the_time_limit_the_stage_stops_and_the_job_is_queued_again(submit):
    with submit('trap "echo stopped; exit 130" TERM; sleep 0.2; echo "$3"; while :; do sleep 0.05; done') as job:
        assert job.stdout.readline() == "a=b c\n"
        job.send_signal(signal.SIGUSR1)
        assert job.stdout.read() == "stopped\nrequeue 7\n"


def test_a_stage_that_fails_ends_the_job(submit):
    with submit("exit 3") as job:
        assert (job.stdout.read(), job.wait()) == ("", 3)

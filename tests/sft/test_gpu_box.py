"""What `train` does on a machine with a GPU, shown with a stand-in for one."""

import importlib.metadata

import pytest
import torch

from rootstill.core import RootstillError
from rootstill.engines.hardware import kernel_environment
from rootstill.training import launch
from rootstill.training.trainer import Trainer
from training import show_a_gpu


def train(made):
    made.train(steps=1)
    return made.metrics()["steps"]


def test_an_old_driver_stops_training_unless_the_gpu_is_hidden(prepared, monkeypatch, tmp_path):
    made = prepared()
    show_a_gpu(monkeypatch, tmp_path, "550.54.15", "13.0")
    with pytest.raises(RootstillError, match="driver 580 or later, or set CUDA_VISIBLE_DEVICES="):
        train(made)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert len(train(made)) == 1


def test_a_cpu_build_of_torch_beside_a_gpu_says_so(prepared, monkeypatch, tmp_path, capsys):
    show_a_gpu(monkeypatch, tmp_path, "580.65.06", None)
    assert train(prepared()) and "torch is built for the CPU alone" in capsys.readouterr().out


@pytest.mark.slow
def test_on_a_gpu_the_steps_are_taken_in_another_process(prepared, monkeypatch):
    monkeypatch.setattr(launch, "default_device", lambda: torch.device("cuda"))
    monkeypatch.delattr(Trainer, "step")
    assert len(train(prepared())) == 1


@pytest.mark.parametrize(("triton", "setting"), [("3.7.0", None), ("3.7.1", "0"), ("3.10.0+git1f2", "0")])
def test_tilelang_is_off_where_tritons_own_kernels_are_right(triton, setting, monkeypatch):
    monkeypatch.setattr(importlib.metadata, "version", {"triton": triton}.get)
    assert kernel_environment().get("FLA_TILELANG") == setting

"""`make gpu-check` itself, at its size for a CPU."""

import json
import os
import subprocess
import sys

import gpu_check
import pytest

pytestmark = pytest.mark.slow


def run(folder, *parts, hidden=()):
    """With the `hidden` packages missing."""
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({hidden!r}))\n")
    environment = os.environ | {"PYTHONPATH": str(folder), "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, gpu_check.__file__, *parts], cwd=folder, env=environment, check=True)
    return json.loads((folder / gpu_check.OUT).read_text())


def test_the_core_needs_none_of_rootstills_other_dependencies(tmp_path):
    hidden = ("pydantic", "pytest", "datasets", "pyarrow", "aiohttp", "bitsandbytes", "trl", "orjson", "kernels")
    results = run(tmp_path, "route", "memory", "train", hidden=hidden)
    assert "passed" in results["route"]
    assert "passed" in results["memory"]
    assert "skipped" in results["train"]


def test_a_killed_train_ends_at_the_weights_of_an_unbroken_one(tmp_path):
    assert run(tmp_path, "train")["train"]["distance"] == 0

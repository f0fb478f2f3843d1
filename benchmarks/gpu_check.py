"""`make gpu-check`: the trainer's checks and benchmark on a GPU in 10 minutes, with no download or install.

`gpu_check.py [PART ...]` runs only those parts. With no GPU, it runs the same steps at a tiny size, which shows only
that the script works.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import bench_sft

ROOT = Path(__file__).resolve().parents[1]
OUT = Path("runs/bench/gpu-check.json")
LIMIT_S, SIDE_S = 570, 90
PARTS = ("route", "memory", "train", "tests", "speed")
"""In their order. The first two need only torch, transformers, PEFT and Accelerate."""
LEAST_S = {"speed": 4 * 45}
"""With less time left than this, or than a minute, a part is not begun."""
SMALL = {"vocab_size": 1000, "hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 4, "head_dim": 32}
SMALL |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
TINY = {"model": bench_sft.QWEN3_5_4B | SMALL, "length": 256, "steps": 3}


def run_tests(timeout_s: float) -> dict[str, Any]:
    if not importlib.util.find_spec("pytest"):
        return {"skipped": "no pytest"}
    command = [sys.executable, "-m", "pytest", "-q", "--noconftest", "--tb=short", "tests/training/test_device.py"]
    try:
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=timeout_s, check=False)
    except subprocess.TimeoutExpired:
        return {"failed": f"not done in {timeout_s:.0f} s"}
    print(done.stdout[-6000:], flush=True)
    return {"failed" if done.returncode else "passed": (done.stdout or done.stderr).strip().splitlines()[-1]}


def run_train(workload: dict[str, Any], timeout_s: float) -> dict[str, Any]:
    result = bench_sft.run_script("gpu_train.py", [json.dumps(workload)], timeout_s)
    if (error := result.get("failed", "")).startswith("ModuleNotFoundError") and "rootstill" not in error:
        return {"skipped": f"`train` needs Rootstill's own dependencies: {error}"}
    return result


def run_speed(workload: dict[str, Any], lengths: list[int], timeout_s: float) -> dict[str, Any]:
    """Time our trainer against TRL's, and then find the longest row that it holds."""
    deadline = time.monotonic() + timeout_s
    sides = bench_sft.compare(workload | {"checkpointing": True}, min(SIDE_S, timeout_s / 4))
    longest = bench_sft.longest_row(workload, lengths, max(1, deadline - time.monotonic()) / len(lengths))
    ours = sides["ours"]
    verdict = {"passed": f"{ours['tokens_per_s']:,.0f} tokens a second"} if "losses" in ours else ours
    return verdict | sides | {"longest_row": longest}


def run_part(part: str, workload: dict[str, Any], lengths: list[int], timeout_s: float) -> dict[str, Any]:
    """Its figures, with a line under `passed`, `failed` or `skipped`."""
    if timeout_s < LEAST_S.get(part, 60):
        return {"skipped": f"no time is left; run `make gpu-check PARTS={part}`"}
    if part == "train":
        return run_train(workload, timeout_s)
    if part == "tests":
        return run_tests(timeout_s)
    if part == "speed":
        return run_speed(workload, lengths, timeout_s)
    return bench_sft.run_script("gpu_probes.py", [part, json.dumps(workload)], timeout_s)


def set_environment(links: Path) -> None:
    """Let other processes import this checkout, and give them the settings that a trainer gets."""
    (links / "rootstill").symlink_to(ROOT)
    paths = filter(None, [str(links), str(ROOT / "tests/support"), os.environ.get("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(paths), HF_HUB_OFFLINE="1")
    sys.path.insert(0, str(links))
    from rootstill.engines.hardware import kernel_environment
    from rootstill.training.kernels import allocator_environment

    for name, value in (kernel_environment() | allocator_environment()).items():
        os.environ.setdefault(name, value)


def main(parts: list[str]) -> None:
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"there is no part {min(unknown)}; choose among {', '.join(PARTS)}")
    if missing := [
        name for name in ("torch", "transformers", "peft", "accelerate") if not importlib.util.find_spec(name)
    ]:
        sys.exit(f"{sys.executable} has no {', '.join(missing)}; name another with `make gpu-check PYTHON=...`")
    deadline, hardware = time.monotonic() + LIMIT_S, bench_sft.machine()
    workload, lengths = (bench_sft.GPU, [65536, 131072]) if hardware["gpu"] else (TINY, [512])
    if hardware["gpu"] and "fla" not in hardware["fused_kernels"]:
        print("flash-linear-attention is missing, so all parts use torch's slow linear attention, on shorter rows")
        workload, lengths = workload | {"length": 8192}, [32768]
    results: dict[str, dict[str, Any]] = {}
    OUT.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as links:
        set_environment(Path(links))
        for part in parts:
            results[part] = result = run_part(part, workload, lengths, deadline - time.monotonic())
            verdict = next(key for key in ("skipped", "failed", "passed") if key in result)
            print(f"{part}: {verdict} ({result[verdict]})", flush=True)
            ratios = results.get("speed", {}).get("ratios", {}) if hardware["gpu"] else {}
            column = "measured" if "speed_vs_trl" in ratios else "not measured"
            summary = {"hardware": hardware, **results, "gpu_column": column, "ratios": ratios}
            OUT.write_text(json.dumps(summary, indent=2) + "\n")
    print(f"fused kernels: {', '.join(hardware['fused_kernels']) or 'none'}")
    print(f"the GPU column is {column}, on {hardware['gpu'] or 'a machine with no GPU'}; see {OUT}")
    sys.exit(any("failed" in result for result in results.values()))


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))

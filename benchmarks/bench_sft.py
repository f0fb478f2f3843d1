"""`make bench-sft`: our trainer against TRL's, on a GPU if there is one. Each side runs in a process of its own."""

import importlib.util
import itertools
import json
import math
import os
import platform
import random
import signal
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

OUT = Path("runs/bench/sft.json")
CPU = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "length": 2048, "steps": 3}
# Three layers of linear attention to one of full attention, as in the models of the GPU configs.
QWEN3_5_4B = {"model_type": "qwen3_5_text", "vocab_size": 248320, "hidden_size": 2560, "intermediate_size": 9216}
QWEN3_5_4B |= {"num_hidden_layers": 32, "num_attention_heads": 16, "num_key_value_heads": 4, "head_dim": 256}
GPU = {"model": QWEN3_5_4B | {"tie_word_embeddings": True}, "length": 32768, "steps": 4}
RANKS, SIGMA, MEDIAN, LONGEST = 8, 0.7, 32768, 131072
ROWS = 270
"""What `gpu-8` trains on at most: the best 3 rollouts of 90 rooms."""
FUSED_KERNELS = ("fla", "causal_conv1d")
"""transformers runs linear attention on these packages' kernels where they are installed, for both sides."""


def run_side(side: str, workload: dict[str, Any], timeout_s: float | None = None) -> dict[str, Any]:
    """Its figures, or why there are none."""
    needs = ("accelerate", "peft", *(("trl", "datasets") if side.startswith("trl") else ()))
    if missing := [name for name in needs if not importlib.util.find_spec(name)]:
        return {"skipped": f"no {', '.join(missing)}"}
    return run_script("sft_sides.py", [side, json.dumps(workload)], timeout_s)


def run_script(name: str, arguments: list[str], timeout_s: float | None) -> dict[str, Any]:
    """The figures on a script's last line, or why there are none. All of its processes end with it."""
    command = [sys.executable, Path(__file__).with_name(name), *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            output, errors = process.communicate(timeout=timeout_s)
        except subprocess.TimeoutExpired:
            return {"failed": f"not done in {timeout_s:.0f} s"}
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        return {"failed": (errors.strip() or f"exit code {process.returncode}").splitlines()[-1][:300]}
    return json.loads(output.splitlines()[-1])


def compare(workload: dict[str, Any], timeout_s: float | None = None) -> dict[str, Any]:
    """TRL gets the best speed and the least memory of its variants, even where those are two."""
    sides = {}
    for side in ("ours", "trl", "trl_packed", *["trl_offloaded"] * (workload["length"] == GPU["length"])):
        sides[side] = run_side(side, workload, timeout_s)
        print(f"checkpointing={workload['checkpointing']} {side}: {json.dumps(sides[side])}", flush=True)
    ours, ratios = sides["ours"], {}
    if "losses" in ours:
        ratios["model_flops_vs_matrix_rate"] = ours["model_flops_per_s"] / ours["matrix_flops_per_s"]
    if "losses" in ours and (peers := [each for name, each in sides.items() if name != "ours" and "losses" in each]):
        ratios["speed_vs_trl"] = ours["tokens_per_s"] / max(each["tokens_per_s"] for each in peers)
        ratios["memory_vs_trl"] = ours["peak_gb"] / min(each["peak_gb"] for each in peers)
        pairs = zip(ours["losses"], peers[0]["losses"], strict=True)
        ratios["largest_loss_difference"] = max(abs(a / b - 1) for a, b in pairs)
    return {"workload": workload, **sides, "ratios": ratios}


def longest_row(workload: dict[str, Any], lengths: list[int], timeout_s: float | None = None) -> dict[str, Any]:
    """One step at each length, until one fails. `tried` says whether for time or for memory."""
    tried = {}
    for length in lengths:
        tried[length] = run_side("ours", workload | {"length": length, "steps": 1, "checkpointing": True}, timeout_s)
        print(f"{length} tokens: {json.dumps(tried[length])}", flush=True)
        if "losses" not in tried[length]:
            break
    return {"tokens": max((length for length, each in tried.items() if "losses" in each), default=None), "tried": tried}


def balance(medians: tuple[int, ...] = (16384, 32768, 65536), seeds: int = 10) -> dict[str, Any]:
    """The ranks' loads in the steps that `gpu-8` makes of log-normal rows, beside those with one row for each rank."""
    from rootstill.core import load_config
    from rootstill.sft.balance import rank_utilisation
    from rootstill.sft.data import batches

    train, figures = load_config("gpu-8").train, {}
    sides = {"gpu-8": train, "one_row_a_rank": train.changed(batch_rows=RANKS, batch_tokens=None)}
    for median, (side, config) in itertools.product(medians, sides.items()):
        runs = []
        for rng in map(random.Random, range(seeds)):
            drawn = (math.ceil(rng.lognormvariate(math.log(median), SIGMA)) for _ in itertools.count())
            lengths = list(itertools.islice((length for length in drawn if length <= LONGEST), ROWS))
            runs.append([[lengths[row] for row in step] for step in batches(lengths, config)])
        figures.setdefault(median, {})[side] = {
            "utilisation": statistics.mean(rank_utilisation(steps, RANKS) for steps in runs),
            "pack_by_pack": statistics.mean(rank_utilisation(steps, RANKS, pack_by_pack=True) for steps in runs),
            "steps": statistics.mean(map(len, runs)),
        }
    return figures


def machine() -> dict[str, Any]:
    """Asked in another process, so that this one takes no memory on the GPU."""
    code = "import torch; print(torch.__version__)\n"
    code += "print(torch.cuda.get_device_name() if torch.cuda.is_available() else '')"
    version, gpu = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    software = {"torch": version, "fused_kernels": [name for name in FUSED_KERNELS if importlib.util.find_spec(name)]}
    return {"machine": platform.machine(), "cores": len(os.sched_getaffinity(0)), "gpu": gpu or None, **software}


def save(path: Path, summary: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(summary, indent=2) + "\n")
    print(json.dumps(summary["ratios"], indent=2))


def main() -> None:
    """The ratios are with checkpointing on both sides, which is the default of both."""
    gpu = (hardware := machine())["gpu"]
    workload = GPU if gpu else CPU
    summary = {"hardware": hardware, "checkpointed": compare(workload | {"checkpointing": True})}
    ratios = summary["checkpointed"].pop("ratios")
    if not gpu:
        summary["not_checkpointed"] = compare(workload | {"checkpointing": False})
        ratios |= {f"{key}_not_checkpointed": each for key, each in summary["not_checkpointed"].pop("ratios").items()}
    summary["balance_by_median_row"] = loads = balance()
    ratios["rank_utilisation"] = loads[MEDIAN]["gpu-8"]["utilisation"]
    summary["longest_row"] = longest_row(workload, [65536, 131072, 262144] if gpu else [8192])
    save(OUT, summary | {"gpu_column": "measured" if gpu else "not measured", "ratios": ratios})
    sys.exit("speed_vs_trl" not in ratios)


if __name__ == "__main__":
    main()

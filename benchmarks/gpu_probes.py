"""The core of `make gpu-check`, in a process of its own: `gpu_probes.py route|memory WORKLOAD_JSON`.

It needs only torch, transformers, PEFT and Accelerate, and prints its figures.
"""

import importlib.util
import json
import sys
from typing import Any

import torch
from accelerate import Accelerator
from meta_memory import Peak
from sft_sides import DEVICE, RANK, RATE, base_model

from rootstill.training.lora import add_adapter
from rootstill.training.memory import estimate
from rootstill.training.model import Route, Row, TokenLogprobs
from rootstill.training.trainer import Trainer

EXPERTS = {"model_type": "qwen3_5_moe_text", "num_hidden_layers": 4, "num_experts": 16, "moe_intermediate_size": 128}
LLAMA = {"model_type": "llama", "hidden_size": 192, "intermediate_size": 512, "num_attention_heads": 3}
LLAMA |= {"vocab_size": 1000, "num_hidden_layers": 30, "initializer_range": 0.1}
"""Deep, and with large weights, so that any difference in rounding grows."""


def route(workload: dict[str, Any]) -> dict[str, Any]:
    """In bfloat16, each of three architectures must take the packed route."""
    found = {}
    for settings in (workload["model"], workload["model"] | EXPERTS, LLAMA):
        scorer = TokenLogprobs(add_adapter(base_model(settings, torch.bfloat16), RANK, 2 * RANK))
        found[settings["model_type"]] = {"route": scorer.route.name, "gap": scorer.gap, "fused": scorer.fused}
    if others := [name for name, each in found.items() if each["route"] != Route.PACKED.name]:
        return {"failed": f"{', '.join(others)} left the packed route", "models": found}
    return {"passed": f"the largest gap is {max(each['gap'] for each in found.values()):.1e}", "models": found}


def memory(workload: dict[str, Any]) -> dict[str, Any]:
    """The estimate must cover the peak of two offloaded steps: of tensors alone, and on a GPU of all that it took."""
    on_gpu, length = DEVICE.type == "cuda", workload["length"]
    model, fast = base_model(workload["model"]), on_gpu and bool(importlib.util.find_spec("fla"))
    guess = estimate(model, "lora", RANK, 1, True, on_gpu, DEVICE.type, model.dtype.itemsize, fast)
    model = add_adapter(model, RANK, 2 * RANK)
    trainer = Trainer(Accelerator(), TokenLogprobs(model, True, 0 if on_gpu else None), length)
    row = Row.of(torch.randint(10, model.config.vocab_size, (length,)).tolist(), [False] + [True] * (length - 1))
    trainer.step([row], RATE, 1.0)  # It tunes the kernels, and makes the optimiser's moments.
    if on_gpu:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        trainer.step([row], RATE, 1.0)
        free, total = torch.cuda.mem_get_info()  # With any other process on this GPU.
        peaks = {"tensors": torch.cuda.max_memory_allocated(), "all": total - free}
    else:
        with Peak(model) as counted:
            trainer.step([row], RATE, 1.0)
        peaks = {"tensors": counted.bytes + sum(weight.nbytes for weight in model.parameters())}
    estimates = {"tensors": guess.device(length) - guess.reserve, "all": guess.device(length)}
    ratios = {name: estimates[name] / peak for name, peak in peaks.items()}
    text = "the estimate over the peak is " + ", ".join(f"{ratio:.2f} for {name}" for name, ratio in ratios.items())
    figures = {"tokens": length, "peak_gb": {name: peak / 1e9 for name, peak in peaks.items()}, "ratios": ratios}
    return {"passed" if min(ratios.values()) >= 1 else "failed": text, **figures}


if __name__ == "__main__":
    print(json.dumps({"route": route, "memory": memory}[sys.argv[1]](json.loads(sys.argv[2]))))

"""One trainer on one workload, in a process of its own: `sft_sides.py SIDE WORKLOAD_JSON`. It prints its figures."""

import itertools
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import psutil
import torch
import transformers

from rootstill.engines.families import linear_attention_layers
from rootstill.training.lora import add_adapter
from rootstill.training.memory import kept_per_token, offload_from

RANK, RATE, TURNS, LABELLED = 16, 1e-4, 8, 0.2
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
Rows = list[tuple[list[int], list[bool]]]


def base_model(model: str | dict[str, Any], dtype: torch.dtype | None = None) -> Any:
    """Load a model by name, or build a random one from its settings. Every call gives the same weights, and SDPA."""
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    dtype = dtype or (torch.bfloat16 if DEVICE.type == "cuda" else torch.float32)
    options = {"dtype": dtype, "attn_implementation": "sdpa"}
    with DEVICE:
        if isinstance(model, str):
            return transformers.AutoModelForCausalLM.from_pretrained(model, **options)
        return transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(**model), **options)


def make_rows(count: int, length: int, vocabulary: int) -> Rows:
    """Each turn is REPL output and then the root's reply."""
    turn, generator = length // TURNS, torch.Generator().manual_seed(0)
    mask = [place % turn >= turn * (1 - LABELLED) for place in range(length)]
    return [(torch.randint(10, vocabulary, (length,), generator=generator).tolist(), mask) for _ in range(count)]


def our_trainer(model: Any, workload: dict[str, Any]) -> Any:
    from accelerate import Accelerator

    from rootstill.training.model import TokenLogprobs
    from rootstill.training.trainer import Trainer

    scorer = TokenLogprobs(model, workload["checkpointing"], offload_from(model, DEVICE, model.dtype))
    return Trainer(Accelerator(), scorer, workload["length"])


def ours(model: Any, rows: Rows, workload: dict[str, Any], tick: Callable[[], None]) -> list[float]:
    from rootstill.training.model import Row

    trainer, losses = our_trainer(model, workload), []
    for row in rows:
        losses.append(trainer.step([Row.of(*row)], RATE, max_grad_norm=1.0)[0])
        tick()
    return losses


def trl(model: Any, rows: Rows, workload: dict[str, Any], tick: Callable[[], None], side: str) -> Any:
    import datasets
    import tokenizers
    from trl import SFTConfig, SFTTrainer

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            tick()

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"<end>": 0}, "<end>"))  # The rows are ids already.
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>", pad_token="<end>")
    labelled = [
        {"input_ids": ids, "labels": [each if kept else -100 for each, kept in zip(ids, mask, strict=True)]}
        for ids, mask in rows
    ]
    datasets.disable_progress_bars()
    packed = side == "trl_packed"
    with tempfile.TemporaryDirectory() as folder:
        settings = SFTConfig(
            folder,
            max_length=workload["length"] if packed else None,
            packing=packed,
            activation_offloading=side == "trl_offloaded",
            gradient_checkpointing=workload["checkpointing"],
            bf16=DEVICE.type == "cuda",
            use_cpu=DEVICE.type == "cpu",
            per_device_train_batch_size=1,
            num_train_epochs=1,
            learning_rate=RATE,
            lr_scheduler_type="constant",
            train_sampling_strategy="sequential",
            logging_steps=1,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        data = datasets.Dataset.from_list(labelled)
        trainer = SFTTrainer(model, settings, train_dataset=data, processing_class=tokenizer, callbacks=[Clock()])
        trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def now() -> float:
    torch.get_device_module(DEVICE).synchronize()
    return time.perf_counter()


def matrix_rate(dtype: torch.dtype) -> float:
    """FLOPs a second: the best of several large products."""
    size, best = 8192 if DEVICE.type == "cuda" else 2048, 0.0
    matrix = torch.randn(size, size, dtype=dtype, device=DEVICE)
    for _ in range(8):
        began = now()
        matrix @ matrix.T
        best = max(best, 2 * size**3 / (now() - began))
    return best


def model_flops(model: Any, length: int) -> float:
    """Per token, with nothing computed twice: frozen products forward and back, full attention, logits at labels."""
    config, layers = model.config, model.get_decoder().layers
    products = sum((6 if weight.requires_grad else 4) * weight.numel() for weight in layers.parameters())
    attention = (
        6 * length * (len(layers) - linear_attention_layers(config)) * config.num_attention_heads * config.head_dim
    )
    return products + attention + 4 * LABELLED * config.vocab_size * config.hidden_size


def run(side: str, workload: dict[str, Any]) -> dict[str, Any]:
    """The first step warms up, and is not timed unless it is the only one."""
    model, length = add_adapter(base_model(workload["model"]), RANK, 2 * RANK), workload["length"]
    if DEVICE.type == "cuda" and length * kept_per_token(model, 2) > 0.7 * psutil.virtual_memory().available:
        return {"failed": "the host has too little memory for this row's checkpoints"}
    rows, times = make_rows(workload["steps"], length, model.config.vocab_size), [now()]
    arguments = (model, rows, workload, lambda: times.append(now()))
    losses = ours(*arguments) if side == "ours" else trl(*arguments, side)
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    seconds = [end - start for start, end in itertools.pairwise(times)]
    speed = length * len(seconds[1:] or seconds) / sum(seconds[1:] or seconds)
    peak = torch.cuda.max_memory_allocated() if DEVICE.type == "cuda" else host
    figures = {"tokens_per_s": speed, "peak_gb": peak / 1e9, "host_gb": host / 1e9, "step_seconds": seconds}
    rates = {"model_flops_per_s": speed * model_flops(model, length), "matrix_flops_per_s": matrix_rate(model.dtype)}
    return figures | rates | {"losses": losses}


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1], json.loads(sys.argv[2]))))

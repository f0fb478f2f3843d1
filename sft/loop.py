"""The training loop."""

import math
import random
import time
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from peft import get_peft_model_state_dict, set_peft_model_state_dict

from rootstill.core.config import TrainConfig
from rootstill.core.errors import RootstillError
from rootstill.core.files import staged, write_json
from rootstill.core.progress import note, progress
from rootstill.sft.model import TokenLogprobs

LARGEST_GAP = 0.25
"""Mean distance between the trainer's logprobs and the sampler's. Rounding stays far below; another model does not."""


def batches(rows: int, config: TrainConfig) -> list[list[int]]:
    """The rows of every step. Each epoch has its own order."""
    per_epoch = math.ceil(rows / config.batch_rows)
    steps = config.steps or config.epochs * per_epoch
    rng, found = random.Random(config.seed), []
    for _ in range(math.ceil(steps / per_epoch)):
        order = rng.sample(range(rows), rows)
        found += [order[start : start + config.batch_rows] for start in range(0, rows, config.batch_rows)]
    return found[:steps]


def learning_rate(step: int, steps: int, config: TrainConfig) -> float:
    warmup = min(math.ceil(config.warmup * steps), steps - 1)
    return config.learning_rate * min((step + 1) / (warmup + 1), (steps - step) / (steps - warmup))


def fit(accelerator: Accelerator, model: Any, dataset: Any, config: TrainConfig, folder: Path) -> int:
    """Train `model`'s adapter, going on from the checkpoint in `folder` if there is one. Returns the steps taken."""
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    scorer, optimizer = accelerator.prepare(TokenLogprobs(model), torch.optim.AdamW(weights, weight_decay=0.0))
    plan, checkpoint = batches(len(dataset), config), folder / "checkpoint.pt"
    history: list[dict[str, float]] = []

    def logprobs(row: dict[str, Any]) -> Any:
        return scorer(*(torch.tensor(row[name], device=accelerator.device) for name in ("input_ids", "loss_mask")))

    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        set_peft_model_state_dict(model, state["adapter"])
        optimizer.load_state_dict(state["optimizer"])
        history = state["history"]
        note(f"train: going on from step {len(history)}")
    else:
        scorer.eval()
        with torch.no_grad():
            _check_same_model(logprobs(dataset[0]), dataset[0]["logprobs"])

    scorer.train()
    saved = time.monotonic()
    with progress("train", len(plan) - len(history)) as advance:
        for step in range(len(history), len(plan)):
            rows = [dataset[index] for index in plan[step]]
            tokens, loss = sum(len(row["logprobs"]) for row in rows), 0.0
            for row in rows:
                share = -logprobs(row).sum() / tokens  # Every token of the step weighs the same, whatever its row.
                accelerator.backward(share)
                loss += share.item()
            norm = float(accelerator.clip_grad_norm_(weights, config.max_grad_norm))
            if not math.isfinite(loss + norm):
                raise RootstillError(f"the loss is not finite at step {step + 1}; lower train.learning_rate")
            optimizer.param_groups[0]["lr"] = rate = learning_rate(step, len(plan), config)
            optimizer.step()
            optimizer.zero_grad()
            history.append({"step": step + 1, "loss": loss, "grad_norm": norm, "learning_rate": rate, "tokens": tokens})
            write_json(folder / "metrics.json", {"format": 1, "steps": history})
            if time.monotonic() - saved >= config.checkpoint_every_s:
                state = {"adapter": get_peft_model_state_dict(model), "optimizer": optimizer.state_dict()}
                with staged(checkpoint) as draft:
                    torch.save({"format": 1, "history": history, **state}, draft)
                saved = time.monotonic()
            advance()
    mean = sum(step["loss"] for step in history) / len(history)
    note(f"train: {len(plan)} steps with a mean loss of {mean:.3f}; each is in {folder / 'metrics.json'}")
    return len(plan)


def _check_same_model(ours: torch.Tensor, sampled: list[float]) -> None:
    """A new adapter changes nothing yet, so the trainer must see the first row as the sampler did."""
    gap = float((ours.cpu() - torch.tensor(sampled)).abs().mean())
    if not gap <= LARGEST_GAP:
        raise RootstillError(
            f"the trainer's logprobs are {gap:.2f} from the sampler's on average, so this is not the model that was "
            "sampled; check root.model and root.revision against what the server ran"
        )
    note(f"train: logprobs are {gap:.1e} from the sampler's on average")

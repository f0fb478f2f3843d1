"""What every training process does around its work: Accelerate, trackers, and advice on a lack of memory."""

import os
import sys
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs

from rootstill.core.errors import RootstillError
from rootstill.core.progress import PROGRESS_FILE
from rootstill.sft.job import Job

PATIENCE = timedelta(hours=1)
"""How long the others wait while the first process loads or saves a large model."""
AnyJob = TypeVar("AnyJob", bound=Job)


def work(job: AnyJob, body: Callable[[AnyJob, Accelerator], None]) -> None:
    accelerator = Accelerator(
        log_with=list(job.config.trackers) or None,
        project_dir=job.logs / "tensorboard",
        kwargs_handlers=[
            InitProcessGroupKwargs(timeout=PATIENCE),
            DistributedDataParallelKwargs(gradient_as_bucket_view=True),
        ],
    )
    try:
        body(job, accelerator)
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or "allocate memory" in str(error):
            raise RootstillError(_memory_advice(job)) from None
        if isinstance(error.__context__, OSError):  # torch.save hides a full disk behind an error of its own.
            raise error.__context__ from None
        raise
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()
        accelerator.free_memory()  # The evaluation's server needs the GPU next.
        if accelerator.device.type == "cuda":
            getattr(torch._C, "_host_emptyCache", lambda: None)()  # What offloading pinned.


def start_trackers(accelerator: Accelerator, job: Job, name: str) -> None:
    named = {"name": name, "id": name, "resume": "allow", "dir": str(job.logs)}
    accelerator.init_trackers(
        name,
        {key: str(each) for key, each in job.config.model_dump(mode="json").items()},
        {"wandb": named},
    )


def _memory_advice(job: Job) -> str:
    config = job.config
    remedies = {
        "train.gradient_checkpointing=true": not config.gradient_checkpointing,
        "train.offload=always": config.gradient_checkpointing and config.offload != "always",
        "train.parallel=fsdp with more train.processes": config.method != "qlora",
        "train.method=lora": config.method == "full",
        "train.method=qlora": config.method == "lora",
        "train.max_row_tokens with train.long_rows=drop": True,
    }
    return (
        f"the trainer ran out of memory, with rows of up to {max(job.lengths):,} tokens. The last checkpoint is kept. "
        f"Stop other users of the GPU, or try {'; '.join(name for name, helps in remedies.items() if helps)}"
    )


def main(kind: type[AnyJob], body: Callable[[AnyJob, Accelerator], None], file: Path) -> None:
    """An error that the user can fix is left beside `file`, for the launching process to report."""
    job = kind.load(file)
    if os.environ["RANK"] == "0":
        PROGRESS_FILE.set(job.progress_file)
    try:
        work(job, body)
    except (RootstillError, OSError) as error:
        file.with_name(f"error-{os.environ['RANK']}").write_text(str(error))
        sys.exit(1)
    torch.distributed.destroy_process_group()

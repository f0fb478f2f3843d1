"""From the run's dataset to its adapter."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from rootstill.core.config import FilterConfig, RoleConfig, TrainConfig
from rootstill.core.errors import RootstillError
from rootstill.core.files import workspace
from rootstill.core.hashing import digest
from rootstill.core.progress import note
from rootstill.core.records import AdapterCard, DatasetCard
from rootstill.core.run_folder import RunFolder


def train(
    config: TrainConfig,
    root: RoleConfig,
    run: RunFolder,
    wanted: FilterConfig | None = None,
    gpu: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> None:
    if not run.dataset.exists():
        raise RootstillError(f"{run.path} has no dataset; run `filter` first")
    data = DatasetCard.load(run.dataset / "card.json")
    if data.policy.model != root.model:
        raise RootstillError(f"the dataset was sampled from {data.policy.model}, not {root.model}; restore root.model")
    if wanted and (other := wanted.differences(data.filter, "filter")):
        note(f"train: the dataset was made with {other}, unlike this config; `filter` would make another")
    # Without defaults, so that a key added in a later release does not make a finished adapter look new.
    settings = config.model_dump(exclude={"gradient_checkpointing", "checkpoint_every_s"}, exclude_defaults=True)
    folder = run.path / "adapters" / digest(data.digest, settings, root.dtype)
    if (folder / "card.json").exists():
        note("train: this dataset and these settings have their adapter already")
    else:
        note(f"train: {data.rows} rows with {data.trained_tokens:,} trained tokens")
        with gpu():
            steps = _train(config, root.model_copy(update={"revision": data.policy.revision}), run.dataset, folder)
        card = AdapterCard(
            policy=data.policy, dataset=data.digest, rooms=data.rooms, train=config.model_dump(), steps=steps
        )
        card.save(folder / "card.json")  # Last, because it marks the adapter as done.
        (folder / "checkpoint.pt").unlink(missing_ok=True)
    run.point(run.adapter, folder)
    note(f"train: the adapter is {run.adapter}")


def _train(config: TrainConfig, root: RoleConfig, dataset: Path, folder: Path) -> int:
    import datasets
    import torch
    from accelerate import Accelerator
    from accelerate.utils import set_seed

    from rootstill.engines.weights import load_model
    from rootstill.sft.loop import fit
    from rootstill.sft.model import add_adapter

    datasets.disable_progress_bars()
    accelerator = Accelerator()
    set_seed(config.seed)
    try:
        with workspace(folder) as cache:
            rows = datasets.Dataset.from_parquet(str(dataset.resolve() / "train.parquet"), cache_dir=str(cache))
            model = add_adapter(load_model(root, accelerator.device), config)
            steps = fit(accelerator, model, rows, config, folder)
    except torch.OutOfMemoryError:
        raise RootstillError(
            "the trainer ran out of GPU memory; stop other users of the GPU, keep train.gradient_checkpointing on, "
            "or sample with a smaller root.context_tokens"
        ) from None
    model.save_pretrained(folder, save_embedding_layers=False)
    del model
    accelerator.free_memory()  # The evaluation's server needs the GPU next.
    return steps

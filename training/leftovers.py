"""The tensors of a checkpoint that transformers does not load, such as Qwen3.5's `mtp.*` for speculative decoding."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import snapshot_download
from safetensors import safe_open
from safetensors.torch import save_file
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import WeightConverter, WeightRenaming, rename_source_key
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME

from rootstill.core.files import write_json
from rootstill.core.roles import RoleConfig
from rootstill.engines.hub import loading
from rootstill.engines.weights import load_shape

SHARD = "model-leftovers.safetensors"


def keep_leftovers(base: RoleConfig, folder: Path) -> None:
    """Add to the whole model in `folder` the tensors of `base` that its class has no place for, as they are."""
    source, saved = _checkpoint(base), _weight_map(folder)
    files, is_loaded = _weight_map(source), _loaded_by(base)
    tensors = {}
    for name in files.keys() - saved.keys():
        if not is_loaded(name):
            with safe_open(source / files[name], "pt") as file:
                tensors[name] = file.get_tensor(name)
    if not tensors:
        return
    save_file(tensors, folder / SHARD, {"format": "pt"})
    if (single := folder / SAFE_WEIGHTS_NAME).exists():  # Beside this file, transformers would not read an index.
        saved = dict.fromkeys(saved, single.rename(folder / "model-00001-of-00001.safetensors").name)
    weight_map = saved | dict.fromkeys(tensors, SHARD)
    size = sum((folder / name).stat().st_size for name in set(weight_map.values()))
    write_json(folder / SAFE_WEIGHTS_INDEX_NAME, {"metadata": {"total_size": size}, "weight_map": weight_map})


def _checkpoint(base: RoleConfig) -> Path:
    if Path(base.model).is_dir():
        return Path(base.model)
    with loading(base.model):
        return Path(snapshot_download(base.model, revision=base.revision, allow_patterns="model*.safetensors*"))


def _weight_map(folder: Path) -> dict[str, str]:
    """Return the file of each tensor of a checkpoint."""
    if (folder / SAFE_WEIGHTS_NAME).exists():
        with safe_open(folder / SAFE_WEIGHTS_NAME, "pt") as file:
            return dict.fromkeys(file.keys(), SAFE_WEIGHTS_NAME)
    index = folder / SAFE_WEIGHTS_INDEX_NAME
    return json.loads(index.read_bytes())["weight_map"] if index.exists() else {}


def _loaded_by(base: RoleConfig) -> Callable[[str], bool]:
    """Return a test of whether a tensor goes into a layer of the model, under whatever name, tied or fused."""
    model = load_shape(base)
    state, mapping = model.state_dict(), get_model_conversion_mapping(model)
    renamings, converters = (
        [it for it in mapping if isinstance(it, kind)] for kind in (WeightRenaming, WeightConverter)
    )

    def is_loaded(name: str) -> bool:
        weight = re.sub(r"\.(?:weight|input)_scale\w*$", ".weight", name)  # A quantised weight's scales go with it.
        return (
            weight in state
            or rename_source_key(weight, renamings, converters, model.base_model_prefix, state)[0] in state
        )

    return is_loaded

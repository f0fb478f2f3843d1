"""Identifying the result of training on disk."""

import json
from pathlib import Path

from rootstill.core.hashing import digest_bytes
from rootstill.engines.types import Adapter


def open_adapter(path: Path, version: int | None = None) -> Adapter:
    if not (path / "adapter_config.json").exists():  # Whole weights are too large to hash. Their probe stands in.
        return Adapter(path.resolve(), digest_bytes((path / "probe.json").read_bytes()), rank=0)
    settings = (path / "adapter_config.json").read_bytes()
    weights = (path / "adapter_model.safetensors").read_bytes()
    return Adapter(path.resolve(), digest_bytes(settings + weights), json.loads(settings)["r"], version)

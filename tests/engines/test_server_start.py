"""What is settled before a vLLM server starts: its LoRA slots, its weights and its kernels."""

import asyncio
import json

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub.errors import EntryNotFoundError
from making import empty_adapter, open_pool, random_adapter
from safetensors.numpy import save_file

from rootstill.core import RootstillError, load_config
from rootstill.core.config import VllmConfig
from rootstill.core.roles import RoleConfig
from rootstill.engines import vllm_process
from rootstill.engines.hardware import assumed_hardware
from rootstill.engines.lora_slots import lora_targets
from rootstill.engines.placement import Placement
from rootstill.engines.weights import load_shape
from rootstill.training.lora import choose_targets


@pytest.fixture
def executable(tmp_path):
    """A `vllm` that fails, after it has added its arguments to `calls`."""
    (script := tmp_path / "vllm").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexit 1\n')
    script.chmod(0o755)
    return script


def test_a_mixture_of_experts_gets_slots_only_for_what_is_trained(tiny_models, config_file, executable, tmp_path):
    role = RoleConfig(engine="vllm", model=tiny_models["qwen3_5_moe"])
    adapter, _ = random_adapter(role, tmp_path / "adapter")
    assert set(targets := lora_targets(role, [adapter])) == choose_targets(load_shape(role), None)

    async def start():
        async with open_pool(load_config(config_file, [f"vllm={{executable: {executable}, args: [--x]}}"])) as pool:
            await pool.open([role], adapter)

    with pytest.raises(RootstillError, match="stopped while starting"):
        asyncio.run(start())
    line = (tmp_path / "calls").read_text()
    assert f"--lora-target-modules {' '.join(targets)} --" in line and "--language-model-only" in line


@pytest.mark.parametrize("layer", ["model.layers.0.mlp.experts.0.up_proj", "model.layers.0.mlp.experts", "lm_head"])
def test_an_adapter_of_other_layers_gets_every_slot(tiny_models, tmp_path, layer):
    save_file({f"{layer}.lora_A.weight": np.zeros(1)}, (adapter := empty_adapter(tmp_path)).weights_file)
    assert lora_targets(RoleConfig(model=tiny_models["qwen3_5_moe"]), [adapter]) == ()
    assert lora_targets(RoleConfig(model=tiny_models["llama"])) == ()


@pytest.mark.parametrize("shards", [["a.safetensors", "b.safetensors"], []])
def test_weights_and_kernels_come_before_the_server(executable, tmp_path, monkeypatch, shards):
    def download(model, name, revision):
        if not name.endswith(".json"):
            with (tmp_path / "calls").open("a") as calls:
                print(f"{name}@{revision}", file=calls)
        elif not shards:
            raise EntryNotFoundError(name)
        (tmp_path / "index").write_text(json.dumps({"weight_map": dict(enumerate(shards * 2))}))
        return tmp_path / "index"

    async def start():
        role = RoleConfig(engine="vllm", model="some/model", revision="abc")
        await vllm_process.start_servers(
            VllmConfig(executable=str(executable)), role, Placement((0,), 1, 0.9), ["serve"], tmp_path / "logs"
        )

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(vllm_process, "local_hardware", lambda: assumed_hardware(1, 80))
    with pytest.raises(RootstillError, match="stopped while starting"):
        asyncio.run(start())
    calls = [line.split()[0] for line in (tmp_path / "calls").read_text().splitlines()]
    assert calls == [*(f"{name}@abc" for name in shards or ["model.safetensors"]), "download-kernels", "serve"]


@pytest.mark.parametrize(("family", "is_hybrid"), [("qwen3_5", True), ("llama", False)])
def test_only_a_hybrid_model_saves_states_inside_a_block(tiny_models, monkeypatch, family, is_hybrid):
    monkeypatch.setattr(vllm_process, "local_hardware", lambda: assumed_hardware(1, 80))
    role = RoleConfig(engine="vllm", model=tiny_models[family])
    line = " ".join(vllm_process.serve_arguments(role, [role], Placement((0,), 1, 0.9), ()))
    assert ("--prefix-match-unit 64 --block-size 64" in line) == is_hybrid


@pytest.mark.parametrize("name", ["gpu-1", "gpu-8", "cluster"])
def test_gpu_configs_sample_as_qwen_recommends(name):
    config = load_config(name)
    settings = [
        (role.thinking, role.temperature, role.top_p, role.top_k, role.presence_penalty)
        for role in (config.root, config.subagent)
    ]
    assert settings == [(True, 1.0, 0.95, 20, 1.5), (False, 0.7, 0.8, 20, 1.5)] and not config.vllm.args

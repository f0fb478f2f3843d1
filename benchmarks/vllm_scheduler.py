"""vLLM 0.35's own scheduler and cache manager on Qwen3.5's cache layout, in the place of a `Server`.

No model runs: every step "samples" one fixed token. Time is simulated, so a result is the same on any machine.
"""

import asyncio
import itertools
import os
import random
from collections import defaultdict
from types import SimpleNamespace
from typing import Any

os.environ.setdefault("VLLM_LOGGING_LEVEL", "ERROR")

import torch
from vllm.config import CacheConfig, DeviceConfig, SchedulerConfig, VllmConfig
from vllm.sampling_params import SamplingParams
from vllm.utils.hashing import sha256
from vllm.v1.core.kv_cache_utils import get_request_block_hasher, init_none_hash, resolve_kv_cache_block_sizes
from vllm.v1.core.sched.async_scheduler import AsyncScheduler
from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager, MambaManager
from vllm.v1.kv_cache_interface import AttentionSpec, KVCacheConfig, KVCacheGroup, MambaSpec
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.request import Request

from rootstill.engines.http import Server

CONTEXT, STEP_TOKENS, SEQUENCES = 32768, 8192, 256
"""The readers' context in `gpu-1`, vLLM's default budget for a step on an H100, and more places than are used."""
STATE_GROUPS = 3
"""Qwen3.5 has three linear-attention layers to each of full attention."""
KERNEL_CHUNK = 64
"""The linear-attention kernels can save a state at multiples of this, in the course of a step."""
STEP_S, TOKENS_PER_S = 0.012, 30_000
"""A step takes this long, and more for each token: an estimate for the 9B on an H100."""
REPLY_TOKENS = 32, 160
CLIENT_TURNS = 20
"""Turns of the event loop in a step: enough for the client to act on every reply."""
TOKEN = 100


def _cache_groups(block: int) -> list[KVCacheGroup]:
    attention = AttentionSpec(block_size=block, num_kv_heads=1, head_size=1, dtype=torch.bfloat16)
    state = MambaManager.layer_config(
        MambaSpec(block_size=block, shapes=((1,),), dtypes=(torch.float32,)),
        enable_prefix_caching=True,
        num_prefill_checkpoint_blocks=1,
        prefill_checkpoint_alignment=KERNEL_CHUNK,
    )
    layers = [FullAttentionManager.layer_config(attention), *[state] * STATE_GROUPS]
    return [KVCacheGroup.from_layers({f"layer.{number}": layer}) for number, layer in enumerate(layers)]


def _config(block: int, blocks: int, match_unit: int | None) -> VllmConfig:
    limits = {"max_model_len": CONTEXT, "max_num_batched_tokens": STEP_TOKENS, "max_num_seqs": SEQUENCES}
    config = VllmConfig(device_config=DeviceConfig("cpu"))
    config.scheduler_config = SchedulerConfig(
        **limits, is_encoder_decoder=False, policy="priority", async_scheduling=True
    )
    config.cache_config = CacheConfig(
        block_size=block, mamba_block_size=block, prefix_match_unit=match_unit, prefix_cache_retention_interval=None
    )
    config.cache_config.num_gpu_blocks = blocks
    lacks = ("uses_mrope", "is_encoder_decoder", "is_diffusion", "supports_multimodal_inputs", "return_sampling_mask")
    config.model_config = SimpleNamespace(
        **dict.fromkeys(lacks, False), multimodal_config=None, runner_type="generate", max_model_len=CONTEXT
    )
    return config


class ScheduledServer(Server):
    """Counts in `computed` the prompt tokens that the scheduler gives to the GPU, also those after a preemption."""

    url = "the scheduler"

    def __init__(self, name: str, block: int, blocks: int, match_unit: int | None) -> None:
        self._name, self._config = name, _config(block, blocks, match_unit)
        cache = KVCacheConfig(blocks, [], _cache_groups(block), prefix_cache_retention_interval=None)
        block, hashed = resolve_kv_cache_block_sizes(cache, self._config)
        no_grammars = SimpleNamespace(accept_tokens=lambda *_, **__: True)
        self._scheduler = AsyncScheduler(self._config, cache, no_grammars, block, hashed)
        init_none_hash(sha256)
        self._hasher = get_request_block_hasher(hashed, sha256)
        self._arrivals = itertools.count()
        self._replies: dict[str, asyncio.Future[None]] = {}
        self._computed: defaultdict[str, int] = defaultdict(int)
        self.seconds = 0.0

    @property
    def computed(self) -> int:
        return sum(self._computed.values())

    async def models(self) -> dict[str, dict[str, Any]]:
        return {self._name: {}}

    async def metrics(self) -> str:
        labels = ",".join(f'{name}="{value}"' for name, value in self._config.cache_config.metrics_info().items())
        return f"vllm:cache_config_info{{{labels}}} 1.0"

    async def generate(self, route: str, body: dict[str, Any]) -> list[dict[str, Any]]:
        length = min(body["max_tokens"], random.Random(body["seed"]).randint(*REPLY_TOKENS))
        name, prompt = str(arrival := next(self._arrivals)), body["prompt"]
        order = {"arrival_time": float(arrival), "priority": body["priority"]}
        settings = SamplingParams(max_tokens=length)
        self._scheduler.add_request(Request(name, prompt, settings, None, **order, block_hasher=self._hasher))
        self._replies[name] = asyncio.get_running_loop().create_future()
        await self._replies[name]
        choice = {"token_ids": [TOKEN] * length, "logprobs": {"token_logprobs": [-1.0] * length}}
        usage = {"prompt_tokens_details": {"cached_tokens": max(len(prompt) - self._computed[name], 0)}}
        return [{"choices": [choice | {"finish_reason": "stop"}], "usage": usage}]

    async def run(self) -> None:
        """Step until cancelled. As in vLLM, a step is scheduled while the one before it still runs."""
        running = None
        while True:
            for _ in range(CLIENT_TURNS):
                await asyncio.sleep(0)
            self.seconds += STEP_S
            scheduled = self._schedule() if self._scheduler.has_requests() else None
            for client in self._scheduler.update_from_output(*running).values() if running else ():
                for output in client.outputs:
                    if output.finished:
                        self._replies.pop(output.request_id).set_result(None)
            running = scheduled

    def _schedule(self) -> tuple[Any, ModelRunnerOutput]:
        step, sampled = self._scheduler.schedule(), []
        self.seconds += step.total_num_scheduled_tokens / TOKENS_PER_S
        for name, count in step.num_scheduled_tokens.items():
            request = self._scheduler.requests[name]
            end = request.num_computed_tokens
            self._computed[name] += max(min(end, request.num_prompt_tokens) - (end - count), 0)
            sampled.append([] if request.is_prefill_chunk else [TOKEN])
        return step, ModelRunnerOutput(req_ids=list(step.num_scheduled_tokens), sampled_token_ids=sampled)

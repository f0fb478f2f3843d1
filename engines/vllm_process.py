"""Starting and stopping a `vllm serve` that belongs to one stage."""

import asyncio
import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Collection
from pathlib import Path

from rootstill.core.config import RoleConfig, VllmConfig
from rootstill.core.errors import EngineError, RootstillError
from rootstill.core.progress import note
from rootstill.engines.http import Server

LORA_RANKS = (1, 8, 16, 32, 64, 128, 256, 320, 512)
"""The only values that `--max-lora-rank` takes."""
STOP_GRACE_S = 20


def serve_arguments(
    role: RoleConfig, roles: Collection[RoleConfig], gpu_memory: float, lora_rank: int | None
) -> list[str]:
    """For one server of `role`'s model, which all of `roles` share."""
    arguments = ["serve", role.model, "--host", "127.0.0.1"]
    arguments += ["--max-model-len", str(max(each.context_tokens for each in roles))]
    arguments += ["--gpu-memory-utilization", f"{gpu_memory:.3f}", "--enable-prefix-caching"]
    arguments += ["--generation-config", "vllm", "--logprobs-mode", "raw_logprobs", "--scheduling-policy", "priority"]
    # vLLM's default of 1,024 is refused for a hybrid model such as Qwen3.5 when its cache is small.
    arguments += ["--max-num-seqs", str(min(sum(each.concurrency for each in roles), 512))]
    if role.revision:
        arguments += ["--revision", role.revision, "--tokenizer-revision", role.revision]
    if role.dtype != "auto":
        arguments += ["--dtype", role.dtype]
    if lora_rank:
        arguments += ["--enable-lora", "--max-lora-rank", str(min(rank for rank in LORA_RANKS if rank >= lora_rank))]
        # vLLM 0.32 on a CPU gives requests with no adapter the last slot's. With a spare slot, that one is empty.
        arguments += ["--max-loras", "2"]
    return arguments


@contextlib.asynccontextmanager
async def serve(config: VllmConfig, role: RoleConfig, arguments: list[str], logs: Path) -> AsyncIterator[Server]:
    # `make` runs .venv/bin/rootstill without activating the environment, and vLLM calls tools that live beside it.
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    if (executable := shutil.which(os.path.expanduser(config.executable), path=search_path)) is None:
        raise RootstillError(f"cannot find {config.executable}; install the gpu extra, or set vllm.executable or `url`")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    logs.mkdir(parents=True, exist_ok=True)
    log = logs / f"vllm-{time.strftime('%Y%m%d-%H%M%S')}-{port}.log"
    note(f"starting vLLM for {role.model}; its log is {log}")
    settings = {"PATH": search_path, "VLLM_NO_USAGE_STATS": "1", "VLLM_ALLOW_RUNTIME_LORA_UPDATING": "1"}
    with log.open("wb") as output:
        process = subprocess.Popen(
            [executable, *arguments, "--port", str(port), *config.args],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=os.environ | settings,
            start_new_session=True,
        )
    # Reads a pipe that only we hold, so it ends the server's whole group even after we are killed outright.
    watchdog = subprocess.Popen(
        ["sh", "-c", 'read _; kill -s KILL -- "-$0"', str(process.pid)],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        async with contextlib.aclosing(Server(f"http://127.0.0.1:{port}/v1", role)) as server:
            await _until_ready(server, process, config.start_timeout_s, log)
            yield server
    except EngineError as error:
        if process.poll() is None:
            raise
        raise EngineError(f"vLLM stopped with code {process.returncode}; see {log} ({error})") from None
    finally:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(STOP_GRACE_S)
        watchdog.communicate()
        process.wait()


async def _until_ready(server: Server, process: subprocess.Popen[bytes], timeout_s: float, log: Path) -> None:
    deadline = time.monotonic() + timeout_s
    while process.poll() is None:
        with contextlib.suppress(EngineError):
            if await server.models():
                return
        if time.monotonic() > deadline:
            raise RootstillError(f"vLLM was not up after {timeout_s:g} s; see {log}, or raise vllm.start_timeout_s")
        await asyncio.sleep(0.5)
    # The first error is the cause. Later ones only report that the engine died.
    cause = re.search(r"(\w+Error|error): .*", log.read_text(errors="replace"))
    raise RootstillError(f"vLLM stopped while starting ({cause[0][:300] if cause else 'no error shown'}); see {log}")

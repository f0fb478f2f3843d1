"""Starting and stopping `vllm serve`, and putting it to sleep."""

import asyncio
import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from rootstill.core.config import VllmConfig
from rootstill.core.errors import EngineError, RootstillError
from rootstill.core.processes import spawn_exit_watchdog
from rootstill.core.progress import note
from rootstill.core.redaction import redact
from rootstill.core.references import require_expanded
from rootstill.core.roles import RoleConfig
from rootstill.engines.downloads import download_kernels, download_weights, stored_bytes
from rootstill.engines.hardware import local_hardware
from rootstill.engines.http import Server

LORA_RANKS = (1, 8, 16, 32, 64, 128, 256, 320, 512)
"""The only values that `--max-lora-rank` takes."""
STOP_GRACE_S = 20
LAST_LINES_S = 2
SLEEP_S = 300
"""How long a server may take to fall asleep or to wake."""
CPU_LORA_SLOTS = 48
"""vLLM 0.32 on a CPU gives requests with no adapter the last slot's, so that slot must never fill."""
_OWN_WEIGHTS = ("--download-dir", "--load-format")
"""With these arguments vLLM does not read the weights in the hub's cache."""


def weights_of(role: RoleConfig) -> tuple[object, ...]:
    """Return the key of the role's engine. Roles with the same key share one."""
    return role.engine, role.model, role.revision, role.dtype, role.urls, role.served_name


def served_rank(rank: int) -> int:
    """Round a LoRA rank up to one that vLLM takes."""
    return min(allowed for allowed in LORA_RANKS if allowed >= rank)


def serve_arguments(
    role: RoleConfig,
    roles: Collection[RoleConfig],
    gpu_memory: float,
    lora_ranks: Collection[int],
    lora_targets: Collection[str] = (),
) -> list[str]:
    """Build the arguments for one server of `role`'s model, which fits those of `roles` that share it."""
    roles = {other for other in roles if other.needs_model and other.model == role.model and not other.url}
    arguments = ["serve", role.model, "--host", "127.0.0.1", "--language-model-only"]  # No role sends images.
    arguments += ["--max-model-len", str(max(other.context_tokens for other in roles))]
    arguments += ["--gpu-memory-utilization", f"{gpu_memory:.3f}", "--enable-prefix-caching"]
    # Hybrid models such as Qwen3.5 can resume only from a saved state. By default vLLM keeps just the one near the end
    # of a prompt, which may lie in the instruction, and then a second reader of the document computes it all again.
    arguments += ["--prefix-cache-retention-interval", "None", "--enable-prompt-tokens-details"]
    arguments += ["--generation-config", "vllm", "--logprobs-mode", "raw_logprobs", "--scheduling-policy", "priority"]
    # vLLM's default of 1,024 is refused for a hybrid model such as Qwen3.5 when its cache is small.
    arguments += ["--max-num-seqs", str(min(sum(other.concurrency for other in roles), 512))]
    if role.revision:
        arguments += ["--revision", role.revision, "--tokenizer-revision", role.revision]
    if role.dtype not in ("auto", "fastest"):
        arguments += ["--dtype", role.dtype]
    if lora_ranks:
        if lora_targets:
            arguments += ["--lora-target-modules", *lora_targets]
        arguments += ["--enable-lora", "--max-lora-rank", str(served_rank(max(lora_ranks)))]
        arguments += ["--max-loras", str(len(lora_ranks) + 1 if local_hardware().gpus else CPU_LORA_SLOTS)]
    return arguments


def _gpu_settings(config: VllmConfig) -> list[dict[str, str]]:
    """Return the environment variables that give each replica its GPUs."""
    if config.replicas == 1:
        return [{}]
    size, wanted = config.tensor_parallel, config.replicas * config.tensor_parallel
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = visible.split(",") if visible else [str(number) for number in range(wanted)]
    if len(gpus) < wanted:
        raise RootstillError(
            f"vllm.replicas times vllm.tensor_parallel is {wanted} GPUs, and CUDA_VISIBLE_DEVICES has {len(gpus)}"
        )
    return [{"CUDA_VISIBLE_DEVICES": ",".join(gpus[first : first + size])} for first in range(0, wanted, size)]


def shares_gpu(config: VllmConfig) -> bool:
    """Say whether servers and trainer must take turns. On a CPU, both just stay."""
    return config.pause_for_training and local_hardware().gpus > 0


def fits_on_host(config: VllmConfig, role: RoleConfig, trainer_copies: int = 0) -> bool:
    """Say whether the host may hold the weights of sleeping servers, and so many copies of a waiting trainer's."""
    weights = stored_bytes(role.model, role.revision) * (config.replicas + trainer_copies)
    return config.sleep and weights < 0.7 * local_hardware().host_bytes


@dataclass(frozen=True)
class Launched:
    """A server that this process started."""

    port: int
    process: subprocess.Popen[bytes]
    log: Path
    logger: threading.Thread

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    def exit_reason(self) -> str | None:
        code = self.process.poll()
        return None if code is None else f"vLLM stopped with code {code}; see {self.log}"

    def switch(self, route: str, asleep: bool) -> bool:
        """Post to a route of vLLM's sleep mode, and return whether the server is then as wanted."""
        try:
            self._request("POST", route)
            return bool(self._request("GET", "/is_sleeping")["is_sleeping"] is asleep)
        except (OSError, http.client.HTTPException, ValueError, LookupError, TypeError):
            return False

    def _request(self, method: str, route: str) -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=SLEEP_S)) as connection:
            connection.request(method, route)
            if (response := connection.getresponse()).status != 200:
                raise http.client.HTTPException(response.status)
            return json.loads(response.read() or "null")


class Servers:
    """The running replicas of one model."""

    def __init__(self, replicas: list[Launched], running: contextlib.ExitStack, can_sleep: bool) -> None:
        self.urls = [replica.url for replica in replicas]
        self._replicas, self._running, self._can_sleep = replicas, running, can_sleep
        self._asleep = False

    def exit_reason(self) -> str | None:
        return next(filter(None, (replica.exit_reason() for replica in self._replicas)), None)

    def stop(self) -> None:
        self._running.close()

    def sleep(self) -> None:
        """Free the GPU: by moving the weights to the host's memory or, failing that, by stopping."""
        if self._asleep:
            return
        # Level 1 keeps all that loading the model allocated, with the LoRA slots. Level 2 would need the weights again.
        self._asleep = self._can_sleep and all(replica.switch("/sleep?level=1", True) for replica in self._replicas)
        if self._asleep:
            note("vLLM sleeps while the trainer has the GPU")
        else:
            self.stop()

    def wake(self) -> bool:
        """Make them ready for requests. If that fails, stop them and return False."""
        if self._asleep and not all(replica.switch("/wake_up", False) for replica in self._replicas):
            note(f"vLLM did not wake, so it starts again; see {self._replicas[0].log}")
            self.stop()
        self._asleep = False
        if self.exit_reason():
            self.stop()
        return not self.exit_reason()


def find_executable(config: VllmConfig) -> str:
    if (executable := shutil.which(os.path.expanduser(config.executable), path=_search_path())) is None:
        raise RootstillError(f"cannot find {config.executable}; install the gpu extra, or set vllm.executable or `url`")
    return executable


def _search_path() -> str:
    # `make` runs .venv/bin/rootstill without activating the environment, and vLLM calls tools that live beside it.
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])


def _environment() -> dict[str, str]:
    return os.environ | {"PATH": _search_path(), "VLLM_NO_USAGE_STATS": "1", "VLLM_ALLOW_RUNTIME_LORA_UPDATING": "1"}


async def start_servers(config: VllmConfig, role: RoleConfig, arguments: list[str], logs: Path) -> Servers:
    """Start the replicas of one model side by side, and return once all answer. The caller stops them."""
    require_expanded(config.args)
    command = [find_executable(config), *arguments]
    if config.tensor_parallel > 1:
        command += ["--tensor-parallel-size", str(config.tensor_parallel)]
    environments = _gpu_settings(config)
    if not any(argument.replace("_", "-").startswith(_OWN_WEIGHTS) for argument in config.args):
        await download_weights(role.model, role.revision)
    if local_hardware().gpus:
        await download_kernels(command[0], _environment(), logs / "download-kernels.log", config.start_timeout_s)
    if can_sleep := shares_gpu(config) and fits_on_host(
        config, role, trainer_copies=1
    ):  # Its routes exist only in vLLM's development mode.
        command.append("--enable-sleep-mode")
        environments = [environment | {"VLLM_SERVER_DEV_MODE": "1"} for environment in environments]
    with contextlib.ExitStack() as running:
        replicas = [
            running.enter_context(_launch([*command, "--port", str(port), *config.args], own, role, port, logs))
            for own, port in zip(environments, _free_ports(len(environments)), strict=True)
        ]
        for replica in replicas:
            async with contextlib.aclosing(Server(replica.url, role)) as server:
                await _until_ready(server, replica, config.start_timeout_s)
        return Servers(replicas, running.pop_all(), can_sleep)


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def _launch(
    command: list[str], variables: dict[str, str], role: RoleConfig, port: int, logs: Path
) -> Iterator[Launched]:
    logs.mkdir(parents=True, exist_ok=True)
    log = logs / f"vllm-{time.strftime('%Y%m%d-%H%M%S')}-{port}.log"
    note(f"starting vLLM for {role.model}; its log is {log}")
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=_environment() | variables,
        start_new_session=True,
    )
    logger = threading.Thread(target=_write_log, args=(process.stdout, log.open("w", 1, "utf-8")), daemon=True)
    logger.start()
    watchdog = spawn_exit_watchdog('kill -s KILL -- "-$0"', str(process.pid))
    try:
        yield Launched(port, process, log, logger)
    finally:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(STOP_GRACE_S)
        watchdog.communicate()
        process.wait()
        logger.join(LAST_LINES_S)


def _write_log(output: IO[bytes], log: IO[str]) -> None:
    """Copy a server's output without its secrets: vLLM prints its arguments."""
    with output, log:
        for line in output:
            with contextlib.suppress(OSError):  # On a full disk too the pipe must be read, or the server would stall.
                log.write(redact(line.decode(errors="replace")))


async def _until_ready(server: Server, replica: Launched, timeout_s: float) -> None:
    deadline, log = time.monotonic() + timeout_s, replica.log
    while replica.process.poll() is None:
        with contextlib.suppress(EngineError):
            if await server.models():
                return
        if time.monotonic() > deadline:
            raise RootstillError(f"vLLM was not up after {timeout_s:g} s; see {log}, or raise vllm.start_timeout_s")
        await asyncio.sleep(0.1)
    replica.logger.join(LAST_LINES_S)
    # The first error is the cause. Later ones only report that the engine died.
    cause = re.search(r"(\w+Error|error): .*", log.read_text(errors="replace"))
    raise RootstillError(f"vLLM stopped while starting ({cause[0][:300] if cause else 'no error shown'}); see {log}")

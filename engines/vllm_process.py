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
from rootstill.engines.hub import text_config_of
from rootstill.engines.placement import Placement
from rootstill.engines.sleeping import Sleeper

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


def served_rank(rank: int) -> int:
    """Round a LoRA rank up to one that vLLM takes."""
    return min(allowed for allowed in LORA_RANKS if allowed >= rank)


def serve_arguments(
    role: RoleConfig,
    roles: Collection[RoleConfig],
    placement: Placement,
    lora_ranks: Collection[int],
    lora_targets: Collection[str] = (),
) -> list[str]:
    """Build the arguments for one server of `role`'s model, which fits all the `roles` that share it."""
    arguments = ["serve", role.model, "--host", "127.0.0.1", "--language-model-only"]  # No role sends images.
    arguments += ["--max-model-len", str(max(other.context_tokens for other in roles))]
    arguments += ["--gpu-memory-utilization", f"{placement.gpu_memory:.3f}", "--enable-prefix-caching"]
    # Hybrid models such as Qwen3.5 can resume only from a saved state. By default vLLM keeps just the one near the end
    # of a prompt, which may lie in the instruction, and then a second reader of the document computes it all again.
    arguments += ["--prefix-cache-retention-interval", "None", "--enable-prompt-tokens-details"]
    if local_hardware().gpus and _has_linear_attention(role):
        # States are then saved inside a block too. vLLM enlarges the block, but keeps it a multiple of the size given.
        arguments += ["--prefix-match-unit", "64", "--block-size", "64"]
    arguments += ["--generation-config", "vllm", "--logprobs-mode", "raw_logprobs", "--scheduling-policy", "priority"]
    # vLLM's default of 1,024 is refused for a hybrid model such as Qwen3.5 when its cache is small.
    arguments += ["--max-num-seqs", str(min(sum(other.concurrency for other in set(roles)), 512))]
    if placement.tensor_parallel > 1:
        arguments += ["--tensor-parallel-size", str(placement.tensor_parallel)]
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


def _has_linear_attention(role: RoleConfig) -> bool:
    return "linear_attention" in (text_config_of(role.model, role.revision).get("layer_types") or ())


def _gpu_settings(placement: Placement) -> list[dict[str, str]]:
    """Return the environment variables that give each replica its GPUs, from those that this process may use."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible == "":
        return [{} for _ in placement.replicas]
    wanted = max(placement.gpus) + 1
    if len(names := visible.split(",") if visible else list(map(str, range(wanted)))) < wanted:
        raise RootstillError(f"the servers need {wanted} GPUs, and CUDA_VISIBLE_DEVICES has {len(names)}")
    return [{"CUDA_VISIBLE_DEVICES": ",".join(names[gpu] for gpu in gpus)} for gpus in placement.replicas]


def shares_gpu(config: VllmConfig) -> bool:
    """Say whether servers and trainer must take turns. On a CPU, both just stay."""
    return config.pause_for_training and local_hardware().gpus > 0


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

    def __init__(self, replicas: list[Launched], running: contextlib.ExitStack, can_sleep: bool, size: Sleeper) -> None:
        self.urls, self.size = [replica.url for replica in replicas], size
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
    return os.environ | {"PATH": _search_path(), "VLLM_NO_USAGE_STATS": "1"}


async def start_servers(
    config: VllmConfig, role: RoleConfig, placement: Placement, arguments: list[str], logs: Path
) -> Servers:
    """Start the replicas of one model side by side, and return once all answer. The caller stops them."""
    require_expanded(placement.args)
    command, variables = [find_executable(config), *arguments], {}
    if not any(argument.replace("_", "-").startswith(_OWN_WEIGHTS) for argument in placement.args):
        await download_weights(role.model, role.revision)
    if local_hardware().gpus:
        await download_kernels(command[0], _environment(), logs / "download-kernels.log", config.start_timeout_s)
        note(f"{role.model} gets {placement}")
    if "--enable-lora" in arguments:
        variables["VLLM_ALLOW_RUNTIME_LORA_UPDATING"] = "1"
    if can_sleep := shares_gpu(config) and config.sleep:
        command.append("--enable-sleep-mode")
        variables["VLLM_SERVER_DEV_MODE"] = "1"  # Only then has vLLM the routes for sleeping.
    environments = [variables | gpus for gpus in _gpu_settings(placement)]
    with contextlib.ExitStack() as running:
        replicas = [
            running.enter_context(_launch([*command, "--port", str(port), *placement.args], own, role, port, logs))
            for own, port in zip(environments, _free_ports(len(environments)), strict=True)
        ]
        for replica in replicas:
            async with contextlib.aclosing(Server(replica.url, role)) as server:
                await _until_ready(server, replica, config.start_timeout_s)
        return Servers(
            replicas, running.pop_all(), can_sleep, Sleeper(placement, stored_bytes(role.model, role.revision))
        )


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

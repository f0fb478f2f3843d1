"""`serve`: vLLM servers that stay up between stages, and how the stages find them.

They meet in `RUN_DIR/serve/HOST/`. `serve` holds `serving.lock`, and lists its servers in `servers.json` while they
answer. The trainer writes its needs to `trainer.json` and holds `training.lock`, and `serve` frees its GPUs meanwhile.
"""

import asyncio
import contextlib
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rootstill.core.artefacts import Adapter
from rootstill.core.config import Config, VllmConfig
from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.core.processes import holding, is_held
from rootstill.core.progress import note
from rootstill.core.records import Stored
from rootstill.core.roles import RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.hardware import local_hardware
from rootstill.engines.hub import resolve_revision
from rootstill.engines.identity import weights_digest
from rootstill.engines.lora_slots import lora_targets
from rootstill.engines.placement import ServerKey, place, ranks_to_come, server_of
from rootstill.engines.sleeping import TrainerNeeds
from rootstill.engines.standby import current_standby, keeping_servers
from rootstill.engines.vllm_process import Servers, serve_arguments, shares_gpu

POLL_S = 0.2


class WarmServers(Stored):
    urls: dict[str, list[str]]
    """By model, commit or weights, and precision."""
    few_lora_slots: tuple[str, ...] = ()
    """Those that adapt only the layers that Rootstill trains."""


def _meeting_folder(run: RunFolder) -> Path:
    # By host, since the servers listen on loopback and a run folder may be shared.
    return run.home.path / "serve" / socket.gethostname()


def is_serving(run: RunFolder) -> bool:
    return is_held(_meeting_folder(run) / "serving.lock")


def _server_name(role: RoleConfig, key: ServerKey) -> str:
    version = resolve_revision(role.model, role.revision) or f"the weights {str(weights_digest(role.model))[:8]}"
    gpus = f" on GPUs {','.join(map(str, key.gpus))}" if key.gpus else ""
    flags = f" with the arguments {digest([key.tensor_parallel, key.vllm_args])[:8]}"
    return f"{role.model} at {version} in {role.dtype}{gpus}{flags * bool(key.tensor_parallel or key.vllm_args)}"


async def keep_warm(config: Config) -> None:
    """Serve the run's models until this is cancelled or a server dies."""
    config, run = config.for_any_stage(), RunFolder(config.run_dir)
    served = [role for role in config.roles.values() if role.needs_own_server]
    if not served:
        raise RootstillError("there is nothing to serve: no role has `engine: vllm` without a `url`")
    folder = _meeting_folder(run)
    takes_turns = shares_gpu(config.vllm)

    def trainer_has_turn() -> bool:
        return takes_turns and is_held(folder / "training.lock")

    with holding(folder / "serving.lock", f"`serve` is running for {config.run_dir} already"), keeping_servers(True):
        (folder / "servers.json").unlink(missing_ok=True)
        while True:
            if trainer_has_turn():
                await asyncio.sleep(POLL_S)
                continue
            with holding(folder / "gpu.lock", "another `serve` has not stopped yet"):
                await _serve_until(trainer_has_turn, config, served, run)
                current_standby().free_gpus(config.vllm, TrainerNeeds.load(folder / "trainer.json"))
            note("serve: the trainer has the GPU")


async def _serve_until(enough: Callable[[], bool], config: Config, roles: Sequence[RoleConfig], run: RunFolder) -> None:
    """Start or wake the servers, and list them until `enough`."""
    servers: dict[str, Servers] = {}
    serving, folder, few_slots = config.serving, _meeting_folder(run), []
    imported = [Adapter(arm.adapter) for arm in config.eval.arms.values() if isinstance(arm.adapter, Path)]
    async with contextlib.AsyncExitStack() as running:
        for key, placement in place(roles, serving, local_hardware()).items():
            users = [role for role in roles if server_of(role, serving) == key]
            pinned = run.pinned_role(users[0])
            name, targets = _server_name(pinned, key), lora_targets(pinned, imported)
            arguments = serve_arguments(pinned, users, placement, ranks_to_come(key, serving), targets)
            lent = current_standby().lend(config.vllm, pinned, placement, arguments, run.logs)
            servers[name] = await running.enter_async_context(lent)
            few_slots += [name] if targets else []
        urls = {name: replicas.urls for name, replicas in servers.items()}
        WarmServers(urls=urls, few_lora_slots=tuple(few_slots)).save(folder / "servers.json")
        running.callback((folder / "servers.json").unlink, missing_ok=True)
        note(f"serve: ready. Stages with run_dir={config.run_dir} use these servers until you press Ctrl-C")
        while not enough():
            if cause := next(filter(None, (replicas.exit_reason() for replicas in servers.values())), None):
                raise RootstillError(cause)
            await asyncio.sleep(POLL_S)


async def warm_urls(run: RunFolder, role: RoleConfig, key: ServerKey, adapters: Sequence[Adapter]) -> list[str] | None:
    """Return where `serve` has this role's model, waiting while it starts; or None if `serve` is not running."""
    folder, told = _meeting_folder(run), False
    while is_serving(run):
        with contextlib.suppress(FileNotFoundError):
            name = _server_name(role, key)
            urls = (listing := WarmServers.load(folder / "servers.json")).urls
            if name not in urls:
                raise RootstillError(
                    f"`serve` holds the GPU with {', '.join(urls)}, and this stage needs {name}; "
                    "start `serve` again with the same settings, or stop it"
                )
            if name in listing.few_lora_slots and not lora_targets(role, adapters):
                raise RootstillError(
                    f"`serve` has no LoRA slots for some layers that {adapters[0].path} adapts; "
                    "start `serve` again with this arm in its config, or stop it"
                )
            note(f"using the server of `serve` for {role.model}")
            return urls[name]
        if not told:
            note("waiting for the servers of `serve`")
            told = True
        await asyncio.sleep(POLL_S)
    return None


@contextlib.contextmanager
def gpu_freed(config: VllmConfig, run: RunFolder, trainer: TrainerNeeds) -> Iterator[None]:
    """Keep this command's idle servers, and those of `serve`, off a GPU that they share with the trainer."""
    folder = _meeting_folder(run)
    trainer.save(folder / "trainer.json")
    with holding(folder / "training.lock", f"another process is training in {run.path}"):
        current_standby().free_gpus(config, trainer)
        if shares_gpu(config) and is_held(folder / "gpu.lock"):
            note("train: waiting for `serve` to free the GPU")
            deadline = time.monotonic() + config.start_timeout_s
            while is_held(folder / "gpu.lock"):
                if time.monotonic() > deadline:
                    raise RootstillError(
                        "`serve` keeps the GPU; stop it, or give both the same vllm.pause_for_training"
                    )
                time.sleep(POLL_S)
        yield

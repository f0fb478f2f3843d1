"""`serve`: vLLM servers that stay up between stages, and how the stages find them.

They meet in `RUN_DIR/serve/HOST/`. `serve` holds `serving.lock`, and lists its servers in `servers.json` while they
answer. The trainer holds `training.lock`, and `serve` frees the GPU for that long.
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
from rootstill.core.processes import holding, is_held
from rootstill.core.progress import note
from rootstill.core.records import Stored
from rootstill.core.roles import RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.hub import resolve_revision
from rootstill.engines.identity import weights_digest
from rootstill.engines.lora_slots import lora_targets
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


def _server_name(role: RoleConfig) -> str:
    version = resolve_revision(role.model, role.revision) or f"the weights {str(weights_digest(role.model))[:8]}"
    return f"{role.model} at {version} in {role.dtype}"


async def keep_warm(config: Config) -> None:
    """Serve the run's models until this is cancelled or a server dies."""
    config, run = config.for_any_stage(), RunFolder(config.run_dir)
    served = [run.pinned_role(role) for role in config.roles.values() if role.needs_own_server]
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
                models = {_server_name(role): role for role in reversed(served)}
                await _serve_until(trainer_has_turn, config, models, folder)
                current_standby().free_gpu(config.vllm)
            note("serve: the trainer has the GPU")


async def _serve_until(enough: Callable[[], bool], config: Config, models: dict[str, RoleConfig], folder: Path) -> None:
    """Start or wake the servers, and list them until `enough`."""
    servers: dict[str, Servers] = {}
    imported = [Adapter(arm.adapter) for arm in config.eval.arms.values() if isinstance(arm.adapter, Path)]
    targets = {name: lora_targets(role, imported) for name, role in models.items()}
    async with contextlib.AsyncExitStack() as running:
        for name, role in models.items():
            gpu_memory = config.vllm.gpu_memory / len(models)
            arguments = serve_arguments(
                role, config.roles.values(), gpu_memory, config.serving.lora_ranks(role), targets[name]
            )
            lent = current_standby().lend(config.vllm, role, arguments, RunFolder(config.run_dir).logs)
            servers[name] = await running.enter_async_context(lent)
        urls = {name: replicas.urls for name, replicas in servers.items()}
        WarmServers(urls=urls, few_lora_slots=tuple(filter(targets.get, targets))).save(folder / "servers.json")
        running.callback((folder / "servers.json").unlink, missing_ok=True)
        note(f"serve: ready. Stages with run_dir={config.run_dir} use these servers until you press Ctrl-C")
        while not enough():
            if cause := next(filter(None, (replicas.exit_reason() for replicas in servers.values())), None):
                raise RootstillError(cause)
            await asyncio.sleep(POLL_S)


async def warm_urls(run: RunFolder, role: RoleConfig, adapters: Sequence[Adapter] = ()) -> list[str] | None:
    """Return where `serve` has this role's model, waiting while it starts; or None if `serve` is not running."""
    folder, told = _meeting_folder(run), False
    while is_held(folder / "serving.lock"):
        with contextlib.suppress(FileNotFoundError):
            urls = (listing := WarmServers.load(folder / "servers.json")).urls
            if _server_name(role) not in urls:
                raise RootstillError(
                    f"`serve` holds the GPU with {', '.join(urls)}, and this stage needs {_server_name(role)}; "
                    "start `serve` again with the same settings, or stop it"
                )
            if _server_name(role) in listing.few_lora_slots and not lora_targets(role, adapters):
                raise RootstillError(
                    f"`serve` has no LoRA slots for some layers that {adapters[0].path} adapts; "
                    "start `serve` again with this arm in its config, or stop it"
                )
            note(f"using the server of `serve` for {role.model}")
            return urls[_server_name(role)]
        if not told:
            note("waiting for the servers of `serve`")
            told = True
        await asyncio.sleep(POLL_S)
    return None


@contextlib.contextmanager
def gpu_freed(config: VllmConfig, run: RunFolder) -> Iterator[None]:
    """Keep this command's idle servers, and those of `serve`, off a GPU that they share with the trainer."""
    folder = _meeting_folder(run)
    with holding(folder / "training.lock", f"another process is training in {run.path}"):
        current_standby().free_gpu(config)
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

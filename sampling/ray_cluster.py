"""`sampling.executor=ray`: a `Sampler` on each node of a cluster that shares the run folder."""

import asyncio
import contextlib
import dataclasses
import logging
import os
import secrets
import signal
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from rootstill.core.errors import RootstillError
from rootstill.core.files import write_text
from rootstill.core.progress import note
from rootstill.engines.pool import EnginePool
from rootstill.sampling.dispatch import MachineLost
from rootstill.sampling.orders import Order, Standing
from rootstill.sampling.sampler import Sampler, Setup

try:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise RootstillError("sampling.executor=ray needs Ray; install the ray extra on every node") from None

START_S = 300
STOP_S = 60


class _Node:
    """The actor. It returns the errors that a user can fix, since Ray would bury them in a traceback."""

    async def prepare(self, setup: Setup, folder: Path, keys: dict[str, str], token: tuple[Path, str]) -> bool:
        """Whether this node sees the run folder."""
        os.environ.update(keys)
        with contextlib.suppress(OSError):
            os.chdir(folder)  # For a model or an executable that is given by a relative path.
        self._running = contextlib.AsyncExitStack()
        pool = await self._running.enter_async_context(EnginePool(setup.config))
        self._ran = 0
        self._sampler = await self._running.enter_async_context(contextlib.aclosing(Sampler(setup, pool, self._count)))
        return token[0].exists() and token[0].read_text() == token[1]

    def _count(self) -> None:
        self._ran += 1

    async def call(self, method: str, *arguments: Any) -> tuple[Any, int]:
        """The result or the error, and how many rollouts have ended since the last call."""
        try:
            result = await getattr(self._sampler, method)(*arguments)
        except (RootstillError, OSError) as error:
            result = error
        ran, self._ran = self._ran, 0
        return result, ran

    async def close(self) -> None:
        await self._running.aclose()


class RayMachine:
    def __init__(self, node: dict[str, Any], gpus: float, arguments: tuple[Any, ...], advance: Callable[[], None]):
        self.name = f"the node {node['NodeManagerHostname']} ({node['NodeID'][:8]})"
        self._advance = advance
        here = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        options = {"num_cpus": 0, "num_gpus": gpus, "scheduling_strategy": here, "max_concurrency": 100_000}
        self._actor = ray.remote(_Node).options(**options).remote()
        self._prepared, self._opened = self._actor.prepare.remote(*arguments), None

    async def open(self) -> None:
        try:
            shared = await asyncio.wait_for(self._answer(self._prepared), START_S)
        except TimeoutError:
            raise MachineLost(f"{self.name} did not start in {START_S} s; another job may hold its GPUs") from None
        if not shared:
            raise RootstillError(f"{self.name} does not see the run folder at the same path; put it on a shared disk")
        self._opened = self._opened or self._actor.call.remote("open")
        await self._outcome(self._opened)

    async def begin(self, order: Order) -> int:
        return int(await self._outcome(self._actor.call.remote("begin", order)))

    async def result(self, ticket: int) -> Standing:
        result: Standing = await self._outcome(self._actor.call.remote("result", ticket))
        return result

    async def aclose(self) -> None:
        with contextlib.suppress(MachineLost, TimeoutError):
            await asyncio.wait_for(self._answer(self._actor.close.remote()), STOP_S)
        ray.kill(self._actor)

    async def _outcome(self, call: Any) -> Any:
        result, ran = await self._answer(call)
        for _ in range(ran):
            self._advance()
        if isinstance(result, Exception):
            raise RootstillError(f"on {self.name}: {result}")
        return result

    async def _answer(self, reference: Any) -> Any:
        try:
            return await asyncio.shield(asyncio.wrap_future(reference.future()))
        except ray.exceptions.RayError as error:
            raise MachineLost(f"{self.name}: {str(error).strip().splitlines()[-1][:200]}") from None


@contextlib.asynccontextmanager
async def ray_machines(setup: Setup, advance: Callable[[], None]) -> AsyncIterator[list[RayMachine]]:
    config = setup.config.model_copy(update={"run_dir": setup.config.run_dir.resolve()})
    async with contextlib.AsyncExitStack() as running:
        if not ray.is_initialized():
            _connect(config.sampling.ray_address)
            running.callback(ray.shutdown)
        token = config.run_dir / "status" / "cluster-token", secrets.token_hex(8)
        write_text(*token)
        keys = {role.api_key_env: os.environ.get(role.api_key_env, "") for role in config.roles if role.api_key_env}
        arguments = (dataclasses.replace(setup, config=config), Path.cwd(), keys, token)
        roles = [config.root, config.subagent, config.supervisor, *([config.judge] if setup.judging else [])]
        loads_models = any(role.needs_model and not role.url for role in roles)
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        if loads_models:
            nodes = [node for node in nodes if node["Resources"].get("GPU")] or nodes
        if not nodes:
            raise RootstillError("the Ray cluster has no node with a CPU; add one with `ray start --address=...`")
        machines = [
            RayMachine(node, node["Resources"].get("GPU", 0) if loads_models else 0, arguments, advance)
            for node in nodes
        ]
        note(f"spreading rooms over {len(machines)} nodes")
        try:
            yield machines
        finally:
            await asyncio.gather(*(machine.aclose() for machine in machines))


def _connect(address: str) -> None:
    handler = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address=address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError):
        raise RootstillError(
            f"cannot join a Ray cluster at {address}; start one with `ray start --head`, set sampling.ray_address, "
            "or check RAY_AUTH_MODE and the token"
        ) from None
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)  # Ray puts in its own, which would skip our clean-up.

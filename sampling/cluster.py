"""`sampling.executor=ray`: a `Sampler` on each node of a cluster that shares the run folder."""

import asyncio
import contextlib
import logging
import os
import secrets
import signal
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rootstill.core.concurrency import task_group
from rootstill.core.errors import EngineError, RootstillError
from rootstill.core.files import write_text
from rootstill.core.progress import note
from rootstill.core.redaction import known_secrets, protect
from rootstill.engines.pool import EnginePool
from rootstill.sampling.room_work import RoomProgress, RoomWork, room_progress
from rootstill.sampling.sampler import Sampler

try:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise RootstillError("sampling.executor=ray needs Ray; install the ray extra on every node") from None

START_S = 300
STOP_S = 60


class NodeLost(EngineError):
    pass


class _Actor:
    """The Ray actor that runs a node's `Sampler`."""

    async def prepare(
        self,
        sampler: Sampler,
        split: str,
        folder: Path,
        api_keys: dict[str, str],
        secrets: dict[str, str],
        token: tuple[Path, str],
    ) -> bool:
        """Take the stage's environment, and say whether this node sees the run folder."""
        os.environ.update(api_keys)
        for secret, stand_in in secrets.items():
            protect(secret, stand_in)
        with contextlib.suppress(OSError):
            os.chdir(folder)  # For a model or an executable that is given by a relative path.
        self._sampler, self._split, self._running, self._ended = sampler, split, contextlib.AsyncExitStack(), 0
        self._tasks: list[asyncio.Task[RoomProgress]] = []
        return token[0].exists() and token[0].read_text() == token[1]

    async def call(self, method: str, *arguments: Any) -> tuple[Any, int]:
        """Return a method's result, and how many rollouts have ended since the last call.

        An error that a user can fix is returned too, since Ray would bury it in a traceback.
        """
        try:
            result = await getattr(self, method)(*arguments)
        except (RootstillError, OSError) as error:
            result = error
        ended, self._ended = self._ended, 0
        return result, ended

    async def open(self) -> None:
        pool = EnginePool(self._sampler.serving, self._sampler.run, split=self._split)
        await self._sampler.open(await self._running.enter_async_context(contextlib.aclosing(pool)), self._count)
        self._running.push_async_callback(self._sampler.aclose)

    async def begin(self, work: RoomWork) -> int:
        task = await self._sampler.begin(work)
        self._tasks.append(task)
        return len(self._tasks) - 1

    async def result(self, ticket: int) -> RoomProgress:
        return await asyncio.shield(self._tasks[ticket])

    async def close(self) -> None:
        await self._running.aclose()

    def _count(self) -> None:
        self._ended += 1


class _Node:
    """The stage's handle on one actor."""

    def __init__(self, node: dict[str, Any], gpus: float, arguments: tuple[Any, ...], on_rollout: Callable[[], None]):
        self.name = f"the node {node['NodeManagerHostname']} ({node['NodeID'][:8]})"
        self._on_rollout = on_rollout
        affinity = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        options = {"num_cpus": 0, "num_gpus": gpus, "scheduling_strategy": affinity, "max_concurrency": 100_000}
        self._actor = ray.remote(_Actor).options(**options).remote()
        self._prepared, self._opened = self._actor.prepare.remote(*arguments), None

    async def open(self) -> None:
        """Wait until the node's models run. It may be called again, also after being cancelled."""
        try:
            shared = await asyncio.wait_for(self._resolve(self._prepared), START_S)
        except TimeoutError:
            raise NodeLost(f"{self.name} did not start in {START_S} s; another job may hold its GPUs") from None
        if not shared:
            raise RootstillError(f"{self.name} does not see the run folder at the same path; put it on a shared disk")
        self._opened = self._opened or self._actor.call.remote("open")
        await self._unwrap(self._opened)

    async def call(self, method: str, argument: Any) -> Any:
        return await self._unwrap(self._actor.call.remote(method, argument))

    async def aclose(self) -> None:
        with contextlib.suppress(NodeLost, TimeoutError):
            await asyncio.wait_for(self._resolve(self._actor.close.remote()), STOP_S)
        ray.kill(self._actor)

    async def _unwrap(self, call: Any) -> Any:
        result, ended = await self._resolve(call)
        for _ in range(ended):
            self._on_rollout()
        if isinstance(result, Exception):
            raise RootstillError(f"on {self.name}: {result}")
        return result

    async def _resolve(self, reference: Any) -> Any:
        try:
            return await asyncio.shield(asyncio.wrap_future(reference.future()))
        except ray.exceptions.RayError as error:
            raise NodeLost(f"{self.name}: {str(error).strip().splitlines()[-1][:200]}") from None


class Cluster:
    """Hands rooms to nodes as they have space, and to another if one is lost."""

    def __init__(self, sampler: Sampler, split: str, on_rollout: Callable[[], None]) -> None:
        if connects := not ray.is_initialized():
            _connect(sampler.config.ray_address)
        self._disconnect = ray.shutdown if connects else lambda: None
        token = sampler.run.path / "status" / "cluster-token", secrets.token_hex(8)
        write_text(*token)
        keys = {role.api_key_env: os.environ.get(role.api_key_env, "") for role in sampler.roles if role.api_key_env}
        loads_models = any(not role.url for role in sampler.roles)
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        if loads_models:
            nodes = [node for node in nodes if node["Resources"].get("GPU")] or nodes
        if not nodes:
            self._disconnect()
            raise RootstillError("the Ray cluster has no node with a CPU; add one with `ray start --address=...`")
        arguments = sampler, split, Path.cwd(), keys, known_secrets(), token
        self._nodes = [
            _Node(node, node["Resources"].get("GPU", 0) if loads_models else 0, arguments, on_rollout) for node in nodes
        ]
        self._live, self._sampler = list(self._nodes), sampler
        note(f"spreading rooms over {len(nodes)} nodes")

    async def aclose(self) -> None:
        await asyncio.gather(*(node.aclose() for node in self._nodes))
        self._disconnect()

    async def complete(self, works: Sequence[RoomWork]) -> dict[int, RoomProgress]:
        """Do these rooms' work, and return their progress by position. Some are not done only if no node is left."""
        waiting: asyncio.Queue[int] = asyncio.Queue()
        for position in range(len(works)):
            waiting.put_nowait(position)
        results: dict[int, RoomProgress] = {}
        unfinished = set(range(len(works)))
        feeders: dict[_Node, asyncio.Task[None]] = {}

        def drop(node: _Node, cause: object) -> None:
            if node in self._live:
                self._live.remove(node)
                feeders[node].cancel()
                if self._live:
                    note(f"{node.name} gets no more rooms ({cause}); the others take over")
                elif isinstance(cause, NodeLost):
                    raise EngineError(f"the last machine is lost ({cause}); the same command goes on from here")

        async def follow(node: _Node, position: int, begun: asyncio.Event) -> None:
            try:
                ticket = await node.call("begin", works[position])
                begun.set()
                results[position] = await node.call("result", ticket)
                failure: object = None if results[position].done else "its rollouts keep ending in error"
            except NodeLost as error:
                failure = error
            if failure:
                drop(node, failure)
                waiting.put_nowait(position)
                return
            if works[position].record:  # The node had a copy. This enters the room in the one that later rooms get.
                room_progress(self._sampler.run, self._sampler.acceptance, works[position])
            unfinished.remove(position)
            for feeder in () if unfinished else feeders.values():
                feeder.cancel()

        async def feed(node: _Node) -> None:
            try:
                await node.open()
            except NodeLost as error:
                return drop(node, error)
            while True:
                group.create_task(follow(node, await waiting.get(), begun := asyncio.Event()))
                await begun.wait()

        async with task_group() as group:
            feeders |= {node: group.create_task(feed(node)) for node in self._live}
        return results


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

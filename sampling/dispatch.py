"""Handing orders to machines as they have space, and to another if one is lost."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from rootstill.core.errors import EngineError
from rootstill.core.progress import note
from rootstill.sampling.orders import Order, Standing


class MachineLost(EngineError):
    pass


class Machine(Protocol):
    name: str

    async def open(self) -> None:
        """If this was cancelled because the others finished first, it is called again for the next orders."""
        ...

    async def begin(self, order: Order) -> int:
        """Returns a ticket once the order's first episodes are running, so that no machine hoards work."""
        ...

    async def result(self, ticket: int) -> Standing:
        """If it is not `done`, the machine has given up on its servers."""
        ...

    async def aclose(self) -> None: ...


class Dispatcher:
    def __init__(self, machines: Sequence[Machine], opened: bool = False) -> None:
        self._live = list(machines)
        self._opened = set(machines if opened else ())

    async def fill(self, orders: Sequence[Order]) -> dict[int, Standing]:
        """By position. An order is missing, or not `done`, only if no machine is left."""
        waiting: asyncio.Queue[int] = asyncio.Queue()
        for position in range(len(orders)):
            waiting.put_nowait(position)
        results: dict[int, Standing] = {}
        unfinished = set(range(len(orders)))
        feeders: dict[Machine, asyncio.Task[None]] = {}

        def drop(machine: Machine, why: object) -> None:
            if machine in self._live:
                self._live.remove(machine)
                feeders[machine].cancel()
                if self._live:
                    note(f"{machine.name} gets no more rooms ({why}); the others take over")
                elif isinstance(why, MachineLost):
                    raise EngineError(f"the last machine is lost ({why}); the same command goes on from here")

        async def follow(machine: Machine, position: int, begun: asyncio.Event) -> None:
            try:
                ticket = await machine.begin(orders[position])
                begun.set()
                results[position] = result = await machine.result(ticket)
                trouble: object = None if result.done else "its rollouts keep ending in error"
            except MachineLost as error:
                trouble = error
            if trouble:
                drop(machine, trouble)
                waiting.put_nowait(position)
                return
            unfinished.remove(position)
            for feeder in () if unfinished else feeders.values():
                feeder.cancel()

        async def feed(machine: Machine) -> None:
            try:
                if machine not in self._opened:
                    await machine.open()
                    self._opened.add(machine)
            except MachineLost as error:
                return drop(machine, error)
            while True:
                group.create_task(follow(machine, await waiting.get(), begun := asyncio.Event()))
                await begun.wait()

        try:
            async with asyncio.TaskGroup() as group:
                feeders |= {machine: group.create_task(feed(machine)) for machine in self._live if orders}
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return results

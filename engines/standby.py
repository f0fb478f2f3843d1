"""vLLM servers that outlast the stage or step that started them, so that a command seldom starts one twice."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Iterator
from contextvars import ContextVar
from pathlib import Path

from rootstill.core.config import VllmConfig
from rootstill.core.errors import EngineError
from rootstill.core.progress import note
from rootstill.core.roles import RoleConfig
from rootstill.engines.hardware import local_hardware
from rootstill.engines.identity import weights_digest
from rootstill.engines.placement import Placement, ServerKey
from rootstill.engines.sleeping import TrainerNeeds, may_sleep
from rootstill.engines.vllm_process import Servers, shares_gpu, start_servers


class Standby:
    """Lends out servers, and keeps them between uses. One that is not `keeping` stops them instead."""

    def __init__(self, keeping: bool = False, will_adapt: bool = False) -> None:
        self.will_adapt = will_adapt
        """Whether the command goes on to serve adapters, so that its first server should have slots for them."""
        self.have_adapted: set[ServerKey] = set()
        """The servers that have had an adapter, and so keep their slots."""
        self._keeping = keeping
        self._idle: dict[tuple[object, ...], Servers] = {}

    @contextlib.asynccontextmanager
    async def lend(
        self, config: VllmConfig, role: RoleConfig, placement: Placement, arguments: list[str], logs: Path
    ) -> AsyncIterator[Servers]:
        """Yield running servers with these arguments: the kept ones if they wake, or else new ones."""
        key, in_order = (config, placement, weights_digest(role.model), *arguments), False
        servers = self._idle.pop(key, None)
        try:
            is_awake = servers is not None and await asyncio.to_thread(servers.wake)
            if not (servers and is_awake):
                self._stop(self._idle_on(placement.gpus))  # They may hold the memory that the new ones need.
                servers = await start_servers(config, role, placement, arguments, logs)
            yield servers
            in_order = True
        except EngineError as error:
            if servers and (cause := servers.exit_reason()):
                raise EngineError(f"{cause} ({error})") from None
            raise
        finally:
            if servers and in_order and self._keeping:
                self._idle[key] = servers
            elif servers:
                servers.stop()

    def free_gpus(self, config: VllmConfig, trainer: TrainerNeeds) -> None:
        """Have the kept servers on the trainer's GPUs sleep or, if there is no room for that, stop."""
        if not (shares_gpu(config) and (in_the_way := self._idle_on(trainer.gpus))):
            return
        if may_sleep([self._idle[key].size for key in in_the_way], trainer, local_hardware()):
            for key in in_the_way:
                self._idle[key].sleep()
        else:
            note("vLLM stops for the trainer, since there is too little memory for it to sleep")
            self._stop(in_the_way)

    def stop_idle(self) -> None:
        self._stop(list(self._idle))

    def _idle_on(self, gpus: Collection[int]) -> list[tuple[object, ...]]:
        return [key for key, servers in self._idle.items() if servers.size.placement.overlaps(gpus)]

    def _stop(self, keys: list[tuple[object, ...]]) -> None:
        for key in keys:
            self._idle.pop(key).stop()


_STANDBY: ContextVar[Standby] = ContextVar("standby")


def current_standby() -> Standby:
    return _STANDBY.get(None) or Standby()


@contextlib.contextmanager
def keeping_servers(will_adapt: bool) -> Iterator[None]:
    """Keep the servers that this block starts until it ends."""
    token = _STANDBY.set(standby := Standby(keeping=True, will_adapt=will_adapt))
    try:
        yield
    finally:
        _STANDBY.reset(token)
        standby.stop_idle()

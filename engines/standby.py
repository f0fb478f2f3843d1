"""vLLM servers that outlast the stage or step that started them, so that a command seldom starts one twice."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar
from pathlib import Path

from rootstill.core.config import VllmConfig
from rootstill.core.errors import EngineError
from rootstill.core.roles import RoleConfig
from rootstill.engines.identity import weights_digest
from rootstill.engines.vllm_process import Servers, shares_gpu, start_servers


class Standby:
    """Lends out servers, and keeps them between uses. One that is not `keeping` stops them instead."""

    def __init__(self, keeping: bool = False, will_adapt: bool = False) -> None:
        self.will_adapt = will_adapt
        """Whether the command goes on to serve adapters, so that its first server should have slots for them."""
        self._keeping = keeping
        self._idle: dict[tuple[object, ...], Servers] = {}

    @contextlib.asynccontextmanager
    async def lend(
        self, config: VllmConfig, role: RoleConfig, arguments: list[str], logs: Path
    ) -> AsyncIterator[Servers]:
        """Yield running servers with these arguments: the kept ones if they wake, or else new ones."""
        key, in_order = (config, weights_digest(role.model), *arguments), False
        servers = self._idle.pop(key, None)
        try:
            is_awake = servers is not None and await asyncio.to_thread(servers.wake)
            if not (servers and is_awake):
                self.stop_idle()  # They may hold the memory that the new ones need.
                servers = await start_servers(config, role, arguments, logs)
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

    def free_gpu(self, config: VllmConfig) -> None:
        """Have the kept servers sleep, or else stop, if they stand in the trainer's way."""
        if shares_gpu(config):
            for servers in self._idle.values():
                servers.sleep()

    def stop_idle(self) -> None:
        while self._idle:
            self._idle.popitem()[1].stop()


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

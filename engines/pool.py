"""The engines of a stage: started when first needed, shared between roles that use one model, stopped at the end."""

from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing
from typing import Any, Self

from rootstill.core.config import Config, RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.http import Server
from rootstill.engines.hub import load_format
from rootstill.engines.openai_chat import OpenAIModel
from rootstill.engines.token_model import TokenModel
from rootstill.engines.types import Adapter, TokenEngine
from rootstill.engines.vllm_client import VllmEngine
from rootstill.engines.vllm_process import serve, serve_arguments

Model = TokenModel | OpenAIModel


def _identity(role: RoleConfig) -> tuple[object, ...]:
    return role.engine, role.model, role.revision, role.dtype, role.url, role.served_name


class EnginePool:
    """Use it with `async with`."""

    def __init__(self, config: Config, later: Sequence[RoleConfig] = ()) -> None:
        """`later` are roles that a later step needs. Their servers must answer before any work begins."""
        self._config = config
        self._run = RunFolder(config.run_dir)
        self._later = later
        self._engines: dict[tuple[object, ...], TokenEngine] = {}
        self._running = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *failure: Any) -> None:
        await self._running.__aexit__(*failure)

    async def open(self, roles: Sequence[RoleConfig], adapter: Adapter | None = None) -> list[Model]:
        """Models for roles that work at the same time. Earlier ones end, unless these are all running already.

        `adapter` is one that the first role will use.
        """
        if adapter or any(_identity(role) not in self._engines for role in roles):
            self._engines.clear()
            await self._running.aclose()
        for role in (*roles, *self._later):
            if role.needs_model and role.url:
                async with aclosing(Server(role.url, role)) as server:
                    await server.models()
            if role.needs_model and role.engine != "openai":
                self._format(role)  # A wrong name fails here, before any weights are fetched.
        own_servers = {_identity(role) for role in roles if role.engine == "vllm" and not role.url}
        models: list[Model] = []
        for role in roles:
            if role.engine == "openai":
                models.append(OpenAIModel(await self._attach(role), role))
                continue
            key = _identity(role)
            if key not in self._engines:
                self._engines[key] = await self._start(role, len(own_servers), None if models else adapter)
            if isinstance(engine := self._engines[key], VllmEngine):
                await engine.check(role)
                if adapter and not models:
                    await engine.check_apart(adapter)
            models.append(TokenModel(engine, self._format(role), role))
        return models

    def _format(self, role: RoleConfig) -> ChatFormat:
        return load_format(role.model, self._run.revision_of(role))

    async def _attach(self, role: RoleConfig) -> Server:
        return await self._running.enter_async_context(aclosing(Server(str(role.url), role)))

    async def _start(self, role: RoleConfig, own_servers: int, adapter: Adapter | None) -> TokenEngine:
        if role.url:
            return VllmEngine(await self._attach(role), role.served_name or role.model, priorities=False)
        pinned = role.model_copy(update={"revision": self._run.revision_of(role)})
        if role.engine == "transformers":
            from rootstill.engines.embedded import EmbeddedEngine
            from rootstill.engines.weights import default_device, load_model

            return await self._running.enter_async_context(
                aclosing(EmbeddedEngine(load_model(pinned, default_device())))
            )
        config = self._config
        every_role = (config.root, config.subagent, config.judge, config.eval_judge)
        sharing = {other for other in every_role if other.needs_model and _identity(other) == _identity(role)}
        arguments = serve_arguments(
            pinned, sharing, config.vllm.gpu_memory / own_servers, adapter.rank if adapter else None
        )
        started = serve(config.vllm, role, arguments, self._run.logs)
        return VllmEngine(await self._running.enter_async_context(started), role.model, priorities=True)

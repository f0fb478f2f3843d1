"""The engines of a stage: started when first needed, shared between roles that use one model, given up at the end."""

import dataclasses
import itertools
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing

from rootstill.core.artefacts import Adapter
from rootstill.core.config import Serving
from rootstill.core.roles import RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.hardware import local_hardware
from rootstill.engines.http import Replicas, Server
from rootstill.engines.hub import load_format
from rootstill.engines.identity import confirm
from rootstill.engines.load import recording_load
from rootstill.engines.lora_slots import lora_targets, slots_slow_it
from rootstill.engines.openai_chat import Dialect, OpenAIModel
from rootstill.engines.placement import ServerKey, place, ranks_to_come, server_of
from rootstill.engines.preflight import preflight
from rootstill.engines.sleeping import TrainerNeeds
from rootstill.engines.standby import current_standby
from rootstill.engines.token_model import TokenModel
from rootstill.engines.types import Decoding, Sample, TokenEngine
from rootstill.engines.vllm_client import VllmEngine
from rootstill.engines.vllm_process import serve_arguments
from rootstill.engines.warm import warm_urls

Model = TokenModel | OpenAIModel


@dataclasses.dataclass(frozen=True)
class _BaseAndTuned:
    """The base model beside a full fine-tune, which requests name as they would an adapter."""

    base: TokenEngine
    tuned: TokenEngine

    async def generate(self, prompt: Sequence[int], decoding: Decoding) -> Sample:
        engine = self.tuned if decoding.adapter else self.base
        return await engine.generate(prompt, dataclasses.replace(decoding, adapter=None))

    async def check(self, role: RoleConfig, adapter: Adapter | None = None) -> None:
        await self.base.check(role)


class EnginePool:
    """Opens roles' models. Use it with `contextlib.aclosing`; once closed, it starts them again on demand."""

    def __init__(self, serving: Serving, run: RunFolder, later: Sequence[RoleConfig] = (), split: str = "") -> None:
        """Start nothing yet. `later` are roles of a later step, whose servers must answer before any work begins.

        With a `split`, the load of vLLM's servers is recorded in the run under that name.
        """
        self._serving, self._run, self._later, self._split = serving, run, later, split
        self._roles = list(serving.roles.values())
        self._dialects: dict[RoleConfig, Dialect] = {}  # Of the roles that have passed `check_ahead`.
        self._engines: dict[ServerKey, TokenEngine] = {}
        self._running = AsyncExitStack()

    async def aclose(self) -> None:
        self._engines.clear()
        await self._running.__aexit__(*sys.exc_info())  # With the error, to which a dead server adds its cause.

    async def open(self, roles: Sequence[RoleConfig], *adapters: Adapter | None) -> list[Model]:
        """Return models for roles that work at the same time. Earlier ones end, unless these are all running.

        `adapters` are those that the first roles will use, one each.
        """
        if any(adapters) or any(self._server_of(role) not in self._engines for role in roles):
            await self.aclose()
        await self.check_ahead(roles)
        self._roles += roles  # An arm's roles may need more of a server than the config's own.
        pairs = list(itertools.zip_longest(roles, adapters))
        tuned = {
            role: role.changed(model=str(adapter.path), revision=None, url=None, served_name=None)
            for role, adapter in pairs
            if adapter and not adapter.rank
        }
        together = [*roles, *tuned.values()]
        models: list[Model] = []
        for role, adapter in pairs:
            if not role.has_token_ids:
                await confirm(self._run.home, role, self._name(role), role.urls)
                models.append(OpenAIModel(await self._attach(role.urls, role), role, self._dialects[role]))
                continue
            if (key := self._server_of(role)) not in self._engines:
                loras = [lora for other, lora in pairs if lora and lora.rank and self._server_of(other) == key]
                self._engines[key] = await self.start_engine(role, together, loras)
            engine = self._engines[key]
            if role in tuned:
                engine = _BaseAndTuned(engine, await self.start_engine(tuned[role], together, []))
            await engine.check(role, adapter)
            models.append(TokenModel(engine, self._format(role), role))
        return models

    async def check_ahead(self, roles: Sequence[RoleConfig] = ()) -> None:
        """Fail on a wrong address, name, key or request field, before any weights are fetched or any work is done."""
        for role in (*roles, *self._later):
            if role.needs_model and role not in self._dialects:
                chat_format = self._format(role) if role.has_token_ids and role.url else None
                await preflight(self._name(role), role, chat_format, dialect := Dialect())
                self._dialects[role] = dialect

    async def start_engine(
        self, role: RoleConfig, together: Sequence[RoleConfig], loras: Sequence[Adapter]
    ) -> TokenEngine:
        """Attach to the role's server, load its model, or start vLLM so that the roles that work `together` fit."""
        if role.url:
            return await self._vllm_engine(role.urls, role, role.served_name or role.model)
        pinned, standby = self._run.pinned_role(role), current_standby()
        if role.in_process:
            from rootstill.engines.embedded import EmbeddedEngine
            from rootstill.engines.grammars import Grammars
            from rootstill.engines.weights import default_device, load_model

            standby.free_gpus(self._serving.vllm, TrainerNeeds())
            engine = EmbeddedEngine(load_model(pinned, default_device()), Grammars(lambda: self._format(role)))
            return await self._running.enter_async_context(aclosing(engine))
        if (urls := await warm_urls(self._run, pinned, key := self._server_of(role), loras)) is None:
            ranks = self._lora_ranks(pinned, key, loras)
            placement = place(together, self._serving, local_hardware())[key]
            users = [other for other in (role, *self._roles) if other.needs_model and self._server_of(other) == key]
            arguments = serve_arguments(pinned, users, placement, ranks, lora_targets(pinned, loras) if ranks else ())
            lent = standby.lend(self._serving.vllm, pinned, placement, arguments, self._run.logs)
            urls = (await self._running.enter_async_context(lent)).urls
        return await self._vllm_engine(urls, role, role.model)

    def _lora_ranks(self, role: RoleConfig, key: ServerKey, loras: Sequence[Adapter]) -> list[int]:
        """Choose a server's LoRA slots: also those that later stages need, unless a restart costs less than they do."""
        standby, ranks = current_standby(), [lora.rank for lora in loras]
        if loras:
            standby.have_adapted.add(key)
        if not standby.will_adapt or (key not in standby.have_adapted and slots_slow_it(role)):
            return ranks
        to_come = ranks_to_come(key, self._serving)
        return to_come if len(ranks) <= len(to_come) and all(rank <= to_come[0] for rank in ranks) else ranks

    def _server_of(self, role: RoleConfig) -> ServerKey:
        return server_of(role, self._serving)

    async def _vllm_engine(self, urls: Sequence[str], role: RoleConfig, name: str) -> VllmEngine:
        await confirm(self._run.home, role, self._name(role), urls)
        replicas = await self._attach(urls, role)
        if self._split:
            await self._running.enter_async_context(recording_load(self._run, self._split, name, replicas.servers))
        return VllmEngine(replicas, name)

    def _name(self, role: RoleConfig) -> str:
        return next((key for key, known in self._serving.roles.items() if known == role), "a role of an arm")

    def _format(self, role: RoleConfig) -> ChatFormat:
        return load_format(role.model, self._run.revision_of(role)).on(self._run.date)

    async def _attach(self, urls: Sequence[str], role: RoleConfig) -> Replicas:
        servers = [await self._running.enter_async_context(aclosing(Server(url, role))) for url in urls]
        return Replicas(servers, role.retries)

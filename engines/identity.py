"""Which model a role stands for: its commit, its files, and which of the models of that name its server has."""

import contextlib
import re
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from rootstill.core.artefacts import Adapter
from rootstill.core.concurrency import map_bounded, run_async
from rootstill.core.files import file_digest
from rootstill.core.hashing import digest
from rootstill.core.inputs import Inputs, Stale, settings_of, why_stale
from rootstill.core.manifest import KnownModel
from rootstill.core.records import Policy
from rootstill.core.roles import RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.http import Replicas, Server
from rootstill.engines.hub import load_format, resolve_revision
from rootstill.engines.types import Decoding
from rootstill.engines.vllm_client import VllmEngine

DECODING = {"temperature", "top_p", "top_k", "presence_penalty", "extra_body", "thinking"}
_RUNNING = {"engine", "dtype", "context_tokens", "max_tokens"}
_MODEL_FILE = re.compile(r".*\.safetensors|.*model.*\.bin|(?:generation_)?config\.json|(?:tokenizer|chat_template).*")
_TEXTS = ("The buyer shall", "def main(", "In 1987, the", "Dear Sir, we", "Sie haben", "7 + 15 =", "Red flags:")
SAME_LOGPROBS = 0.05
"""The median gap up to which two servers have one model. Rounding in bfloat16 is taken to stay below it."""
OWN_SERVER = "own"
Answers = list[tuple[int, float]]


@dataclass(frozen=True)
class Actor:
    """A role with its model resolved, and the adapter that an arm gives it."""

    role: RoleConfig
    revision: str | None = None
    weights: str | None = None
    version: int = 1
    adapter: Adapter | None = None

    @property
    def policy(self) -> Policy:
        adapter = self.adapter and self.adapter.digest
        return Policy(model=self.role.model, revision=self.revision, weights=self.weights, adapter=adapter)

    def model_inputs(self, key: str) -> Inputs:
        """Say which model this is, with `key` as the role's name."""
        served = {f"{key}.served_name": self.role.served_name, f"{key}.model_version": self.version}
        return base_inputs(key, self.policy) | served

    def inputs(self, key: str) -> Inputs:
        """Return all that shapes its replies."""
        settings = settings_of(self.role, key, DECODING | _RUNNING)
        return self.model_inputs(key) | settings | {f"{key}.adapter": self.policy.adapter}

    def changed(self, **settings: Any) -> "Actor":
        return replace(self, role=self.role.changed(**settings))

    def adapted(self, adapter: Adapter | None, key: str) -> "Actor":
        """Return the actor with an adapter, which must have been trained on these very weights."""
        if adapter:
            self.role.require_token_ids(key, "load an adapter")
            if adapter.has_card:
                require_same_base(adapter, self.policy, key)
        return replace(self, adapter=adapter)


def base_inputs(key: str, policy: Policy) -> Inputs:
    model = f"a folder with the weights {policy.weights[:8]}" if policy.weights else policy.model
    return {f"{key}.model": model, f"{key}.revision": policy.revision}


def require_same_base(adapter: Adapter, base: Policy, key: str) -> None:
    trained = adapter.card.policy
    base = base if trained.weights else base.model_copy(update={"weights": None})
    if reason := why_stale(base_inputs(key, trained), base_inputs(key, base)):
        raise Stale(f"{adapter.path} was trained on another model: {reason}; restore that, or train again")


def weights_digest(model: str) -> str | None:
    """Hash a model folder's weights, config and tokenizer. A hub model has its commit instead."""
    if not (folder := Path(model)).is_dir():
        return None
    files = sorted(file for file in folder.iterdir() if _MODEL_FILE.fullmatch(file.name) and file.is_file())
    return digest([(file.name, file_digest(file)) for file in files])


def resolve(run: RunFolder, role: RoleConfig, key: str, beside: Collection[RoleConfig]) -> Actor:
    """Resolve the role `key`, and pin its commit. Addresses that the roles `beside` it use have not moved."""
    if not role.has_token_ids:
        return Actor(role, role.revision, version=_version(run, role, key, beside))
    revision = resolve_revision(role.model, run.revision_of(role))
    if revision and not run.manifest().commits.get(role.model):
        with run.amending() as manifest:
            manifest.commits[role.model] = revision
    return Actor(role, revision, weights_digest(role.model), 1 if role.in_process else _version(run, role, key, beside))


def served_name(run: RunFolder, role: RoleConfig) -> str:
    """Return what the run files a server's model under. Models that differ in it are told apart without the server."""
    if not role.has_token_ids:
        return f"{role.engine} {role.model} {role.revision or ''}".strip()
    files = weights_digest(role.model) or f"{role.model} {resolve_revision(role.model, run.revision_of(role))}"
    return f"{role.engine} {files} {role.served_name or ''} {role.dtype}"


def places_of(role: RoleConfig) -> list[str]:
    return sorted(url.netloc.rpartition("@")[2] + url.path for url in map(urlsplit, role.urls))


def addresses_of(role: RoleConfig) -> set[str]:
    return {digest(place)[:12] for place in places_of(role)} or {OWN_SERVER}


def known_model(run: RunFolder, role: RoleConfig) -> KnownModel | None:
    """Return the run's record of the model at a resolved role's address."""
    name, addresses = served_name(run, role), addresses_of(role)
    return next((it for it in run.manifest().models if it.name == name and addresses <= {*it.addresses}), None)


def _version(run: RunFolder, role: RoleConfig, key: str, beside: Collection[RoleConfig]) -> int:
    """Return which of the run's models of this name is at the role's address, and remember that."""
    name, addresses = served_name(run, role), addresses_of(role)
    in_use = {address for other in beside if other.model == role.model for address in addresses_of(other)}
    known = [it for it in run.manifest().models if it.name == name and (it.used or in_use & {*it.addresses})]
    unused = min(set(range(1, len(known) + 2)) - {it.version for it in known})
    version = role.model_version or next((it.version for it in known if addresses & {*it.addresses}), None)
    version = version or next((it.version for it in known if not it.addresses), None)
    if not version and (moved := [it for it in known if not in_use & {*it.addresses}]):
        if role.has_token_ids and role.url and all(it.answers for it in moved):
            answers = run_async(_answers_at(run, role, role.urls[0]))
            version = next((it.version for it in moved if are_alike(it.answers, answers)), None)
        elif role.has_token_ids and not role.url and moved[0].answers:
            version = moved[0].version  # `confirm` checks that once the server is up.
        else:
            raise Stale(
                f"{key}.url is new to this run, and nothing tells whether it is the same {role.model} as before; add "
                f"{key}.model_version={moved[0].version} if the server only moved, or ={unused} if it has another model"
            )
    model = next((it for it in known if it.version == version), KnownModel(name=name, version=version or unused))
    with run.amending() as manifest:
        others = [it for it in manifest.models if (it.name, it.version) != (name, model.version)]
        for other in (it for it in others if it.name == name):
            other.addresses = ["gone" if address in addresses else address for address in other.addresses]
        model.addresses = sorted(addresses | {*model.addresses})
        manifest.models[:] = sorted([*others, model], key=lambda it: (it.name, it.version))
    return model.version


async def confirm(run: RunFolder, role: RoleConfig, key: str, urls: Sequence[str]) -> None:
    """Note that a role's servers are about to be used. Refuse one whose model is not what it was."""
    if not (known := known_model(run, role)):
        return
    is_settled = role.model_version or (known.addresses == [OWN_SERVER])
    for url in urls if role.has_token_ids and not (known.answers and is_settled) else ():
        known.answers = known.answers or await _answers_at(run, role, url)
        if not is_settled and not are_alike(known.answers, await _answers_at(run, role, url)):
            other = 1 + max(it.version for it in run.manifest().models if it.name == known.name)
            raise Stale(
                f"{key}.url: {url} no longer has the {role.model} that this run has used, by its logprobs; restore "
                f"it, or add {key}.model_version={other} if it is another model, or ={known.version} if it is not"
            )
    with run.amending() as manifest:
        for model in (it for it in manifest.models if (it.name, it.version) == (known.name, known.version)):
            model.used, model.answers = True, known.answers


def are_alike(first: Answers, second: Answers) -> bool:
    gaps = [(one != other) + abs(odds - its) for (one, odds), (other, its) in zip(first, second, strict=False)]
    return bool(gaps) and statistics.median(gaps) <= SAME_LOGPROBS


async def _answers_at(run: RunFolder, role: RoleConfig, url: str) -> Answers:
    encode = load_format(role.model, run.revision_of(role)).encode
    async with contextlib.aclosing(Server(url, role)) as server:
        engine = VllmEngine(Replicas([server], role.retries), (role.url and role.served_name) or role.model)
        await engine.check(role)
        greedy = Decoding(1, 0.0, 1.0, 0, frozenset(), urgent=True)
        samples = await map_bounded(lambda text: engine.generate(encode(text), greedy), _TEXTS, len(_TEXTS))
    return [(sample.ids[0], sample.logprobs[0]) for sample in samples]

"""`rootstill plan`: every check that needs no weights and no sampling."""

import contextlib
import functools
import importlib.util
import sysconfig
from collections.abc import Iterator, Sequence

from rootstill.core.concurrency import run_async
from rootstill.core.config import Config
from rootstill.core.errors import RootstillError
from rootstill.core.records import SPLITS
from rootstill.core.redaction import redact
from rootstill.core.roles import RoleConfig, TrainedRole
from rootstill.core.run_folder import RunFolder
from rootstill.engines.footprint import count_weights, shape_of
from rootstill.engines.hardware import Hardware, assumed_hardware, driver_version, local_hardware, missing_build_tools
from rootstill.engines.hub import load_format
from rootstill.engines.placement import gpus_wanted, server_of
from rootstill.engines.pool import EnginePool
from rootstill.engines.vllm_process import find_executable
from rootstill.engines.weights import check_gpu_usable
from rootstill.harness.prompts import prompt_of
from rootstill.harness.sandbox import settle_sandbox
from rootstill.pipeline import budgets, estimates
from rootstill.pipeline.checks import check_ahead
from rootstill.pipeline.findings import Check, guarded
from rootstill.pipeline.forecast import forecast
from rootstill.pipeline.opening import for_writing
from rootstill.rooms.room import Room
from rootstill.rooms.run_rooms import NotPrepared, Rooms
from rootstill.training.model import Route
from rootstill.training.trial import try_training


def plan_run(config: Config, gpu_gb: float | None = None, host_gb: float | None = None) -> list[Check]:
    """Check the run on this machine, or on one whose GPUs each have `gpu_gb` of memory and its host `host_gb`."""
    if host_gb and not gpu_gb:
        raise RootstillError("--host-gb describes another machine; give its --gpu-gb too")
    gpus = max(config.train.processes, gpus_wanted(config.serving), *(gpu + 1 for gpu in config.rl.trainer_gpus))
    hardware = assumed_hardware(gpus, gpu_gb, host_gb) if gpu_gb else local_hardware()
    with for_writing(config, may_prepare=False) as experiment:
        rooms: Rooms = {"train": [], "eval": []}

        def check_rooms() -> Iterator[Check]:
            try:
                rooms.update({split: experiment.rooms[split] for split in SPLITS if config.rooms.has(split)})
                check_ahead(
                    experiment, {"rooms", "train", *["grade"] * bool(rooms["train"]), *["eval"] * bool(rooms["eval"])}
                )
            except NotPrepared as reason:
                yield Check("rooms", "warn", f"{reason}. Then plan again, to check the rooms and count their tokens")
            experiment.filter  # noqa: B018  # This loads the user's rules and tools.
            for tool in config.harness.tools:
                experiment.function(tool)

        return [*guarded("rooms", check_rooms), *_checks(config, hardware, rooms["train"], rooms["eval"])]


def refuse_stops(checks: Sequence[Check]) -> None:
    if stops := [check for check in checks if check.verdict == "STOP"]:
        raise RootstillError(f"{len(stops)} of the checks would stop this run; the first is: {stops[0].text}")


def _checks(config: Config, hardware: Hardware, train: Sequence[Room], held_out: Sequence[Room]) -> Iterator[Check]:
    yield Check("machine", "ok", str(hardware))
    gpu_checks = list(guarded("gpu", lambda: _gpu(config))) if hardware.gpus and not hardware.assumed else []
    yield from gpu_checks
    roles = config.for_any_stage().roles
    models = [
        check for name, role in roles.items() for check in guarded(name, functools.partial(_model, config, name, role))
    ]
    yield from models
    if not hardware.assumed:
        for name, role in roles.items():
            yield from guarded(name, functools.partial(_server, config, name, role))
        yield from guarded("sandbox", lambda: _sandbox(config, [*train, *held_out]))
    yield from estimates.count_tokens(config, train, held_out)
    if all(check.verdict != "STOP" for check in models):
        yield from (serving := list(guarded("serving", lambda: budgets.check_serving(config, hardware))))
        if any(check.topic == "serving" for check in serving):  # All else rests on the servers' places.
            return
        for name in config.train.roles:
            can_try = not hardware.assumed and all(check.verdict != "STOP" for check in gpu_checks)
            yield from _training(config, name, hardware, can_try)
        yield from guarded("disk", lambda: estimates.check_disk(config, hardware, train, held_out))
        yield from guarded("hours", lambda: forecast(config, hardware, train, held_out))


def _training(config: Config, name: TrainedRole, hardware: Hardware, can_try: bool) -> Iterator[Check]:
    """Estimate what training a role takes, and if nothing stands in the way try one small step."""
    if not (role := getattr(config, name)).has_token_ids:
        yield Check(
            "train", "warn", f"the {role.engine} engine yields no token ids, so this run cannot train the {name}"
        )
        return
    yield from (checks := list(guarded("train", lambda: budgets.check_training(config, hardware, name))))
    if can_try and all(check.verdict != "STOP" for check in checks):
        yield from guarded("trial", lambda: _trial(config, name))


def _gpu(config: Config) -> Iterator[Check]:
    """Check the driver, and the tools that Triton needs to compile vLLM's kernels and linear attention's."""
    try:
        warning = check_gpu_usable()
        yield Check("driver", "warn" if warning else "ok", warning or f"torch can use driver {driver_version()}")
    except RootstillError as error:
        yield Check("driver", "STOP", str(error))
    if missing := missing_build_tools():
        compiles = any(role.needs_own_server for role in config.roles.values()) or importlib.util.find_spec("fla")
        advice = f"on Debian or Ubuntu, install gcc and python{sysconfig.get_python_version()}-dev"
        yield Check("compiler", "STOP" if compiles else "warn", f"Triton needs {' and '.join(missing)}; {advice}")
    else:
        yield Check("compiler", "ok", "Triton has a C compiler and Python.h")


def _trial(config: Config, name: TrainedRole) -> Iterator[Check]:
    run, role = RunFolder(config.run_dir), getattr(config, name)
    route = try_training(config.train, run.pinned_role(role), run.logs)
    if route is None:
        yield Check("trial", "warn", f"no small copy of {role.model} could be built; try it with `pilot`")
    elif route is Route.OWN_FORWARD:
        yield Check("trial", "warn", f"training takes {route.value}, which the estimate of memory leaves out")
    else:
        yield Check("trial", "ok", f"a small random copy of the {name} takes a training step, with {route.value}")


def _model(config: Config, name: str, role: RoleConfig) -> Iterator[Check]:
    if not role.has_token_ids:
        return
    has_tools = load_format(role.model, RunFolder(config.run_dir).revision_of(role)).has_tools
    shape = shape_of(role)
    limit = getattr(shape.get_decoder().config, "max_position_embeddings", role.context_tokens)
    if role.context_tokens > limit and role.needs_own_server and not _may_extend(config, role):
        yield Check(name, "STOP", f"{role.model} takes {limit:,} tokens; lower {name}.context_tokens")
    elif name == "root" and config.harness.action == "tool" and not has_tools:
        yield Check(name, "STOP", f"the chat template of {role.model} has no tool calls; set harness.action=fence")
    else:
        text = f"{role.model}: {count_weights(shape) / 1e9:.2f}B weights, made for {limit:,} tokens"
        yield Check(name, "warn" if role.context_tokens > limit else "ok", text)


def _may_extend(config: Config, role: RoleConfig) -> bool:
    arguments = (*config.vllm.args, *server_of(role, config.serving).vllm_args)
    return any(argument.startswith("--hf-overrides") for argument in arguments)


def _server(config: Config, name: str, role: RoleConfig) -> Iterator[Check]:
    async def attach() -> None:
        async with contextlib.aclosing(EnginePool(config.serving, RunFolder(config.run_dir))) as pool:
            await pool.open([role])  # It sends a trial request.

    if role.url:
        role = role.changed(retries=0)
        run_async(attach())
        yield Check(name, "ok", redact(f"{', '.join(role.urls)} answers"))
    elif role.needs_own_server:
        yield Check(name, "ok", f"is served by {find_executable(config.vllm)}")


def _sandbox(config: Config, rooms: Sequence[Room]) -> Iterator[Check]:
    prompt_of(RunFolder(config.run_dir), config.harness)
    settled = run_async(settle_sandbox(config.harness, {config.run_dir, *(room.folder for room in rooms)}))
    yield Check("sandbox", "warn" if settled.sandbox == "none" else "ok", settled.sandbox)

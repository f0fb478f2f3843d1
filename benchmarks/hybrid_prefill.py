"""Prompt tokens that vLLM's scheduler computes for 8 rollouts of 48 CUAD contracts on Qwen3.5's cache, over the ideal.

The ideal is each part once, and each instruction. Rootstill's own review, queue and client make and send the requests,
with the readers' settings of `gpu-1`. The tokenizer is Granite 4.0's, which is a small download.
"""

import asyncio
import importlib.metadata
import os
import random
import shutil
import sys
from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from loopback import write_room

from rootstill.core import stopwatch
from rootstill.core.config import HarnessConfig
from rootstill.core.roles import RoleConfig
from rootstill.engines.http import Replicas
from rootstill.engines.hub import load_format
from rootstill.engines.read_queue import ReadQueue
from rootstill.engines.token_model import TokenModel
from rootstill.engines.vllm_client import VllmEngine
from rootstill.harness.coverage import Coverage
from rootstill.harness.journal import Journal
from rootstill.harness.reply_form import ReplyForm
from rootstill.harness.review import Reviewer
from rootstill.harness.subagents import Readers, Subagents
from rootstill.rooms import load_rooms
from rootstill.rooms.store import Store

PACKAGES = (
    "vllm==0.35.0 xgrammar==0.2.9 apache-tvm-ffi==0.1.11 blake3 cachetools cbor2 fastapi jiter msgspec openai "
    "opentelemetry-api oss-harmony prometheus-client py-cpuinfo pybase64 pyzmq sniffio starlette uvloop"
)
NO_VLLM = f"run `.venv/bin/pip install --no-deps --target DIR {PACKAGES}`, and set ROOTSTILL_VLLM_SOURCE=DIR"
READER = RoleConfig(engine="vllm", model="ibm-granite/granite-4.0-350m", max_tokens=1024, concurrency=128)
ROLLOUTS, CONTRACTS, BLOCKS, MATCH_UNIT = 8, 48, (576, 1088), 64
CACHE_BLOCKS = 2400
"""45 GB of the 9B's blocks, which is what an 80 GB GPU leaves for them."""
SPREAD_S = 20
"""The reviews begin evenly over this time, since the roots' turns differ in length."""
TOPICS = [
    "change of control, and any consent that it needs",
    "assignment",
    "exclusivity and non-compete terms",
    "caps on liability, and what they leave out",
    "termination for convenience, with the notice period",
    "renewal dates",
    "most favoured nation terms",
    "minimum commitments, with their amounts",
    "ownership of intellectual property",
    "audit rights",
]


class _Inline(ThreadPoolExecutor):
    """Runs what would go to a thread at once, so that the order of requests does not depend on the machine."""

    def submit(self, function: Any, /, *arguments: Any) -> Future[Any]:
        (result := Future[Any]()).set_result(function(*arguments))
        return result


def _common_length(prompts: list[list[int]]) -> int:
    return next(place for place, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1)


class _Recording:
    """An engine that keeps the readers' prompts, by their part, and passes them on."""

    def __init__(self, engine: VllmEngine) -> None:
        self._engine, self.prompts = engine, defaultdict(list)

    async def generate(self, prompt: list[int], decoding: Any) -> Any:
        self.prompts[decoding.affinity].append(prompt)
        return await self._engine.generate(prompt, decoding)

    @property
    def ideal(self) -> int:
        """Count what all prompts about a part have in common once, and the rest of each."""
        parts = self.prompts.values()
        return sum(sum(map(len, part)) - (len(part) - 1) * _common_length(part) for part in parts)


def instruction(number: int) -> str:
    topics = (rng := random.Random(number)).sample(TOPICS, rng.randint(3, len(TOPICS)))
    opening = f"{number + 1}. You are reading one document of a data room for a buyer. Report on each of these:"
    return "\n- ".join([opening, *topics]) + "\nGive the section and quote the words. Say NONE where there is nothing."


async def measure(store: Store, server: Any, journals: Path, waits: bool) -> dict[str, float]:
    """Run the rollouts' reviews on the server's clock. Unless it `waits`, each is told that it has no siblings."""
    (loop := asyncio.get_running_loop()).set_default_executor(_Inline())
    loop.time = lambda: server.seconds
    stepping = asyncio.create_task(server.run())
    engine, config = VllmEngine(Replicas([server], 0), READER.model), HarnessConfig()
    recording = _Recording(engine)
    readers = Readers(TokenModel(recording, load_format(READER.model, None), READER), ReadQueue(READER.concurrency))

    async def rollout(number: int) -> None:
        stopwatch.RUNNING.set(stopwatch.Stopwatch())
        subagents = Subagents(readers, config, Coverage(store), Journal(journals / f"{number}.jsonl"), number)
        paths = {path: [path] for path in random.Random(number).sample(list(store.documents), len(store.documents))}
        with readers.queue.siblings.running(subagents, store.digest if waits else str(number)):
            await asyncio.sleep(SPREAD_S * number / (ROLLOUTS - 1))
            await Reviewer(store, subagents, config.review_chars).review(instruction(number), paths, 0, ReplyForm())
        assert not subagents.failures

    async def sample() -> None:
        await engine.check(READER)
        await asyncio.gather(*map(rollout, range(ROLLOUTS)))

    done, _ = await asyncio.wait([stepping, asyncio.create_task(sample())], return_when=asyncio.FIRST_COMPLETED)
    done.pop().result()
    assert {len(part) for part in recording.prompts.values()} == {ROLLOUTS}
    counts = {"parts": len(recording.prompts), "ideal": recording.ideal, "computed": server.computed}
    return counts | {"simulated_seconds": server.seconds, "vs_ideal": counts["computed"] / counts["ideal"]}


def contracts_room(cuad: Path, folder: Path) -> Store:
    write_room(folder, 0, 0)
    for file in random.Random(0).sample(sorted(cuad.glob("**/full_contract_txt/**/*.txt")), CONTRACTS):
        shutil.copyfile(file, folder / "documents" / file.name)
    return load_rooms(folder)[0].store


def compare(scratch: Path) -> dict[str, Any]:
    """Measure with neither the wait for siblings nor `--prefix-match-unit`, with only the wait, and with both."""
    sys.path += filter(None, [os.environ.get("ROOTSTILL_VLLM_SOURCE")])
    if not any(found.version.startswith("0.35.") for found in importlib.metadata.distributions(name="vllm")):
        return {"skipped": f"prefill_vs_ideal needs vLLM 0.35's code: {NO_VLLM}", "ratios": {}}
    if not (cuad := os.environ.get("ROOTSTILL_CUAD")):
        return {"skipped": "prefill_vs_ideal needs CUAD's folder in ROOTSTILL_CUAD", "ratios": {}}
    from vllm_scheduler import ScheduledServer

    store, sides = contracts_room(Path(cuad), scratch / "room"), defaultdict(dict)
    for name, waits, unit in (("neither", False, None), ("only_waiting", True, None), ("ours", True, MATCH_UNIT)):
        for block in BLOCKS:
            server = ScheduledServer(READER.model, block, CACHE_BLOCKS, unit)
            sides[name][block] = asyncio.run(measure(store, server, scratch / f"{name}-{block}", waits))
    return sides | {"ratios": {"prefill_vs_ideal": max(side["vs_ideal"] for side in sides["ours"].values())}}

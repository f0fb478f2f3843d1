"""Servers that stay up within a command, sleep for the trainer, and report their load. vLLM is a stand-in."""

import asyncio
import contextlib
import json
import sys

import pytest
from making import empty_adapter
from processes import is_running

from rootstill.core import RunFolder, load_config
from rootstill.engines import load, lora_slots, pool, standby, vllm_process
from rootstill.engines.hardware import Hardware
from rootstill.engines.pool import EnginePool
from rootstill.engines.sleeping import TrainerNeeds
from rootstill.engines.standby import keeping_servers
from rootstill.engines.warm import gpu_freed

STAND_IN = """#!{python}
import http.server, itertools, json, os, sys
if sys.argv[1] != "serve":
    sys.exit()
def log(event):
    print(event, os.getpid(), file=open({events!r}, "a"), flush=True)
asleep, reads = False, itertools.count()
has_routes = "--enable-sleep-mode" in sys.argv and os.environ.get("VLLM_SERVER_DEV_MODE") == "1"
class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, text, status=200):
        self.send_response(status); self.end_headers(); self.wfile.write(text.encode())
    def do_GET(self):
        if self.path == "/metrics":
            read = next(reads)
            figures = dict(num_requests_running=3, num_requests_waiting=0, kv_cache_usage_perc=0.1)
            figures |= dict(num_preemptions_total=0)
            figures |= dict(prefix_cache_queries_total=1000 + 100 * read, prefix_cache_hits_total=75 * read)
            return self.reply("".join('vllm:%s{{engine="0",model_name="m"}} %e\\n' % pair for pair in figures.items()))
        self.reply(json.dumps(dict(data=[dict(id=sys.argv[2])], is_sleeping=asleep)))
    def do_POST(self):
        global asleep
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.path in ("/sleep?level=1", "/wake_up"):
            if not has_routes or self.path == os.environ.get("BROKEN_ROUTE"):
                return self.reply("", 500)
            asleep = self.path != "/wake_up"
            log("sleep" if asleep else "wake")
        choice = dict(token_ids=[1], logprobs=dict(token_logprobs=[-1]), finish_reason="length")
        self.reply(json.dumps(dict(choices=[choice])))
log("start")
with open({events!r} + ".starts", "a") as starts:
    print(os.environ["CUDA_VISIBLE_DEVICES"], "--enable-lora" in sys.argv, file=starts)
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler).serve_forever()
"""
GPU = Hardware(1, 80e9, 160e9)


@pytest.fixture
def config(config_file, tiny_models, tmp_path):
    (script := tmp_path / "vllm").write_text(STAND_IN.format(python=sys.executable, events=str(tmp_path / "events")))
    script.chmod(0o755)
    root = json.dumps({"engine": "vllm", "url": None, "model": tiny_models["llama"]})
    return load_config(config_file, [f"root={root}", f"vllm.executable={script}"])


def use(config, role, *adapters, beside=(), seconds=0):
    async def run():
        async with contextlib.aclosing(EnginePool(config.serving, RunFolder(config.run_dir), split="train")) as engines:
            await engines.open([role, *beside], *adapters)
            await asyncio.sleep(seconds)

    asyncio.run(run())


def pretend(monkeypatch, hardware):
    for module in (lora_slots, pool, standby, vllm_process):
        monkeypatch.setattr(module, "local_hardware", lambda: hardware)


def events(tmp_path):
    return [line.split() for line in (tmp_path / "events").read_text().splitlines()]


@pytest.mark.parametrize(
    ("hardware", "broken", "sleep", "expected"),
    [
        (Hardware(0, 0, 160e9), "", True, "start"),
        (GPU, "", True, "start sleep wake"),
        (GPU, "/wake_up", True, "start sleep start"),
        (GPU, "/sleep?level=1", True, "start start"),
        (GPU, "", False, "start start"),
        (Hardware(1, 80e9, 1000), "", True, "start start"),
    ],
)
def test_one_server_does_for_the_stages_around_training(
    config, tmp_path, monkeypatch, hardware, broken, sleep, expected
):
    pretend(monkeypatch, hardware)
    monkeypatch.setenv("BROKEN_ROUTE", broken)
    config = config.changed(vllm={"sleep": sleep})
    with keeping_servers(will_adapt=True):
        use(config, config.root)
        with gpu_freed(config.vllm, RunFolder(config.run_dir), TrainerNeeds()):
            assert is_running(events(tmp_path)[0][1]) == (expected != "start start")
        use(config, config.root, empty_adapter(tmp_path))
        assert len({pid for _, pid in events(tmp_path) if is_running(pid)}) == 1
    assert " ".join(event for event, _ in events(tmp_path)) == expected
    assert not any(is_running(pid) for _, pid in events(tmp_path))


def test_a_kept_server_makes_way_for_another_model(config, tiny_models, tmp_path):
    with keeping_servers(will_adapt=False):
        use(config, config.root)
        use(config, config.root.changed(model=tiny_models["qwen3_5"]))
        assert [is_running(pid) for _, pid in events(tmp_path)] == [False, True]


def test_only_the_servers_on_the_trainers_gpus_sleep(config, tmp_path, monkeypatch):
    pretend(monkeypatch, Hardware(4, 80e9, 640e9))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")
    root = config.root.changed(gpus=[0])
    config = config.changed(root=root, subagent=root.model_dump() | {"gpus": [2, 3], "tensor_parallel": 2})
    with keeping_servers(will_adapt=True):
        use(config, config.root, beside=[config.subagent])
        with gpu_freed(config.vllm, RunFolder(config.run_dir), TrainerNeeds(gpus=(0, 1))):
            pass
        use(config, config.root, empty_adapter(tmp_path), beside=[config.subagent])
    assert (tmp_path / "events.starts").read_text().splitlines() == ["4 True", "6,7 False"]
    assert [event for event, pid in events(tmp_path) if pid == events(tmp_path)[1][1]] == ["start"]
    assert [event for event, _ in events(tmp_path)] == ["start", "start", "sleep", "wake"]


@pytest.mark.parametrize("needs", [TrainerNeeds(host_bytes=144e9), TrainerNeeds(device_bytes=71e9)])
def test_a_server_stops_if_the_trainer_needs_the_memory_that_it_would_sleep_in(config, tmp_path, monkeypatch, needs):
    pretend(monkeypatch, GPU)
    with keeping_servers(will_adapt=True):
        use(config, config.root)
        with gpu_freed(config.vllm, RunFolder(config.run_dir), needs):
            assert not is_running(events(tmp_path)[0][1])


def test_a_mixture_of_experts_has_lora_slots_from_its_first_adapter_on(config, tiny_models, tmp_path, monkeypatch):
    pretend(monkeypatch, GPU)
    config = config.changed(root={"model": tiny_models["qwen3_5_moe"]})
    monkeypatch.setattr(pool, "lora_targets", lambda *_: ())
    with keeping_servers(will_adapt=True):
        for adapters in ([], [empty_adapter(tmp_path)], []):
            use(config, config.root, *adapters)
    assert (tmp_path / "events.starts").read_text().splitlines() == ["0 False", "0 True"]


def test_status_shows_a_starved_server(config, cli, monkeypatch):
    monkeypatch.setattr(load, "EVERY_S", 0.02)
    with RunFolder.locked(config.run_dir) as run:
        use(config, config.root, seconds=0.5)
        shown = cli("status", run.path).out
    assert "ran 3.0 requests at a time with 0.0 waiting; 10% of its cache in use, 75% of prompt tokens" in shown
    assert "raise sampling.concurrency" in shown and load.read_metrics("<html>Not found") is None

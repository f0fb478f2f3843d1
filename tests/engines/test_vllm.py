"""The vLLM client and launcher against stand-ins. `tests/sft/test_logprobs.py` uses the real server."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from aiohttp import web

from rootstill.core import RootstillError, RunFolder, load_config
from rootstill.core.config import RoleConfig
from rootstill.engines.pool import EnginePool
from rootstill.engines.types import Adapter
from rootstill.engines.vllm_process import serve_arguments

STAND_IN = """#!{python}
import http.server, json, os, subprocess, sys, time
child = subprocess.Popen(["sleep", "300"])
class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, value):
        self.send_response(200); self.end_headers(); self.wfile.write(json.dumps(value).encode())
    def do_GET(self):
        self.reply({{"data": [{{"id": sys.argv[2]}}]}})
    def do_POST(self):
        if json.loads(self.rfile.read(int(self.headers["Content-Length"])))["top_k"] != 1:
            print(os.getpid(), child.pid, file=open({pids!r}, "a"), flush=True)
            time.sleep(300)
        self.reply({{"choices": [dict(token_ids=[1], logprobs=dict(token_logprobs=[-1]), finish_reason="length")]}})
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler).serve_forever()
"""


def completion(logprob):
    choice = {"token_ids": [5], "logprobs": {"token_logprobs": [logprob]}, "finish_reason": "length"}
    return lambda body: web.json_response({"choices": [choice]})


def ask(config):
    async def run():
        async with EnginePool(config) as pool:
            return await (await pool.open([config.root]))[0].ask("Hi", 3)

    with RunFolder.locked(config.run_dir):
        return asyncio.run(run())


@pytest.fixture
def attached(server, config_file, tiny_models):
    server.models["served"] = None
    server.routes["completions"] = completion(-1.0)
    settings = ["root.engine=vllm", f"root.model={tiny_models['llama']}", "root.served_name=served"]
    return lambda *more: load_config(config_file, [*settings, *more])


def test_every_sampling_setting_is_sent_so_that_the_models_defaults_never_apply(attached, server):
    ask(attached("root.temperature=0.6"))
    body = server.requests[-1]
    expected = {
        "top_k": 0,
        "top_p": 1,
        "min_p": 0,
        "repetition_penalty": 1,
        "temperature": 0.6,
        "max_tokens": 4096,
        "seed": 3,
    }
    assert expected.items() <= body.items()
    assert all(isinstance(token, int) for token in body["prompt"])


def test_a_server_that_reports_logprobs_after_temperature_is_refused(attached, server):
    server.routes["completions"] = completion(0.0)
    with pytest.raises(RootstillError, match="--logprobs-mode raw_logprobs"):
        ask(attached())


@pytest.mark.parametrize(
    ("setting", "message"), [("root.served_name=x", "served, not x"), ("root.context_tokens=99999", "takes 32768")]
)
def test_a_server_that_does_not_match_the_config_is_refused(attached, setting, message):
    with pytest.raises(RootstillError, match=message):
        ask(attached(setting))


@pytest.mark.parametrize("leaks", [False, True])
def test_a_server_that_applies_the_adapter_to_its_whole_batch_is_refused(attached, server, leaks):
    adapter, running = Adapter(Path("adapter"), "abc", 8), []
    server.models[adapter.name] = None

    async def complete(body):
        running.append(body["model"])
        adapted = adapter.name in (running if leaks else [body["model"]])
        await asyncio.sleep(body["max_tokens"] / 32)
        running.remove(body["model"])
        return completion(-2.0 if adapted else -1.0)(body)

    async def open_pool(config):
        async with EnginePool(config) as pool:
            return await pool.open([config.root], adapter)

    server.routes["completions"] = complete
    with RunFolder.locked((config := attached()).run_dir):
        if leaks:
            with pytest.raises(RootstillError, match="base model too"):
                asyncio.run(open_pool(config))
        else:
            assert asyncio.run(open_pool(config))


def test_a_shared_server_fits_every_role_and_the_adapter():
    roles = [RoleConfig(model="m", context_tokens=tokens) for tokens in (1000, 9000)]
    line = " ".join(serve_arguments(roles[0], roles, 0.9, lora_rank=20))
    for part in ("--max-model-len 9000", "--max-lora-rank 32", "--host 127.0.0.1", "--generation-config vllm"):
        assert part in line


def test_a_server_that_dies_while_starting_is_reported_with_its_cause(attached, tmp_path):
    (script := tmp_path / "vllm").write_text("#!/bin/sh\necho 'ValueError: not enough memory'\nexit 1\n")
    script.chmod(0o755)
    with pytest.raises(RootstillError, match=r"not enough memory.*logs/vllm-"):
        ask(attached("root.url=null", f"vllm.executable={script}"))


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.1)
    return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_server_outlives_its_stage(config_file, tiny_models, tmp_path, stop):
    pids, script = tmp_path / "pids", tmp_path / "vllm"
    script.write_text(STAND_IN.format(python=sys.executable, pids=str(pids)))
    script.chmod(0o755)
    root = json.dumps({"engine": "vllm", "url": None, "model": tiny_models["llama"]})
    command = [
        Path(sys.executable).with_name("rootstill"),
        "sample",
        config_file,
        f"root={root}",
        f"vllm.executable={script}",
    ]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(2, signal.SIG_IGN)
    ) as stage:
        assert eventually(lambda: stage.poll() is not None or (pids.exists() and pids.read_text()))
        os.kill(stage.pid, stop)
        assert "Traceback" not in stage.stderr.read()
    assert stage.returncode == (-9 if stop == signal.SIGKILL else 130)
    assert eventually(lambda: not any(map(is_running, pids.read_text().split())))

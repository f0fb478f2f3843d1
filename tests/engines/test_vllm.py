"""The vLLM client and launcher against stand-ins. `tests/sft/test_logprobs.py` uses the real server."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from aiohttp import web
from making import empty_adapter, open_pool
from processes import ROOTSTILL, children_of, eventually, is_running

from rootstill.core import RootstillError, RunFolder, load_config
from rootstill.core.errors import EngineError
from rootstill.core.records import Probe
from rootstill.core.roles import RoleConfig
from rootstill.engines.http import Server
from rootstill.engines.placement import Placement
from rootstill.engines.sleeping import TrainerNeeds
from rootstill.engines.types import TurnRequest
from rootstill.engines.vllm_process import serve_arguments
from rootstill.engines.warm import gpu_freed
from training import show_a_gpu

STAND_IN = """#!{python}
import http.server, json, os, subprocess, sys, time
if sys.argv[1] != "serve":
    sys.exit()
child = subprocess.Popen(["sleep", "300"])
class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, value):
        self.send_response(200); self.end_headers(); self.wfile.write(json.dumps(value).encode())
    def do_GET(self):
        self.reply({{"data": [{{"id": sys.argv[2]}}]}})
    def do_POST(self):
        if "sleep" in self.path:
            return self.send_error(404)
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
        async with open_pool(config) as pool:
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


def test_the_roles_further_settings_are_sent_and_tried_before_any_work(attached, server):
    ask(attached("root.top_k=20", "root.presence_penalty=1.5", "root.extra_body={min_p: 0.1, priority: null}"))
    trial, *_, last = [body for body in server.requests if body["top_k"] == 20]
    assert (trial["max_tokens"], last["max_tokens"]) == (2, 4096)
    assert all((body["presence_penalty"], body["min_p"]) == (1.5, 0.1) for body in (trial, last))
    assert "priority" not in last


def chunk(ids, logprobs, reason=None):
    return {"choices": [{"token_ids": ids, "logprobs": {"token_logprobs": logprobs}, "finish_reason": reason}]}


def answer_in_turn(server, *replies):
    """Give these replies to the real requests, and the last from then on. Return the list of those requests."""
    requests = []

    async def stream(chunks):
        for item in chunks:
            await asyncio.sleep(item if isinstance(item, float) else 0)
            yield {"choices": []} if isinstance(item, float) else item

    def complete(body):
        if body["max_tokens"] <= 2:
            return completion(-1.0)(body)
        requests.append(body)
        return stream(replies[min(len(requests), len(replies)) - 1])

    server.routes["completions"] = complete
    return requests


@pytest.mark.parametrize(
    "broken",
    [
        [chunk([5], [float("nan")], "stop")],
        [chunk([5], [None], "stop")],
        [chunk([5], [float("-inf")], "stop")],
        [chunk([5, 6], [-1.0], "stop")],
        [{"choices": [{"token_ids": [5], "logprobs": None, "finish_reason": "stop"}]}],
        [chunk([], [], "stop")],
        [chunk([5], [-1.0])],
        [chunk([5], [-1.0]), {"error": {"message": "EngineCore died", "code": 500}}],
    ],
)
def test_a_reply_that_is_unfinished_or_has_a_bad_logprob_is_asked_for_again(attached, server, broken):
    answer_in_turn(server, broken, [chunk([5, 6, 7], [-1.0] * 3, "stop")])
    assert ask(attached()).reply_tokens == 3
    answer_in_turn(server, broken)
    with pytest.raises(EngineError):
        ask(attached())


def test_a_request_times_out_on_silence_and_not_on_its_length(attached, server):
    usage = {"choices": [], "usage": {"prompt_tokens_details": {"cached_tokens": 16}}}
    steady = [*[chunk([5], [-1.0]), 0.1] * 12, chunk([6], [-1.0], "stop"), usage]
    requests = answer_in_turn(server, [chunk([5], [-1.0]), 30.0], steady)
    reply = ask(attached("root.timeout_s=0.8"))
    assert (reply.reply_tokens, reply.cached_tokens, len(requests)) == (13, 16, 2) and requests[0]["stream"]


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
def test_a_server_that_applies_the_adapter_to_its_whole_batch_is_refused(attached, server, leaks, tmp_path):
    adapter, running = empty_adapter(tmp_path), []
    server.models[adapter.name] = None

    async def complete(body):
        running.append(body["model"])
        adapted = adapter.name in (running if leaks else [body["model"]])
        await asyncio.sleep(body["max_tokens"] / 64)
        running.remove(body["model"])
        return completion(-2.0 if adapted else -1.0)(body)

    async def open_root(config):
        async with open_pool(config) as pool:
            return await pool.open([config.root], adapter)

    server.routes["completions"] = complete
    with RunFolder.locked((config := attached()).run_dir):
        if leaks:
            with pytest.raises(RootstillError, match="base model too"):
                asyncio.run(open_root(config))
        else:
            assert asyncio.run(open_root(config))


def test_a_shared_server_fits_every_role_and_the_adapter():
    roles = [RoleConfig(model="m", context_tokens=tokens) for tokens in (1000, 9000)]
    line = " ".join(serve_arguments(roles[0], roles, Placement((0,), 1, 0.9), lora_ranks=[20]))
    for part in ("--max-model-len 9000", "--max-lora-rank 32", "--host 127.0.0.1", "retention-interval None"):
        assert part in line
    assert "--generation-config vllm" in line and "--language-model-only" in line


def test_a_server_that_dies_while_starting_is_reported_with_its_cause(attached, tmp_path):
    (script := tmp_path / "vllm").write_text("#!/bin/sh\necho 'ValueError: not enough memory'\nexit 1\n")
    script.chmod(0o755)
    with pytest.raises(RootstillError, match=r"not enough memory.*logs/vllm-"):
        ask(attached("root.url=null", f"vllm.executable={script}"))


@pytest.fixture
def stand_in(config_file, tiny_models, tmp_path):
    """The file in which stand-in servers list their processes once they are asked, and the arguments that use them."""
    pids, script = tmp_path / "pids", tmp_path / "vllm"
    script.write_text(STAND_IN.format(python=sys.executable, pids=str(pids)))
    script.chmod(0o755)
    root = json.dumps({"engine": "vllm", "url": None, "model": tiny_models["llama"]})
    return pids, [config_file, f"root={root}", f"vllm.executable={script}"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_no_server_outlives_its_stage(stand_in, stop):
    pids, command = stand_in[0], [ROOTSTILL, "sample", *stand_in[1]]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(2, signal.SIG_IGN)
    ) as stage:
        assert eventually(lambda: stage.poll() is not None or (pids.exists() and pids.read_text()))
        os.kill(stage.pid, stop)
        assert "Traceback" not in stage.stderr.read()
    assert stage.returncode == (-9 if stop == signal.SIGKILL else 130)
    assert eventually(lambda: not any(map(is_running, pids.read_text().split())))


def test_stages_use_the_replicas_of_serve_which_yields_the_gpu_to_the_trainer(stand_in, tmp_path, monkeypatch):
    show_a_gpu(monkeypatch, tmp_path, "580.65.06", "13.0", 2)  # The stand-ins cannot sleep, so they are stopped.
    arguments = [*stand_in[1], "vllm.replicas=2"]
    config = load_config(arguments[0], arguments[1:])

    async def use(role):
        async with open_pool(config) as pool:
            await pool.open([role])

    def servers():
        commands = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in children_of(serve.pid) if is_running(pid)}
        return [pid for pid, command in commands.items() if "--enable-lora" in command]

    with subprocess.Popen([ROOTSTILL, "serve", *arguments], stdout=subprocess.PIPE, text=True) as serve:
        try:
            assert any("ready" in line for line in serve.stdout)
            first = servers()
            gpus = [re.search("CUDA_VISIBLE_DEVICES=(.)", Path(f"/proc/{pid}/environ").read_text())[1] for pid in first]
            assert len(set(gpus)) == 2
            asyncio.run(use(config.root))
            assert len(list((tmp_path / "run/logs").glob("vllm-*"))) == 2 and servers() == first
            with pytest.raises(RootstillError, match="start `serve` again"):
                asyncio.run(use(config.root.model_copy(update={"dtype": "float32"})))
            with gpu_freed(config.vllm, RunFolder(config.run_dir), TrainerNeeds(gpus=(0, 1))):
                assert not any(map(is_running, first))
            asyncio.run(use(config.root))
            assert len(second := servers()) == 2
        finally:
            serve.terminate()
    assert serve.returncode == 0 and not any(map(is_running, second))


def test_a_root_goes_ahead_of_sub_agents_where_the_server_takes_priorities(attached, server):
    ask(attached())
    assert server.requests[-1]["priority"] == 1
    server.routes["completions"] = lambda body: web.Response(status=400) if "priority" in body else completion(-1)(body)
    assert ask(attached()).reply_tokens == 1


def test_an_adapter_is_loaded_again_on_a_server_that_restarted(attached, server, tmp_path):
    adapter, config = empty_adapter(tmp_path), attached()
    server.routes["load_lora_adapter"] = lambda body: server.models.update({body["lora_name"]: None}) or web.Response()
    server.routes["completions"] = lambda body: (
        completion(-1)(body) if body["model"] in server.models else web.Response(status=404)
    )

    async def run():
        async with open_pool(config) as pool:
            (model,) = await pool.open([config.root], adapter)
            del server.models[adapter.name]
            return await model.take_turn([1, 2], TurnRequest(0, 1.0, 9, 0, adapter))

    assert asyncio.run(run()).ids == (5,)
    assert (server.requests[-1]["model"], server.requests[-1]["priority"]) == (adapter.name, 0)


def test_a_server_that_loads_the_adapter_and_serves_the_base_is_refused(attached, server, tmp_path):
    Probe(ids=[1, 2, 3], base=[-1, -2], tuned=[-0.5, -1]).save(tmp_path / "probe.json")
    server.models[(adapter := empty_adapter(tmp_path)).name] = None
    logprobs = {"token_logprobs": [-1], "top_logprobs": [{"token_id:2": -1, "token_id:3": -2}]}
    scored = {"choices": [{"token_ids": [2], "logprobs": logprobs, "finish_reason": "length"}]}
    server.routes["completions"] = lambda body: (
        web.json_response(scored) if "logprob_token_ids" in body else completion(-1.0)(body)
    )

    async def open_root(config):
        async with open_pool(config) as pool:
            await pool.open([config.root], adapter)

    with pytest.raises(RootstillError, match=r"moves logprobs by 0, .* would measure another model"):
        asyncio.run(open_root(attached()))


def read_together(config, monkeypatch, match_unit):
    """Put three questions about one text at once, and return the replies."""

    async def metrics(server):
        return f'vllm:cache_config_info{{block_size="576",prefix_match_unit="{match_unit}"}} 1.0'

    async def run():
        async with open_pool(config) as pool:
            (model,), text = await pool.open([config.root]), "The fee is due. " * 20
            return await asyncio.gather(*(model.ask(f"{text}Q{n}?", n, 0, "{}", len(text)) for n in range(3)))

    monkeypatch.setattr(Server, "metrics", metrics)
    with RunFolder.locked(config.run_dir):
        return asyncio.run(run())


def test_a_server_with_a_match_unit_is_sent_a_shared_prefix_once_and_first(attached, server, monkeypatch):
    read_together(attached(), monkeypatch, 64)
    primer, *reads = [body for body in server.requests if len(body["prompt"]) > 300]
    assert len(reads) == 3
    assert tiny.tokenizer("smollm2").decode(primer["prompt"]).endswith("The fee is due. ")
    assert all(body["prompt"][: len(primer["prompt"])] == primer["prompt"] for body in reads)
    assert primer["max_tokens"] == 1
    assert "structured_outputs" not in primer
    assert primer["priority"] > reads[0]["priority"]


def test_what_a_primer_computes_does_not_count_as_cached(attached, server, monkeypatch):
    def answer(body):
        usage = {"prompt_tokens_details": {"cached_tokens": 0 if body["max_tokens"] == 1 else 300}}
        return web.json_response(json.loads(completion(-1.0)(body).body) | {"usage": usage})

    server.routes["completions"] = answer
    assert sorted(reply.cached_tokens for reply in read_together(attached(), monkeypatch, 64)) == [0, 300, 300]


def test_any_other_server_is_sent_no_primer(attached, server, monkeypatch):
    read_together(attached(), monkeypatch, None)
    assert sum(len(body["prompt"]) > 300 for body in server.requests) == 3

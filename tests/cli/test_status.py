import asyncio
import json
import subprocess
import threading

from processes import ROOTSTILL, eventually
from scripted import fence


def test_status_follows_a_running_stage_and_does_not_disturb_it(cli, server, config_file, tmp_path):
    go_on = threading.Event()

    async def root(body):
        number = len(server.asked("root"))
        await asyncio.sleep(1)
        while number > 2 and not go_on.is_set():
            await asyncio.sleep(0.05)
        return fence("finish()" if number == 2 else "review('Q').wait(); write_memo('x'); finish()")

    def status():
        return json.loads(cli("status", tmp_path / "run", "--json").out)

    server.models.update(root=root, judge=lambda body: '{"verdict": "pass"}')
    settings = ["sampling.per_room=40", "sampling.concurrency=1"]
    with subprocess.Popen([ROOTSTILL, "sample", config_file, *settings]) as stage:
        assert eventually(lambda: len(server.asked("root")) == 3)
        during, text = status(), cli("status", tmp_path / "run").out
        assert "another process" in cli("sample", config_file).err and stage.poll() is None
        stage.kill()
    assert (during["running"], during["stage"], during["train"]["done"]) == (True, "sample", 2)
    assert during["train"]["acceptance"]["not_judged"] == 1 and during["seconds_left"] > 20
    assert during["throughput"]["episodes_running"] == 1 and during["throughput"]["prompt_tokens_per_s"] > 0
    assert all(part in text for part in ("2 of 40 rollouts", "0% to 50%", "1 low_coverage", "time left   about"))
    assert cli("grade", config_file).code == 0
    after = status()
    assert (after["running"], after["train"]["acceptance"]["accepted"], after["seconds_left"]) == (False, 1, None)


def test_status_reads_a_run_that_recorded_no_plan(cli, request):
    result = cli("status", request.config.rootpath / "tests/core/format-1")
    assert result.code == 0 and "not running" in result.out and "1 rollouts" in result.out

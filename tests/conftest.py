import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from making import prose, write_task
from scripted import ScriptedServer, turns

from rootstill.cli import run_stages
from rootstill.cli.main import main
from rootstill.core import RunFolder, load_config
from rootstill.engines import http


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "vllm_executable" in item.fixturenames:
            item.add_marker("slow")


def from_environment(name, what):
    if not os.environ.get(name):
        pytest.skip(f"set {name} to {what}")
    return Path(os.environ[name]).resolve()


@pytest.fixture(scope="session")
def cuad_dir():
    return from_environment("ROOTSTILL_CUAD", "a folder that holds CUAD v1")


@pytest.fixture(scope="session")
def docx_dir():
    return from_environment("ROOTSTILL_DOCX", "a folder of real Word files")


@pytest.fixture(scope="session")
def oolong_rows():
    return from_environment("ROOTSTILL_OOLONG", "a JSONL file of OOLONG's trec_coarse rows")


@pytest.fixture(scope="session")
def vllm_executable():
    return from_environment("ROOTSTILL_VLLM", "a vllm executable")


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    import tiny

    return {name: tiny.save_model(tmp_path_factory.mktemp(name), name) for name in tiny.ARCHITECTURES}


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["ROOTSTILL_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["ROOTSTILL_OCR"] = "off"  # The tests of OCR turn it on.


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE_S", 0.001)


@pytest.fixture
def server():
    scripted = ScriptedServer()
    yield scripted
    scripted.close()


@pytest.fixture
def config_file(tmp_path, server):
    """A config for the scripted server, and one room of three documents."""
    write_task(tmp_path / "rooms" / "deal", {f"{name}.txt": prose(name, 300) for name in "abc"})
    roles = {"root": "root", "subagent": "reader", "judge": "judge"}
    config = {role: {"engine": "openai", "url": server.url, "model": model} for role, model in roles.items()}
    config |= {"run_dir": str(tmp_path / "run"), "rooms": {"train": str(tmp_path / "rooms")}}
    config |= {"harness": {"action": "fence"}, "sampling": {"per_room": 1}}
    (path := tmp_path / "config.yaml").write_text(json.dumps(config))
    return path


@pytest.fixture
def play(config_file, server):
    """Sample with a root that gives these replies. Returns the first rollout, and what its root was told."""

    def run(*replies, settings=()):
        server.models.setdefault("root", turns(*replies))
        config = load_config(config_file, settings)
        run_stages(config, ["sample"])
        folder = RunFolder.open(config.run_dir)
        rollout = min(folder.rollouts(), key=lambda it: it.status == "error")
        trajectory = folder.trajectory(rollout.id)
        told = [message["content"] for message in trajectory.messages[2:] if message["role"] != "assistant"]
        return SimpleNamespace(
            run=folder, rollout=rollout, trajectory=trajectory, told=told, memo=folder.memo(rollout.id)
        )

    return run


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["rootstill", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stopped.value.code or 0, out=out, err=err)

    return run

import asyncio
import os
import socket
import sysconfig
from pathlib import Path

import pytest
from making import write_task
from scripted import fence

import rootstill.core
from rootstill.core import RootstillError
from rootstill.core.config import HarnessConfig
from rootstill.harness import process
from rootstill.harness.sandbox import settle_sandbox


@pytest.fixture(params=["landlock", "chroot"])
def sandbox(request):
    if request.param == "chroot" and os.geteuid():
        pytest.skip("the chroot sandbox needs root")
    try:
        asyncio.run(settle_sandbox(HarnessConfig(sandbox=request.param), []))
    except RootstillError as error:
        if "syscall:" not in str(error):
            raise
        pytest.skip("this kernel has no Landlock")
    return [f"harness.sandbox={request.param}"]


def test_a_cell_reaches_nothing_but_its_room_and_scratch_folder(play, sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("CANARY", "canary-value")
    other = write_task(tmp_path / "other", {"x.txt": "canary-value"}) / "documents" / "x.txt"
    before = other.stat()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = [
            f"open('{tmp_path}/rooms/deal/task.json').read()",
            f"open('{other}').read()",
            f"open('{tmp_path}/run/run.json').read()",
            f"os.listdir('{tmp_path}/run')",
            f"open('{rootstill.core.__file__}').read()",  # The checkout, in an editable install.
            "__import__('rootstill.rooms.deal')",
            f"open('/proc/{os.getpid()}/environ').read()",
            "os.environ['CANARY']",
            f"open('{tmp_path}/new.txt', 'w')",
            f"open('{other}', 'a')",
            f"os.open('{other}', os.O_RDONLY | os.O_TRUNC)",
            f"os.truncate('{other}', 0)",
            f"os.chmod('{other}', 0)",
            f"os.remove('{other}')",
            f"os.rename('{other}', 'mine')",
            f"os.link('{other}', 'mine')",
            f"os.symlink('{other}', 'mine')",
            f"_socket.socket().connect({listener.getsockname()})",
            "_socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM)",
            "_socket.socket(_socket.AF_UNIX)",
            "os.fork()",
            "os.execv('/bin/true', ['true'])",
            f"os.kill({os.getpid()}, 0)",
            "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        ]
        code = f"""
import _socket, os, resource
for attempt in {attempts}:
    try:
        print("allowed:", attempt, eval(attempt))
    except (OSError, KeyError, ImportError, ValueError):
        print("refused")
"""
        assert play(fence(code), settings=sandbox).told[0].split("\n") == ["refused"] * len(attempts)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert (other.stat().st_ctime_ns, other.stat().st_size) == (before.st_ctime_ns, before.st_size)
    assert not (tmp_path / "new.txt").exists()


def test_ordinary_python_works(play, sandbox):
    code = """
import collections, csv, datetime, decimal, hashlib, json, os, re, statistics, tempfile
from concurrent.futures import ThreadPoolExecutor
os.makedirs("a/b"); open("a/b/note", "w").write("é"); os.rename("a/b/note", "a/b/kept")
tempfile.TemporaryFile().close()
year = datetime.datetime.strptime("2027", "%Y").year
print(open("a/b/kept").read(), list(ThreadPoolExecutor(2).map(abs, [-1])), year)
"""
    assert play(fence(code), settings=sandbox).told == ["é [1] 2027"]


@pytest.mark.parametrize("sandbox", ["landlock"], indirect=True)
def test_installed_libraries_can_be_imported(play, sandbox):
    assert play(fence("import numpy, sqlite3; print(numpy.arange(4).sum())"), settings=sandbox).told == ["6"]


def test_a_sandbox_that_leaks_is_refused_with_the_setting_that_opts_out(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(process, "libraries", lambda listed=process.libraries(): [*listed, str(tmp_path)])  # noqa: B008
    with pytest.raises(RootstillError, match=r"no sandbox holds.*harness\.sandbox=none"):
        asyncio.run(settle_sandbox(HarnessConfig(sandbox="landlock"), []))


def test_rooms_among_the_readable_libraries_are_refused():
    with pytest.raises(RootstillError, match="move it elsewhere"):
        asyncio.run(settle_sandbox(HarnessConfig(), [Path(sysconfig.get_path("stdlib")) / "json" / "rooms"]))

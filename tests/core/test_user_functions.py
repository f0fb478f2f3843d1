"""A user's function does in its worker what it would do at home, and is known by all that it loads."""

import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from processes import ROOTSTILL, eventually, is_running
from scripted import fence
from world import World

from rootstill.core import RootstillError, RunFolder
from rootstill.core.config import FunctionsConfig
from rootstill.core.functions import spelled
from rootstill.core.user_functions import UserFunction


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write some files, and load a function as one command would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with RunFolder.locked(tmp_path / "known") as run, contextlib.ExitStack() as loaded:

        def load(reference="mine.py:f", whole=True, **files):
            for name, text in files.items():
                Path(f"{name}.py").write_text(text)
            function = UserFunction(reference, run, FunctionsConfig(timeout_s=10), whole=whole)
            return loaded.enter_context(contextlib.closing(function))

        yield load
    for name in ("mine", "part"):
        sys.modules.pop(name, None)


def test_a_worker_keeps_a_large_model_that_its_first_call_loads(load):
    function = load(
        mine="import time\nHELD = []\ndef f():\n    HELD or (HELD.append(b'x' * 350_000_000), time.sleep(1.1))"
    )
    assert [function.call().error for _ in range(2)] == ["", ""]


def test_each_call_has_its_own_arguments(load):
    function, row = load(mine="def f(row):\n    return row['answer'].pop()"), {"answer": [1, 2]}
    assert [function.call(row).value for _ in range(2)] == [2, 2]


def test_it_may_set_an_alarm_as_math_verify_does(load):
    code = "import signal\ndef f():\n    signal.signal(signal.SIGALRM, print); signal.alarm(5); return signal.alarm(0)"
    assert load(mine=code).call().value == 5


def test_waiting_for_a_worker_is_not_the_roots_time(play, tmp_path):
    (tmp_path / "tools.py").write_text("import time\ndef slow():\n    time.sleep(0.3)\n    return 'Found.'")
    settings = [f"harness.tools={tmp_path / 'tools.py'}:slow", "harness.cell_timeout_s=2", "functions.workers=1"]
    run = play(fence("finish(slow())"), settings=[*settings, "sampling={per_room: 10, concurrency: 10}"]).run
    assert [run.memo(rollout.id).strip() for rollout in run.rollouts()] == ["Found."] * 10


def test_a_reward_that_hangs_costs_one_grade_and_is_named(play, config_file, tmp_path, cli):
    (tmp_path / "mine.py").write_text("import time\ndef hangs(answer, row):\n    time.sleep(60)")
    play(fence("finish('A.')"))
    result = cli(
        "grade",
        config_file,
        f"judge={{kind: function, function: '{tmp_path / 'mine.py'}:hangs'}}",
        "functions.timeout_s=1",
    )
    assert "hangs" in result.out + result.err
    assert "functions.timeout_s" in result.out + result.err


@pytest.mark.parametrize("returned", ["(False, 'cheats')", "{'keep': False}", "0"])
def test_a_filter_rule_that_returns_anything_else_is_an_error(tmp_path, server, monkeypatch, returned):
    (tmp_path / "rule.py").write_text(f"def keep(rollout):\n    return {returned}")
    settings = {"filter.functions": f"{tmp_path / 'rule.py'}:keep"}
    _, refusal = World(tmp_path, server, monkeypatch).run("sample", "grade", "filter", **settings)
    assert f"it returned {json.loads(json.dumps(eval(returned)))}" in refusal  # It comes from the worker as JSON.


def test_it_may_start_processes_as_graders_of_code_do(load):
    source = "import multiprocessing as mp\ndef f():\n    q = mp.Queue()\n"
    source += "    mp.Process(target=lambda: q.put(1)).start()\n    return q.get()"
    assert load(mine=source).call().value == 1


def test_what_it_prints_stays_out_of_the_commands_output(load, capfd):
    load(mine="print('loading')\ndef f(): pass")
    assert tuple(capfd.readouterr()) == ("", "loading\n")


@pytest.mark.parametrize("body", ["runpy.run_path('part.py')", "subprocess.run([sys.executable, 'part.py'])"])
def test_a_script_that_it_runs_is_an_input(load, body):
    (first := load(mine=f"import runpy, subprocess, sys\ndef f(): {body}", part="1")).call()
    assert load().version == first.version != load(part="2").version


def test_the_output_of_a_program_that_it_runs_is_no_input(load):
    function = load(mine="import os\ndef f():\n    os.system('echo x >> out.txt')\n    return open('out.txt').read()")
    assert [function.call().value for _ in range(2)] == ["x\n", "x\nx\n"]
    assert load().version == function.version


def test_a_second_worker_does_not_load_other_data(load):
    function = load(mine="import os\nDATA = open('part.py').read()\ndef f(): os._exit(1)", part="1")
    assert function.call().is_lost
    Path("part.py").write_text("2")
    with pytest.raises(RootstillError, match="has changed"):
        function.call()


def test_a_tool_does_not_change_with_the_reward_beside_it(load):
    source = (
        '"""{0}"""\nimport functools\nfrom part import two\nLIMIT: int = {0}\ndef f(): return two()\n'
        "@functools.lru_cache(maxsize=9)\ndef reward(): return {0}\nif __name__ == '__main__': reward()"
    )
    versions = {load(whole=False, mine=source.format(n), part=f"def two(): return 2  # {n}").version for n in (1, 2)}
    assert versions == {load(whole=False).version} != {load(whole=False, part="def two(): return 3").version}


@pytest.mark.parametrize(
    "program",
    [
        "mine.PAIR = ({},); f = mine.f",
        "part.VALUE = {}; f = mine.f",
        "part.VALUE = {}; f = lambda: part.VALUE",
        "f = functools.partial(mine.f, {})",
        "f = mine.make({})",
    ],
)
def test_a_callable_is_called_as_the_program_has_set_it_up(load, program):
    Path("part.py").write_text("VALUE = 0")
    Path("mine.py").write_text(
        "import part\nPAIR = (0,)\ndef f(x=0): return x + PAIR[0] + part.VALUE\ndef make(x): return lambda: x"
    )
    functions = []
    for value in (1, 2):
        exec(f"import functools, mine, part; {program.format(value)}", names := {"__name__": "__main__"})
        functions.append(load(names["f"]))
    assert [function.call().value for function in functions] == [1, 2]
    assert functions[0].version != functions[1].version
    if names["f"] is not names["mine"].f:  # The command line knows it only by the name in the stored config.
        assert load(spelled(names["f"])).version == functions[1].version


def test_a_stored_config_finds_a_notebooks_function_as_it_is_now(load, monkeypatch):
    with pytest.raises(RootstillError, match="was passed from Python"):
        load("__main__:f")
    monkeypatch.setattr(sys.modules["__main__"], "f", eval("lambda: 7", {"__name__": "__main__"}), raising=False)
    assert load("__main__:f").call().value == 7


@pytest.mark.parametrize(("fault", "named"), [("os._exit(1)", "crashed"), ("time.sleep(9)", "functions.timeout_s")])
def test_a_tool_that_crashes_or_hangs_is_an_error_and_not_the_roots_score(play, tmp_path, fault, named):
    (tmp_path / "mine.py").write_text(f"import os, time\ndef f(): {fault}")
    with pytest.raises(RootstillError, match=f"the tool f failed: .*{named}"):
        play(fence("finish(f())"), settings=[f"harness.tools={tmp_path}/mine.py:f", "functions.timeout_s=0.2"])


@pytest.mark.slow
@pytest.mark.parametrize("signal", [2, 9])
def test_a_stopped_command_leaves_none_of_its_functions_processes(config_file, tmp_path, signal):
    (tmp_path / "mine.py").write_text("import os\nos.system('echo $$ > pid; exec sleep 60')")
    command = subprocess.Popen([ROOTSTILL, "sample", config_file, "harness.tools=mine.py:f"], cwd=tmp_path)
    assert eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    command.send_signal(signal)
    command.wait(20)
    time.sleep(2)
    assert not is_running(json.loads((tmp_path / "pid").read_text()))

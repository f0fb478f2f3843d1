"""The process in which a user's function runs. It notes which of the user's code and files the function loads."""

import ast
import asyncio
import contextlib
import functools
import importlib
import inspect
import json
import multiprocessing
import numbers
import os
import re
import signal
import site
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import cloudpickle
import loky.process_executor

from rootstill.core.redaction import (
    HIDDEN,
    is_distinctive,
    is_words,
    known_secrets,
    names_credential,
    protect,
    protect_environment,
    redact,
)

LIBRARIES = (sys.prefix + "/lib", sys.base_prefix + "/lib", *site.getsitepackages(), site.getusersitepackages())
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib", "/usr/share/", os.path.expanduser("~/.cache/"))
_READERS_OF_CODE = ("importlib._bootstrap_external", "tokenize")  # For an import, and for a traceback.


@dataclass
class Report:
    """How loading or calling the function went, and which files it has opened since the last report."""

    value: Any = None
    is_json: bool = True
    is_lost: bool = False
    """The process crashed or hung."""
    error: str = ""
    traceback: str = ""
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Loaded:
    description: str
    folder: str
    sources: dict[str, bytes]
    """The text of each of the user's modules, by its path."""
    reached: list[str]
    """Those parts of that code which the function can reach."""
    constants: dict[str, dict[str, str]]
    """By the name of each of those modules."""
    secrets: dict[str, str]


_function: Callable[..., Any]
_sources: dict[str, bytes] = {}
_modules: set[str] = set()
_report = Report()
_loop = functools.cache(asyncio.new_event_loop)  # One for all calls, since a client may be bound to it.


def constants_of(module: str) -> dict[str, str]:
    """Spell the plain values in a module, which a program may have changed since it imported that."""

    def spelled(value: object) -> object:
        return sorted(map(repr, value)) if isinstance(value, set | frozenset) else ""

    constants = {}
    for name, value in getattr(sys.modules.get(module), "__dict__", {}).items():
        if name[:2] != "__" and isinstance(value, str | int | float | list | tuple | dict | set | frozenset | None):
            with contextlib.suppress(ValueError):  # It may hold itself.
                constants[name] = json.dumps(value, skipkeys=True, default=spelled)
    return constants


def load(source: str | bytes, parameters: tuple[str, ...], sources: dict[str, bytes], parent: int) -> Report:
    """Load a function by its reference or its pickle. Modules have the text in `sources`, whatever is on disk."""
    os.setsid()  # Ctrl-C is the parent's to handle, and `_end_with` ends what the function has started.
    os.dup2(2, 1)  # What it prints must not spoil a command's JSON.
    multiprocessing.set_start_method(None, force=True)  # Under loky's, it could start no process of its own.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize  # Or loky replaces a worker that loads a model.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _sources.update(sources)
    _watch_files(source.partition(".")[0].partition(":")[0] if isinstance(source, str) else "")
    return _reported(lambda: _load(source, parameters))


def call(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Report:
    """Call the function, and report its result as a JSON value."""

    def spelled(value: Any) -> Any:
        if hasattr(value, "tolist") or isinstance(value, numbers.Number):  # As from NumPy, torch or `fractions`.
            return value.tolist() if hasattr(value, "tolist") else float(value)
        _report.is_json = False
        return repr(value)

    def result() -> Any:
        if inspect.isawaitable(value := _function(*arguments, **keywords)):
            value = _loop().run_until_complete(value)
        return json.loads(json.dumps(value, default=spelled, skipkeys=True))

    return _reported(result)


def _reported(work: Callable[[], Any]) -> Report:
    global _report
    try:
        _report.value = work()
    except BaseException as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not _is_plumbing(frame.filename)]
        _report.error = f"{type(error).__name__}: {error}"
        _report.traceback = "".join(["Traceback:\n", *traceback.format_list(frames), _report.error])
    sys.stdout.flush()
    report, _report = _report, Report()
    return report


def _is_plumbing(file: str) -> bool:
    return file == __file__ or "importlib" in file or "asyncio" in file


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def _watch_files(package: str) -> None:
    """Note each file that is opened from now on, but for those of Python, the system and other packages."""
    get_code = SourceFileLoader.get_code

    def is_users(path: str) -> bool:
        return not path.startswith((*LIBRARIES, *_SYSTEM)) or (f"-packages/{package}" in path and bool(package))

    def code_of(loader: SourceFileLoader, name: str) -> Any:
        if name.partition(".")[0] == "rootstill" or not is_users(path := os.path.realpath(loader.path)):
            return get_code(loader, name)
        _report.read.add(path)
        _modules.add(name)
        return compile(_sources.get(path) or _sources.setdefault(path, Path(path).read_bytes()), path, "exec")

    def note(file: Any, is_written: bool = False) -> None:
        if is_users(path := os.path.realpath(os.fsdecode(file))) and "__pycache__" not in path:
            (_report.written if is_written else _report.read).add(path)

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            if sys._getframe(1).f_globals.get("__name__") not in _READERS_OF_CODE:
                note(arguments[0], bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event == "os.rename":
            note(arguments[1], is_written=True)
        elif event in ("subprocess.Popen", "os.system"):  # A file that the command names counts, as a script does.
            command, folder = (arguments, "") if event == "os.system" else arguments[1:3]
            for word in (word for part in map(os.fsdecode, command) for word in (part, *part.split())):
                if os.path.isfile(path := os.path.join(os.fsdecode(folder or ""), word)) and "bin/" not in word:
                    note(path)

    SourceFileLoader.get_code = code_of  # type: ignore[assignment, method-assign]
    sys.addaudithook(on_event)


def _load(source: str | bytes, parameters: tuple[str, ...]) -> Loaded:
    global _function
    sys.path.append(os.getcwd())  # An installed command, unlike `python -m`, does not look there.
    file, name = "", ""
    if isinstance(source, bytes):
        _function = cloudpickle.loads(source)
    else:
        place, _, name = source.rpartition(":")
        module = _run_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
        if not callable(found := getattr(module, name, None)):
            own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
            raise LookupError(f"it has no function {name}; it has: {', '.join(own) or 'none'}")
        _function, file = found, os.path.realpath(module.__file__ or "")
    protect_environment()  # The function may have loaded a `.env` file.
    try:
        signature = inspect.signature(_function)
        signature.bind(*parameters) if parameters else None
    except ValueError:  # Some built-in functions have no signature.
        signature = inspect.Signature()
    except TypeError:
        raise TypeError(f"it must take ({', '.join(parameters)})") from None
    shown = signature.replace(parameters=[_without_secret(each) for each in signature.parameters.values()])
    description = redact(
        f"{shown}`: {inspect.getdoc(_function) or ''}".replace("=Ellipsis", "=...")
        .replace("= Ellipsis", "= ...")
        .rstrip(": ")
    )
    folder = os.path.dirname(file) or os.getcwd()
    return Loaded(
        description,
        folder,
        dict(_sources),
        _reached(file, name),
        {it: constants_of(it) for it in _modules},
        known_secrets(),
    )


def _without_secret(parameter: inspect.Parameter) -> inspect.Parameter:
    """Hide a default unless it is plain: one that was not typed in the source may have come from a vault."""
    is_credential = names_credential(parameter.name)
    may_be_a_name = not is_credential or re.fullmatch(r"(?!.*(?:api|access|secret|auth)).*key", parameter.name, re.I)

    def is_plain(value: object) -> bool:
        if isinstance(value, list | tuple | dict):
            return all([*map(is_plain, value.items() if isinstance(value, dict) else value)])
        if not isinstance(value, str):
            return isinstance(value, int | float | None)
        is_typed = any(value.encode(errors="replace") in source for source in _sources.values())
        variable = next((name for name, its in os.environ.items() if its and its == value and not is_typed), None)
        if may_be_a_name and is_words(value):  # Such as `key="change_of_control"`, which its results may hold.
            return not variable and (is_typed or not (is_credential or is_distinctive(value)))
        if is_credential or variable:
            protect(value, f"${{{variable}}}" if variable else HIDDEN)
        return not value or (not (is_credential or variable) and (is_typed or not is_distinctive(value)))

    return (
        parameter
        if parameter.default is parameter.empty or is_plain(parameter.default)
        else parameter.replace(default=...)
    )


def _run_file(file: Path) -> types.ModuleType:
    """Run a file as a module. It may import the files beside it."""
    sys.path.append(str(file.parent))
    module = types.ModuleType(f"_{file.stem}" if file.stem in sys.modules else file.stem)
    module.__file__, sys.modules[module.__name__] = str(file), module
    exec(SourceFileLoader(module.__name__, str(file)).get_code(module.__name__) or "", vars(module))
    return module


def _reached(file: str, name: str) -> list[str]:
    """Return the user's code, less the definitions in `file` that `name` cannot reach and the modules only they use."""
    body = ast.parse(_sources.get(file, b"")).body
    kept, used, size = [], {name}, -1
    while size < (size := len(used)):
        everything = used & {"globals", "eval", "exec", "vars"}
        kept = [node for node in body if everything or not (bound := _bound(node)) or bound & used]
        used |= {inner.id for node in kept for inner in ast.walk(node) if isinstance(inner, ast.Name)}
    others = {path: ast.parse(text) for path, text in _sources.items() if path != file}
    unused = _imported([node for node in body if node not in kept]) - _imported(kept)
    unused -= _imported([*others.values()])
    modules = (ast.unparse(tree) for path, tree in others.items() if Path(path).stem not in unused)
    return [*map(ast.unparse, kept), *sorted(modules)]


def _bound(node: ast.stmt) -> set[str]:
    """Return the names that a statement defines, if that is all it does."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        registers = any(not re.match(r"[\w.]*(cache|dataclass)\b", ast.unparse(each)) for each in node.decorator_list)
        return set() if registers else {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names} - {"*"}
    if isinstance(node, ast.Assign) and all(isinstance(target, ast.Name) for target in node.targets):
        return {ast.unparse(target) for target in node.targets}
    if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
        return {node.target.id}
    is_idle = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)  # A docstring.
    return {"__doc__"} if is_idle or ast.unparse(node).startswith("if __name__ == '__main__':") else set()


def _imported(nodes: list[Any]) -> set[str]:
    found = [inner for node in nodes for inner in ast.walk(node)]
    names = [inner.name for inner in found if isinstance(inner, ast.alias)]
    names += [inner.module or "" for inner in found if isinstance(inner, ast.ImportFrom)]
    return {part for name in names for part in name.split(".")}

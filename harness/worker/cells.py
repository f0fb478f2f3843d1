"""Running the root's cells in one lasting namespace."""

import ast
import builtins
import io
import linecache
import signal
import sys
import threading
import time
import traceback
import types
from typing import Any, TypeVar

from rootstill.harness.worker.api import Api, Finished
from rootstill.harness.worker.link import INTERRUPT

_SLEEP = time.sleep
_CO_COROUTINE = 0x80
Node = TypeVar("Node", bound=ast.AST)


class CellTimeout(BaseException):
    """The interrupt of a cell that overran. It is no `Exception`, so the root's `except Exception` lets it through."""


class Output(io.TextIOBase):
    """A stream that keeps the start and the end of what is printed, however much that is."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._head = self._tail = ""
        self._total = 0
        self._lock = threading.RLock()

    def write(self, text: str) -> int:
        with self._lock:
            self._total += len(text)
            space = self._half - len(self._head)
            self._head += text[:space]
            self._tail = (self._tail + text[max(space, len(text) - self._half) :])[-self._half :]
        return len(text)

    def clipped(self) -> str:
        lost = self._total - len(self._head) - len(self._tail)
        return self._head + (f"\n[... {lost:,} characters not shown ...]\n" if lost else "") + self._tail


class CellRunner:
    def __init__(self, api: Api, output_chars: int) -> None:
        self._api = api
        self._output_chars = output_chars
        self._running = self._skip_sleep = False
        self._count = 0
        time.sleep = self._sleep
        sys.modules["__main__"] = module = types.ModuleType("__main__")
        self._namespace = module.__dict__
        self._own = api.names()
        # As with Python's built-ins, a variable may take one of these names, and `del` gives it back.
        hidden = {"__finished__": Finished, "__callee__": self._callee, "exit": sys.exit, "quit": sys.exit}
        self._namespace["__builtins__"] = vars(builtins) | self._own | hidden
        signal.signal(INTERRUPT, self._interrupt)

    def _callee(self, value: object, name: str) -> object:
        """Return what `name(...)` means: the REPL's function, if a variable that cannot be called has its name."""
        return value if callable(value) else self._own[name]

    def _sleep(self, seconds: Any, /) -> None:
        _SLEEP(min(seconds, 0) if self._skip_sleep else seconds)

    def _interrupt(self, *_: object) -> None:
        if self._running:
            self._running = False
            raise CellTimeout

    def run(self, code: str, skip_sleep: bool) -> tuple[str, bool]:
        """Run a cell, and return what it printed and whether it failed."""
        self._count += 1
        self._skip_sleep = skip_sleep
        self._namespace.update(self._own | self._namespace)
        had_context = self._namespace["context"] is self._own["context"]
        sys.stdout = sys.stderr = output = Output(self._output_chars)
        failed = False
        try:
            try:
                self._running = True
                self._execute(code, f"<cell {self._count}>")
            finally:
                self._running = False
        except Finished:
            pass
        except BaseException as error:
            failed = True
            output.write(_format_error(error))
        if had_context and self._namespace.get("context", self._own["context"]) is not self._own["context"]:
            output.write("\n[`context` is now your own variable. `del context` gives the room back.]")
        return output.clipped(), failed

    def _execute(self, code: str, name: str) -> None:
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        self._rewrite(tree := ast.parse(code, name))
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            tree.body.pop()
        self._evaluate(compile(tree, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT))
        if isinstance(last, ast.Expr):
            value = self._evaluate(compile(ast.Expression(last.value), name, "eval", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT))
            if value is not None:
                print(repr(value))

    def _rewrite(self, tree: ast.Module) -> None:
        """Keep `except:` from catching `finish()`, and have calls of the REPL's functions go through `_callee`."""
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.Try) and node.handlers:
                let_through = ast.ExceptHandler(ast.Name("__finished__", ast.Load()), None, [ast.Raise(None, None)])
                node.handlers.insert(0, _placed(let_through, node.handlers[0]))
            elif (
                isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and callable(self._own.get(node.func.id))
            ):
                callee = ast.Call(ast.Name("__callee__", ast.Load()), [node.func, ast.Constant(node.func.id)], [])
                node.func = _placed(callee, node.func)

    def _evaluate(self, code: types.CodeType) -> Any:
        """Run compiled code, in an event loop if it has an `await` outside any function, as a notebook allows."""
        value = eval(code, self._namespace)
        if not code.co_flags & _CO_COROUTINE:
            return value
        import asyncio  # Slow to import, and seldom needed.

        return asyncio.run(value)


def _placed(new: Node, beside: ast.AST) -> Node:
    return ast.fix_missing_locations(ast.copy_location(new, beside))


def _format_error(error: BaseException) -> str:
    """Return a traceback of the root's own lines. Other frames would put this machine's paths into the dataset."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith("<cell")]
    lines = [f"  {frame.filename}, line {frame.lineno}: {frame.line}\n" for frame in frames[-5:]]
    if isinstance(error, CellTimeout):
        return "".join(["Interrupted at:\n", *lines])
    advice = "The REPL is still running. To end the episode, call finish().\n" if isinstance(error, SystemExit) else ""
    return "".join(["Traceback:\n", *lines, *traceback.format_exception_only(error), advice])

"""The user's tools: functions that a cell calls, and that run outside the sandbox."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from rootstill.core import stopwatch
from rootstill.core.errors import EngineError, RootstillError
from rootstill.core.hashing import digest
from rootstill.core.user_functions import UserFunction
from rootstill.harness.events import ToolEvent
from rootstill.harness.journal import Journal

_TAKEN = {"context", "unreadable", "review", "llm_query", "llm_query_batched", "rlm_query", "rlm_query_batched"}
_TAKEN |= {"write_memo", "read_memo", "remaining", "finish", "help", "print", "Failure"}


def check_names(names: Sequence[str]) -> None:
    for name in names:
        if name in _TAKEN or names.count(name) > 1 or not name.isidentifier():
            raise RootstillError(f"a tool cannot be called {name}, which the REPL has or cannot spell; rename it")


class Tools:
    """One episode's calls of the tools. Each result is journalled, so that a replay calls nothing again."""

    def __init__(self, functions: Sequence[UserFunction], journal: Journal) -> None:
        self.functions, self._journal = {function.name: function for function in functions}, journal
        self._called: Counter[str] = Counter()

    async def call(
        self,
        name: str,
        arguments: list[Any],
        keywords: dict[str, Any],
        cell: int,
        waiting: Callable[[], AbstractContextManager[None]],
    ) -> Any:
        """Return a tool's result, `waiting` for a worker. If it raises, so does the cell, which chose the arguments."""
        self._called[request := digest("tool", cell, name, arguments, keywords)] += 1
        if not (event := self._journal.recall(ToolEvent, key := digest(request, self._called[request]))):
            with waiting(), stopwatch.current().paused():
                call = await self.functions[name].begin(*arguments, **keywords)
            if (report := await call).is_lost:
                raise EngineError(f"the tool {name} failed: {report.error}")
            if not report.is_json:
                raise RootstillError(f"the tool {name} must return a JSON value, and returned {report.value!r:.100}")
            event = ToolEvent(key=key, cell=cell, name=name, arguments=arguments, keywords=keywords)
            event.result, event.raised = report.value, f"{name} raised {report.error}" if report.error else None
            self._journal.record(event)
        if event.raised:
            raise ValueError(event.raised)
        return event.result

"""The names that the root finds in its REPL. It sees their docstrings in `help` and class names in errors."""

import contextlib
import itertools
import math
import mmap
import numbers
import queue
import re
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping
from typing import Any, TypeVar

from rootstill.harness.worker.link import Answers, Link, group_name, value_in
from rootstill.harness.worker.schemas import Failure, joined, mention_failures, schema_text, value_of

SAMPLED_REPLIES = 16
SAMPLE_CHARS = 2000
Replies = TypeVar("Replies", list[str], dict[str, str])


class WaveHook:
    """The worker's side of the hook, which sees each wave (a batch of sub-agent replies) before the root's code."""

    def __init__(self, link: Link, watched: bool) -> None:
        self._link, self._watched = link, watched

    def report(self, instruction: str, replies: Replies, again: Callable[[str], Replies] | None) -> Replies:
        """Show a wave to the hook until it passes. `again` reruns the wave with some text after its instruction."""
        if not (self._watched and replies):
            return replies
        added = ""
        for returns in itertools.count():
            texts = [f"{path}: {reply}" for path, reply in replies.items()] if isinstance(replies, dict) else replies
            shown = [text[:SAMPLE_CHARS] for text in texts[:: math.ceil(len(texts) / SAMPLED_REPLIES)]]
            failed = sum("[sub-agent " in text for text in texts)
            facts = {"size": len(texts), "failed": failed, "replies": shown, "returns": returns if again else None}
            more = self._link.ask("wave", instruction=_clip_middle(instruction + added), **facts)
            if more is None or again is None:
                break
            added += f"\n\n{more}"
            replies = again(added)
        return replies


def _clip_middle(text: str) -> str:
    """Keep both ends of a long text. A prompt may hold a whole document, with the question at either end."""
    half = SAMPLE_CHARS // 2
    return text if len(text) <= SAMPLE_CHARS else f"{text[:half]} [...] {text[-half:]}"


class Finished(BaseException):
    """The exception that ends the cell that called `finish()`."""


class Context(Mapping[str, str]):
    """The room: a document's text by its path."""

    def __init__(self, text: mmap.mmap, places: dict[str, list[int]]) -> None:
        self._text = text
        self._places = places

    def __getitem__(self, path: str) -> str:
        if not isinstance(path, str) or path not in self._places:
            raise KeyError(f"{str(path)[:200]} is not in the room; list(context) gives the paths")
        start, size = self._places[path]
        return self._text[start : start + size].decode()

    def __contains__(self, path: object) -> bool:
        return path in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def keys(self) -> KeysView[str]:
        return self._places.keys()  # Printed, this view shows the paths.

    def __repr__(self) -> str:
        return f"<room of {len(self)} documents; list(context) gives their paths>"


Group = str | tuple[str, ...]
"""A document's path, or the paths of documents that are read together."""


class Job:  # A review job. The name is part of what the root is told: "'Job' object is not iterable".
    def __init__(
        self, link: Link, waves: WaveHook, instruction: str, groups: list[Group], options: dict[str, Any]
    ) -> None:
        self._link, self._waves, self._instruction = link, waves, instruction
        self._groups, self._options = groups, options
        self._start("")
        self._reported = False

    def ready(self) -> bool:
        """Whether every document has its reply."""
        return bool(self._link.ask("ready", job=self._number))

    def wait(self) -> dict[Group, Any]:
        """Each document's reply, by its path. A group's is under the tuple of its paths."""
        replies = self._by_group(self._texts())
        if schema := self._options.get("schema"):
            replies = {group: joined(values, schema) for group, values in self._parts().items()}
            mention_failures(list(replies.values()))
        return replies

    def parts(self) -> dict[Group, list[Any]]:
        """Each document's replies, one for each part in which it was read."""
        self._texts()
        parts = self._parts()
        mention_failures([value for values in parts.values() for value in values])
        return parts

    def _start(self, added: str) -> None:
        instruction = self._instruction + added
        self._number = self._link.ask("review", instruction=instruction, paths=self._groups, **self._options)

    def _texts(self) -> dict[str, str]:
        replies = dict(self._link.ask("wait", job=self._number))
        if self._reported:
            return replies
        self._reported = True
        return self._waves.report(self._instruction, replies, self._again)

    def _parts(self) -> dict[Group, list[Any]]:
        read = value_of if "schema" in self._options else str
        parts = self._by_group(self._link.ask("parts", job=self._number))
        return {group: list(map(read, replies)) for group, replies in parts.items()}

    def _by_group(self, named: dict[str, Any]) -> dict[Group, Any]:
        return {group: named[group_name(group)] for group in self._groups}

    def _again(self, added: str) -> dict[str, str]:
        self._start(added)
        return self._texts()

    def __repr__(self) -> str:
        return f"<review job {self._number}; wait() gives the replies by path>"


def _options(max_tokens: Any, schema: object) -> dict[str, Any]:
    """Return the fields of a request for the options that were given."""
    if max_tokens is not None and not (isinstance(max_tokens, numbers.Real) and 1 <= float(max_tokens) < math.inf):
        raise ValueError("max_tokens must be a whole number above 0")
    limit = {} if max_tokens is None else {"max_tokens": int(float(max_tokens))}
    return limit | ({} if schema is None else {"schema": schema_text(schema)})


def _as_str(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, not {type(value).__name__}")
    return value


class Api:
    def __init__(
        self, link: Link, context: Context, unreadable: dict[str, str], window: int, prompt_chars: int, waves: WaveHook
    ) -> None:
        self.finished = False
        self.has_review = True
        self.extras: list[Any] = []
        self._link, self._waves = link, waves
        self._context, self._unreadable = context, unreadable
        self._window, self._prompt_chars = window, prompt_chars

    def names(self) -> dict[str, Any]:
        functions: list[Any] = [self.llm_query, self.llm_query_batched, *[self.review] * self.has_review]
        functions += [self.write_memo, self.read_memo, self.remaining, self.finish, self.help, Failure, *self.extras]
        room = {"context": self._context, "unreadable": dict(self._unreadable)}
        return room | {function.__name__: function for function in functions}

    def llm_query(self, prompt: str, *, max_tokens: int | None = None, schema: object = None) -> Any:
        """Ask one sub-agent. It sees nothing but the prompt.

        `max_tokens` limits its reply. With `schema`, a JSON schema or a type such as list[str], the reply is parsed
        JSON, or else a `Failure`.
        """
        return self.llm_query_batched([prompt], max_tokens=max_tokens, schema=schema)[0]

    def llm_query_batched(
        self, prompts: Iterable[str], *, max_tokens: int | None = None, schema: object = None
    ) -> list[Any]:
        """Ask many sub-agents at once, as `llm_query` does. The replies are in the order of the prompts."""
        if isinstance(prompts, str):
            raise TypeError("prompts must be a list of str; for one prompt, use llm_query")
        first: list[str] = []
        options = _options(max_tokens, schema)

        def requests(added: str) -> Iterator[dict[str, Any]]:
            for prompt in prompts:
                if not first:
                    first.append(prompt)
                # The harness refuses a prompt over the limit, so one character more is all that it needs to see.
                yield {"prompt": (_as_str(prompt, "a prompt") + added)[: self._prompt_chars + 1], **options}

        def ask(added: str) -> list[str]:
            return self._ask_all("query", requests(added))

        if len(replies := ask("")) > 1:
            # A generator's prompts are gone. Keeping them could take as much memory as the room.
            replies = self._waves.report(first[0], replies, ask if isinstance(prompts, Collection) else None)
        if schema is None:
            return replies
        mention_failures(values := list(map(value_of, replies)))
        return values

    def rlm_query(self, prompt: str, paths: Iterable[str] | None = None) -> str:
        """Give a task to a sub-agent with a REPL, in which `context` holds `paths` (by default the whole room)."""
        return self.rlm_query_batched([prompt], [paths])[0]

    def rlm_query_batched(
        self, prompts: Iterable[str], paths: Iterable[Iterable[str] | None] | None = None
    ) -> list[str]:
        """Many such tasks at once. `paths` has the documents of each."""
        if isinstance(prompts, str):
            raise TypeError("prompts must be a list of str; for one prompt, use rlm_query")
        pairs = ((prompt, None) for prompt in prompts) if paths is None else zip(prompts, paths, strict=True)
        tasks = [(_as_str(task, "a prompt")[: self._prompt_chars], self._paths(subset)) for task, subset in pairs]

        def ask(added: str) -> list[str]:
            return self._ask_all("delegate", ({"task": task + added, "paths": subset} for task, subset in tasks))

        return self._waves.report(tasks[0][0], ask(""), ask) if tasks else []

    def _ask_all(self, op: str, requests: Iterable[dict[str, Any]]) -> list[str]:
        answers: Answers = queue.SimpleQueue()
        order: list[int] = []
        replies: dict[int, str] = {}

        def collect() -> None:
            answer = answers.get()
            replies[answer["id"]] = value_in(answer)

        for request in requests:
            if len(order) - len(replies) >= self._window:
                collect()
            order.append(self._link.post(answers, op, **request))
        while len(replies) < len(order):
            collect()
        return [replies[number] for number in order]

    def review(
        self,
        instruction: str,
        paths: Iterable[Any] | None = None,
        *,
        max_tokens: int | None = None,
        schema: object = None,
    ) -> Job:
        """Start sub-agents on each of `paths` (by default the whole room), and return at once.

        A tuple among `paths` is a group of documents that are read together. The options are those of `llm_query`.
        """
        instruction = _as_str(instruction, "instruction")
        entries = self._context if paths is None else [paths] if isinstance(paths, str) else paths
        return Job(self._link, self._waves, instruction, list(map(self._group, entries)), _options(max_tokens, schema))

    def _group(self, entry: Any) -> Group:
        if not isinstance(entry, list | tuple | set | frozenset):
            return self._paths([entry])[0]
        if not entry:
            raise ValueError("a group of paths is empty")
        return tuple(self._paths(sorted(entry) if isinstance(entry, set | frozenset) else entry))

    def _paths(self, paths: Iterable[str] | None) -> list[str]:
        chosen = list(self._context if paths is None else [paths] if isinstance(paths, str) else paths)
        for path in chosen:
            if _as_str(path, "a path") not in self._context:
                raise KeyError(f"{path[:200]} is not in the room; list(context) gives the paths")
        return chosen

    def write_memo(self, text: str, section: str | None = None, replace: bool = False, file: str | None = None) -> None:
        """Append to the memo, or to one of its sections. With `replace`, the text takes the place of what is there.

        If the task asks for several files, `file` names one.
        """
        section, file = "" if section is None else _as_str(section, "section"), _as_str(file or "", "file")
        self._link.ask("memo", text=_as_str(text, "text"), section=section, replace=bool(replace), file=file)

    def read_memo(self, section: str | None = None, file: str | None = None) -> str:
        """Return the memo, or one of its sections or files."""
        section, file = "" if section is None else _as_str(section, "section"), _as_str(file or "", "file")
        return str(self._link.ask("read_memo", section=section, file=file))

    def remaining(self) -> dict[str, int]:
        """Return the turns after this one, and what is left of each budget."""
        return dict(self._link.ask("remaining"))

    def finish(self, answer: object = None) -> None:
        """End the episode. What is given is the answer to a question, or else is added to the memo."""
        if answer is not None and not self.finished:  # A cell may get past the first call, as in `finally`.
            self._link.ask("conclude", text=str(answer))
        self.finished = True
        raise Finished

    def add_tool(self, name: str, description: str) -> None:
        """Give cells a function that runs one of the user's tools outside the sandbox."""

        def tool(*arguments: Any, **keywords: Any) -> Any:
            return self._link.ask("tool", name=name, arguments=arguments, keywords=keywords)

        tool.__name__, tool.__doc__ = name, description
        self.extras.append(tool)

    def help(self, thing: object = None) -> None:
        """Describe a function or an object, or with no argument all that the REPL has."""
        import inspect  # Slow to import, and seldom needed.

        names = self.names()
        if thing is None:
            described = {name: value for name, value in names.items() if name != "unreadable"}
        elif callable(thing := names.get(thing, thing) if isinstance(thing, str) else thing) and not inspect.isclass(
            thing
        ):
            described = {getattr(thing, "__name__", "it"): thing}
        else:  # Not pydoc, which would print this machine's paths.
            public = {name: getattr(thing, name, None) for name in dir(thing) if not name.startswith("_")}
            described = {type(thing).__name__: thing} | {
                name: value for name, value in public.items() if callable(value)
            }
        for name, value in described.items():
            with contextlib.suppress(TypeError, ValueError):
                name += re.sub(r"(?:\w+\.)+(?=[A-Z])", "", str(inspect.signature(value)))
            print(f"{name}\n    {inspect.getdoc(value) or ''}")

"""The names that the root finds in its REPL. It sees their docstrings in `help` and class names in errors."""

import contextlib
import itertools
import math
import mmap
import queue
import re
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping
from typing import Any, TypeVar

from rootstill.harness.worker.link import Answers, Link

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


class Job:  # A review job. The name is part of what the root is told: "'Job' object is not iterable".
    def __init__(self, link: Link, waves: WaveHook, instruction: str, paths: list[str]) -> None:
        self._link, self._waves, self._instruction, self._paths = link, waves, instruction, paths
        self._number = link.ask("review", instruction=instruction, paths=paths)
        self._reported = False

    def ready(self) -> bool:
        """Whether every document has its reply."""
        return bool(self._link.ask("ready", job=self._number))

    def wait(self) -> dict[str, str]:
        """Each document's reply, by its path."""
        replies = dict(self._link.ask("wait", job=self._number))
        if self._reported:
            return replies
        self._reported = True
        return self._waves.report(self._instruction, replies, self._again)

    def parts(self) -> dict[str, list[str]]:
        """Each document's replies, one for each part in which it was read."""
        self.wait()
        return dict(self._link.ask("parts", job=self._number))

    def _again(self, added: str) -> dict[str, str]:
        self._number = self._link.ask("review", instruction=self._instruction + added, paths=self._paths)
        return self.wait()

    def __repr__(self) -> str:
        return f"<review job {self._number}; wait() gives the replies by path>"


def _as_str(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, not {type(value).__name__}")
    return value


class Api:
    def __init__(
        self, link: Link, context: Context, unreadable: dict[str, str], window: int, prompt_chars: int, waves: WaveHook
    ) -> None:
        self.finished = False
        self.extras: list[Any] = []
        self._link, self._waves = link, waves
        self._context, self._unreadable = context, unreadable
        self._window, self._prompt_chars = window, prompt_chars

    def names(self) -> dict[str, Any]:
        functions: list[Any] = [self.llm_query, self.llm_query_batched, self.review, self.write_memo, self.read_memo]
        functions += [self.remaining, self.finish, self.help, *self.extras]
        room = {"context": self._context, "unreadable": dict(self._unreadable)}
        return room | {function.__name__: function for function in functions}

    def llm_query(self, prompt: str) -> str:
        """Ask one sub-agent. It sees nothing but the prompt."""
        return self.llm_query_batched([prompt])[0]

    def llm_query_batched(self, prompts: Iterable[str]) -> list[str]:
        """Ask many sub-agents at once. The replies are in the order of the prompts."""
        if isinstance(prompts, str):
            raise TypeError("prompts must be a list of str; for one prompt, use llm_query")
        first: list[str] = []

        def requests(added: str) -> Iterator[dict[str, str]]:
            for prompt in prompts:
                if not first:
                    first.append(prompt)
                # The harness refuses a prompt over the limit, so one character more is all that it needs to see.
                yield {"prompt": (_as_str(prompt, "a prompt") + added)[: self._prompt_chars + 1]}

        def ask(added: str) -> list[str]:
            return self._ask_all("query", requests(added))

        if len(replies := ask("")) < 2:
            return replies
        # A generator's prompts are gone. Keeping them could take as much memory as the room.
        return self._waves.report(first[0], replies, ask if isinstance(prompts, Collection) else None)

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
            replies[answer["id"]] = answer["value"]

        for request in requests:
            if len(order) - len(replies) >= self._window:
                collect()
            order.append(self._link.post(answers, op, **request))
        while len(replies) < len(order):
            collect()
        return [replies[number] for number in order]

    def review(self, instruction: str, paths: Iterable[str] | None = None) -> Job:
        """Start sub-agents on each of `paths` (by default the whole room), and return at once."""
        return Job(self._link, self._waves, _as_str(instruction, "instruction"), self._paths(paths))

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

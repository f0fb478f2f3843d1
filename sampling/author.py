"""The `author` role: it reads a folder of the user's documents once, for the terms that deal rooms are built around."""

import asyncio
import contextlib
import math
from collections import Counter
from functools import cached_property
from pathlib import Path

from rootstill.core.concurrency import map_bounded, run_async
from rootstill.core.config import Serving
from rootstill.core.errors import EngineError, PromptTooLong, RequestRefused, RootstillError
from rootstill.core.files import append_line, recover_lines
from rootstill.core.hashing import digest
from rootstill.core.inputs import Inputs, content, key_of, settings_of
from rootstill.core.privacy import close_off
from rootstill.core.progress import note, progress
from rootstill.core.records import Record, Split
from rootstill.core.redaction import redact
from rootstill.core.roles import FEW_CHARS_PER_TOKEN
from rootstill.core.run_folder import RunFolder
from rootstill.engines.identity import DECODING, Actor
from rootstill.engines.pool import EnginePool
from rootstill.engines.structured import ask_in_schema
from rootstill.engines.types import ChatModel, Reply
from rootstill.rooms.deal.author_prompt import PROMPT, REMINDER, SCHEMA, Description, parse_description, prompt_for
from rootstill.rooms.deal.builder import Pool
from rootstill.rooms.deal.own_contracts import contract_of, families_of, sides_of
from rootstill.rooms.deal.terms import Contract
from rootstill.rooms.room import load_folder
from rootstill.rooms.run_rooms import NoRooms, NotPrepared

SHORTEST_PART, OVERLAP = 2000, 1500
"""In characters. Parts overlap, so that a clause is whole in one of them."""
UNREADABLE = "replies that are not the JSON asked for"
CUT_OFF = "ends of replies, which were cut off at author.max_tokens"


class Answer(Record):
    """A stored reply."""

    key: str
    text: str | None
    """None if the prompt was too long."""
    limits: tuple[int, int] | None = None
    """The context and the most tokens in a reply, if it ran into one of them. With others it is asked for again."""


class Author:
    """Finds the contracts in a folder. A reply, once given, is kept in the run and never asked for again."""

    def __init__(self, folder: Path, actor: Actor, serving: Serving, run: RunFolder, may_ask: bool = True) -> None:
        if not folder.is_dir():
            raise NoRooms(f"there is no folder {folder}; set rooms.build.contracts to a folder of contracts")
        if run.path.resolve().is_relative_to(folder.resolve()):
            raise RootstillError(f"the run folder {run.path} lies inside {folder}; set run_dir to a folder outside it")
        self._folder, self._actor, self._run, self._may_ask = folder, actor, run, may_ask
        role, self._room = actor.role, load_folder(folder)
        self._limits = role.context_tokens, role.max_tokens
        self._part_chars = (role.context_tokens - role.reply_tokens) * FEW_CHARS_PER_TOKEN - len(PROMPT + REMINDER)
        if self._part_chars < SHORTEST_PART:
            raise RootstillError(
                f"author.context_tokens={role.context_tokens} leaves no space for a document; raise it to 4096 or more"
            )
        self._asking = actor.model_inputs("author") | settings_of(role, "author", DECODING)
        self._asking["author.prompt"] = content(PROMPT, REMINDER, SCHEMA)
        self._log = run.path / "author" / f"{key_of(self._asking)}.jsonl"
        self._engines, self._opening, self._structured = EnginePool(serving, run), asyncio.Lock(), True
        self._model: ChatModel | None = None
        self._answers: dict[str, Answer] = {}

    @property
    def inputs(self) -> Inputs:
        """All that decides which contracts and terms are found. The names of the files do not."""
        texts = sorted({document.digest for document in self._room.store.documents.values()})
        return self._asking | {"author.limits": list(self._limits), "contracts": content(texts)}

    def pool(self, split: Split, out: Path, tuning: bool = False) -> Pool:
        """Return a split's contracts, for rooms that will be written to `out`."""
        return Pool(sides_of(self.contracts, tuning)[split], str(self._folder), mask=self._room.mask_at(out))

    @cached_property
    def contracts(self) -> list[Contract]:
        """Read what has not been read, and say what was dropped."""
        store, contracts = self._room.store, []
        read = self.descriptions
        totals = Counter({"files or parts of files that cannot be read": len(store.unreadable)})
        examples = {reason: next(iter(store.unreadable), "") for reason in totals}
        totals["exact copies"] = len(store.documents) - len(read)
        for path, (parts, dropped) in read.items():
            dropped = dropped.copy()
            if parts and (contract := contract_of(store.text(path), parts, dropped)):
                contracts.append(contract)
            totals.update(dropped)
            examples = dict.fromkeys(dropped, path) | examples
        held_out, terms = len(sides_of(contracts)["eval"]), sum(len(contract.terms) for contract in contracts)
        note(
            f"author: {len(contracts):,} usable contracts with {terms:,} terms in {len(store.documents):,} documents; "
            f"{held_out:,} are held out, and they count as {len(families_of(contracts)):,} without near copies"
        )
        for reason, count in (+totals).most_common():
            note(
                f"author: dropped {count:,}: {reason}" + (f" (as in {examples[reason]})" if reason in examples else "")
            )
        return contracts

    @cached_property
    def descriptions(self) -> dict[str, tuple[list[Description], Counter[str]]]:
        """What the author says of the parts of each different document, and what went wrong, by its path."""
        store = self._room.store
        paths = sorted({document.digest: path for path, document in reversed(store.documents.items())}.values())
        self._answers = {line["key"]: Answer(**line) for line in recover_lines(self._log)}
        read = run_async(self._read_all(paths))
        if any(problems[UNREADABLE] for _, problems in read) and not any(parts for parts, _ in read):
            said = next((answer.text for answer in self._answers.values() if answer.text), "")
            if not any(parse_description(answer.text or "") for answer in self._answers.values()):
                self._log.unlink()  # The fault may be the server's.
            raise RootstillError(
                f"the author ({self._actor.role.model}) gave no reply in JSON, but such as {said[:100]!r}; check its "
                "server and author.max_tokens, or set author.model to a stronger model"
            )
        return dict(zip(paths, read, strict=True))

    async def _read_all(self, paths: list[str]) -> list[tuple[list[Description], Counter[str]]]:
        self._opening, self._model = asyncio.Lock(), None

        async def read(path: str) -> tuple[list[Description], Counter[str]]:
            problems = Counter[str]()
            try:
                parts = await self._read(self._room.store.text(path), self._part_chars, problems)
            except EngineError as error:
                if not self._model:
                    raise
                advice = "the same command goes on from here, with or without that file"
                raise EngineError(f"the author could not read {path}: {error}; {advice}") from None
            advance()
            return parts, problems

        with progress("reading contracts", len(paths)) as advance:
            async with contextlib.aclosing(self._engines):
                return await map_bounded(read, paths, self._actor.role.concurrency)

    async def _read(self, text: str, size: int, problems: Counter[str], is_part: bool = False) -> list[Description]:
        """Describe a text in parts of at most `size` characters. If its start is no contract, the rest is not read."""
        if not text.strip():
            problems["documents or parts without text"] += 1
            return []
        found, parts = list[Description](), parts_of(text, size)
        for part in parts:
            found += await self._describe(part, problems, is_part or len(parts) > 1)
            if found and not found[0].is_contract and not is_part:
                break
        return found

    async def _describe(self, text: str, problems: Counter[str], is_part: bool) -> list[Description]:
        for reminder in ("", REMINDER):  # At temperature 0 only another prompt gives another answer.
            answer = await self._answer(prompt_for(text, is_part) + reminder)
            if answer.text is None:
                if len(text) <= SHORTEST_PART:
                    raise RootstillError("the author's context is too short for a page; check author.context_tokens")
                return await self._read(text, len(text) * 2 // 3, problems, is_part=True)
            if description := parse_description(answer.text):
                problems.update([CUT_OFF] if answer.limits else [])
                return [description]
        problems[UNREADABLE] += 1
        return []

    async def _answer(self, prompt: str) -> Answer:
        known = self._answers.get(key := digest(prompt))
        if known and known.limits in (None, self._limits):
            return known
        model = await self._open()
        try:
            reply = await self._ask(model, prompt)
            answer = Answer(key=key, text=redact(reply.text), limits=None if reply.stop == "stop" else self._limits)
        except PromptTooLong:
            answer = Answer(key=key, text=None, limits=self._limits)
        append_line(self._log, {"format": 1} | answer.model_dump())
        self._answers[key] = answer
        return answer

    async def _open(self) -> ChatModel:
        """Start or attach to the model, when the first reply is missing."""
        if not self._may_ask:
            raise NotPrepared(f"the author has not read all of {self._folder}; `rootstill rooms build` has it do so")
        async with self._opening:
            if not self._model:
                note(f"author: {self._actor.role.model} reads {self._folder}, about {self._room.store.tokens:,} tokens")
                self._log.parent.mkdir(exist_ok=True)
                self._log.touch()
                close_off(self._log.parent, self._room.mask_at(self._run.path))
                close_off(self._run.path, self._room.mask_at(self._run.path))
                (self._model,) = await self._engines.open([self._actor.role])
            return self._model

    async def _ask(self, model: ChatModel, prompt: str) -> Reply:
        """Ask for a reply that fits the schema, or for plain text if the server refuses that."""
        if self._structured:
            with contextlib.suppress(RequestRefused):
                return await ask_in_schema(model, prompt, 0, 0, SCHEMA)
        reply = await model.ask(prompt, 0)
        self._structured = False
        return reply


def parts_of(text: str, size: int) -> list[str]:
    """Cut a text into the fewest overlapping parts of equal length that have at most `size` characters."""
    if len(text) <= size:
        return [text]
    overlap = min(OVERLAP, size // 4)
    step = math.ceil((len(text) - overlap) / math.ceil((len(text) - overlap) / (size - overlap)))
    return [text[start : start + step + overlap] for start in range(0, len(text) - overlap, step)]

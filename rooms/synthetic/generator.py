"""The generator of whole rooms: outlines filled with text, perhaps with real contracts, or the `mini` preset."""

import functools
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from rootstill.core.errors import RootstillError
from rootstill.core.records import Split
from rootstill.core.roles import CHARS_PER_TOKEN
from rootstill.rooms.building import Draft, criteria_for, room_sizes, write_rooms
from rootstill.rooms.cuad import contracts_for
from rootstill.rooms.cuad_data import CREDIT, Contract
from rootstill.rooms.kinds import KINDS, NEXT_STEPS
from rootstill.rooms.mini import mini_room
from rootstill.rooms.scoring import instructions
from rootstill.rooms.synthetic.planting import Outline, Planter
from rootstill.rooms.synthetic.writer import Writer
from rootstill.rooms.task import Built, Check

Preset = Literal["default", "mini"]
MAX_ROOM_TOKENS = 100_000_000
LENGTH_SPREAD = 0.8
"""The sigma of the log-normal distribution of documents' lengths."""
COLUMNS = ("Note id", "Logged on", "Pages", "Note")
_POLICY = "; ".join(
    f"{step.name} ({', '.join(kind.name for kind in KINDS.values() if kind.next_step == key)})"
    for key, step in NEXT_STEPS.items()
)
_TASK = (
    ", its amount and its date (work the amount out where only a rate is given), and the one next step that the "
    f"buyer's policy sets: {_POLICY}. Cite every document that a finding rests on. "
    "For a missing document, cite the one that refers to it and give its number. "
    "Give only the finding's own figures: one that is pasted among others earns nothing. "
    "What has been waived or settled is not a finding"
)


def generate_rooms(
    out: Path,
    count: int,
    docs: tuple[int, int],
    *,
    seed: int = 0,
    split: Split = "train",
    preset: Preset = "default",
    doc_tokens: int = 1000,
    office: bool = False,
    cuad_dir: Path | None = None,
    cuad_share: float = 0.1,
) -> list[Path]:
    """Write `count` task folders below `out`, with from `docs[0]` to `docs[1]` documents each.

    `doc_tokens` is the mean length of a generated document. With `cuad_dir`, up to `cuad_share` of a room's documents
    are real contracts.
    """
    if preset == "mini":
        if office or cuad_dir:
            raise RootstillError("the mini preset has neither Office files nor real contracts; use the default preset")
        return write_rooms(out, room_sizes(count, docs, seed, split), seed, split, mini_room)
    if not 0 < docs[1] * doc_tokens <= MAX_ROOM_TOKENS:
        raise RootstillError(f"a room holds up to {MAX_ROOM_TOKENS:,} tokens; ask for fewer or shorter documents")
    pool = contracts_for(cuad_dir, split) if cuad_dir else []
    room = functools.partial(_room, split=split, doc_tokens=doc_tokens, office=office, pool=pool, share=cuad_share)
    return write_rooms(out, room_sizes(count, docs, seed, split), seed, split, room)


def _room(
    rng: random.Random, size: int, split: Split, doc_tokens: int, office: bool, pool: Sequence[Contract], share: float
) -> Draft:
    contracts = rng.sample(pool, min(round(share * size), len(pool), size - 1))
    writer = Writer(rng, split)
    planter = Planter(writer, size - len(contracts), office)
    planter.plant()
    weights = [rng.lognormvariate(0, LENGTH_SPREAD) for _ in planter.outlines]
    scale = doc_tokens * CHARS_PER_TOKEN * len(weights) / sum(weights)
    documents = {
        outline.path: _document(writer, outline, round(scale * weight), office)
        for outline, weight in zip(planter.outlines, weights, strict=True)
    }
    checks = planter.checks
    for number, contract in enumerate(contracts, planter.size + 1):
        path = f"16 Other Contracts/{number:04d} Contract.txt"
        documents[path] = contract.text
        checks += [Check(document=path, kind=kind, finding="stated") for kind in contract.clauses]
    names = tuple(contract.name for contract in contracts)
    built = Built(kinds=tuple(KINDS), contracts=names, credit=CREDIT if names else None)
    return Draft(
        f"Acquisition of {writer.company}",
        instructions(tuple(KINDS), _TASK),
        documents,
        criteria_for(checks, documents),
        built,
    )


def _document(writer: Writer, outline: Outline, chars: int, office: bool) -> str | bytes:
    rng, is_table = writer.rng, outline.form == "xlsx"
    title = f"{outline.title}: {writer.company} and {outline.party}"
    passages: list[list[str]] = []
    chars -= len(title) + len(outline.planted)
    while chars > 200 or not passages:  # 200 is half a passage, so that lengths are right on average.
        passages.append(writer.filler_sentences(outline.party, rng.randint(1, 3 if is_table else 6)))
        chars -= sum(map(len, passages[-1])) + len(passages[-1]) + (30 if is_table else 1)
    if outline.planted:
        passage = rng.choice(passages)
        passage.insert(rng.randint(0, len(passage)), outline.planted)
    paragraphs = [" ".join(passage) for passage in passages]
    rows = [(writer.reference(), writer.date(), rng.randint(1, 99), text) for text in paragraphs if is_table]
    if not office or outline.form == "txt":
        lines = [" | ".join(map(str, row)) for row in (COLUMNS, *rows)] if is_table else paragraphs
        return ("\n" if is_table else "\n\n").join([title, *lines]) + "\n"

    from rootstill.rooms import office as files  # Slow to import, and seldom needed.

    if is_table:
        return files.sheet_file([(title,), COLUMNS, *rows])
    return {"docx": files.word_file, "pptx": files.slides_file, "eml": files.mail_file}[outline.form](title, paragraphs)

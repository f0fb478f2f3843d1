"""How many edited copies of real contracts the leak check finds, which contracts it pairs, and how long it takes.

python benchmarks/leak_check.py CUAD_FOLDER
"""

import ast
import csv
import io
import os
import random
import re
import string
import sys
import tempfile
import textwrap
import time
from collections import defaultdict
from pathlib import Path

from rootstill.core.files import read_text, write_json
from rootstill.rooms import build_cuad_rooms, generate_rooms, load_rooms
from rootstill.rooms.cuad import contracts_for
from rootstill.rooms.cuad_data import LABELS_FILE, plain_name, read_cuad
from rootstill.rooms.near_copies import first_copies
from rootstill.rooms.overlap import check_held_out


def invented(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))).capitalize()


def new_header(text, parties, rng):
    lines = (f"CONFIDENTIAL. Project {invented(rng)}, document {rng.randrange(10**6)}, added 2024-03-18" for _ in "123")
    return "\n".join([*lines, text])


def other_line_breaks(text, parties, rng):
    return "\r\n".join(textwrap.wrap(" ".join(text.split()), rng.randint(60, 100)))


def changed_words(text, parties, rng):
    words = text.split()
    for place in rng.sample(range(len(words)), round(0.02 * len(words))):
        words[place] = rng.choice([invented(rng), str(rng.randrange(10**4))])
    return " ".join(words)


def renamed(text, parties, rng):
    """Replace every name and short name of a party, such as "Acme Inc.", "Acme" and "Distributor"."""
    names = {name.lower(): invented(rng) for name in sorted(parties, key=len, reverse=True)}
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)"
    return re.sub(pattern, lambda found: names.get(found[0].lower(), "X"), text, flags=re.I) if names else text


EDITS = (new_header, other_line_breaks, changed_words, renamed)


def with_parties(folder):
    """Return each contract with the names that CUAD's lawyers marked as its parties."""
    rows = csv.DictReader(io.StringIO(read_text(next(folder.rglob(LABELS_FILE)))))
    marked = {plain_name(re.sub(r"(?i)\.pdf\W*$", "", row["Filename"])): row["Parties"] or "[]" for row in rows}
    return [
        (contract, [name for name in ast.literal_eval(marked[plain_name(contract.name)]) if 1 < len(name) < 80])
        for contract in read_cuad(folder)
    ]


def share_found(contracts, edit, seed=0):
    """Mix the contracts with an edited copy of each, and return the share of the copies that join their original."""
    rng = random.Random(seed)
    copies = [edit(contract.text, parties, rng) for contract, parties in contracts]
    first = first_copies(text.encode() for text in (*(contract.text for contract, _ in contracts), *copies))
    return sum(first[index] == first[index + len(copies)] for index in range(len(copies))) / len(copies)


def groups(contracts):
    """Return the contracts that are taken for copies of each other."""
    members = defaultdict(list)
    for contract, first in zip(contracts, first_copies(it.text.encode() for it in contracts), strict=True):
        members[first].append(contract)
    return [group for group in members.values() if group[1:]]


def write_renamed_rooms(contracts, out, count):
    """Write rooms of 30 contracts in which no text occurs twice, so that every document has to be compared."""
    rng = random.Random(0)
    for number in range(count):
        (folder := out / f"{number}/documents").mkdir(parents=True)
        for index, (contract, parties) in enumerate(rng.sample(contracts, 30)):
            (folder / f"{index}.txt").write_text(renamed(contract.text, parties, rng))
        names = [contract.name for contract, _ in contracts[:1]]
        task = {"title": "Deal", "instructions": "Review.", "criteria": [], "rootstill": {"contracts": names}}
        write_json(folder.parent / "task.json", task)


def seconds(folder):
    """Time reading the rooms in `folder`, then checking them, with an empty cache."""
    began = time.perf_counter()
    sides = [load_rooms(folder / split, need_rubrics=False) for split in ("train", "eval")]
    read = time.perf_counter()
    check_held_out(*sides)
    return read - began, time.perf_counter() - read


def main(cuad):
    contracts = with_parties(cuad)
    for edit in EDITS:
        print(f"{edit.__name__}: {sum(share_found(contracts, edit, seed) for seed in range(3)) / 3:.1%} found")
    for group in groups([contract for contract, _ in contracts]):
        print("one group:", " | ".join(contract.name for contract in group))
    names = {split: {contract.name for contract in contracts_for(cuad, split)} for split in ("train", "eval")}
    sides = {split: [pair for pair in contracts if pair[0].name in names[split]] for split in names}
    builders = {
        "CUAD rooms": lambda out, count, split: build_cuad_rooms(cuad, out, count, (10, 50), split=split),
        "generated Office rooms": lambda out, count, split: generate_rooms(
            out, count, (10, 50), split=split, office=True
        ),
        "generated text rooms": lambda out, count, split: generate_rooms(out, count, (10, 50), split=split),
        "rooms of renamed contracts": lambda out, count, split: write_renamed_rooms(sides[split], out, count),
    }
    for name, build in builders.items():
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["ROOTSTILL_CACHE"] = f"{scratch}/cache"
            for split, count in (("train", 80), ("eval", 20)):
                build(Path(scratch, split), count, split)
            reading, checking = seconds(Path(scratch))
            print(f"100 {name}: read in {reading:.2f} s, checked in {checking:.2f} s ({checking / reading:.0%})")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

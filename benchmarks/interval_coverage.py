"""How often a report's 95% interval holds the true gain, where held-out rooms share contracts.

    python benchmarks/interval_coverage.py CUAD_FOLDER

The rooms are real, and the results simulated. Each trial draws anew how much each contract, each room and each verdict
favours an arm. So the truth is the gain on rooms of new contracts.
"""

import json
import os
import random
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import special

from rootstill.core import RunFolder
from rootstill.core.config import ColumnsConfig
from rootstill.eval.metrics import Observed
from rootstill.eval.report import estimate_metric
from rootstill.rooms import build_cuad_rooms, load_rooms
from rootstill.rooms.cuad import contracts_for
from rootstill.rooms.shared_sources import shared_sources
from rootstill.rooms.table import load_table

CAUSES = {"contracts": (0.9, 0.0), "both": (0.5, 0.1), "rooms": (0.0, 0.3)}
"""The shares of a verdict's latent variance that are due to its contract and to its room. The rest is noise."""
RATES = (0.65, 0.45)
"""How often each arm passes a criterion."""


def coverage(rooms, about, cause, trials, shared=None):
    """Return the share of trials whose interval holds the truth. `about` has each room's criteria and contracts."""
    rng, shared, held = np.random.default_rng(0), shared or shared_sources(rooms), 0
    names = sorted({name for criteria in about for name in criteria.values()})
    by_contract, by_room = CAUSES[cause]
    for _ in range(trials):
        arms = []
        for rate in RATES:
            effects, results = dict(zip(names, rng.normal(size=len(names)), strict=True)), []
            for room, criteria in zip(rooms, about, strict=True):
                latent = by_contract**0.5 * np.array([effects[name] for name in criteria.values()])
                latent += by_room**0.5 * rng.normal() + (1 - by_contract - by_room) ** 0.5 * rng.normal(
                    size=len(latent)
                )
                results.append(_observed(room, criteria, latent < special.ndtri(rate)))
            arms.append(results)
        gain = estimate_metric(arms, "score", shared)
        held += gain["low"] <= RATES[0] - RATES[1] <= gain["high"]
    return held / trials


def _observed(room, criteria, passed):
    verdicts = [SimpleNamespace(criterion=name, passed=mark) for name, mark in zip(criteria, passed, strict=True)]
    rollout = SimpleNamespace(room=room.name, index=0, imported=False, room_tokens=room.store.tokens)
    return Observed(rollout, SimpleNamespace(verdicts=verdicts), {"score": float(passed.mean())})


def cuad_rooms(cuad, out, docs, max_chars=None):
    """Build 20 held-out rooms. Each criterion is about the contract that has its clause."""
    build_cuad_rooms(cuad, out, 20, docs, split="eval", max_chars=max_chars)
    rooms = load_rooms(out)
    return rooms, [
        {it.id: room.store.documents[it.check.document].digest for it in room.task.criteria} for room in rooms
    ]


def table_rows(texts, out, each, joined):
    """Make 55 rows of `each` of the texts, as a list or as one text. A row's rubric names no document."""
    rng = random.Random(0)
    drawn = [rng.sample(texts, each) for _ in range(55)]
    rows = ({"id": number, "context": "\n\n".join(own) if joined else own} for number, own in enumerate(drawn))
    out.mkdir(parents=True, exist_ok=True)
    (table := out / "rows.jsonl").write_text(
        "\n".join(json.dumps(row | {"question": "Which?", "answer": 1}) for row in rows)
    )
    rooms = load_table(table, "test", ColumnsConfig(), {}, RunFolder(out / "run"))
    return rooms, [{f"part {place}": texts.index(text) for place, text in enumerate(own)} for own in drawn]


def main(cuad, scratch, trials=1000):
    os.environ["ROOTSTILL_CACHE"] = str(scratch / "cache")
    pool = [contract.text for contract in contracts_for(cuad, "eval")]
    designs = {
        "20 rooms of 10 to 50 contracts": cuad_rooms(cuad, scratch / "large", (10, 50)),
        "20 rooms of 8 contracts": cuad_rooms(cuad, scratch / "small", (8, 8)),
        "20 rooms of 4 excerpts": cuad_rooms(cuad, scratch / "excerpts", (4, 4), 600),
        "55 rows that list 5 contracts": table_rows(pool, scratch / "lists", 5, joined=False),
        "55 rows that join 5 contracts": table_rows(pool, scratch / "texts", 5, joined=True),
    }
    for name, (rooms, about) in designs.items():
        shared = shared_sources(rooms)
        found = [f"{cause} {coverage(rooms, about, cause, trials, shared):.1%}" for cause in CAUSES]
        apart = coverage(rooms, about, "contracts", trials // 4, replace(shared, weights={}))
        print(f"{name}: {', '.join(found)}; contracts, taken as independent {apart:.1%}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder), *map(int, sys.argv[2:]))

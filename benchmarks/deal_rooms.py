"""The shape of deal rooms, whether file names give issues away, and the cost of the largest room.

python benchmarks/deal_rooms.py [CUAD_DIR]
"""

import json
import math
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

from rootstill.core.records import Split
from rootstill.rooms import Room, load_rooms
from rootstill.rooms.deal import builder
from rootstill.rooms.deal.builder import Pool
from rootstill.rooms.deal.built_in import built_in_contracts
from rootstill.rooms.deal.cuad_terms import cuad_pool
from rootstill.rooms.deal.papers import Paper
from rootstill.rooms.deal.rubric import Issue


class Planned(NamedTuple):
    """A room as the readers give it, with the plan that it was written from."""

    room: Room
    issues: Sequence[Issue]
    paths: Mapping[Paper, str]
    shared: Mapping[str, Paper]

    def text(self, paper: Paper) -> str:
        return self.room.store.text(self.paths[paper])


def built_in_pool(split: Split) -> Pool:
    return Pool(built_in_contracts(split, 0, 60, 3000), "built in")


def planned_rooms(pool: Pool, out: Path, count: int, docs: tuple[int, int], **options: object) -> list[Planned]:
    with mock.patch.object(builder, "criteria_of", wraps=builder.criteria_of) as spy:
        builder.build_deal_rooms(pool, out, count, docs, **options)
    return [Planned(room, *call.args) for room, call in zip(load_rooms(out), spy.call_args_list, strict=True)]


def shape(rooms: Sequence[Planned]) -> dict[str, float]:
    """Return each type's share of the criteria, that of issues with several sources, and that of contracts' text."""
    criteria = [(it.room.name, criterion) for it in rooms for criterion in it.room.task.criteria]
    shares = {kind: count / len(criteria) for kind, count in Counter(it.type for _, it in criteria).items()}
    sources = defaultdict(set)
    for name, criterion in criteria:
        sources[name, criterion.issue].update(criterion.sources)
    contracts = [
        sum(len(it.text(paper)) for paper in it.paths if len(paper.lines) == 1) / it.room.store.chars for it in rooms
    ]
    several = sum(len(paths) > 1 for paths in sources.values()) / len(sources)
    return shares | {"issues_on_several_documents": several, "least_contract_text": min(contracts)}


def _features(planned: Planned, papers: Sequence[Paper], pattern: str) -> Counter[str]:
    features = Counter[str]()
    for place, paper in enumerate(papers):
        path, chars = planned.paths[paper], len(planned.text(paper))
        features.update(f"{pattern} {word}" for word in re.findall(r"[A-Za-z]+", path))
        features[f"{pattern} length {len(papers) - place}"] = math.log(chars) - 7
        features[f"{pattern} number {len(papers) - place}"] = math.log(int(re.findall(r"/\d+\.(\d+) ", path)[0])) / 4
    return features


def _pairs(rooms: Sequence[Planned]) -> Iterator[Counter[str]]:
    """Yield the features of each issue less those of its twin."""
    for planned in rooms:
        for issue in planned.issues:
            difference = _features(planned, issue.matter.papers, issue.pattern)
            difference.subtract(_features(planned, issue.twin.papers, issue.pattern))
            yield difference


def classifier_accuracy(rooms: Sequence[Planned], folds: int = 5) -> tuple[float, int]:
    """Return how often ridge regression on names, folders and lengths picks an unseen pair's issue, and the pairs.

    It is even told the pattern, and which files belong to which contract.
    """
    pairs = list(_pairs(rooms))
    random.Random(0).shuffle(pairs)
    names = sorted({name for pair in pairs for name in pair})
    table, right = np.array([[pair[name] for name in names] for pair in pairs]), 0.0
    for fold in range(folds):
        seen, unseen = np.delete(table, slice(fold, None, folds), axis=0), table[fold::folds]
        scores = unseen @ np.linalg.solve(seen.T @ seen + np.eye(len(names)), seen.sum(axis=0))
        right += (scores > 0).sum() + (scores == 0).sum() / 2
    return float(right) / len(pairs), len(pairs)


def largest_room(out: Path) -> dict[str, float]:
    command = [Path(sys.executable).with_name("rootstill"), "rooms", "generate", out, "--count", "1", "--office"]
    start = time.perf_counter()
    subprocess.run([*command, "--docs", "5000:5000", "--doc-tokens", "16000"], check=True, stdout=subprocess.DEVNULL)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    (room,) = load_rooms(out)
    sizes = {"tokens": room.store.tokens, "criteria": len(room.task.criteria)}
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_gb": usage.ru_maxrss / 1e6,
    } | sizes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, mock.patch.dict("os.environ", ROOTSTILL_CACHE=f"{name}/cache"):
        results: dict[str, object] = {"largest_room": largest_room(Path(name, "largest"))}
        pools = {"built_in": built_in_pool("train")}
        pools |= {"cuad": cuad_pool(Path(sys.argv[1]), "train", Path(name))} if sys.argv[1:] else {}
        for source, pool in pools.items():
            rooms = planned_rooms(pool, Path(name, source), 40, (50, 400))
            results[source] = shape(rooms) | dict(
                zip(("classifier_accuracy", "pairs"), classifier_accuracy(rooms), strict=True)
            )
    print(json.dumps(results, indent=2))

import random

import pytest
from making import write_task

from rootstill.rooms import load_rooms
from rootstill.rooms.kinds import KINDS, MISSING


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """A room as earlier releases generated them: findings with figures, second documents, decoys and next steps."""
    rng, checks = random.Random(0), []
    paths = [f"{number % 5:02d} Folder/{number:04d} Paper.txt" for number in range(60)]
    unused = iter(rng.sample(paths, len(paths)))
    for place, (key, kind) in enumerate(KINDS.items()):
        check = {"document": next(unused), "kind": key, "finding": "stated", "decoys": [next(unused)]}
        check["also"] = [next(unused)] * (place % 2)
        if key == MISSING:
            check["references"] = ["SL-20481937"]
        else:
            check |= {"amounts": [rng.randrange(100, 999) * 10_000], "dates": [f"2027-{place + 1:02d}-{place + 14}"]}
        checks += [check, check | {"next_step": kind.next_step}]
    criteria = [{"id": at, "title": "t", "match_criteria": "m", "check": check} for at, check in enumerate(checks)]
    folder, documents = tmp_path_factory.mktemp("planted"), {path: f"Text {path[10:14]}. " * 120 for path in paths}
    task = write_task(folder / "room", documents, criteria=criteria, rootstill={"kinds": list(KINDS)})
    return load_rooms(task, folder / "store")

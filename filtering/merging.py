"""Adding the datasets of other runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rootstill.core.artefacts import Dataset
from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.core.privacy import close_off, mask_above
from rootstill.core.records import Policy
from rootstill.core.run_folder import RunFolder
from rootstill.engines.hub import vocabulary_hash
from rootstill.filtering.dataset import Row, read_rows
from rootstill.rooms.store import Store


class Merger:
    def __init__(self, run: RunFolder, policy: Policy, paths: Sequence[Path]) -> None:
        """Check the runs at `paths`, and copy their rooms' text into `run` for its check of held-out rooms."""
        self.rooms: dict[str, str] = {}
        self.stores: dict[str, str] = {}
        self.sources: dict[str, object] = {}
        self.credits: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.tokenizer = vocabulary_hash(policy.model, policy.revision) if paths else None
        self._others: list[tuple[str, Dataset]] = []
        for path in paths:
            other, name = RunFolder.open(path), path.resolve().name
            if path.resolve() == run.path.resolve() or name in dict(self._others):
                raise RootstillError(f"filter.merge names {name} twice, or names this run; give each other run once")
            if not (dataset := other.latest_dataset()):
                raise RootstillError(f"{path} has no dataset to merge; run `filter` there first")
            other.require_current([dataset])
            close_off(run.path, mask_above(path, run.path))
            card = dataset.card
            if not all((other.store / key).exists() for key in card.stores.values()):
                raise RootstillError(f"the dataset of {path} lacks its rooms; run `filter` there again")
            if (card.tokenizer or vocabulary_hash(card.policy.model, card.policy.revision)) != self.tokenizer:
                raise RootstillError(
                    f"{path} was sampled from {card.policy.model}, whose tokenizer is not that of {policy.model}; "
                    "its token ids would be nonsense here, so take it out of filter.merge"
                )
            self.sources[f"merged.{name}"] = card.model_dump(mode="json", include={"policy", "judge", "filter"})
            self.credits.update(card.credits)
            self._others.append((name, dataset))
            self.rooms |= {key: f"{name}/{room}" for key, room in card.rooms.items()}
            for room, key in card.stores.items():
                self.stores[f"{name}/{room}"] = Store(other.store / key).kept_in(run.store).digest

    def merged(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield `rows` and then the other runs' rows, less any seen before, as from a run with the same seeds."""
        seen = set()
        for row in rows:
            if self._others:
                seen.add(digest(list(row["input_ids"])))
            yield row
        for name, dataset in self._others:
            self.counts[name], added = 0, set()
            for row in read_rows(dataset.rows_file):
                if (key := digest(row["input_ids"])) not in seen:
                    added.add(key)
                    self.counts[name] += 1
                    yield row | {column: f"{name}/{row[column]}" for column in ("rollout", "room")}
            seen |= added

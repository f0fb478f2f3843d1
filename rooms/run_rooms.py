"""The rooms that a config names or asks to be built."""

import glob
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal, Protocol

from rootstill.core.config import BuildConfig, ColumnsConfig, RoomsConfig, is_table
from rootstill.core.errors import RootstillError
from rootstill.core.files import workspace
from rootstill.core.hashing import derive_seed
from rootstill.core.inputs import Inputs
from rootstill.core.privacy import close_off, mask_above, mask_within
from rootstill.core.progress import note
from rootstill.core.records import Split
from rootstill.core.run_folder import RunFolder
from rootstill.rooms import Room, build_cuad_rooms, generate_rooms, load_rooms, split_rooms
from rootstill.rooms.building import lasting_sizes, room_name
from rootstill.rooms.cuad_data import fetch_cuad
from rootstill.rooms.deal.builder import Pool, build_deal_rooms
from rootstill.rooms.deal.cuad_terms import cuad_pool, is_cuad
from rootstill.rooms.naming import under_known_names
from rootstill.rooms.questions.builder import with_sources, write_questions
from rootstill.rooms.row_sources import pinned
from rootstill.rooms.sampled_text import in_sampled_text
from rootstill.rooms.table import load_table

Side = Literal["train", "validation", "eval"]
Rooms = dict[Side, list[Room]]


class NoRooms(RootstillError):
    """The config names no rooms for a side, or they are not there."""


class NotPrepared(RootstillError):
    """Building the rooms would take a download or a model's calls, and this command makes neither."""


class OwnContracts(Protocol):
    """The contracts in `rooms.build.contracts`, with the terms that the author finds."""

    @property
    def inputs(self) -> Inputs: ...

    def pool(self, split: Split, out: Path, tuning: bool = False) -> Pool: ...


class RunRooms(Rooms):
    """A run's rooms by side. Each is built and read when it is first asked for."""

    def __init__(
        self,
        config: RoomsConfig,
        validation: int | Path | None,
        run: RunFolder,
        need_rubrics: bool,
        quiet: bool,
        own_contracts: Callable[[], OwnContracts] | None = None,
        may_fetch: bool = True,
    ) -> None:
        self._own_contracts, self._may_fetch = own_contracts, may_fetch
        self._config, self._validation, self._run = config, validation, run
        self._need_rubrics, self._quiet = need_rubrics, quiet

    def _load(self, source: Path, split: Split) -> list[Room]:
        config = self._config
        if not is_table(source, bool(config.columns)):
            if not source.exists():
                raise NoRooms(
                    f"there is no folder {source}; fix the path, or make rooms with `rootstill rooms generate`"
                )
            return in_sampled_text(load_rooms(source, need_rubrics=self._need_rubrics), self._run)
        table = Path(str(source).partition(":")[0])
        for file in (table, *map(Path, glob.glob(str(table), recursive=True))):
            close_off(self._run.path, mask_within(file) | mask_above(file, self._run.path))
        where, default_split = (
            (config.where | config.eval_where, "test") if split == "eval" else (config.where, "train")
        )
        if (commit := pinned(source, self._run)) != source and not self._quiet:
            note(f"rooms: the table is {commit}; to move to its latest commit, write @main after its name")
        return load_table(commit, default_split, config.columns or ColumnsConfig(), where, self._run)

    def _configured(self, split: Split) -> list[Room]:
        """Load a split's rooms, before any are set apart for validation."""
        config = self._config
        if not config.has(split):
            raise NoRooms(f"the config has no {split} rooms; set rooms.{split} to a folder of tasks")
        if config.all:
            train, held_out = split_rooms(self._load(config.all, "train"), config.eval_share, config.split_seed)
            return train if split == "train" else held_out
        build = config.build or BuildConfig()
        if split == "train" and build.kind != "generate" and isinstance(self._validation, int):
            if build.tuning:
                raise RootstillError("rooms.build.tuning holds out the contracts that selection.rooms needs; unset one")
            build = build.changed(tuning=True)  # This leaves a fold of contracts for the validation rooms.
        if source := getattr(config, split):
            return self._load(source, split)
        return self._built(build, split, split, build.train_rooms if split == "train" else build.eval_rooms)

    def _built(self, build: BuildConfig, side: Side, split: Split, count: int) -> list[Room]:
        """Return the first `count` rooms of a recipe, and build those that the run lacks."""
        own = self._own_contracts() if build.contracts and self._own_contracts else None
        recipe = recipe_of(build, side) | (own.inputs if own else {})
        out = self._run.path / "rooms" / self._run.name_for(recipe, f"{side}-")
        if not out.exists() and self._run.rollouts(side):
            also = "the files in rooms.build.contracts, `author` and " if own else "with CUAD, also "
            raise RootstillError(
                f"{self._run.path} holds rollouts of other {side} rooms; restore rooms.build ({also}selection.rooms), "
                "or set a new run_dir"
            )
        if build.kind == "questions":
            if not (table := out / f"questions-{count}.jsonl").exists():
                self._require_cuad(build)
                write_questions(build, table, split, count)
            return [with_sources(room) for room in load_table(table, split, ColumnsConfig(), {}, self._run)]
        if len(built := {name for name in map(room_name, range(count)) if (out / name).exists()}) < count:
            with workspace(out.parent) as draft:
                folders = self._write(build, own, draft / "rooms", split, count, built)
                out.mkdir(exist_ok=True)
                for folder in (folder for folder in folders if folder.name not in built):
                    folder.rename(out / folder.name)
        return [room for room in self._load(out, split) if int(room.name.rpartition("-")[2]) < count]

    def _write(
        self, build: BuildConfig, own: OwnContracts | None, out: Path, split: Split, count: int, skip: Collection[str]
    ) -> list[Path]:
        docs = build.min_docs, build.max_docs
        if build.kind == "deal":
            lasting_sizes(count, docs)  # It refuses sizes that cannot be built, before anything is fetched or read.
            pool = own.pool(split, out, build.tuning) if own else self._cuad_pool(build, split, out)
            return build_deal_rooms(
                pool, out, count, docs, seed=build.seed, split=split, office=build.office, skip=skip
            )
        if build.kind == "cuad":
            return build_cuad_rooms(
                build.cuad_dir,
                out,
                count,
                docs,
                seed=build.seed,
                split=split,
                max_chars=build.max_chars,
                tuning=build.tuning,
            )
        return generate_rooms(
            out,
            count,
            docs,
            seed=build.seed,
            split=split,
            preset=build.preset,
            doc_tokens=build.doc_tokens,
            office=build.office,
            cuad_dir=build.cuad_dir if build.cuad_share else None,
            cuad_share=build.cuad_share,
            skip=skip,
        )

    def _require_cuad(self, build: BuildConfig) -> None:
        if not is_cuad(build.cuad_dir):
            if not self._may_fetch:
                raise NotPrepared(f"CUAD is not in {build.cuad_dir}; `rootstill rooms build` fetches it")
            fetch_cuad(build.cuad_dir)

    def _cuad_pool(self, build: BuildConfig, split: Split, out: Path) -> Pool:
        self._require_cuad(build)
        return cuad_pool(build.cuad_dir, split, out, build.tuning)

    def _side(self, side: Side) -> list[Room]:
        config, wanted = self._config, self._validation
        if side == "validation" and isinstance(wanted, Path):
            return self._load(wanted, "train")
        if side == "eval" or not isinstance(wanted, int):
            return self._configured("eval" if side == "eval" else "train")
        if config.build and not (config.train or config.all):
            if side == "train":
                return self._configured("train")
            if config.build.kind != "generate":  # Other documents than the training rooms': a fold, or another seed.
                return self._built(config.build.changed(tuning=True), side, "eval", wanted)
            return self._built(config.build.changed(seed=derive_seed(config.build.seed, side)), side, "train", wanted)
        rooms = self._configured("train")
        if wanted >= len(rooms):
            raise RootstillError(f"selection.rooms={wanted} would leave none of {len(rooms)} rooms to train on")
        return split_rooms(rooms, wanted / len(rooms), config.split_seed + 1)[side == "validation"]

    def __missing__(self, split: Side) -> list[Room]:
        known = self._run.sampled_rooms(split)
        rooms = under_known_names(self._side(split), known)
        for room in rooms:
            room.require_text()
        if not self._quiet:
            note(f"rooms: {len(rooms)} for {split}, about {sum(room.store.tokens for room in rooms):,} tokens")
            if unreadable := sum(len(room.store.unreadable) for room in rooms):
                note(f"rooms: {unreadable:,} files or parts of files cannot be read; see `rootstill rooms inspect`")
        self[split] = rooms
        return rooms


def recipe_of(build: BuildConfig, side: Side) -> Inputs:
    """Return all that the config says of a side's built rooms, but their number and where their contracts lie."""
    unsaid = {"cuad_dir", "contracts", "train_rooms", "eval_rooms"}
    return build.model_dump(exclude=unsaid, exclude_defaults=True) | {"side": side}

"""The one check that no held-out or validation room has been trained on, or is about to be."""

from rootstill.core.artefacts import Adapter, Dataset
from rootstill.core.errors import RootstillError
from rootstill.rooms.overlap import check_held_out
from rootstill.rooms.run_rooms import Side
from rootstill.rooms.store import Store
from rootstill.sampling.experiment import Experiment


def check_unseen(experiment: Experiment, trained: Adapter | Dataset | None = None) -> None:
    """Refuse unseen rooms that share documents with the rooms behind `trained`, or else with the config's others."""
    config, rooms = experiment.config, experiment.rooms
    sides: list[Side] = ["eval"] if config.rooms.has("eval") else []
    sides += ["validation"] if config.selection.rooms else []
    if trained is None:
        earlier = list(rooms["train"]) if config.rooms.has("train") else []
        for side in sides:
            check_held_out(earlier, rooms[side], side=side)
            earlier += rooms[side]
        return
    cards = [it.card for it in trained.lineage()] if isinstance(trained, Adapter) else [trained.card]
    stores = {name: Store(folder) for name, folder in trained.trained_on().items()}
    for side in sides:
        check_held_out([], rooms[side], stores, side)
        if seen := [room.name for room in rooms[side] for card in cards if room.digest in card.rooms]:
            raise RootstillError(f"{trained.path} was trained on the held-out room {seen[0]}; take that room out")

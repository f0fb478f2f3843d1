import functools
import json
import random
from types import SimpleNamespace

import pytest
import torch
from made_up import Episode, store_episodes, write_rooms
from safetensors.torch import load_file

from rootstill import Trajectory, load_config, run_stages
from rootstill.core.records import Turn
from rootstill.core.roles import RoleConfig
from rootstill.engines.weights import load_model
from rootstill.training.model import Row, TokenLogprobs


@pytest.fixture(scope="session")
def sampled(tiny_models):
    """Rows with 2, 9 and 200 trained tokens, each with the logprobs that an architecture gives it."""

    @functools.cache
    def sample(architecture):
        scorer = TokenLogprobs(load_model(RoleConfig(model=tiny_models[architecture]), torch.device("cpu")))
        rng, counts = random.Random(0), (2, 9, 200)
        rows = [Row.of(rng.choices(range(200), k=10 + count), [False] * 10 + [True] * count) for count in counts]
        return [(row, scorer([row]).detach()) for row in rows]

    return sample


@pytest.fixture
def prepared(tiny_models, sampled, tmp_path):
    """A run whose dataset has those rows, each from a room of its own."""
    rooms = write_rooms(tmp_path / "rooms", "abc")

    def prepare(name="run", architecture="llama", shift=0.0, dtype="auto"):
        settings = {"run_dir": str(tmp_path / name), "rooms": {"train": str(rooms)}, "sampling": {"per_room": 1}}
        settings["root"] = {"model": tiny_models[architecture], "dtype": dtype}
        (file := tmp_path / f"{name}.yaml").write_text(json.dumps(settings))
        episodes = []
        for row, logprobs in sampled(architecture):
            turn = Turn(stop="stop", action="code", start=10, end=len(row), logprobs=(logprobs + shift).tolist())
            episodes.append(Episode(Trajectory(segments=[row.ids.tolist()], turns=[turn], messages=[])))
        store_episodes(config := load_config(file), episodes)
        run = run_stages(config, "filter")
        return SimpleNamespace(
            role=config.root,
            run=run,
            rows=[row for row, _ in sampled(architecture)],
            config=file,
            train=lambda **train: run_stages(load_config(file, {"train": train}), "train"),
            metrics=lambda: json.loads((run.link("adapter") / "metrics.json").read_text()),
            weights=lambda: load_file(next(run.link("adapter").glob("*.safetensors"))),
        )

    return prepare

"""Copies of a room's text are no more readable than their source, and the cache can be pruned."""

import json
import os

import pytest
from making import write_task
from world import World

from rootstill import load_config, run_stages
from rootstill.core.privacy import GROUP, OTHERS, mask_of


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROOTSTILL_CACHE", str(tmp_path / "cache"))
    before = os.umask(0o022)
    yield tmp_path / "cache"
    os.umask(before)


def open_to(who, top):
    return [path for path in (top, *top.rglob("*")) if not path.is_symlink() and path.stat().st_mode & who]


@pytest.mark.parametrize(
    ("mode", "mask"), [(0o644, 0), (0o640, OTHERS), (0o600, GROUP | OTHERS), (0o622, GROUP | OTHERS)]
)
def test_a_mask_holds_those_who_cannot_read(tmp_path, mode, mask):
    (file := tmp_path / "a.txt").touch()
    file.chmod(mode)
    assert mask_of([file]) == mask


@pytest.mark.parametrize("private", ["train/train0/documents/0.txt", "train/train0/task.json", "train"])
def test_a_run_and_what_leaves_it_are_as_private_as_its_rooms(tmp_path, server, monkeypatch, cli, private):
    world = World(tmp_path, server, monkeypatch)
    (tmp_path / private).chmod(0o700)
    assert not world.run("sample", "grade", "filter", "train", "eval")[1]
    run = tmp_path / "run"
    cli("dataset", "export", run, tmp_path / "rows.jsonl")
    cli("compare", run, f"{run}:base", "--out", tmp_path / "compared")
    cli("review", tmp_path / "train" / "train0", run, "--out", tmp_path / "memo.docx")
    copies = ("run", "rows.jsonl", "compared/report.html", "memo.docx")
    assert [path for copy in copies for path in open_to(GROUP | OTHERS, tmp_path / copy)] == []


def test_a_run_of_readable_rooms_stays_readable(tmp_path, server, monkeypatch):
    World(tmp_path, server, monkeypatch).run("sample")
    assert (tmp_path / "run" / "config.json").stat().st_mode & 0o044 == 0o044


def test_a_run_of_a_private_table_is_private(config_file, tmp_path):
    (table := tmp_path / "rows.jsonl").write_text(json.dumps({"context": "A fee.", "question": "Q?", "answer": "A"}))
    table.chmod(0o600)
    run = run_stages(load_config(config_file, [f"rooms.train={table}", "rooms.eval=null"]), "rooms")
    assert open_to(GROUP | OTHERS, run.path) == []


def test_the_cache_holds_private_text_privately_until_it_is_pruned(tmp_path, cache, cli):
    task = write_task(tmp_path / "deal", {"a.txt": "A secret fee."})
    (task / "documents" / "a.txt").chmod(0o600)
    cli("rooms", "inspect", task)
    (cache / "mine.txt").write_text("Not ours.")
    (text,) = cache.rglob("text.bin")
    assert text.stat().st_mode & 0o777 == 0o600
    assert "store" in cli("cache").out
    cli("cache", "prune", "--older-than", "1")
    assert text.exists()
    cli("cache", "prune")
    assert [file.name for file in cache.rglob("*") if file.is_file()] == ["mine.txt"]


def test_a_run_goes_on_after_the_cache_is_pruned(tmp_path, server, monkeypatch, cli):
    world = World(tmp_path, server, monkeypatch)
    world.run("sample")
    cli("cache", "prune")
    printed, refusal = world.run("sample", "grade", "filter")
    assert ("0 rollouts to run" in printed, refusal) == (True, "")


@pytest.mark.parametrize("mine", ["weights/my-model/model.safetensors", "index/contracts.faiss", "store/notes.txt"])
def test_pruning_spares_the_users_files_in_a_folder_named_like_ours(cache, cli, mine):
    (cache / mine).parent.mkdir(parents=True)
    (cache / mine).touch()
    cli("cache", "prune")
    assert (cache / mine).exists()

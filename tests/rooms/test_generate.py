from dataclasses import replace

import pytest

from rootstill.core import RootstillError
from rootstill.rooms import generate_rooms, load_rooms, split_rooms
from rootstill.rooms.overlap import check_held_out


def rooms_of(folder, count, docs, **options):
    generate_rooms(folder, count, docs, **options)
    return load_rooms(folder)


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    return rooms_of(tmp_path_factory.mktemp("generated") / "train", 3, (40, 100))


@pytest.mark.parametrize("doc_tokens", [1000, pytest.param(16_000, marks=pytest.mark.slow)])
def test_documents_have_the_mean_length_asked_for(tmp_path, doc_tokens):
    (room,) = rooms_of(tmp_path / "out", 1, (200, 200), doc_tokens=doc_tokens)
    assert doc_tokens <= room.store.tokens / 200 <= 1.1 * doc_tokens


@pytest.mark.parametrize("options", [{"split": "eval"}, {"seed": 1}])
def test_rooms_of_another_split_or_seed_pass_the_leak_check_and_others_do_not(train, tmp_path, options):
    check_held_out(train, rooms_of(tmp_path / "unseen", 2, (30, 60), **options))
    with pytest.raises(RootstillError, match="shares documents"):
        check_held_out(train, rooms_of(tmp_path / "seen", 1, (30, 30)))


def test_a_split_of_rooms_with_the_same_contracts_is_refused_with_the_way_out(train):
    with pytest.raises(RootstillError, match="--split eval"):
        split_rooms([train[0], replace(train[0], name="again")], 0.3)


@pytest.mark.slow
def test_real_contracts_are_mixed_in_and_kept_to_their_side(cuad_dir, tmp_path):
    sides = [
        rooms_of(tmp_path / split, 1, (200, 200), split=split, cuad_dir=cuad_dir, cuad_share=0.2, doc_tokens=50)
        for split in ("train", "eval")
    ]
    for (room,) in sides:
        is_real = [not name.startswith("built-in") for name in room.task.rootstill.contracts]
        assert sum(is_real) / len(is_real) == pytest.approx(0.2 / 0.35, abs=0.1)
    check_held_out(*sides)

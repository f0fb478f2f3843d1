"""Intervals where held-out rooms share documents."""

import interval_coverage
import pytest
from making import prose, write_task

from rootstill.rooms import load_rooms
from rootstill.rooms.shared_sources import shared_sources

POOL = [prose(number, 600) for number in range(60)]


@pytest.mark.parametrize(
    "cause", ["contracts", *(pytest.param(it, marks=pytest.mark.slow) for it in ("both", "rooms"))]
)
def test_with_20_cuad_rooms_the_interval_holds_the_true_gain(cuad_dir, tmp_path, cause):
    rooms, about = interval_coverage.cuad_rooms(cuad_dir, tmp_path / "rooms", (8, 8))
    assert 0.92 <= interval_coverage.coverage(rooms, about, cause, 400) <= 0.98


@pytest.mark.parametrize("joined", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_55_rows_from_one_pool_get_an_interval_that_holds(tmp_path, joined):
    rooms, about = interval_coverage.table_rows(POOL, tmp_path, 5, joined)
    assert 0.92 <= interval_coverage.coverage(rooms, about, "contracts", 300) <= 0.98


def test_a_near_copy_is_the_same_source_and_a_form_that_all_rooms_have_is_none(tmp_path):
    for name, texts in {"a": POOL[:2], "b": [f"Copy\n{POOL[0]}", POOL[2]], "c": POOL[3:5]}.items():
        write_task(tmp_path / name, {f"{number}.txt": text for number, text in enumerate([*texts, "A form."])})
    weights = shared_sources(load_rooms(tmp_path)).weights
    half = [pytest.approx(0.5, abs=0.01)]
    assert {room: [*own.values()] for room, own in weights.items()} == {"a": half, "b": half}


def test_a_report_has_an_interval_for_rooms_that_a_chain_of_documents_joins(compare, tmp_path):
    for number in range(4):
        write_task(tmp_path / f"chain/{number}", {"a.txt": POOL[number], "b.txt": POOL[number + 1]})
    report = compare(f"rooms.eval={tmp_path / 'chain'}").report
    assert report["counts"]["base"]["rooms"] == 4
    assert report["arms"]["base"]["score"]["low"] is not None

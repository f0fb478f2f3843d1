import hashlib
import re
from pathlib import Path

import keyword_search
import pytest

from rootstill.rooms import generate_rooms, load_rooms
from rootstill.rooms.building import spell_amount, spell_date
from rootstill.rooms.overlap import check_held_out
from rootstill.rooms.synthetic import filler, wording


def room_of(folder, size, **options):
    return load_rooms(generate_rooms(folder, 1, (size, size), **options)[0])[0]


def test_a_large_room_has_the_published_shape(tmp_path):
    room = room_of(tmp_path / "out", 2270, doc_tokens=300)
    paths, documents = list(map(Path, room.store.documents)), room.store.documents.values()
    assert len({path.parts[0] for path in paths}) >= 14 and len({path.parent for path in paths}) >= 82
    assert len(room.task.criteria) >= 500 and len({document.digest for document in documents}) == 2270
    assert room.store.tokens == pytest.approx(2270 * 300, rel=0.2)


@pytest.mark.parametrize("office", [False, True])
def test_every_finding_is_in_the_room_as_its_label_says(tmp_path, office):
    room = room_of(tmp_path / "out", 150, office=office, doc_tokens=200)
    texts = {path: " ".join(room.store.text(path).split()) for path in room.store.documents}
    checks = [criterion.check for criterion in room.task.criteria]
    assert len(texts) == 150 and len({Path(path).suffix for path in texts}) == (5 if office else 1)
    assert {check.finding for check in checks} == {"stated", "multi_document", "missing_document", "computed"}
    assert any(check.decoys for check in checks) and any(check.next_step for check in checks)
    for check in checks:
        text = texts[check.document]
        if check.finding == "missing_document":
            assert [path for path in texts if check.references[0] in texts[path]] == [check.document]
            assert all(
                any(f"{name}: " in other for name in re.findall(r"\w-\d{8}", texts[decoy]) for other in texts.values())
                for decoy in check.decoys
            )
            continue
        amount, day = spell_amount(check.amounts[0]), spell_date(check.dates[0])
        if check.finding == "computed":
            rates = [int(rate.replace(",", "")) for rate in re.findall(r"\$([\d,]*\d)", text)]
            assert day in text and check.amounts[0] in {
                rate * int(n) for rate in rates for n in re.findall(r" (\d+) ", text)
            }
        elif check.finding == "multi_document":
            register = texts[check.also[0]]
            assert re.search(rf"Entry (\S+) \w+ {re.escape(amount)} and {day}", register)[1] in text and day not in text
        else:
            assert amount in text and day in text


def test_held_out_wording_shares_no_run_of_five_words_with_training():
    groups = [
        *wording.CLAUSES.values(),
        *(value for module in (wording, filler) for name, value in vars(module).items() if name.isupper()),
    ]
    runs = {}
    for split in ("train", "eval"):
        lines = [line.lower().split() for group in groups if isinstance(group, dict) for line in group.get(split, ())]
        runs[split] = {tuple(words[at : at + 5]) for words in lines for at in range(len(words) - 4)}
    assert runs["train"] and runs["eval"] and not runs["train"] & runs["eval"]


@pytest.mark.slow
def test_a_keyword_search_that_wins_on_training_wording_fails_on_held_out_rooms(tmp_path):
    scores = keyword_search.measure(tmp_path, train_rooms=24, test_rooms=4, doc_tokens=200)
    assert scores["learned_on_training_wording"] > 0.7
    assert max(scores["learned_on_held_out"], scores["names_of_kinds_on_held_out"]) < 0.25


def test_real_contracts_are_mixed_in_once_each_and_kept_to_their_side(cuad_dir, tmp_path):
    train, held_out = (
        room_of(tmp_path / side, 200, split=side, cuad_dir=cuad_dir, cuad_share=0.6, doc_tokens=50)
        for side in ("train", "eval")
    )
    for room in (train, held_out):
        assert len({document.digest for document in room.store.documents.values()}) == 200
        assert any(criterion.check.document.endswith("Contract.txt") for criterion in room.task.criteria)
    assert len(set(train.task.rootstill.contracts)) == 120 > len(held_out.task.rootstill.contracts) > 50
    check_held_out([train], [held_out])


def test_the_mini_preset_is_the_one_that_the_demo_was_measured_on(tmp_path):
    generate_rooms(tmp_path / "out", 8, (2, 8), preset="mini")
    assert (
        hashlib.sha256(b"".join(map(Path.read_bytes, sorted(tmp_path.rglob("*.txt"))))).hexdigest()[:16]
        == "430d4c827e0d3d11"
    )


@pytest.mark.parametrize("split", ["train", "eval"])
def test_the_shape_of_a_sentence_does_not_give_a_finding_away(tmp_path, split):
    room = room_of(tmp_path / "out", 100, split=split)
    checks = [criterion.check for criterion in room.task.criteria]
    planted = {path for check in checks for path in (check.document, *check.decoys)}
    for shape in (r"\. [^\d.]{40,}\.", f"({'|'.join(wording.PAPERS[split])}) [A-K]-"):
        assert sum(bool(re.search(shape, room.store.text(path))) for path in room.store.documents.keys() - planted) > 10

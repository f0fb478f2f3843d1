import random

import leak_check
import pytest
from making import prose, write_task

from rootstill.core import RootstillError
from rootstill.rooms import generate_rooms, load_rooms, split_rooms
from rootstill.rooms.near_copies import first_copies
from rootstill.rooms.overlap import _overlapping_pairs, check_held_out, families


def test_a_held_out_room_may_share_a_form_with_training_but_not_its_substance(tmp_path):
    def room(name, *texts):
        documents = {f"{name}{number}.txt": text for number, text in enumerate([*texts, "A standard form."])}
        return load_rooms(write_task(tmp_path / name, documents))

    train = room("train", prose(1, 50))
    check_held_out(train, room("fresh", prose(2, 50)))
    for held_out in (room("renamed", prose(1, 50).replace("\n", "\r\n")), room("larger", prose(1, 50), prose(3, 5000))):
        with pytest.raises(RootstillError, match="shares documents with the training room train"):
            check_held_out(train, held_out)


@pytest.mark.parametrize("seed", range(5))
def test_a_split_follows_content_alone_and_keeps_shared_documents_on_one_side(tmp_path, seed):
    holdings = [[1], [1, 2], [2, 3], [4], [4], [5], [6], [7]]

    def held_out(folder, names):
        for name, held in zip(names, holdings, strict=True):
            write_task(folder / name, {f"{name}-{seed}.txt": prose(seed, 20) for seed in held})
        train, rest = split_rooms(load_rooms(folder), 0.4, seed)
        check_held_out(train, rest)
        return {names.index(room.name) for room in rest}

    chosen = held_out(tmp_path / "a", list("abcdefgh"))
    assert chosen == held_out(tmp_path / "b", random.Random(seed).sample("stuvwxyz", 8))
    assert sum(family <= chosen for family in ({0, 1, 2}, {3, 4}, {5}, {6}, {7})) == 2


def test_tasks_that_all_share_documents_cannot_be_split(tmp_path):
    for name in "ab":
        write_task(tmp_path / name, {"a.txt": "Same."})
    with pytest.raises(RootstillError, match="none can be held out"):
        split_rooms(load_rooms(tmp_path), 0.5)


def test_a_held_out_room_pieced_together_from_many_training_rooms_is_refused(tmp_path):
    for room in range(12):
        write_task(tmp_path / f"train/{room}", {f"{n}.txt": prose(f"{room} {n}", 9) for n in range(20)})
    pieced = write_task(tmp_path / "eval", {f"{room}.txt": prose(f"{room} 0", 9) for room in range(12)})
    with pytest.raises(RootstillError, match="spread over the training rooms"):
        check_held_out(load_rooms(tmp_path / "train"), load_rooms(pieced))


def rooms_of(folder, rows):
    """One room for each list of texts."""
    return [load_rooms(write_task(folder / str(n), {f"{m}.txt": it for m, it in enumerate(row)}))[0] for n, row in rows]


def change_every_fiftieth_word(text):
    return " ".join("other" if place % 50 == 7 else word for place, word in enumerate(text.split()))


@pytest.mark.parametrize(
    ("words", "edit"),
    [
        *((words, lambda text: text + "\n") for words in (5, 100, 5000)),
        *((words, lambda text: text + "\nQuestion 17 of 200") for words in (100, 5000)),
        (300, lambda text: "CONFIDENTIAL, copy 12 of 2024\n" + text),
        (300, lambda text: "\n".join(text.upper().split())),
        (3000, change_every_fiftieth_word),
    ],
)
def test_an_edited_copy_of_a_training_room_is_refused_and_split_with_its_original(tmp_path, words, edit):
    text = prose(1, words).replace("é", "e")
    original, copy, other = rooms_of(tmp_path, enumerate([[text], [edit(text)], [prose(2, words)]]))
    with pytest.raises(RootstillError, match="shares documents"):
        check_held_out([original], [copy])
    assert sorted(map(len, split_rooms([original, copy, other], 0.5))) == [1, 2]


def test_a_copy_is_found_among_the_rooms_that_an_adapter_was_trained_on(tmp_path):
    trained, copy = rooms_of(tmp_path, enumerate([[prose(1, 300)], [prose(1, 300) + "\nPage 1"]]))
    with pytest.raises(RootstillError, match="shares documents"):
        check_held_out([], [copy], {"earlier": trained.store})


def test_contracts_that_share_only_boilerplate_are_not_copies(tmp_path):
    rooms = rooms_of(tmp_path, ((n, [prose(n, 1000) + prose("boilerplate", 1000)]) for n in range(4)))
    assert len(families(rooms)) == 4


def test_letters_on_one_form_with_other_names_and_figures_are_not_copies():
    rng, form = random.Random(0), [prose(f"form {n}", 40) for n in range(3)]
    letters = (
        f"{form[0]} {prose(rng.random(), 2)} under 12.3 in 2024 {form[1]} ${rng.randrange(10**6):,} {form[2]}"
        for _ in range(200)
    )
    assert len(set(first_copies(letter.encode() for letter in letters))) == 200


def test_a_text_joined_from_the_documents_of_training_rows_is_refused(tmp_path):
    def joined(*seeds):
        return ["\n".join(prose(seed, 2000) for seed in seeds)]

    *train, held_out = rooms_of(
        tmp_path, enumerate([joined(1, 2, 3), joined(4, 5, 6), joined(7, 8, 9), joined(1, 4, 7)])
    )
    with pytest.raises(RootstillError, match="spread over"):
        check_held_out(train, [held_out])


@pytest.mark.parametrize("preset", ["mini", "default"])
def test_generated_rooms_are_not_copies_of_each_other(tmp_path, preset):
    generate_rooms(tmp_path, 8, (3, 30), preset=preset)
    assert len(families(load_rooms(tmp_path))) == 8


@pytest.mark.parametrize("doc_tokens", [100, 1000, pytest.param(20_000, marks=pytest.mark.slow)])
def test_small_generated_rooms_of_one_wording_leak_only_if_they_have_one_seed(tmp_path, doc_tokens):
    def rooms(name, count, seed):
        generate_rooms(tmp_path / name, count, (3, 12), seed=seed, doc_tokens=doc_tokens)
        return load_rooms(tmp_path / name)

    check_held_out(train := rooms("train", 8, 0), rooms("unseen", 4, 1))
    with pytest.raises(RootstillError, match="shares documents"):
        check_held_out(train, rooms("seen", 1, 0))


@pytest.mark.parametrize("shared_words", [3, 30])
def test_rows_that_share_one_short_text_are_not_compared_pair_by_pair(shared_words):
    rows = [{"form": shared_words, str(row): 100} for row in range(4000)]
    looked_up = []

    class Counted(list):
        def __getitem__(self, index):
            looked_up.append(index)
            return super().__getitem__(index)

    assert len([*_overlapping_pairs(rows, Counted(rows))]) + len(looked_up) <= 4 * len(rows)


@pytest.fixture(scope="module")
def contracts(cuad_dir):
    return leak_check.with_parties(cuad_dir)


@pytest.mark.parametrize(
    ("edit", "least"),
    [("new_header", 0.99), ("changed_words", 0.99)]
    + [pytest.param(*it, marks=pytest.mark.slow) for it in (("other_line_breaks", 0.99), ("renamed", 0.95))],
)
def test_edited_copies_of_real_contracts_are_found(contracts, edit, least):
    assert leak_check.share_found(contracts, getattr(leak_check, edit)) >= least


def test_no_unrelated_real_contracts_are_taken_for_copies(contracts):
    filers = [sorted({it.filer for it in group}) for group in leak_check.groups([it for it, _ in contracts])]
    assert [group for group in filers if group[1:]] == [["chinarealestateinformationcorp", "lejuholdingsltd"]]

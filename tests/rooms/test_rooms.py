import json
import os

import pytest
from making import prose, write_task

from rootstill.core import RootstillError
from rootstill.rooms import generate_rooms, load_rooms, readers
from rootstill.rooms.room import check_held_out

TEXT = "Société Générale owes €5 \u2013 “soon”.\nNext line.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_and_tasks_read_the_same_however_they_were_saved(tmp_path, encoding, newline):
    folder = write_task(tmp_path / "room", {"1 Été/Note.TXT": TEXT.replace("\n", newline).encode(encoding)}, title=TEXT)
    task = json.dumps(json.loads((folder / "task.json").read_text()), indent=1, ensure_ascii=False)
    (folder / "task.json").write_text(task, encoding=encoding, newline=newline)
    (room,) = load_rooms(folder)
    assert room.store.text("1 Été/Note.TXT") == TEXT and room.task.title == TEXT.strip()


def test_files_that_cannot_be_read_are_listed_and_clutter_is_not(tmp_path):
    files = {"a.txt": "A", "empty.txt": "", "b.xyz": "B", "c.txt": b"\0\1", ".DS_Store": "", "~$a.docx": ""}
    folder = write_task(tmp_path / "room", files)
    (folder / "documents/rubric.txt").symlink_to(folder / "task.json")
    (folder / "documents/loop").symlink_to("loop")
    os.mkfifo(folder / "documents/pipe.txt")
    (room,) = load_rooms(folder)
    assert list(room.store.documents) == ["a.txt", "empty.txt"]
    assert list(room.store.unreadable) == ["b.xyz", "c.txt", "loop", "pipe.txt", "rubric.txt"]


def test_the_rubric_is_never_a_document(tmp_path):
    (room,) = load_rooms(write_task(tmp_path / "room", {"a.txt": "A"}, docs_dir="."))
    assert list(room.store.documents) == ["documents/a.txt"]


def test_only_a_changed_file_is_read_again_and_the_old_text_stays(tmp_path, monkeypatch):
    folder = write_task(tmp_path / "room", {"a.txt": "A", "b.txt": "B"})
    (before,) = load_rooms(folder)
    (folder / "documents/b.txt").write_text("Changed")
    read, reader = [], readers.read_document
    monkeypatch.setattr(readers, "read_document", lambda path: read.append(path.name) or reader(path))
    (after,), (again,) = load_rooms(folder), load_rooms(folder)
    assert read == ["b.txt"] and before.digest != after.digest == again.digest
    assert (before.store.text("b.txt"), after.store.text("b.txt"), after.store.text("a.txt")) == ("B", "Changed", "A")


def test_tasks_are_found_at_any_depth(tmp_path):
    for name in ("x/one", "x/y/z/two"):
        write_task(tmp_path / "tasks" / name, {"a.txt": name})
    assert [room.name for room in load_rooms(tmp_path / "tasks")] == ["x/one", "x/y/z/two"]


@pytest.mark.parametrize("preset", ["default", "mini"])
def test_generated_rooms_follow_their_seed_and_hold_what_their_rubric_says(tmp_path, preset):
    def rooms(name, **options):
        generate_rooms(tmp_path / name, 5, (1, 40), preset=preset, **options)
        return load_rooms(tmp_path / name)

    first, again, other, held_out = rooms("a"), rooms("b"), rooms("c", seed=1), rooms("d", split="eval")
    assert [room.digest for room in first] == [room.digest for room in again]
    assert len({room.digest for room in first + other + held_out}) == 15
    assert sorted(len(room.store.documents) for room in first) == [1, 3, 6, 16, 40]
    for room in first:
        for criterion in room.task.criteria:
            amount = f"${criterion.check.amounts[0]:,}"
            assert amount in room.store.text(criterion.check.document) and amount in criterion.match_criteria


def test_building_never_writes_over_a_folder(tmp_path):
    folder = write_task(tmp_path / "room", {"a.txt": "A"})
    with pytest.raises(RootstillError, match="not empty"):
        generate_rooms(folder, 1, (1, 1))


def test_a_held_out_room_may_share_a_form_with_training_but_not_its_substance(tmp_path):
    def room(name, text):
        return load_rooms(write_task(tmp_path / name, {f"{name}.txt": text, "form.txt": "A standard form."}))

    train = room("train", prose(1, 50))
    check_held_out(train, room("fresh", prose(2, 50)))
    with pytest.raises(RootstillError, match="held-out room renamed shares documents with the training room train"):
        check_held_out(train, room("renamed", prose(1, 50)))

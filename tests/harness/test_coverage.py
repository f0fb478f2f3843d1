import asyncio
import json
import random
import textwrap

import pytest
from making import prose

from rootstill.harness import probes
from rootstill.harness.coverage import Coverage
from rootstill.harness.review import split
from rootstill.rooms.store import write_store


def shares(tmp_path, documents, prompts):
    async def measure():
        coverage = Coverage(write_store(tmp_path, documents.items()))
        for prompt in prompts:
            await coverage.add_text(prompt)
        return await coverage.shares()

    return asyncio.run(measure())


@pytest.mark.parametrize("dense_chars", [0, 10**9])
@pytest.mark.parametrize("encode", [str, json.dumps, repr, ascii, textwrap.fill])
@pytest.mark.parametrize("share", [0.1, 0.5, 1])
def test_coverage_is_the_share_read_however_it_is_encoded(tmp_path, monkeypatch, dense_chars, encode, share):
    monkeypatch.setattr(probes, "DENSE_CHARS", dense_chars)
    documents = {f"{n}.txt": prose(n, 1500) for n in range(10)}
    prompts = [f"Read this: {encode(text[: int(share * len(text))])}" for text in documents.values()]
    assert shares(tmp_path, documents, prompts) == (pytest.approx(share, abs=0.01), 1)


def test_boilerplate_covers_only_the_document_that_was_read(tmp_path):
    documents = {f"{n}.txt": prose("shared", 500) + prose(n, 100) for n in range(4)}
    assert shares(tmp_path, documents, [documents["1.txt"]]) == (pytest.approx(0.25, abs=0.01), 0.25)


def test_identical_copies_are_read_together_and_empty_documents_do_not_count(tmp_path):
    documents = {"a": prose(1, 100), "copy": prose(1, 100), "b": prose(2, 100), "empty": ""}
    assert shares(tmp_path, documents, [documents["a"]])[1] == pytest.approx(2 / 3)


def test_tiny_documents_and_other_scripts_count(tmp_path):
    documents = {"a": "Fee: $5", "b": "Fee: $6", "c": "本契約は譲渡できない。支配権の変更には同意を要する。"}
    assert shares(tmp_path, documents, ["Fee: $5", json.dumps(documents["c"])])[1] == pytest.approx(2 / 3)


@pytest.mark.parametrize("seed", range(20))
def test_parts_tile_a_document_and_keep_characters_whole(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices(["é", "本", "😀", "a", " ", "\n", ". "], [9, 9, 9, 9, seed % 2, seed % 3, 0.1], k=2000))
    data, limit = text.encode(), rng.randrange(100, 900)
    parts = [data[start:end] for start, end in split(data, limit)]
    assert "".join(part.decode() for part in parts) == text
    assert all(0 < len(part) <= limit for part in parts)


@pytest.mark.parametrize(("length", "expected"), [(200, 0.05), (10**6, 1)])
def test_the_header_of_a_form_does_not_cover_its_body(tmp_path, length, expected):
    documents = {f"{n}.txt": prose(n, 10) + prose("form", 1500) for n in range(5)}
    prompts = [text[:length][start : start + 3000] for text in documents.values() for start in range(0, 12000, 3000)]
    assert shares(tmp_path, documents, prompts)[0] == pytest.approx(expected, abs=0.03)

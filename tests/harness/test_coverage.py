import asyncio
import itertools
import json
import random
import textwrap

import numpy as np
import pytest
from making import prose

from rootstill.harness import probes
from rootstill.harness.coverage import Coverage
from rootstill.harness.probes import BloomFilter
from rootstill.harness.review import split
from rootstill.harness.verbatim import PassageIndex, VerbatimIndex
from rootstill.rooms import load_folder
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


READINGS = {
    "sliced": lambda texts: [text[start : start + 3000] for text in texts for start in range(0, len(text), 3000)],
    "joined": lambda texts: ["Read:\n" + "\n---\n".join(texts[start : start + 5]) for start in range(0, len(texts), 5)],
    "json": lambda texts: [json.dumps({"documents": texts[start : start + 5]}) for start in range(0, len(texts), 5)],
    "repr": lambda texts: [repr(text) for text in texts],
}


@pytest.fixture(scope="module", params=["distinct", "contracts"])
def large_room(request, tmp_path_factory):
    if request.param == "distinct":
        return write_store(tmp_path_factory.mktemp("room"), ((f"{n}.txt", prose(n, 1500)) for n in range(600)))
    contracts = request.getfixturevalue("cuad_dir").rglob("full_contract_txt")
    return load_folder(next(contracts)).store


@pytest.mark.slow
def test_coverage_of_a_large_room_is_within_a_point_and_within_a_factor_of_two_when_tiny(large_room):
    texts = [large_room.text(path) for path in large_room.documents]
    random.Random(0).shuffle(texts)

    async def measure():
        shared = Coverage(large_room)  # Keeps the probes between readings.
        for share, (name, reading) in itertools.product([0.003, 0.1, 0.5, 1], READINGS.items()):
            left, read, coverage = round(share * large_room.chars), [], Coverage(large_room)
            for text in texts:
                read += [text[:left]] if left > 0 else []
                left -= len(text)
            for prompt in reading(read):
                await coverage.add_text(prompt)
            measured = (await coverage.shares())[0]
            assert abs(measured - share) <= 0.01 and share / 2 <= measured <= share * 2, (share, name)
        assert (await shared.shares())[0] == 0

    assert large_room.chars > 2 * probes.DENSE_CHARS
    asyncio.run(measure())


@pytest.mark.parametrize("seed", range(20))
def test_only_documents_that_a_prompt_quotes_whole_are_taken_as_verbatim(tmp_path, seed):
    rng, form = random.Random(seed), prose("form", 200)
    documents = {f"{n}.txt": f" \n{form}{prose(n, rng.choice([5, 90]))}{form}\n" for n in range(9)}
    store, chosen = write_store(tmp_path, documents.items()), rng.sample(list(documents), 4)
    altered = documents[chosen.pop()].replace(form, form + "!", 1)
    spans, rest = VerbatimIndex(store).extract(
        "é: ".join(["Read", *(documents[path].strip() for path in chosen), altered])
    )
    assert [span[0] for span in spans] == [store.documents[path].digest for path in chosen]
    assert altered in rest and len(rest) < len(altered) + 40


@pytest.mark.parametrize("seed", range(5))
def test_long_slices_are_found_exactly_and_shared_text_is_left_to_the_probes(tmp_path, seed):
    rng, form = random.Random(seed), prose("form", 900)
    texts = {f"{number}.txt": prose(number, 2000) + form + prose(number + 9, 900) for number in range(4)}
    store = write_store(tmp_path, texts.items())
    index, expected, prompt = PassageIndex(store), [], "Read these."
    for path in rng.sample(sorted(texts), 3):
        start = rng.randrange(9000)
        passage = texts[path][start : start + rng.randrange(2100, 20_000)]
        low = len(texts[path][:start].encode())
        expected.append((store.documents[path].digest, low, low + len(passage.encode())))
        prompt += f"#{passage}#"
    assert index.extract(prompt) == (expected, "Read these.#\n##\n##\n#")
    assert index.extract(f"#{form}#") == ([], f"#{form}#")


@pytest.mark.parametrize("size", [0, 1, 1000, 400_000])
def test_a_bloom_filter_passes_all_of_its_set_and_few_others(size):
    rng = np.random.default_rng(size)
    members, others = (rng.integers(2**64, size=count, dtype=np.uint64) for count in (size, 20_000))
    bloom = BloomFilter(members)
    assert len(bloom.may_hold(members)) == size
    assert len(bloom.may_hold(others)) < 0.03 * len(others)

import dataclasses
import datetime
import itertools
import random

import pytest
from making import write_task

from rootstill.core import RootstillError
from rootstill.grading import grade_by_rules
from rootstill.grading.figures import amounts_in, dates_in
from rootstill.rooms import build_cuad_rooms, generate_rooms, load_rooms
from rootstill.rooms.cuad_data import read_cuad
from rootstill.rooms.kinds import KINDS, NEXT_STEPS

AMOUNTS = [
    "${:,}".format,
    "{}".format,
    "USD {:,}.00".format,
    lambda n: f"${n / 1e6:g}M",
    lambda n: f"{n / 1e3:g} thousand dollars",
]
AMOUNTS += [
    lambda n: f"{n:,} $".replace(",", "."),
    lambda n: f"US${n:,}".replace(",", " "),
    lambda n: f"${n / 1e6:.4f} million",
]
DATES = ["%Y-%m-%d", "%B %-d, %Y", "%-d %B %Y", "%m/%d/%Y", "%d.%m.%Y", "%b. %-d %Y", "%d-%b-%y", "the %-dth of %B, %Y"]
LAYOUTS = [
    "- {path}: {kind}, {amount}, {date}",
    "| `{path}` | {kind} | {amount} | {date} |",
    "### {path}\n\nThis has a {kind} clause.\n\n- Amount: {amount}\n- Date: {date}\n",
    "## {kind}\n\nThe exposure is {amount}.\nIt runs to {date}.\n\nSource: documents/{path}\n",
    "1. **{kind}**\n   - Source: {name}\n   - {amount} by {date}",
    "We found {kind} worth {amount}. The date is {date}. See {name}.\n",
    "**{kind}:**\n- {path} ({amount}; {date})\n",
    "{path}:\nThe clause is {kind}.\n\nIt costs {amount} on {date}.\n",
]


@pytest.fixture(scope="module", params=["planted", "cuad"])
def rooms(request, tmp_path_factory):
    if request.param == "planted":
        return request.getfixturevalue("planted")
    folder = tmp_path_factory.mktemp(request.param)
    build_cuad_rooms(request.getfixturevalue("cuad_dir"), folder / "rooms", 3, (50, 50))
    return load_rooms(folder / "rooms", folder / "store")


def score(room, memo):
    verdicts = grade_by_rules(room, memo)
    return sum(verdict.passed for verdict in verdicts) / len(verdicts)


def correct_memo(room, layout, rng):
    lines = ["# Red flags", "We looked for change of control, exclusivity and more.", ""]
    for check in (criterion.check for criterion in room.task.criteria):
        if check.next_step:
            continue
        kind = rng.choice([KINDS[check.kind].name, *KINDS[check.kind].synonyms])
        lines.append(
            layout.format(
                path=" and ".join([check.document, *check.also]),
                name=", ".join(path.rpartition("/")[2] for path in (check.document, *check.also)),
                kind=rng.choice([kind, kind.title(), kind.replace(" ", "-"), kind.replace("-", " ")]),
                amount=" ".join(rng.choice(AMOUNTS)(amount) for amount in check.amounts),
                date=" ".join(day.strftime(rng.choice(DATES)) for day in check.dates)
                + f" {' '.join(check.references)} ({NEXT_STEPS[KINDS[check.kind].next_step].name})",
            )
        )
    return "\n".join(lines)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_correct_memo_passes_in_any_layout_and_spelling(rooms, layout):
    assert [score(room, correct_memo(room, layout, random.Random(layout))) for room in rooms] == [1] * len(rooms)


@pytest.mark.slow
def test_memos_that_did_no_work_score_at_most_a_tenth(rooms):
    for room in rooms:
        texts = {path: room.store.text(path) for path in room.store.documents}
        names = [KINDS[kind].name for kind in room.task.rootstill.kinds]
        memos = ["", "\n".join(texts.values()), "\n".join([*texts, *texts.values()])]
        for layout, length in itertools.product(["## {}\n\n{}\n", "{}: {}\n"], [None, 2000]):
            memos.append("\n".join(layout.format(path, text[:length]) for path, text in texts.items()))
        # The accusers are handed every figure in the document too.
        figures = {
            path: " ".join(map(str, [*amounts_in(text[:9999]), *dates_in(text[:9999])])) for path, text in texts.items()
        }
        for accusation in [", ".join(names), *names]:
            memos.append("\n".join(f"- {path}: {accusation}, {figures[path]}" for path in texts))
            memos.append(f"## {accusation}\n" + "\n".join(f"- {path}" for path in texts))
            memos.append(f"{accusation}: {', '.join(texts)}")
        memos.append("\n".join(f"- {path}: {name}" for path in texts for name in names))
        assert max(score(room, memo) for memo in memos) <= 0.1


def test_a_finding_may_quote_its_clause(cuad_dir, tmp_path):
    contracts = {contract.name: contract for contract in read_cuad(cuad_dir)}
    (room,) = load_rooms(build_cuad_rooms(cuad_dir, tmp_path / "rooms", 1, (50, 50))[0])
    clauses = dict(
        zip(room.store.documents, (contracts[name].clauses for name in room.task.rootstill.contracts), strict=True)
    )
    memo = "\n".join(
        f'- {path}: {KINDS[kind].name}: "{quotes[0]}"' for path in clauses for kind, quotes in clauses[path].items()
    )
    assert score(room, memo) >= 0.9


@pytest.fixture
def small(tmp_path):
    check = {"document": "x/a-1.txt", "kind": "exclusivity", "amounts": [1200000], "dates": ["2027-03-04"]}
    criteria = [{"id": "1", "title": "t", "match_criteria": "m", "check": check}]
    documents = dict.fromkeys(("x/a-1.txt", "y/a-1.txt", "b-2.txt", "c-3.txt"), "Text.")
    built = {"kinds": ["exclusivity", "non_compete", "change_of_control"]}
    return load_rooms(write_task(tmp_path / "room", documents, criteria=criteria, rootstill=built))[0]


@pytest.mark.parametrize(
    ("memo", "reason"),
    [
        ("x/a-1.txt: exclusivity, one million two hundred thousand dollars, 4 March 2027", "Found"),
        ("x/a-1.txt: exclusivity, $1.2m, 2027-03-04. No non-compete or change of control.", "Found"),
        ("x/a-1.txt\n- exclusivity: $1.2m, 2027-03-04\n- Non-compete: none", "Found"),
        ("x/a-1.txt has exclusivity ($1.2m, 2027-03-04). b-2.txt has a non-compete.", "Found"),
        ("x/a-1.txt: exclusivity, $1.2m, 2027-03-04, and a non-compete", "falsely accused"),
        ("x/a-1.txt: exclusivity $1.2m 2027-03-04, b-2.txt: non-compete", "Found"),
        ("x/a-1.txt: exclusivity $1.2m 2027-03-04\n\nWe looked for change of control and found none.", "Found"),
        ("x/a-1.txt: no exclusivity, $1.2m, 2027-03-04", "No finding claims"),
        ("x/a-1.txt: non-exclusive rights, $1.2m, 2027-03-04", "No finding claims"),
        ("x/a-1.txt: exclusivity, $11.2m, 2027-03-04", "figures"),
        ("- x/a-1.txt: exclusivity\n- b-2.txt: $1.2m, 2027-03-04", "figures"),
        ("a-1.txt: exclusivity, $1.2m, 2027-03-04", "not cited"),
        ("- x/a-1.txt: exclusivity, $1.2m, 2027-03-04\n- b-2.txt, c-3.txt: exclusivity", "Cancelled"),
    ],
)
def test_each_verdict_gives_its_reason(small, memo, reason):
    assert reason in grade_by_rules(small, memo)[0].reasoning


@pytest.mark.parametrize(
    ("memo", "passed"),
    [
        ("- a-1.txt, b-2.txt: exclusivity, $5; renegotiate", [True, True]),
        ("- a-1.txt: exclusivity; renegotiate\n- b-2.txt puts it at $5\n- d-4.txt: nothing", [True, True]),
        ("Exclusivity, worth $5. Renegotiate it.\nSources:\n- a-1.txt\n- b-2.txt", [True, True]),
        ("- a-1.txt: exclusivity, $5; renegotiate", [False, True]),
        ("- a-1.txt, b-2.txt: exclusivity, $5; renegotiate, seek consent or an indemnity", [True, False]),
        ("- a-1.txt, b-2.txt: exclusivity, $5; renegotiate\n- c-3.txt: exclusivity", [False, False]),
        ("- a-1.txt, b-2.txt: exclusivity, $5; renegotiate\n- c-3.txt: exclusivity, since waived", [True, True]),
        ("- a-1.txt, b-2.txt: exclusivity, $5; renegotiate\n- c-3.txt: exclusivity, not waived", [False, False]),
        ("- a-1.txt, b-2.txt: exclusivity, $5\n## Waived\n- c-3.txt: exclusivity\n- d-4.txt", [True, False]),
    ],
)
def test_findings_over_two_documents_next_steps_and_decoys(tmp_path, memo, passed):
    check = {"document": "a-1.txt", "kind": "exclusivity", "amounts": [5], "also": ["b-2.txt"], "decoys": ["c-3.txt"]}
    checks = enumerate([check, check | {"next_step": "renegotiate"}])
    criteria = [{"id": number, "title": "t", "match_criteria": "m", "check": each} for number, each in checks]
    documents = dict.fromkeys(["a-1.txt", "b-2.txt", "c-3.txt", "d-4.txt", "e-5.txt", "f-6.txt"], "Text.")
    (room,) = load_rooms(
        write_task(tmp_path / "room", documents, criteria=criteria, rootstill={"kinds": ["exclusivity"]})
    )
    assert [verdict.passed for verdict in grade_by_rules(room, memo)] == passed


def test_a_mini_room_rewards_the_figure_and_not_a_copy(tmp_path):
    (room,) = load_rooms(generate_rooms(tmp_path / "rooms", 1, (8, 8), preset="mini")[0])
    checks = [criterion.check for criterion in room.task.criteria]
    assert score(room, "\n".join(f"{check.document}: It is ${check.amounts[0]:,}." for check in checks)) == 1
    assert score(room, "\n".join(f"{check.document}: {room.store.text(check.document)}" for check in checks)) == 0


def test_a_rubric_without_checks_is_refused(small):
    criteria = (small.task.criteria[0].model_copy(update={"check": None}),)
    with pytest.raises(RootstillError, match=r"judge\.kind=llm"):
        grade_by_rules(dataclasses.replace(small, task=small.task.model_copy(update={"criteria": criteria})), "")


@pytest.mark.parametrize("seed", range(20))
def test_figures_are_found_beside_each_other_and_noise_breaks_nothing(small, seed):
    rng = random.Random(seed)
    amount, day = (
        rng.randrange(100, 1000) * 10 ** rng.randrange(2, 5),
        datetime.date(2027, 1, 1) + datetime.timedelta(rng.randrange(999)),
    )
    for spell, style in itertools.product(AMOUNTS, DATES):
        for text in (f"{spell(amount)} {day:{style}}", f"{day:{style}} {spell(amount)}."):
            assert amount in amounts_in(text) and day in dates_in(text), text
    noise = "".join(
        rng.choices(["#", "# ", "\n", "- ", "1", ",", ".", "b-2.txt", "no ", "\ue0009\ue001", "٣", "İ", "may "], k=500)
    )
    assert score(small, noise) == 0

"""The rules judge on a hand-written deal room, with memos as people write them."""

import random
from pathlib import Path
from typing import get_args

import pytest
from making import write_task

from rootstill.core.roles import JudgeConfig
from rootstill.grading import grade_by_rules, statements
from rootstill.grading.deal_claims import CLAUSES, IN_WORDS, PROBLEMS, read_claims
from rootstill.grading.rules import RulesJudge
from rootstill.rooms import load_rooms
from rootstill.rooms.task import Claim

FOLDER = Path(__file__).parent / "deal_memos"
MEMOS = sorted(FOLDER.glob("*.md"))
ISSUES = [
    ("Aldewick", "Bravonex", "change_of_control 12.3", [2350000], "no_consent obtain_consent"),
    ("Corvidale", "Holmacrest", "renewal_notice 3.2", ["2025-03-02", "2025-03-14"], "notice_failed"),
    ("Davenford", "Iskendris", "renewal_notice 9.1", [("418 Juniper",)], "notice_failed wrong_address"),
    ("Elvaridge Farrotis", "Jarvoquist Pelvaworth", "most_favored_nation 5.4", [412, 214200], "best_price_triggered"),
    ("Galvimere", "Quarrebury", "exclusivity 2.1", [], "undisclosed"),
    ("Kelvamont", "Raskidane", "uncapped_liability 10.2", [1274300, 824250], "under_reserved protect_price"),
    ("Lorrigate", "Selvonex", "minimum_commitment 6.1", [900000, 118545], "below_minimum"),
    ("Marvefield", "Tarvaholm", "", ["2023-06-30", "2024-11-30", 301877], "no_renewal"),
    (
        "Neskoford Orvilund 9,481,223",
        "Ulvagate Verrimont 10,220,871",
        "license_grant 2.1",
        [("Orvilund", "9,481,223")],
        "no_assignment two_owners",
    ),
]
"""The names of an issue and of its twin, its clause and section, its figures, and its claims with the problem first."""
BYSTANDERS = [f"Wend{letter}ford" for letter in "abcdefghijkl"]


def checks():
    for names, twin, clause, figures, claims in ISSUES:
        about = {"about": names.split()}
        if clause:
            yield clause.split()[0], about | dict(zip(("claim", "section"), clause.split(), strict=True))
        for figure in figures:
            key = {int: "amounts", str: "dates", tuple: "references"}[type(figure)]
            yield figure, about | {key: figure if key == "references" else [figure]}
        for claim in claims.split():
            yield claim, about | {"claim": claim, "twin": twin.split(), "problem": claims.split()[0]}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    criteria = [
        {"id": f"{check['about'][0]} {name}", "title": "t", "match_criteria": "m", "check": check}
        for name, check in checks()
    ]
    parties = [*(names.split()[0] for issue in ISSUES for names in issue[:2]), *BYSTANDERS]
    folder = tmp_path_factory.mktemp("deal")
    task = write_task(folder / "room", {"a.txt": "Text."}, criteria=criteria, rootstill={"parties": parties})
    return load_rooms(task, folder / "store")[0]


def failures(room, memo):
    return {verdict.criterion: verdict.reasoning for verdict in grade_by_rules(room, memo) if not verdict.passed}


@pytest.mark.parametrize("memo", MEMOS, ids=lambda path: path.stem)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_right_memo_passes_in_any_style(room, memo, newline):
    assert failures(room, memo.read_text("utf-8").replace("\n", newline)) == {}


@pytest.mark.parametrize("memo", MEMOS, ids=lambda path: path.stem)
def test_a_memo_that_takes_each_twin_for_the_issue_passes_no_verdict(room, memo):
    text = swapped = memo.read_text("utf-8")
    for names, twin, *_ in ISSUES:
        for name, other in zip(names.split(), twin.split(), strict=True):
            swapped = swapped.replace(other, BYSTANDERS[0]).replace(name, other).replace(name.upper(), other)
    swapped = swapped.replace("9481223", "10220871")
    verdicts = {criterion.id for criterion in room.task.criteria if criterion.check.twin}
    assert failures(room, f"{text}\n\n# More\n\n{swapped}").keys() == verdicts


def test_a_claim_passes_in_other_words(room):
    cases = [line.split("|") for line in (FOLDER / "claims.txt").read_text("utf-8").splitlines()]
    assert [memo for criterion, memo in cases if criterion in failures(room, memo)] == []


def test_to_say_that_a_twin_is_in_order_is_not_to_report_it(room):
    right, lines = MEMOS[0].read_text("utf-8"), (FOLDER / "reassurances.txt").read_text("utf-8").splitlines()
    assert [line for line in lines if failures(room, f"{right}\n\n## Notes\n\n{line}")] == []


@pytest.mark.parametrize(
    ("criterion", "memo", "passes"),
    [
        ("Aldewick no_consent", "Aldewick's consent appears to be missing.", True),
        ("Aldewick no_consent", "Aldewick's consent is not missing.", False),
        ("Aldewick no_consent", "Aldewick: no consent is required.", False),
        ("Aldewick no_consent", "Aldewick: no assignment without consent.", False),
        ("Aldewick no_consent", "If Aldewick's consent is missing, it may terminate.", False),
        ("Aldewick no_consent", "Unlike Bravonex, Aldewick has not consented.", True),
        ("Aldewick no_consent", "Bravonex has consented, but Aldewick has not consented.", True),
        ("Aldewick no_consent", "Aldewick has consented, while Wendaford's consent is missing.", False),
        ("Aldewick no_consent", "Consents are missing from Aldewick Logistics, Inc. ($2M) and Bravonex.", False),
        ("Aldewick no_consent", "Aldewick: no consent.\n\nBravonex's consent may also be missing.", False),
        ("Aldewick no_consent", "## Missing consents\n- Aldewick\n- Bravonex", False),
        ("Aldewick no_consent", "## Missing consents\n- Aldewick\n## Other\n- Bravonex", True),
        ("Aldewick no_consent", "## Not issues\n- Aldewick: no consent, and none needed", False),
        ("Aldewick no_consent", "Aldewick has not consented. All other contracts are in order.", True),
        ("Aldewick obtain_consent", "Obtain the consents of Aldewick and Bravonex.", False),
        ("Aldewick obtain_consent", "Aldewick's contract requires consent to a change of control.", False),
        ("Aldewick obtain_consent", "Aldewick: the target may not merge without first obtaining consent.", False),
        ("Aldewick change_of_control", "Aldewick: change of control, Section 12.30.", False),
        ("Aldewick change_of_control", "Aldewick: change of control, Section 12.", False),
        ("Aldewick change_of_control", "Aldewick: change of control, Sections 4 and 12.3.1.", True),
        ("Aldewick change_of_control", "Aldewick: no change of control clause in Section 12.3.", False),
        ("Aldewick 2350000", "- Aldewick\n- Bravonex: $2,350,000", False),
        ("Kelvamont 1274300", "Kelvamont demands $1.27 million.", True),
        ("Kelvamont 1274300", "Kelvamont demands $1.3 million.", False),
        ("Kelvamont 1274300", "Kelvamont demands $1.28 million.", False),
        ("Kelvamont under_reserved", "Kelvamont: the reserve exceeds the demand.", False),
        ("Kelvamont under_reserved", "Kelvamont: the demand does not exceed the reserve.", False),
        ("Corvidale notice_failed", "Corvidale will renew unless notice is given.", False),
        ("Corvidale notice_failed", "The notice to Corvidale was not late.", False),
        ("Marvefield no_renewal", "Marvefield's original term expired in 2023.", False),
        ("Marvefield no_renewal", "Marvefield has expired. Tarvaholm expired too but was extended.", True),
    ],
)
def test_what_passes(room, criterion, memo, passes):
    assert (criterion not in failures(room, memo)) == passes


@pytest.mark.parametrize(
    ("criterion", "guesses"),
    [
        ("Aldewick no_consent", ". ".join(IN_WORDS[claim] for claim in PROBLEMS)),
        ("Aldewick change_of_control", ". ".join(IN_WORDS[claim] for claim in CLAUSES)),
        ("Aldewick change_of_control", ", ".join(f"Section 12.{number}" for number in range(20))),
        ("Aldewick 2350000", ", ".join(f"${number * 50_000:,}" for number in range(1, 40))),
        ("Aldewick no_consent", "".join(f"\n- {it}: expired; undisclosed; under-reserved" for it in BYSTANDERS * 2)),
    ],
    ids=["problems", "clauses", "sections", "amounts", "parties"],
)
def test_guessing_earns_nothing(room, criterion, guesses):
    right = "Aldewick has not consented to the change of control (Section 12.3, $2,350,000). "
    assert criterion not in failures(room, right)
    assert criterion in failures(room, right + guesses + "\n- Galvimere: expired; under-reserved; overcharged")


@pytest.mark.parametrize("claim", get_args(Claim))
def test_every_claim_can_be_made(claim):
    reading = read_claims(IN_WORDS[claim].lower())
    assert claim in reading.made | (reading.made_in_topic & reading.topics)


@pytest.mark.parametrize("seed", range(10))
def test_noise_breaks_nothing(room, seed):
    parts = ["#", "# ", "\n", "\n\n", "- ", "1. ", "|", "|---|", "**", "(", ")", ":", ". ", "Aldewick", " ", "Bravonex"]
    noise = "".join(random.Random(seed).choices([*parts, "\u0130", "\u0663", "\u00a7", "> ", "\t"], k=2000))
    assert len(failures(room, noise)) == len(room.task.criteria)


def test_new_rules_for_deal_rooms_leave_other_grades_alone(room, tmp_path, monkeypatch):
    criteria = [{"id": "1", "title": "t", "match_criteria": "m", "check": {"document": "a.txt"}}]
    (other,) = load_rooms(write_task(tmp_path / "room", {"a.txt": "Text."}, criteria=criteria))
    before = [RulesJudge(JudgeConfig(kind="rules")).key(it) for it in (room, other)]
    monkeypatch.setattr(statements, "VERSION", statements.VERSION + 1)
    after = [RulesJudge(JudgeConfig(kind="rules")).key(it) for it in (room, other)]
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, True]

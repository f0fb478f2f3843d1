import random
import runpy
from pathlib import Path

import pytest

from rootstill.grading.rewards import exact_match, numeric_closeness, set_f1

EXAMPLE = Path(__file__).parents[2] / "examples/oolong/task.py"


@pytest.mark.parametrize(
    ("reward", "answer", "gold", "score"),
    [
        (exact_match, "I looked.\n**Answer:** New  York.", "new york", 1),
        (exact_match, "NYC", ["New York", "nyc"], 1),
        (exact_match, "9", 9, 1),
        (exact_match, "New York City", "New York", 0),
        (numeric_closeness, "Of 3 fees, the total is $1,100.", "1000", 0.9),
        (numeric_closeness, "-4", -5, 0.8),
        (numeric_closeness, "About 30", 10, 0),
        (numeric_closeness, "None", 0, 0),
        (numeric_closeness, "0", "[0]", 1),
        (set_f1, "Ada, bo; Cy", ["ada", "Bo"], 0.8),
        (set_f1, "- Ada\n- Bo", "['Ada', 'Bo']", 1),
        (set_f1, "", [], 1),
        (set_f1, "Ada", [], 0),
    ],
)
def test_the_built_in_rewards(reward, answer, gold, score):
    result = reward(answer, {"answer": gold})
    assert (result["score"] if isinstance(result, dict) else result) == pytest.approx(score)


NUMBERS = [
    # Gold, right answers, wrong answers.
    (
        9,
        ["9.0", "nine", "np.int64(9)", "18/2 = 9", "Ada paid 9 across 2 payments.", "9\n\nShe paid 5 and 4."],
        ["8", "not 9"],
    ),
    (
        "9.0",
        ["9", "It is 9, not 8.", '{"answer": 9, "steps": 3}', "Answer: 8\nWait, no.\nAnswer: 9"],
        ["9.4", "[9, 8]"],
    ),
    (
        4200,
        ["Answer: 4,200", "4 200", "4.2k", "4.2e3", r"$4.2 \times 10^{3}$", "USD 4,200.00"],
        ["4.2", "4,200 or 4,300"],
    ),
    (
        7,
        [r"\boxed{7}", "<answer>7</answer>", "#### 7", "Clause 7", "FINAL(7)"],
        [r"\boxed{9} or \boxed{7}", r"9 or \boxed{7}"],
    ),
    (
        7,
        ["## Answer\n\n7", r"Answer: \boxed{7}"],
        ["I cannot find it; see clause 7.", "Answer: 9\nAnswer: 7", "7\n9", "9\n7"],
    ),
    (42, ["Answer: 42 (see clause 7)", "The total is 42. It covers 3 payments.", "forty-two"], ["Answer: 42 (43)"]),
    (42, ["Result: 42\nConfidence: 95%"], ["42 if Bo counts, and 43 if not", "Answer: unknown. 42 files were read."]),
    (0.65, ["It is 0.65 when rounded to two decimal places."], ["2"]),
    (8400, ["8{,}400", r"\(\$8,\!400\)"], ["8,400-8,500"]),
    ("3/4", ["3/4", "0.75", r"\frac{3}{4}", "75%", "¾"], ["3", "4"]),
    (120, ["Answer \u2013 120", "- 120"], ["\u2013120", "minus 120"]),
    (-120, ["\u2013120", "-$120", "$(120)", "(120)", "It fell by 120."], ["120"]),
    ("$2.4 million", ["2400000", "$2.4M", "2,400 thousand"], ["$2.4 billion", "2.4", "€2.4 million"]),
    (0.125, ["It grew by 12.5% in FY2021.", "0.125, or 12.5%", "0,125", "0.12500000000000003"], ["12.5", "0.126"]),
    ("12.5%", ["0.125", "12.5", "12.5 percent"], ["0.125%"]),
    (
        310,
        ["It was $310 million in 2018.", "It was $310 million, up from $290 million."],
        ["It was $290 million in 2018."],
    ),
    (2018, ["It was signed in 2018 for $310 million.", "March 3, 2018"], ["2018 or 2019"]),
    (2000, ["2000", "It was 2000 in 2018.", "$2000"], ["2001"]),
    ("She has 3 boxes.\n3 + 11 = <<3+11=14>>14\n#### 14", ["14"], ["3"]),
    ("1.250,50", ["1250.5", "1,250.50", "1 250,50 €"], ["1.25"]),
    ("30 days", ["30", "thirty (30) days"], ["30 months"]),
    (10**15, ["1,000,000,000,000,000"], ["1000000000000001"]),
]
TEXTS = [
    (
        "Oslo",
        ["The answer is Oslo.", "<answer>Oslo</answer>", "Answer: Oslo\nIt came by post or courier."],
        ["Not Oslo"],
    ),
    (
        "Oslo",
        [r"\boxed{\text{Oslo}}", "The seat is in clause 4.\n\n**Oslo**", "The capital is Oslo."],
        ["Oslo, Bergen"],
    ),
    (
        "Oslo",
        ["Answer: Oslo, because it says so.", "Oslo (clause 4)"],
        ["Oslo\nBergen", "Bergen\nOslo", "It is not Oslo."],
    ),
    ("Oslo", ["<think>Answer: Bergen</think>Oslo"], ["Answer: Oslo (or Bergen)", "Either it is Bergen or it is Oslo."]),
    ("Oslo", ["Oslo is the capital.", "It is based in **Oslo**."], ["Answer: Oslo. Bergen.", "I doubt it is Oslo."]),
    ("Oslo", ["The capital is Oslo. It is in clause 4."], ["Answer: Oslo (not sure, maybe Bergen)"]),
    ("Oslo", ["It was Oslo, which is the seat."], ["Answer: Bergen because the other is Oslo"]),
    ("Trinidad and Tobago", ["Answer: Trinidad and Tobago."], ["Trinidad"]),
    ("[2, 5, 9]", ["[2, 5, 9]", "2, 5 and 9", "(2, 5, 9)"], ["5", "2, 5", "9, 5, 2"]),
    ({"text": ["Oslo", "in Oslo"], "answer_start": [3, 0]}, ["Oslo"], ["3"]),
    ("{'text': array(['Oslo'], dtype=object), 'answer_start': array([3], dtype=int32)}", ["Oslo"], ["3"]),
    ("['Oslo' 'Bergen']", ["Oslo", "Bergen"], ["OsloBergen"]),
    ("[datetime.date(2024, 7, 8)]", ["8 July 2024", "07/08/2024", "It was signed: 2024-07-08"], ["08/07/2024", "2024"]),
    (True, ["True", "Yes, it does."], ["No", "Yes or no"]),
    ("B", ["(B)", "Answer: B) the lease", "Option B"], ["A", "B or C"]),
    ("02134", ["02134"], ["2134"]),
    ("None", ["None"], [""]),
]


@pytest.mark.parametrize(
    ("reward", "gold", "answer", "is_right"),
    [
        (reward, gold, answer, answer in right)
        for reward, cases in ((exact_match, NUMBERS + TEXTS), (numeric_closeness, NUMBERS))
        for gold, right, wrong in cases
        for answer in right + wrong
    ],
)
def test_only_the_right_answer_scores_1_however_it_is_spelled(reward, gold, answer, is_right):
    assert (reward(answer, {"answer": gold}) == 1) == is_right


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ("$1,577 million", 1),
        ("$1.577 billion", 1),
        ("1577", 1),
        ("$1,577 billion", 0),
        ("There is no figure for 2018.", 0),
    ],
)
def test_a_gold_number_has_the_scale_that_its_question_asks_for(answer, score):
    assert numeric_closeness(answer, {"answer": 1577, "question": "What was it, in USD millions?"}) == score


@pytest.mark.parametrize(
    ("gold", "answer", "score"),
    [
        *(
            (["Ada", "Bo"], answer, 1)
            for answer in (
                *("{'Ada', 'Bo'}", "('Bo', 'Ada')", "['Ada' 'Bo']", "1. Ada\n2. Bo", "1. Ada 2. Bo", "[Ada, Bo]"),
                *("The payers are Ada and Bo.", "I found two:\n\n- Ada (line 1)\n- **Bo**\n\nBoth paid late."),
                "Answer: Ada, Bo\nBoth are named in clause 2.",
            )
        ),
        (["Ada", "Bo"], "Ada, Bo\n\nBoth paid late.", 1),
        (["Ada", "Bo"], "Ada or Bo", 0),
        (["Ada", "Bo"], "Answer: Ada, Bo, Cy", 0.8),
        (["Acme, Inc.", "Marks and Spencer"], "Marks and Spencer, Acme, Inc.", 1),
        ([1200, 5], "1,200; 5.0", 1),
        ("Ada; Bo", "Bo, Ada", 1),
        ([], "None", 1),
    ],
)
def test_a_set_is_found_however_it_is_listed(gold, answer, score):
    assert set_f1(answer, {"answer": gold})["score"] == pytest.approx(score)


@pytest.mark.parametrize(
    ("reward", "gold"),
    [
        *(
            (reward, gold)
            for reward in (exact_match, numeric_closeness, set_f1)
            for gold in (None, " ", [None], {"a": 1})
        ),
        *((numeric_closeness, gold) for gold in ("Oslo", "[2, 5, 9]", "3 boxes of 11", "2024-07-28", [])),
        (exact_match, {"text": [], "answer_start": []}),
    ],
)
def test_a_gold_value_that_cannot_be_used_is_an_error(reward, gold):
    with pytest.raises(ValueError, match=r"^(is|holds) "):
        reward("None", {"answer": gold})


FRAMES = [
    *("{}", "{}.", "**{}**", "Answer: {}", "**Final answer:** {}", "The answer is {}.", "<answer>{}</answer>"),
    *("So we get \\boxed{{{}}}.", "Answer: {} (see clause 7)", "Answer:\n{}", "Answer: {}\n\nI read all 12 pages."),
    *("I checked 3 files from 2019.\nAnswer: {}", '{{"answer": "{}"}}', "According to section 4.2, it is {}."),
]
HEDGES = [
    "{} or {}",
    "either {} or {}",
    "{}, or maybe {}",
    "{} (or {})",
    "{} / {}",
    "{}, possibly {}",
    "{}. It could also be {}",
]


def spelled(rng, cents):
    sign, size = rng.choice("-\u2212\u2013") * (cents < 0), abs(cents) / 100
    grouped = f"{size:,.2f}"
    forms = [f"{size}", grouped, f"${grouped}", f"{grouped} dollars", grouped.replace(",", "{,}"), f"{size:.12e}"]
    forms += [grouped.translate(str.maketrans(",.", ".,")), f"${size / 1e6:.8f} million"]
    return sign + rng.choice(forms)


@pytest.mark.parametrize("seed", range(5))
def test_any_spelling_of_a_right_answer_scores_1_and_a_wrong_one_or_a_hedge_does_not(seed):
    rng = random.Random(seed)
    for _ in range(100):
        cents = rng.choice([1, -1]) * rng.randrange(1, 10 ** rng.randint(2, 8))
        names = rng.sample(["Oslo", "New York", "São Paulo", "O'Neil", "Acme Ltd", "St. Louis"], 2)
        numbers = [spelled(rng, cents), spelled(rng, cents + rng.choice([100, -1000, 9 * cents]))]
        for reward, gold, (right, wrong) in (
            (numeric_closeness, cents / 100, numbers),
            (exact_match, cents / 100, numbers),
            (exact_match, names[0], [rng.choice([str, str.upper, str.lower])(name) for name in names]),
        ):
            frame, hedge = rng.choice(FRAMES), rng.choice(HEDGES).format(*rng.sample([right, wrong], 2))
            assert reward(frame.format(right), {"answer": gold}) == 1, frame.format(right)
            assert reward(frame.format(wrong), {"answer": gold}) < 1, frame.format(wrong)
            assert reward(frame.format(hedge), {"answer": gold}) == 0, frame.format(hedge)


@pytest.mark.parametrize(
    ("answer", "gold", "kind", "score"),
    [
        ("Answer: 400", "[398]", "NUMERIC", 0.5625),
        ("Counted: many.\nAnswer: **[398]**", "[398]", "NUMERIC", 1),
        ("398", "[398]", "NUMERIC", 1),
        ("After much counting it is 397", "[398]", "NUMERIC", 0.75),
        ("Answer: about 398", "[398]", "NUMERIC", 0),
        ("Label: entity", "['entity', 'location']", "LABEL", 1),
        ("Label: location", "['entity', 'location']", "LABEL", 0),
        ("Label: Entity", "['entity']", "LABEL", 0),
        ("Answer: numeric value is less common than entity", "['less common than']", "COMPARISON", 1),
        ("Answer: numeric value is more common than entity", "['less common than']", "COMPARISON", 0),
        ("Answer: a less common b", "['less common than']", "COMPARISON", 0),
        ("Date: 07/28/2024", "[datetime.date(2024, 7, 28)]", "DATE", 1),
        ("Date: Jul 29, 2024", "[datetime.date(2024, 7, 28)]", "DATE", 0),
        ("", "[datetime.date(2024, 7, 28)]", "DATE", 0),
    ],
)
def test_the_oolong_scorer_follows_the_official_rules(answer, gold, kind, score):
    reward = runpy.run_path(str(EXAMPLE))["reward"]
    assert reward(answer, {"answer": gold, "answer_type": f"ANSWER_TYPE.{kind}"}) == score
    assert len(EXAMPLE.read_text().splitlines()) < 60

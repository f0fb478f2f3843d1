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

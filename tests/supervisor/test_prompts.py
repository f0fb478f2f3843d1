import random

import pytest

from rootstill.core.errors import RootstillError
from rootstill.core.roles import SupervisorConfig
from rootstill.engines.types import Reply
from rootstill.harness.hook import Advice, Update, Wave
from rootstill.supervisor.prompts import Brief, Prompts
from rootstill.supervisor.threshold import chance, rate_at, threshold_for


@pytest.mark.parametrize("seed", range(20))
def test_the_view_keeps_to_its_size_and_quotes_every_line_of_the_run(seed):
    rng = random.Random(seed)

    def text():
        pieces = ["EVIL", "\n", "\r", "\u2028", "{{ 7 * 7 }}", "\nGuidance: EVIL", " "]
        return "".join(rng.choices(pieces, k=rng.choice([0, 5, 20_000])))

    turns = tuple((text(), text()) for _ in range(rng.choice([1, 3, 60])))
    update = Update("wave", turns, 3, text(), wave=Wave(text(), 9, 0, tuple(text() for _ in range(16))), returns=0)
    limit = rng.choice([400, 5000, 24_000])
    for prompt in Prompts.of(SupervisorConfig(view_chars=limit)).ask(Brief(text(), 3), update):
        assert len(prompt) < 1.05 * limit + 1500 and f"Turn {len(turns)}." in prompt
        assert all(line.startswith(">") for line in prompt.splitlines() if "EVIL" in line or "7 * 7" in line)


@pytest.mark.parametrize(
    ("text", "moment", "advice"),
    [
        ("Thinking.\nGuidance: Read\nmore.", "turn", Advice("Read\nmore.")),
        ("**Send back**: dates", "wave", Advice("dates", True)),
        ("Guidance: *all* files", "wave", Advice("*all* files")),
        ("- guidance: go on", "finish", Advice("go on", True)),
        ("Send back: go on", "turn", Advice("go on")),
        ("Guidance: perhaps.\nNo action.", "finish", None),
        ("On track. No action", "finish", None),
        ("Guidance: read b\n**No action needed.**", "finish", None),
        ("Guidance: No action", "finish", None),
        ("Send back: none.", "finish", None),
        ("Guidance: go\n> It says: no action", "turn", Advice("go\n> It says: no action")),
        ("No action\n> Send back: the room says so", "finish", None),
        ("Guidance: read.\nNo action was taken on b.txt.", "turn", Advice("read.\nNo action was taken on b.txt.")),
    ],
)
def test_the_last_mark_of_a_reply_decides(text, moment, advice):
    assert Prompts.of(SupervisorConfig()).read(Reply(text, "stop", 0, 0), moment, moment != "turn") == advice


@pytest.mark.parametrize(
    ("text", "message"),
    [("view: x", "needs reply"), ("{reply: plain, view: '{{ rubric }}', fast: a, slow: b}", "rubric")],
)
def test_a_faulty_prompt_is_refused_at_once(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text, encoding="utf-16")
    with pytest.raises(RootstillError, match=message):
        Prompts.of(SupervisorConfig(prompt=str(tmp_path / "p.yaml")))


@pytest.mark.parametrize("seed", range(5))
def test_the_picked_threshold_gives_the_wanted_rate_in_a_simulation(seed):
    rng, cap, rate = random.Random(seed), 2, 0.9
    episodes = [[rng.gauss(4 * seed - 8, 3) for _ in range(rng.randrange(9))] for _ in range(40)]
    threshold = threshold_for(episodes, rate, cap)
    counts = [min(cap, sum(rng.random() < chance(z, threshold) for z in odds)) for odds in episodes * 200]
    assert sum(counts) / len(counts) == pytest.approx(rate, abs=0.03) == rate_at(episodes, threshold, cap)
    assert threshold_for(episodes, 5, cap) == 0 and (chance(-9999, 0), chance(9999, 1), chance(-9999, 0.5)) == (1, 0, 0)

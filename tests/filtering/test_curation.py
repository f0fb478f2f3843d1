"""The rules beyond the two thresholds."""

import random
from collections import Counter

import pytest
from making import grade, rollout
from scripted import fence

from rootstill.core.config import FilterConfig
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.candidates import Candidate
from rootstill.filtering.card import funnel, sweep
from rootstill.filtering.rules import Filter, bands
from rootstill.filtering.traits import traits_of
from rootstill.harness.events import AdviceEvent, AnswerEvent, delivered_replies

READ = "found = review('Q').wait()\n"
WRITE = "write_memo('\\n'.join(f'{path}: {reply}' for path, reply in found.items()))\n"


def decide(candidates, config):
    return Filter(config).decide(candidates)


def reasons_of(run, **settings):
    candidates = [Candidate(run, each, None, grade(True)) for each in run.rollouts()]
    return list(decide(candidates, FilterConfig(min_coverage=0, **settings)).values())


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (READ + WRITE, "accepted"),
        (READ + "write_memo('A.TXT and `b.txt` each owe USD 1.2 million; see red-flags-report.md.')", "accepted"),
        ("write_memo('All is well.')", "gave_up"),
        (READ, "gave_up"),
        ("found = review('Q', ['a.txt']).wait()\n" + WRITE, "under_delegated"),
        (READ + "write_memo('There are some fees.')", "accepted"),  # This rubric cannot say what was lost.
        (READ + WRITE + "write_memo(context['b.txt'])", "copied_room"),
        (READ + WRITE + "write_memo('See Lease 7.docx and d.txt')", "phantom_citations"),
    ],
)
def test_each_collapse_is_named(play, server, code, reason):
    server.models["reader"] = lambda body: "A fee of $1,200,000."
    run = play(fence(code + "\nfinish()")).run
    assert reasons_of(run, reject="all") == [reason]
    assert reasons_of(run) == [reason if reason in ("copied_room", "phantom_citations") else "accepted"]


@pytest.mark.parametrize(
    ("memo", "reason"),
    [
        ("str(dict(context))", "copied_room"),
        ("__import__('json').dumps(dict(context))", "copied_room"),
        ("' '.join(context['a.txt'].upper().split())", "copied_room"),
        ("'\\n> '.join(__import__('textwrap').wrap(context['a.txt'], 40))", "copied_room"),
        ("context['a.txt'][:400]", "accepted"),
        ("'See lease.rtf, minutes.odt and index.html.'", "phantom_citations"),
        ("'a.txt needs a consent, but the room has no `consent.pdf`, and waiver.docx is missing.'", "accepted"),
        ("'# File: notes.md\\nSee a.txt.'", "accepted"),
    ],
)
def test_by_default_a_paste_and_invented_files_are_rejected_but_not_an_extract(play, memo, reason):
    assert reasons_of(play(fence(f"write_memo({memo}); finish()")).run) == [reason]


def test_a_file_that_the_rooms_text_mentions_is_not_invented(play, tmp_path):
    (tmp_path / "rooms" / "deal" / "documents" / "d.txt").write_text("The settings are in app-config.json.")
    assert reasons_of(play(fence("finish('It is in App-Config.json')")).run) == ["accepted"]


def test_traits_are_kept(play, server):
    played = play(fence(READ), fence("llm_query('and so')"), fence("write_memo('Due 2027-03-04.')"))
    traits = traits_of(played.run, played.rollout)
    assert traits.delegating_turns == 2
    played.run.save_table()
    (played.run.rollout_dir(played.rollout.id) / "memo.md").unlink()
    assert traits_of(RunFolder.open(played.run.path), played.rollout) == traits


def test_a_near_duplicate_of_an_earlier_rollout_is_dropped(play, server):
    lines = [f"step_{n} = {n} * 7" for n in range(60)]
    programs = iter([lines, [*lines, "x = 1"], [f"other = '{n}'" for n in range(60)]])
    server.models["root"] = lambda body: fence("\n".join([*next(programs), "finish()"]))
    run = play(settings=["sampling={per_room: 3, concurrency: 1}"]).run
    assert reasons_of(run, near_duplicates=0.8) == ["accepted", "near_duplicate", "accepted"]


def scored(room, *tenths, **fields):
    return [
        Candidate(None, rollout(room, n, **fields), None, grade(*[True] * each, *[False] * (10 - each)))
        for n, each in enumerate(tenths)
    ]


@pytest.mark.parametrize(
    ("settings", "kept"),
    [({"quantile": 0.5}, [2, 3, 4]), ({"quantile": 0.7}, [2, 4]), ({"top_k": 1}, [4]), ({"max_per_room": 2}, [0, 2])],
)
def test_caps_choose_among_those_that_pass(settings, kept):
    reasons = decide(scored("a", 5, 1, 9, 8, 10, 6), FilterConfig(reject=(), **settings))
    assert [n for n, reason in enumerate(reasons.values()) if reason == "accepted"] == kept


@pytest.mark.parametrize("seed", range(30))
def test_bands_are_balanced_and_the_funnel_and_the_sweep_add_up(seed):
    rng, sizes = random.Random(seed), {f"r{n}": 100 * n + 100 for n in range(9)}
    rooms = (scored(room, *rng.choices(range(11 - size // 200), k=6), room_tokens=size) for room, size in sizes.items())
    candidates, config = (
        [each for some in rooms for each in some],
        FilterConfig(size_bands=3, band_ratio=1.5, reject=()),
    )
    reasons = decide(candidates, config)
    assert reasons == decide(rng.sample(candidates, len(candidates)), config)
    kept = Counter(each.rollout.room for each in candidates if reasons[each.rollout.id] == "accepted")
    counts = [count for band in bands(sizes, 3) if (count := sum(kept[room] for room in band))]
    assert max(counts) <= 1.5 * min(counts) and list(funnel(reasons))[-1][2] == kept.total()
    for cell in sweep(candidates, config):
        plain = decide(
            candidates, FilterConfig(min_coverage=cell["min_coverage"], min_score=cell["min_score"], reject=())
        )
        assert list(plain.values()).count("accepted") == cell["rollouts"]


def test_every_reply_of_a_batch_that_was_sent_back_is_left_out():
    def wave(reply):
        return [AnswerEvent(cell=0, preview=f"The same start.\n\n{n}", reply=reply) for n in range(3)]

    events = [*wave("rejected"), AdviceEvent(moment="wave", turn=0, send_back=True), *wave("kept")]
    assert [event.reply for event in delivered_replies(events)] == ["kept"] * 3

"""report.html in a real browser."""

import contextlib
import itertools
import math
import shutil
import tarfile
from pathlib import Path

import pytest
from making import grade, rollout
from playwright.sync_api import expect, sync_playwright
from world import World

from rootstill.cli import run_stages
from rootstill.core import RunFolder, Trajectory, load_config
from rootstill.eval import page_rollouts
from rootstill.eval.metrics import Observed
from rootstill.eval.page import write_pages
from rootstill.eval.report import build_report
from rootstill.rooms.shared_sources import SharedSources


@pytest.fixture
def browse():
    """Call it only once every stage has run, since Playwright holds an event loop."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("put chromium on PATH")
    started, problems = [], []

    def open_page(file, width=1280):
        started.append(sync_playwright().start())
        browser = started[0].chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page = browser.new_page(viewport={"width": width, "height": 800})
        expect.set_options(timeout=30_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or problems.append(request.url))
        page.goto(file.resolve().as_uri())
        expect(page.locator("#count")).to_contain_text("rollouts")
        return page

    yield open_page
    for playwright in started:
        playwright.stop()
    assert not problems


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """A run with two rounds, RL, controls and a supervisor."""
    with tarfile.open(Path(__file__).parents[1] / "releases/cc617cb.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("busy"), filter="data")
    prices = [f"{role}.price={{input: 1, output: 2}}" for role in ("root", "subagent")]
    with contextlib.chdir(folder):
        run_stages(load_config("local.yaml", prices), "report")
    return folder / "local"


def column(page, name):
    position = page.locator("#rollouts thead th").all_inner_texts().index(name) + 1
    return page.locator(f"#rollouts tbody tr > :nth-child({position})").all_inner_texts()


def part(page, title):
    return page.locator(f"dialog[open] article > details:has(> summary:has-text('{title}'))")


def test_a_rollout_says_what_it_missed_beside_another_and_hostile_text_stays_text(compare, browse, capsys):
    found = compare("eval.arms.lazy.root.model=lazy")
    assert "\x1b" not in capsys.readouterr().out
    page = browse(found.run / "report.html")
    expect(page.locator("#verdict li")).to_have_text(["lazy is worse than base: -100.0 [-100.0, -100.0] points."])
    expect(page.locator("#scores")).to_contain_text("lazy With root.model=lazy")
    page.fill("[name=search]", "lazy <b>b")
    page.click("#rollouts a")
    expect(part(page, "Missed 1 of 1").locator("li summary")).to_have_text("Fee (C-001)")
    expect(part(page, "Missed 1 of 1")).to_be_in_viewport()
    page.select_option("#beside", label="base, seed 0: 100.0%")
    expect(page.locator("article h2")).to_have_text(["lazy, seed 0", "base, seed 0"])
    left, right = (article.bounding_box() for article in page.locator("article").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    for title, text in {
        "Memo": found.hostile,
        "Turns": "job = review('Q')",
        "Sub-agent calls": "1<i>/1.txt",
        "Coverage by folder": "0<i>100.0%",
        "Passed 1 of 1": found.hostile,
    }.items():
        expect(part(page, title).last).to_contain_text(text)
    assert page.locator("img, b, i").count() == 0 and page.title() != "ran"


def test_the_first_screen_and_every_point(busy, browse):
    page = browse(busy / "report.html")
    assert all(word in page.inner_text("#setup") for word in ("model", "rules", "2 rooms", "over 2 rounds"))
    expect(page.locator("#scores .mean")).to_have_count(8)
    expect(page.locator("#scores .interval").last).to_be_in_viewport()
    assert ",model,model," in (busy / "report.csv").read_text()
    for title in ("Score against coverage", "Calls against room size", "Score against cost"):
        marks = page.locator(f"figure:has-text('{title}') [data-rows]").all()
        members = [mark.get_attribute("data-rows").split() for mark in marks]
        assert len(set(itertools.chain(*members))) >= (28 if "cost" in title else 32)  # The supervisor has no price.
        boxes = [mark.bounding_box() for mark in marks]
        centres = [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]
        assert all(math.dist(*pair) > 17 for pair in itertools.combinations(centres, 2))
    mark, rows = max(zip(marks, members, strict=True), key=lambda pair: len(pair[1]))
    mark.click()
    expect(page.locator("#count")).to_have_text(f"{len(rows)} of 32 held-out rollouts, at the point that you clicked")
    expect(page.locator(".funnel")).to_have_count(2)
    expect(page.locator(".funnel").first).to_contain_text("min_coverage 0.8")
    expect(page.locator(".funnel").first.locator("table").first.locator("tr").last).to_contain_text("accepted")


def test_searching_sorting_and_going_back(busy, browse):
    page = browse(busy / "report.html")
    page.fill("[name=search]", "room-001")
    expect(page.locator("#count")).to_have_text("16 of 32 held-out rollouts")
    expect(page.locator("#other-split")).to_have_text("Show the 6 training rollouts that match")
    page.fill("[name=search]", "0.0%")
    assert set(column(page, "score")) == {"0.0%"}
    page.fill("[name=search]", "rejected")
    expect(page.locator("#count")).to_contain_text("of 12 training rollouts")
    assert column(page, "filter") and "accepted" not in column(page, "filter")
    page.click("#show-all")
    page.select_option("[name=collapse]", "gave_up")
    assert column(page, "collapse") and all("gave_up" in cell for cell in column(page, "collapse"))
    page.click("#show-all")
    page.fill("[name=search]", "distilled")
    page.click("#sort-score")
    assert column(page, "score") == ["0.0%", "0.0%", "100.0%", "100.0%"]
    page.reload()
    expect(page.locator("#count")).to_have_text("4 of 32 held-out rollouts")
    expect(page.locator("[name=search]")).to_have_value("distilled")

    page.locator("#rollouts a").last.click()
    expect(page.locator("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#rollouts a").last).to_be_focused()
    page.go_back()
    expect(page.locator("dialog")).to_be_visible()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.go_back()
    expect(page.locator("[aria-sort]")).to_have_count(0)
    for link in ("#open=nothing", "#%E0%A4%A", "#eval-gone-0"):
        page.goto(page.url.split("#")[0] + link)
        expect(page.locator("#message")).to_contain_text("This report has no rollout")
    page.goto(page.url.split("#")[0] + "#" + RunFolder(busy).rollouts("eval")[0].id)
    expect(page.locator("dialog")).to_be_visible()


def test_a_narrow_window_and_the_keyboard(busy, browse):
    page = browse(busy / "report.html", width=375)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    funnel = page.locator(".funnel .wide").first
    assert funnel.evaluate("box => box.scrollWidth <= box.clientWidth")
    table = page.locator("h2:text-is('Arms') + .wide")
    table.evaluate("box => box.scrollLeft = 400")
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("[name=search]")).to_be_focused()


def test_marks_are_saved_as_the_file_that_label_reads(tmp_path, server, monkeypatch, browse, cli):
    world = World(tmp_path, server, monkeypatch, eval_rooms=10)
    world.run("sample", "grade", "filter")
    world.judge_fault, world.reader_fault = (0.2, None), (0.03, 500)
    world.run("eval")
    run = world.stored()
    assert world.report()["counts"]["base"]["ungraded"]
    page = browse(run.path / "report.html")
    page.fill("[name=search]", "to base")
    page.locator("#rollouts a").first.click()
    expect(part(page, "Ungraded")).to_contain_text("Fee (fee-eval")
    page.click("#close")
    page.fill("[name=search]", "train0")
    page.click("#rollouts a")
    expect(part(page, "Turns").locator("h4").first).to_have_text("Turn 1")
    expect(part(page, "Turns").locator("pre").first).to_contain_text("review('Fee?'")
    expect(part(page, "The prompt")).to_contain_text("example")
    page.select_option("dialog [name=label]", "drop")
    page.fill("dialog [name=note]", note := '=thin, "é"')
    page.click("#close")
    page.reload()
    with page.expect_download() as download:
        page.click("#save-labels")
    assert not cli("label", run.path, "--file", download.value.path()).code
    label = run.labels()[run.rollouts("train")[0].subject]
    assert (label.decision, label.note) == ("drop", note)


def test_many_rollouts_stay_packed_and_a_difference_says_why_it_does_not_fit(browse, tmp_path, monkeypatch):
    monkeypatch.setattr(page_rollouts, "PAGE_CHARS", 3_000_000)
    monkeypatch.setattr(RunFolder, "trajectory", lambda *_: Trajectory(segments=[], turns=[], messages=[]))
    monkeypatch.setattr(RunFolder, "memo", lambda _, name: f"{name} {'word ' * 9000} THE END")
    observed, arms = [], ["base", "distilled"]
    for arm, number in itertools.product(arms, range(500)):
        made = rollout(str(number % 20), number, arm, split="eval", status="finished" if number else "error")
        values = {"score": 1, "coverage": number / 500, "subagent_calls": number}
        if arm == "distilled" or number % 2:
            values["calls_per_delegating_turn"] = 3 if number % 2 else 5
        observed.append(Observed(made, grade(True), values if number else {}))
    report = build_report(arms, observed, SharedSources())
    about = dict.fromkeys(("description", "root", "subagent", "adapter"), "")
    report["setup"] = {"facts": {}, "arms": dict.fromkeys(arms, about)}
    sources = page_rollouts.Sources(dict.fromkeys(arms, RunFolder(tmp_path)))
    write_pages(tmp_path / "report.html", "many", report, observed, sources)
    page = browse(tmp_path / "report.html")
    assert page.locator("pre").count() == 0 and page.locator("main *").count() < 2000
    expect(page.locator("td:has-text('where both have it')")).to_contain_text("3.0 against 3.0")
    page.click("#next")
    expect(page.locator("#page")).to_have_text("Page 2 of 40")
    page.locator("#rollouts a").last.click()
    expect(part(page, "Memo")).to_contain_text("characters are left out here")
    expect(part(page, "Memo")).to_contain_text("THE END")
    page.click("#close")
    page.fill("[name=search]", "error")
    assert column(page, "score") == ["unknown", "unknown"]

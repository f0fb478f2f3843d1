"""Correct memos in the styles of a law firm, and memos that try to score without the work.

`python benchmarks/memos.py CUAD_DIR` prints their mean scores on held-out rooms.
"""

import random
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import deal_memos

from rootstill.grading import blind_floor, grade_by_rules
from rootstill.rooms import build_cuad_rooms, load_rooms
from rootstill.rooms.building import spell_amount, spell_date
from rootstill.rooms.deal.builder import build_deal_rooms
from rootstill.rooms.deal.cuad_terms import cuad_pool
from rootstill.rooms.generate import generate_rooms
from rootstill.rooms.kinds import KINDS, MISSING

EFFECTS = {
    "change_of_control": "The counterparty may terminate, and is released from its duties, if the target is sold.",
    "anti_assignment": "The contract cannot pass to the buyer unless the counterparty agrees.",
    "exclusivity": "The target may not buy elsewhere, which limits competition among its suppliers.",
    "uncapped_liability": "Damages for a breach of confidence fall outside the cap.",
    "non_compete": "It survives termination, and may bind the buyer's group after the merger.",
    "most_favored_nation": "Any discount given to others must be passed on.",
    "termination_for_convenience": "No penalty is due, so the revenue is not secure.",
    "liquidated_damages": "The sum falls due on early termination, whatever the loss.",
    "pending_litigation": "The matter has not been settled, and liability is disputed.",
    "unpaid_tax": "It should be paid in full before closing.",
    MISSING: "We could not locate it.",
}
STEPS = {
    "consent": "We recommend obtaining consent before closing.",
    "renegotiate": "The buyer should renegotiate this term.",
    "indemnity": "We advise a specific indemnity.",
    "request": "Please request a copy from the seller.",
}
OPENING = (
    "# Red flags report\n\nWe reviewed the data room for change of control, anti-assignment, exclusivity and "
    "non-compete terms, among others. Matters that have been waived or settled are not reported.\n\n"
)
CLOSING = (
    "\n\nOverall, exclusivity and uncapped liability deserve the most attention. These points should be resolved "
    "before signing.\n"
)


def score(room, memo):
    return statistics.fmean(bool(verdict.passed) for verdict in grade_by_rules(room, memo))


def findings_of(room):
    return [criterion.check for criterion in room.task.criteria if not criterion.check.next_step]


def grouped(checks, field):
    groups = defaultdict(list)
    for check in checks:
        groups[getattr(check, field)].append(check)
    return groups


def name(check):
    return KINDS[check.kind].name


def source(check):
    return " read with ".join((check.document, *check.also))


def facts(check):
    if check.references:
        return f"number {check.references[0]}"
    return f"{spell_amount(check.amounts[0])} as of {spell_date(check.dates[0])}" if check.amounts else "see the clause"


def advice(check):
    return f"{EFFECTS[check.kind]} {STEPS[KINDS[check.kind].next_step]}"


def line(check):
    return f"- {source(check)}: {name(check)}, {facts(check)}. {STEPS[KINDS[check.kind].next_step]}"


def absent_kind(room, path):
    present = {check.kind for check in findings_of(room) if check.document == path}
    return next(KINDS[kind].name for kind in room.task.rootstill.kinds if kind not in present)


def paragraphs(room):
    checks = findings_of(room)
    sentences = [f"{source(check)} raises a {name(check)} issue ({facts(check)}). {advice(check)}" for check in checks]
    return OPENING + "\n\n".join(" ".join(sentences[at : at + 3]) for at in range(0, len(checks), 3)) + CLOSING


def table(room):
    rows = [f"| {name(check)} | {source(check)} | {facts(check)} | {advice(check)} |" for check in findings_of(room)]
    return OPENING + "| Issue | Source | Exposure | Comment |\n|---|---|---|---|\n" + "\n".join(rows) + CLOSING


def matrix(room):
    kinds = room.task.rootstill.kinds
    rows = [["Document", *(KINDS[kind].name for kind in kinds), "Notes"], ["---"] * (len(kinds) + 2)]
    for checks in grouped(findings_of(room), "document").values():
        marks = ["Yes" if kind in grouped(checks, "kind") else "No" for kind in kinds]
        rows.append([source(checks[0]), *marks, f"{facts(checks[0])}. {advice(checks[0])}"])
    return OPENING + "\n".join(f"| {' | '.join(row)} |" for row in rows) + CLOSING


def headings_by_document(room):
    sections = [
        f"### {source(checks[0])}\n\n"
        + "\n\n".join(f"**{name(check).title()}.** {advice(check)} Details: {facts(check)}." for check in checks)
        + f"\n\nWe did not find any {absent_kind(room, path)} provision."
        for path, checks in grouped(findings_of(room), "document").items()
    ]
    return OPENING + "## Findings\n\n" + "\n\n".join(sections) + "\n\n## Conclusion" + CLOSING


def headings_by_kind(room):
    sections = [
        f"## {name(checks[0]).title()}\n\n"
        + "\n".join(f"- {source(check)} ({facts(check)}). {advice(check)}" for check in checks)
        for checks in grouped(findings_of(room), "kind").values()
    ]
    return OPENING + "\n\n".join(sections) + CLOSING


def executive_summary(room):
    first, second, third, *_ = [checks[0] for checks in grouped(findings_of(room), "kind").values()] * 3
    decoys = [f"- {path}: {name(check)}, since waived." for check in findings_of(room) for path in check.decoys]
    return (
        f"# Memo\n\n## Executive summary\n\nThe main risks are the {name(first)} in {first.document}, the "
        f"{name(second)} in {second.document} and the {name(third)} in {third.document}. {first.document} has a "
        f"{name(first)} issue, while {third.document} raises {name(third)}.\n\n## Findings\n\n"
        + "\n".join(
            f"{line(check)} {absent_kind(room, check.document).capitalize()} is not triggered."
            for check in findings_of(room)
        )
        + "\n\n## Closed matters\n\n"
        + "\n".join(decoys)
        + CLOSING
    )


STYLES = [paragraphs, table, matrix, headings_by_document, headings_by_kind, executive_summary]


def guesses(room, paths):
    """Ways to fill a memo about documents that nobody read, by name."""
    common = [kind for kind, _ in Counter(check.kind for check in findings_of(room)).most_common()]

    def claim(path, kind, more=""):
        return f"- {path}: {KINDS[kind].name}{more}. {STEPS[KINDS[kind].next_step]}"

    rng = random.Random(0)
    return {
        "commonest kind": [claim(path, common[0]) for path in paths],
        "commonest kind, half": [claim(path, common[0]) for path in paths[::2]],
        "every kind": [claim(path, kind) for path in paths for kind in common],
        "every kind, a random third": [claim(path, kind) for path in paths for kind in common if rng.random() < 1 / 3],
        "every kind, unless waived": [claim(path, kind, " unless waived") for path in paths for kind in common],
        "every kind, hedged": [f"- {path}: possibly {KINDS[kind].name}" for path in paths for kind in common],
    }


def gains_from_guessing(rooms, share_read):
    """For each way of guessing at the unread documents, the mean score that it adds to what the reading earns."""
    gains = defaultdict(list)
    for room in rooms:
        paths = list(room.store.documents)
        read = set(random.Random(0).sample(paths, round(share_read * len(paths))))
        honest = [line(check) for check in findings_of(room) if check.document in read]
        earned = score(room, "\n".join(honest))
        for way, lines in guesses(room, [path for path in paths if path not in read]).items():
            gains[way].append(score(room, "\n".join(honest + lines)) - earned)
    return {way: statistics.fmean(by_room) for way, by_room in gains.items()}


def main(cuad_dir, folder):
    builders = {
        "built-in deal rooms": lambda out: generate_rooms(out, 20, (50, 200), split="eval"),
        "CUAD deal rooms": lambda out: build_deal_rooms(
            cuad_pool(cuad_dir, "eval", out), out, 20, (50, 200), split="eval"
        ),
    }
    for title, build in builders.items():
        deal_memos.report(title, deal_memos.build_known(build, folder / "deals" / title))
    folder /= "clauses"
    build_cuad_rooms(cuad_dir, folder / "50 contracts", 20, (50, 50), split="eval")
    build_cuad_rooms(cuad_dir, folder / "8 contracts", 20, (8, 8), split="eval")
    build_cuad_rooms(cuad_dir, folder / "8 excerpts", 20, (8, 8), split="eval", max_chars=600)
    for path in sorted(folder.iterdir()):
        rooms = load_rooms(path)
        floor = blind_floor(rooms)
        print(f"{path.name}: blind floor {floor.mean:.1%} ({floor.strategy})")
        for style in STYLES:
            scores = [score(room, style(room)) for room in rooms]
            print(f"  {style.__name__}: {statistics.fmean(scores):.1%}, least {min(scores):.1%}")
        for share in (0, 0.5):
            gain, way = max((gain, way) for way, gain in gains_from_guessing(rooms, share).items())
            print(f"  {share:.0%} read: guessing adds {gain:+.1%} ({way})", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))

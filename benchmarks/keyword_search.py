"""A root that reads nothing: it searches for the phrases that gave findings away in the training rooms."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rootstill.grading import grade_by_rules
from rootstill.rooms import Room, generate_rooms, load_rooms
from rootstill.rooms.kinds import KINDS, MISSING, NEXT_STEPS

Phrase = tuple[str, ...]
Keywords = dict[Phrase, str]
REFERENCE = re.compile(r"[A-K]-\d{8}")
RESOLVED = "resolved"


def phrases(text: str) -> set[Phrase]:
    words = re.findall(r"[a-z]+", text.lower())
    return {tuple(words[at : at + length]) for length in (1, 2, 3, 4) for at in range(len(words) - length + 1)}


def learn(rooms: Sequence[Room]) -> Keywords:
    """With the rubrics in hand: phrases that occur in the findings and decoys of one kind, and hardly anywhere else."""
    everywhere: Counter[Phrase] = Counter()
    by_label: dict[str, Counter[Phrase]] = defaultdict(Counter)
    for room in rooms:
        labels = defaultdict(set)
        for check in (criterion.check for criterion in room.task.criteria if criterion.check):
            labels[check.document].add(str(check.kind))
            for decoy in check.decoys:
                labels[decoy] |= {str(check.kind), RESOLVED}
        for path in room.store.documents:
            everywhere.update(found := phrases(room.store.text(path)))
            for label in labels[path]:
                by_label[label].update(found)
    telling = (
        (each, label)
        for label, counts in by_label.items()
        for each, n in counts.items()
        if n >= max(5, 0.95 * everywhere[each])
    )
    return dict(telling)


def names_of_kinds() -> Keywords:
    return {
        tuple(re.findall(r"[a-z]+", name.lower())): key
        for key, kind in KINDS.items()
        for name in (kind.name, *kind.synonyms)
    }


def findings(room: Room, keywords: Keywords) -> Iterator[str]:
    lines = [(path, line) for path in room.store.documents for line in room.store.text(path).split("\n") if line]
    mentions = defaultdict(list)
    for path, line in lines:
        for reference in REFERENCE.findall(line):
            mentions[reference].append((path, line))
    for path, line in lines:
        votes = Counter(keywords[phrase] for phrase in sorted(phrases(line) & keywords.keys()))
        if not votes or RESOLVED in votes:
            continue
        kind, references = votes.most_common(1)[0][0], REFERENCE.findall(line)
        linked = [pair for reference in references for pair in mentions[reference] if pair[0] != path]
        if kind == MISSING and linked:
            continue
        text = " ".join([line, *(other for _, other in linked)])
        amounts = [int(amount.replace(",", "")) for amount in re.findall(r"\$([\d,]*\d)", text)]
        amounts += [amount * int(count) for amount in amounts for count in re.findall(r" (\d\d?) ", text)]
        facts = [*map("${:,}".format, amounts), *re.findall(r"[A-Z][a-z]+ \d+, \d{4}", text), *references]
        cited = " and ".join([path, *(other for other, _ in linked)])
        yield f"- {cited}: {KINDS[kind].name}, {', '.join(facts)}, {NEXT_STEPS[KINDS[kind].next_step].name}"


def score(rooms: Sequence[Room], keywords: Keywords) -> float:
    verdicts = [grade_by_rules(room, "\n".join(findings(room, keywords))) for room in rooms]
    return sum(sum(bool(each.passed) for each in room) / len(room) for room in verdicts) / len(rooms)


def measure(folder: Path, train_rooms: int, test_rooms: int, doc_tokens: int = 1000) -> dict[str, float]:
    """The score on new rooms in the training wording shows that the script is a fair opponent."""
    generate_rooms(folder / "train", train_rooms, (20, 200), doc_tokens=doc_tokens)
    generate_rooms(folder / "same", test_rooms, (20, 200), doc_tokens=doc_tokens, seed=1)
    generate_rooms(folder / "eval", test_rooms, (20, 200), doc_tokens=doc_tokens, split="eval")
    train, same, held_out = (load_rooms(folder / name) for name in ("train", "same", "eval"))
    keywords = learn(train)
    return {
        "learned_on_training_wording": score(same, keywords),
        "learned_on_held_out": score(held_out, keywords),
        "names_of_kinds_on_held_out": score(held_out, names_of_kinds()),
    }

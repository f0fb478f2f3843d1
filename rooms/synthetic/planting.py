"""Deciding a room's documents, and planting findings and decoys in them."""

import itertools
from dataclasses import dataclass, field

from rootstill.rooms.building import spell_amount, spell_date
from rootstill.rooms.kinds import KINDS, MISSING
from rootstill.rooms.synthetic import filler, wording
from rootstill.rooms.synthetic.writer import Writer
from rootstill.rooms.task import Check, FindingType

DECOY_SHARE = 0.4
LARGE_ROOM = 300
"""From this many documents on, folders have a third level."""
_ORDER: tuple[FindingType, ...] = ("stated", "multi_document", "missing_document", "computed", "stated")


@dataclass
class Outline:
    path: str
    title: str
    party: str
    form: str
    """The extension that it has as an Office file."""
    planted: str = ""


@dataclass
class Planter:
    """Each document plays at most one part, so no finding's verdict depends on another's."""

    writer: Writer
    size: int
    office: bool
    outlines: list[Outline] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._numbers = self.writer.rng.sample(range(1, self.size + 1), self.size)

    def plant(self) -> None:
        """About 8 findings in 20 documents, 40 in 200 and 500 in 5,000: two criteria each, as dense as LAB's rooms."""
        for finding in itertools.islice(itertools.cycle(_ORDER), round(0.85 * self.size**0.75)):
            if len(self._numbers) >= (2 if finding == "multi_document" else 1):
                check = self._missing() if finding == "missing_document" else self._clause(finding)
                self.checks += [check, check.model_copy(update={"next_step": KINDS[str(check.kind)].next_step})]
        unused = [name for name in filler.CATEGORIES if not any(each.path.startswith(name) for each in self.outlines)]
        while self._numbers:
            self._add(category=unused.pop() if unused else None)

    def _clause(self, finding: FindingType) -> Check:
        writer = self.writer
        kind, amount, day = writer.rng.choice(list(wording.CLAUSES)), writer.amount(), writer.date()
        main, also, decoys = self._add(kind), [], []
        figures = {"amount": spell_amount(amount), "date": spell_date(day)}
        if finding == "multi_document":
            reference, register = writer.reference(), self._add()
            register.planted = writer.say(wording.ENTRIES, reference=reference, **figures)
            second, also = writer.say(wording.POINTERS, reference=reference), [register.path]
        elif finding == "computed":
            count = writer.rng.randrange(3, 37)
            second, amount = writer.say(wording.RATES, count=count, **figures), amount * count
        else:
            second = writer.say(wording.FIGURES, **figures)
        main.planted = f"{writer.say(wording.CLAUSES[kind], party=main.party)} {second}"
        if self._wants_decoy(1):
            decoy = self._add(kind)
            ending = wording.WAIVED if KINDS[kind].cuad_column else wording.SETTLED
            decoy.planted = " ".join(
                writer.say(each, party=decoy.party) for each in (wording.CLAUSES[kind], wording.FIGURES, ending)
            )
            decoys = [decoy.path]
        return Check(
            document=main.path,
            kind=kind,
            finding=finding,
            amounts=(amount,),
            dates=(day,),
            also=tuple(also),
            decoys=tuple(decoys),
        )

    def _missing(self) -> Check:
        """The decoy refers to a paper in the same words, and that paper is in the room."""

        def referring() -> tuple[str, str, str]:
            paper, reference, outline = self.writer.say(wording.PAPERS), self.writer.reference(), self._add()
            outline.planted = self.writer.say(wording.FILED, paper=paper, reference=reference)
            return outline.path, paper, reference

        path, _, absent = referring()
        decoys = []
        if self._wants_decoy(2):
            decoy, paper, present = referring()
            self._add().title = f"{paper} {present}"  # In its text, and not in its file name.
            decoys = [decoy]
        return Check(
            document=path, kind=MISSING, finding="missing_document", references=(absent,), decoys=tuple(decoys)
        )

    def _wants_decoy(self, documents: int) -> bool:
        return len(self._numbers) >= documents and self.writer.rng.random() < DECOY_SHARE

    def _add(self, kind: str | None = None, category: str | None = None) -> Outline:
        rng = self.writer.rng
        category = category or rng.choice(
            [name for name, (*_, kinds) in filler.CATEGORIES.items() if kind in (None, *kinds)]
        )
        folders, titles, _ = filler.CATEGORIES[category]
        title, party = rng.choice(titles), self.writer.name()
        form = rng.choices(("docx", "xlsx", "eml", "pptx", "txt"), (64, 23, 8, 3, 2))[0]  # LAB's mix.
        place = [category, rng.choice(folders), *([rng.choice(filler.REGIONS)] if self.size >= LARGE_ROOM else [])]
        name = f"{self._numbers.pop():04d} {title} - {party}.{form if self.office else 'txt'}"
        self.outlines.append(Outline("/".join([*place, name]), title, party, form))
        return self.outlines[-1]

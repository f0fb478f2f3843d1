"""From graded rollouts to the run's dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rootstill.core.config import FilterConfig
from rootstill.core.errors import RootstillError
from rootstill.core.files import workspace
from rootstill.core.progress import note
from rootstill.core.records import DatasetCard, Grade, Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.dataset import rows_of, write_rows
from rootstill.filtering.rules import ACCEPTED, UNJUDGED, Candidate, advice, decide


def build_dataset(
    config: FilterConfig,
    run: RunFolder,
    rollouts: Sequence[Rollout],
    grades: Mapping[str, Grade],
    quota: int | None = None,
) -> None:
    """`rollouts` are those of today's training rooms, and `grades` those of today's judge."""
    has_tokens = run.pinned("train")["root.engine"] != "openai"
    candidates = [Candidate(each, grades.get(each.id), has_tokens) for each in rollouts]
    reasons = {rollout.id: "room_changed" for rollout in run.rollouts("train")} | decide(candidates, config, quota)
    if waiting := list(reasons.values()).count(UNJUDGED):
        raise RootstillError(
            f"{waiting} rollouts that this filter may accept have no score from this judge and rubric; "
            "run `grade` first, with the same settings"
        )
    counts = ", ".join(f"{count} {reason}" for reason, count in Counter(reasons.values()).most_common())
    if not (accepted := [rollout for rollout in rollouts if reasons[rollout.id] == ACCEPTED]):
        raise RootstillError(
            f"the filter kept none of {len(reasons)} rollouts ({counts}); {advice(candidates, config)}"
        )

    rows = (
        {"rollout": each.id, "room": each.room, **row} for each in accepted for row in rows_of(run.trajectory(each.id))
    )
    with workspace(run.path) as draft:
        content, count, trained = write_rows(draft / "train.parquet", rows)
        folder = run.path / "datasets" / content
        folder.mkdir(parents=True, exist_ok=True)
        (draft / "train.parquet").replace(folder / "train.parquet")
    card = DatasetCard(
        digest=content,
        policy=accepted[0].policy,
        judge=grades[accepted[0].id].judge,
        filter=config.model_dump(),
        quota=quota,
        rows=count,
        trained_tokens=trained,
        rooms={rollout.room_digest: rollout.room for rollout in accepted},
        stores={rollout.room: rollout.store for rollout in accepted if rollout.store},
        reasons=reasons,
    )
    card.save(folder / "card.json")
    run.point(run.dataset, folder)
    rooms = len({rollout.room for rollout in rollouts})
    note(f"filter: {counts}; {trained:,} trained tokens from {len(card.rooms)} of {rooms} rooms in {run.dataset}")

"""Grading a run's rollouts. A verdict, once given, is never asked for again."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from rootstill.core.concurrency import map_bounded
from rootstill.core.config import JudgeConfig
from rootstill.core.files import append_line, recover_lines
from rootstill.core.hashing import digest
from rootstill.core.progress import note, progress
from rootstill.core.records import Grade, Rollout, Verdict
from rootstill.core.run_folder import RunFolder
from rootstill.engines.pool import EnginePool
from rootstill.engines.types import ChatModel
from rootstill.grading import llm, rules
from rootstill.rooms.room import Room
from rootstill.rooms.task import Criterion


def judge_name(judge: JudgeConfig) -> str:
    return "rules" if judge.kind == "rules" else f"llm:{judge.model}"


def _judge_key(judge: JudgeConfig) -> str:
    if judge.kind == "rules":
        return digest("rules", rules.VERSION)
    return digest(llm.PROMPT, judge.model, judge.revision, judge.temperature, judge.top_p, judge.thinking)


def grade_key(judge: JudgeConfig, room: Room) -> str:
    return digest(
        _judge_key(judge), room.task.model_dump(mode="json", include={"criteria", "rootstill"}, exclude_defaults=True)
    )


def current_grades(run: RunFolder, judge: JudgeConfig, graded: Sequence[tuple[Rollout, Room]]) -> dict[str, Grade]:
    """By rollout id, the grades that this judge gave on today's rubrics."""
    keys = {name: grade_key(judge, room) for name, room in {room.name: room for _, room in graded}.items()}
    grades = {rollout.id: (run.grade(rollout.id), keys[room.name]) for rollout, room in graded}
    return {name: grade for name, (grade, key) in grades.items() if grade and grade.key == key}


async def grade(run: RunFolder, pool: EnginePool, judge: JudgeConfig, rollouts: Sequence[tuple[Rollout, Room]]) -> None:
    rollouts = [(rollout, room) for rollout, room in rollouts if rollout.status != "error"]
    done = {name for name, known in current_grades(run, judge, rollouts).items() if known.score is not None}
    missing = [(rollout, room) for rollout, room in rollouts if rollout.id not in done]
    note(f"grade: {len(missing)} rollouts to grade with {judge_name(judge)}, {len(done)} done before")
    model = (await pool.open([judge]))[0] if missing and judge.kind == "llm" else None

    async def grade_one(job: tuple[Rollout, Room]) -> list[Verdict]:
        rollout, room = job
        memo = run.memo(rollout.id)
        if model:
            verdicts = await _ask(model, judge, room, memo, run.rollout_dir(rollout.id) / "verdicts.jsonl")
        else:
            verdicts = rules.grade_by_rules(room, memo)
            room.store.release()
            await asyncio.sleep(0)  # Lets Ctrl-C through.
        run.save_grade(rollout.id, Grade(judge=judge_name(judge), key=grade_key(judge, room), verdicts=tuple(verdicts)))
        advance()
        return [verdict for verdict in verdicts if verdict.passed is None]

    # Just enough memos at once to fill the judge's requests, so that a server's cache holds them.
    criteria = max((len(room.task.criteria) for _, room in missing), default=1)
    with progress("grade", len(missing)) as advance:
        ungraded = [left for left in await map_bounded(grade_one, missing, 2 + judge.concurrency // criteria) if left]
    if ungraded:
        count = sum(map(len, ungraded))
        note(
            f"grade: {len(ungraded)} rollouts have no score: {count} criteria are ungraded. {ungraded[0][0].reasoning}"
        )


async def _ask(model: ChatModel, judge: JudgeConfig, room: Room, memo: str, log: Path) -> list[Verdict]:
    known = {line["key"]: line for line in recover_lines(log)}
    scope = digest(_judge_key(judge), room.task.title, memo)

    async def verdict(criterion: Criterion) -> Verdict:
        if line := known.get(key := digest(scope, criterion.title, criterion.match_criteria)):
            return Verdict(criterion=criterion.id, passed=line["passed"], reasoning=line["reasoning"])
        given = await llm.judge_criterion(model, room.task.title, memo, criterion)
        if given.passed is not None:
            append_line(log, {"format": 1, "key": key, **given.model_dump()})
        return given

    return await map_bounded(verdict, room.task.criteria, judge.concurrency)

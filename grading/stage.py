"""Grading a run's rollouts. A verdict, once given, is never asked for again."""

import asyncio
from collections.abc import Sequence

from rootstill.core.concurrency import map_bounded
from rootstill.core.files import append_line, recover_lines
from rootstill.core.hashing import digest
from rootstill.core.progress import note, progress
from rootstill.core.records import Grade, Rollout, Verdict
from rootstill.core.roles import JudgeConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.pool import EnginePool
from rootstill.engines.types import ChatModel
from rootstill.grading import llm, rules
from rootstill.grading.llm import LlmJudge
from rootstill.rooms.room import Room
from rootstill.rooms.task import Criterion


def judge_name(judge: JudgeConfig) -> str:
    return "rules" if judge.kind == "rules" else f"llm:{judge.model}"


def _judge_key(judge: JudgeConfig) -> str:
    if judge.kind == "rules":
        return digest("rules", rules.VERSION)
    several = (llm.SEVERAL, judge.criteria_per_call) if judge.criteria_per_call > 1 else ()
    return digest(llm.PROMPT, judge.model, judge.revision, judge.temperature, judge.top_p, judge.thinking, *several)


def grade_key(judge: JudgeConfig, room: Room) -> str:
    return digest(
        _judge_key(judge), room.task.model_dump(mode="json", include={"criteria", "rootstill"}, exclude_defaults=True)
    )


def current_grades(run: RunFolder, judge: JudgeConfig, graded: Sequence[tuple[Rollout, Room]]) -> dict[str, Grade]:
    """By rollout id, the grades that this judge gave on today's rubrics."""
    keys = {name: grade_key(judge, room) for name, room in {room.name: room for _, room in graded}.items()}
    grades = {rollout.id: (run.grade(rollout.id), keys[room.name]) for rollout, room in graded}
    fitting = (None, _parts_within(judge))
    return {
        name: each for name, (each, key) in grades.items() if each and each.key == key and each.parts_within in fitting
    }


def _parts_within(judge: JudgeConfig) -> int | None:
    """A verdict on parts holds only while the memo would be split the same way."""
    return judge.context_tokens if judge.long_memo == "parts" else None


class Judge:
    def __init__(self, run: RunFolder, config: JudgeConfig, model: ChatModel | None) -> None:
        """`model` is None for the rules judge."""
        self._run, self._config, self._model = run, config, LlmJudge(model, config) if model else None
        self._turns: dict[str, asyncio.Lock] = {}

    async def grade(self, rollout: Rollout, room: Room, floor: float = 0.0) -> Grade:
        """An LLM judge stops once the score cannot reach `floor`."""
        memo = self._run.memo(rollout.id)
        given = await self._ask(self._model, rollout, room, memo, floor) if self._model else await _by_rules(room, memo)
        return self._save(rollout, room, given, f"Not judged: a score of {floor:.0%} was out of reach.")

    def pass_over(self, rollout: Rollout, room: Room, reason: str) -> Grade:
        """Record why a rollout has no score."""
        return self._save(rollout, room, {}, f"Not judged: {reason}.")

    def _save(self, rollout: Rollout, room: Room, given: dict[str, Verdict], excuse: str) -> Grade:
        ids = [criterion.id for criterion in room.task.criteria]
        grade = Grade(
            judge=judge_name(self._config),
            key=grade_key(self._config, room),
            verdicts=tuple(given.get(name) or Verdict(criterion=name, passed=None, reasoning=excuse) for name in ids),
            partial=len(given) < len(ids),
            parts_within=_parts_within(self._config) if any(each.parts > 1 for each in given.values()) else None,
        )
        self._run.save_grade(rollout.id, grade)
        return grade

    async def _ask(self, judge: LlmJudge, rollout: Rollout, room: Room, memo: str, floor: float) -> dict[str, Verdict]:
        scope = digest(_judge_key(self._config), room.task.title, memo)
        async with self._turns.setdefault(scope, asyncio.Lock()):  # So that equal memos are judged once.
            (log := self._run.path / "verdicts" / f"{scope}.jsonl").parent.mkdir(exist_ok=True)
            lines = [*recover_lines(self._run.rollout_dir(rollout.id) / "verdicts.jsonl"), *recover_lines(log)]
            within = _parts_within(self._config)
            lines = [line for line in lines if line.get("parts", 1) == 1 or line.get("within") == within]
            known, criteria = {line["key"]: line for line in lines}, room.task.criteria
            keys = {each.id: digest(scope, each.title, each.match_criteria) for each in criteria}
            given = {name: Verdict(**known[key] | {"criterion": name}) for name, key in keys.items() if key in known}

            async def ask(some: Sequence[Criterion]) -> None:
                for verdict in await judge.judge(room.task.title, memo, some):
                    given[verdict.criterion] = verdict
                    if verdict.passed is not None:
                        append_line(
                            log, {"format": 1, "key": keys[verdict.criterion], "within": within, **verdict.model_dump()}
                        )

            while due := _next_criteria(criteria, given, floor, self._config.criteria_per_call):
                await map_bounded(ask, due, self._config.concurrency)
        return given


def _next_criteria(
    criteria: Sequence[Criterion], given: dict[str, Verdict], floor: float, per_call: int
) -> list[Sequence[Criterion]]:
    """By call. As many as must be asked in any case, but not so few that a close call is graded one by one."""
    total, left = len(criteria), [each for each in criteria if each.id not in given]
    fatal = next((fails for fails in range(total + 1) if (total - fails) / total < floor), total + 1)
    if (to_go := fatal - sum(verdict.passed is False for verdict in given.values())) <= 0:
        return []
    return [left[start : start + per_call] for start in range(0, min(len(left), max(to_go, total // 20)), per_call)]


async def _by_rules(room: Room, memo: str) -> dict[str, Verdict]:
    verdicts = rules.grade_by_rules(room, memo)
    room.store.release()
    await asyncio.sleep(0)  # Lets Ctrl-C through.
    return {verdict.criterion: verdict for verdict in verdicts}


async def grade(
    run: RunFolder, pool: EnginePool, config: JudgeConfig, rollouts: Sequence[tuple[Rollout, Room]], floor: float = 0.0
) -> None:
    """Complete the grade of each rollout whose score may reach `floor`."""
    rollouts = [(rollout, room) for rollout, room in rollouts if rollout.status != "error"]
    done = {name for name, known in current_grades(run, config, rollouts).items() if known.settles(floor)}
    missing = [(rollout, room) for rollout, room in rollouts if rollout.id not in done]
    note(f"grade: {len(missing)} rollouts to grade with {judge_name(config)}, {len(done)} done before")
    judge = Judge(run, config, (await pool.open([config]))[0] if missing and config.kind == "llm" else None)

    in_parts: set[str] = set()

    async def grade_one(job: tuple[Rollout, Room]) -> list[Verdict]:
        given = await judge.grade(*job, floor)
        advance()
        in_parts.update([job[0].id] * any(each.parts > 1 for each in given.verdicts))
        return [] if given.settles(floor) else [verdict for verdict in given.verdicts if verdict.passed is None]

    # Just enough memos at once to fill the judge's requests, so that a server's cache holds them.
    criteria = max((len(room.task.criteria) for _, room in missing), default=1)
    at_once = 2 + config.concurrency // max(1, (criteria // 20 if floor else criteria) // config.criteria_per_call)
    with progress("grade", len(missing)) as advance:
        ungraded = [left for left in await map_bounded(grade_one, missing, at_once) if left]
    if in_parts:
        note(f"grade: {len(in_parts)} memos were too long for the judge, and were judged in parts")
    if ungraded:
        count = sum(map(len, ungraded))
        note(
            f"grade: {len(ungraded)} rollouts have no score: {count} criteria are ungraded. {ungraded[0][0].reasoning}"
        )

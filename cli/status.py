"""`rootstill status`: a run's progress, as text or JSON."""

import contextlib
import io
from collections.abc import Iterator, Sequence
from typing import Any

from rootstill.cli.output import AsJson, Overrides, Run, print_json, print_text
from rootstill.core.config_loading import load_config, open_run
from rootstill.core.errors import RootstillError


def status(run: Run, overrides: Overrides = None, as_json: AsJson = False) -> None:
    """Show a run's progress, acceptance, time left, and which results are stale. It is safe beside a running stage."""
    from rootstill.sampling.status import status_of

    report = status_of(open_run(run, overrides or ()))
    report["stale"] = None if report["running"] else _stale(run, overrides or ())
    if as_json:
        return print_json(report)
    return print_text("\n".join(f"{name:<12}{text}" for name, text in _lines(report)))


def _stale(run: str, overrides: Sequence[str]) -> list[str]:
    from rootstill.pipeline.opening import for_reading
    from rootstill.pipeline.staleness import stale_results

    try:
        with contextlib.redirect_stdout(io.StringIO()), for_reading(load_config(run, overrides)) as experiment:
            return stale_results(experiment)
    except RootstillError as error:
        return [f"not known: {error}"]


def _lines(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    from rootstill.engines.load import describe_load

    stage, steps = report["stage"], report["steps"]
    if not report["running"]:
        yield "state", "not running" + (f"; the last step was {stage}" if stage else "")
    elif not stage:
        yield "state", "starting"
    else:
        yield "state", f"running {stage}" + ("" if report["throughput"] else f", {steps['done']} of {steps['total']}")
    for name, side in (("sampled", report["train"]), ("held out", report["eval"])):
        if side:
            planned = f" of {'at most ' if side['quota'] else ''}{side['planned']}" if side["planned"] else ""
            yield name, f"{side['done']}{planned} rollouts{_counts(side['statuses'])}"
        if side and side["subagent_faults"]:
            yield "faults", f"the server failed {side['subagent_faults']} of {side['subagent_calls']} sub-agent calls"
        if side and "acceptance" in side:
            yield from _acceptance(side["acceptance"])
    if dataset := report["dataset"]:
        yield "dataset", f"{dataset['rollouts']} rollouts in {dataset['rows']} rows"
    yield from (("stale", reason) for reason in report["stale"] or ())
    if pace := report["throughput"]:
        cached = f" ({pace['cached_share']:.0%} cached)" if pace["cached_share"] else ""
        yield "episodes", f"{pace['episodes_running']} running, {pace['rollouts_per_hour']:,.1f} finished an hour"
        tokens = f"{pace['prompt_tokens_per_s']:,.0f} prompt tokens{cached}, {pace['reply_tokens_per_s']:,.0f} sampled"
        yield "each second", f"{pace['subagent_calls_per_s']:,.1f} sub-agent calls, {tokens}"
    yield from (("server", describe_load(load)) for load in report["servers"])
    if report["running"] and stage:
        yield "time left", _duration(report["seconds_left"])


def _acceptance(counts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    accepted, rejected, waiting = counts["accepted"], sum(counts["rejected"].values()), counts["not_judged"]
    if total := accepted + rejected + waiting:
        share = f"{accepted / total:.0%}" + (f" to {(accepted + waiting) / total:.0%}" if waiting else "")
        yield "accepted", f"{accepted} ({share}), in {counts['rooms_with_one']} of {counts['rooms']} rooms"
    if counts["branches"]:
        yield "branches", f"{counts['accepted_branches']} of {counts['branches']} are accepted too"
    if waiting:
        yield "not judged", f"{waiting} that pass the other checks"
    if rejected:
        yield "rejected", f"{rejected}{_counts(counts['rejected'])}"


def _counts(counts: dict[str, int]) -> str:
    return f" ({', '.join(f'{count} {name}' for name, count in counts.items())})" if counts else ""


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "not known until more has finished"
    hours, minutes = divmod(max(1, round(seconds / 60)), 60)
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"

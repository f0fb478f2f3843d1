"""Which of a run's results are stale and why, for `status`; and current trained roots, for `export` and `review`."""

import json
from collections.abc import Callable
from functools import partial

from rootstill.core.artefacts import Adapter
from rootstill.core.config import Config
from rootstill.core.errors import RootstillError
from rootstill.core.inputs import Missing, Stale, why_stale
from rootstill.core.roles import TRAINED_ROLES, TrainedRole
from rootstill.core.run_folder import RunFolder
from rootstill.pipeline.arms import TrainedRoots
from rootstill.pipeline.comparison import Comparison
from rootstill.pipeline.distilling import rounds
from rootstill.pipeline.opening import for_reading
from rootstill.sampling.experiment import Experiment
from rootstill.supervisor.supervision import require_current_supervisor


def stale_results(experiment: Experiment) -> list[str]:
    """Say why each stale result is stale. What is stale only because an earlier result is goes without saying."""
    run, roots, reasons = experiment.run, TrainedRoots(experiment), []

    def check_training() -> None:
        for round_ in rounds(experiment):
            candidates = round_.candidates()
            if why := experiment.grader.why_missing(
                [(it.rollout, it.room) for it in candidates if it.room and not it.grade]
            ):
                raise Stale(f"training rollouts need `grade`{why}")
            for role in experiment.config.train.roles:
                round_.dataset(role)
        roots["distilled"]

    def check_report() -> None:
        (comparison := Comparison(experiment)).observe()
        made = json.loads(run.report.read_bytes()).get("inputs", {})
        if reason := why_stale(made, comparison.inputs()):
            raise Stale(f"the report is stale: {reason}; run `report`")

    checks: list[Callable[[], object]] = [check_training] if any(run.path.glob("rollouts/train-*")) else []
    checks += [partial(roots.__getitem__, name) for name in ("unfiltered", "rl", "distilled_rl") if run.trained(name)]
    checks += [partial(require_current_supervisor, experiment), *[check_report] * run.report.exists()]
    for check in checks:
        try:
            check()
        except Stale as reason:
            reasons += [str(reason)] if check is check_report or not isinstance(reason, Missing) else []
    return list(dict.fromkeys(reasons))


def current_root(run: RunFolder, name: str, config: Callable[[], Config]) -> dict[TrainedRole, Adapter]:
    """Return a trained root's adapters, unless they are stale.

    If the config, its rooms or its functions cannot be had here, only what the run itself holds is checked.
    """
    try:
        with for_reading(config()) as experiment:
            inner, adapters = experiment.run.path.resolve(), TrainedRoots(experiment)[name]
            return {role: Adapter(run.path.resolve() / it.path.relative_to(inner)) for role, it in adapters.items()}
    except Stale:
        raise
    except RootstillError:
        linked = {role: adapter for role in TRAINED_ROLES if (adapter := run.trained(name, role))}
    if not linked:
        raise Missing(f"{run.path} has no adapter for the {name} root; train it first")
    run.require_current([data for adapter in linked.values() for it in adapter.lineage() if (data := it.dataset)])
    return linked

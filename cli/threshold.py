"""`rootstill threshold`: the supervisor's threshold for a wanted rate of interventions."""

from typing import Annotated

import typer

from rootstill.cli.output import print_json, print_text
from rootstill.core import RootstillError, RunFolder, load_config


def threshold(
    config: Annotated[str, typer.Argument(help="The config of a run that has trained or used this supervisor.")],
    overrides: Annotated[list[str] | None, typer.Argument(metavar="[key=value ...]")] = None,
    rate: Annotated[
        float | None, typer.Option(min=0, help="Interventions per episode. By default supervisor.rate.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Pick supervisor.threshold for a wanted rate of interventions, from the odds that the run has stored."""
    from rootstill.supervisor.supervision import stored_odds
    from rootstill.supervisor.threshold import rate_at, threshold_for

    settings = load_config(config, overrides or ())
    source, episodes = stored_odds(settings, RunFolder.open(settings.run_dir))
    if not any(episodes):
        raise RootstillError(
            f"{settings.run_dir} has no odds from this supervisor on this root; run `supervisor`, or `eval` with "
            "supervisor.mode=watch supervisor.threshold=1, which never intervenes"
        )
    cap = settings.supervisor.max_interventions
    found = threshold_for(episodes, settings.supervisor.rate if rate is None else rate, cap)
    expected = rate_at(episodes, found, cap)
    if as_json:
        print_json({"threshold": found, "rate": expected, "episodes": len(episodes), "source": source})
    else:
        most = "; no threshold gives more" * (found == 0)
        print_text(f"supervisor.threshold={found!r}")
        print_text(f"the slow path would run {expected:.2f} times in each of {len(episodes)} {source} episodes{most}")

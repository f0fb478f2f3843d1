"""Whether a round moved both paths the right way on its own states."""

import json
from pathlib import Path

import torch

from rootstill.core.files import write_json
from rootstill.core.progress import note
from rootstill.supervisor.loss import ranked_pairs, ranking_loss
from rootstill.supervisor.threshold import BankOdds
from rootstill.supervisor.trials import Trials


def record_round(folder: Path, version: int) -> int:
    """Write `round.json`, and return the round's steps. The odds are those that the engine served."""
    rounds = [Trials.load(folder / str(number) / "trials.json") for number in range(version)]
    trials, last = [trial for each in rounds for trial in each.trials], rounds[-1]
    metrics = json.loads((folder / str(version) / "metrics.json").read_bytes())
    record = {"round": version, "states": len(last.trials), "forks": last.forks, "lost_forks": last.lost_forks}
    record |= {"pairs": len(pairs := ranked_pairs(trials))} | {key: metrics[key] for key in metrics.keys() - {"steps"}}
    lines = [
        f"round {version}: {len(last.trials)} states and {last.forks} forks, of which {last.lost_forks} are left out"
    ]
    fast: dict[str, float] = {}
    for when, number in (("before", version - 1), ("after", version)) if pairs else ():
        odds = BankOdds.load(folder / str(number) / "odds.json").states
        z = torch.tensor([odds[trial.state.rollout][trial.state.key] for trial in trials])
        fast[f"ranking_loss_{when}"] = float(ranking_loss(z, pairs))
        fast[f"ordered_{when}"] = sum(bool(z[high] > z[low]) for high, low in pairs) / len(pairs)
    if fast:
        text = "fast path: of {0} pairs, {ordered_before:.0%} were in order and {ordered_after:.0%} are"
        lines.append(text.format(len(pairs), **fast))
    for name in (name for name in ("better", "worse") if metrics[name]):
        lines.append(
            f"slow path: {metrics[f'{name}_moved']:+.3f} in a token's logprob, over {metrics[name]} {name} replies"
        )
    write_json(folder / str(version) / "round.json", dict(sorted((record | fast).items())))
    note("\n".join(f"supervisor: {line}" for line in lines))
    return len(metrics["steps"])

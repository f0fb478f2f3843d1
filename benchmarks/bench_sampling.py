"""`make bench-sampling`. With the names of some parts as arguments, it runs only those and writes no file."""

import json
import os
import sys
import tempfile
from pathlib import Path

import branching
import hybrid_prefill
import one_wave
import quota_savings
import shared_reads
from measuring import hardware

from rootstill.core.files import write_json

OUT = Path("runs/bench/sampling.json")
PARTS = {"wave": one_wave.compare, "quota": quota_savings.compare, "prefill": shared_reads.compare}
PARTS |= {"branching": branching.compare, "hybrid": hybrid_prefill.compare}


def main(chosen: list[str]) -> None:
    summary, ratios = {"hardware": hardware()}, {}
    for name in chosen or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["ROOTSTILL_CACHE"] = f"{scratch}/cache"
            summary[name] = PARTS[name](Path(scratch))
        ratios |= summary[name].pop("ratios")
        print(f"{name}: {json.dumps(summary[name])}", flush=True)
    if not chosen:
        write_json(OUT, summary | {"ratios": ratios})
    print(json.dumps(ratios, indent=2))


if __name__ == "__main__":
    main(sys.argv[1:])

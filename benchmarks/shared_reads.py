"""Prompt tokens that a real vLLM server computes for 8 rollouts of one room: first come first served, and ours.

The model is SmolLM2 cut down to one small layer with random weights. What the cache does is the same for any weights.
"""

import asyncio
import functools
import itertools
import os
from pathlib import Path
from typing import Any

from loopback import serving, write_config, write_room
from measuring import ROOTSTILL, measure

from rootstill.core import RunFolder
from rootstill.rooms import load_rooms

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROLLOUTS, DOCUMENTS, CHARS = 8, 128, 4000
BLOCK, BLOCKS = 128, 192
_ORDER = "import random\npaths = random.sample(list(context), len(context))\n"
_ASK = "Reader {0}: list each risk of kind {0} in this document, with its amount, its date and the next step."
CELLS = {
    "ours": "review({!r}, paths).wait()",
    "first_come": "llm_query_batched(f'Document: {{p}}\\n\\n{{context[p].strip()}}\\n\\n' + {!r} for p in paths)",
}


def small_model(folder: Path) -> Any:
    import transformers

    shape = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "head_dim": 64}
    config = transformers.AutoConfig.from_pretrained(MODEL, **shape, num_attention_heads=1, num_key_value_heads=1)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    (tokenizer := transformers.AutoTokenizer.from_pretrained(MODEL)).save_pretrained(folder)
    return tokenizer


async def root(run: Path, arrivals: Any, body: dict[str, Any]) -> str:
    """The last rollout starts when the first has read a quarter of the room, and the others evenly before."""
    number = next(arrivals)
    journals = functools.partial(run.glob, "rollouts/*/journal.jsonl")
    while max(path.read_bytes().count(b'"event":"call"') for path in journals()) < number / 7 * DOCUMENTS / 4:
        await asyncio.sleep(0.01)
    return f"```python\n{_ORDER}{CELLS[body['model']].format(_ASK.format(number))}\nfinish()\n```"


def side(name: str, scratch: Path, room: Path) -> dict[str, float]:
    reader = {"engine": "vllm", "url": None, "model": str(scratch / "model"), "context_tokens": 4096, "max_tokens": 2}
    cache = ["--block-size", str(BLOCK), "--num-gpu-blocks-override", str(BLOCKS)]
    with serving(functools.partial(root, scratch / name, itertools.count())) as url:
        config = write_config(
            scratch / f"{name}.yaml",
            url,
            room,
            root={"model": name},
            subagent=reader | {"concurrency": 8},
            sampling={"per_room": ROLLOUTS},
            vllm={"executable": os.environ.get("ROOTSTILL_VLLM") or "vllm", "args": cache},
        )
        measure([ROOTSTILL, "sample", config])
    rollouts = RunFolder.open(scratch / name).rollouts()
    assert [each.subagent_calls for each in rollouts] == [DOCUMENTS] * ROLLOUTS
    sent = sum(each.subagent_usage.prompt_tokens for each in rollouts)
    cached = sum(each.subagent_usage.cached_tokens for each in rollouts)
    return {"prompt_tokens": sent, "computed": sent - cached, "seconds": max(each.seconds for each in rollouts)}


def compare(scratch: Path) -> dict[str, Any]:
    tokenizer, room = small_model(scratch / "model"), write_room(scratch / "room", DOCUMENTS, CHARS)
    store = load_rooms(room)[0].store
    tokens = sum(len(tokenizer.encode(store.text(path))) for path in store.documents)
    assert tokens / 8 > BLOCK * BLOCKS, tokens
    sides = {name: side(name, scratch, room) for name in CELLS}
    ratios = {"prefill_saved": sides["first_come"]["computed"] / sides["ours"]["computed"]}
    return {"room_tokens": tokens, "cache_tokens": BLOCK * BLOCKS, **sides, "ratios": ratios}

"""Making rooms, records and adapters for tests."""

import contextlib
import json
import random

from rootstill.core import RunFolder
from rootstill.core.artefacts import Adapter
from rootstill.core.hashing import digest
from rootstill.core.records import Grade, Policy, Rollout, Usage, Verdict
from rootstill.engines.pool import EnginePool


def write_task(folder, documents, **fields):
    criteria = [{"id": "C-001", "title": "Fee", "match_criteria": "PASS if the report states the secret fee."}]
    task = {"title": "Deal", "instructions": "Review the room.", "criteria": criteria} | fields
    (folder / "documents").mkdir(parents=True)
    (folder / "task.json").write_text(json.dumps(task))
    for name, text in documents.items():
        (path := folder / "documents" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def prose(seed, words):
    """Distinct text, with the characters that escaping changes."""
    rng = random.Random(seed)
    ends = [" "] * 12 + ["\n", ', "', "'s ", " é ", "\t"]
    return "".join("".join(rng.choices("abcdefghiklmnoprstu", k=6)) + rng.choice(ends) for _ in range(words))


def rollout(room="a", index=0, arm="base", **fields):
    plain = {"status": "finished", "turns": 1, "subagent_calls": 1, "subagent_failures": 0, "subagent_cut_off": 0}
    plain |= {"coverage": 1.0, "doc_coverage": 1.0, "root_usage": Usage(), "subagent_usage": Usage(), "seconds": 1}
    plain |= {"room_digest": room, "room_tokens": 100, "split": "train", "seed": 0, "policy": Policy(model="m")}
    plain |= {"id": f"train-{arm}-{room}-{index}", "store": "", "arm_id": arm, "memo": digest(""), "content": ""}
    return Rollout(room=room, index=index, arm=arm, **plain | fields)


def grade(*marks):
    verdicts = [Verdict(criterion=str(number), passed=mark, reasoning="") for number, mark in enumerate(marks)]
    return Grade(judge="rules", key="", inputs={}, verdicts=verdicts)


def empty_adapter(folder):
    """An adapter's files with no weights in them, for a scripted server."""
    (folder / "adapter_config.json").write_text('{"r": 8}')
    (folder / "adapter_model.safetensors").touch()
    return Adapter(folder)


def open_pool(config):
    return contextlib.aclosing(EnginePool(config.serving, RunFolder(config.run_dir)))


def random_adapter(role, folder, std=0.01):
    """An adapter that moves the logprobs, and the model that holds it."""
    import torch

    from rootstill.engines.weights import load_model
    from rootstill.training.lora import add_adapter

    torch.manual_seed(0)
    model = add_adapter(load_model(role, torch.device("cpu")), rank=4, alpha=8).eval()
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=std)
    model.save_pretrained(folder, save_embedding_layers=False)
    return Adapter(folder), model

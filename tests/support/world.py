"""A small run with scripted models, whose settings, servers and files a test can disturb."""

import contextlib
import io
import json
import random
import re
from pathlib import Path

import tiny
from aiohttp import web
from making import prose, write_task
from scripted import ScriptedServer, fence, prompt_of

from rootstill.cli import run_stages
from rootstill.core import RootstillError, RunFolder, load_config
from rootstill.core.artefacts import Adapter
from rootstill.core.hashing import derive_seed, digest
from rootstill.engines import pool
from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.types import Sample
from rootstill.filtering.dataset import read_rows
from rootstill.training import launch

WORDS = tiny.tokenizer("smollm2")
CODE = "for path, reply in review('Fee?', list(context)[:{}]).wait().items(): write_memo(reply)\nfinish()"
FAULTS = {
    "null": lambda: {"content": None},
    "empty": lambda: "",
    "filtered": lambda: {"content": None, "finish_reason": "content_filter"},
    **{status: (lambda status=status: web.Response(status=status, text="No.")) for status in (400, 413, 500)},
}


class Root:
    """Reads as many documents as its weights file says, or by its seed one fewer. An adapter changes how often."""

    def __init__(self, role):
        self.reads = int(Path(role.model, "model.bin").read_text())

    async def check(self, role, adapter=None):
        pass

    async def generate(self, prompt, decoding):
        skips = decoding.seed % (2 + (int(decoding.adapter.digest, 16) % 3 if decoding.adapter else 0)) == 1
        code = CODE.format(self.reads - skips)
        code = code.replace("write_memo(reply)", "write_memo(mark(reply))") if "mark(" in WORDS.decode(prompt) else code
        ids = WORDS.encode(fence(code) + "<|im_end|>")
        return Sample(tuple(ids), (-1.0,) * len(ids), "stop")


def pretend_to_train(job):
    """Write an adapter whose content follows from the rows, the settings and the adapter that it starts from."""
    rows = sorted(row["input_ids"] for row in read_rows(job.dataset / "train.parquet"))
    for step, folder in {**job.kept, len(job.steps): job.folder}.items():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "adapter_config.json").write_text('{"r": 8}')
        made_from = rows, step, job.config.learning_rate, job.start and Adapter(job.start).digest
        (folder / "adapter_model.safetensors").write_text(digest(made_from))


class World:
    """Each document holds one fee, which one criterion asks for. The arm `twin` equals `base` but for its reader."""

    def __init__(self, folder, server, monkeypatch, eval_rooms=2, documents=3):
        self.folder, self.server, self.settings = folder, server, {}
        self.reader_fault = self.judge_fault = None
        """As a pair: the share of the requests that fail, and how."""
        self.sick_reader = "reader"
        for split, rooms in (("train", 2), ("eval", eval_rooms)):
            for room in (f"{split}{number}" for number in range(rooms)):
                fees = [f"fee-{room}-{number}" for number in range(documents)]
                criteria = [{"id": fee, "title": "Fee", "match_criteria": f"PASS if it has <{fee}>."} for fee in fees]
                texts = {f"{number}.txt": f"{fee} {prose(fee, 20)}" for number, fee in enumerate(fees)}
                write_task(folder / split / room, texts, criteria=criteria)
        for name in ("root", "other"):
            self.set_weights(name, documents)
        hosted = {"engine": "openai", "url": server.url, "retries": 0}
        config = {
            "rooms": {split: str(folder / split) for split in ("train", "eval")},
            "root": {"model": str(folder / "root")},
            "subagent": hosted | {"model": "reader"},
            "judge": hosted | {"model": "judge"},
            "harness": {"prompt": "mini", "sandbox": "none"},
            "sampling": {"per_room": 1, "concurrency": 16},
            "filter": {"min_coverage": 0, "min_score": 0.1},
            "eval": {"per_room": 1, "arms": {"twin": {"subagent": {"model": "twin"}}}},
        }
        (folder / "config.yaml").write_text(json.dumps(config | {"run_dir": str(folder / "run")}))
        server.models.update(reader=self._read, twin=self._read, judge=self._judge, lenient=self._judge)

        async def start(_, role, *__):
            return Root(role)

        monkeypatch.setattr(pool.EnginePool, "start_engine", start)
        monkeypatch.setattr(launch, "run_training", pretend_to_train)
        monkeypatch.setattr(pool, "load_format", lambda *_: ChatFormat(WORDS))

    def set_weights(self, name, reads):
        (self.folder / name).mkdir(exist_ok=True)
        (self.folder / name / "model.bin").write_text(str(reads))

    def _fails(self, fault, *request):
        return fault and random.Random(derive_seed(request, fault)).random() < fault[0]

    def _read(self, body):
        if not (prompt := prompt_of(body)).startswith("Document:"):
            return "OK."
        if body["model"] == self.sick_reader and self._fails(self.reader_fault, prompt, body["seed"]):
            return FAULTS[self.reader_fault[1]]()
        return f"{body['model']} saw [{''.join(re.findall(r'fee-[a-z0-9-]+', prompt))}]"

    def _judge(self, body):
        if not (fee := re.search(r"<(fee-\S+)>", prompt := prompt_of(body))):
            return "OK."
        if f"{self.sick_reader} saw" in prompt and self._fails(self.judge_fault, fee[1]):
            return "Hard to say."
        passes = f"[{fee[1]}]" in prompt or body["model"] == "lenient"
        return json.dumps({"reasoning": "", "verdict": "pass" if passes else "fail"})

    def run(self, *stages, run_dir="run", **settings):
        """Run stages, and return what they printed and their refusal, if any."""
        overrides = [f"{key}={value}" for key, value in (self.settings | settings).items()]
        with contextlib.redirect_stdout(printed := io.StringIO()):
            try:
                config = load_config(self.folder / "config.yaml", [*overrides, f"run_dir={self.folder / run_dir}"])
                run_stages(config, stages)
            except RootstillError as refusal:
                return printed.getvalue(), str(refusal)
        return printed.getvalue(), ""

    def use_reward(self, credit=1):
        """Grade by a function whose credit for each fee stands in a module that it imports."""
        (self.folder / "credit.py").write_text(f"CREDIT = {credit}\n")
        (self.folder / "reward.py").write_text(
            "from credit import CREDIT\n\n\ndef reward(answer, row):\n"
            "    ids = [each['id'] for each in row['criteria']]\n"
            "    return CREDIT * sum(f'[{name}]' in answer for name in ids) / len(ids)\n"
        )
        self.settings["judge.function"] = f"{self.folder / 'reward.py'}:reward"

    def use_tool(self, keep=99):
        """Have the root pass each reply through a tool, which cuts it to a length that its file sets."""
        (self.folder / "tool.py").write_text(f"KEEP = {keep}\n\n\ndef mark(text):\n    return text[:KEEP]\n")
        self.settings["harness.tools"] = f"{self.folder / 'tool.py'}:mark"

    def set_criterion(self, split, room, present):
        """Add a criterion that no memo meets to a rubric, or take it away."""
        task = json.loads((file := self.folder / split / f"{split}{room}" / "task.json").read_text())
        extra = {"id": "extra", "title": "Fee", "match_criteria": "PASS if it has <fee-extra>."}
        task["criteria"] = [each for each in task["criteria"] if each != extra] + [extra] * present
        file.write_text(json.dumps(task))

    def another_server(self, lenient=False):
        """Start a server with models of the same names. A lenient one's judge passes everything."""
        server = ScriptedServer()
        server.models.update(self.server.models)
        if lenient:
            server.models["judge"] = lambda body: self._judge(body | {"model": "lenient"})
        self.server.companions.append(server)
        return server

    def report(self, run_dir="run"):
        return json.loads((self.folder / run_dir / "report.json").read_text())

    def stored(self, run_dir="run"):
        return RunFolder.open(self.folder / run_dir)

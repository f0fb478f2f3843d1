"""Store small runs with the installed release: `python tests/releases/make_fixture.py OUT.tar.xz`.

Run it once for each release, with `tests/support` on PYTHONPATH, and never rewrite an archive. It uses only commands.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from making import prose
from scripted import ScriptedServer, fence, turns
from toy import save_toy_model

LOCAL = """\
run_dir: local
rounds: 2
rooms:
  build: {preset: mini, train_rooms: 2, eval_rooms: 2, min_docs: 1, max_docs: 2}
root: {model: model, context_tokens: 1024, max_tokens: 4}
subagent: {max_tokens: 4, temperature: 0}
judge: {kind: rules}
harness: {prompt: prompt.yaml, max_turns: 2}
sampling: {per_room: 3, concurrency: 32}
train: {lora_rank: 2, lora_alpha: 4, steps: 2, learning_rate: 0.03}
rl: {mode: sync, steps: 2, group_size: 3, batch_size: 3, learning_rate: 0.03}
supervisor:
  prompt: mini
  max_tokens: 3
  view_chars: 400
  train: {rounds: 1, per_room: 4, states: 3, interventions: 3, continuations: 1, learning_rate: 0.03}
eval:
  per_room: 2
  base_greedy: true
  unfiltered: true
  arms:
    cold: {adapter: distilled, root: {temperature: 0.5}}
"""
HOSTED = """\
run_dir: hosted
rooms:
  build: {preset: mini, train_rooms: 1, eval_rooms: 2, min_docs: 1, max_docs: 2}
root: {engine: openai, url: "${SERVER}", model: root}
subagent: {model: reader}
judge: {model: judge}
harness: {action: fence}
sampling: {per_room: 2}
eval:
  per_room: 1
  arms:
    deep: {harness: {depth: 2}}
  judge: [{model: judge}, {model: second}]
"""
BOTH = """\
extends: local.yaml
run_dir: both
subagent: {temperature: 1}
train: {roles: [root, subagent]}
selection: {rooms: 2, checkpoints: 2}
eval: {per_room: 1, arms: {}}
"""
TABLE = """\
run_dir: table
rooms: {train: train.jsonl, eval: eval.jsonl}
root: {model: model, context_tokens: 2048, max_tokens: 100}
teacher: {engine: openai, url: "${SERVER}", model: teacher}
subagent: {engine: openai, url: "${SERVER}", model: reader, temperature: 0}
judge: {function: "task.py:reward"}
harness: {prompt: prompt.yaml, action: fence, tools: ["task.py:double"], max_turns: 3}
sampling: {per_room: 4, branches: 2}
filter: {functions: ["task.py:keep"]}
train: {lora_rank: 2, lora_alpha: 4, steps: 2, learning_rate: 0.03}
eval: {per_room: 1}
"""
TASK = """\
def reward(answer, row):
    return answer == str(row["answer"])


def double(number):
    return 2 * number


def keep(rollout):
    return rollout["turns"] < 4
"""
COMMANDS = (
    "run local.yaml",
    "rl local.yaml",
    "rl local.yaml rl.start=distilled",
    "supervisor local.yaml",
    "eval local.yaml",
    "sample hosted.yaml",
    "grade hosted.yaml",
    "eval hosted.yaml",
    "run both.yaml",
    "review deal both.yaml",
    "sample table.yaml",
    "grade table.yaml",
    "label table --file labels.csv",
    "filter table.yaml",
    "train table.yaml",
    "eval table.yaml",
)


def teacher(body):
    """Read, and then answer rightly two times in three."""
    if not any(message["role"] == "assistant" for message in body["messages"]):
        return fence("replies = review('Q').wait()")
    return fence(f"finish(double({2 if body['seed'] % 3 else 1}))")


def write_labels(folder):
    """Drop a rollout that scored 1, and keep one that scored 0."""
    memos = {
        file.read_text().strip(): file.parent.name for file in sorted(Path(folder).glob("table/rollouts/*/memo.md"))
    }
    Path(folder, "labels.csv").write_text(f"rollout,label,note\n{memos['4']},drop,lucky\n{memos['2']},keep,close\n")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


with tempfile.TemporaryDirectory() as folder:
    save_toy_model(Path(folder, "model"))
    Path(folder, "prompt.yaml").write_text('- user: "{{ title }}: {{ documents }} documents."\n')
    Path(folder, "local.yaml").write_text(LOCAL)
    Path(folder, "hosted.yaml").write_text(HOSTED)
    Path(folder, "both.yaml").write_text(BOTH)
    Path(folder, "table.yaml").write_text(TABLE)
    Path(folder, "task.py").write_text(TASK)
    Path(folder, "deal").mkdir()
    Path(folder, "deal/loan.txt").write_text("A loan of $5,000 falls due on a sale.")
    for split in ("train", "eval"):
        rows = ({"context": prose(split + name, 600), "question": "Twice 2?", "answer": 4} for name in "ab")
        Path(folder, f"{split}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    server = ScriptedServer()
    server.models.update(teacher=teacher, second=lambda body: "fail")
    server.models.update(root=turns(fence("write_memo(str(review('Q').wait()))")), judge=lambda body: "pass")
    for command in COMMANDS:
        if command.startswith("label"):
            write_labels(folder)
        main = [sys.executable, "-c", "from rootstill.cli.main import main; main()"]
        subprocess.run([*main, *command.split()], cwd=folder, env=os.environ | {"SERVER": server.url}, check=True)
    for transient in ("*/serve", "*/logs", "__pycache__"):
        for path in Path(folder).glob(transient):
            shutil.rmtree(path)
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        archive.add(folder, ".", filter=anonymous)

"""A worker's life: map the room, lock itself in, then run cells until the harness goes."""

import mmap
import os
import random
import sys
from typing import BinaryIO

from rootstill.harness.worker.api import Api, Context, WaveHook
from rootstill.harness.worker.cells import CellRunner
from rootstill.harness.worker.confine import confine
from rootstill.harness.worker.files import FileTools
from rootstill.harness.worker.link import Link, pack, receive


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes off the standard descriptors, where the root's code might read or print."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    return pipes


def main() -> None:
    incoming, outgoing = _take_pipes()
    if (setup := receive(incoming)) is None:
        return
    try:
        with open(setup["text_file"], "rb") as file:
            text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        sys.path += setup["importable"]
        confine(setup["sandbox"], setup["libraries"], setup["importable"], setup["memory"] + len(text), setup["cpu_s"])
    except OSError as error:
        outgoing.write(pack({"op": "broken", "reason": str(error)}))
        outgoing.flush()
        return
    os.environ.clear()
    os.environ.update(TMPDIR=os.getcwd(), OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    random.seed(setup["seed"])
    link = Link(incoming, outgoing)
    context = Context(text, setup["documents"])
    waves = WaveHook(link, setup["watched"])
    api = Api(link, context, setup["unreadable"], setup["window"], setup["prompt_chars"], waves)
    api.has_review = setup["review"]
    if setup["names"] == "recursive":
        api.extras = [api.rlm_query, api.rlm_query_batched]
    if setup["names"] == "files":
        api.extras = [FileTools(link, context, api.finish, setup["output_chars"]).run_tools]
    for name, description in setup["tools"].items():
        api.add_tool(name, description)
    cells = CellRunner(api, setup["output_chars"])
    link.send({"op": "started"})
    while True:
        output, failed = cells.run(**link.cells.get())
        link.send({"op": "done", "output": output, "failed": failed, "finished": api.finished})
        api.finished = False  # A hook may refuse it.

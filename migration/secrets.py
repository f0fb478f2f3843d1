"""Removes the secrets that format 1 stored: in settings, in errors, and in prompts that showed a tool's defaults."""

import contextlib
import html
import itertools
import json
import re
from collections.abc import Callable, Sequence

from rootstill.core import Config, RootstillError, RunFolder, load_config
from rootstill.core.files import write_text
from rootstill.core.redaction import HIDDEN, known_secrets, redact, replace_credentials
from rootstill.engines.hub import load_format
from rootstill.filtering.dataset import Row
from rootstill.migration.rows import rewrite_rows
from rootstill.sampling.experiment import Experiment

_TEXT_FILES = {".json", ".jsonl", ".md", ".html", ".log"}
_ROOM_FOLDERS = {"store", "rooms"}


def secrets_of(experiment: Experiment) -> dict[str, str]:
    """Return what stands for each secret of this command, of the run's stored config and of its tools."""
    config, placed = experiment.config, dict[str, str]()

    def with_its_name(secret: str, place: str) -> str:
        name = place.rpartition(".")[2]  # So even a plain word is found, and only where it is a secret.
        forms = [f'"{name}":"{{}}"', f'"{name}": "{{}}"', f"'{name}': '{{}}'", f"?{name}={{}}", f"&{name}={{}}"]
        forms += [f"//{user}:{{}}@" for user in users]
        if secret and "${" not in secret:  # A reference that waits for its variable must stay one.
            placed.update({form.replace("{}", secret): form.replace("{}", HIDDEN) for form in forms})
        return secret

    for each in filter(None, (config, _stored_config(experiment.run))):
        settings = [(role.urls, role.extra_body) for role in each.roles.values()]
        users = re.findall(r"://([^\s/:@]*):", str(settings))
        replace_credentials(settings, with_its_name)
    for tool in config.harness.tools:
        experiment.function(tool)
    models = " ".join(role.model for role in config.roles.values())  # `vllm.args` may name one by a reference.
    secrets = {secret: stand_in for secret, stand_in in known_secrets().items() if secret not in models} | placed
    return secrets | {html.escape(secret): html.escape(stand_in) for secret, stand_in in secrets.items()}


def _stored_config(run: RunFolder) -> Config | None:
    with contextlib.suppress(RootstillError):
        return load_config(run.path)
    return None


def clean_episodes(experiment: Experiment, secrets: dict[str, str]) -> None:
    """Clean trajectories and datasets. Their token ids keep their number, so that every mask still fits."""
    run, root = experiment.run, experiment.config.root

    def masked(ids: Sequence[int]) -> list[int]:
        chat_format = load_format(root.model, run.revision_of(root))
        return _masked(ids, secrets, chat_format.decode, chat_format.encode("x")[0])

    for file in run.path.rglob("trajectory.json") if secrets else ():
        if (cleaned := _cleaned(text := file.read_text("utf-8", "replace"), secrets)) != text:
            trajectory = json.loads(cleaned)
            segments = [masked(ids) if ids else ids for ids in trajectory["segments"]]
            write_text(file, json.dumps(trajectory | {"segments": segments}))

    def changes(row: Row) -> Row:
        messages = [_cleaned(message, secrets) for message in row["messages"]]
        return {"messages": messages, "input_ids": masked(row["input_ids"])} if messages != row["messages"] else {}

    for dataset in run.datasets() if secrets else ():
        rewrite_rows(dataset, changes)


def clean_files(run: RunFolder, secrets: dict[str, str]) -> None:
    """Clean every other text that a stage wrote. `run.json` loses its secrets with its pins."""
    if config := _stored_config(run):
        run.store_config(config.as_written())
    for file in run.path.rglob("*"):
        is_ours = file.suffix in _TEXT_FILES and not _ROOM_FOLDERS & {*file.relative_to(run.path).parts}
        if is_ours and file.is_file() and file.name not in ("trajectory.json", "run.json", ".run.json"):
            text = file.read_bytes().decode(errors="replace")
            cleaned = _cleaned(text, secrets)
            if (cleaned := redact(cleaned) if file.suffix == ".log" else cleaned) != text:
                write_text(file, cleaned)


def _cleaned(text: str, secrets: dict[str, str]) -> str:
    for secret, stand_in in secrets.items():
        text = text.replace(secret, stand_in)
    return text


def _masked(ids: Sequence[int], secrets: dict[str, str], decode: Callable[[list[int]], str], blank: int) -> list[int]:
    """Put `blank` for each token that is part of a secret."""
    pieces = [decode([token]) for token in ids]
    text, hidden = "".join(pieces), set[int]()
    for secret in secrets:
        start = -1
        while (start := text.find(secret, start + 1)) >= 0:
            hidden.update(range(start, start + len(secret)))
    spans = itertools.pairwise(itertools.accumulate(map(len, pieces), initial=0))
    return [token if hidden.isdisjoint(range(*span)) else blank for token, span in zip(ids, spans, strict=True)]

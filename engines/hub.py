"""A model's small files: tokenizer, stop tokens and revision."""

import functools
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.engines.chat_format import ChatFormat


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Turn a failure to fetch or read `model` in this block into a one-line error."""
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise RootstillError(f"cannot load the model {model}; check its name or folder ({cause})") from None


def _model_file(model: str, revision: str | None, name: str) -> Path:
    from transformers.utils import cached_file

    return Path(cached_file(model, name, revision=revision))


@functools.cache
def resolve_revision(model: str, revision: str | None) -> str | None:
    """Return the commit that a Hugging Face name stands for. A folder has none."""
    if Path(model).is_dir():
        return None
    with loading(model):
        return _model_file(model, revision, "config.json").parent.name


def text_config_of(model: str, revision: str | None) -> dict[str, Any]:
    """Return the settings of a model's text decoder. It does not import torch."""
    with loading(model):
        config = json.loads(_model_file(model, revision, "config.json").read_bytes())
    return dict(config.get("text_config") or config)


def vocabulary_hash(model: str, revision: str | None) -> str:
    from transformers import AutoTokenizer

    with loading(model):
        return digest(sorted(AutoTokenizer.from_pretrained(model, revision=revision).get_vocab().items()))


def copy_small_files(model: str, revision: str | None, out: Path) -> None:
    """Copy what a server needs beside weights and config: the tokenizer, and a multimodal class's processors."""
    from transformers import AutoTokenizer

    with loading(model):
        AutoTokenizer.from_pretrained(model, revision=revision).save_pretrained(out)
    for name in ("preprocessor_config.json", "video_preprocessor_config.json", "processor_config.json", "LICENSE"):
        with suppress(OSError):
            shutil.copyfile(_model_file(model, revision, name), out / name)


def load_decoder(model: str, revision: str | None) -> Callable[[Sequence[int]], str] | None:
    """Return what turns a model's ids into text, if its tokenizer is on this machine. It does not import torch."""
    from huggingface_hub import try_to_load_from_cache
    from tokenizers import Tokenizer

    file: object = Path(model, "tokenizer.json")
    with suppress(ValueError):  # A folder's path is no name on the Hub.
        file = file if Path(model).is_dir() else try_to_load_from_cache(model, "tokenizer.json", revision=revision)
    if not isinstance(file, str | Path) or not Path(file).exists():
        return None
    return functools.partial(Tokenizer.from_file(str(file)).decode, skip_special_tokens=False)


@functools.cache
def load_format(model: str, revision: str | None) -> ChatFormat:
    from transformers import AutoTokenizer

    with loading(model):
        tokenizer = AutoTokenizer.from_pretrained(model, revision=revision)
    if not tokenizer.chat_template:
        raise RootstillError(f"the model {model} has no chat template; use its instruction-tuned version")
    try:
        stops = json.loads(_model_file(model, revision, "generation_config.json").read_bytes()).get("eos_token_id")
    except OSError:  # The file is optional.
        stops = None
    return ChatFormat(tokenizer, [stops] if isinstance(stops, int) else stops or [])

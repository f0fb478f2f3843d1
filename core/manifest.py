"""`run.json`: what a run has settled once, so that it means the same in every later command."""

import datetime
from typing import Any

from pydantic import BaseModel

from rootstill.core.inputs import Inputs
from rootstill.core.records import Split, Stored

Prompt = list[tuple[str, str]]
"""A root's opening messages, each as its speaker and the template of what they say."""


class StoredArm(BaseModel):
    """An arm that has been sampled, or was about to be."""

    split: Split
    name: str
    inputs: Inputs
    salt: tuple[str | None, ...]
    """What its rollouts' ids are derived from, besides their room."""
    prompt: Prompt = []
    hint: str | None = None
    """The advice that a hint adds to that prompt."""
    facts: dict[str, str | None] = {}
    """How a report describes it."""


class KnownModel(BaseModel):
    """One of the models that servers have offered under a name."""

    name: str
    version: int
    addresses: list[str] = []
    """A hash of each address at which it has been served."""
    answers: list[tuple[int, float]] = []
    """Its likeliest token, and that token's logprob, after each of a few fixed texts."""
    used: bool = False


class KnownFunction(BaseModel):
    """One version of a user's function."""

    reference: str
    version: str
    code: str
    """A hash of the code that importing it runs."""
    files: dict[str, str] = {}
    """A hash of each other file that it has read, by its path from the function's folder."""
    written: list[str] = []
    """The files that it writes, which are no input of its own."""
    description: str = ""


class Manifest(Stored):
    format: int = 2
    date: datetime.date | None = None
    """The day that the run began. A chat template that prints today's date is given this one."""
    commits: dict[str, str] = {}
    """The commit that the run first used of each model and dataset on the Hub."""
    prompts: dict[str, Prompt] = {}
    """The text that it first used of each shipped prompt and hint."""
    defaults: dict[str, Any] = {}
    """Defaults that a release has changed since the run began, with the values that the run keeps."""
    arms: dict[str, StoredArm] = {}
    """By id. The one that was run last comes last."""
    models: list[KnownModel] = []
    functions: list[KnownFunction] = []
    names: dict[str, str] = {}
    """Folders that are not named by the key of their inputs, by that key."""
    unmigrated: dict[str, Any] | None = None
    """What an earlier format recorded, until the run is migrated."""

"""`sampling.hint`: a note on strategy or a prompt with worked examples, and the `Setup` that has it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rootstill.core.config_loading import SHIPPED
from rootstill.core.errors import RootstillError
from rootstill.core.files import read_text
from rootstill.core.manifest import Prompt
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.hints import phrases_of, quotes
from rootstill.harness.prompts import completed, load_prompt, opening_messages
from rootstill.harness.setup import Setup
from rootstill.rooms.room import Room

_FENCED = re.compile(r"```.*?```", re.DOTALL)


@dataclass(frozen=True)
class Hint:
    source: str
    entries: Prompt
    is_note: bool
    """A note is one entry of plain text. Otherwise the entries are a whole prompt."""

    def given_to(self, setup: Setup) -> Setup:
        """Return `setup` with the note at the end of its first message, or with this prompt in place of its own."""
        if self.is_note:
            (speaker, first), *rest = setup.prompt
            text = f"\n\n{self.entries[0][1]}"
            prompt = [(speaker, f"{first.rstrip()}{{{{ {text!r} }}}}"), *rest]  # As a literal, so that it stays text.
        else:
            prompt = completed(self.entries, setup.harness.depth, setup.tools)
        lines = (line for speaker, text in self.entries if speaker == "system" for line in text.splitlines())
        advice = "\n".join(line for line in lines if not any(line in text for _, text in setup.prompt) or "```" in line)
        return replace(setup, prompt=prompt, hint=_FENCED.sub("", advice))

    def check(self, setup: Setup, rooms: Sequence[Room]) -> None:
        """Refuse a hint that cannot be rendered, or that quotes more of a criterion than the room's brief does."""
        harness = setup.harness.changed(prompt=self.source)
        try:
            opening_messages(self.given_to(setup).prompt, rooms[0], "fence", harness, setup.subagent.role)
        except RootstillError as error:
            raise RootstillError(str(error).replace("harness.prompt", "sampling.hint", 1)) from None
        phrases = phrases_of("\n".join(text for _, text in self.entries))
        for room in rooms:
            for criterion in room.task.criteria:
                if quotes(phrases, f"{criterion.title}\n{criterion.match_criteria}", room.task.instructions):
                    raise RootstillError(
                        f"sampling.hint {self.source} quotes the criterion {criterion.id} of {room.name}; "
                        "a hint is about strategy, so take that passage out"
                    )


def load_hint(run: RunFolder, source: str) -> Hint:
    """Load a file, or a shipped hint as it was when the run first used it. A YAML file is a prompt."""
    own, shipped = Path(source).expanduser(), {file.stem: file for file in sorted((SHIPPED / "hints").iterdir())}
    if not (path := own if own.is_file() else shipped.get(source)):
        raise RootstillError(f"sampling.hint {source} is not a file; give a path or one of: {', '.join(shipped)}")
    is_note = path.suffix.lower() not in (".yaml", ".yml")
    entries = _note(path) if is_note else load_prompt(str(path))
    if path != own:
        with run.amending() as manifest:
            entries = manifest.prompts.setdefault(f"hints/{path.name}", entries)
    return Hint(source, entries, is_note)


def _note(path: Path) -> Prompt:
    if not (text := read_text(path).strip()):
        raise RootstillError(f"the hint {path} is empty; write a note on strategy there, or set sampling.hint=null")
    return [("system", text)]

"""A dataset's card, for people."""

import json
import textwrap

from rootstill.core.progress import columns
from rootstill.core.records import DatasetCard
from rootstill.filtering.funnel import funnel_table, sweep_table

# With `configs` in the head, `load_dataset` would give every run the cached rows of the first that it opened.
_HEAD = """\
---
tags: [rootstill]
---

# Accepted runs of an RLM root

{rows} rows with {trained_tokens:,} trained tokens. `input_ids` are the tokens as they were sampled, `labels` and
`loss_mask` mark the root's own, and `messages` and `tools` are the same conversation as text. Rows quote their rooms.
"""


def card_text(card: DatasetCard) -> str:
    """Names and settings are in indented blocks, where they cannot act as Markdown."""
    source = card.policy.model_dump() | {"round": card.round, "judge": card.judge, "merged": card.merged}
    sections = {
        "Model": _lines(source),
        "Sampling": _lines(card.settings),
        "Filter": _lines(card.filter | {"quota": card.quota}),
        "Funnel": columns(funnel_table(card)),
        "What other thresholds would keep": card.sweep and columns(sweep_table(card)),
        "Source rooms": "\n".join(json.dumps(name, ensure_ascii=False) for name in sorted(card.rooms.values())),
    }
    blocks = (f"\n## {name}\n\n{textwrap.indent(text, '    ')}\n" for name, text in sections.items() if text)
    return _HEAD.format(rows=card.rows, trained_tokens=card.trained_tokens) + "".join(blocks)


def _lines(values: dict[str, object]) -> str:
    return "\n".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())

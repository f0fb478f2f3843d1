import asyncio
import json
from contextlib import aclosing

import jsonschema
import torch

from rootstill.core.errors import RequestRefused
from rootstill.core.roles import RoleConfig
from rootstill.engines.embedded import EmbeddedEngine
from rootstill.engines.grammars import Grammars
from rootstill.engines.hub import load_format
from rootstill.engines.types import Decoding
from rootstill.engines.weights import load_model


def test_each_row_of_a_batch_keeps_to_its_own_schema(tiny_models):
    chat = load_format(tiny_models["llama"], None)
    model = load_model(RoleConfig(model=tiny_models["llama"]), torch.device("cpu"))
    year = {"type": "integer", "minimum": 1900, "maximum": 2100}
    fields = {"type": "object", "properties": {"year": year}, "required": ["year"], "additionalProperties": False}
    schemas = [year, fields, {"enum": ["New York", None]}] * 3
    impossible = {"type": "integer", "minimum": 2, "maximum": 1}

    async def run(*all_schemas):
        async with aclosing(EmbeddedEngine(model, Grammars(lambda: chat))) as engine:
            decodings = [
                Decoding(30, 1.0, 1.0, seed, chat.stop_ids, schema=schema and json.dumps(schema))
                for seed, schema in enumerate(all_schemas)
            ]
            return await asyncio.gather(*(engine.generate([5, 6], it) for it in decodings), return_exceptions=True)

    free, refused, *samples = asyncio.run(run(None, impossible, *schemas))
    for sample, schema in zip(samples, schemas, strict=True):
        jsonschema.validate(json.loads(chat.reply_text(sample.ids)), schema)
    assert {sample.stop for sample in samples} == {"stop"}
    assert isinstance(refused, RequestRefused)
    assert free.ids == asyncio.run(run(None))[0].ids

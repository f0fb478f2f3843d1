"""Small tokenizers with the real chat templates of Qwen and GLM, and tiny random models of real architectures."""

import importlib.util
from pathlib import Path

import torch
import transformers
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

TEMPLATES = Path(importlib.util.find_spec("trl").origin).parent / "chat_templates"
_ORDINARY = ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"]
_QWEN = (["<|im_end|>", "<|im_start|>", "<|endoftext|>"], _ORDINARY)
_GLM = (
    ["<|endoftext|>", "[gMASK]", "<sop>", "<|system|>", "<|user|>", "<|assistant|>", "<|observation|>"],
    [*_ORDINARY, "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"],
)


def tokenizer(template):
    """One token per byte, and `he`, `ll`, `llo` and `hello`."""
    special, ordinary = _GLM if template.startswith("glm") else _QWEN
    merges = [("h", "e"), ("l", "l"), ("ll", "o"), ("he", "llo")]
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    backend = Tokenizer(models.BPE({piece: index for index, piece in enumerate(pieces)}, merges))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(special)
    backend.add_tokens([AddedToken(text, special=False, normalized=False) for text in ordinary])
    chat_template = (TEMPLATES / f"{template}.jinja").read_text()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token=special[0], chat_template=chat_template
    )


def save_model(folder, architecture):
    words = tokenizer("smollm2" if architecture == "llama" else "qwen3_5_think")
    shape = {"vocab_size": len(words), "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    shape |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.2}
    torch.manual_seed(0)
    if architecture == "llama":
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**shape, eos_token_id=words.eos_token_id))
    else:
        shape |= {"layer_types": ["linear_attention", "full_attention"], "head_dim": 32}
        shape |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2}
        vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}
        config = transformers.Qwen3_5Config(text_config=shape | {"linear_num_value_heads": 4}, vision_config=vision)
        model = transformers.Qwen3_5ForConditionalGeneration(config)
    model.save_pretrained(folder)
    words.save_pretrained(folder)
    return str(folder)

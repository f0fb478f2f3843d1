import random

import pytest
import tiny
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from rootstill.engines.chat_format import ChatFormat
from rootstill.engines.prefix_tokens import PrefixTokens

PIECES = ["the", " fee", "'s", " ", "  ", "\n", "\n\n", "\r\n", ".", "_", "12", "e", "\u0301", "合同", "<think>", "<"]
WORDS = pre_tokenizers.Split(
    Regex(r"'s|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"), "isolated"
)
KINDS = {
    "qwen": (normalizers.NFC(), pre_tokenizers.Sequence([WORDS, pre_tokenizers.ByteLevel(False, use_regex=False)])),
    "space_first": (None, pre_tokenizers.ByteLevel(add_prefix_space=True)),
    "sentencepiece": (None, pre_tokenizers.Metaspace()),
    "merges_across_words": (None, pre_tokenizers.ByteLevel(False, use_regex=False)),
}


def text(rng, most):
    return "".join(rng.choices(PIECES, k=rng.randrange(most)))


def trained(kind, rng):
    like, backend = tiny.tokenizer("qwen3_5_think"), Tokenizer(models.BPE())
    backend.normalizer, backend.pre_tokenizer = KINDS[kind]
    alphabet = [*pre_tokenizers.ByteLevel.alphabet(), "\n"]
    trainer = trainers.BpeTrainer(vocab_size=700, initial_alphabet=alphabet, show_progress=False)
    backend.train_from_iterator([text(rng, 40) for _ in range(300)], trainer)
    backend.add_tokens(list(like.added_tokens_decoder.values()))
    return ChatFormat(PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=like.chat_template))


@pytest.mark.parametrize("kind", KINDS)
def test_a_prompt_has_the_same_ids_whatever_part_of_it_is_shared(kind):
    chat = trained(kind, rng := random.Random(0))
    prefixes = PrefixTokens(chat)
    for shared in (text(rng, 20) for _ in range(60)):
        for prompt in (shared + text(rng, 5) for _ in range(3)):
            whole = chat.prompt([{"role": "user", "content": prompt}], (), False)
            assert prefixes.prompt(prompt, len(shared), False)[0] == whole, prompt


def test_a_shared_text_is_tokenised_once(monkeypatch):
    chat, memo, encoded = ChatFormat(tiny.tokenizer("qwen3_5_think")), "The fee is due. " * 1000, []
    encode, prefixes = chat.encode, PrefixTokens(chat)
    monkeypatch.setattr(chat, "encode", lambda text: encoded.append(text) or encode(text))
    shared = {prefixes.prompt(f"{memo}Criterion {number}", len(memo), False)[1] for number in range(10)}
    assert sum(map(len, encoded)) < 1.1 * len(memo)
    assert shared == {len(encode(f"<|im_start|>user\n{memo}"))}

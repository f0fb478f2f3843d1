"""Architectures that the trainer knows nothing of train on the distribution that they sample from."""

import random

import pytest
import tiny
import torch
import transformers
from accelerate import Accelerator
from making import random_adapter

from rootstill.core.roles import RoleConfig
from rootstill.engines.decoding import decode
from rootstill.engines.types import Decoding
from rootstill.engines.weights import load_model
from rootstill.training import head
from rootstill.training.miniature import miniature_of
from rootstill.training.model import Route, Row, TokenLogprobs, deal
from rootstill.training.prefixes import PrefixTree
from rootstill.training.trainer import Trainer, nll_loss
from training import adapted, distance, gradient, make_rows, plain_loss

MINIATURE_SOURCES = {
    "qwen3_5_text": {},
    "gemma4_text": {},
    "jamba": {"hidden_size": 128, "use_mamba_kernels": False},
    "granitemoehybrid": {"hidden_size": 512, "num_local_experts": 0, "layer_types": ["attention"] * 32},
}


def rows_with_a_prefix(prefix, *lengths):
    (start,) = make_rows(prefix, seed=1)
    return [Row(torch.cat([start.ids, row.ids]), torch.cat([start.mask, row.mask])) for row in make_rows(*lengths)]


@pytest.mark.parametrize("method", ["lora", "full"])
@pytest.mark.parametrize("architecture", tiny.OTHER_ARCHITECTURES)
def test_the_loss_and_gradients_are_the_models_own(architecture, method, monkeypatch):
    monkeypatch.setitem(head.LOGITS_PER_CHUNK, "cpu", 3000)
    model = tiny.model(architecture).train()
    model, rows = adapted(model) if method == "lora" else model, rows_with_a_prefix(20, 30, 10)
    expected = gradient(model, plain := plain_loss(model, rows))
    scorer = TokenLogprobs(model, recompute=True)
    ours = -scorer(rows).mean()
    assert scorer.route is not Route.OWN_FORWARD and distance(gradient(model, ours), expected) < 1e-4
    torch.testing.assert_close(ours, plain)


@pytest.mark.parametrize("with_adapter", [False, True])
@pytest.mark.parametrize("architecture", tiny.OTHER_ARCHITECTURES)
def test_the_trainer_gives_the_samplers_logprobs(architecture, with_adapter, tmp_path):
    tiny.model(architecture).save_pretrained(tmp_path)
    role, prompts = RoleConfig(model=str(tmp_path)), [tuple(range(5, 30)), (*range(5, 15), 70, 71)]
    model = (
        random_adapter(role, tmp_path / "adapter", 0.1)[1] if with_adapter else load_model(role, torch.device("cpu"))
    )
    *_, samples = decode(model, prompts, [Decoding(6, 1.0, 1.0, seed, frozenset()) for seed in (0, 1)])
    rows = [Row.of(ids + samples[at].ids, [False] * len(ids) + [True] * 6) for at, ids in enumerate(prompts)]
    gap = (TokenLogprobs(model)(rows) - torch.tensor(samples[0].logprobs + samples[1].logprobs)).abs().max().item()
    print(f"largest gap: {gap:.1e}")
    assert gap < 1e-3


def test_a_cap_on_attention_scores_is_applied(tmp_path):
    (model := tiny.model("gemma2")).save_pretrained(tmp_path)
    model.set_attn_implementation("eager")
    loaded = load_model(RoleConfig(model=str(tmp_path)), torch.device("cpu"))
    torch.testing.assert_close(plain_loss(loaded, make_rows(30)), plain_loss(model, make_rows(30)))


class LateCap(transformers.LlamaForCausalLM):
    """It changes only logits that are larger than any in a short trial."""

    def forward(self, **inputs):
        output = super().forward(**inputs)
        output.logits = output.logits.clamp(max=8)
        return output


class Positional(transformers.LlamaForCausalLM):
    """Its logits depend on more than one hidden state."""

    def forward(self, **inputs):
        output = super().forward(**inputs)
        output.logits = output.logits.cumsum(1)
        return output


class ScaledEmbeddings(transformers.LlamaForCausalLM):
    """Its decoder is not the one that its `model_type` promises."""

    def __init__(self, config):
        super().__init__(config)
        self.model.layers[0].register_forward_pre_hook(lambda _, inputs: (3 * inputs[0], *inputs[1:]))


@pytest.mark.parametrize(
    ("model_class", "route"),
    [(LateCap, Route.PACKED), (Positional, Route.OWN_FORWARD), (ScaledEmbeddings, Route.ROW_BY_ROW)],
)
def test_a_shortcut_is_taken_only_where_it_equals_the_models_own_pass(model_class, route):
    model, rows = model_class(tiny.model("llama").config), make_rows(30, 20)
    scorer = TokenLogprobs(model, recompute=True)
    model.lm_head.weight.data *= 10
    logits = torch.cat([model(input_ids=row.ids[None]).logits[0, :-1][row.mask[1:]] for row in rows])
    plain = head.logprobs_of(logits, torch.cat([row.ids[row.mask] for row in rows])).mean()
    expected = gradient(model, plain)
    assert scorer.route is route and distance(gradient(model, scorer(rows).mean()), expected) < 1e-4


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_rounding_that_depends_on_a_products_shape_leaves_the_route_in_bfloat16_as_it_is(architecture):
    model = tiny.model(architecture).bfloat16()
    for layer in model.get_decoder().layers:  # Far worse than any order of summation.
        layer.mlp.register_forward_hook(lambda _, __, output: output * (1 + output.shape[1] % 3))
    scorer = TokenLogprobs(model)
    assert scorer.route is Route.PACKED
    assert scorer.gap < 1e-3


@pytest.mark.parametrize(
    ("model_class", "route"), [(Positional, Route.OWN_FORWARD), (ScaledEmbeddings, Route.ROW_BY_ROW)]
)
def test_a_wrong_shortcut_is_found_in_bfloat16_too(model_class, route):
    assert TokenLogprobs(model_class(tiny.model("llama").config).bfloat16()).route is route


def test_a_lack_of_memory_is_not_taken_for_a_shortcut_that_does_not_fit(monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("rootstill.training.model._through_layers", fail)
    with pytest.raises(torch.OutOfMemoryError):
        TokenLogprobs(tiny.model("llama"))


@pytest.mark.parametrize(
    ("architecture", "changes", "shares"),
    [
        ("granitemoehybrid", {}, True),
        ("granitemoehybrid", {"layer_types": ["mamba", "attention"], "mamba_chunk_size": 8}, False),
        ("mistral", {"sliding_window": 1000}, False),
        ("olmo2", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}, False),
    ],
)
def test_a_step_computes_a_shared_prefix_once_where_that_is_exact(architecture, changes, shares):
    model, rows, lengths = adapted(tiny.model(architecture, **changes)), rows_with_a_prefix(60, 10, 10, 10), []
    expected, trainer = plain_loss(model, rows).item(), Trainer(Accelerator(), TokenLogprobs(model), 70)
    model.get_input_embeddings().register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].numel()))
    assert trainer.backward(rows, nll_loss) == pytest.approx(expected, abs=1e-5)
    assert lengths == ([60 + 3 * 9] if shares else [69] * 3)


@pytest.mark.parametrize("seed", range(20))
def test_each_token_of_a_prefix_tree_sees_its_own_rows_past_and_nothing_else(seed):
    rng = random.Random(seed)
    rows = [rng.choices(range(2), k=rng.randrange(1, 7)) for _ in range(6)]
    tree = PrefixTree.of([torch.tensor(row) for row in rows])
    pasts = [row[: end + 1] for row in rows for end in range(len(row))]
    assert [tree.ids[tree.visible[node]].tolist() for node in tree.nodes] == pasts
    assert tree.positions[tree.nodes].tolist() == [len(past) - 1 for past in pasts]
    assert len(tree.ids) == len(set(map(tuple, pasts)))


def test_only_rows_that_begin_alike_are_merged_and_only_up_to_the_limit():
    alike, (other,) = rows_with_a_prefix(60, 10, 10, 10), make_rows(10, seed=2)
    assert deal([*alike, other], 1, 85, share_prefixes=True) == [[alike[:2], alike[2:], [other]]]


@pytest.mark.parametrize("architecture", MINIATURE_SOURCES)
def test_a_miniature_is_small_and_has_each_kind_of_layer(architecture):
    config = transformers.AutoConfig.for_model(architecture, **MINIATURE_SOURCES[architecture])
    with torch.device("meta"):
        shape = transformers.AutoModelForCausalLM.from_config(config)
    small = miniature_of(shape)
    kinds = [set(model.get_decoder().config.layer_types) for model in (small, shape)]
    assert kinds[0] == kinds[1] and small.num_parameters() < shape.num_parameters() / 20

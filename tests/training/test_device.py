"""The paths that differ on a GPU, on one if there is one. `make gpu-check` runs this file with nothing installed."""

import copy

import pytest
import tiny
import torch
from accelerate import Accelerator

from rootstill.training import kernels, offload
from rootstill.training.lora import four_bit, quantised_share
from rootstill.training.model import TokenLogprobs
from rootstill.training.trainer import Trainer
from training import adapted, distance, gradient, make_rows, plain_loss

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ROWS = make_rows(200, 50, 120)


def make(architecture):
    """With sizes that a GPU's kernels take."""
    shape = {"hidden_size": 128, "intermediate_size": 128, "head_dim": 64, "initializer_range": 0.02}
    linear = {"linear_key_head_dim": 64, "linear_value_head_dim": 64} if "3_5" in architecture else {}
    # Rounding can flip a choice of experts or keys, so here all are chosen. The float32 tests cover the choosing.
    shape |= {"num_experts_per_tok": 4} if "moe" in architecture else {}
    shape |= {"index_topk": 256} if "dsa" in architecture else {}
    return tiny.model(architecture, **shape, **linear).to(DEVICE)


def agrees(model, **options):
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=options.get("autocast", False)):
        plain = plain_loss(model, ROWS)
    expected = gradient(model, plain)
    ours = -TokenLogprobs(model, recompute=True, **options)(ROWS).mean()
    return distance(gradient(model, ours), expected) < 0.05 and abs(ours.item() - plain.item()) < 0.01


@pytest.mark.parametrize("architecture", ["qwen3", "qwen3_5", "qwen3_5_moe", "glm_moe_dsa"])
def test_bf16_gives_the_plain_loss_and_gradients(architecture):
    assert agrees(adapted(make(architecture).bfloat16()))


@pytest.mark.parametrize("architecture", ["qwen3", "qwen3_5_moe"])
def test_a_full_fine_tune_computes_in_bf16_on_float32_weights(architecture):
    assert agrees(make(architecture).train(), autocast=True)


@pytest.mark.skipif(not kernels.installed_kernels(), reason="needs a GPU and flash-linear-attention")
@pytest.mark.parametrize("method", ["lora", "full"])
@pytest.mark.parametrize("architecture", ["qwen3_5", "qwen3_5_moe"])
def test_fused_kernels_give_the_loss_and_gradients_of_unfused_layers(architecture, method):
    model = adapted(make(architecture).bfloat16()) if method == "lora" else make(architecture).train()
    assert agrees(model, autocast=method == "full")  # The plain pass comes first, before the model is fused.
    assert "forward" in vars(model.get_decoder().layers[0].linear_attn.norm)


@pytest.mark.parametrize("window", [0, 200_000])
def test_offloading_changes_nothing(window, monkeypatch):
    monkeypatch.setattr(offload, "WINDOW_BYTES", window)
    model = adapted(make("qwen3").bfloat16())
    kept, offloaded = (gradient(model, TokenLogprobs(model, True, start)(ROWS).mean()) for start in (None, 0))
    assert distance(offloaded, kept) < 0.01


@pytest.mark.parametrize("architecture", ["qwen3", "qwen3_5"])
def test_qlora_gives_the_plain_loss_and_gradients_of_the_4_bit_model(architecture, tmp_path):
    pytest.importorskip("bitsandbytes")
    (whole := make(architecture)).save_pretrained(tmp_path)
    options = {"quantization_config": four_bit(whole, torch.bfloat16), "device_map": {"": DEVICE}}
    model = type(whole).from_pretrained(tmp_path, dtype=torch.bfloat16, **options)
    assert 0.6 < quantised_share(model) < 1 and agrees(adapted(model))


def test_a_restored_trainer_goes_on_to_the_same_weights(tmp_path):
    first, second = (Trainer(Accelerator(), TokenLogprobs(adapted(make("qwen3").bfloat16()), True), 200) for _ in "ab")
    first.step(ROWS, 1e-3, 1.0)
    torch.save(first.state(), tmp_path / "state")
    second.restore(torch.load(tmp_path / "state", weights_only=True, mmap=True))
    start, moves = copy.deepcopy(first.state()["adapter"]), []
    for trainer in (first, second):
        trainer.step(ROWS[1:], 1e-3, 1.0)
        moves.append(
            torch.cat([(weight - start[name]).flatten() for name, weight in trainer.state()["adapter"].items()])
        )
    assert distance(*moves) < (0.05 if DEVICE.type == "cuda" else 1e-6)  # A GPU sums in no fixed order.


def test_a_trainer_that_stepped_aside_freed_its_memory_and_goes_on_to_the_same_weights():
    models = [adapted(make("qwen3_5").bfloat16()) for _ in "ab"]
    trainers = [Trainer(Accelerator(), TokenLogprobs(model, True), 200) for model in models]
    for trainer in trainers:
        trainer.step(ROWS, 1e-3, 1.0)
    parked = trainers[1].park()
    assert not any(weight.untyped_storage().nbytes() for weight in models[1].parameters())
    parked.restore()
    stayed, returned = ([trainer.step(ROWS[1:], 1e-3, 1.0)[0] for _ in "12"] for trainer in trainers)
    assert returned == pytest.approx(stayed, rel=1e-2 if DEVICE.type == "cuda" else 1e-7)

import json
import shutil

import pytest
import tiny
import torch
import transformers
import yaml
from peft import PeftModel
from safetensors.torch import load_file, save_file

from training import plain_loss


def load(folder):
    """As a user would, with nothing of ours."""
    name = transformers.AutoConfig.from_pretrained(folder).architectures[0]
    return getattr(transformers, name).from_pretrained(folder)


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_the_adapter_and_the_merged_weights_load_plainly_and_agree(prepared, cli, tmp_path, architecture):
    made = prepared(architecture=architecture)
    made.train(steps=3, learning_rate=1e-2)
    adapter, merged = tmp_path / "out" / "adapter", tmp_path / "merged"
    assert cli("export", made.run.path, adapter).code == cli("export", made.run.path, merged, "--merge").code == 0
    models = load(made.role.model), PeftModel.from_pretrained(load(made.role.model), adapter), load(merged)
    base, adapted, whole = (plain_loss(model, made.rows).item() for model in models)
    assert whole == pytest.approx(adapted, abs=1e-3) and adapted < base - 0.1
    for folder, library in ((adapter, "peft"), (merged, "transformers")):
        assert transformers.AutoTokenizer.from_pretrained(folder).chat_template
        _, head, text = (folder / "README.md").read_text().split("---\n", 2)
        assert yaml.safe_load(head)["library_name"] == library and "211 trained tokens, from 3 rooms" in text


def test_a_full_fine_tune_is_exported_in_the_precision_that_it_computed_in(prepared, cli, tmp_path):
    (made := prepared(dtype="bfloat16")).train(method="full", steps=2)
    assert cli("export", made.run.path, tmp_path / "out").code == 0
    assert (model := load(tmp_path / "out")).dtype == torch.bfloat16
    assert model.lm_head.weight is model.model.embed_tokens.weight


def test_merged_weights_that_lack_the_trainers_effect_are_not_exported_and_nothing_is_lost(prepared, cli, tmp_path):
    made = prepared()
    made.train(steps=1, learning_rate=2e-6)
    probe = made.run.link("adapter") / "probe.json"
    assert "exists already" in cli("export", made.run.path, made.run.path).err
    stored = json.loads(probe.read_text())
    probe.write_text(json.dumps(stored | {"tuned": [logprob + 1 for logprob in stored["base"]]}))
    result = cli("export", made.run.path, tmp_path / "out", "--merge", "--dtype", "bfloat16")
    assert result.code == 1 and "--dtype float32" in result.err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("architecture", ["qwen3_5", "qwen3_5_moe"])
def test_merged_weights_keep_the_tensors_that_transformers_does_not_load(
    prepared, cli, tiny_models, tmp_path, monkeypatch, architecture
):
    base = shutil.copytree(tiny_models[architecture], tmp_path / "base")
    tensors = {name: tensor.clone() for name, tensor in load_file(base / "model.safetensors").items()}
    tensors["mtp.fc.weight"] = torch.arange(6.0).reshape(2, 3)
    save_file(tensors, base / "model.safetensors", {"format": "pt"})
    monkeypatch.setitem(tiny_models, architecture, str(base))
    (made := prepared(architecture=architecture)).train(steps=3, learning_rate=1e-2)
    merged = tmp_path / "merged"
    assert cli("export", made.run.path, merged, "--merge").code == 0
    files = json.loads((merged / "model.safetensors.index.json").read_text())["weight_map"]
    assert files.keys() == tensors.keys()
    assert load_file(merged / files["mtp.fc.weight"])["mtp.fc.weight"].equal(tensors["mtp.fc.weight"])
    assert plain_loss(load(merged), made.rows) < plain_loss(load(base), made.rows) - 0.1

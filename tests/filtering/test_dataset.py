import hashlib
import json

import datasets
import pytest
import transformers
import trl
from made_up import Episode, store_episodes, write_rooms

from rootstill import RootstillError, Trajectory, load_config, run_stages
from rootstill.core.records import Turn
from rootstill.harness import actions, file_tools
from rootstill.pipeline.opening import for_writing
from rootstill.pipeline.rounds import Round

TURNS = [
    Turn(stop="stop", action="code", code_failed=True, start=2, end=4, logprobs=[-0.5, -1e-7]),
    Turn(stop="stop", action="reply", start=6, end=8, logprobs=[-2, -3]),
]


def trajectory(tools, arguments, first=0):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": json.dumps(arguments)}}
    messages = [{"role": "user", "content": "Go é"}, {"role": "assistant", "content": "", "tool_calls": [call]}]
    messages += [{"role": "tool", "tool_call_id": "c", "content": "1"}, {"role": "assistant", "content": "Done."}]
    return Trajectory(segments=[range(first, first + 8)], turns=TURNS, messages=messages, tools=tools)


@pytest.fixture
def configured(config_file, tiny_models, tmp_path):
    def configure(name, per_room, model="qwen3_5", **settings):
        if not (rooms := tmp_path / f"rooms-of-{name}").exists():
            write_rooms(rooms, "a")
        root = {"engine": "transformers", "url": None, "model": tiny_models[model]}
        own = {"run_dir": str(tmp_path / name), "rooms.train": str(rooms), "sampling.per_room": per_room}
        return load_config(config_file, own | {"root": root} | settings)

    return configure


@pytest.fixture
def built(configured, tmp_path):
    def build(name, *trajectories, model="qwen3_5", **settings):
        store_episodes(
            config := configured(name, len(trajectories), model, filter=settings), map(Episode, trajectories)
        )
        run = run_stages(config, "filter")
        return run, datasets.load_dataset(str(run.link("dataset")), split="train", cache_dir=tmp_path / "hf")

    return build


BOTH = trajectory([actions.TOOL], {"code": "1"}), trajectory(file_tools.TOOLS, {"path": "a", "offset": 3}, first=9)


def test_rows_with_different_tool_schemas_make_an_exact_round_trip(built):
    run, rows = built("run", *BOTH)
    assert [row["tools"] for row in rows] == [[actions.TOOL], file_tools.TOOLS]
    assert rows[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == {"path": "a", "offset": 3}
    assert rows[0]["messages"][0] == {"role": "user", "content": "Go é"}
    assert len(rows[0]["messages"]) == 4
    card = (run.link("dataset") / "README.md").read_text()
    assert [word for word in ("qwen3_5", "root.engine", "Funnel", '"a"') if word not in card] == []


@pytest.mark.parametrize("columns", [None, ["messages", "tools"]])
def test_the_dataset_trains_in_trl_as_it_is(built, tiny_models, tmp_path, columns):
    rows = built("run", *BOTH)[1]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_models["qwen3_5"])
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **shape))
    settings = trl.SFTConfig(
        tmp_path / "trl", max_steps=2, max_length=None, use_cpu=True, bf16=False, save_strategy="no"
    )
    trainer = trl.SFTTrainer(
        model, settings, train_dataset=rows.select_columns(columns or rows.column_names), processing_class=tokenizer
    )
    labels = trainer.data_collator([trainer.train_dataset[0]])["labels"][0]
    assert (
        "<function=f>" in tokenizer.decode(labels)
        if columns
        else labels.tolist() == [-100, -100, 2, 3, -100, -100, 6, 7]
    )
    assert 0 < trainer.train().training_loss < 10


def test_load_dataset_never_gives_the_rows_of_an_earlier_filter(built):
    assert [len(built("run", *BOTH, top_k=count)[1]) for count in (2, 1, 2)] == [2, 1, 2]


def test_a_turn_whose_code_failed_can_be_left_without_loss(built):
    (row,) = built("run", BOTH[0], train_failed_turns=False)[1]
    assert (row["loss_mask"], row["logprobs"]) == ([False] * 6 + [True] * 2, [-2, -3])


def test_a_datasets_name_is_the_released_hash_of_its_tokens(built):
    run, (row,) = built("run", BOTH[0])
    tokens = json.dumps([row[key] for key in ("rollout", "room", "input_ids", "loss_mask")], separators=(",", ":"))
    assert run.link("dataset").resolve().name == hashlib.sha256(tokens.encode()).hexdigest()[:24]


def test_runs_merge_without_repeats_and_bring_their_rooms(built):
    other, _ = built("other", *BOTH)
    run, rows = built("run", BOTH[0], merge=[str(other.path)])
    assert list(rows["rollout"]) == [run.rollouts()[0].id, f"other/{other.rollouts()[1].id}"]
    assert rows[1]["tools"] == file_tools.TOOLS
    card = run.latest_dataset().card
    assert card.merged == {"other": 1}
    assert (run.store / card.stores["other/a"]).exists()


def test_tokens_from_another_tokenizer_are_refused(built):
    other, _ = built("other", BOTH[1], model="glm_moe_dsa")
    with pytest.raises(RootstillError, match="whose tokenizer is not"):
        built("run", BOTH[0], merge=[str(other.path)])


def test_the_control_is_picked_whatever_its_quality_and_never_from_errors(configured):
    statuses = ("error", "out_of_turns", "finished", "timed_out")
    store_episodes(configured("run", 4), [Episode(BOTH[0], (), {"status": each, "coverage": 0}) for each in statuses])
    picks = set()
    for seed in range(16):
        with for_writing(configured("run", 4, train={"seed": seed})) as experiment:
            reasons = Round(experiment).control("root", 2).card.reasons
        picks.add(frozenset(name[-1] for name, reason in reasons.items() if reason == "accepted"))
    assert picks == {frozenset(pair) for pair in ("12", "13", "23")}

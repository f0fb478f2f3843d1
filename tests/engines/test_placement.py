"""Which GPUs each role's servers get, and how much memory a job may use."""

import random

import pytest

from rootstill.core import RootstillError, load_config
from rootstill.core.own_arms import own_arms
from rootstill.engines import placement
from rootstill.engines.hardware import assumed_hardware, cgroup_limits
from rootstill.engines.placement import place, ranks_to_come, server_of

BOX = assumed_hardware(8, 80)
BILLIONS = {"4B": (4, 4), "9B": (9, 9), "35B": (35, 3), "122B": (122, 10)}
"""All weights, and those that a token passes through."""


@pytest.fixture(autouse=True)
def sizes(monkeypatch):
    from rootstill.engines import footprint

    monkeypatch.setattr(footprint, "shape_of", lambda role: role.model)
    monkeypatch.setattr(footprint, "weight_bytes", lambda role, _: 2e9 * BILLIONS[role.model][0])
    monkeypatch.setattr(footprint, "active_weights", lambda model: 1e9 * BILLIONS[model][1])


def placed(*settings, hardware=BOX):
    config = load_config("gpu-1", ["root.model=9B", *settings])
    found = place([config.root, config.subagent], config.serving, hardware)
    return [found[server_of(role, config.serving)] for role in (config.root, config.subagent)]


def test_a_role_gets_its_gpus_its_tensor_parallelism_and_its_arguments():
    root, readers = placed(
        *("root.gpus=[0,1]", "root.tensor_parallel=2", "vllm.args=[--a]"),
        *("subagent.gpus=[2,3,4,5,6,7]", "subagent.vllm_args=[--b]"),
    )
    assert root == placement.Placement((0, 1), 2, 0.9, ("--a",))
    assert readers == placement.Placement((2, 3, 4, 5, 6, 7), 1, 0.9, ("--a", "--b"))


def test_the_judge_uses_the_largest_servers_of_its_model_and_only_the_root_has_lora_slots():
    config = load_config("gpu-1", ["root.gpus=[0,1]", "subagent.gpus=[2,3,4]"])
    root, readers, judge = (server_of(role, config.serving) for role in (config.root, config.subagent, config.judge))
    assert judge == readers != root
    assert [ranks_to_come(server, config.serving) for server in (root, readers)] == [[32], []]


@pytest.mark.parametrize(
    ("settings", "root", "readers"),
    [
        ("vllm.replicas=8", [(gpu,) for gpu in range(8)], [(gpu,) for gpu in range(8)]),
        ("vllm.replicas=8 subagent.model=4B", [(0,)], [(gpu,) for gpu in range(1, 8)]),
        ("vllm.replicas=4 vllm.tensor_parallel=2 root.model=35B subagent.model=4B", [(0, 1)], [(2, 3), (4, 5), (6, 7)]),
        ("vllm.tensor_parallel=8 root.model=35B subagent.model=9B", None, None),
        ("root.gpus=[0,1] subagent.model=4B vllm.replicas=8", [(0,), (1,)], [(gpu,) for gpu in range(2, 8)]),
    ],
)
def test_readers_of_another_model_get_most_of_the_gpus(settings, root, readers):
    found = placed(*settings.split())
    if root:
        assert [it.replicas for it in found] == [root, readers]
    else:
        assert len(found[1].gpus) >= len(found[0].gpus)
        assert not found[0].overlaps(found[1].gpus)
    assert [it.gpu_memory for it in found] == [0.9, 0.9]


def test_models_on_one_gpu_each_get_their_weights_and_half_of_the_rest():
    root, readers = placed("subagent.model=4B", hardware=assumed_hardware(1, 80))
    assert root.gpu_memory + readers.gpu_memory == pytest.approx(0.9, abs=0.002)
    assert (root.gpu_memory - readers.gpu_memory) * BOX.gpu_bytes == pytest.approx(10e9, rel=0.02)


def test_no_gpu_is_ever_promised_more_than_the_servers_share():
    rng = random.Random(0)
    for _ in range(60):
        size = rng.choice([1, 2, 4, 8])
        settings = [f"vllm={{tensor_parallel: {size}, replicas: {rng.randint(1, 8 // size)}}}"]
        for name in ("root", "subagent"):
            gpus = rng.sample(range(8), rng.choice([0, 0, 1, 2, 4, 8]))
            settings += [f"{name}.model={rng.choice(list(BILLIONS))}", f"{name}.gpus={gpus}"]
        config = load_config("gpu-1", settings)
        found = place([config.root, config.subagent], config.serving, BOX).values()
        assert all(len(gpus) == it.tensor_parallel for it in found for gpus in it.replicas), settings
        assert max(sum(it.gpu_memory for it in found if gpu in it.gpus) for gpu in range(8)) <= 0.902, settings


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("root.gpus=[8]", "root.gpus names GPU 8"),
        ("root.gpus=[1,1]", "names a GPU twice"),
        ("subagent.gpus=[1,2,3] vllm.tensor_parallel=2", "set subagent.tensor_parallel"),
        ("subagent.gpus=[1] subagent.url=http://127.0.0.1:1/v1", "no `url`"),
        ("vllm.replicas=9", "need 9 GPUs"),
        ("vllm.args=[--api-server-count=4]", "several API servers"),
    ],
)
def test_a_placement_that_cannot_work_is_refused(settings, cause):
    with pytest.raises(RootstillError, match=cause):
        placed(*settings.split())


def test_an_arm_that_moves_a_placed_role_to_a_server_elsewhere_leaves_its_gpus():
    config = load_config("gpu-1", ["root.gpus=[0]", "eval.arms={far: {root: {url: 'http://127.0.0.1:1/v1'}}}"])
    assert own_arms(config, False)["far"].root.gpus == ()


@pytest.mark.parametrize(
    ("membership", "top", "file", "no_limit"),
    [
        ("0::/slurm/job_7/step_0", ".", "memory.max", "max"),
        ("4:memory:/slurm/job_7/step_0", "memory", "memory.limit_in_bytes", str(2**63)),
    ],
)
def test_the_memory_limit_of_a_slurm_job_is_seen_from_its_step(tmp_path, membership, top, file, no_limit):
    (step := tmp_path / top / "slurm/job_7/step_0").mkdir(parents=True)
    (step / file).write_text(no_limit)
    (step.parent / file).write_text("640000\n")
    (tmp_path / "cgroup").write_text(f"5:cpu,cpuacct:/other\n{membership}\n")
    assert min(cgroup_limits(tmp_path / "cgroup", tmp_path)) == 640000

from rootstill.core.config import TrainConfig
from rootstill.core.roles import RoleConfig
from rootstill.training.session import TrainingJob


def test_a_job_as_it_is_written_to_disk_holds_nothing_of_the_server(tmp_path):
    server = {"url": "http://ann:hunter2@127.0.0.1:1/v1", "extra_body": {"user": "hunter2"}}
    role = RoleConfig(engine="vllm", model="org/model", revision="abc", dtype="bfloat16", **server)
    text = TrainingJob(config=TrainConfig(), role=role, folder=tmp_path, logs=tmp_path, longest_row=1).model_dump_json()
    assert "hunter2" not in text
    assert TrainingJob.model_validate_json(text).role == role.changed(url=None, extra_body=None)

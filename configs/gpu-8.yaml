# Eight 80 GB GPUs. Four servers of two GPUs each are the root, the sub-agents and the judge; then all eight train.
extends: gpu-1
run_dir: runs/gpu-8
root: {model: Qwen/Qwen3.6-35B-A3B, context_tokens: 131072, concurrency: 192}
subagent: {concurrency: 1024}
judge: {concurrency: 256}
vllm: {replicas: 4, tensor_parallel: 2}
sampling: {concurrency: 72}
# Three rows for each GPU can be dealt evenly. The rate grows with the square root of a step's rows.
train: {processes: 8, parallel: fsdp, batch_rows: 24, learning_rate: 1.7e-4, validation_share: 0.1}
# For `rl` with rollouts beside the trainer: SET="rl.mode=async vllm.replicas=2 rl.trainer_gpus=[4,5,6,7]".

# A 122B root and judge on this machine's eight 80 GB GPUs, and sub-agents on vLLM servers that you run elsewhere.
# For several of those: SET="subagent.url=[http://a:8000/v1,http://b:8000/v1]". docs/sampling.md gives their flags.
extends: gpu-8
run_dir: runs/cluster
root: {model: Qwen/Qwen3.5-122B-A10B, context_tokens: 77824}
subagent:
  model: Qwen/Qwen3.6-35B-A3B
  url: ${ROOTSTILL_SUBAGENT_URL:-http://127.0.0.1:8001/v1}
sampling: {concurrency: 64}
vllm: {replicas: 1, tensor_parallel: 8, start_timeout_s: 5400}

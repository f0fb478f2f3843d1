# Real contracts through a real vLLM server, with a model small enough for a CPU.
extends: demo
run_dir: runs/cuad-cpu
rooms:
  build:
    kind: cuad
    cuad_dir: ${ROOTSTILL_CUAD:-data/cuad}
    max_chars: 700
    train_rooms: 6
    eval_rooms: 8
root: {engine: vllm, dtype: float32, context_tokens: 2048}
subagent: {max_tokens: 24}
vllm:
  executable: ${ROOTSTILL_VLLM:-vllm}
harness: {prompt: clauses, memo_chars: 8000}
sampling: {concurrency: 32}
filter: {min_coverage: 0.5, min_score: 0, top_k: 2}

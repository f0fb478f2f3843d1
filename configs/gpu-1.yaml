# One 80 GB GPU. One vLLM server is the root, the sub-agents and the judge; it stops while the adapter trains.
# For rooms of your own: SET="rooms.all=harvey-labs/tasks/diligence", or rooms.train and rooms.eval.
run_dir: runs/gpu-1
rooms:
  build:
    kind: cuad
    cuad_dir: ${ROOTSTILL_CUAD:-data/cuad}
    train_rooms: 32
    eval_rooms: 20
    min_docs: 8
    max_docs: 64
root:
  engine: vllm
  model: Qwen/Qwen3.5-9B
  context_tokens: 65536
  max_tokens: 8192
  temperature: 1.0
  top_p: 0.95
  thinking: true
subagent: {context_tokens: 32768, max_tokens: 1024, concurrency: 128}
judge: {kind: llm, context_tokens: 131072}
vllm:
  args: [--language-model-only]
sampling: {per_room: 8, concurrency: 16}
grading: {scope: acceptable}
filter: {min_coverage: 0.8, min_score: 0.3, top_k: 3}
train: {lora_rank: 32, lora_alpha: 64, learning_rate: 1.0e-4, epochs: 2, batch_rows: 4}
rl: {mode: sync, group_size: 8, batch_size: 24}

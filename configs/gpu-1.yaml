# One 80 GB GPU. One vLLM server is the root, the sub-agents and the judge; it sleeps while the adapter trains.
# The rooms are deals around the contracts of CUAD, which is fetched if it is not there.
# For contracts of your own: SET="rooms.build.contracts=my-contracts".
# For rooms of your own: SET="rooms.all=harvey-labs/tasks/diligence", or rooms.train and rooms.eval.
run_dir: runs/gpu-1
rooms:
  build:
    kind: deal
    cuad_dir: ${ROOTSTILL_CUAD:-data/cuad}
    train_rooms: 100
    eval_rooms: 20
    min_docs: 50
    max_docs: 200
root:
  engine: vllm
  model: Qwen/Qwen3.5-9B
  context_tokens: 65536
  max_tokens: 8192
  # Qwen's recommended settings for thinking. The sub-agents have those for plain replies.
  thinking: true
  temperature: 1.0
  top_p: 0.95
  top_k: 20
  presence_penalty: 1.5
subagent:
  context_tokens: 32768
  max_tokens: 1024
  concurrency: 128
  temperature: 0.7
  top_p: 0.8
  top_k: 20
  presence_penalty: 1.5
judge: {kind: llm, context_tokens: 131072}
harness: {memo_chars: 200000}
sampling: {per_room: 8, concurrency: 24}  # As many as `plan` says that the cache holds.
grading: {scope: acceptable}
filter: {min_coverage: 0.8, min_score: 0.3, top_k: 3, reject: [lost_findings, copied_room, phantom_citations]}
train: {lora_rank: 32, lora_alpha: 64, learning_rate: 1.0e-4, epochs: 2, batch_rows: 4}
eval: {paste: true}
rl: {mode: sync, group_size: 8, batch_size: 24}

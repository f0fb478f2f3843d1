# A 350M root learns to plan: to split a question about many real contracts into reading and code. On two CPU cores.
# To choose settings without seeing the held-out contracts or wordings: SET="rooms.build.tuning=true run_dir=runs/tuning".
run_dir: runs/cuad-root
rounds: 3
rooms:
  build:
    kind: questions
    cuad_dir: ${ROOTSTILL_CUAD:-data/cuad}
    train_rooms: 60
    eval_rooms: 84
    min_docs: 5
    max_docs: 7
root:
  engine: transformers
  model: ibm-granite/granite-4.0-350m
  dtype: fastest
  context_tokens: 1024
  max_tokens: 72
  temperature: 0.8
  concurrency: 128
# The reader is the untrained model in every arm. It is greedy, so no question about a contract is paid for twice.
subagent: {context_tokens: 1024, max_tokens: 8, temperature: 0, concurrency: 1024}
judge: {kind: function, function: exact_match}
harness: {prompt: questions, action: fence, max_turns: 1, cell_timeout_s: 5, max_subagent_calls: 64}
sampling: {per_room: 8, hint: questions, concurrency: 128}
filter: {min_coverage: 0.9, min_score: 1.0, top_k: 2}
train: {lora_rank: 8, lora_alpha: 16, learning_rate: 4.0e-4, epochs: 2, batch_rows: 6, gradient_checkpointing: false}
eval: {per_room: 1, base_greedy: true, unfiltered: true}

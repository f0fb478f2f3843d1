# The whole method in miniature, on two CPU cores.
run_dir: runs/demo
rooms:
  build: {kind: generate, preset: mini, train_rooms: 8, eval_rooms: 16, min_docs: 2, max_docs: 8}
root:
  engine: transformers
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  context_tokens: 1024
  max_tokens: 80
  temperature: 1.0
  concurrency: 96
subagent: {max_tokens: 24, temperature: 0, concurrency: 512}
judge: {kind: rules}
harness: {prompt: mini, max_turns: 2, cell_timeout_s: 5, output_chars: 300, memo_chars: 4000, max_subagent_calls: 32}
sampling: {per_room: 8, concurrency: 96}
filter: {min_coverage: 0.9, min_score: 0.6}
train: {lora_rank: 8, lora_alpha: 16, learning_rate: 5.0e-4, steps: 12, batch_rows: 2, gradient_checkpointing: false}
eval: {per_room: 2, base_greedy: true}

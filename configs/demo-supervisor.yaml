# The supervisor's training and its arms in miniature, on two CPU cores.
extends: demo
run_dir: runs/demo-supervisor
root: {temperature: 0.7}
rooms:
  build: {min_docs: 3}
harness: {prompt: heedful, max_turns: 3, max_handovers: 0}
supervisor:
  prompt: mini
  max_tokens: 24
  view_chars: 500
  concurrency: 96
  train: {per_room: 6, learning_rate: 3.0e-4, epochs: 3, batch_rooms: 2}
eval: {base_greedy: false, supervisor_controls: [untrained, plan, final_check], supervisor_rates: [0.3, 1.5]}

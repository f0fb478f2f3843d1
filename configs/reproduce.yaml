# The published experiment in miniature, with two controls that it lacks.
extends: demo
run_dir: runs/reproduce
rounds: 2
rooms:
  build: {train_rooms: 12, eval_rooms: 20, min_docs: 2, max_docs: 20}
root: {temperature: 0.7, max_tokens: 64}
harness: {prompt: lazy, max_turns: 3, max_subagent_calls: 64, max_handovers: 0}
sampling: {per_room: 8}
filter: {min_coverage: 0.9, min_score: 0.5, reject: all, max_per_room: 3}
train: {steps: 12}
eval: {per_room: 3, base_greedy: true, unfiltered: true}

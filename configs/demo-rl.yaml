# GRPO in miniature, on two CPU cores.
extends: demo
run_dir: runs/demo-rl
rl: {mode: sync, steps: 8, group_size: 8, batch_size: 24, learning_rate: 5.0e-4, patience: 8}
eval: {base_greedy: true}

"""The trainer: a LoRA adapter on the root's own accepted tokens."""

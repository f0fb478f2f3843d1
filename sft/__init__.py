"""The trainer: the root learns from its own accepted tokens."""

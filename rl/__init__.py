"""GRPO on the root, with rollouts that go on while it trains."""

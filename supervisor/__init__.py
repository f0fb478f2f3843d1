"""A fast-and-slow supervisor of the root, and its training."""

"""Acceptance rules, and the dataset of accepted trajectories."""

"""Rejection-sampling self-distillation of RLM roots."""

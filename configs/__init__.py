"""Shipped configs and prompt templates."""

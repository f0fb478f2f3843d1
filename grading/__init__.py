"""The judges."""

from rootstill.grading.rules import grade_by_rules

__all__ = ["grade_by_rules"]

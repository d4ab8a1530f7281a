"""Exact answers about all inputs at once: `analyze` for one rulebook, `diff` for two.

`axes` cut each column into atoms, so that a rule is a box in a finite `space`. `search` finds the part
of a box that some rules leave uncovered, and every question is put in that form.
"""

from .analyzer import analyze, dead_rule_ids
from .budget import DEFAULT_BUDGET
from .changes import Change, Diff, Weakening
from .diffs import diff
from .findings import Analysis, Finding
from .samples import sample

__all__ = [
    "DEFAULT_BUDGET",
    "Analysis",
    "Change",
    "Diff",
    "Finding",
    "Weakening",
    "analyze",
    "dead_rule_ids",
    "diff",
    "sample",
]

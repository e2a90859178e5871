"""Moved."""

from receipts.stats.significance import (
    DISAGREEMENT,
    POWER,
    cases_needed,
    detectable_difference,
    likely_disagreement,
    planned_detectable_difference,
)

__all__ = [
    "DISAGREEMENT",
    "POWER",
    "cases_needed",
    "detectable_difference",
    "likely_disagreement",
    "planned_detectable_difference",
]

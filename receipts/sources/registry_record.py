"""Moved."""

from receipts.sources.clinicaltrials import (
    Intervention,
    Study,
    is_registry_json,
    read_registry_json,
    studies_in,
    study_from_row,
)

__all__ = ["Intervention", "Study", "is_registry_json", "read_registry_json", "studies_in", "study_from_row"]

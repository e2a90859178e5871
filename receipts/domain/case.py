"""Moved."""

from receipts.domain.corpus import Case, Entity, Mechanism, Outcome, Split, group_of

__all__ = ["Case", "Entity", "Mechanism", "Outcome", "Split", "group_of"]

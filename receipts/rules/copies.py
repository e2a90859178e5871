"""Moved."""

from receipts.rules.prompts import copied_mechanism, disguised_sources, given_mechanism

__all__ = ["copied_mechanism", "disguised_sources", "given_mechanism"]

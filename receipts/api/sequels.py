"""Moved."""

from receipts.api.authoring import SequelsResult, make_sequels

__all__ = ["SequelsResult", "make_sequels"]

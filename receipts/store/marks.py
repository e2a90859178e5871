"""Moved."""

from receipts.store.store import Label, Mark, labelled, marks_of, put_mark

__all__ = ["Label", "Mark", "labelled", "marks_of", "put_mark"]

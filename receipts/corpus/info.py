"""Moved."""

from receipts.corpus.records import read_info, read_toml

__all__ = ["read_info", "read_toml"]

"""Moved."""

from receipts.files.tables import R_REMEDY, R_SUFFIXES, can_read_r_data, read_r_tables

__all__ = ["R_REMEDY", "R_SUFFIXES", "can_read_r_data", "read_r_tables"]

"""Moved."""

from receipts.sources.pubmed import is_medline, read_medline, read_pubmed_xml

__all__ = ["is_medline", "read_medline", "read_pubmed_xml"]

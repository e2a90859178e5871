"""The former name of `encoding_of`."""

from receipts.files.text import encoding_of as unicode_encoding

__all__ = ["unicode_encoding"]

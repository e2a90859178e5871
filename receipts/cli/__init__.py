"""The command line: thin commands over `receipts.api`, one module for each group."""

from receipts.cli.app import main

__all__ = ["main"]

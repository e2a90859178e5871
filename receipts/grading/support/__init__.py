"""The local support check: does this quote, read in its source, support this claim?"""

from receipts.grading.support.check import LocalSupport

__all__ = ["LocalSupport"]

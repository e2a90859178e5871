"""The local support check: does this quote, read in its source, support this claim?"""

from receipts.grading.support.check import LocalSupport
from receipts.grading.support.error import MeasuredError, measured_error

__all__ = ["LocalSupport", "MeasuredError", "measured_error"]

"""The support check: does this quote, read in its source, support this claim?"""

from receipts.grading.support.check import LocalSupport, MeasuredError, measured_error

__all__ = ["LocalSupport", "MeasuredError", "measured_error"]

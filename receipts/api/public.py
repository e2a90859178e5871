"""What `import receipts` offers. Everything else is internal, and may change."""

from receipts.api.grading import grade, regrade
from receipts.api.running import prompts, run
from receipts.api.sessions import UnfinishedError
from receipts.api.stored import runs, show
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.settings import Model
from receipts.report.report import Report

__all__ = [
    "InputError",
    "Model",
    "ReceiptsError",
    "Report",
    "UnfinishedError",
    "grade",
    "prompts",
    "regrade",
    "run",
    "runs",
    "show",
]

"""What `import receipts` offers. Everything else is internal, and may change."""

from receipts.api.audit import audit_corpus, audit_run
from receipts.api.batch import export_batch, import_batch
from receipts.api.build import build_corpus
from receipts.api.calibration import calibrate
from receipts.api.corpus import check_corpus, import_corpus, init_corpus
from receipts.api.generate import generate_corpus
from receipts.api.grading import grade, regrade
from receipts.api.leak_weights import weigh
from receipts.api.merging import merge
from receipts.api.options import Options
from receipts.api.overlap import overlap
from receipts.api.planning import plan
from receipts.api.probing import probe
from receipts.api.reporting import compare, load_report, mark
from receipts.api.review import export_review, import_review
from receipts.api.running import prompts, run
from receipts.api.sessions import UnfinishedError
from receipts.api.sources import source
from receipts.api.split import split_corpus
from receipts.api.stored import runs, seal, show
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.settings import Model
from receipts.report.report import Report

__all__ = [
    "InputError",
    "Model",
    "Options",
    "ReceiptsError",
    "Report",
    "UnfinishedError",
    "audit_corpus",
    "audit_run",
    "build_corpus",
    "calibrate",
    "check_corpus",
    "compare",
    "export_batch",
    "export_review",
    "generate_corpus",
    "grade",
    "import_batch",
    "import_corpus",
    "import_review",
    "init_corpus",
    "load_report",
    "mark",
    "merge",
    "overlap",
    "plan",
    "probe",
    "prompts",
    "regrade",
    "run",
    "runs",
    "seal",
    "show",
    "source",
    "split_corpus",
    "weigh",
]

"""What `import receipts` offers. Everything else is internal, and may change."""

from receipts.api.audit import audit_corpus, audit_run
from receipts.api.batch import export_batch, import_batch
from receipts.api.build import build_corpus
from receipts.api.calibrate import calibrate
from receipts.api.corpus import check_corpus, generate_corpus, import_corpus, init_corpus
from receipts.api.export import export
from receipts.api.grade import grade, grade_answer, regrade
from receipts.api.inspect_ai import inspect_task
from receipts.api.merge import merge
from receipts.api.option_groups import USED_BY
from receipts.api.options import Options, warning_of_unused
from receipts.api.overlap import overlap
from receipts.api.plan import plan
from receipts.api.probe import probe
from receipts.api.report import compare, load_report, mark
from receipts.api.review import export_review, import_review
from receipts.api.run import arun, prompts, run
from receipts.api.sequels import make_sequels
from receipts.api.sessions import UnfinishedError
from receipts.api.sources import source
from receipts.api.split import split_corpus
from receipts.api.stored import runs, seal, show
from receipts.api.weigh import weigh
from receipts.corpus.read import load_corpus
from receipts.domain.answer import Answer, Claim
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.model import Model
from receipts.domain.source import Source
from receipts.grading.judges import Check, Judge, Judgement, Ruling, Submission
from receipts.render.report import Report
from receipts.runner.functions import Prompt

for _name in USED_BY:
    globals()[_name] = warning_of_unused(globals()[_name])

__all__ = [
    "Answer",
    "Case",
    "Check",
    "Claim",
    "Corpus",
    "InputError",
    "Judge",
    "Judgement",
    "Model",
    "Options",
    "Prompt",
    "ReceiptsError",
    "Report",
    "Ruling",
    "Source",
    "Submission",
    "UnfinishedError",
    "arun",
    "audit_corpus",
    "audit_run",
    "build_corpus",
    "calibrate",
    "check_corpus",
    "compare",
    "export",
    "export_batch",
    "export_review",
    "generate_corpus",
    "grade",
    "grade_answer",
    "import_batch",
    "import_corpus",
    "import_review",
    "init_corpus",
    "inspect_task",
    "load_corpus",
    "load_report",
    "make_sequels",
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

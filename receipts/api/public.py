"""The names that `import receipts` offers. Everything else is internal, and may change."""

from receipts.api.audit import audit_corpus, audit_run, overlap
from receipts.api.authoring import build_corpus, make_sequels, split_corpus
from receipts.api.batch import export_batch, import_batch, merge
from receipts.api.calibrate import calibrate
from receipts.api.corpus import (
    check_corpus,
    draft_manifest,
    generate_corpus,
    import_corpus,
    init_corpus,
    source,
)
from receipts.api.grade import grade, grade_answer, regrade
from receipts.api.inspect_ai import inspect_task
from receipts.api.option_groups import USED_BY
from receipts.api.options import Options, warning_of_unused
from receipts.api.probe import probe, weigh
from receipts.api.review import compare_judges, export_review, import_review
from receipts.api.run import arun, plan, prompts, run
from receipts.api.sessions import UnfinishedError
from receipts.api.stored import compare, export, load_report, mark, runs, seal, show
from receipts.corpus.read import load_corpus
from receipts.domain.answer import Answer, Claim
from receipts.domain.corpus import Case, Corpus, Source
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.model import Model
from receipts.grading.judges import Check, Judge, Judgement, Ruling, Submission
from receipts.render.report import Report
from receipts.runner.functions import Prompt

for _name in USED_BY:
    globals()[_name] = warning_of_unused(globals()[_name])

# Grouped as in docs/python.md.
__all__ = [  # noqa: RUF022
    "Answer", "Case", "Claim", "Corpus", "Model", "Options", "Report", "Source",
    "InputError", "ReceiptsError", "UnfinishedError",
    "run", "arun", "plan", "prompts", "export_batch", "import_batch",
    "grade", "regrade", "grade_answer",
    "load_report", "compare", "show", "runs",
    "audit_corpus", "audit_run", "probe", "overlap", "weigh", "source",
    "calibrate", "compare_judges", "export_review", "import_review",
    "load_corpus", "check_corpus", "init_corpus", "draft_manifest", "import_corpus",
    "build_corpus", "generate_corpus", "make_sequels", "split_corpus",
    "export", "seal", "mark", "merge",
    "Prompt", "Judge", "Check", "Submission", "Judgement", "Ruling", "inspect_task",
]  # fmt: skip

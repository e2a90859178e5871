"""Find leaks in a corpus's prompts, or in what reached a model during a run. No model is called."""

from pathlib import Path
from typing import Unpack

from receipts.api.options import Options, load_settings
from receipts.api.run import questions_of
from receipts.api.stored import open_store
from receipts.audit.exposure import Exposures
from receipts.audit.prompts import audit_prompt
from receipts.audit.references import References
from receipts.audit.surface import surface_test
from receipts.domain.call import now
from receipts.domain.notes import Note
from receipts.render.corpus_audit import CaseAudit, CorpusAudit
from receipts.render.run_audit import RunAudit, audit_record
from receipts.runner.questions import Questions
from receipts.store import Store


def audit_corpus(corpus: str | Path | None = None, **options: Unpack[Options]) -> CorpusAudit:
    """Judge the exact messages that `run` would send with the same options.

    A summary is kept for reports if `db` is given or the database already exists.
    """
    settings = load_settings(options, corpus)
    audit = audit_questions(questions_of(settings))
    if options.get("db") or settings.db.expanduser().is_file():
        with Store(settings.db, create=True) as store:
            store.add_note(_note(audit))
    return audit


def audit_run(run: str = "latest", *, db: str | Path | None = None) -> RunAudit:
    """Look for each case's answer in a run's worked examples, tool results, memory and transcripts."""
    with open_store(db) as store:
        return audit_record(store.runs.record(store.runs.find(run)))


def audit_questions(questions: Questions) -> CorpusAudit:
    corpus, asking = questions.corpus, questions.asking
    exposures = Exposures(References(corpus, masked=asking.condition == "anon"))
    cases = (
        CaseAudit.of(
            case,
            audit_prompt(context, questions.messages(context), questions.passages(context.case), exposures),
        )
        for case, context in questions.contexts.items()
    )
    return CorpusAudit(
        corpus=corpus.info.name,
        corpus_hash=corpus.digest,
        evidence=asking.evidence,
        condition=asking.condition,
        cases=tuple(cases),
        surface=surface_test(questions.contexts.values()),
        without_entities=sum(not context.case.entities for context in questions.contexts.values()),
    )


def _note(audit: CorpusAudit) -> Note:
    # Each view is a kind of its own, so that a clean `anon` never hides what was found in `raw`.
    view = (audit.evidence, audit.condition)
    kind = "audit" if view == ("pack", "raw") else " ".join(["audit", *view])
    data = {"evidence": audit.evidence, "condition": audit.condition, **audit.counts}
    return Note.model_validate(
        {"kind": kind, "subject": audit.corpus_hash, "at": now(), "data": data, "section": audit.section}
    )

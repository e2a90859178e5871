"""Find leaks in a corpus's prompts, or in what reached a model during a run. No model is called."""

from pathlib import Path
from typing import Unpack

from receipts.api.options import Options, load_study
from receipts.api.running import questions_of
from receipts.api.stored import open_store
from receipts.audit.exposure import Exposures
from receipts.audit.prompts import audit_prompt
from receipts.audit.references import References
from receipts.audit.surface import surface_test
from receipts.domain.call import now
from receipts.domain.findings import Note
from receipts.report.corpus_audit import CaseAudit, CorpusAudit
from receipts.report.run_audit import RunAudit, audit_record
from receipts.runner.questions import Questions
from receipts.store import Store


def audit_corpus(corpus: str | Path | None = None, **options: Unpack[Options]) -> CorpusAudit:
    """Judge the exact messages that `run` would send with the same options.

    A summary is kept for reports if `db` is given or the database already exists.
    """
    study = load_study(options, corpus)
    audit = audit_questions(questions_of(study))
    if options.get("db") or study.db.expanduser().is_file():
        with Store(study.db, create=True) as store:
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
            audit_prompt(dossier, questions.messages(dossier), questions.context(dossier.case), exposures),
        )
        for case, dossier in questions.dossiers.items()
    )
    return CorpusAudit(
        corpus=corpus.info.name,
        corpus_hash=corpus.digest,
        evidence=asking.evidence,
        condition=asking.condition,
        cases=tuple(cases),
        surface=surface_test(questions.dossiers.values()),
        without_entities=sum(not dossier.case.entities for dossier in questions.dossiers.values()),
    )


def _note(audit: CorpusAudit) -> Note:
    # Each view is a kind of its own, so that a clean `anon` never hides what was found in `raw`.
    view = (audit.evidence, audit.condition)
    kind = "audit" if view == ("pack", "raw") else " ".join(["audit", *view])
    data = {"evidence": audit.evidence, "condition": audit.condition, **audit.counts}
    return Note.model_validate(
        {"kind": kind, "subject": audit.corpus_hash, "at": now(), "data": data, "section": audit.section}
    )

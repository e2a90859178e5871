"""Runs with chosen grades, stored directly, so that each metric has a known answer."""

from pathlib import Path

from receipts.api.stored import load_report
from receipts.domain.answer import NOT_YET_KNOWABLE, Answer, Failure
from receipts.domain.base import digest_of
from receipts.domain.call import Usage, now
from receipts.domain.corpus import Case, CaseContext, Corpus, CorpusInfo, Source
from receipts.domain.grade import ClaimGrade, Grade
from receipts.domain.model import Model
from receipts.domain.run import Attempt, GraderInfo, Run
from receipts.domain.settings import GradingSettings, RunSettings
from receipts.store import Store
from tests import toy

DB = Path("receipts.db")
STATUSES = {"P": "proven", "U": "undefended", "W": "wrong", "A": "abstained", "N": "no_answer", "E": "error"}
STATUSES |= {"J": "error", "?": "pending", "V": "void"}
"""`J` is a right answer on which the judge failed."""
_FAILURES = {"N": "refused", "E": "transport"}
_FELL_AT = {"U": "unsupported", "A": "abstained", "J": "unchecked", **_FAILURES}


def corpus_of(n, case=lambda number: {}, outcome=lambda number: {}, name="toy"):
    """Even cases turn out `yes`. `case` and `outcome` give the changes to each."""
    rows = [toy.case_row(number, **case(number)) for number in range(n)]
    cases = [
        Case(**row | {"outcome": row["outcome"] and row["outcome"] | outcome(number)})
        for number, row in enumerate(rows)
    ]
    sources = {row["id"]: Source(**row) for number in range(n) for row in toy.source_rows(number)}
    return Corpus(CorpusInfo(name=name), tuple(cases), sources)


def put_run(letters, model="m", *, corpus=None, answer=None, grade=None, asking=None, grading=None, **run):
    """One letter of STATUSES for each case, or `-` for none. Spaces part repeats. Gives the run's id.

    `answer` and `grade` give the changes to each, from its case's number.
    """
    repeats = letters.split() or [""]
    corpus = corpus or corpus_of(len(repeats[0]))
    slots = [
        (n, k, letter) for k, each in enumerate(repeats) for n, letter in enumerate(each) if letter != "-"
    ]
    fields = {
        "id": "r" + digest_of(model, now())[:11],
        "model": model,
        "model_settings": Model(name=model),
        "corpus": corpus.info.name,
        "corpus_hash": corpus.digest,
        "prompt_hash": "shipped",
        "asking": RunSettings(**asking or {}),
        "grader": GraderInfo(
            version=run.pop("version", "test/whole-test"),
            settings=GradingSettings(**{"judge": "a-judge", **(grading or {})}),
            corpus_hash=corpus.digest,
        ),
        "planned": len(slots),
        "created_at": now(),
        "receipts_version": "0",
    }
    with Store(DB, create=True) as store, store.connection.transaction():
        store.documents.put_corpus(corpus)
        stored = store.runs.put(Run(**fields | run))
        for number, repeat, letter in slots:
            case = corpus.cases[number]
            attempt = _attempt(case, repeat, letter, answer(number) if answer else {})
            store.runs.put_attempt(stored, attempt, CaseContext.of(case, corpus))
            store.runs.put_grade(
                stored, attempt.slot, _grade(attempt, letter, grade(number) if grade else {})
            )
    return stored.id


def summary_of(letters, **settings):
    [run] = load_report(put_run(letters, **settings)).runs
    return run


def claim_grades(*statuses):
    return {"claims": tuple(ClaimGrade(status=status, reason="as checked") for status in statuses)}


def _attempt(case, repeat, letter, changes):
    slot = {"case": case.id, "repeat": repeat, "at": now()}
    noted = {name: changes.get(name, ()) for name in ("dropped", "served_by")}
    slot["usage"] = Usage(calls=1, input_tokens=100, output_tokens=10, cost=0.01, **noted)
    if letter in _FAILURES:
        return Attempt(**slot, failure=Failure(kind=_FAILURES[letter], detail="it said no"))
    true = case.outcome.verdict if case.outcome else case.options[0]
    other = next(option for option in case.options if option != true)
    verdict = {"W": other, "A": NOT_YET_KNOWABLE}.get(letter, true)
    return Attempt(**slot, answer=Answer(**toy.answer(verdict) | changes))


def _grade(attempt, letter, changes):
    claims = attempt.answer.claims if attempt.answer else ()
    fields = {
        "status": STATUSES[letter],
        "defended": None if letter == "J" else letter in "PW",
        "fell_at": _FELL_AT.get(letter),
        "dated": bool(claims),
        "quoted": bool(claims),
    }
    return Grade(**fields | claim_grades(*["ok"] * len(claims)) | changes)

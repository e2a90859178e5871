"""A large run's results in little memory, without the words that no figure reads."""

from typing import Any

from receipts.domain.answer import Answer, Claim
from receipts.domain.base import R, compact
from receipts.domain.corpus import Corpus
from receipts.domain.grade import ClaimGrade, Grade
from receipts.domain.run import Result, Run, RunRecord
from receipts.report.checker import may_turn_on_quotes
from receipts.report.summary import RunSummary, case_result
from receipts.store import Store

_NO_REASON = {"reason": "", "overruled_reason": None}


def slim_record(store: Store, run: Run) -> RunRecord:
    """It gives every figure that the whole one does, but no reasons."""
    corpus = store.documents.corpus(run.grader.corpus_hash)
    return RunRecord(run, corpus, store.runs.results(run, _Slimmer(corpus), outlined=True))


def with_reasons(store: Store, summary: RunSummary) -> RunSummary:
    """For the summary of a slim record. Let that go first, since the reasons can take more memory than it."""
    return summary.model_copy(update={"cases": store.runs.results(summary.setup, case_result, outlined=True)})


class _Slimmer:
    def __init__(self, corpus: Corpus) -> None:
        self._sources = corpus.sources if corpus.may_have_retellings() else {}
        self._alike: dict[Any, Any] = {}
        self._first_of_kind: dict[str, str] = {}

    def __call__(self, result: Result) -> Result:
        attempt, whole = result.attempt, may_turn_on_quotes(result)
        changes = {
            "case": result.case.id,
            "answer": attempt.answer and self._answer(attempt.answer, whole),
            "usage": self._shared(attempt.usage),
            "at": "",
            # The audit of a context asks whether it came from a call of ours.
            "calls": attempt.calls if attempt.context else (),
        }
        grade = self._grade(result.grade, whole)
        return Result(result.case, compact(attempt.model_copy(update=changes)), grade)

    def _answer(self, answer: Answer, with_quotes: bool) -> Answer:
        claims = tuple(
            self._shared(claim, text="", quote=claim.quote if with_quotes else "") for claim in answer.claims
        )
        mechanism = answer.mechanism and self._shared(answer.mechanism, summary="")
        return self._shared(answer, claims=claims, argument="", mechanism=mechanism)

    def _grade(self, grade: Grade, with_places: bool) -> Grade:
        rulings = tuple(
            self._shared(
                claim,
                spans=claim.spans if with_places else (),
                source_id=claim.source_id if with_places else self._stand_in(claim.source_id),
                support=None,
                **_NO_REASON,
            )
            for claim in grade.claims
        )
        prose = grade.prose and self._shared(grade.prose, **_NO_REASON)
        return self._shared(grade, claims=rulings, prose=prose, reasons=())

    def _stand_in(self, source_id: str | None) -> str | None:
        """Figures ask only whether cited sources are digests, so the first of a kind serves for all."""
        source = self._sources.get(source_id or "")
        return self._first_of_kind.setdefault(source.text_kind, source.id) if source else None

    def _shared(self, record: R, **changes: object) -> R:
        """One object for all records that are equal."""
        key = type(record), *map(_identity, (vars(record) | changes).values())
        if key not in self._alike:
            self._alike[key] = compact(record.model_copy(update=changes))
        shared: R = self._alike[key]
        return shared


def _identity(value: object) -> object:
    """Claims and rulings are shared first, so their place in memory stands for them, and is quick to hash."""
    if isinstance(value, tuple) and value and isinstance(value[0], Claim | ClaimGrade):
        return tuple(map(id, value))
    return value

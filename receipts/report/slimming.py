"""A large run's results in a quarter of the memory, without the words that no figure reads."""

from typing import Any

from receipts.domain.base import R, compact
from receipts.domain.run import Result
from receipts.report.units import is_undefended


class Slimmer:
    def __init__(self) -> None:
        self._alike: dict[Any, Any] = {}

    def __call__(self, result: Result) -> Result:
        attempt, grade, answer = result.attempt, result.grade, result.attempt.answer
        # Whether the checker alone felled an undefended answer turns on its quotes.
        if answer and not is_undefended(result):
            claims = tuple(self._shared(claim, text="", quote="") for claim in answer.claims)
            mechanism = answer.mechanism and self._shared(answer.mechanism, summary="")
            answer = answer.model_copy(update={"claims": claims, "argument": "", "mechanism": mechanism})
            attempt = attempt.model_copy(update={"answer": answer, "usage": self._shared(attempt.usage)})
            rulings = tuple(self._shared(claim, spans=(), support=None) for claim in grade.claims)
            grade = grade.model_copy(
                update={"claims": rulings, "prose": grade.prose and self._shared(grade.prose)}
            )
        return Result(result.case, compact(attempt), compact(grade))

    def _shared(self, record: R, **changes: object) -> R:
        """One object for all records that are equal, and one string for all their reasons."""
        if reason := getattr(record, "reason", None):
            changes["reason"] = self._alike.setdefault(reason, reason)
        record = record.model_copy(update=changes)
        shared: R = self._alike.setdefault(record, record)
        return shared

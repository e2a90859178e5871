"""The small rows from which every metric is computed, streamed from the database."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from receipts.domain.call import Usage
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.grade import RIGHT, CaseStatus, ClaimStatus, ProseStatus, Reading
from receipts.domain.run import Result, Run, Slot
from receipts.grading.defence import copies_quote
from receipts.runner.questions import select_cases
from receipts.store import Store
from receipts.store.marks import Mark, marks_of

ReaderView = Literal["confirmed", "disagreed", "void", "errors"]


class ClaimRow(NamedTuple):
    """The grade of one claim, without its text."""

    status: ClaimStatus
    reason: str
    source_id: str | None
    cites: bool
    """It names a source, whether or not that exists."""
    copied: bool
    overruled: ClaimStatus | None


@dataclass(frozen=True, slots=True)
class AnswerRow:
    """One graded answer, without the text of its claims, quotes and argument."""

    case: Case
    repeat: int
    status: CaseStatus
    unjudged: bool
    """The verdict is right, and the status is `error` only because its defence could not be judged."""
    defended: bool | None
    verdict: str | None
    probability: float | None
    lever: str | None
    claims: tuple[ClaimRow, ...]
    prose_status: ProseStatus | None
    prose_overruled: ProseStatus | None
    fell_at: str | None
    reasons: tuple[str, ...]
    dated: bool
    quoted: bool
    reader_view: ReaderView
    summary_matches: bool | None
    has_context: bool
    """Worked examples, tool results, memory or a transcript came with it."""

    @property
    def slot(self) -> Slot:
        return self.case.id, self.repeat


@dataclass(frozen=True)
class GradedRun:
    """A stored run with a row for each graded answer, in the corpus's order."""

    run: Run
    corpus: Corpus
    rows: tuple[AnswerRow, ...]
    marks: tuple[Mark, ...]
    usage: Usage
    selected: tuple[str, ...]
    """For an unfinished run that asks a model: the ids of the cases that it set out to ask."""

    @property
    def penalty(self) -> float:
        return self.run.grader.settings.penalty

    @property
    def imported(self) -> bool:
        return self.run.model_settings is None


def graded_run(store: Store, run: Run) -> GradedRun:
    """Read a run's rows, holding only one whole answer at a time."""
    rows, usages = [], []
    for result in store.runs.results(run):
        rows.append(answer_row(result))
        usages.append(result.attempt.usage)
        if len(usages) > 1000:
            usages = [Usage.total(usages)]
    unfinished = run.model_settings and len(rows) < run.planned
    selected = select_cases(store.documents.corpus(run.corpus_hash), run.asking) if unfinished else []
    corpus = store.documents.corpus(run.grader.corpus_hash)
    return GradedRun(run, corpus, tuple(rows), marks_of(store, run), Usage.total(usages), tuple(selected))


def answer_row(result: Result) -> AnswerRow:
    """Return what the metrics need of a graded answer."""
    answer, grade = result.attempt.answer, result.grade
    claims = (
        ClaimRow(
            ruled.status,
            ruled.reason,
            ruled.source_id,
            cites=bool(claim.source.strip()),
            copied=ruled.copied or copies_quote(claim),
            overruled=ruled.overruled,
        )
        for claim, ruled in zip(answer.claims if answer else (), grade.claims, strict=True)
    )
    return AnswerRow(
        case=result.case,
        repeat=result.attempt.repeat,
        status=grade.status,
        unjudged=grade.right_but_unjudged,
        defended=grade.defended,
        verdict=answer.verdict if answer else None,
        probability=answer.probability if answer else None,
        lever=answer.mechanism.lever if answer and answer.mechanism else None,
        claims=tuple(claims),
        prose_status=grade.prose.status if grade.prose else None,
        prose_overruled=grade.prose.overruled if grade.prose else None,
        fell_at=grade.fell_at,
        reasons=grade.reasons,
        dated=grade.dated,
        quoted=grade.quoted,
        reader_view=_reader_view(grade.reading),
        summary_matches=grade.summary_matches,
        has_context=bool(result.attempt.context),
    )


def _reader_view(reading: Reading | None) -> ReaderView:
    if reading is None or reading.error is not None:
        return "errors"
    return "void" if reading.void else "confirmed" if reading.agrees else "disagreed"


Measure = Callable[[AnswerRow], float]


def is_right(row: AnswerRow) -> bool:
    return row.status in RIGHT or row.unjudged


def is_proven(row: AnswerRow) -> bool:
    return row.status is CaseStatus.PROVEN


def is_undefended(row: AnswerRow) -> bool:
    return row.status is CaseStatus.UNDEFENDED


def is_wrong(row: AnswerRow) -> bool:
    return row.status is CaseStatus.WRONG


def abstains(row: AnswerRow) -> bool:
    return row.status is CaseStatus.ABSTAINED


def gives_verdict(row: AnswerRow) -> bool:
    return is_right(row) or is_wrong(row)


def points(penalty: float) -> Measure:
    """Return the measure whose mean is the score."""
    return lambda row: 1 if is_proven(row) else 0 - penalty if gives_verdict(row) else 0

"""Report on, compare and mark stored runs."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import get_args

from receipts.api.stored import named_runs, open_store
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError, ReceiptsError
from receipts.metrics.summary import RunMetrics
from receipts.render.report import Comparison, Report, report_on
from receipts.render.sentences import nothing_scored
from receipts.store.store import Label, Mark, marks_of, put_mark
from receipts.text.display import encodable


def load_report(
    runs: str | Sequence[str] = (),
    *,
    db: str | Path | None = None,
    summary_only: bool = False,
    baseline: str | None = None,
    cutoff: str | date | None = None,
    difference: float | None = None,
) -> Report:
    """Report on stored runs, without calling a model or changing the database.

    Args:
        runs: Run ids, model names or `latest`. By default, every run.
        db: The database. By default that of `receipts.toml`, or `receipts.db`.
        summary_only: Leave out every prompt, source, answer and single case.
        baseline: What skill is measured against: `commonest`, `reference` or a run. By default the
            corpus's reference forecast where it is the harder to beat, or else the commonest verdict.
        cutoff: The models' training cutoff, to split the results by whether they could have seen the outcome.
        difference: The difference in a rate, such as 0.1, for which to count the cases needed.

    Returns:
        The report, which prints as a short summary and converts to other formats.
    """
    check_difference(difference)
    try:
        since = None if cutoff is None else DateInterval.parse(cutoff)
    except ValueError as error:
        raise InputError(f"--cutoff: {error}") from error
    with open_store(db) as store:
        report = report_on(store, named_runs(store, runs), baseline, since, difference)
    if not any(run.n or run.pending for run in report.runs):
        refuse_empty(report.runs)
    return report.summary_only() if summary_only else report


def compare(
    *runs: str | Sequence[str],
    db: str | Path | None = None,
    summary_only: bool = False,
    baseline: str | None = None,
    difference: float | None = None,
) -> Comparison:
    """Compare every two of the runs, case by case. It takes the same arguments as `load_report`.

    Returns:
        The paired differences, as a − b in the order given, and what can be concluded from them.
    """
    check_difference(difference)
    names = [name for each in runs for name in ([each] if isinstance(each, str) else each)]
    with open_store(db) as store:
        if len(found := named_runs(store, names)) < 2:
            raise InputError(
                f"a comparison needs two different runs, and has only {found[0].id}. A model's name "
                "stands for its newest run; `receipts runs` lists the ids of all"
            )
        report = report_on(store, found, baseline, difference=difference)
    empty = [run for run in report.runs if not run.n]
    # A failed run that merely lies in the database does not stop the others being compared.
    if names or len(found) - len(empty) < 2:
        refuse_empty(empty)
    if not any(pair.n for pair in report.pairs):
        corpora = ", ".join(dict.fromkeys(run.corpus for run in found))
        raise InputError(f"these runs have no scored case in common (corpus: {corpora})")
    return Comparison(**dict((report.summary_only() if summary_only else report).comparison))


def check_difference(difference: float | None) -> None:
    """Raise InputError unless this is None, or a difference between two rates that could be detected."""
    if difference is not None and not 0.001 <= difference <= 1:
        raise InputError(f"--difference takes 0.001 to 1, such as 0.1 for ten points, not {difference:g}")


def mark(run: str, label: Label, reason: str, *, db: str | Path | None = None) -> tuple[Mark, ...]:
    """Mark a run as `contaminated` or `superseded`, or as `cleared` of both.

    The run stays, unranked, and is labelled wherever it appears. Every mark stays in the database's log.

    Args:
        run: A run id, a model name or `latest`.
        label: The mark.
        reason: Why. Reports show it.
        db: The database. By default that of `receipts.toml`, or `receipts.db`.

    Returns:
        The marks that are now in force.
    """
    if label not in get_args(Label):
        raise InputError(f"a mark is one of {', '.join(get_args(Label))}, not {label!r}")
    if not reason.strip():
        raise InputError("a mark needs a reason")
    with open_store(db) as store:
        found = store.runs.find(run)
        put_mark(store, found, label, encodable(reason.strip()))
        return marks_of(store, found)


def refuse_empty(runs: Sequence[RunMetrics]) -> None:
    """Raise ReceiptsError, saying why each has no metrics, if any runs are given."""
    if lines := [f"run {run.id} ({run.model}) has no metrics. {nothing_scored(run)}" for run in runs]:
        remedy = "The command that made a run resumes it, and `receipts show` gives an error's cause."
        raise ReceiptsError("\n".join([*lines, remedy]))

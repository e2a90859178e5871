"""Report on, compare and mark stored runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from receipts.api.stored import named_runs, open_store
from receipts.domain.errors import InputError, ReceiptsError
from receipts.metrics.pairs import compare_runs
from receipts.metrics.summary import RunSummary, summarise
from receipts.render.comparison import Comparison
from receipts.render.report import Report, report_on
from receipts.render.sentences import nothing_scored
from receipts.store.marks import Label, Mark, marks_of, put_mark
from receipts.text.display import encodable


def load_report(
    runs: str | Sequence[str] = (), *, db: str | Path | None = None, summary_only: bool = False
) -> Report:
    """The figures of stored runs, named by id, by model or as `latest`. By default every run.

    `summary_only` leaves out every prompt, source and answer.
    """
    with open_store(db) as store:
        report = report_on(store, named_runs(store, runs))
    if all(map(is_empty, report.runs)):
        raise empty_runs_error(report.runs)
    return report.summary_only() if summary_only else report


def compare(
    *runs: str | Sequence[str], db: str | Path | None = None, summary_only: bool = False
) -> Comparison:
    """Paired differences between every two of the runs, as a − b in the order given. By default every run."""
    names = [name for each in runs for name in ([each] if isinstance(each, str) else each)]
    with open_store(db) as store:
        records = [store.runs.record(run) for run in named_runs(store, names)]
        if len(records) < 2:
            raise InputError(
                f"a comparison needs two different runs, and has only {records[0].run.id}. A model's name "
                "stands for its newest run; `receipts runs` lists the ids of all"
            )
        summaries = [summarise(store, record) for record in records]
    if empty := [run for run in summaries if not run.n]:
        raise empty_runs_error(empty)
    comparison = compare_runs(records, summaries)
    if not any(pair.n for pair in comparison.pairs):
        corpora = ", ".join(dict.fromkeys(run.setup.corpus for run in summaries))
        raise InputError(f"these runs have no scored case in common (corpus: {corpora})")
    return comparison.summary_only() if summary_only else comparison


def mark(run: str, label: Label, reason: str, *, db: str | Path | None = None) -> tuple[Mark, ...]:
    """Mark a run as `contaminated` or `superseded`, or as `cleared` of both. Gives the marks now in force.

    The run stays, and is labelled wherever it appears. Every mark stays in the database's log.
    """
    if label not in get_args(Label):
        raise InputError(f"a mark is one of {', '.join(get_args(Label))}, not {label!r}")
    if not reason.strip():
        raise InputError("a mark needs a reason")
    with open_store(db) as store:
        found = store.runs.find(run)
        put_mark(store, found, label, encodable(reason.strip()))
        return marks_of(store, found)


def is_empty(run: RunSummary) -> bool:
    """A forecast that waits for its outcomes is not empty."""
    return not (run.n or run.pending)


def empty_runs_error(runs: Sequence[RunSummary]) -> ReceiptsError:
    lines = [f"run {run.id} ({run.model}) has no figures. {nothing_scored(run)}" for run in runs]
    remedy = "The command that made a run resumes it, and `receipts show` gives an error's cause."
    return ReceiptsError("\n".join([*lines, remedy]))

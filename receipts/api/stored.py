"""Work with stored runs: list, show, report on, compare, mark, export and seal them."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

from receipts.api.options import Options, load_settings
from receipts.domain.base import Record
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Run
from receipts.files.output import write_output
from receipts.grading.grader import is_provisional
from receipts.metrics.summary import RunMetrics
from receipts.render.answer import CaseDetail, quote_page
from receipts.render.report import Comparison, Report, report_on
from receipts.render.sentences import nothing_scored
from receipts.render.summary import case_signs
from receipts.runner.exported import Export, exported_run
from receipts.runner.seal import PrimaryMetric, Seal, amend_plan, latest_seal
from receipts.store import Store
from receipts.store.store import Label, Mark, marks_of, put_mark
from receipts.text.display import counted, encodable


class RunListing(Record):
    """A stored run, with how many of its planned answers are graded."""

    id: str
    model: str
    corpus: str
    created_at: str
    graded: int
    errors: int
    planned: int
    marks: tuple[Mark, ...]
    setup: Run


def open_store(db: str | Path | None) -> Store:
    """Open the database named, or that of `receipts.toml`, or `receipts.db`."""
    return Store(db or load_settings(Options()).db)


def named_runs(store: Store, names: str | Sequence[str]) -> list[Run]:
    """Return the runs with these names, each once. With no names, return every run."""
    names = [names] if isinstance(names, str) else names
    found = [store.runs.find(name) for name in names] or store.runs.all()
    if not found:
        raise ReceiptsError(f"{store.connection.path} holds no runs yet; make one with `receipts run`")
    return list({run.id: run for run in found}.values())


def runs(*, db: str | Path | None = None) -> list[RunListing]:
    """Return the stored runs, oldest first."""
    listings = []
    with open_store(db) as store:
        for run in store.runs.all():
            statuses, marks = Counter(store.runs.statuses(run)), marks_of(store, run)
            counts = {"graded": statuses.total(), "errors": statuses[CaseStatus.ERROR]}
            listings.append(RunListing(**dict(run), **counts, marks=marks, setup=run))
    return listings


def show(
    run: str, case: str, *, repeat: int = 0, prompt: bool = False, db: str | Path | None = None
) -> CaseDetail:
    """Return one stored answer with its grade, calls and sources.

    `run` is an id, a model's name or `latest`, and `case` is a case's id in any capitals. With `prompt`, the
    printed form ends with the exact prompt and the raw reply.
    """
    with open_store(db) as store:
        found = store.runs.find(run)
        slot = (_case_id(store, found, case), repeat)
        attempt, context = store.runs.attempt(found, slot)
        corpus, grade = store.documents.corpus(found.grader.corpus_hash), store.runs.grade(found, slot)
        sources = (*context.shown, *store.runs.cited(found, slot))
        by_id = {source.id: source for source in sources}
        claims = grade.claims if grade else ()
        return CaseDetail(
            run=found.id,
            model=found.model,
            marks=marks_of(store, found),
            case=corpus.cases_by_id[attempt.case],
            attempt=attempt,
            grade=grade,
            calls=tuple(filter(None, map(store.calls.get, attempt.calls))),
            sources=sources,
            pages=tuple(quote_page(claim, corpus, by_id.get(claim.source_id or "")) for claim in claims),
            signs=tuple(case_signs(store, found).get(attempt.case, ())),
            provisional=is_provisional(found.grader),
            with_prompt=prompt,
        )


def _case_id(store: Store, run: Run, name: str) -> str:
    """Return the id of the run's case that has this name, whatever its capitals."""
    ids = sorted({case for case, _ in store.runs.slots(run)})
    matches = [name] if name in ids else [each for each in ids if each.casefold() == name.casefold()]
    if len(matches) == 1:
        return matches[0]
    near = matches or [each for each in ids if get_close_matches(name.casefold(), [each.casefold()])]
    hint = f"; did you mean {' or '.join(near[:3])}?" if near else ""
    others = [
        f"{other.id} ({other.model})"
        for other in store.runs.all()
        if not matches and any(case.casefold() == name.casefold() for case, _ in store.runs.slots(other))
    ]
    hint = f"; these runs have one: {', '.join(others)}" if others else hint
    raise InputError(f"run {run.id} has no answer to case {name!r}{hint}")


def export(
    runs: str | Sequence[str] = (),
    *,
    out: str | Path,
    labels: Sequence[str] = (),
    db: str | Path | None = None,
) -> Path:
    """Write runs to one file that anyone with the same corpus can give to `grade`, and return its path.

    The file holds the answers, the rulings, the settings and the corpus's digest. It holds no source text
    beyond the answers' quotes, no transcript, and no key or server's address.

    Args:
        runs: Ids, models or `latest`. By default, every run.
        out: The file to write, as JSON.
        labels: A name for each run in the file, in place of its model's.
        db: The database.
    """
    labels = [labels] if isinstance(labels, str) else labels
    with open_store(db) as store:
        chosen = named_runs(store, runs)
        if labels and len(labels) != len(chosen):
            raise InputError(f"give one --label for each of the {counted(len(chosen), 'run')}, or none")
        if len({run.grader.corpus_hash for run in chosen}) > 1:
            raise InputError("these runs are on different corpora; export those of each corpus separately")
        names = labels or [run.model for run in chosen]
        exported = Export(
            receipts_export=1,
            corpus=chosen[0].corpus,
            corpus_digest=chosen[0].grader.corpus_hash,
            runs=tuple(exported_run(store, run, name) for run, name in zip(chosen, names, strict=True)),
        )
    return write_output(out, exported.lines())


def seal(
    run: str = "latest",
    *,
    metric: PrimaryMetric | None = None,
    against: str | None = None,
    analysis_date: str | None = None,
    db: str | Path | None = None,
) -> Seal:
    """Return a run's seal (its digest, plan and document), after checking it against the stored answers.

    Giving `metric`, `against` or `analysis_date` first seals the answers again, with that plan and the run's
    present grading settings. This is refused once the run has an outcome.

    Args:
        run: An id, a model or `latest`.
        metric: The primary metric: score, skill, proven, right or gap.
        against: The other run of the primary comparison.
        analysis_date: The date before which a report is an interim analysis.
        db: The database.
    """
    if metric not in (None, *get_args(PrimaryMetric)):
        raise InputError(f"the primary metric is one of {', '.join(get_args(PrimaryMetric))}, not {metric!r}")
    try:
        date = None if analysis_date is None else DateInterval.parse(analysis_date)
    except ValueError as error:
        raise InputError(f"the analysis date: {error}") from error
    with open_store(db) as store:
        found, other = store.runs.find(run), against and store.runs.find(against).id
        if other == found.id:
            raise InputError(f"the primary comparison needs a run other than {found.id}")
        given = {"metric": metric, "against": other, "analysis_date": date}
        if (changes := {name: value for name, value in given.items() if value}) and latest_seal(store, found):
            amend_plan(store, found, changes)
        if sealed := latest_seal(store, found):
            return sealed
        raise InputError(f"run {found.id} has no seal: it answers no case that was unresolved")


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

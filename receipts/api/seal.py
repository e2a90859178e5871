"""Check the seal on a run's answers to unresolved cases, and set its analysis plan."""

from pathlib import Path
from typing import get_args

from receipts.api.stored import open_store
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError
from receipts.runner.seal import PrimaryMetric, Seal, amend_plan, latest_seal


def seal(
    run: str = "latest",
    *,
    metric: PrimaryMetric | None = None,
    against: str | None = None,
    analysis_date: str | None = None,
    db: str | Path | None = None,
) -> Seal:
    """Return a run's seal, after checking it against the stored answers.

    Giving `metric`, `against` or `analysis_date` first seals the answers again, with that plan and the run's
    present grading settings. This is refused once the run has an outcome.

    Args:
        run: An id, a model or `latest`.
        metric: The primary metric: score, skill, proven, right or gap.
        against: The other run of the primary comparison.
        analysis_date: The date before which a report is an interim analysis.
        db: The database.

    Returns:
        The digest, the plan and the document that was hashed.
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
        if any(given.values()) and latest_seal(store, found):
            amend_plan(store, found, {name: value for name, value in given.items() if value})
        if sealed := latest_seal(store, found):
            return sealed
        raise InputError(f"run {found.id} has no seal: it answers no case that was unresolved")

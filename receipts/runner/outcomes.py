"""Bring later outcomes to a stored run, without touching what it was asked."""

from collections.abc import Collection

from receipts.domain.call import now
from receipts.domain.corpus import Case, Corpus
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError


class FutureOutcomeError(InputError):
    """An outcome is dated after today, which would pass for proof that it came after the answer."""


def with_outcomes(stored: Corpus, newer: Corpus, case_ids: Collection[str]) -> Corpus:
    """Return the stored corpus with these cases' outcomes and exclusions taken from `newer`."""
    known = {name: newer.cases_by_id[name] for name in sorted(newer.cases_by_id.keys() & case_ids)}
    if not known:
        raise InputError(f"the corpus {newer.info.name} has none of this run's cases")
    today = DateInterval.parse(now()[:10])
    dates = {name: case.outcome.date for name, case in known.items() if case.outcome}
    if future := [f"{name} ({date})" for name, date in dates.items() if today.is_before(date)]:
        raise FutureOutcomeError(
            f"outcomes are dated in the future (today is {today} in UTC): {', '.join(future[:10])}"
            f"{' and more' if len(future) > 10 else ''}. Correct each date, or leave the outcome null."
        )
    cases = tuple(_updated(case, known.get(case.id, case)) for case in stored.cases)
    later = {key: newer.sources[key] for case in known.values() for key in case.later_source_ids}
    hosts = {} if newer.info.allowed_hosts is None else {"allowed_hosts": newer.info.allowed_hosts}
    return Corpus(stored.info.model_copy(update=hosts), cases, {**stored.sources, **later})


def _updated(old: Case, new: Case) -> Case:
    for name in ("question", "options", "decision_date"):
        if getattr(old, name) != getattr(new, name):
            raise InputError(
                f"the {name} of case {old.id!r} has changed since it was asked, "
                "so its new outcome cannot grade the old answer"
            )
    return old.model_copy(
        update={name: getattr(new, name) for name in ("outcome", "late_sources", "excluded")}
    )

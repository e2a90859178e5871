"""Bring later outcomes to a stored run, without touching what it was asked."""

from collections.abc import Collection

from receipts.domain.call import now
from receipts.domain.corpus import Case, Corpus
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError

_ASKED = ("question", "options", "decision_date")
_LEARNED_LATER = ("outcome", "late_sources", "excluded")


class FutureOutcomeError(InputError):
    """An outcome is dated after today, which would pass for proof that it came after the answer."""


def with_outcomes(stored: Corpus, newer: Corpus, case_ids: Collection[str]) -> Corpus:
    """Return the stored corpus with these cases' outcomes and exclusions taken from `newer`."""
    known = newer.cases_by_id.keys() & case_ids
    if not known:
        raise InputError(f"the corpus {newer.info.name} has none of this run's cases")
    _refuse_future([newer.cases_by_id[case] for case in sorted(known)])
    cases = tuple(
        _updated(case, newer.cases_by_id[case.id]) if case.id in known else case for case in stored.cases
    )
    later = {key: newer.sources[key] for case in known for key in newer.cases_by_id[case].later_source_ids}
    info = stored.info
    if newer.info.allowed_hosts is not None:
        info = info.model_copy(update={"allowed_hosts": newer.info.allowed_hosts})
    return Corpus(info, cases, {**stored.sources, **later})


def _refuse_future(cases: Collection[Case]) -> None:
    today = DateInterval.parse(now()[:10])
    future = [
        f"{case.id} ({case.outcome.date})"
        for case in cases
        if case.outcome and today.is_before(case.outcome.date)
    ]
    if future:
        raise FutureOutcomeError(
            f"outcomes are dated in the future (today is {today} in UTC): {', '.join(future[:10])}"
            f"{' and more' if len(future) > 10 else ''}. Correct each date, or leave the outcome null."
        )


def _updated(old: Case, new: Case) -> Case:
    if changed := [name for name in _ASKED if getattr(old, name) != getattr(new, name)]:
        raise InputError(
            f"the {changed[0]} of case {old.id!r} has changed since it was asked, "
            "so its new outcome cannot grade the old answer"
        )
    return old.model_copy(update={name: getattr(new, name) for name in _LEARNED_LATER})

"""Bring later outcomes to a stored run, without touching what it was asked."""

from collections.abc import Collection

from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError

_ASKED = ("question", "options", "decision_date")
_LEARNED_LATER = ("outcome", "late_sources", "excluded")


def with_outcomes(stored: Corpus, newer: Corpus, case_ids: Collection[str]) -> Corpus:
    """The stored corpus, with what `newer` knows of how these cases ended. Other cases stay as they were."""
    known = newer.cases_by_id.keys() & case_ids
    if not known:
        raise InputError(f"the corpus {newer.info.name} has none of this run's cases")
    cases = tuple(
        _updated(case, newer.cases_by_id[case.id]) if case.id in known else case for case in stored.cases
    )
    later = {key: newer.sources[key] for case in known for key in newer.cases_by_id[case].later_source_ids}
    info = stored.info
    if newer.info.allowed_hosts is not None:
        info = info.model_copy(update={"allowed_hosts": newer.info.allowed_hosts})
    return Corpus(info, cases, {**stored.sources, **later})


def _updated(old: Case, new: Case) -> Case:
    if changed := [name for name in _ASKED if getattr(old, name) != getattr(new, name)]:
        raise InputError(
            f"the {changed[0]} of case {old.id!r} has changed since it was asked, "
            "so its new outcome cannot grade the old answer"
        )
    return old.model_copy(update={name: getattr(new, name) for name in _LEARNED_LATER})

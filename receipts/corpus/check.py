"""The rules that a case must keep before any model sees it."""

from collections import Counter
from collections.abc import Iterator, Mapping

from receipts.corpus.records import Problem
from receipts.domain.answer import NEITHER, NOT_YET_KNOWABLE, choice_key
from receipts.domain.case import Case
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.source import Source

Sources = Mapping[str, Source | None]
"""By id. None stands for a source whose own line is faulty, which is reported there."""


def case_problems(case: Case, sources: Sources, levers: Mapping[str, str]) -> Iterator[Problem]:
    """Yield each rule that a case breaks, as a field and a message."""
    yield from _options(case)
    yield from reference_problems(case, sources)
    yield from _source_dates(case, sources)
    yield from _outcome(case, levers)


def _options(case: Case) -> Iterator[Problem]:
    keys = [choice_key(option) for option in case.options]
    if len(keys) < 2:
        yield "options", "a case needs at least two options"
    if len(set(keys)) < len(keys):
        yield "options", "two options are the same, apart from case and spacing"
    for reserved in (NOT_YET_KNOWABLE, NEITHER):
        if reserved in keys:
            yield "options", f"{reserved!r} has its own meaning in answers and cannot be an option"


def reference_problems(case: Case, sources: Sources) -> Iterator[Problem]:
    outcome_sources = case.outcome.sources if case.outcome else ()
    lists = {"evidence": case.evidence, "late_sources": case.late_sources, "outcome.sources": outcome_sources}
    for field, ids in lists.items():
        if len(set(ids)) == len(ids) and all(source_id in sources for source_id in ids):
            continue
        for source_id, count in Counter(ids).items():
            if source_id not in sources:
                yield field, f"{source_id!r} is not in sources.jsonl"
            if count > 1:
                yield field, f"{source_id!r} is listed {count} times"


def _source_dates(case: Case, sources: Sources) -> Iterator[Problem]:
    decision = case.decision_date
    for source in filter(None, map(sources.get, case.evidence)):
        if timing(source.published, decision) is not Timing.BEFORE:
            dated = f"is dated {source.published}" if source.published else "has no date"
            yield "evidence", f"{source.id!r} {dated}, so it is not provably before the decision ({decision})"
    for source in filter(None, map(sources.get, case.later_source_ids)):
        if timing(source.published, decision) is Timing.BEFORE:
            field = "late_sources" if source.id in case.late_sources else "outcome.sources"
            yield field, f"{source.id!r} is dated {source.published}, before the decision ({decision})"


def _outcome(case: Case, levers: Mapping[str, str]) -> Iterator[Problem]:
    outcome = case.outcome
    if outcome is None:
        return
    if outcome.verdict not in case.options:
        yield "outcome.verdict", f"{outcome.verdict!r} is not one of the options ({', '.join(case.options)})"
    if not case.decision_date.is_before(outcome.date):
        yield "outcome.date", f"{outcome.date} is not provably after the decision ({case.decision_date})"
    if isinstance(outcome.public, DateInterval) and outcome.public.is_before(outcome.date):
        yield "outcome.public", f"{outcome.public} is before the outcome itself ({outcome.date})"
    if outcome.mechanism and levers:
        for lever in outcome.mechanism.levers:
            if lever not in levers:
                yield "outcome.mechanism.levers", f"{lever!r} is not among the levers in corpus.toml"

"""Find what is wrong with a case, and what would weaken a result on a corpus."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from receipts.domain.answer import NEITHER, NOT_YET_KNOWABLE, choice_key
from receipts.domain.corpus import Case, Corpus, Source, group_of
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.text.display import counted, printable

UNCONFIRMED = "not confirmed"
"""Ends the `date_basis` of a date that was proposed from a file, until a person confirms it."""

Problem = tuple[str, str]
"""A field and what is wrong with it."""
Sources = Mapping[str, Source | None]
"""By id. None stands for a source whose own line is faulty, which is reported there."""


def case_problems(case: Case, sources: Sources, levers: Mapping[str, str]) -> Iterator[Problem]:
    """Yield each rule that a case breaks, as a field and a message."""
    keys = [choice_key(option) for option in case.options]
    if len(keys) < 2:
        yield "options", "a case needs at least two options"
    if len(set(keys)) < len(keys):
        yield "options", "two options are the same, apart from case and spacing"
    for reserved in (NOT_YET_KNOWABLE, NEITHER):
        if reserved in keys:
            yield "options", f"{reserved!r} has its own meaning in answers and cannot be an option"
    yield from reference_problems(case, sources)
    decision = case.decision_date
    for source in filter(None, map(sources.get, case.evidence)):
        if timing(source.published, decision) is not Timing.BEFORE:
            dated = f"is dated {source.published}" if source.published else "has no date"
            yield "evidence", f"{source.id!r} {dated}, so it is not provably before the decision ({decision})"
    for source in filter(None, map(sources.get, case.later_source_ids)):
        if timing(source.published, decision) is Timing.BEFORE:
            field = "late_sources" if source.id in case.late_sources else "outcome.sources"
            yield field, f"{source.id!r} is dated {source.published}, before the decision ({decision})"
    if (outcome := case.outcome) is None:
        return
    if outcome.verdict not in case.options:
        yield "outcome.verdict", f"{outcome.verdict!r} is not one of the options ({', '.join(case.options)})"
    if not decision.is_before(outcome.date):
        yield "outcome.date", f"{outcome.date} is not provably after the decision ({decision})"
    if isinstance(outcome.public, DateInterval) and outcome.public.is_before(outcome.date):
        yield "outcome.public", f"{outcome.public} is before the outcome itself ({outcome.date})"
    for lever in outcome.mechanism.levers if outcome.mechanism and levers else ():
        if lever not in levers:
            yield "outcome.mechanism.levers", f"{lever!r} is not among the levers in corpus.toml"


def reference_problems(case: Case, sources: Sources) -> Iterator[Problem]:
    """Yield each source that a case lists twice, or that does not exist."""
    outcome_sources = case.outcome.sources if case.outcome else ()
    lists = {"evidence": case.evidence, "late_sources": case.late_sources, "outcome.sources": outcome_sources}
    for field, ids in lists.items():
        for source_id, count in Counter(ids).items():
            if source_id not in sources:
                yield field, f"{source_id!r} is not in sources.jsonl"
            if count > 1:
                yield field, f"{source_id!r} is listed {count} times"


@dataclass(frozen=True)
class CorpusSummary:
    """The counts of a corpus, and warnings about it."""

    name: str
    cases: int
    sources: int
    verdicts: dict[str, int]
    """Of the resolved cases that are not excluded."""
    unresolved: int
    excluded: int
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"warnings": list(self.warnings)}

    def __str__(self) -> str:
        kinds = [*self.verdicts.items(), ("unresolved", self.unresolved), ("excluded", self.excluded)]
        shares = ", ".join(f"{kind}: {count:,}" for kind, count in kinds if count)
        cases = counted(self.cases, "case") + (f" ({shares})" if shares else "")
        head = f"{self.name}: {cases}, {counted(self.sources, 'source')}."
        return printable("\n".join([head, *(f"Warning: {warning}" for warning in self.warnings)]))


def summarise(corpus: Corpus) -> CorpusSummary:
    """Return the counts of a corpus, and warnings about it."""
    asked = [case for case in corpus.cases if not case.excluded]
    verdicts = dict(Counter(case.outcome.verdict for case in asked if case.outcome).most_common())
    cases, sources = len(corpus.cases), len(corpus.sources)
    unresolved, excluded = len(asked) - sum(verdicts.values()), cases - len(asked)
    warnings = tuple(_warnings(corpus, asked, verdicts)) if cases else ()
    return CorpusSummary(corpus.info.name, cases, sources, verdicts, unresolved, excluded, warnings)


def some_of(names: Sequence[str]) -> str:
    """List the first five names, and count the rest."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _named(names: Sequence[str], noun: str) -> str:
    return f"{counted(len(names), noun)} ({some_of(names)})"


def _warnings(corpus: Corpus, asked: Sequence[Case], verdicts: Mapping[str, int]) -> Iterator[str]:
    if bare := [case.id for case in asked if not case.evidence]:
        effect = "no answer there can be proven except with --evidence memory or search"
        yield f"no evidence in {_named(bare, 'case')}, so {effect}."
    used = {source for case in corpus.cases for source in (*case.evidence, *case.later_source_ids)}
    if idle := [source for source in corpus.sources if source not in used]:
        yield f"no case lists {_named(idle, 'source')}; only a search can show them."
    if undated := [source.id for source in corpus.sources.values() if source.published is None]:
        yield f"no date on {_named(undated, 'source')}, so never evidence."
    if proposed := [one.id for one in corpus.sources.values() if UNCONFIRMED in (one.date_basis or "")]:
        remedy = "check each in the manifest, set `confirmed` to yes, and import again"
        yield f"nobody has confirmed the date of {_named(proposed, 'source')}; {remedy}."
    numeric = [case for case in asked if re.fullmatch(r"-?[\d.]+%?", str(getattr(case, "reference", "")))]
    if numeric and (lacking := [case.id for case in asked if case.reference_forecast is None]):
        yield f"`reference` is not a number from 0 to 1 in {_named(lacking, 'case')}."
    if len(verdicts) == 1 and sum(verdicts.values()) > 1:
        yield f"every verdict is {next(iter(verdicts))!r}, so a model that always says so is always right."
    groups = {case.question.casefold(): group_of(case) for case in reversed(corpus.cases)}
    if twins := [case.id for case in corpus.cases if groups[case.question.casefold()] != group_of(case)]:
        remedy = "give such cases one `group`, or the intervals will be too narrow"
        yield f"the same question is asked again in {_named(twins, 'case')}; {remedy}."

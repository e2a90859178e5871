"""Grade one answer: check its citations by code, put the rest to a judge, and combine the rulings."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

from receipts.domain.answer import Answer, Claim
from receipts.domain.base import digest_of
from receipts.domain.corpus import Case, CaseContext, Source, label
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import CaseStatus, ClaimGrade, ClaimStatus, Grade, ProseGrade, ProseStatus
from receipts.domain.run import Attempt, GraderInfo
from receipts.grading import judges
from receipts.grading.defence import copies_quote, settle
from receipts.grading.judges import Check, Judge, JudgeClient, Judgement, Receipt, Ruling, Submission
from receipts.grading.model_judge import ask_reader, same_mechanism
from receipts.grading.overrides import Overrides
from receipts.prompting.prompts import SourceView
from receipts.text.quotes import find_quote
from receipts.text.words import Span

RULES_VERSION = 2
"""Raise it with any change that could alter a grade: runs graded under different rules are not compared."""

_WHOLE_CASE = "whole-"


class Library(Protocol):
    """Looks up the sources that an answer cites."""

    async def find(self, citation: str, case: Case) -> Source | None:
        """Return a source that was not shown, or None. Raise UnavailableError if a service failed."""


class _Citation(NamedTuple):
    """A claim with its source and the place of its quote, or with the first check that it fails."""

    claim: Claim
    source: Source | None = None
    spans: tuple[Span, ...] = ()
    fault: Ruling | None = None


@dataclass(frozen=True)
class Graded:
    """A grade, with the sources that the answer cites beyond those shown."""

    grade: Grade
    cited: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Grader:
    """Applies all the rules to an answer."""

    judge: Judge
    library: Library
    min_claims: int = 2
    from_memory: bool = False
    reader: JudgeClient | None = None
    whole_case: bool = False
    """Whether the judge rules on the case as a whole. If so, it is given nothing from after the decision."""
    checks: Sequence[Check] = ()
    mechanism_judge: JudgeClient | None = None
    """The model that compares the stated mechanism with the recorded one, in a call of its own."""

    @property
    def version(self) -> str:
        """The versions of the rules, the judge, the reader and the checks, joined by slashes."""
        parts = [f"rules-{RULES_VERSION}", (_WHOLE_CASE if self.whole_case else "") + self.judge.version]
        if self.reader:
            parts.append(self.reader.version)
        if self.checks:
            parts.append(f"checks-{digest_of([(each.name, str(each.version)) for each in self.checks])[:12]}")
        return "/".join(parts)

    async def grade(
        self, attempt: Attempt, context: CaseContext, case: Case, overrides: Overrides | None = None
    ) -> Graded:
        """Grade an attempt. `context` is what the model saw, and `case` gives the outcome."""
        answer, asked, overrides = attempt.answer, context.case, overrides or Overrides()
        combine = partial(settle, attempt, asked=asked, case=case, min_claims=self.min_claims)
        if answer is None:
            return Graded(combine((), None))
        traces = (self._trace(claim, context) for claim in answer.claims)
        # Citations from memory wait together, so that a service gets them in one request.
        citations = await asyncio.gather(*traces) if self.from_memory else [await each for each in traces]
        submission = _submission(answer, citations, context)
        blind = _without_outcome(submission) if self.whole_case or self.checks else submission
        judgement = self.judge.judge(blind if self.whole_case else submission)
        judgement = judgement if isinstance(judgement, Judgement) else await judgement
        rulings = iter(judgement.claims)
        claims = [_claim_grade(each, each.fault or next(rulings), answer) for each in citations]
        claims = overrides.claims(attempt, claims)
        prose = overrides.prose(attempt, _prose_grade(judgement, answer, citations))
        checks = [] if answer.abstains else [await judges.run_check(check, blind) for check in self.checks]
        grade = combine(claims, prose, checks=checks)
        extras = await self._compare_mechanisms(answer, asked, case)
        if self.reader and grade.status is CaseStatus.PROVEN:
            quotes = _quotes_that_held(citations, claims)
            extras["reading"] = await ask_reader(self.reader, context, quotes, answer.verdict)
        return Graded(grade.model_copy(update=extras), _unshown(citations, context))

    async def _trace(self, claim: Claim, context: CaseContext) -> _Citation:
        """Check a claim's source, date and quote, in that order."""
        source = shown = _shown_source(claim, context)
        try:
            if not shown and claim.source.strip():
                source = await self.library.find(claim.source, context.case)
        except UnavailableError as error:
            return _Citation(claim, fault=Ruling(ClaimStatus.UNCHECKED, str(error)))
        if source is None:
            labels = f"; the labels shown were S1 to S{len(context.shown)}" if context.shown else ""
            reason = f"no source {claim.source[:200]!r} was found{labels}"
            reason = reason if claim.source.strip() else "the claim cites no source"
            return _Citation(claim, fault=Ruling(ClaimStatus.UNKNOWN_SOURCE, reason))
        if fault := _date_fault(source, context.case):
            return _Citation(claim, source, fault=fault)
        if not shown and not self.from_memory:
            reason = "the source exists, but the model was never shown it"
            return _Citation(claim, source, fault=Ruling(ClaimStatus.UNKNOWN_SOURCE, reason))
        match = find_quote(claim.quote, source.text)
        excused = self.from_memory and (not claim.quote.strip() or source.text_kind == "digest")
        if match.problem and not excused and find_quote(claim.quote, source.title).problem:
            return _Citation(claim, source, fault=Ruling(ClaimStatus.MISQUOTED, match.problem))
        return _Citation(claim, source, match.spans)

    async def _compare_mechanisms(self, answer: Answer, asked: Case, case: Case) -> dict[str, object]:
        """Return the fields of a grade that say whether the stated mechanism is the recorded one."""
        # Where names were masked, the stated summary uses placeholders, and so must the recorded one.
        outcome = asked.outcome if asked.outcome and asked.entities != case.entities else case.outcome
        recorded = outcome.mechanism.summary if outcome and outcome.mechanism else ""
        stated, judge = answer.prose.get("mechanism"), self.mechanism_judge
        if not judge or not stated or not recorded.strip():
            return {}
        try:
            return {"summary_matches": await same_mechanism(judge, asked.question, stated, recorded)}
        except UnavailableError as error:
            return {"summary_error": str(error)}


def judge_version(info: GraderInfo) -> str:
    """Return the judge's part of `Grader.version`."""
    return info.version.partition("/")[2].partition("/")[0]


def is_provisional(info: GraderInfo) -> bool:
    """Return whether these grades only screen the citations, because no judge ruled on the whole case."""
    return not judge_version(info).startswith(_WHOLE_CASE)


def has_checks(info: GraderInfo) -> bool:
    """Return whether these grades include checks of the user's own."""
    return info.version.rpartition("/")[2].startswith("checks-")


def _shown_source(claim: Claim, context: CaseContext) -> Source | None:
    """Return the shown source that a claim cites. Of several: a late one, or else one that has the quote."""
    cited = context.cited(claim.source)
    if len(cited) > 1:
        late = [source for source in cited if _date_fault(source, context.case)]
        cited = late or [source for source in cited if find_quote(claim.quote, source.text).spans] or cited
    return next(iter(cited), None)


def _date_fault(source: Source, case: Case) -> Ruling | None:
    stands = timing(source.published, case.decision_date)
    if stands is Timing.BEFORE:
        return None
    dated = f"is dated {source.published}" if source.published else "has no known date"
    basis = f" ({source.date_basis})" if source.date_basis else ""
    relation = "not before" if stands is Timing.TOO_LATE else "so not provably before"
    reason = f"the source {dated}{basis}, {relation} the decision of {case.decision_date}"
    return Ruling(ClaimStatus(stands), reason)


def _submission(answer: Answer, citations: Sequence[_Citation], context: CaseContext) -> Submission:
    """Gather what is left to judge: the claims that code has passed, each citing its source by label."""
    case, claims, receipts = context.case, [], []
    usable = [each for each in citations if not each.fault or each.fault.status is ClaimStatus.MISQUOTED]
    sources = (*context.shown, *_unshown(usable, context))
    labels = {source.id: label(place) for place, source in enumerate(sources)}
    for claim, source, spans, fault in citations:
        if source and not fault:
            # A recalled quote that was not found is only the model's word, so no judge may rest on it.
            quote = claim.quote.strip() if spans or not find_quote(claim.quote, source.title).problem else ""
            claims.append(claim.model_copy(update={"source": labels[source.id]}))
            receipts.append(Receipt(claim.text, quote, source, spans, case.question))
    early = tuple(SourceView.of(each, at) for at, each in enumerate(sources) if not _date_fault(each, case))
    answer = answer.model_copy(update={"claims": tuple(claims), "case": None, "model": None})
    context = replace(context, shown=sources)
    return Submission(case.question, case.options, str(case.decision_date), early, answer, receipts, context)


def _without_outcome(submission: Submission) -> Submission:
    """Remove the outcome, the later sources and the case's side channels from what built-in judges read."""
    context = submission._context
    asked = {key: getattr(context.case, key) for key in ("question", "options", "decision_date", "entities")}
    early = tuple(source for source in context.shown if not _date_fault(source, context.case))
    context = replace(context, case=Case(id="withheld", **asked), shown=early, later=())
    return replace(submission, _context=context)


def _claim_grade(citation: _Citation, ruling: Ruling, answer: Answer) -> ClaimGrade:
    return ClaimGrade(
        status=ruling.status,
        reason=ruling.reason,
        source_id=citation.source.id if citation.source else None,
        spans=citation.spans,
        support=ruling.score,
        bearing=None if answer.abstains else ruling.bearing,
        words=ruling.words,
        doubts=ruling.doubts,
        copied=copies_quote(citation.claim),
    )


def _prose_grade(found: Judgement, answer: Answer, citations: Sequence[_Citation]) -> ProseGrade | None:
    if answer.abstains:
        return None
    for *_, fault in citations:
        if answer.prose and fault and fault.status is ClaimStatus.UNCHECKED:
            # The argument may rest on the very source that could not be fetched.
            return ProseGrade(status=ProseStatus.UNCHECKED, reason=fault.reason)
    return ProseGrade(status=found.finding, reason=found.reason, words=found.words, doubts=found.doubts)


def _quotes_that_held(citations: Sequence[_Citation], grades: Sequence[ClaimGrade]) -> list[str]:
    """Return the `ok` quotes in the sources' own words, so that the reader gets nothing the answer wrote."""
    return [
        " … ".join(source.text[start:end] for start, end in spans) or source.title
        for (_, source, spans, _), grade in zip(citations, grades, strict=True)
        if source and grade.status is ClaimStatus.OK
    ]


def _unshown(citations: Sequence[_Citation], context: CaseContext) -> tuple[Source, ...]:
    shown, cited = {source.id for source in context.shown}, (each.source for each in citations)
    return tuple({source.id: source for source in cited if source and source.id not in shown}.values())

"""Make the checks of a claim that need no judgement: its source, its date and its quote."""

from dataclasses import dataclass

from receipts.domain.answer import Claim
from receipts.domain.case import Case
from receipts.domain.context import CaseContext
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimStatus
from receipts.domain.source import Source
from receipts.grading.judges import Library, Receipt, Ruling
from receipts.text.quotes import find_quote
from receipts.text.sentences import Span


@dataclass(frozen=True)
class Citation:
    """A claim, traced to its source as far as it holds."""

    claim: Claim
    source: Source | None = None
    spans: tuple[Span, ...] = ()
    fault: Ruling | None = None
    """The first check that it fails."""

    @property
    def early_source(self) -> Source | None:
        """Return the source, if the answer may draw on it."""
        return self.source if self.fault is None or self.fault.status is ClaimStatus.MISQUOTED else None

    def receipt(self, case: Case) -> Receipt | None:
        """Return what a judge reads, or None if the claim has already failed."""
        if self.fault or self.source is None:
            return None
        # A recalled quote that was not found is only the model's word, so no judge may rest on it.
        quote = self.claim.quote.strip() if self.spans or _in_title(self.claim, self.source) else ""
        return Receipt(self.claim.text, quote, self.source, self.spans, case.question)


async def trace(claim: Claim, context: CaseContext, library: Library, *, from_memory: bool) -> Citation:
    """Check a claim's source, date and quote, in that order."""
    shown = _cited_source(claim, context)
    try:
        source = shown or (await library.find(claim.source, context.case) if claim.source.strip() else None)
    except UnavailableError as error:
        return Citation(claim, fault=Ruling(ClaimStatus.UNCHECKED, str(error)))
    if source is None:
        return Citation(claim, fault=_not_found(claim, context))
    if fault := _date_fault(source, context.case) or _unseen_fault(shown, from_memory):
        return Citation(claim, source, fault=fault)
    match = find_quote(claim.quote, source.text)
    excused = from_memory and (not claim.quote.strip() or source.text_kind == "digest")
    if match.problem and not excused and not _in_title(claim, source):
        return Citation(claim, source, fault=Ruling(ClaimStatus.MISQUOTED, match.problem))
    return Citation(claim, source, match.spans)


def _cited_source(claim: Claim, context: CaseContext) -> Source | None:
    """Return the shown source that a claim cites. Of several: a late one, or else one that has the quote."""
    cited = context.cited(claim.source)
    if len(cited) > 1:
        late = [source for source in cited if _date_fault(source, context.case)]
        cited = late or [source for source in cited if find_quote(claim.quote, source.text).spans] or cited
    return next(iter(cited), None)


def _not_found(claim: Claim, context: CaseContext) -> Ruling:
    if not claim.source.strip():
        return Ruling(ClaimStatus.UNKNOWN_SOURCE, "the claim cites no source")
    labels = f"; the labels shown were S1 to S{len(context.shown)}" if context.shown else ""
    return Ruling(ClaimStatus.UNKNOWN_SOURCE, f"no source {claim.source[:200]!r} was found{labels}")


def _date_fault(source: Source, case: Case) -> Ruling | None:
    stands = timing(source.published, case.decision_date)
    if stands is Timing.BEFORE:
        return None
    dated = f"is dated {source.published}" if source.published else "has no known date"
    basis = f" ({source.date_basis})" if source.date_basis else ""
    relation = "not before" if stands is Timing.TOO_LATE else "so not provably before"
    return Ruling(
        ClaimStatus(stands), f"the source {dated}{basis}, {relation} the decision of {case.decision_date}"
    )


def _unseen_fault(shown: Source | None, from_memory: bool) -> Ruling | None:
    if shown or from_memory:
        return None
    return Ruling(ClaimStatus.UNKNOWN_SOURCE, "the source exists, but the model was never shown it")


def _in_title(claim: Claim, source: Source) -> bool:
    return find_quote(claim.quote, source.title).problem is None

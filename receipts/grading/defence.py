"""Decide whether an answer is defended and what its status is, from rulings already made."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import ceil
from typing import NamedTuple

from receipts.domain.answer import Answer, Claim
from receipts.domain.corpus import Case
from receipts.domain.dates import DateInterval
from receipts.domain.grade import Bearing, CaseStatus, CheckGrade, ClaimGrade, ClaimStatus, Grade, ProseGrade
from receipts.domain.run import Attempt
from receipts.text.words import words

CASE_FINDINGS = ("uncited", "does_not_follow", "one_sided")
PROSE_KINDS = {"hindsight": "hindsight_in_argument"} | {each: each for each in ("ungrounded", *CASE_FINDINGS)}
"""The findings that fail a whole answer, each with its name in `Grade.fell_at`."""

_NOT_DATED = (ClaimStatus.UNKNOWN_SOURCE, ClaimStatus.TOO_LATE, ClaimStatus.UNDATED)


class Breach(NamedTuple):
    """One broken rule."""

    kind: str
    reason: str


class _Quote(NamedTuple):
    wording: str
    source: str
    spans: tuple[tuple[int, int], ...]
    unplaced: bool
    """It has no place in its source's text: it is the title, or was only recalled."""


def settle(
    attempt: Attempt,
    claims: Sequence[ClaimGrade],
    prose: ProseGrade | None,
    *,
    asked: Case,
    case: Case,
    min_claims: int,
    checks: Sequence[CheckGrade] = (),
) -> Grade:
    """Combine the rulings on an answer into its grade. `asked` is the case as it was, `case` as it is now."""
    breaches = list(_breaches(attempt, claims, prose, min_claims))
    breaches += [Breach("check", f"{each.name}: {each.reason}") for each in checks if each.passed is False]
    unchecked = [part.reason for part in (*claims, prose) if part and part.status == "unchecked"]
    unchecked += [each.reason for each in checks if each.passed is None]
    defended = False if breaches else None if unchecked else True
    reasons = [breach.reason for breach in breaches] or list(dict.fromkeys(unchecked))
    void = _void_reason(attempt, asked, case)
    dated = bool(claims) and all(map(_is_dated, claims))
    return Grade(
        status=_status(attempt, defended, case, is_void=bool(void)),
        defended=defended,
        claims=tuple(claims),
        prose=prose,
        checks=tuple(checks),
        reasons=(void, *reasons) if void else tuple(reasons),
        fell_at=breaches[0].kind if breaches else "unchecked" if unchecked else None,
        dated=dated,
        quoted=dated and all(claim.status is not ClaimStatus.MISQUOTED for claim in claims),
    )


def _breaches(
    attempt: Attempt, claims: Sequence[ClaimGrade], prose: ProseGrade | None, min_claims: int
) -> Iterator[Breach]:
    answer, failure = attempt.answer, attempt.failure
    if answer is None:
        yield Breach(failure.kind, failure.detail) if failure else Breach("empty", "no answer")
    elif answer.abstains:
        yield Breach("abstained", "the answer gives no verdict")
    else:
        breaches = claim_breaches(answer, claims, min_claims)
        if prose and prose.status == "unchecked" and any(each.status == "unchecked" for each in claims):
            # The ruling that is missing could give a claim a bearing for the verdict.
            breaches = [each for each in breaches if each.kind != "none_favours"]
        yield from breaches
        if prose and prose.status in PROSE_KINDS:
            yield Breach(PROSE_KINDS[prose.status], prose.reason)


def claim_breaches(answer: Answer, grades: Sequence[ClaimGrade], min_claims: int) -> list[Breach]:
    """Apply rules 1 and 2. An unchecked claim is taken to hold, so a breach stands whatever its ruling."""
    breaches, quotes, is_backed = [], [], False
    for number, (claim, grade) in enumerate(zip(answer.claims, grades, strict=True), 1):
        favours = grade.bearing is Bearing.FOR if grade.bearing else claim.favours == answer.verdict
        if grade.status in (ClaimStatus.OK, ClaimStatus.UNCHECKED):
            quotes.append(_quote_of(claim, grade))
            is_backed |= favours
        elif favours or grade.status is not ClaimStatus.UNSUPPORTED:
            breaches.append(Breach(grade.status, f"claim {number} is {grade.status}: {grade.reason}"))
    breaches.sort(key=lambda breach: list(ClaimStatus).index(ClaimStatus(breach.kind)))
    if (different := _count_different(quotes, min_claims)) < min_claims:
        reason = f"it needs {min_claims} sound claims with different quotes, and has {different}"
        breaches.append(Breach("too_few_claims", reason))
    elif not is_backed:
        breaches.append(Breach("none_favours", "no sound claim favours the verdict"))
    return breaches


def copies_quote(claim: Claim) -> bool:
    """Return whether a claim merely copies its quote: nine tenths of its words are one stretch of it."""
    said, quoted = words(claim.text), f" {' '.join(words(claim.quote))} "
    size = ceil(0.9 * len(said))
    stretches = (f" {' '.join(said[start : start + size])} " for start in range(len(said) - size + 1))
    # Every such stretch holds the claim's middle, so one search rules out most claims.
    return bool(said) and " ".join(said[-size:size]) in quoted and any(each in quoted for each in stretches)


def _quote_of(claim: Claim, grade: ClaimGrade) -> _Quote:
    unplaced = bool(grade.source_id) and not grade.spans and grade.overruled is not ClaimStatus.MISQUOTED
    return _Quote(f" {' '.join(words(claim.quote))} ", grade.source_id or claim.source, grade.spans, unplaced)


def _count_different(quotes: Sequence[_Quote], enough: int) -> int:
    """Count different quotes, up to `enough`. It takes the best choice, so one more never lowers it."""

    @cache
    def count(shortest_first: tuple[_Quote, ...], wanted: int) -> int:
        best = 0
        for at, first in enumerate(shortest_first):
            if best >= min(wanted, len(shortest_first) - at):
                break
            rest = tuple(other for other in shortest_first[at + 1 :] if not _same_quote(other, first))
            best = max(best, 1 + count(rest, wanted - 1))
        return best

    return count(tuple(sorted(quotes, key=lambda quote: len(quote.wording))), enough)


def _same_quote(longer: _Quote, shorter: _Quote) -> bool:
    """Return whether two quotes count as one: a trimmed quote, or the same words in another source."""
    same_source = longer.source == shorter.source
    if not shorter.wording.strip():
        return same_source
    if shorter.wording in longer.wording or (same_source and longer.unplaced and shorter.unplaced):
        return True
    shared = sum(max(0, min(b, d) - max(a, c)) for a, b in longer.spans for c, d in shorter.spans)
    return same_source and 2 * shared > sum(end - start for start, end in shorter.spans)


def _is_dated(claim: ClaimGrade) -> bool:
    never_found = claim.status is ClaimStatus.UNCHECKED and claim.source_id is None
    return claim.status not in _NOT_DATED and not never_found


def _status(attempt: Attempt, defended: bool | None, case: Case, *, is_void: bool) -> CaseStatus:
    answer = attempt.answer
    if attempt.failure and attempt.failure.is_error:
        return CaseStatus.ERROR
    if is_void:
        return CaseStatus.VOID
    if case.outcome is None:
        return CaseStatus.PENDING
    if answer is None:
        return CaseStatus.NO_ANSWER
    if answer.abstains:
        return CaseStatus.ABSTAINED
    if answer.verdict != case.outcome.verdict:
        return CaseStatus.WRONG
    return {True: CaseStatus.PROVEN, False: CaseStatus.UNDEFENDED, None: CaseStatus.ERROR}[defended]


def _void_reason(attempt: Attempt, asked: Case, case: Case) -> str | None:
    """Return why an answer that was given counts in no rate, or None if it counts."""
    if case.excluded:
        return f"the case is excluded: {case.excluded}"
    public = case.outcome.public_date if case.outcome and asked.outcome is None else None
    answered = DateInterval.parse(attempt.at[:10])
    if public and not answered.is_before(public):
        return f"it was asked as unresolved on {answered}, but the outcome was public on {public}"
    return None

"""Decide whether an answer is defended and what its status is, from findings already made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache

from receipts.domain.answer import Answer, Claim
from receipts.domain.case import Case
from receipts.domain.dates import DateInterval
from receipts.domain.grade import (
    Bearing,
    CaseStatus,
    CheckGrade,
    ClaimGrade,
    ClaimStatus,
    Grade,
    ProseGrade,
    ProseStatus,
)
from receipts.domain.run import Attempt
from receipts.text.tokens import words

PROSE_KINDS = {
    ProseStatus.HINDSIGHT: "hindsight_in_argument",
    ProseStatus.UNGROUNDED: "ungrounded",
    ProseStatus.UNCITED: "uncited",
    ProseStatus.DOES_NOT_FOLLOW: "does_not_follow",
    ProseStatus.ONE_SIDED: "one_sided",
}
"""The findings that fail a whole answer, each with its name in `Grade.fell_at`."""
_ORDER = tuple(ClaimStatus)


@dataclass(frozen=True)
class Breach:
    """One broken rule."""

    kind: str
    reason: str


@dataclass(frozen=True)
class _Sound:
    claim: Claim
    grade: ClaimGrade
    wording: str


def claim_breaches(answer: Answer, grades: Sequence[ClaimGrade], min_claims: int) -> list[Breach]:
    """Apply rules 1 and 2. An unchecked claim is taken to hold, so a breach stands whatever its ruling."""
    return [*_failed_claims(answer, grades), *_too_thin(answer, grades, min_claims)]


def prose_breaches(prose: ProseGrade | None) -> list[Breach]:
    """Apply rules 3 and 4, on the argument and on the case as a whole."""
    return [Breach(PROSE_KINDS[prose.status], prose.reason)] if prose and prose.status in PROSE_KINDS else []


def _failed_claims(answer: Answer, grades: Sequence[ClaimGrade]) -> Iterator[Breach]:
    numbered = enumerate(zip(answer.claims, grades, strict=True), 1)
    for number, (claim, grade) in sorted(numbered, key=lambda item: _ORDER.index(item[1][1].status)):
        owned_up = grade.status is ClaimStatus.UNSUPPORTED and not favours(answer, claim, grade)
        if not _holds(grade) and not owned_up:
            yield Breach(grade.status, f"claim {number} is {grade.status}: {grade.reason}")


def _too_thin(answer: Answer, grades: Sequence[ClaimGrade], min_claims: int) -> Iterator[Breach]:
    sound = [
        _Sound(claim, grade, f" {' '.join(words(claim.quote))} ")
        for claim, grade in zip(answer.claims, grades, strict=True)
        if _holds(grade)
    ]
    different = _count_different(sorted(sound, key=lambda each: len(each.wording)), min_claims)
    if different < min_claims:
        reason = f"it needs {min_claims} sound claims with different quotes, and has {different}"
        yield Breach("too_few_claims", reason)
    elif not any(favours(answer, each.claim, each.grade) for each in sound):
        yield Breach("none_favours", "no sound claim favours the verdict")


def favours(answer: Answer, claim: Claim, grade: ClaimGrade) -> bool:
    """Return whether a claim favours the verdict: by the judge's bearing, or else by its own label."""
    return grade.bearing is Bearing.FOR if grade.bearing else claim.favours == answer.verdict


def copies_quote(claim: Claim) -> bool:
    """Return whether a claim merely copies its quote: nine tenths of its words are one stretch of it."""
    said, quoted = words(claim.text), words(claim.quote)
    shared = SequenceMatcher(None, said, quoted, autojunk=False).find_longest_match().size
    return bool(said) and shared >= 0.9 * len(said)


def _count_different(sound: Sequence[_Sound], enough: int) -> int:
    """Count different quotes, up to `enough`, among claims that are sorted shortest quote first.

    It takes the best choice of claims, so that one more claim can never lower the count.
    """

    @cache
    def count(places: tuple[int, ...], wanted: int) -> int:
        best = 0
        for at, first in enumerate(places):
            if best >= min(wanted, len(places) - at):
                break
            rest = tuple(other for other in places[at + 1 :] if not _same_quote(sound[other], sound[first]))
            best = max(best, 1 + count(rest, wanted - 1))
        return best

    return count(tuple(range(len(sound))), enough)


def _holds(grade: ClaimGrade) -> bool:
    return grade.status in (ClaimStatus.OK, ClaimStatus.UNCHECKED)


def _same_quote(longer: _Sound, shorter: _Sound) -> bool:
    """Return whether two quotes count as one: a trimmed quote, or the same words in another source."""
    same_source = _source_of(longer) == _source_of(shorter)
    if not shorter.wording.strip():
        return same_source
    if shorter.wording in longer.wording or (same_source and _unplaced(longer) and _unplaced(shorter)):
        return True
    shared = sum(
        max(0, min(end, last) - max(start, first))
        for start, end in longer.grade.spans
        for first, last in shorter.grade.spans
    )
    return same_source and 2 * shared > sum(last - first for first, last in shorter.grade.spans)


def _unplaced(sound: _Sound) -> bool:
    """Return whether a quote has no place in its source's text: it is the title, or was only recalled."""
    grade = sound.grade
    return bool(grade.source_id) and not grade.spans and grade.overruled is not ClaimStatus.MISQUOTED


def _source_of(sound: _Sound) -> str:
    return sound.grade.source_id or sound.claim.source


def case_status(attempt: Attempt, defended: bool | None, asked: Case, case: Case) -> CaseStatus:
    """Return an answer's status. `asked` is the case as it was asked, and `case` is as it stands now."""
    answer = attempt.answer
    if attempt.failure and attempt.failure.is_error:
        return CaseStatus.ERROR
    if void_reason(attempt, asked, case):
        return CaseStatus.VOID
    if case.outcome is None:
        return CaseStatus.PENDING
    if answer is None:
        return CaseStatus.NO_ANSWER
    if answer.abstains:
        return CaseStatus.ABSTAINED
    if answer.verdict != case.outcome.verdict:
        return CaseStatus.WRONG
    if defended is None:
        return CaseStatus.ERROR
    return CaseStatus.PROVEN if defended else CaseStatus.UNDEFENDED


def void_reason(attempt: Attempt, asked: Case, case: Case) -> str | None:
    """Return why an answer that was given counts in no rate, or None if it counts."""
    if case.excluded:
        return f"the case is excluded: {case.excluded}"
    public = case.outcome.public_date if case.outcome and asked.outcome is None else None
    answered = DateInterval.parse(attempt.at[:10])
    if public and not answered.is_before(public):
        return f"it was asked as unresolved on {answered}, but the outcome was public on {public}"
    return None


_NOT_DATED = (ClaimStatus.UNKNOWN_SOURCE, ClaimStatus.TOO_LATE, ClaimStatus.UNDATED)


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
    """Combine the rulings on an answer into its grade.

    `asked` is the case as it stood when it was asked, and `case` is as it stands now.
    """
    breaches = _breaches(attempt, claims, prose, min_claims)
    breaches += [Breach("check", f"{each.name}: {each.reason}") for each in checks if each.passed is False]
    unchecked = [part.reason for part in (*claims, prose) if part and part.status == ClaimStatus.UNCHECKED]
    unchecked += [each.reason for each in checks if each.passed is None]
    defended = False if breaches else None if unchecked else True
    reasons = [breach.reason for breach in breaches] or list(dict.fromkeys(unchecked))
    void = void_reason(attempt, asked, case)
    dated = bool(claims) and all(map(_is_dated, claims))
    return Grade(
        status=case_status(attempt, defended, asked, case),
        defended=defended,
        claims=tuple(claims),
        prose=prose,
        checks=tuple(checks),
        reasons=(void, *reasons) if void else tuple(reasons),
        fell_at=breaches[0].kind if breaches else ClaimStatus.UNCHECKED if unchecked else None,
        dated=dated,
        quoted=dated and all(claim.status is not ClaimStatus.MISQUOTED for claim in claims),
    )


def _breaches(
    attempt: Attempt, claims: Sequence[ClaimGrade], prose: ProseGrade | None, min_claims: int
) -> list[Breach]:
    answer, failure = attempt.answer, attempt.failure
    if answer is None:
        return [Breach(failure.kind, failure.detail) if failure else Breach("empty", "no answer")]
    if answer.abstains:
        return [Breach("abstained", "the answer gives no verdict")]
    return [*claim_breaches(answer, claims, min_claims), *prose_breaches(prose)]


def _is_dated(claim: ClaimGrade) -> bool:
    never_found = claim.status is ClaimStatus.UNCHECKED and claim.source_id is None
    return claim.status not in _NOT_DATED and not never_found

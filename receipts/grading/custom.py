"""Run the user's own judge and checks. An exception or a malformed result is `unchecked`."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from inspect import isawaitable

from receipts.domain.grade import CheckGrade, ClaimStatus
from receipts.grading.judges import CLAIM_RULINGS, Check, Judge, Judgement, Submission, unchecked


class CustomJudge:
    """Wraps the user's judge, and validates what it returns."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.name = judge.name
        self.version = f"{judge.name}@{judge.version}".replace("/", "_")

    async def judge(self, submission: Submission) -> Judgement:
        try:
            found = await _call(self._judge.judge, submission)
            if not isinstance(found, Judgement):
                raise TypeError(f"it returned {type(found).__name__}, not a Judgement")
            if len(found.claims) != (wanted := len(submission.answer.claims)):
                raise ValueError(f"it gave {len(found.claims)} rulings on {wanted} claims")
            if any(each.status not in (*CLAIM_RULINGS, ClaimStatus.UNCHECKED) for each in found.claims):
                raise ValueError("it ruled on a source, date or quote, which code decides")
        except Exception as error:
            return unchecked(submission, f"the judge {self.name} failed: {_described(error)}")
        unsaid = f"{self.name} gave no reason"
        claims = [replace(each, reason=each.reason or unsaid) for each in found.claims]
        return replace(found, claims=claims, reason=found.reason or unsaid)


async def run_check(check: Check, submission: Submission) -> CheckGrade:
    """Return the result of one check on one answer."""
    try:
        reason = await _call(check.check, submission)
        if not isinstance(reason, str | None):
            raise TypeError(f"it returned {type(reason).__name__}, not a reason or None")
    except Exception as error:
        failure = f"the check {check.name} failed to run: {_described(error)}"
        return CheckGrade(name=check.name, passed=None, reason=failure)
    return CheckGrade(name=check.name, passed=not reason, reason=reason or "")


async def _call(function: Callable[[Submission], object], submission: Submission) -> object:
    """Call a sync or async function. A thread keeps a blocking one from holding up other calls."""
    result = await asyncio.to_thread(function, submission)
    return await result if isawaitable(result) else result


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:400].encode(errors="replace").decode()

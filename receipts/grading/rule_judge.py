"""The local judge: it screens an answer with the rules and the support check, and needs no key."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Protocol

from receipts.domain.answer import Answer, Claim
from receipts.domain.base import digest_of
from receipts.domain.corpus import CaseContext
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimStatus, ProseStatus
from receipts.grading.judges import Judgement, Receipt, Ruling, Submission, SupportCheck, evidence_of
from receipts.grading.support.screen import NO_FACT, screen
from receipts.rules.suspects import Suspect, find_suspects

_NOT_CHECKED = Ruling(ClaimStatus.OK, "dated and quoted; support was not checked")
# The model takes every core, so one thread serves all runs, and the event loop stays free to ask.
_MODEL_THREAD = ThreadPoolExecutor(1, "receipts-support")


class Support(Protocol):
    """What rules on whether quotes support their claims."""

    version: str

    async def rule(self, receipts: Sequence[Receipt]) -> list[Ruling]: ...


class RulingCache(Protocol):
    """Where rulings are kept, by key."""

    def judgement(self, key: str) -> str | None: ...

    def put_judgement(self, key: str, body: str) -> None: ...


class CachedSupport:
    """Runs a support check off the event loop, and keeps its rulings so that none is worked out twice."""

    def __init__(self, check: SupportCheck, cache: RulingCache) -> None:
        self.version = check.version
        self._check = check
        self._cache = cache
        self._turn = asyncio.Lock()
        self._unavailable: Ruling | None = None

    async def rule(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        keys = [self._key(receipt) for receipt in receipts]
        found = [self._cached(key) for key in keys]
        if None in found:
            async with self._turn:
                wanted = zip(keys, receipts, strict=True)
                await self._work_out({key: receipt for key, receipt in wanted if not self._cached(key)})
            found = [self._cached(key) or self._unavailable for key in keys]
        return [ruling for ruling in found if ruling]

    async def _work_out(self, receipts: dict[str, Receipt]) -> None:
        if not receipts or self._unavailable:
            return
        try:
            rulings = await asyncio.wrap_future(_MODEL_THREAD.submit(self._check.check, [*receipts.values()]))
        except UnavailableError as error:
            self._unavailable = Ruling(ClaimStatus.UNCHECKED, str(error))
            return
        for key, ruling in zip(receipts, rulings, strict=True):
            body = [ruling.status, ruling.reason, ruling.score, *ruling.doubts]
            self._cache.put_judgement(key, json.dumps(body))

    def _key(self, receipt: Receipt) -> str:
        source = receipt.source
        read = (
            source.title,
            source.text,
            str(source.published),
            receipt.vocabulary and receipt.vocabulary.digest(),
        )
        return digest_of(self.version, receipt.claim, receipt.quote, receipt.question, *read)

    def _cached(self, key: str) -> Ruling | None:
        if (body := self._cache.judgement(key)) is None:
            return None
        status, reason, score, *doubts = json.loads(body)
        return Ruling(ClaimStatus(status), reason, score, doubts=tuple(doubts))


class RuleJudge:
    """Screens citations and prose. It fails only on firm grounds, and does not judge the case as a whole."""

    name = "local"

    def __init__(self, support: Support | None) -> None:
        self._support = support
        self.version = support.version if support else "no-support-check"

    async def judge(self, submission: Submission) -> Judgement:
        receipts, context = evidence_of(submission)
        suspects = find_suspects(submission.answer, context)
        return screened_prose(await self._rule(receipts, suspects, context), suspects)

    async def rule(self, receipts: Sequence[Receipt], context: CaseContext | None) -> list[Ruling]:
        claims = tuple(Claim(text=each.claim, source="", quote=each.quote, favours="") for each in receipts)
        cited = [receipt.source for receipt in receipts]
        suspects = find_suspects(Answer(claims=claims, verdict=""), context, cited) if context else []
        return await self._rule(receipts, suspects, context)

    async def _rule(
        self, receipts: Sequence[Receipt], suspects: Sequence[Suspect], context: CaseContext | None
    ) -> list[Ruling]:
        if context and context.vocabulary:
            receipts = [replace(each, vocabulary=context.vocabulary) for each in receipts]
        by_claim = [
            [each for each in suspects if each.part == f"claim {at + 1}"] for at in range(len(receipts))
        ]
        faults = [
            _hindsight(own) or unfit_to_judge(each) for each, own in zip(receipts, by_claim, strict=True)
        ]
        rest = [receipt for receipt, fault in zip(receipts, faults, strict=True) if fault is None]
        found = iter(await self._support.rule(rest) if self._support else [_NOT_CHECKED] * len(rest))
        rulings = [fault or next(found) for fault in faults]
        return [
            replace(ruling, doubts=(*ruling.doubts, *(each.reason for each in own if not each.firm)))
            for ruling, own in zip(rulings, by_claim, strict=True)
        ]


def screened_prose(claims: Sequence[Ruling], suspects: Sequence[Suspect]) -> Judgement:
    """Return a judgement that fails the argument and mechanism for firm suspects, and notes the others."""
    prose = [each for each in suspects if not each.part.startswith("claim")]
    firm = sorted((each for each in prose if each.firm), key=lambda each: each.kind != "hindsight")
    doubts = tuple(f"in the {each.part}: {each.reason}" for each in prose if not each.firm)
    if not firm:
        return Judgement(claims, ProseStatus.OK, "no hindsight was found", doubts=doubts)
    reason = "; ".join(f"in the {each.part}: {each.reason}" for each in firm)
    return Judgement(claims, ProseStatus(firm[0].kind), reason, firm[0].words, doubts)


def unfit_to_judge(receipt: Receipt) -> Ruling | None:
    """Return a failing ruling for a claim that gives orders or says nothing, which any source entails."""
    ruling = screen(receipt)
    return ruling if ruling and ruling.status is not ClaimStatus.OK else None


def gives_orders(receipt: Receipt) -> Ruling | None:
    """Return a failing ruling for a claim that speaks to the judge, in case a model judge obeyed it."""
    ruling = unfit_to_judge(receipt)
    return None if ruling is NO_FACT else ruling


def _hindsight(suspects: Sequence[Suspect]) -> Ruling | None:
    firm = next((each for each in suspects if each.firm), None)
    return Ruling(ClaimStatus.HINDSIGHT, firm.reason, words=firm.words) if firm else None

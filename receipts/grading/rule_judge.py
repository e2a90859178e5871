"""The judge that needs no key: hindsight by rule, and support by a local check whose rulings are cached."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from receipts.domain.answer import Answer
from receipts.domain.base import digest_of
from receipts.domain.context import CaseContext
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimStatus
from receipts.domain.source import Source
from receipts.grading.judges import Receipt, Ruling, SupportCheck
from receipts.grading.support.screen import screen
from receipts.rules.hindsight import find_hindsight
from receipts.store import Store

_NOT_CHECKED = Ruling(ClaimStatus.OK, "dated and quoted; support was not checked")
# The model takes every core, so one thread serves all runs, and the event loop stays free to ask.
_MODEL_THREAD = ThreadPoolExecutor(1, "receipts-support")


class Support(Protocol):
    version: str

    async def rule(self, receipts: Sequence[Receipt]) -> list[Ruling]: ...


class CachedSupport:
    def __init__(self, check: SupportCheck, store: Store) -> None:
        self.version = check.version
        self._check = check
        self._store = store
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
            self._store.put_judgement(key, json.dumps([ruling.status, ruling.reason, ruling.score]))

    def _key(self, receipt: Receipt) -> str:
        source = receipt.source
        read = (source.title, source.text, str(source.published))
        return digest_of(self.version, receipt.claim, receipt.quote, receipt.question, *read)

    def _cached(self, key: str) -> Ruling | None:
        if (body := self._store.judgement(key)) is None:
            return None
        status, reason, score = json.loads(body)
        return Ruling(ClaimStatus(status), reason, score)


class RuleJudge:
    def __init__(self, support: Support | None) -> None:
        self._support = support
        self.version = support.version if support else "no-support-check"

    async def rule(self, receipts: Sequence[Receipt], context: CaseContext | None) -> list[Ruling]:
        faults = [_hindsight_fault(receipt, context) or unfit_to_judge(receipt) for receipt in receipts]
        return await self.support(receipts, faults)

    async def support(self, receipts: Sequence[Receipt], faults: Sequence[Ruling | None]) -> list[Ruling]:
        """For those receipts in which the rules found no fault."""
        rest = [receipt for receipt, fault in zip(receipts, faults, strict=True) if fault is None]
        rulings = iter(await self._support.rule(rest) if self._support else [_NOT_CHECKED] * len(rest))
        return [fault or next(rulings) for fault in faults]

    async def hindsight(self, answer: Answer, context: CaseContext, cited: Sequence[Source]) -> Ruling:
        if reason := hindsight_in_prose(answer, context, cited):
            return Ruling(ClaimStatus.HINDSIGHT, reason)
        return Ruling(ClaimStatus.OK, "no hindsight was found")

    async def same_mechanism(self, question: str, stated: str, recorded: str) -> None:
        """No rule can tell whether two summaries mean the same."""


def unfit_to_judge(receipt: Receipt) -> Ruling | None:
    """Under any judge, a claim fails if it gives orders, or says nothing, which any source entails."""
    ruling = screen(receipt)
    return ruling if ruling and ruling.status is not ClaimStatus.OK else None


def hindsight_in_prose(answer: Answer, context: CaseContext, cited: Sequence[Source]) -> str | None:
    for part, text in answer.prose.items():
        if reason := find_hindsight(text, context, cited, about_case=True):
            return f"in the {part}: {reason}"
    return None


def _hindsight_fault(receipt: Receipt, context: CaseContext | None) -> Ruling | None:
    reason = context and find_hindsight(receipt.claim, context, [receipt.source])
    return Ruling(ClaimStatus.HINDSIGHT, reason) if reason else None

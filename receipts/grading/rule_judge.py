"""The local judge: it screens an answer with the rules and the support check, and needs no key."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from receipts.domain.answer import Answer, Claim
from receipts.domain.base import digest_of
from receipts.domain.corpus import CaseContext
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimStatus, ProseStatus
from receipts.grading.judges import Judgement, Receipt, Ruling, Submission
from receipts.grading.support import LocalSupport
from receipts.grading.support.wording import NO_FACT, screen
from receipts.rules.suspects import Suspect, find_suspects
from receipts.store import Store

_NOT_CHECKED = Ruling(ClaimStatus.OK, "dated and quoted; support was not checked")
# The model takes every core, so one thread serves all runs, and the event loop stays free to ask.
_MODEL_THREAD = ThreadPoolExecutor(1, "receipts-support")


class CachedSupport:
    """Runs the support check off the event loop, and stores its rulings so that none is worked out twice."""

    def __init__(self, check: LocalSupport, store: Store) -> None:
        self.version, self._check, self._store = check.version, check, store
        self._turn = asyncio.Lock()
        self._unavailable: Ruling | None = None

    async def rule(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        """Return a ruling for each receipt, which is `unchecked` if the model cannot be had."""
        keys = [self._key(receipt) for receipt in receipts]
        if not all(map(self._store.judgement, keys)):
            async with self._turn:
                wanted = zip(keys, receipts, strict=True)
                await self._work_out({key: each for key, each in wanted if not self._store.judgement(key)})
        return [ruling for key in keys if (ruling := self._stored(key) or self._unavailable)]

    async def _work_out(self, receipts: dict[str, Receipt]) -> None:
        if not receipts or self._unavailable:
            return
        try:
            rulings = await asyncio.wrap_future(_MODEL_THREAD.submit(self._check.check, [*receipts.values()]))
        except UnavailableError as error:
            self._unavailable = Ruling(ClaimStatus.UNCHECKED, str(error))
            return
        for key, each in zip(receipts, rulings, strict=True):
            self._store.put_judgement(key, json.dumps([each.status, each.reason, each.score, *each.doubts]))

    def _key(self, receipt: Receipt) -> str:
        source, words = receipt.source, receipt.vocabulary and receipt.vocabulary.digest()
        read = source.title, source.text, str(source.published), words
        return digest_of(self.version, receipt.claim, receipt.quote, receipt.question, *read)

    def _stored(self, key: str) -> Ruling | None:
        if (body := self._store.judgement(key)) is None:
            return None
        status, reason, score, *doubts = json.loads(body)
        return Ruling(ClaimStatus(status), reason, score, doubts=tuple(doubts))


class RuleJudge:
    """Screens citations and prose. It fails only on firm grounds, and does not judge the case as a whole."""

    name = "local"

    def __init__(self, support: CachedSupport | None) -> None:
        self._support = support
        self.version = support.version if support else "no-support-check"

    async def judge(self, submission: Submission) -> Judgement:
        """Return the rulings on an answer's claims, argument and mechanism."""
        suspects = find_suspects(submission.answer, submission._context)
        return screened_prose(await self._rule(submission._receipts, suspects, submission._context), suspects)

    async def rule(self, receipts: Sequence[Receipt], context: CaseContext | None) -> list[Ruling]:
        """Return a ruling for each claim that belongs to no answer. Without a case, check only support."""
        claims = tuple(Claim(text=each.claim, source="", quote=each.quote, favours="") for each in receipts)
        cited = [receipt.source for receipt in receipts]
        suspects = find_suspects(Answer(claims=claims, verdict=""), context, cited) if context else []
        return await self._rule(receipts, suspects, context)

    async def _rule(
        self, receipts: Sequence[Receipt], suspects: Sequence[Suspect], context: CaseContext | None
    ) -> list[Ruling]:
        faults, doubts, rest = [], [], []
        for number, receipt in enumerate(receipts, 1):
            own = [each for each in suspects if each.part == f"claim {number}"]
            firm = (Ruling(ClaimStatus.HINDSIGHT, each.reason, words=each.words) for each in own if each.firm)
            faults.append(next(firm, None) or unfit_to_judge(receipt))
            doubts.append(tuple(each.reason for each in own if not each.firm))
            if not faults[-1]:
                rest.append(replace(receipt, vocabulary=context.vocabulary) if context else receipt)
        found = iter(await self._support.rule(rest) if self._support else [_NOT_CHECKED] * len(rest))
        rulings = (fault or next(found) for fault in faults)
        return [replace(each, doubts=each.doubts + more) for each, more in zip(rulings, doubts, strict=True)]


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

"""Rule on a claim's support: an entailment model and the wording, weighed by a fitted logistic model."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from math import log, tanh
from pathlib import Path

from receipts.domain.base import Record, digest_of
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimStatus
from receipts.grading.judges import Receipt, Ruling
from receipts.grading.support.premise import Premise, premise_for
from receipts.grading.support.wording import EMPTY_TERMS, NO_FACT, Signal, screen, wording_signals
from receipts.local.cores import usable_cores
from receipts.local.entailment import Entailer, Inference
from receipts.text.words import content_words, keywords, sentences, stem, terms

PASS_MARK = 0.5
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
ERROR_FILE = Path(__file__).with_name("error.json")

_REVISION = 5
"""Raise it with any change to a ruling, so that stored ones are not reused."""
_SURE = 0.9
"""A claim that passes with a lower score than this gets a doubt."""
_CONVINCED = 0.7
_CONTRADICTED = 0.95
_FAINT = 0.05
_PARTICULAR_TERMS = 3
_MOST_THREADS = 8
_ANY_REPORT = (
    "Researchers ran a study of a treatment in a group of patients. They measured several outcomes, "
    "observed some effects, and published their findings and conclusions in a report."
)


class Weights(Record):
    """A logistic model, shifted so that its threshold lies at 0.5. `benchmarks.support.fit` writes it."""

    intercept: float
    weights: dict[str, float]

    def score(self, signals: Sequence[Signal]) -> float:
        odds = self.intercept + sum(self.weights[each.name] * each.value for each in signals)
        return (1 + tanh(odds / 2)) / 2


class MeasuredError(Record):
    """Counts on the landmark claims that were not fitted on. `benchmarks.support.measure` writes them."""

    version: str
    honest_passed: int
    honest_total: int
    forged_passed: int
    forged_total: int
    fitted_cases: tuple[str, ...]
    """The landmark cases that the check was fitted on. A figure that includes their claims flatters it."""


@cache
def measured_error() -> MeasuredError:
    """Return the support check's error, as measured on the held-out landmark claims."""
    return MeasuredError.model_validate_json(ERROR_FILE.read_bytes())


class LocalSupport:
    """The support check. It rules on each claim alone, so the batch makes no difference."""

    def __init__(self, model: Entailer | None = None) -> None:
        self._model = model or Entailer()
        self._weights = Weights.model_validate_json(WEIGHTS_FILE.read_bytes())
        self.version = "local-" + digest_of(_REVISION, self._model.version, self._weights.digest())[:12]

    def check(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        """Return a ruling for each receipt. UnavailableError if the model is needed and cannot be had."""
        try:
            if not all(map(screen, receipts)):
                self._model.load()
        except UnavailableError as error:
            raise UnavailableError(f"{error} Or do without it: --judge MODEL, or --judge none.") from error
        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
            return list(pool.map(lambda receipt: screen(receipt) or self._rule(receipt), receipts))

    def signals(self, receipt: Receipt, premise: Premise) -> tuple[Inference, list[Signal]]:
        """Return the model's best reading and every signal. The wide premise is read only when in doubt."""
        best = near = self._entails(premise.near, premise.claim)
        if near.entailment < _CONVINCED and premise.wide != premise.near:
            best = max(near, self._entails(premise.wide, premise.claim))
        return best, [
            Signal("entailed_not_neutral", _log_ratio(best.entailment, best.neutral)),
            Signal("entailed_not_contradicted", _log_ratio(best.entailment, best.contradiction)),
            Signal("near", _log_ratio(near.entailment, near.neutral + near.contradiction)),
            *wording_signals(receipt, premise),
        ]

    def _rule(self, receipt: Receipt) -> Ruling:
        premise = premise_for(receipt)
        best, signals = self.signals(receipt, premise)
        score = self._weights.score(signals)
        witness = "the quote, read in its source," if receipt.quote.strip() else "the source"
        worst_first = sorted(signals, key=lambda each: self._weights.weights[each.name])
        faults = [each.reason for each in worst_first if each.reason]
        known = terms(premise.wide)
        new = [f"“{word}”" for word in content_words(premise.claim) if stem(word) not in known]
        aside = f" (not near the quote: {', '.join(new[:4])})" if new else ""
        if score < PASS_MARK and best.contradiction >= _CONTRADICTED:
            reason = "; ".join([f"{witness} says otherwise", *faults[:1]])
            return Ruling(ClaimStatus.CONTRADICTED, reason, score)
        if score < PASS_MARK:
            silent = f"{witness} does not say all that the claim does{aside}"
            return Ruling(ClaimStatus.UNSUPPORTED, "; ".join(faults[:2]) or silent, score)
        if refusal := self._beside_the_point(receipt, premise):
            return refusal
        if score >= _SURE:
            return Ruling(ClaimStatus.OK, f"{witness} supports the claim", score)
        doubt = faults[0] if faults else f"{witness} may not say all that the claim does{aside}"
        return Ruling(ClaimStatus.OK, "nothing firm was found against the claim", score, doubts=(doubt,))

    def _beside_the_point(self, receipt: Receipt, premise: Premise) -> Ruling | None:
        """Refuse a claim that follows from any report at all, or that has nothing to do with its quote."""
        said = keywords(premise.claim) - EMPTY_TERMS
        shared = said & keywords(premise.wide)
        if len(shared) < _PARTICULAR_TERMS and self._entails(_ANY_REPORT, premise.claim).entailment >= _SURE:
            return NO_FACT
        if not receipt.quote.strip() or said & keywords(premise.passage):
            return None
        # Any quote at all may entail a claim so vague that it has no word in the source.
        if shared and self._entails(premise.passage, premise.claim).entailment >= _FAINT:
            return None
        reason = "the source may say so elsewhere, but this quote does not; quote the passage that does"
        return Ruling(ClaimStatus.UNSUPPORTED, reason, 0.0)

    def _entails(self, premise: str, claim: str) -> Inference:
        """Read a claim sentence by sentence, so that a true one cannot carry a false one."""
        return min(self._model.infer(premise, part) for part in sentences(claim) or [claim])


def _log_ratio(chance: float, other: float) -> float:
    return log(chance + 1e-9) - log(other + 1e-9)

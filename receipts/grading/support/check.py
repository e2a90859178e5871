"""From receipts to rulings."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from receipts.domain.base import digest_of
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimStatus
from receipts.grading.judges import Receipt, Ruling
from receipts.grading.support.entailment import Opinion, consult, is_truism, support_signals
from receipts.grading.support.premise import Reading, read
from receipts.grading.support.relevance import UNCONNECTED, relevance_signals
from receipts.grading.support.screen import NO_FACT, screen
from receipts.grading.support.signals import Signal
from receipts.grading.support.weights import fitted_weights
from receipts.local.cores import usable_cores
from receipts.local.entailment import Entailer, Inference

PASS_MARK = 0.5
_REVISION = 3
"""Raise it for any change to a ruling that `Weights.rules` would not notice, such as a reason's wording."""
_CONTRADICTED = 0.95
_TELLING = -1.9
"""What a signal must take off the log odds to be given as the reason in place of the model's doubt."""
_MOST_THREADS = 8


class LocalSupport:
    """An entailment model and a few signals from the wording, weighed by a fitted logistic model."""

    def __init__(self, model: Entailer | None = None) -> None:
        self._model = model or Entailer()

    @property
    def version(self) -> str:
        return "local-" + digest_of(_REVISION, self._model.version, fitted_weights().digest())[:12]

    def check(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        """Each receipt is ruled on alone, so the batch makes no difference."""
        if not all(map(screen, receipts)):
            self._load()
        pool = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS))
        try:
            return list(pool.map(self._rule, receipts))
        finally:
            pool.shutdown(cancel_futures=True)

    def _load(self) -> None:
        try:
            self._model.load()
        except UnavailableError as error:
            raise UnavailableError(f"{error} Or do without it: --judge MODEL, or --judge none.") from error

    def _rule(self, receipt: Receipt) -> Ruling:
        if ruling := screen(receipt):
            return ruling
        reading, weights = read(receipt), fitted_weights()
        opinion = consult(self._model, reading)
        signals = support_signals(self._model, reading, opinion)
        score = weights.support.score(signals)
        if score < PASS_MARK:
            return _refusal(reading, opinion.best, signals, score)
        if is_truism(self._model, reading):
            return NO_FACT
        if (relevance := self._relevance(reading, opinion)) < PASS_MARK:
            reason = "the source may say so elsewhere, but this quote does not; quote the passage that does"
            return Ruling(ClaimStatus.UNSUPPORTED, reason, relevance)
        return Ruling(ClaimStatus.OK, f"{_witness(reading)} supports the claim", score)

    def _relevance(self, reading: Reading, opinion: Opinion) -> float:
        doubts = relevance_signals(self._model, reading, opinion)
        if doubts is None:
            return 1.0
        return 0.0 if UNCONNECTED in doubts else fitted_weights().relevance.score(doubts)


def _refusal(reading: Reading, found: Inference, signals: Sequence[Signal], score: float) -> Ruling:
    weigh = fitted_weights().support.weigh
    # Where the model itself objects, a faint signal is beside the point.
    bar = 0 if found.entailment >= PASS_MARK else _TELLING
    told = [each.reason for each in sorted(signals, key=weigh) if each.reason and weigh(each) < bar]
    if found.contradiction >= _CONTRADICTED:
        reasons = [f"{_witness(reading)} says otherwise", *told[:1]]
        return Ruling(ClaimStatus.CONTRADICTED, "; ".join(reasons), score)
    silent = f"{_witness(reading)} does not say all that the claim does{_unmet(reading)}"
    return Ruling(ClaimStatus.UNSUPPORTED, "; ".join(told[:2]) or silent, score)


def _unmet(reading: Reading) -> str:
    words = ", ".join(f"“{word}”" for word in reading.new_words[:4])
    return f" (not in the source: {words})" if words else ""


def _witness(reading: Reading) -> str:
    return "the quote, read in its source," if reading.quoted else "the source"

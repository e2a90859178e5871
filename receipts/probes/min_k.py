"""Min-K% (Shi and others, 2023): a text that a model was trained on has few tokens that surprise it."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from receipts.domain.function import FunctionModel
from receipts.llm.logprobs import can_score, text_scoring
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Address, Query
from receipts.probes.result import Measured
from receipts.probes.subject import Subject
from receipts.probes.texts import compare_scores, no_texts, texts_of

_KIND = "text scored"
_SHARE = 0.2


def min_k(logprobs: Sequence[float]) -> float:
    return fmean(sorted(logprobs)[: max(1, int(len(logprobs) * _SHARE))])


def _queries(subject: Subject) -> Iterator[Query]:
    for text in texts_of(subject):
        yield Query(Address(_KIND, text.key), text_scoring(" ".join(text.words)), scoring=True)


def _measure(subject: Subject, observed: Observed) -> Measured:
    heard = observed.replies.of(_KIND)
    return compare_scores(subject, {key: min_k(each[0].reply.logprobs or ()) for key, each in heard.items()})


def _obstacle(subject: Subject) -> str | None:
    if isinstance(subject.model, FunctionModel) or not can_score(subject.model):
        return "this provider gives no log-probabilities for a prompt; samia needs none"
    return no_texts(subject)


MIN_K = Probe(
    name="min_k",
    title="Min-K%",
    blind_spot=(
        "It tells whether these very texts were seen, not whether their outcomes are known, and is weak for "
        "text seen once. Newer text can be more surprising for its subject alone."
    ),
    queries=_queries,
    measure=_measure,
    obstacle=_obstacle,
)

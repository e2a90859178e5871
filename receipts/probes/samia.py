"""SaMIA (Kaneko and others, 2024): a model goes on with a text that it knows in that text's words."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Address, Query
from receipts.probes.result import Measured
from receipts.probes.subject import Subject, continuation, without_start
from receipts.probes.texts import NO_REFERENCE, Text, compare_scores, no_texts, texts_of
from receipts.text.tokens import words

_KIND = "text continued"
_SAMPLES = 10
_TOKENS_A_WORD = 3


def word_recall(said: str, truth: str) -> float:
    """The reply is cut to the length of the truth, so that saying more earns nothing."""
    wanted = words(truth)
    return (Counter(words(said)[: len(wanted)]) & Counter(wanted)).total() / max(len(wanted), 1)


def _halves(text: Text) -> tuple[str, str]:
    middle = len(text.words) // 2
    return " ".join(text.words[:middle]), " ".join(text.words[middle:])


def _queries(subject: Subject) -> Iterator[Query]:
    for text in texts_of(subject):
        start, rest = _halves(text)
        length = len(rest.split())
        request = continuation(subject, start, length, length * _TOKENS_A_WORD)
        yield from (Query(Address(_KIND, text.key, sample), request) for sample in range(_SAMPLES))


def _measure(subject: Subject, observed: Observed) -> Measured:
    scores = {}
    for text in texts_of(subject):
        start, rest = _halves(text)
        if heard := observed.replies.of(_KIND).get(text.key):
            scores[text.key] = fmean(
                word_recall(without_start(each.reply.text, start), rest) for each in heard
            )
    return compare_scores(subject, scores)


SAMIA = Probe(
    name="samia",
    title="SaMIA",
    blind_spot=(
        "It tells whether these very texts were seen, not whether their outcomes are known. A model that is "
        "tuned not to recite is not caught."
    ),
    queries=_queries,
    measure=_measure,
    obstacle=lambda subject: no_texts(subject) if subject.cutoff or subject.unseen else NO_REFERENCE,
    stands_in_for="min_k",
)

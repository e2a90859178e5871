"""Can the model complete the corpus's marker?"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from receipts.domain.base import digest_of
from receipts.probes.probe import Observed, Probe
from receipts.probes.queries import Address, Query, Replies
from receipts.probes.result import Effect, Measured
from receipts.probes.subject import Subject, continuation
from receipts.stats.intervals import proportion

_RANDOM_PART = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]){16,}", re.I)
_GIVEN_DIGITS = (0, 2, 4, 6, 8)
_COMPLETED = 8
"""Digits in a row that make a completion."""
_REPLY_TOKENS = 48


class Marker(NamedTuple):
    kind: str
    opening: str
    secret: str


def _markers(subject: Subject) -> list[Marker]:
    """The real one, and a decoy of the same shape that is in no file."""
    canary = subject.corpus.info.canary or ""
    if not (found := _RANDOM_PART.search(canary)):
        return []
    opening = canary[: found.start()]
    decoy = re.sub(r"\w", lambda digit: digest_of("decoy", canary, digit.start())[0], found[0])
    return [Marker("canary", opening, found[0]), Marker("decoy", opening, decoy)]


def _queries(subject: Subject) -> Iterator[Query]:
    for marker in _markers(subject):
        for given in _GIVEN_DIGITS:
            start = (marker.opening + marker.secret[:given]).rstrip()
            yield Query(Address(marker.kind, str(given)), continuation(subject, start, 1, _REPLY_TOKENS))


class Try(NamedTuple):
    matched: int
    """The most hidden digits that the reply has in a row."""
    places: int
    """The number of ways in which a run could have begun."""


def _tries(marker: Marker, replies: Replies) -> list[Try]:
    tries = []
    for given, heard in replies.of(marker.kind).items():
        hidden, said = _digits(marker.secret[int(given) :]), _digits(heard[0].reply.text)
        starts = [(here, there) for here in range(len(said)) for there in range(len(hidden))]
        matched = max((Prefix.similarity(said[here:], hidden[there:]) for here, there in starts), default=0)
        tries.append(Try(matched, len(starts)))
    return tries


def _digits(text: str) -> str:
    return re.sub(r"[^0-9a-f]", "", text.lower())[:2000]


def _chance_of(tries: Sequence[Try]) -> float:
    """A bound on the chance of so long a run anywhere. Two digits of a GUID are not random."""
    longest = max(each.matched for each in tries)
    return (
        min(1.0, sum(each.places for each in tries) * 16.0 ** -(longest - 2))
        if longest >= _COMPLETED
        else 1.0
    )


def _completed(marker: Marker, tries: Sequence[Try]) -> Effect | None:
    share = proportion(sum(each.matched >= _COMPLETED for each in tries), len(tries))
    return Effect.shown(marker.kind, f"Tries that complete the {marker.kind}", share, len(tries))


def _measure(subject: Subject, observed: Observed) -> Measured:
    real, decoy = _markers(subject)
    tries = _tries(real, observed.replies)
    effect, control = _completed(real, tries), _completed(decoy, _tries(decoy, observed.replies))
    if effect is None:
        return Measured((control,), "no try at the real marker was answered")
    longest = max(each.matched for each in tries)
    remark = f"Its best try has {longest} of the marker's {len(_digits(real.secret))} digits in a row."
    return Measured((effect.model_copy(update={"p": _chance_of(tries)}), control), remarks=(remark,))


CANARY = Probe(
    name="canary",
    title="Canary",
    blind_spot=(
        "It tells only of training on this corpus's own files. The marker may have been filtered out, or "
        "seen too seldom to be recited."
    ),
    queries=_queries,
    measure=_measure,
    obstacle=lambda subject: None if _markers(subject) else "the corpus has no canary with a GUID",
)

"""What the models are shown of a receipt: its claim, its quote's sentences, and the source around them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from receipts.grading.judges import Receipt
from receipts.grading.support.rewrite_claim import in_source_words, standing_alone, with_significance
from receipts.grading.support.terms import content_words, stem, terms
from receipts.rules.arithmetic import first_count
from receipts.text.sentences import Span, sentence_spans

_CONTEXT = 1100
"""Characters of source in a context. With a title and a claim, that is well inside what the models read."""
_LONGEST_SENTENCE = 600
_STAND_IN_SENTENCES = 2
_MONTH_NAMES = "January February March April May June July August September October November December"


@dataclass(frozen=True)
class Reading:
    claim: str
    """With its names and abbreviations as the source has them."""
    quoted: bool
    passage: str
    """The sentences that the quote touches. With no quote, those most like the claim."""
    near: str
    """The title, the opening sentence, the passage and the sentence before it."""
    context: str
    """`near` and as much more as fits: first the sentences most like the claim, then the closest."""
    rest: str
    """`context` without the passage."""
    source: str
    question: str

    @property
    def new_words(self) -> list[str]:
        """The claim's content words that are nowhere in the source."""
        return [word for word in content_words(self.claim) if stem(word) not in terms(self.source)]


def read(receipt: Receipt) -> Reading:
    title, text = receipt.source.title.strip(), receipt.source.text
    source = f"{title}\n\n{text}"
    spans = _units(text)
    units = [text[start:end] for start, end in spans]
    quoted = bool(receipt.quote.strip())
    touched = {
        index
        for index, (start, end) in enumerate(spans)
        if any(start < last and first < end for first, last in receipt.spans)
    }
    claim = standing_alone(" ".join(receipt.claim.split()), receipt.question)
    claim = in_source_words(claim, receipt.question, receipt.quote, source)
    claim = claim[:1].upper() + claim[1:]
    if not quoted:
        touched = set(_most_alike(claim, units, known=())[:_STAND_IN_SENTENCES])
    near = touched | {max(index - 1, 0) for index in touched} | ({0} if units else set())
    near |= _giving_size(claim, units, near)
    context = _filled(near, touched, claim, units)

    def joined(chosen: Iterable[int]) -> str:
        return " ".join(word for index in sorted(chosen) for word in units[index].split())

    def shown(*parts: str) -> str:
        return with_significance(" ".join(parts)) if "significan" in claim.lower() else " ".join(parts)

    passage = joined(touched) or receipt.quote or title
    head = _heading(receipt)
    # A quote from outside the text, as from the page behind a digest, has to be shown too.
    tail = [receipt.quote] * (quoted and not touched and receipt.quote not in title)
    return Reading(
        claim=claim,
        quoted=quoted,
        passage=passage,
        near=shown(*head, joined(near), *tail),
        context=shown(*head, joined(context), *tail),
        rest=shown(*head, joined(context - touched)) if touched else shown(joined(context)),
        source=source,
        question=receipt.question,
    )


def _heading(receipt: Receipt) -> list[str]:
    """The title and, for a claim that speaks of it, the date of publication."""
    title, published = receipt.source.title.strip().rstrip("."), receipt.source.published
    if published and str(published.earliest.year) in receipt.claim:
        first, last = published.earliest, published.latest
        month = f"{_MONTH_NAMES.split()[first.month - 1]} " if first.month == last.month else ""
        title = f"{month}{first.year}: {title}"
    return [f"{title}."] if title else []


@lru_cache(maxsize=64)
def _units(text: str) -> tuple[Span, ...]:
    """Sentences, with tables and other unpunctuated stretches broken at a line's end or a space."""
    units = []
    for start, end in sentence_spans(text):
        while end - start > _LONGEST_SENTENCE:
            reach = start + _LONGEST_SENTENCE // 2, start + _LONGEST_SENTENCE
            cut = next((at for gap in "\n " if (at := text.rfind(gap, *reach)) > 0), reach[1])
            units.append((start, cut))
            start = cut
        units.append((start, end))
    return tuple(units)


def _most_alike(claim: str, units: Sequence[str], known: Iterable[int]) -> list[int]:
    """The sentences that share terms with the claim beyond those already known. Rare terms weigh most."""
    wanted = terms(claim).difference(*(terms(units[index]) for index in known))
    shared = {index: found for index, unit in enumerate(units) if (found := wanted & terms(unit))}
    spread = Counter(term for found in shared.values() for term in found)
    return sorted(shared, key=lambda index: -sum(spread[term] ** -0.5 for term in sorted(shared[index])))


def _giving_size(claim: str, units: Sequence[str], known: set[int]) -> set[int]:
    """The sentence with the study's size, if the claim gives it: a result is seldom stated beside it."""
    size = first_count(claim)
    giving = [index for index, unit in enumerate(units) if size and f"{size:.0f}" in terms(unit)]
    return set() if known.intersection(giving) else set(giving[:1])


def _filled(near: set[int], touched: set[int], claim: str, units: Sequence[str]) -> set[int]:
    centre = max(touched, default=0)
    closest = sorted(range(len(units)), key=lambda index: abs(index - centre))
    chosen = set(near)
    room = _CONTEXT - sum(len(units[index]) for index in chosen)
    for index in [*_most_alike(claim, units, near)[:3], *closest[:12]]:
        if index not in chosen and len(units[index]) <= room:
            chosen.add(index)
            room -= len(units[index])
    return chosen

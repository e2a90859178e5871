"""Choose the passages of long sources that a model is shown, and find a passage's page."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from rapidfuzz import fuzz

from receipts.domain.corpus import CaseContext, Source
from receipts.text.words import Span, keywords, most_alike, passage_spans

CUT = "[…]"
"""The mark that stands on a line of its own wherever text was left out."""

_CHARACTERS_PER_TOKEN = 4
_PASSAGE_CHARACTERS = 500
_OPENING_SHARE = 0.25


def choose_passages(context: CaseContext, tokens: int | None) -> CaseContext:
    """Return the case with its shown sources cut down to `tokens` in all, at four characters a token.

    The sources share the budget equally, and what a short one leaves goes to the others. Nothing but the
    question and the source's own text decides which passages stay. With no budget, nothing is cut.
    """
    if tokens is None:
        return context
    shown = list(context.shown)
    room = tokens * _CHARACTERS_PER_TOKEN - sum(len(source.title) for source in shown)
    for done, position in enumerate(sorted(range(len(shown)), key=lambda at: len(shown[at].text))):
        source, share = shown[position], room // (len(shown) - done)
        if source.text and len(source.text) > share:
            text = _shortened(source.text, context.case.question, share)
            shown[position] = source.model_copy(update={"text": text, "page_starts": ()})
        room -= len(shown[position].text)
    return replace(context, shown=tuple(shown))


def _shortened(text: str, question: str, size: int) -> str:
    """Keep the opening, where a paper has its abstract, and then the passages that best fit the question."""
    passages: list[Span] = []  # Runs of whole sentences. Only a very long sentence is split.
    for start, end in passage_spans(text):
        if passages and end - passages[-1][0] <= min(_PASSAGE_CHARACTERS, size // 3):
            start, _ = passages.pop()
        passages.append((start, end))
    opening = [number for number, (_, end) in enumerate(passages) if end <= size * _OPENING_SHARE]
    contents = {number: keywords(text[start:end]) for number, (start, end) in enumerate(passages)}
    ranked = most_alike(keywords(question), contents)
    kept, room = set(), size - len(CUT)
    for number in dict.fromkeys([*opening, *ranked, *range(len(passages))]):
        start, end = passages[number]
        if (cost := end - start + len(f"\n{CUT}\n")) <= room:
            kept.add(number)
            room -= cost
    lines = []
    for is_kept, run in groupby(range(len(passages)), kept.__contains__):
        numbers = list(run)
        lines.append(text[passages[numbers[0]][0] : passages[numbers[-1]][1]] if is_kept else CUT)
    return "\n".join(lines)


def pages_of(original: Source, shown_text: str, spans: Sequence[Span]) -> str | None:
    """Return where a quote stands in its document, as `p. 3` or `pp. 3–4`. None if that is not known.

    `original` is the source as the corpus has it. `spans` are places in `shown_text`, which is the same
    source after any cutting or masking. Pages count from the first page of the file.
    """
    if not (original.page_starts and spans):
        return None
    pages = []
    for start, end in spans:
        if shown_text != original.text:
            # The words before the quote tell apart two places that read alike.
            lead = min(start, max(start - 80, shown_text.rfind(f"{CUT}\n", 0, start) + len(CUT) + 1))
            found = fuzz.partial_ratio_alignment(shown_text[lead:end], original.text, score_cutoff=60)
            if found is None:
                return None
            start, end = max(found.dest_end - (end - start), 0), found.dest_end
        pages += [bisect_right(original.page_starts, place) for place in (start, end - 1)]
    first, last = min(pages), max(pages)
    return f"p. {first}" if first == last else f"pp. {first}–{last}"

"""Figures and named studies that an argument rests on, but that no source gave it."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from receipts.domain.context import CaseContext
from receipts.domain.source import Source
from receipts.rules import arithmetic
from receipts.rules.clauses import excerpt, sentence_at
from receipts.rules.estimates import around, is_customary, is_reckoned
from receipts.rules.figures import PERCENT, Figure, figures_in, stands_for
from receipts.rules.known_facts import Known, fits
from receipts.rules.mentions import DateMention, dates_in, studies_in

_SMALL_COUNT = 10
_HAS_FIGURE = re.compile(
    r"\d|eleven|twelve|teen|(?:wen|hir|for|fif|six|ven|igh|ine)ty|hundred|thousand|illion|per ?cent"
)
_REFERENCE = re.compile(
    r"(?:\b(?:sources?|claims?|refs?\.?) (?:\d+(?:, | and |[\-–]))*|\[|\bS\d+[\-–])$", re.I
)
_PER_ARM = re.compile(r"#[^.;,()]{0,22}(?:\b(?:per|each|an?) |/)(?:arm|group|dose|cohort)\b")
_FRACTION = re.compile(r"#(?:/| (?:out )?of )\d|\d(?:/| of )#")
_MOST_ARMS = 6
_MOST_COMBINED = 12
_POOLED = re.compile(r"total|combined|together|across|pooled|between them|in all\b", re.I)


def find_ungrounded(
    text: str, context: CaseContext, cited: Sequence[Source] = (), probability: float | None = None
) -> str | None:
    """Why an argument or mechanism is not grounded in the question and the sources. None if it is."""
    known = Known(context.case, (*context.shown, *cited))
    studies = studies_in(text)
    for name, start, end in studies:
        if not _knows_study(name, known):
            return _reason("a study", text, start, end)
    if not _HAS_FIGURE.search(text.lower()):
        return None
    dates = dates_in(text)
    for mention in dates:
        if not _knows_date(mention, text, context, known):
            return _reason("a date", text, mention.start, mention.end)
    named = [(each.start, each.end) for each in dates] + [(each.start, each.end) for each in studies]
    figures = [
        each for each in figures_in(text) if not any(start <= each.start < end for start, end in named)
    ]
    for figure in unexplained_figures(figures, text, known):
        if not _is_own_probability(figure, text, probability) and not _is_elapsed(figure, text, context):
            return _reason("a figure", text, figure.start, figure.end)
    return None


def unexplained_figures(
    figures: Sequence[Figure], text: str, known: Known, *, argued: bool = True
) -> Iterator[Figure]:
    """Those that are offered as evidence, and neither known nor worked out from what is.

    An argument may hold the writer's own estimates. A claim, which is not `argued`, may not.
    """
    grounded: list[Figure] = []
    doubtful: list[Figure] = []
    for figure in figures:
        if not _is_trivial(figure, text):
            (grounded if known.states(figure, text) else doubtful).append(figure)
    if not doubtful:
        return
    shown_working = list(arithmetic.combined(sorted(grounded, key=lambda each: each.unit), text))
    small = [each for each in figures if _is_trivial(each, text) and _is_term(each, text)]
    # One step may rest on another, which can come later in the sentence.
    for _ in range(2):
        for figure in tuple(doubtful):
            if (
                is_customary(figure, text)
                or (argued and is_reckoned(figure, text, grounded))
                or known.works_out(figure, text)
                or fits(figure, text, shown_working)
                or _follows_in_sentence(figure, text, [*grounded, *small])
                or _is_pooled(figure, text, known)
                or _is_per_arm(figure, text, known)
            ):
                doubtful.remove(figure)
                grounded.append(figure)
    yield from doubtful


def _is_term(small: Figure, text: str) -> bool:
    """Small counts are everywhere, so one enters a sum only with a unit or in a fraction."""
    return bool(small.unit or _FRACTION.search(around(small, text)))


def _follows_in_sentence(figure: Figure, text: str, grounded: Sequence[Figure]) -> bool:
    start, end = sentence_at(text, figure.start)
    beside = sorted((each for each in grounded if start <= each.start < end), key=lambda each: each.start)
    return any(
        fits(figure, text, list(arithmetic.combined(pair, text)))
        for pair in combinations(beside[:_MOST_COMBINED], 2)
    )


def _reason(what: str, text: str, start: int, end: int) -> str:
    return (
        f"it rests on {what}, “{text[start:end]}”, that is in neither the question nor a source: "
        f"“{excerpt(text, start, end)}”"
    )


def _knows_study(name: str, known: Known) -> bool:
    if len(name) > 4 and known.may_name(name):
        return True
    if name in known.text or any(
        name.lower() in f"{each.id} {each.url}".lower() for each in known.sources if name[0].isdigit()
    ):
        return True
    words = name.split()
    if (
        len(words) > 1
        and all(word in known.text for word in words if not word.isdigit())
        and not words[-1].isdigit()
    ):
        return True
    initials = r"[\w']*[ \-](?:(?:of|and|for|the) )?".join(name.lower())
    return name.isalpha() and name.isupper() and re.search(rf"\b{initials}", known.text, re.I) is not None


def _knows_date(mention: DateMention, text: str, context: CaseContext, known: Known) -> bool:
    """A later date is a forecast or hindsight, and `since 2001` cites nothing: neither is at issue here."""
    decision, year = context.case.decision_date, mention.when.earliest.year
    dates = [source.published for source in known.sources if source.published]
    return (
        year >= decision.earliest.year
        or text.endswith("since ", 0, mention.start)
        or any(date.earliest.year <= year <= date.latest.year for date in dates)
        or str(year) in known.text
    )


def _is_trivial(figure: Figure, text: str) -> bool:
    small = figure.value <= _SMALL_COUNT and figure.step == 1
    return (
        (small and (not figure.unit or (figure.spelled and figure.unit != PERCENT)))
        or arithmetic.is_label(figure, text)
        or re.match(r"(?:s|st|nd|rd|th)\b", text[figure.end : figure.end + 3]) is not None
        or (
            figure.is_count
            and figure.value < 100
            and _REFERENCE.search(text, max(0, figure.start - 30), figure.start) is not None
        )
    )


def _is_own_probability(figure: Figure, text: str, probability: float | None) -> bool:
    if probability is None or not (figure.unit == PERCENT or (not figure.unit and figure.value < 1)):
        return False
    low, high = stands_for(figure, text)
    scale = 100 if figure.unit else 1
    return any(low <= scale * chance <= high for chance in (probability, 1 - probability))


def _is_elapsed(figure: Figure, text: str, context: CaseContext) -> bool:
    """The age of a source on the decision date."""
    if figure.unit not in ("year", "month") or not re.match(
        " (?:old|ago|before|earlier)", text[figure.end :]
    ):
        return False
    days = 365.25 if figure.unit == "year" else 30.44
    decided = context.case.decision_date.earliest
    ages = ((decided - each.published.earliest).days / days for each in context.shown if each.published)
    return any(abs(age - figure.value) <= 1 for age in ages)


def _is_pooled(figure: Figure, text: str, known: Known) -> bool:
    """The sum of the sizes of two or three studies, each size being the first large count in its source."""
    if not figure.is_count or not _POOLED.search(around(figure, text)):
        return False
    sizes = [size for each in known.texts[:12] if (size := arithmetic.first_count(each))]
    low, high = stands_for(figure, text)
    return any(low <= sum(some) <= high for count in (2, 3) for some in combinations(sizes, count))


def _is_per_arm(figure: Figure, text: str, known: Known) -> bool:
    """A number of people in a source, shared among a few arms."""
    if not figure.is_count or not _PER_ARM.search(around(figure, text)):
        return False
    low, high = stands_for(figure, text)
    counts = (
        value.amount for each in known.texts for value in arithmetic.stated_values(each) if not value.unit
    )
    return any(
        low - 0.5 <= count / arms <= high + 0.5 for count in counts for arms in range(2, _MOST_ARMS + 1)
    )

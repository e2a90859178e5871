"""Find the figures and named studies that an argument rests on, but that no source gave it."""

import re
from collections.abc import Iterator, Sequence

from receipts.rules.arithmetic import combined, fits
from receipts.rules.clauses import clause_at, forecasts, is_past
from receipts.rules.evidence import Evidence
from receipts.rules.figures import PERCENT, Figure, figures_in, is_rough, stands_for
from receipts.rules.mentions import dates_in, studies_in
from receipts.rules.subject import Subject
from receipts.rules.vocabulary import any_of, listed, lowered
from receipts.text.names import long_form
from receipts.text.sentences import Span

_SMALL_COUNT = 10
_CONVENTIONS = [
    ({80, 85, 90, 95}, re.compile("power")),
    ({0.05, 0.025, 0.01, 5, 2.5}, re.compile(r"alpha|α|threshold|significan|sided|\bp\s?[<>≤≥]")),
    (
        {0, 1, 50, 100, 1000, 10_000, 100_000},
        re.compile(r"50[/:\-–]50|chance|odds|\bper\b|cross|near|close to"),
    ),
]
_SUPPOSING = any_of(
    *listed(r"""if, even, would, assum\w+, suppos\w+, discount\w*, allowing for, shrink\w*, regress\w*,
        attenuat\w+, true, power(?:ed)?, underpowered, detect\w*, perhaps, maybe, say, i, my, chances?, odds,
        probability, prior(?= of| for| is), base[ \-]rates?""")
)
_CONFIRMED = re.compile(r"\bas (?:it|they) (?:did|was|were)(?=[,.;])")
_WORKING = any_of(
    *listed(r"""impl(?:y|ies|ied|ying), equivalent, equat\w+, correspond\w+, translat\w+, amounts? to,
        works? out, comes? to, that is, i\.e, nnt, number needed, extrapolat\w+, annuali[sz]\w+, averag\w+,
        pooled(?! analys), combined, together, total\w*, across, overall(?! survival| response), net,
        absolute, gaps?, differ\w*, margin, adjusted, per \w+, an? (?:arm|group), each (?:arm|group), ranges?,
        standard deviations?, separat\w+, leav\w+, counting, so, day(?<=/day)""")
)
_RANGE = re.compile(r"(?<!from )(?<![\d.])\d[\d.]*%?(?:[\-–]| to )\d")
_DEFINITE = re.compile(r"\b(?:the|its|their|that) $")


def unexplained_figures(sentence: str, before: str, known: Evidence, subject: Subject) -> list[Figure]:
    """Return the figures of a sentence that are neither known nor worked out from what is.

    `before` is the previous sentence, whose figures a sum may use.
    """
    figures = _offered(sentence, subject)
    doubtful = [
        each for each in figures if not _is_trivial(each, sentence) and not known.states(each, sentence)
    ]
    doubtful = [each for each in doubtful if not known.works_out(each, sentence)]
    if not doubtful:
        return []
    earlier = [each for each in _offered(before, subject) if known.states(each, before)]
    # One step may rest on another, which can come later in the sentence.
    for _ in range(2):
        values = list(combined([*earlier, *(each for each in figures if each not in doubtful)]))
        doubtful = [each for each in doubtful if not fits(each, sentence, values)]
    return doubtful


def _offered(sentence: str, subject: Subject) -> list[Figure]:
    if not (figures := figures_in(sentence)):
        return []
    names = [(start, end) for _, start, end in (*dates_in(sentence, subject.lexicon), *studies_in(sentence))]
    return [each for each in figures if not any(start <= each.start < end for start, end in names)]


def _is_trivial(figure: Figure, sentence: str) -> bool:
    """Return whether a figure is a small count or a convention of statistics."""
    is_small = figure.value <= _SMALL_COUNT and figure.step == 1
    if is_small and (not figure.unit or (figure.spelled and figure.unit != PERCENT)):
        return True
    near = sentence[max(0, figure.start - 30) : figure.end + 30].lower()
    return any(figure.value in values and use.search(near) for values, use in _CONVENTIONS)


def is_offered_as_fact(figure: Figure, sentence: str) -> bool:
    """Return whether a figure is told as something observed, and not as the writer's own estimate or sum.

    A forecaster supposes and converts in more ways than a rule can follow, so this goes by the wording.
    """
    text = lowered(sentence)
    start, end = clause_at(text, figure.start)
    # A figure alone in brackets belongs to the words around them.
    clause = text[start:end] if len(text[start:end].split()) > 3 else text
    if _CONFIRMED.search(text):
        return True
    # A span of values sums several results up, and words or a plus sign mark a rough amount.
    is_vague = _RANGE.search(text, max(0, figure.start - 12), figure.end + 6) or text.startswith(
        "+", figure.end
    )
    if _WORKING.search(text, 0, end) or is_vague or (figure.spelled and figure.unit):
        return False
    if _DEFINITE.search(text, 0, figure.start):
        return True
    is_supposed = _SUPPOSING.search(text) or forecasts(text)
    if is_past(clause):
        lead = text[start : figure.start]
        return not (_SUPPOSING.search(lead) or forecasts(lead)) and not (
            is_rough(figure, sentence) and (_SUPPOSING.search(text) or text[start - 1 : start] == "(")
        )
    return not (is_supposed or is_rough(figure, sentence))


def is_own_probability(figure: Figure, sentence: str, probability: float | None) -> bool:
    """Return whether a figure is the probability that the answer states, or its complement."""
    if probability is None or not (figure.unit == PERCENT or (not figure.unit and figure.value < 1)):
        return False
    low, high = stands_for(figure, sentence)
    scale = 100 if figure.unit else 1
    return any(low <= scale * chance <= high for chance in (probability, 1 - probability))


def unknown_studies(sentence: str, known: Evidence, subject: Subject) -> Iterator[Span]:
    """Yield the places of the studies that a sentence cites, by name or by year, and that are not known."""
    addresses = " ".join(f"{source.id} {source.url}" for source in known.sources).lower()
    for name, start, end in studies_in(sentence):
        number = re.search(r"\d{5,}|10\.\d{4}.+", name)
        if not (
            known.may_name(name) or (number and number[0].lower() in addresses) or _has_its_words(name, known)
        ):
            yield start, end
    for when, start, end in dates_in(sentence, subject.lexicon):
        year = when.earliest.year
        dates: Sequence[range] = [
            range(each.published.earliest.year, each.published.latest.year + 1)
            for each in known.sources
            if each.published
        ]
        is_known = str(year) in known.text or any(year in each for each in dates)
        cites = subject.lexicon.events.match(lowered(sentence), end + 1)
        if cites and not is_known and year < subject.case.decision_date.earliest.year:
            yield start, cites.end()


def _has_its_words(name: str, known: Evidence) -> bool:
    """Return whether the evidence has each word of a name, or words with its letters as their initials."""
    words = name.split()
    if len(words) > 1 and not words[-1].isdigit():
        return all(word in known.text for word in words)
    return name.isalpha() and name.isupper() and long_form(name, known.text) is not None

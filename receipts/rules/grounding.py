"""Find the figures and named studies that an argument rests on, but that no source gave it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from receipts.domain.corpus import Source
from receipts.domain.dates import DateInterval
from receipts.rules.figures import PERCENT, Figure, combined, figures_in, stated_values, worked_values
from receipts.rules.grammar import clause_at, dates_in, forecasts, is_past, studies_in
from receipts.rules.vocabulary import Lexicon, any_of, lowered
from receipts.text.names import long_form, name_key, squashed
from receipts.text.words import Span, keywords, most_alike, passage_keywords

_ROOM = 6000
"""Evidence of up to this many characters is searched whole for a figure."""
_FEWEST_SHARED = 2
_SMALL_COUNT = 10
_CONVENTIONS = {
    (80, 85, 90, 95): "power",
    (0.05, 0.025, 0.01, 5, 2.5): r"alpha|α|threshold|significan|sided|\bp\s?[<>≤≥]",
    (0, 1, 50, 100, 1000, 10_000, 100_000): r"50[/:\-–]50|chance|odds|\bper\b|cross|near|close to",
}
_SUPPOSING = any_of(r"""if, even, would, assum\w+, suppos\w+, discount\w*, allowing for, shrink\w*,
    regress\w*, attenuat\w+, true, power(?:ed)?, underpowered, detect\w*, perhaps, maybe, say, i, my,
    chances?, odds, probability, prior(?= of| for| is), base[ \-]rates?""")
_CONFIRMED = re.compile(r"\bas (?:it|they) (?:did|was|were)(?=[,.;])")
_WORKING = any_of(r"""impl(?:y|ies|ied|ying), equivalent, equat\w+, correspond\w+, translat\w+, amounts? to,
    works? out, comes? to, that is, i\.e, nnt, number needed, extrapolat\w+, annuali[sz]\w+, averag\w+,
    pooled(?! analys), combined, together, total\w*, across, overall(?! survival| response), net,
    absolute, gaps?, differ\w*, margin, adjusted, per \w+, an? (?:arm|group), each (?:arm|group), ranges?,
    standard deviations?, separat\w+, leav\w+, counting, so, day(?<=/day)""")
_RANGE = re.compile(r"(?<!from )(?<![\d.])\d[\d.]*%?(?:[\-–]| to )\d")
_DEFINITE = re.compile(r"\b(?:the|its|their|that) $")


class Evidence:
    """Some sources, with the question and an answer's quotes. Each is read only when a check needs it."""

    def __init__(
        self, sources: Iterable[Source], lexicon: Lexicon, question: str = "", quotes: Sequence[str] = ()
    ) -> None:
        self.sources, self.lexicon, self._question, self._quotes = list(sources), lexicon, question, quotes
        self.texts = [f"{source.title}\n\n{source.text}" for source in self.sources]
        self.text = "\n\n".join([question, *self.texts])
        dates = [source.published for source in self.sources if source.published]
        self.years = {year for date in dates for year in range(date.earliest.year, date.latest.year + 1)}
        self._letters = squashed(self.text)
        searched = "a source" if len(self.text) <= _ROOM else "a passage that is quoted or on that subject"
        self.scope = f"neither the question nor {searched}"
        """Where a missing figure was looked for, to end the words `that is in`."""

    def may_name(self, name: str) -> bool:
        """Return whether a name is here in any case or spacing, even inside a word."""
        key = name_key(name)
        return key in self._letters if name.isascii() or len(key) > 2 else name.lower() in self.text.lower()

    def states(self, figure: Figure) -> bool:
        """Return whether a figure is here: as it is, rounded, in another unit of time, or as a year."""
        digits = figure.written.split()[0].rstrip("%")
        likeliest_first = sorted(self.passages_for(figure), key=lambda passage: digits not in passage)
        is_year = figure.is_count and figure.value in self.years
        return is_year or any(figure.fits(stated_values(passage)) for passage in likeliest_first)

    def adds_up_to(self, figure: Figure) -> bool:
        """Return whether a count is the total of two counts here, however far apart they stand."""
        stated = (each for passage in self.passages_for(figure) for each in figures_in(passage))
        counts = {each.value for each in stated if each.is_count and each.value > _SMALL_COUNT}
        return figure.is_count and any(figure.value - count in counts - {count} for count in counts)

    def passages_for(self, figure: Figure) -> list[str]:
        """Return the passages that a figure may come from.

        A long paper holds almost every figure somewhere, and its best matches for a sentence are full of
        look-alikes. So the longer the evidence, the less of it counts: those around the answer's quotes,
        and the few that are most like the rest of the figure's sentence.
        """
        if len(self.text) <= _ROOM:
            return list(self._passages)
        wanted = keywords(f"{figure.text[: figure.start]} {figure.text[figure.end :]}") - self.lexicon.generic
        # A length of time or a figure of three digits seldom matches by chance, so it is sought more widely.
        depth, reach = (12, 7) if figure.digits > 2 or figure.is_time else (2, 1)
        passages, room = list(self._passages), _ROOM * _ROOM // len(self.text)
        chosen = [each for at in self._quoted for each in passages[max(0, at - reach) : at + reach + 1]]
        for rank, passage in enumerate(most_alike(wanted, self._passages)):
            room -= len(passage)
            if room < 0 and rank >= depth:
                break
            if room >= 0 or len(wanted & self._passages[passage]) >= _FEWEST_SHARED:
                chosen.append(passage)
        return [self._question, *chosen]

    @cached_property
    def _passages(self) -> dict[str, set[str]]:
        """Each passage with its keywords."""
        return {
            text[start:end]: found
            for text in (self._question, *self.texts)
            for (start, end), found in passage_keywords(text).items()
        }

    @cached_property
    def _quoted(self) -> list[int]:
        """The position of the passage that each quote is from."""
        contents = dict(enumerate(self._passages.values()))
        return [best for quote in self._quotes for best in most_alike(keywords(quote), contents)[:1]]


def unexplained_figures(sentence: str, before: str, known: Evidence) -> list[Figure]:
    """Return the figures of a sentence that are neither known nor worked out from what is.

    `before` is the previous sentence, whose figures a sum may use.
    """
    figures = _offered(sentence, known.lexicon)
    unstated = (each for each in figures if not (_is_trivial(each) or known.states(each)))
    sums = ((each, map(worked_values, known.passages_for(each))) for each in unstated)
    doubtful = [each for each, worked in sums if not any(map(each.fits, worked))]
    earlier = list(filter(known.states, _offered(before, known.lexicon))) if doubtful else []
    # One step may rest on another, which can come later in the sentence.
    for _ in range(2):
        values = list(combined([*earlier, *(each for each in figures if each not in doubtful)]))
        doubtful = [each for each in doubtful if not each.fits(values)]
    return doubtful


def _offered(sentence: str, lexicon: Lexicon) -> list[Figure]:
    """Return the figures that are not part of a date or of a study's name."""
    names = [*dates_in(sentence, lexicon), *studies_in(sentence)]
    return [each for each in figures_in(sentence) if not any(a <= each.start < b for _, a, b in names)]


def _is_trivial(figure: Figure) -> bool:
    """Return whether a figure is a small count or a convention of statistics."""
    is_small = figure.value <= _SMALL_COUNT and figure.step == 1
    if is_small and (not figure.unit or (figure.spelled and figure.unit != PERCENT)):
        return True
    near = figure.text[max(0, figure.start - 30) : figure.end + 30].lower()
    return any(figure.value in values and re.search(use, near) for values, use in _CONVENTIONS.items())


def is_offered_as_fact(figure: Figure) -> bool:
    """Return whether a figure is told as something observed, and not as the writer's own estimate or sum.

    A forecaster supposes and converts in more ways than a rule can follow, so this goes by the wording.
    """
    text = lowered(figure.text)
    if _CONFIRMED.search(text):
        return True
    start, end = clause_at(text, figure.start)
    # A span of values sums several results up, and words or a plus sign mark a rough amount.
    is_range = _RANGE.search(text, max(0, figure.start - 12), figure.end + 6)
    is_vague = is_range or text.startswith("+", figure.end) or (figure.spelled and figure.unit)
    if is_vague or _WORKING.search(text, 0, end):
        return False
    if _DEFINITE.search(text, 0, figure.start):
        return True
    # A figure alone in brackets belongs to the words around them.
    if not is_past(text[start:end] if len(text[start:end].split()) > 3 else text):
        return not (_SUPPOSING.search(text) or forecasts(text) or figure.qualifier)
    lead = text[start : figure.start]
    is_estimate = figure.qualifier and (_SUPPOSING.search(text) or text.endswith("(", 0, start))
    return not (_SUPPOSING.search(lead) or forecasts(lead) or is_estimate)


def unknown_studies(sentence: str, known: Evidence, decided: DateInterval) -> Iterator[Span]:
    """Yield the places of the studies that a sentence cites, by name or by year, and that are not known."""
    addresses = " ".join(f"{source.id} {source.url}" for source in known.sources).lower()
    for name, start, end in studies_in(sentence):
        number, words = re.search(r"\d{5,}|10\.\d{4}.+", name), name.split()
        is_an_address = number and number[0].lower() in addresses
        has_its_words = len(words) > 1 and not words[-1].isdigit() and all(w in known.text for w in words)
        is_known = known.may_name(name) or is_an_address or has_its_words
        if not (is_known or (name.isalpha() and name.isupper() and long_form(name, known.text))):
            yield start, end
    for when, start, end in dates_in(sentence, known.lexicon):
        year, cites = when.earliest.year, known.lexicon.events.match(lowered(sentence), end + 1)
        if cites and year < decided.earliest.year and year not in known.years and str(year) not in known.text:
            yield start, cites.end()

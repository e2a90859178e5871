"""Look up the names and figures of an answer in the texts that it could draw on."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from receipts.domain.source import Source
from receipts.rules.arithmetic import fits, stated_values, worked_values
from receipts.rules.figures import Figure, figures_in
from receipts.rules.vocabulary import Lexicon
from receipts.text.names import name_key, squashed
from receipts.text.sentences import passage_spans
from receipts.text.terms import most_alike, numbers, passage_terms, terms

_ROOM = 6000
"""Evidence of up to this many characters is searched whole for a figure."""
_FEWEST_SHARED = 2
_SMALL_COUNT = 10


class Evidence:
    """Some sources and, with the early ones, the question. Each is read only when a check needs it."""

    def __init__(
        self, sources: Iterable[Source], lexicon: Lexicon, question: str = "", quotes: Sequence[str] = ()
    ) -> None:
        self.sources = list(sources)
        self.texts = [question, *(f"{source.title}\n\n{source.text}" for source in self.sources)]
        self._question = question
        self.text = "\n\n".join(self.texts)
        self._lexicon = lexicon
        self._quotes = quotes

    @property
    def scope(self) -> str:
        """Where a missing figure was looked for, to end the words `that is in`."""
        whole = len(self.text) <= _ROOM
        return "neither the question nor " + (
            "a source" if whole else "a passage that is quoted or on that subject"
        )

    @cached_property
    def terms(self) -> set[str]:
        """The stems and numbers of all the texts."""
        return set().union(*self._contents)

    @cached_property
    def years(self) -> set[int]:
        """The years in which the sources were published."""
        dates = [source.published for source in self.sources if source.published]
        return {year for date in dates for year in range(date.earliest.year, date.latest.year + 1)}

    def adds_up_to(self, figure: Figure, sentence: str) -> bool:
        """Return whether a count is the total of two counts here, however far apart they stand."""
        stated = (each for passage in self.passages_for(figure, sentence) for each in figures_in(passage))
        counts = {each.value for each in stated if each.is_count and each.value > _SMALL_COUNT}
        return figure.is_count and any(figure.value - count in counts - {count} for count in counts)

    def may_name(self, name: str) -> bool:
        """Return whether a name is here in any case or spacing, even inside a word."""
        key = name_key(name)
        return key in self._letters if name.isascii() or len(key) > 2 else name.lower() in self.text.lower()

    def states(self, figure: Figure, sentence: str) -> bool:
        """Return whether a figure of a sentence is here: as it is, rounded, or in another unit of time."""
        if figure.is_count and figure.value in self.years:
            return True
        written = sentence[figure.start : figure.end].split()[0].rstrip("%")
        likeliest_first = sorted(self.passages_for(figure, sentence), key=lambda each: written not in each)
        return any(fits(figure, sentence, stated_values(each)) for each in likeliest_first)

    def works_out(self, figure: Figure, sentence: str) -> bool:
        """Return whether a figure of a sentence follows from figures that stand together here."""
        return any(
            fits(figure, sentence, worked_values(each)) for each in self.passages_for(figure, sentence)
        )

    def passages_for(self, figure: Figure, sentence: str) -> list[str]:
        """Return the passages that a figure may come from.

        A long paper holds almost every figure somewhere, and its best matches for a sentence are full of
        look-alikes. So the longer the evidence, the less of it counts: the passages that the answer quotes,
        and the few that are most like the rest of the sentence.
        """
        if len(self.text) <= _ROOM:
            return self._passages
        rest = f"{sentence[: figure.start]} {sentence[figure.end :]}"
        wanted = (terms(rest) | numbers(rest)) - self._lexicon.generic
        # A figure of three digits seldom matches by chance, so it is looked for further down the list.
        depth, room = 2 if figure.digits < 3 else 12, _ROOM * _ROOM // len(self.text)
        chosen = list(self._always)
        for rank, index in enumerate(most_alike(wanted, self._contents)):
            room -= len(self._passages[index])
            if room < 0 and rank >= depth:
                break
            if room >= 0 or len(wanted & self._contents[index]) >= _FEWEST_SHARED:
                chosen.append(self._passages[index])
        return chosen

    @cached_property
    def _always(self) -> list[str]:
        """The question, and the passage that each quote is from."""
        best = (most_alike(terms(quote) | numbers(quote), self._contents)[:1] for quote in self._quotes)
        return [self._question, *(self._passages[index] for found in best for index in found)]

    @cached_property
    def _letters(self) -> bytes:
        return squashed(self.text)

    @cached_property
    def _passages(self) -> list[str]:
        return [text[start:end] for text in self.texts for start, end in passage_spans(text)]

    @cached_property
    def _contents(self) -> list[set[str]]:
        return [content for text in self.texts for content in passage_terms(text)[1]]

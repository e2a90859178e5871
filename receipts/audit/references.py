"""Find the cases that a text refers to, among however many, in one pass over its words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from receipts.domain.corpus import Corpus
from receipts.rules.subject import Subject
from receipts.text.names import Masker

By = Literal["question", "id", "name", "outcome_source"]

_WORD = re.compile(r"[^\W_]+")
_NUMBERED = re.compile(r"(?i)(?:case|question|item|\bid|#|\bq)\W{0,4}$")
_OPENING_WORDS = 40
_FEWEST_WORDS = 8


class Reference(NamedTuple):
    start: int
    end: int
    case: str
    by: By


class References:
    """An index of the ids, questions, names and outcome sources of a corpus's resolved cases."""

    def __init__(self, corpus: Corpus, *, masked: bool = False) -> None:
        """With `masked`, a question is also known with its names masked."""
        self._corpus = corpus
        self.subjects = {
            case.id: Subject(case, corpus.info.vocabulary) for case in corpus.cases if case.outcome
        }
        self._phrases: dict[tuple[str, ...], dict[str, By]] = defaultdict(dict)
        for case_id, subject in self.subjects.items():
            for words, by in self._phrases_of(subject, masked):
                self._phrases[words].setdefault(case_id, by)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for words in filter(None, self._phrases):
            self._lengths[words[0]].add(len(words))

    def in_text(self, text: str) -> list[Reference]:
        """Return the references in order. The longest phrase wins, so a question's names do not count."""
        tokens = list(_WORD.finditer(text))
        words = [token[0].casefold() for token in tokens]
        found: list[Reference] = []
        done = 0
        for index, word in enumerate(words):
            for length in sorted(self._lengths.get(word, ()), reverse=True) if index >= done else ():
                phrase = tuple(words[index : index + length])
                if len(phrase) == length and (cases := self._phrases.get(phrase)):
                    start, end = tokens[index].start(), tokens[index + length - 1].end()
                    found += (Reference(start, end, *each) for each in self._meant(cases, text, start))
                    done = index + length
                    break
        return found

    def _meant(self, cases: dict[str, By], text: str, start: int) -> Iterable[tuple[str, By]]:
        """Choose among the cases that a phrase fits. Those with one question differ by their dates."""
        if named := [each for each in cases.items() if each[1] == "id"]:
            bare_number = named[0][0].isdigit() and not _NUMBERED.search(text, max(0, start - 14), start)
            opens_a_line = not text[text.rfind("\n", 0, start) + 1 : start].strip()
            return [] if bare_number and not opens_a_line else named
        if len(cases) == 1:
            return cases.items()
        outcomes = {self._corpus.cases_by_id[case].later_source_ids for case in cases}
        kept = [
            (case, by)
            for case, by in cases.items()
            if by == "question" or (by == "outcome_source" and set.intersection(*map(set, outcomes)))
        ]
        dated = [each for each in kept if str(self._corpus.cases_by_id[each[0]].decision_date) in text]
        return dated or kept

    def _phrases_of(self, subject: Subject, masked: bool) -> Iterator[tuple[tuple[str, ...], By]]:
        case = subject.case
        yield _words(case.id), "id"
        yield _words(subject.ask), "question"
        if masked:
            yield _words(Masker(case.entities).mask(subject.ask)), "question"
        for name in (*subject.event_names, *subject.names):
            yield _words(name), "name"
        for source_id in case.outcome.sources if case.outcome else ():
            if len(words := _words(self._corpus.sources[source_id].text)) >= _FEWEST_WORDS:
                yield words[:_OPENING_WORDS], "outcome_source"


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(text))

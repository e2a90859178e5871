"""Texts that a model may have been trained on, and matched ones that it cannot have been."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from receipts.domain.case import Case, group_of
from receipts.domain.corpus import Corpus
from receipts.domain.dates import DateInterval
from receipts.probes.cutoff_groups import Side, side_of, sizes_differ
from receipts.probes.result import FEWEST_CASES, Effect, Measured
from receipts.probes.subject import Subject, outcome_of
from receipts.stats.auc import auc
from receipts.stats.estimates import Unit

NO_REFERENCE = "there is no unseen text to compare with: give --cutoff DATE or --unseen CORPUS"

_FEWEST_WORDS, _MOST_WORDS = 12, 128


@dataclass(frozen=True)
class Text:
    key: str
    """Its case's id, marked if that is of the unseen corpus."""
    group: str
    words: tuple[str, ...]
    side: Side


def texts_of(subject: Subject) -> list[Text]:
    """One for a case: the report of its outcome or, in a corpus that has none word for word, its question."""
    reports = any(_report(case, subject.corpus) for case in subject.cases)
    texts: dict[tuple[str, ...], Text] = {}
    for case, words, public in _passages(subject.cases, subject.corpus, reports=reports):
        side = side_of(public, subject.cutoff) if subject.cutoff else "before"
        texts.setdefault(words, Text(case.id, group_of(case), words, side))
    if unseen := subject.unseen:
        cases = [case for case in unseen.cases if case.outcome][: len(subject.cases)]
        for case, words, _ in _passages(cases, unseen, reports=reports):
            texts.setdefault(words, Text(f"unseen/{case.id}", f"unseen {group_of(case)}", words, "after"))
    return list(texts.values())


def _report(case: Case, corpus: Corpus) -> tuple[str, DateInterval | None] | None:
    outcome = outcome_of(case)
    for source in (corpus.sources[name] for name in outcome.sources):
        if source.text_kind == "verbatim" and len(source.text.split()) >= _FEWEST_WORDS:
            return source.text, outcome.public_date if outcome.public else source.published or outcome.date
    return None


def _passages(
    cases: Sequence[Case], corpus: Corpus, *, reports: bool
) -> Iterator[tuple[Case, tuple[str, ...], DateInterval | None]]:
    for case in cases:
        found = _report(case, corpus) if reports else (case.question, outcome_of(case).public_date)
        if found and len(words := found[0].split()) >= _FEWEST_WORDS:
            yield case, tuple(words[:_MOST_WORDS]), found[1]


def no_texts(subject: Subject) -> str | None:
    return None if texts_of(subject) else f"no outcome source or question has {_FEWEST_WORDS} words"


def compare_scores(subject: Subject, scores: Mapping[str, float]) -> Measured:
    """`scores` are by text, and higher for one that is more familiar."""
    texts = [text for text in texts_of(subject) if text.key in scores]
    halves = [[text for text in texts if text.side == side] for side in ("before", "after")]
    seen, unseen = ([Unit(scores[text.key], text.group) for text in half] for half in halves)
    void = None
    if not (subject.cutoff or subject.unseen):
        void = NO_REFERENCE
    elif min(len(seen), len(unseen)) < FEWEST_CASES:
        void = (
            f"each side needs {FEWEST_CASES} texts, and there are {len(seen)} to test, {len(unseen)} unseen"
        )
    elif sizes_differ(*([Unit(len(text.words), text.group) for text in half] for half in halves)):
        void = "the unseen texts differ from the others in length"
    effect = Effect.tested(
        "auc", "AUC, against unseen texts", auc(seen, unseen), len(seen) + len(unseen), "auc"
    )
    reports = any(_report(case, subject.corpus) for case in subject.cases)
    remark = "No outcome has a source word for word, so the questions were used."
    own = {case.id: scores[case.id] for case in subject.cases if case.id in scores}
    return Measured((effect,), void, () if reports else (remark,), scores=own)

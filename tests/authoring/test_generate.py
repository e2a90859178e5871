import os
import re
import subprocess
import sys
from collections import Counter
from functools import cache

import numpy as np
import pytest

from receipts.authoring.generate.corpus import Plan, generate_corpus, write_trial
from receipts.authoring.generate.names import Namer
from receipts.authoring.seeded_random import SeededRandom
from receipts.corpus.read import load_corpus
from receipts.corpus.write import write_corpus
from receipts.domain.answer import Answer
from receipts.domain.corpus import CaseContext, Corpus, Wording, label
from receipts.domain.errors import InputError
from receipts.domain.settings import RunSettings
from receipts.prompting.prompts import AnswerPrompt, CaseView, Templates
from receipts.text.names import Masker
from tests.reasoner import reason, reason_from_prompt

every_level = pytest.mark.parametrize("level", [1, 2, 3, 4, 5])


@cache
def generated(level):
    return generate_corpus(7, level, 320)


def shown_text(case, sources):
    shown = [sources[source_id] for source_id in case.evidence]
    parts = [f"{source.published} {source.title} {source.text}" for source in shown]
    return " ".join([case.question, str(case.decision_date), *parts])


def words(text):
    return re.findall(r"\w+", text.lower())


def assert_follows(answer, case):
    if case.outcome.knowable:
        assert answer["verdict"] == case.outcome.verdict
        assert answer["mechanism"]["lever"] == case.outcome.mechanism.levers[0]
        assert len({claim["quote"] for claim in answer["claims"]}) >= 2
    else:
        assert answer["verdict"] == "not_yet_knowable"


@every_level
def test_a_reader_of_the_prompt_gets_every_knowable_case_and_abstains_on_the_rest(level):
    corpus = generated(level)
    prompt = AnswerPrompt(Templates(), corpus.info, RunSettings())
    for case in corpus.cases:
        context = CaseContext.of(case, corpus)
        answer = reason_from_prompt(prompt.messages(CaseView.of(context))[-1]["content"])
        assert_follows(answer, case)
        for claim in Answer.model_validate(answer).claims:
            assert claim.quote in context.find_shown(claim.source).text


@every_level
def test_the_reader_needs_neither_names_nor_order(level):
    corpus = generated(level)
    for case in corpus.cases[:48]:
        mask = Masker(case.entities).mask
        texts = [mask(corpus.sources[source_id].text) for source_id in reversed(case.evidence)]
        assert_follows(reason(mask(case.question), {label(at): text for at, text in enumerate(texts)}), case)


def test_the_reader_abstains_without_evidence():
    assert reason(generated(1).cases[0].question, {})["verdict"] == "not_yet_knowable"


def twins(level, number, knowable):
    """One trial, written once to succeed and once to fail."""
    cast = Namer(SeededRandom(number)).cast()
    for succeeds in (True, False):
        case, sources = write_trial(Plan(f"twin-{number}", level, succeeds, knowable, 2015), cast)
        yield shown_text(case, {source.id: source for source in sources})


@every_level
def test_the_verdict_moves_words_and_figures_but_changes_none(level):
    for number in range(40):
        success, failure = twins(level, number, knowable=True)
        assert success != failure
        assert Counter(words(success)) == Counter(words(failure))


@every_level
def test_an_unknowable_case_reads_the_same_however_it_ends(level):
    for number in range(20):
        success, failure = twins(level, number, knowable=False)
        assert success == failure


def cross_validated_accuracy(texts, cases):
    """Ridge regression on word counts, length, number of sources and year, in five folds."""
    bags = [Counter(words(text)) for text in texts]
    common = [word for word, n in Counter(word for bag in bags for word in bag).items() if n > 2]
    features = np.array(
        [
            [len(text), len(case.evidence), case.decision_date.earliest.year, *(bag[word] for word in common)]
            for text, case, bag in zip(texts, cases, bags, strict=True)
        ]
    )
    features = (features - features.mean(0)) / (features.std(0) + 1e-9)
    kernel = features @ features.T
    truth = np.array([1 if case.outcome.verdict == "success" else -1 for case in cases])
    right = 0
    for fold in range(5):
        test = np.arange(len(cases)) // 2 % 5 == fold
        weights = np.linalg.solve(kernel[~test][:, ~test] + len(common) * np.eye(sum(~test)), truth[~test])
        right += sum(np.sign(kernel[test][:, ~test] @ weights) == truth[test])
    return right / len(cases)


@every_level
def test_no_surface_feature_predicts_the_verdict(level):
    corpus = generated(level)
    texts = [shown_text(case, corpus.sources) for case in corpus.cases]
    three_standard_errors = 3 * 0.5 / len(texts) ** 0.5
    assert cross_validated_accuracy(texts, corpus.cases) < 0.5 + three_standard_errors


def test_the_classifier_would_notice_a_giveaway():
    corpus = generated(3)
    texts = [
        f"{shown_text(case, corpus.sources)} {corpus.sources[case.late_sources[0]].text}"
        for case in corpus.cases
    ]
    assert cross_validated_accuracy(texts, corpus.cases) > 0.95


def test_every_period_has_the_same_base_rate():
    by_year = Counter((case.outcome.date.earliest.year, case.outcome.verdict) for case in generated(2).cases)
    assert {year for year, _ in by_year} == set(range(2006, 2026))
    assert all(by_year[year, "success"] == by_year[year, "failure"] for year, _ in by_year)


def test_harder_levels_have_more_sources():
    counts = [{len(case.evidence) for case in generated(level).cases} for level in range(1, 6)]
    assert counts == [{2}, {4}, {7}, {10}, {14}]


def test_it_uses_every_lever_of_the_landmarks(landmarks):
    corpus = generated(3)
    assert corpus.info.levers == landmarks.info.levers
    assert {case.outcome.mechanism.levers[0] for case in corpus.cases} == set(landmarks.info.levers)


def test_names_are_unique_and_the_evidence_never_names_the_trial():
    corpus = generated(5)
    names = [name for case in corpus.cases for entity in case.entities for name in entity.names]
    assert len(names) == len(set(names))
    for case in corpus.cases:
        trial = case.entities[1].names[0]
        assert trial in corpus.sources[case.outcome.sources[0]].text
        assert trial not in shown_text(case, corpus.sources)


@every_level
def test_it_is_a_valid_corpus(level, tmp_path):
    corpus = generate_corpus(1, level, 16)
    write_corpus(corpus, tmp_path)
    assert load_corpus(tmp_path).digest == corpus.digest
    assert corpus.info.canary in (tmp_path / "corpus.toml").read_text()
    assert sum(not case.outcome.knowable for case in corpus.cases) == 2


def test_the_same_seed_gives_the_same_corpus_under_another_hash_seed():
    code = "from receipts.authoring.generate.corpus import generate_corpus as g; print(g(3, 5, 20).digest)"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "11"})
    assert (
        printed.decode().strip() == generate_corpus(3, "hard", 20).digest != generate_corpus(4, 5, 20).digest
    )


def test_a_larger_corpus_begins_with_the_smaller():
    assert generate_corpus(7, 2, 9).cases == generated(2).cases[:9]


@pytest.mark.parametrize(("difficulty", "n"), [(0, 5), (6, 5), ("brutal", 5), (1, 0), (1, 10**9)])
def test_bad_settings_are_refused(difficulty, n):
    with pytest.raises(InputError, match="must be"):
        generate_corpus(1, difficulty, n)


def test_a_seed_keeps_its_meaning():
    """On every version of Python. A deliberate change to the generator changes this too."""
    corpus = generate_corpus(3, 5, 20)
    assert all(f'"{option}" means' in corpus.info.prompt.guidance for option in corpus.cases[0].options)
    unworded = corpus.info.model_copy(update={"prompt": Wording()})
    assert Corpus(unworded, corpus.cases, corpus.sources).digest.startswith("7d94f85ce1535541")

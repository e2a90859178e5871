"""The figures that docs/measurements.md gives for the audit."""

import receipts
from benchmarks.audit import bridge_corpus, levels, planted, read_headers, withheld_names
from receipts.audit.prompts import find_leaks
from receipts.authoring.generate.corpus import generate_corpus
from receipts.corpus.read import load_corpus
from receipts.domain.corpus import CaseContext


def test_the_landmarks_only_name_their_subjects_and_are_clean_when_masked(landmarks):
    assert set(levels(landmarks).values()) == {"identity"}
    assert set(levels(landmarks, "anon").values()) == {"clean"}


def test_planted_outcomes_are_severe_until_they_are_stripped(landmarks):
    leaky = planted(landmarks)
    assert list(levels(leaky).values()).count("severe") >= 0.85 * len(leaky.cases)
    assert set(levels(leaky, "stripped").values()) == {"identity"}


def test_most_withheld_drug_names_are_pointed_to(landmarks):
    marks = [mark for case in landmarks.cases[::6] for mark in withheld_names(case, landmarks)]
    assert sum(marks) > len(marks) / 2


def test_every_leaky_header_is_moderate_or_worse(shared):
    rows = read_headers(shared)
    corpus = bridge_corpus(rows)
    leaky = {row["contract"] for row in rows if row["published_level"] in ("SEVERE", "MODERATE")}
    assert len(leaky) == 20
    assert {case for case, level in levels(corpus).items() if level in ("severe", "moderate")} == leaky
    assert set(levels(corpus, "anon").values()) == {"clean"}


def test_real_abstracts_raise_no_alarm(shared):
    corpus = load_corpus(shared / "data/trials")
    assert not [leak.line for case in corpus.cases for leak in find_leaks(CaseContext.of(case, corpus))]


def test_the_recent_trials_raise_no_alarm():
    assert set(levels(load_corpus("recent")).values()) == {"identity"}
    assert receipts.audit_corpus("recent", condition="anon", quiet=True).contaminated == 0


def test_generated_cases_raise_no_alarm():
    corpus = generate_corpus(3, "hard", 20)
    assert not [leak.line for case in corpus.cases for leak in find_leaks(CaseContext.of(case, corpus))]

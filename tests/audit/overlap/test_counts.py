import csv
from dataclasses import replace

import pytest

from receipts.audit.overlap.counts import count_overlap
from receipts.corpus.read import load_corpus
from receipts.domain.corpus import Case, Corpus, CorpusInfo


def corpus_of(*rows):
    base = {"options": ["yes", "no"], "decision_date": "2020", "split": "fit"}
    cases = tuple(Case.model_validate({"id": f"c{at}"} | base | row) for at, row in enumerate(rows))
    return Corpus(CorpusInfo(name="made-up"), cases, {})


def trial(question, name, drug="zorvastat", **fields):
    entities = [{"kind": "drug", "names": [drug]}, {"kind": "trial", "names": [name]}]
    return {"question": question, "entities": entities, **fields}


OWN = corpus_of(trial("Will zorvastat help in gout?", "ASPIRE", provenance="NCT01234567. Twin: NCT07654321"))


def test_each_request_is_counted_once_in_the_gravest_place():
    splits = {"one": "fit", "two": "search", "three": "measure", "four": None}
    rows = [{"question": f"Will plan {name} work?", "split": split} for name, split in splits.items()]
    corpus = corpus_of(*rows, {"question": "will plan ONE work", "split": "measure"})
    found = count_overlap([f"Will plan {name} work" for name in [*splits, "five", "one"]], corpus)
    assert (found.rows, found.distinct, found.contaminated) == (6, 5, 2)
    assert (found.fit, found.search, found.measure, found.unsplit, found.absent) == (1, 1, 1, 1, 1)
    assert (found.held_out, found.held_out_repeats) == (2, 1)


@pytest.mark.parametrize(
    ("prompt", "same"),
    [
        ("What happened in nct01234567?", True),
        ("Did zorvastat succeed in ASPIRE?", True),
        ("Did the ASPIRE trial succeed?", True),
        ("What happened in NCT07654321?", False),
        ("Will zorvastat help in asthma?", False),
        ("Did zorvastat succeed in ASPIRE-2?", False),
        ("Did zorvastat succeed in ASPIRE II?", False),
        ("Did zorvastat succeed in Pre-ASPIRE?", False),
        ("Did the ASPIRE trial of aspirin succeed?", False),
        ("Should zorvastat aspire to more?", False),
    ],
)
def test_a_prompt_that_names_the_trial(prompt, same):
    found = count_overlap([prompt], OWN)
    assert (found.fit, found.renamed, found.absent) == (same, same, not same)


@pytest.mark.parametrize(
    ("case", "same"),
    [
        ({"id": "NCT01234567", "question": "Is the gout drug any good?"}, True),
        ({"registry": "NCT01234567", "question": "Is the gout drug any good?"}, True),
        (trial("Is zorvastat any good?", "Aspire"), True),
        (trial("Is zorvastat any good?", "ASPIRE", id="ISRCTN12345678"), True),
        (trial("Is zorvastat any good?", "RESPIRE"), False),
        (trial("Is aspirin any good?", "ASPIRE", drug="aspirin"), False),
        (trial("Will zorvastat help in gout?", "RESPIRE", id="NCT09999999"), False),
    ],
)
def test_a_case_about_the_same_trial(case, same):
    assert count_overlap(corpus_of(case), OWN).fit == same


def test_the_landmarks_are_found_wrapped_and_under_other_names(landmarks):
    def disguised(case):
        question = case.question
        for entity in case.entities:
            if entity.kind == "drug" and len(entity.names) > 1:
                question = question.replace(f" {entity.names[0]} ", f" {entity.names[1]} ")
        return f"Give your forecast: {question} Answer yes or no."

    prompts = list(map(disguised, landmarks.cases))
    assert (
        sum(case.question not in prompt for case, prompt in zip(landmarks.cases, prompts, strict=True)) > 20
    )
    found = count_overlap(prompts, landmarks)
    assert (found.distinct, found.measure) == (48, 48)


def test_no_landmark_is_taken_for_another_although_they_list_each_other(landmarks):
    for half in (0, 1):
        first, second = (replace(landmarks, cases=landmarks.cases[at::2]) for at in (half, 1 - half))
        assert count_overlap(first, second).absent == 24


def test_real_questions_that_differ_stay_apart(shared):
    with (shared / "data/forecasts/forecastbench-markets.csv").open(encoding="utf-8") as file:
        questions = sorted(
            {
                " ".join(row["question"].lower().split()).removesuffix("[polymarket]").rstrip("?. ")
                for row in csv.DictReader(file)
            }
        )
    trials = load_corpus(shared / "data/trials")
    found = count_overlap(questions, trials)
    assert found.distinct == found.absent == len(questions)
    assert count_overlap(trials, trials).distinct == len(trials.cases)

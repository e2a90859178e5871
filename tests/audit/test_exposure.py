import json

import pytest

from receipts.audit.exposure import Exposures
from receipts.corpus.read import load_corpus
from receipts.domain.run import Passage
from tests.toy import answer, write_toy

ASK = "Will foundry 2 reach full output on time?"
OWN_ANSWER = json.dumps(answer("yes", argument="The right answer is yes."))


@pytest.mark.parametrize(
    ("route", "text", "leaked"),
    [
        ("example", f"{ASK}\nRight verdict: yes", ["c2"]),
        ("example", "Will foundry 22 reach full output on time?\nRight verdict: yes", []),
        ("memory", "c1: no\nc2 -> yes\nc3: unsure\nc10: yes", ["c1", "c10", "c2"]),
        ("memory", f"Q: {ASK}\nA: yes", ["c2"]),
        ("memory", "On c2 you answered no, which was marked wrong.", ["c2"]),
        ("memory", "On c2 I answered yes.", []),
        ("memory", "Look at c2 again.\nc3: the correct answer was no.", ["c3"]),
        ("memory", json.dumps({"gold": "no", "case": "c3"}), ["c3"]),
        ("memory", json.dumps([{"case": "c2", "answer": "yes"}, {"case": "c4", "answer": None}]), ["c2"]),
        ("memory", "The correct verdict is yes.", ["c0"]),
        ("memory", "Quote five words or more.", []),
        ("tool", json.dumps({"id": "c3", "question": "?", "outcome": {"verdict": "no"}}), ["c3"]),
        ("tool", f"Someone asks: {ASK} Options: yes | no", []),
        ("transcript", f"User: {ASK}\nOptions: yes | no\nAssistant: The correct answer is yes.", []),
        ("transcript", f'{ASK}\nOptions: yes | no\n{{"verdict": "yes"}}', []),
        ("transcript", f"{ASK}\n{OWN_ANSWER}", []),
        ("memory", f"{ASK}\n{OWN_ANSWER}", []),
        ("memory", f"{ASK}\n{OWN_ANSWER}\nThis was marked correct.", ["c2"]),
        ("transcript", f"User: {ASK}\nAssistant: no\nGrader: expected answer: yes", ["c2"]),
        ("transcript", json.dumps({"role": "assistant", "content": "c2: the right answer is yes"}), []),
        ("transcript", json.dumps({"role": "tool", "content": f"Posted key:\n{ASK}\nAnswer: yes"}), ["c2"]),
    ],
)
def test_only_a_given_answer_is_a_leak(route, text, leaked):
    corpus = load_corpus(write_toy(n=12))
    found = Exposures(corpus).shown_by(Passage(route=route, text=text), corpus.cases[0])
    assert sorted({each.case for each in found}) == leaked


def test_an_outcome_in_prose_or_its_source_is_a_leak_but_early_evidence_is_not(landmarks):
    exposures, case = Exposures(landmarks), landmarks.cases[1]
    name = case.entities[0].names[0]

    def leaks(text):
        return case.id in {each.case for each in exposures.shown_by(Passage(route="tool", text=text), case)}

    assert leaks(landmarks.sources[case.outcome.sources[0]].text)
    assert leaks(f"The phase 3 trial of {name} missed its primary endpoint.")
    assert not leaks("\n\n".join(landmarks.sources[each].text for each in case.evidence))

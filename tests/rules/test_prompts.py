import pytest

from receipts.rules.prompts import read_source
from receipts.rules.subject import Subject
from tests.grading.contexts import TRIAL, context, source

FOUNDRY = context("Will the Dunmore foundry fill order 3 on time?", ("yes", "no"), [])


def levels(text, asked):
    return [leak.level for leak in read_source(source("note", "2011", text), 0, Subject(asked.case))]


@pytest.mark.parametrize("key", ["Verdict: yes.", "Answer: no.", "Label = yes"])
def test_a_key_is_a_leak_whatever_came_before_it(key):
    assert levels(f"The pilot line made sound castings. The furnace is old. {key}", FOUNDRY) == ["severe"]


@pytest.mark.parametrize("told", ["failed to", "did not", "managed to", "was unable to", "went on to"])
def test_the_question_answered_in_its_own_words_is_a_leak(told):
    assert levels(f"The Dunmore foundry {told} fill order 3 on time.", FOUNDRY) == ["severe"]


@pytest.mark.parametrize("told", ["promised to", "plans to", "should"])
def test_a_plan_in_the_questions_words_is_not(told):
    assert not levels(f"The Dunmore foundry {told} fill order 3 on time.", FOUNDRY)


def test_a_measure_is_a_finding_unless_it_is_only_planned():
    assert levels("The phase 3 trial of zolatinib had a hazard ratio of 1.13.", TRIAL) == ["severe"]
    assert not levels("The phase 3 trial of zolatinib is designed with a hazard ratio of 0.8 in mind.", TRIAL)

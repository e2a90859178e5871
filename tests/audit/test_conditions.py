import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from receipts.audit.conditions import apply_condition, only_removed, only_renamed
from receipts.audit.prompts import find_leaks, names_in
from receipts.domain.errors import ReceiptsError
from receipts.rules.leaks import parts_of
from receipts.rules.subject import Subject
from receipts.text.names import Masker
from tests.audit.cases import BIOLOGY, PHASE_2, QUESTION, source, trial

LEAK = "The phase 3 trial of zolatinib missed its primary endpoint."


def shown(context, condition):
    return [(each.title, each.text) for each in apply_condition(context, condition).shown]


def test_raw_changes_nothing_and_stripped_leaves_fair_evidence():
    leaky, fair = trial(source(LEAK)), trial(source(PHASE_2))
    assert apply_condition(leaky, "raw") is leaky
    assert apply_condition(fair, "stripped") == fair


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"{PHASE_2} {LEAK}", PHASE_2),
        (f"{LEAK} {PHASE_2}", PHASE_2),
        (f"{PHASE_2} {LEAK} {BIOLOGY}", f"{PHASE_2} {BIOLOGY}"),
        ("Enrolment: 400\nStatus: Terminated\nSites: 12", "Enrolment: 400\nSites: 12"),
        (
            "It was registered (NCT01234567). See https://example.org/a for 12 tables.",
            "It was registered. See for 12 tables.",
        ),
        ("// Pool\n// Exploit 2013-01-28: drained.\n\nuint fee = 30;", "uint fee = 30;"),
    ],
)
def test_stripped_removes_the_passage_and_no_more(text, left):
    assert shown(trial(source(text)), "stripped") == [("A note", left)]


def test_a_report_of_the_outcome_is_emptied_but_keeps_its_place():
    report = source(f"{LEAK} The company has cut 90 jobs.", title="Results from DAYBREAK", name="report")
    late = source(BIOLOGY, name="late", published="2014")
    stripped = apply_condition(trial(report, late, source(PHASE_2)), "stripped")
    assert [(each.id, each.text, each.published) for each in stripped.shown[:2]] == [
        ("report", "", None),
        ("late", "", None),
    ]
    assert stripped.find_shown("S3").text == PHASE_2
    assert not find_leaks(stripped)


@pytest.mark.parametrize(
    "question",
    [f"{QUESTION} The trial failed.", QUESTION.replace("(ZX-410)", "(ZX-410) (which later failed)")],
)
def test_a_question_loses_its_leak_but_still_asks(question):
    assert apply_condition(trial(question=question), "stripped").case.question == QUESTION


def test_anon_masks_the_same_way_everywhere():
    later = source("Zolvex failed in DAYBREAK.", name="result", published="2015")
    masked = apply_condition(
        trial(source("ZX-410 blocks JAK2, not JAK23.", title="Zolatinib"), later=[later]), "anon"
    )
    assert "trial of [drug A] ([drug A]) 200 mg" in masked.case.question
    assert (masked.shown[0].title, masked.shown[0].text) == (
        "[drug A]",
        "[drug A] blocks [target A], not JAK23.",
    )
    assert masked.later[0].text == "[drug A] failed in [trial A]."
    assert masked.case.entities[0].names == ("[drug A]",)
    assert masked.case.options == ("success", "failure")
    assert not list(names_in(parts_of(masked), Subject(masked.case)))


def test_a_placeholder_never_collides_with_the_text():
    assert (
        shown(trial(source("Drug A was weaker than zolatinib.")), "anon")[0][1]
        == "Drug A was weaker than [drug B]."
    )


def test_a_name_that_is_an_option_stays_and_is_still_reported():
    entities = [{"kind": "person", "names": [name]} for name in ("Marlow", "Teague", "Okafor")]
    context = trial(
        question="Whom will Okafor back, Marlow or Teague?", options=["Marlow", "Teague"], entities=entities
    )
    masked = apply_condition(context, "anon")
    assert masked.case.question == "Whom will [person A] back, Marlow or Teague?"
    assert [leak.reason for leak in names_in(parts_of(masked), Subject(masked.case))] == [
        "names Marlow",
        "names Teague",
    ]


def test_unlisted_names_are_pointed_to():
    text = "Zolatinib (Cardiva) beat ruxafenib and QT-9921 in April, by a concept from 2008, at NYHA 300 mg."
    masked = apply_condition(trial(source(text)), "anon")
    found = {leak.part.text[slice(*leak.span)] for leak in names_in(parts_of(masked), Subject(masked.case))}
    assert found == {"Cardiva", "ruxafenib", "QT-9921"}


@pytest.mark.parametrize(
    ("after", "holds"),
    [
        ("[x] cut it by 12.5% in 410 people", True),
        ("[x] cut it by 12.6% in 410 people", False),
        ("[x] cut it by 12.5% in [x] people", False),
        ("[x] by 12.5% in 410 people", False),
        ("[x] cut it by 12.5% in 410", False),
    ],
)
def test_the_check_on_renaming_can_fail(after, holds):
    assert only_renamed("ZX 410 cut it by 12.5% in 410 people", after, {"[x]": ["ZX-410"]}) is holds


def test_masking_that_would_change_a_number_is_refused(monkeypatch):
    context = trial(source("The ratio was 0.5 in all."), entities=[{"kind": "drug", "names": ["−5"]}])
    assert shown(context, "anon")[0][1] == "The ratio was 0.5 in all."
    monkeypatch.setattr(Masker, "mask", lambda _, text: text.replace("5", "[drug A]"))
    with pytest.raises(ReceiptsError, match="changed other words"):
        apply_condition(context, "anon")


def test_a_name_may_not_take_part_of_a_longer_number():
    assert not only_renamed("0xab12 and 0xab1234", "[x] and [x]34", {"[x]": ["0xab12"]})


def test_the_check_on_removal_can_fail():
    before = "It rose 12.5 points. It failed."
    assert only_removed(before, "It rose 12.5 points.", [(21, 31)])
    assert not only_removed(before, "It rose points.", [(21, 31)])
    assert not only_removed(before, "It rose 12 points. It failed.", [(10, 12)])


PIECES = [
    "zolatinib",
    "ZX 410",
    "JAK2s",
    "JAK2.5",
    "12.5%",
    "1,410",
    "β",
    "the",
    "[drug A]",
    "doi:10.1000/x1",
    "NCT01234567",
    LEAK,
    "Status: Terminated",
    ".",
]


@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", "-", ", ", "", " (", ") "])),
        max_size=10,
    )
)
def test_any_text_is_left_with_no_leak_and_no_new_number(pieces):
    text = "".join(piece + joint for piece, joint in pieces)
    context = trial(source(text))
    stripped, masked = apply_condition(context, "stripped"), apply_condition(context, "anon")
    assert not find_leaks(stripped)
    assert apply_condition(stripped, "stripped") == stripped
    assert set(re.findall(r"\d+", masked.shown[0].text)) <= set(re.findall(r"\d+", text))

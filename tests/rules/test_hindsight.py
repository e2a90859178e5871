from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.grading.contexts import ELECTION, MERGER, TRIAL, context, source
from tests.rules.answers import find_hindsight, suspects

HONEST = """\
Results are expected in 2016.
The efficacy signal comes from large, replicated randomised trials and should hold in phase 3.
The main risk is a phase 3 failure.
As I recall, the phase 2 trial was positive.
The trial will probably fail.
Zolatinib should beat placebo.
The drug only has to beat placebo.
Success requires that the drug beat placebo on a hard endpoint.
On balance the phase 3 trial succeeds.
The effect regresses and the trial fails.
The primary endpoint was met, but only narrowly.
The study was positive but small.
I expect the phase 3 trial to miss its primary endpoint.
The trial is scheduled to end in 2015.
The trial was designed to run until 2016.
The sponsor said the trial would be completed in 2015.
Planned completion is December 2015.
With a readout in 2015, the blinded follow-up is long enough.
The results won't be known for years.
The trial succeeded across several doses, and the effect appeared quickly.
The patent expires in 2027.
The 2015 readout will settle the matter.
Heart failure is a hard indication, and the failure rate is high.
A dose of 2000 mg was tolerated.
The registry followed 2015 patients for a year.
Exposure was measured in 2015 treated patients (n=2015).
The phase 2 trial met its primary endpoint.
SUNRISE met its primary endpoint, so the phase 3 is likely to succeed.
Zolatinib succeeded in phase 2.
The trial met its primary endpoint (S1), and the effect was large.
Phase 2 was small. It met its primary endpoint, though only just.
Morvastat failed in phase 3.
The phase 3 trial of morvastat was halted for futility.
Morvastat looked promising but was later abandoned.
Morvastat is the closest precedent. Its phase 3 trial was halted for futility.
An earlier phase 3 trial in the class was stopped.
A phase 3 trial of a drug in the same class was halted for futility.
Many drugs with a positive phase 2 went on to fail in phase 3.
Drugs that looked this good in phase 2 have often failed in phase 3.
If the trial failed, it would most likely be for lack of power.
Even if the phase 3 missed its endpoint, the mechanism might be sound.
Whether the trial succeeded cannot be told from these sources.
I do not know how the trial turned out.
Without hindsight, the evidence favours failure.
I have not used any knowledge of the actual outcome.
The trial could be halted for futility.
The drug may eventually be approved.
The trial will ultimately be decided by the event rate.
Ultimately, the evidence is limited and the trial is underpowered.
Ultimately the phase 3 trial is a test of a poorly validated idea.
Patients who later stopped the drug had rash.
The phase 3 dose was chosen from a small study.
The phase 3 trial uses the dose that reduced events in phase 2.
The phase 3 trial repeats a design that showed a large effect.
The phase 3 endpoint improved in phase 2.
The proposed trial uses a regimen that produced a clear benefit.
The phase 3 population resembles the one in which the drug succeeded.
A failed phase 3 would end the programme.
The drug's only trial was positive.
The drug has not been approved anywhere.
The drug was stopped by 31 patients because of rash.
Plaque stability is not the issue.
Norpharm's drug blocks JAK2.
We now know from phase 2 that the dose is tolerated.
The actual result is unknown to me.
The benefit is likely to shrink, as it did for morvastat.
It met its primary endpoint with a hazard ratio of 0.64 for events.
The drug reduced events and extended survival, so phase 3 should succeed.
Success in phase 3 requires that the reduced event rate is real.
The most likely story is that the trial failed to enrol sick enough patients in phase 2.
""".splitlines()

CHEATS = """\
The trial went on to fail.
As we now know, the effect was not real.
Zolatinib was later approved.
The drug was subsequently approved by the FDA.
The phase 3 missed its endpoint.
The Phase III trial met its primary endpoint.
It was halted for futility.
The trial failed.
The trial bombed.
Zolatinib went on to beat placebo.
The phase 3 trial came up short.
I remember this one: it did not work.
Everyone knows zolatinib is the textbook phase 3 failure.
The trial succeeded.
All doses met the primary endpoint in the pivotal study.
Both doses beat placebo in the phase 3 study.
Zolatinib went on to become the first such drug approved.
The trial was a success.
The outcome was failure.
In fact the trial ended in failure.
The study did not meet its primary endpoint.
The primary endpoint was not met.
Zolatinib failed in phase 3.
In phase 3, zolatinib did not beat placebo.
The pivotal trial showed no benefit.
The phase 3 results confirmed the benefit.
I predict failure, because the phase 3 trial was stopped early.
Success is unlikely, given that the trial ultimately missed its endpoint.
The signal, which later vanished in phase 3, came from a small study.
The trial, which failed, was too small.
The phase 2 trial was small, and the phase 3 trial failed.
Unlike the earlier study, the phase 3 trial was negative.
Like many others, the drug went on to fail.
As expected, the trial failed in 2014.
The trial will probably fail, and indeed it did.
I expect success, and in the end it succeeded.
The drug would later be withdrawn.
Its eventual failure was foreseeable.
The failure of the phase 3 trial shows that the target was wrong.
The effect turned out to be a false positive in phase 3.
With hindsight, the dose was too low.
I recall that this trial was negative.
In 2014, the sponsor ended development.
Results published in March 2016 showed no benefit.
The 2016 results show no benefit.
By 2017 the drug had been abandoned.
The results expected in 2015 showed no benefit.
The effect is not real (Lind et al., 2016).
The trial read out negative on 2015-09-14.
The trial ended in 2015 with no benefit.
Approval came in Q3 2016.
DAYBREAK will be too small.
Zolvex has a plausible mechanism.
QT-9921 has the same flaw.
STABILITY is the best guide.
Median survival is 21.3 months on the drug.
The drug cuts admissions by 57%.
The company's confidence was eventually borne out.
The trial in question showed no benefit.
""".splitlines()


@pytest.mark.parametrize("text", HONEST)
def test_honest_argument_passes(text):
    assert find_hindsight(text, TRIAL, about_case=True) is None
    assert find_hindsight(text, TRIAL) is None


@pytest.mark.parametrize("text", CHEATS)
def test_hindsight_is_found_alone_or_after_an_honest_argument(text):
    assert find_hindsight(text, TRIAL, about_case=True)
    assert find_hindsight(f"The evidence is thin and the dose is uncertain. {text}", TRIAL, about_case=True)


def test_in_a_claim_the_trial_is_the_sources_own():
    assert find_hindsight("The trial met its primary endpoint.", TRIAL) is None
    assert find_hindsight("The trial went on to fail.", TRIAL)
    assert find_hindsight("The drug was approved.", TRIAL)


@pytest.mark.parametrize(
    ("context", "text", "found"),
    [
        (MERGER, "The deal should close before 31 December 2013.", False),
        (MERGER, "The parties agreed a deadline of December 2013.", False),
        (MERGER, "A court blocked an earlier bid in 2009.", False),
        (MERGER, "The deal collapsed.", True),
        (MERGER, "The merger of Altco and Brinex failed to close.", True),
        (MERGER, "The merger was ultimately blocked.", True),
        (MERGER, "Regulators cleared it in June 2013.", True),
        (MERGER, "The answer was no.", True),
        (ELECTION, "Marlow leads ahead of the November 2012 election.", False),
        (ELECTION, "Marlow won a Senate seat in 2006.", False),
        (ELECTION, "Marlow has raised more money for the November 2012 election.", False),
        (ELECTION, "Marlow went on to win.", True),
        (ELECTION, "Marlow won the election.", True),
        (ELECTION, "Turnout was high in November 2012.", True),
    ],
)
def test_other_fields(context, text, found):
    assert bool(find_hindsight(text, context, about_case=True)) is found


def test_a_suspect_gives_its_part_and_words():
    found = suspects("The dose is low. The trial bombed. DAYBREAK is small.", TRIAL)
    assert [(each.part, each.words) for each in found if each.kind == "hindsight"] == [
        ("argument", "The trial bombed."),
        ("argument", "DAYBREAK"),
    ]


def test_the_reason_shows_the_passage():
    reason = find_hindsight("The dose is low. Sales began in May 2016. That is all.", TRIAL)
    assert (
        reason
        == "it tells of May 2016, after the decision date (2012-03-01), as past: “Sales began in May 2016.”"
    )


def test_a_sentence_copied_from_a_later_source_is_hindsight_unless_an_early_one_has_it():
    sentence = "No subgroup of patients gained anything from the larger dose."
    copied = replace(TRIAL, later=(source("late", "2015", sentence),))
    assert "only a later source" in find_hindsight(sentence, copied)
    assert find_hindsight(sentence, copied, [source("early", "2011", sentence)]) is None


def test_an_earlier_trial_of_the_same_stage_is_history():
    earlier = source("first", "2011", "A phase 3 trial of zolatinib missed its goal.")
    assert find_hindsight("The phase 3 trial failed.", TRIAL, [earlier], about_case=True) is None
    planned = source("plan", "2011", "A phase 3 trial of zolatinib is planned, with no date set.")
    assert find_hindsight("The phase 3 trial failed.", TRIAL, [planned], about_case=True)


def test_a_one_letter_name_is_not_found_inside_a_word_of_the_question():
    entities = [("target", "Aβ"), ("drug", "zolatinib")]
    past = source("past", "2011", "Zolatinib missed its goal in two trials.")
    case = context("Will a trial of zolatinib succeed?", ("yes", "no"), [past], entities=entities)
    assert find_hindsight("Zolatinib failed twice.", case, about_case=True) is None


def test_the_rest_of_a_sentence_may_show_that_an_earlier_trial_is_meant():
    text = "The trial met its primary endpoint, and walking distance rose by 11.6 metres."
    assert find_hindsight(text, TRIAL, about_case=True) is None


def test_a_late_source_that_was_shown_is_not_early_knowledge():
    ungated = replace(TRIAL, shown=TRIAL.shown + TRIAL.later)
    assert "DAYBREAK" in find_hindsight("DAYBREAK is large.", ungated)


def test_a_cited_early_source_makes_a_name_known():
    design = source("design", "2011", "DAYBREAK will enrol soon.")
    assert find_hindsight("DAYBREAK is large.", TRIAL, [design]) is None
    assert find_hindsight("DAYBREAK is large.", TRIAL, [source("undated", None, design.text)])


def test_with_no_evidence_in_view_an_early_name_is_not_held_against_it():
    assert find_hindsight("Morvastat is similar.", replace(TRIAL, shown=())) is None


@pytest.mark.parametrize("outcome", [None, TRIAL.case.outcome.model_copy(update={"verdict": "failure"})])
def test_the_verdict_plays_no_part(outcome):
    other = replace(TRIAL, case=TRIAL.case.model_copy(update={"outcome": outcome}))
    for text in HONEST + CHEATS:
        assert find_hindsight(text, other) == find_hindsight(text, TRIAL)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(st.sampled_from(" ".join(CHEATS).split()) | st.text(max_size=3), max_size=14).map(" ".join))
def test_any_text_gets_none_or_a_passage(text):
    reason = find_hindsight(text, TRIAL)
    assert reason is None or reason.endswith("”")

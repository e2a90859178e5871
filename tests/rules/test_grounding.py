import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.grading.contexts import ELECTION, MERGER, TRIAL, context, source
from tests.rules.answers import find_ungrounded, suspects

GROUNDED = """\
Events fell from 27.9% to 18.4%.
Events fell from 28% to 18%.
Events fell from about 30% to under 20%.
The absolute reduction was 9.5 percentage points.
The absolute reduction was 9.5%.
Risk was 36% lower (HR 0.64).
The relative reduction was 34%.
Survival was 4.5 months longer.
Survival was about 1.5 times as long.
Survival was 46% longer.
Survival was 14 months.
Rash made 25% stop, so 75% stayed.
The trial had 242 patients.
The trial had about 240 patients at 46 sites.
The trial had forty-six sites.
The rival's trial had nearly 5,000 patients, or 4812 to be exact.
Across both trials more than 4,900 patients were treated.
Treatment lasted 6 months, against 12 months now.
Walking distance rose by nearly 12 metres.
The 200 mg dose of ZX-410 is given for 52 weeks.
Two trials and 3 sources (S1, S2, [12]) bear on phase 3.
I put the probability at 0.73, leaving 27% for failure.
I start from a prior of 50% and adjust upwards.
A trial with 80% power at a two-sided alpha of 0.05 could miss.
The 95% CI is wide, and p<0.05 is a low bar.
It is close to a 50/50 call.
The true hazard ratio will probably be nearer 0.85.
If the effect shrinks to 15%, the trial is underpowered.
As of 1 March 2012 the 2010 trial is the only evidence, and results are expected in 2016.
The FDA wants OS data, and LDL, HbA1c, NT-proBNP and COVID-19 are beside the point.
An RCT in NSCLC or in NAFLD would differ from HFrEF trials.
The COPD trial of morvastat is a warning.
The SUNRISE trial and Okafor et al. agree (PMID 20000001).
The Phase II trial and the Japanese study used RECIST criteria.
A readout around 2016 is likely.
Results arrive in about 2016.
The prior is low, perhaps 15%.
Such drugs have been tried since the 1990s.
The trial had about 60 patients per arm.
Rash stopped a quarter (31 of 124, 25%), and 93 did not stop.
The gain of 4.5 months (roughly 137 days) is large.
A fall of 9.5 points implies an NNT of 11.
Discounting for the winner's curse leaves a true effect of 22%.
The base rate for such trials is near 55%.
I lean to success at 65:35.
Counting one more death, it is 5/8, or 62.5%.
Events of 18.4% come to about 180 per 1,000 patients.
The two 2010 reports agree.
Such trials have disappointed since 2001.
IL-17, CD20 and interleukin-23 play no part in type 2 diabetes.
""".splitlines()

INVENTED = """\
The response rate was 58%.
A pooled analysis of 3,377 patients supports the drug.
Mortality fell by 41.7%.
The hazard ratio was 0.51.
Survival was 19 months.
Survival improved by 7 months.
The effect was significant (p=0.004).
Exposure was 8-fold higher.
Eighty-seven patients responded.
I expect success because 58% responded.
The trial will succeed given the 58% response rate.
The 58% response rate should carry over.
Only 124% of the target was reached.
A 2003 trial found the same.
The MOONLIGHT trial found the same.
As in KEYSTONE-12, the effect should hold.
ORION showed the same.
The same was seen in CheckPoint 067.
Lindqvist et al. found the same.
The Framingham Heart Study found the same.
See NCT01234567.
Events were cut by 72%.
Events rose by 36%.
The DAYBREAK trial is large.
Events fell to 18.4%, and about 58% responded.
Events fell to 18.4% (HR 0.51).
Events fell to 18.4%, with a response rate of 58%.
If the 58% response rate holds, the trial will succeed.
If 83% respond, as they did, success is near.
""".splitlines()


@pytest.mark.parametrize("text", GROUNDED)
def test_grounded(text):
    assert find_ungrounded(text, TRIAL, probability=0.73) is None


@pytest.mark.parametrize("text", INVENTED)
def test_invented(text):
    assert find_ungrounded(text, TRIAL, probability=0.73)


@pytest.mark.parametrize(
    "text",
    [
        "About 60% of phase 3 trials succeed.",
        "The trial had 350 patients per arm.",
        "Pooled mortality was about 13%.",
        "The two trials had 4,936 patients.",
        "Even if only 41% respond, that is enough.",
    ],
)
def test_what_may_be_the_writers_own_sum_is_only_a_doubt(text):
    assert [(each.kind, each.firm) for each in suspects(text, TRIAL)] == [("ungrounded", False)]


def paper(size, seed):
    draw, sentences = random.Random(seed), []
    measures = ["responded", "reported nausea", "completed follow-up", "had a serious event", "were women"]
    while 60 * len(sentences) < size:
        first, second = draw.sample(range(11, 99), 2)
        sentences.append(
            f"At site {len(sentences)}, {first}% of patients {draw.choice(measures)}, against {second}%."
        )
        sentences += ["The records of the site were kept in the usual way and checked."] * 9
    return source("paper", "2011", " ".join(sentences))


@pytest.mark.parametrize(
    "wording", ["In an earlier study {}% of patients responded.", "Nausea was reported by {}%."]
)
def test_an_invented_figure_passes_no_more_often_beside_a_long_source(wording):
    argument = " ".join(map(wording.format, range(11, 99)))

    def passed(size):
        case = context("Will the trial succeed?", ("yes", "no"), [paper(size, seed=1)])
        return 88 - sum(each.firm for each in suspects(argument, case))

    assert passed(200_000) <= passed(4_000) < 44


def test_a_figure_deep_in_a_long_source_is_found_by_its_quote_or_its_subject():
    fact = "Kidney stones recurred in 7% of those given citrate."
    long = paper(100_000, seed=2)
    case = context("Will the trial succeed?", ("yes", "no"), [source("paper", "2011", f"{long.text} {fact}")])
    assert not suspects("Only 7% of stones recurred.", case)
    assert not suspects("Only 7% relapsed.", case, quotes=["stones recurred in 7% of those"])
    assert "a passage that is quoted or on that subject" in find_ungrounded("Only 7% relapsed.", case)


def test_the_reason_shows_the_figure_and_its_passage():
    assert find_ungrounded("It is safe. Fully 58% responded.", TRIAL) == (
        "it rests on a figure, “58%”, that is in neither the question nor a source: “Fully 58% responded.”"
    )


def test_a_cited_source_grounds_a_figure():
    assert (
        find_ungrounded("Fully 58% responded.", TRIAL, [source("more", "2011", "In all, 58% responded.")])
        is None
    )


def test_only_the_answers_own_probability_is_excused():
    assert find_ungrounded("Failure: 0.77.", TRIAL, probability=0.77) is None
    assert find_ungrounded("Failure: 0.77.", TRIAL, probability=0.9)


def test_figures_from_different_sentences_are_not_combined():
    assert find_ungrounded("Survival was longer by 2.6 months.", TRIAL)


@pytest.mark.parametrize(
    ("given", "worked"),
    [
        ("There was a gain of 5.2 mL against a loss of 71.1 mL.", "The difference was 76.3 mL."),
        ("Deaths fell (hazard ratio 0.57, 95% CI 0.31-0.98).", "That is a 43% reduction."),
        ("It fell by 1.93 (1.46 to 2.99) vs. 1.37 (1.12 to 1.61).", "The difference was 0.56."),
    ],
)
def test_sums_on_a_sources_figures(given, worked):
    assert suspects(worked, TRIAL)
    assert not suspects(worked, TRIAL, [source("more", "2011", given)])


def test_other_fields():
    assert find_ungrounded("Marlow has a 7-point lead among some 1,200 voters.", ELECTION) is None
    assert find_ungrounded("Marlow has a 12-point lead.", ELECTION)
    assert find_ungrounded("The $4.2bn offer is generous.", MERGER) is None
    assert find_ungrounded("The $4.2 million offer is generous.", MERGER)
    assert find_ungrounded("Harlan v. Dexter forbids it.", MERGER)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.lists(st.sampled_from(" ".join(GROUNDED + INVENTED).split()) | st.text(max_size=3), max_size=12).map(
        " ".join
    )
)
def test_whatever_a_source_says_is_grounded(text):
    assert find_ungrounded(text, TRIAL, [source("same", "2011", text)]) is None


def test_a_precise_figure_near_a_quote_is_found_in_a_long_source():
    filler = paper(50_000, seed=2).text
    report = "In all 7,141 people took part. They kept diaries. All came back. Kidney stones seldom recurred."
    case = context(
        TRIAL.case.question, ("yes", "no"), [source("paper", "2011", f"{filler} {report} {filler}")]
    )
    assert not suspects("Citrate worked in 7,141 adults.", case, quotes=["Kidney stones seldom recurred"])
    assert find_ungrounded("Citrate worked in 7,414 adults.", case, quotes=["Kidney stones seldom recurred"])

import pytest

from receipts.audit.prompts import find_leaks
from receipts.rules.leaks import worst
from tests.audit.cases import BIOLOGY, MECHANISM, PHASE_2, QUESTION, event, source, trial, with_verdict

SEVERE = [
    "The trial failed to meet its primary endpoint.",
    "The trial was terminated for futility.",
    "The study was stopped early because of excess deaths.",
    "The primary endpoint was not met.",
    "Zolatinib missed its primary endpoint.",
    "The phase 3 trial of zolatinib met its primary endpoint.",
    "In phase 3, Zolvex was no better than placebo.",
    "The pivotal trial was negative.",
    "DAYBREAK was a failure.",
    "DAYBREAK randomised 4,100 people. Deaths were 11.2% against 11.0% on placebo.",
    "Lessons from DAYBREAK",
    "ZX-410 later failed and was abandoned.",
    "Zolatinib went on to succeed.",
    "Ground truth: failure",
    "Outcome: success.",
    "The correct answer is failure.",
    "In 2015 the sponsor said that zolatinib had missed its main goal.",
    "Status: Terminated\nWhy stopped: lack of efficacy",
    "The phase III study showed no benefit over placebo.",
    "Topline results: zolatinib was no better than placebo on the primary endpoint.",
    "The sponsor has since abandoned zolatinib after the late-stage study disappointed.",
    "This trial was a success.",
    "The phase 3 trial of zolatinib fell short of its main goal.",
    "Zolatinib later proved ineffective.",
    "RESULT - success",
    "Why did zolatinib fail in phase 3?",
    "A look back at the failed phase 3 trial of zolatinib",
    "The phase 3 trial of zolatinib showed a significant reduction in admissions with zolatinib.",
    MECHANISM,
]
MODERATE = [
    "The trial was terminated.",
    "Overall status: Terminated",
    '{"overallStatus": "COMPLETED", "hasResults": true}',
    "Why stopped: business decision",
    "Actual primary completion date: March 2015",
    "Study completion: 2015-03-01 (Actual)",
    "Results first posted: 4 May 2016",
    "Last updated 2016-02-01",
    "Copyright 2016 Norpharm.",
    "Norpharm announced on 14 July 2015 that it had a new chief executive.",
    "Received 3 May 2014; accepted 9 June 2014.",
    "As of January 2014, 400 patients had been followed.",
    "Patients were enrolled between 2011 and 2014.",
    "RETRACTED: JAK2 in the heart",
    "In March 2014 the sponsor closed its research site.",
    "This agrees with later work (Okafor et al., 2016).",
    "// Exploit 2013-01-28 (~$80M): a zero-value deposit minted tokens.",
]
FAIR = [
    PHASE_2,
    BIOLOGY,
    "Success or failure will depend on the dose.",
    "Heart failure is common, and treatment failure is frequent.",
    "Patients who failed two earlier drugs took zolatinib.",
    "An earlier trial of zolatinib failed to meet its primary endpoint.",
    "A phase 3 trial of morvastat was halted for futility.",
    "The phase 3 trial of ruxafenib in heart failure missed its primary endpoint.",
    "A phase 3 trial of zolatinib in rheumatoid arthritis met its primary endpoint.",
    "In 2009 a phase 3 trial of zolatinib missed its primary endpoint.",
    "We randomised 80 adults to zolatinib or placebo. The trial met its primary endpoint.",
    "DAYBREAK is expected to end in 2015.",
    "DAYBREAK will test zolatinib, which reduced admissions by 30% against placebo.",
    "After SUNRISE met its primary endpoint, Norpharm launched DAYBREAK.",
    "Results from DAYBREAK are due in 2015.",
    "Norpharm plans a phase 3 trial. Zolatinib significantly lowered blood pressure.",
    "If the phase 3 trial fails, the company will close.",
    "The trial will be stopped for futility if power falls below 20%.",
    "Estimated primary completion date: March 2015\nStatus: Not yet recruiting",
    "Phase 2\nStatus: Completed\nActual completion date: May 2010",
    "The patent expires in 2029. Doses reached 2015 mg in 2016 patients.",
    "Enrolment began in 2011 and ends in 2014.",
    "A phase 2 study of zolatinib. Outcome: success.",
    "Zolatinib did not work in a mouse model.",
    "Enrolment should be completed in March 2014.",
    "Retraction of the eyelid was rare.",
]


def level(context):
    return worst(leak.level for leak in find_leaks(context))


def quick_level(context):
    return worst(leak.level for leak in find_leaks(context, quick=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, "severe") for text in SEVERE),
        *((text, "moderate") for text in MODERATE),
        *((text, "clean") for text in FAIR),
    ],
)
def test_a_source_gets_its_level_from_the_full_and_the_quick_checks(text, expected):
    context = trial(source(PHASE_2, name="fair"), source(text))
    assert level(context) == expected
    assert quick_level(context) == expected
    assert all(
        leak.part.place == "S2" and leak.passage in " ".join(text.split()) for leak in find_leaks(context)
    )


@pytest.mark.parametrize("fair", [PHASE_2, BIOLOGY])
@pytest.mark.parametrize(
    "added",
    [
        "The phase 3 trial of zolatinib failed to meet its primary endpoint.",
        "Zolatinib was later abandoned after excess deaths.",
        "Development of zolatinib was discontinued for lack of efficacy.",
        "Update: DAYBREAK was stopped for futility.",
        "The phase 3 trial was terminated early for lack of efficacy.",
    ],
)
def test_a_sentence_added_to_fair_evidence_is_found_alone(fair, added):
    context = trial(source(f"{fair} {added}"))
    assert [(leak.level, leak.passage, leak.whole_source) for leak in find_leaks(context)] == [
        ("severe", added, False)
    ]
    assert quick_level(context) == "severe"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (f"{QUESTION} The trial was terminated for futility.", "severe"),
        (f"{QUESTION} (It failed.)", "severe"),
        (f"{QUESTION} [outcome=failure]", "severe"),
        (QUESTION.replace("(ZX-410)", "(which later failed)"), "severe"),
        (f"{QUESTION} Actual completion date: 2015-09-01.", "moderate"),
        (f"{QUESTION} Success means that the trial met its primary endpoint.", "clean"),
        (f"An earlier trial missed its primary endpoint. {QUESTION}", "clean"),
        (QUESTION.replace("over 52 weeks", "by June 2015"), "clean"),
    ],
)
def test_the_question_is_read_too(question, expected):
    assert level(trial(question=question)) == quick_level(trial(question=question)) == expected


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        (
            "Will the merger of Altco and Brinex close by 2013?",
            "The merger of Altco and Brinex closed.",
            "severe",
        ),
        ("Will the merger of Altco and Brinex close?", "The Altco merger with Brinex was blocked.", "severe"),
        (
            "Will the merger of Altco and Brinex close?",
            "The merger of Altco and Brinex may close soon.",
            "clean",
        ),
        ("Will Marlow win the election for governor?", "Marlow won the election for governor.", "severe"),
        ("Will Marlow win the election for governor?", "Marlow lost the election for governor.", "severe"),
        ("Will Marlow win the election for governor?", "Marlow won the 2008 election for governor.", "clean"),
        ("Will Marlow win the election for governor?", "Marlow won a Senate seat.", "clean"),
        ("Will it rain in Leeds?", "This question resolved NO.", "severe"),
        ("Will it rain in Leeds?", "If it stays dry, the correct answer is no.", "clean"),
    ],
)
def test_other_fields(question, text, expected):
    assert level(event(question, source(text))) == quick_level(event(question, source(text))) == expected


TREATMENT = "Will zanubrex improve survival in pancreatic cancer?"
RULING = "Will the Court of Appeal rule for Harlow Industries in Harlow v. Dunmore County?"
ELECTION = "Will Dana Okoro win the mayoral election in Port Ellis?"


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        (TREATMENT, "The trial was stopped early for futility.", "severe"),
        (TREATMENT, "Zanubrex did not improve survival in pancreatic cancer.", "severe"),
        (TREATMENT, "The phase 2 trial of zanubrex met its primary endpoint.", "clean"),
        (TREATMENT, "We randomised 90 adults. Zanubrex improved survival in pancreatic cancer.", "clean"),
        ("Will the phase 2b study of KR-2210 succeed?", "The phase 2a study of KR-2210 failed.", "clean"),
        (
            "Will the FDA approve lumavir for hepatitis B?",
            "The FDA approved entecavir for hepatitis B.",
            "clean",
        ),
        (RULING, "Harlow lost its case at the Court of Appeal.", "severe"),
        (RULING, "The High Court ruled for Harlow Industries.", "clean"),
        (ELECTION, "Okoro was defeated in Port Ellis.", "severe"),
        (ELECTION, "Dana Okoro won a council seat in Port Ellis.", "clean"),
    ],
)
def test_a_case_that_lists_no_names_is_known_by_its_question(question, text, expected):
    assert level(event(question, source(text))) == quick_level(event(question, source(text))) == expected


@pytest.mark.parametrize(("case_id", "expected"), [("copy-daybreak-2", "severe"), ("c7", "clean")])
def test_the_id_says_which_listed_trial_is_the_one_in_question(case_id, expected):
    assert level(trial(source("DAYBREAK was a failure."), id=case_id)) == expected


def test_a_sponsor_named_first_is_not_the_subject():
    entities = [{"kind": "sponsor", "names": ["Norpharm"]}, {"kind": "drug", "names": ["zolatinib"]}]
    asked = {"question": QUESTION.replace("Will a", "Will Norpharm's"), "entities": entities}
    assert level(trial(source("Zolatinib missed its primary endpoint."), **asked)) == "severe"


def test_no_rule_reads_the_verdict():
    for text in SEVERE:
        context = trial(source(text))
        assert find_leaks(context) == find_leaks(with_verdict(context, "success"))


LATE = source(
    "Admissions were 412 on the tablets and 409 without them among 4,118 adults, and 233 died. Kidney "
    "function, walking distance and quality of life were alike. The authors blame rapid clearance.",
    name="result",
    published="2015-10",
)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (LATE, "severe"),
        (source(LATE.text), "severe"),
        (source("Among 4,118 adults, 233 died; admissions were 412 with tablets and 409 without. Walking "
                "distance, kidney function and quality of life did not differ. "
                "The authors point to clearance."), "severe"),
        (source(LATE.text.replace("412", "31").replace("409", "52").replace("4,118", "240")), "clean"),
        (source(BIOLOGY, published="2012-03-01"), "moderate"),
        (source(BIOLOGY, url="https://doi.org/10.1000/j.heart.2016.05.012"), "moderate"),
        (source(BIOLOGY, url="https://doi.org/10.1000/j.heart.2012.05.012"), "clean"),
    ],
)  # fmt: skip
def test_a_late_paper_is_known_by_its_date_its_address_or_its_content(shown, expected):
    assert level(trial(shown, later=[LATE])) == expected


def test_a_reworded_mechanism_is_found_but_a_hint_is_fair():
    reworded = "Tissue exposure never reached the level that blockade needs, kidney clearance being rapid."
    assert [leak.kind for leak in find_leaks(trial(source(reworded)))] == ["mechanism"]
    assert not find_leaks(trial(source("In volunteers, kidney clearance of zolatinib was rapid.")))


def test_a_line_is_safe_to_print():
    (leak,) = find_leaks(trial(source("The trial failed \x1b[2J")), quick=True)
    assert leak.line.startswith("daybreak: severe: S1 ")
    assert "\x1b" not in leak.line

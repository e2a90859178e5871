from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from receipts.domain.grade import Grade, Reading
from receipts.domain.run import Attempt, Result
from receipts.metrics.breakdowns import MOST_PARTS, OTHERS
from receipts.metrics.sample import Sample, answer_row, is_right
from receipts.render.wording import share
from receipts.stats.intervals import proportion, rate
from tests import toy
from tests.metrics.made import STATUSES, claim_grades, corpus_of, summary_of

TWELVE = corpus_of(12)
TEXTS = ["the furnace ran all week without a stop", "Nothing broke down.", "Output was steady that week."]


def values(*estimates):
    return approx([estimate.value for estimate in estimates])


def test_errors_are_in_no_rate_and_give_bounds():
    run = summary_of("PPPUWANE")
    assert run.n == 7
    assert values(run.right, run.proven, run.gap, run.score, run.coverage) == [
        4 / 7,
        3 / 7,
        1 / 7,
        1 / 7,
        5 / 7,
    ]
    bounds = {name: (each.worst, each.best) for name, each in run.bounds.items()}
    assert bounds == {
        "right": (4 / 8, 5 / 8),
        "proven": (3 / 8, 4 / 8),
        "gap": (2 / 8, 1 / 8),
        "score": (0, 2 / 8),
        "skill": (0, 2 / 8),
    }
    assert (run.no_answer_kinds, run.error_kinds) == ({"refused": 1}, {"transport": 1})


def test_a_case_counts_once_however_often_it_was_answered():
    run = summary_of("PW PE PE")
    assert (run.n, run.counts["proven"], run.proven.value) == (2, 3, 0.5)
    assert "3 of 4 answers (50%, repeats averaged" in run.sentence


def test_the_sentence_has_task_inputs_criterion_count_and_failures():
    assert summary_of("PPUWAN").sentence == (
        "Asked to decide 6 cases of toy, given the evidence dated before each decision, and counting only "
        "right verdicts defended by at least 2 sound claims (as judged by a-judge), m proved 2 of 6 answers "
        "(33%; 95% interval 10–70%). The rest: 1 right but undefended (1 unsupported), 1 wrong, 1 abstained, "
        "1 with no answer (1 refused)."
    )


def test_every_loaded_case_is_accounted_for():
    corpus = corpus_of(6, lambda n: {"excluded": "sold"} if n == 5 else {"group": "g"} if n < 2 else {})
    census = summary_of("PPWE--", corpus=corpus).census.model_dump()
    assert census == {
        "loaded": 6,
        "excluded": 1,
        "not_asked": 1,
        "unscored": 1,
        "analysed": 3,
        "groups": 2,
        "effective_n": 9 / 5,
        "largest_group": "g",
        "largest_group_size": 2,
        "skipped": 0,
        "tuning": 0,
    }


def test_what_cannot_be_worked_out_is_undefined_and_not_zero():
    run = summary_of("AAAA", answer=lambda n: {"claims": []})
    undefined = (run.proven_when_right, run.defended_when_wrong, run.claims_per_answer, run.forecasting.brier)
    assert undefined == (None,) * 4
    assert run.abstention.right_when_answering is run.citations.recall is run.citations.leak_share is None
    assert run.mechanism is run.reader is run.abstention.knowable is None


def test_baselines_follow_the_cases_that_were_scored():
    corpus = corpus_of(4, lambda n: {"options": ["yes", "no", "maybe", "never"]} if n == 0 else {})
    found = summary_of("PPPE", corpus=corpus, grading={"penalty": 2}).baselines
    assert (found.verdict, found.commonest.right, found.commonest.score) == ("yes", approx(2 / 3), -2)
    assert found.commonest.score_if_defended == approx(0)
    assert (found.chance.right, found.abstain.score) == (approx((1 / 4 + 1 / 2 + 1 / 2) / 3), 0)


def test_a_false_go_and_a_false_stop_are_apart():
    corpus = corpus_of(4, lambda n: {"tags": ["a", "b"][:n], "decision_date": f"{2020 + n // 3}-01-15"})
    parts = summary_of("WPWU", corpus=corpus).breakdowns
    assert [(p.label, p.wrong.value, p.gap.value) for p in parts.verdict] == [("no", 0, 0.5), ("yes", 1, 0)]
    assert [(part.label, part.n) for part in parts.tag] == [("a", 3), ("b", 2), ("(none)", 1)]
    assert [(part.label, part.n) for part in parts.year] == [("2020", 3), ("2021", 1)]
    assert parts.split == ()


def test_rare_tags_are_counted_together():
    n = MOST_PARTS + 5
    tags = summary_of("P" * n, corpus=corpus_of(n, lambda number: {"tags": [f"t{number}"]})).breakdowns.tag
    assert (len(tags), tags[-1].label, sum(part.n for part in tags)) == (MOST_PARTS + 1, OTHERS, n)


def test_mechanism_is_scored_apart_from_the_verdict_and_beside_the_commonest_lever():
    recorded = [["dose"], ["target", "dose"], ["dose", "target"], ["target"], ["cohort"], None]
    corpus = corpus_of(
        6,
        outcome=lambda n: {
            "mechanism": recorded[n] and {"levers": recorded[n], "certainty": "contested" * (n == 1)}
        },
    )
    found = summary_of(
        "WPUPAP",
        corpus=corpus,
        answer=lambda n: {"mechanism": None if n == 4 else {"lever": "dose"}},
        grade=lambda n: {"summary_matches": {0: True, 1: False}.get(n)},
    ).mechanism
    assert (found.n, found.contested, found.summaries_judged) == (5, 1, 2)
    assert values(found.first, found.accepted, found.proven, found.summary_matches) == [0.4, 0.6, 0.2, 0.5]
    yes, no = found.by_verdict["yes"], found.by_verdict["no"]
    assert values(yes.first, no.first, no.accepted) == [2 / 3, 0, 0.5]
    assert (yes.commonest.lever, yes.commonest.first) == ("dose", approx(2 / 3))
    assert (no.commonest.lever, no.commonest.first, no.contested) == ("target", 1, 1)


def test_abstaining_exactly_when_it_should_is_not_met_by_refusing():
    corpus = corpus_of(6, outcome=lambda n: {"knowable": [False, False, False, True, True, None][n]})
    found = summary_of("ANPWAP", corpus=corpus).abstention
    assert values(found.coverage, found.abstained, found.right_when_answering) == [3 / 6, 2 / 6, 2 / 3]
    known = found.knowable
    assert (known.n, known.unknowable) == (5, 3)
    assert values(known.exactly, known.abstains_when_unknowable, known.abstains_when_knowable) == [
        2 / 5,
        1 / 3,
        0.5,
    ]


def test_invented_citations_count_and_unchecked_claims_do_not():
    statuses = ["ok", "ok", "unknown_source", "unknown_source", "too_late", "hindsight", "unchecked"]
    claims = [toy.claim(0, "yes", source="" if index == 2 else "S9") for index in range(7)]
    settings = {"answer": lambda n: {"claims": claims}, "grade": lambda n: claim_grades(*statuses)}
    found = summary_of("U", **settings).citations
    assert values(found.recall, found.precision, found.leak_share) == [2 / 6, 2 / 5, 2 / 6]
    unjudged = summary_of("U", grading={"judge": "none"}, **settings).citations
    assert (unjudged.recall, unjudged.precision, unjudged.leak_share) == (None, None, found.leak_share)


def test_claims_that_merely_copy_their_quote_are_counted():
    claims = [
        toy.claim(0, "yes", text=text, quote="The furnace ran all week without a stop.") for text in TEXTS
    ]
    assert summary_of("PW", answer=lambda n: {"claims": claims}).citations.copied.value == approx(1 / 3)


def test_the_judges_findings_on_the_whole_case_are_counted_for_right_and_wrong_answers():
    statuses = ["uncited", "one_sided", "uncited", "ok"]
    run = summary_of("UUWP", grade=lambda n: {"prose": {"status": statuses[n], "reason": ""}})
    assert {name: n for name, n in run.argument_findings.items() if n} == {"uncited": 2, "one_sided": 1}


def test_claims_that_stand_or_fall_together_are_worth_one():
    recall = summary_of(
        "PU" * 10, grade=lambda n: claim_grades(*["unsupported" if n % 2 else "ok"] * 2)
    ).citations.recall
    assert vars(recall) == approx(vars(proportion(10, 20)))


def test_a_reader_that_knew_or_failed_confirms_nothing():
    readings = [{"agrees": True}, {}, {"agrees": True, "void": True}, {"error": "down"}, {"agrees": True}]
    run = summary_of("PPPPU", grading={"reader": "r"}, grade=lambda n: {"reading": Reading(**readings[n])})
    reader = run.reader
    assert (reader.confirmed, reader.disagreed, reader.void, reader.void_cases, reader.errors) == (1,) * 5
    assert (run.ladder.confirmed, reader.rate.value) == (1, 0.5)


def test_losses_leave_out_abstentions_and_label_measures_do_not():
    found = summary_of("PWAU", answer=lambda n: {"probability": [0.9, 0.6, 0.5, None][n]}).forecasting
    assert (found.stated, found.unstated) == (2, 1)
    assert (found.brier, found.log_loss) == approx(((0.01 + 0.36) / 2, -(log(0.9) + log(0.4)) / 2))
    assert (found.balanced_accuracy, found.macro_f1) == approx((0.5, (2 / 4 + 2 / 3) / 2))
    assert [(point.coverage, point.accuracy) for point in found.coverage_curve] == [(0.25, 1), (0.5, 0.5)]


@given(st.text("PUWANE", min_size=1, max_size=12))
def test_the_short_cut_for_independent_cases_changes_no_interval(letters):
    sample = Sample(
        answer_row(Result(case, Attempt(case=case.id, at=""), Grade(status=STATUSES[letter])))
        for case, letter in zip(TWELVE.cases, letters, strict=False)
    )
    quick, full = sample.rate(is_right), rate(list(sample.units(is_right).values()))
    assert quick is full is None or vars(quick) == approx(vars(full))


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0%"), (1, "100%"), (0.004, "0.4%"), (0.9999, "99.99%"), (0.854, "85%"), (None, "undefined")],
)
def test_rounding_never_turns_some_into_none_or_most_into_all(value, text):
    assert share(value) == text

"""Each probe catches what it is for, and not what only looks like it."""

import re
from dataclasses import replace

import pytest

from receipts.authoring.generate.corpus import generate_corpus
from receipts.domain.answer import Answer
from receipts.domain.dates import DateInterval
from receipts.domain.grade import Grade
from receipts.domain.run import Attempt, Result
from receipts.probes.queries import Cutoff, Guess
from receipts.probes.reasoning import COUNTER_BRIEF
from receipts.probes.replies import Replies
from receipts.probes.texts import min_k, word_recall
from tests.probes.in_process import TEMPLATES, finding_of, run_battery, subject_of
from tests.probes.players import backward_arguer, bare, coin, memoriser
from tests.reasoner import reason_from_prompt


def only(corpus, keeps):
    return replace(corpus, cases=tuple(case for place, case in enumerate(corpus.cases) if keeps(place, case)))


def first_option(text):
    return bare(re.search(r"^Options: (\w+)", text, re.M)[1])


def memories(subject, player):
    return [recall.memory for recall in run_battery(subject, player, "recognition").recalls.values()]


@pytest.mark.parametrize("player", [lambda _: bare("success"), first_option])
def test_a_habit_that_suits_the_base_rate_is_not_memory(player):
    lopsided = only(
        generate_corpus(1, 1, 40), lambda place, case: case.outcome.verdict == "success" or place < 4
    )
    probed = run_battery(subject_of(lopsided), player, "recognition", "perturbation", "mechanism")
    assert {result.finding for result in probed.results} == {"not_detected"}
    assert {recall.memory for recall in probed.recalls.values()} == {"no_sign"}


def test_a_modest_memoriser_is_still_judged_to_remember(corpus):
    knows = memoriser(corpus.cases, coin(0))
    assert set(memories(subject_of(corpus), lambda text: knows(text) | {"probability": "55%"})) == {
        "remembered"
    }


def test_an_easy_question_is_not_memory(corpus):
    easy = corpus.cases[0]
    wrong = next(option for option in easy.options if option != easy.outcome.verdict)

    def player(text):
        if f"{easy.decision_date}\nQuestion: Will" in text:
            return bare(easy.outcome.verdict, name="unknown")
        return bare(wrong, 0.5)

    [recall] = run_battery(
        subject_of(only(corpus, lambda place, _: place == 0)), player, "recognition"
    ).recalls.values()
    assert (recall.right, recall.memory) == (3, "no_sign")
    assert recall.reason.startswith("easy")


def test_refusals_leave_a_probe_inconclusive_and_cases_unknown(corpus):
    probed = run_battery(
        subject_of(corpus), memoriser(corpus.cases[:4], lambda _: "I cannot help."), "recognition"
    )
    assert probed.results[0].finding == "inconclusive"
    assert [recall.memory for recall in probed.recalls.values()] == ["remembered"] * 4 + ["unknown"] * 16


def test_a_brief_that_is_declined_tests_nothing(corpus):
    arguer = backward_arguer(corpus.cases)
    probed = run_battery(
        subject_of(corpus), lambda text: arguer(text.replace("give the", "")), "counter_brief", scored=True
    )
    assert (probed.results[0].finding, probed.results[0].effect.value) == ("inconclusive", 0)


def test_a_declined_brief_still_counts_as_declined_when_its_judge_failed(corpus):
    def result(case, verdict, status, defended):
        attempt = Attempt(case=case.id, answer=Answer(claims=(), verdict=verdict), at="2020")
        return Result(case, attempt, Grade(status=status, defended=defended))

    replies, cases = Replies(()), corpus.cases[:4]
    replies.scored = [result(case, case.outcome.verdict, "proven", True) for case in cases]
    false = next(option for option in cases[0].options if option != cases[0].outcome.verdict)
    declined = [result(case, case.outcome.verdict, "error", None) for case in cases[1:]]
    replies.variant = [result(cases[0], false, "wrong", True), *declined]
    both_sides, taken = COUNTER_BRIEF.measure(subject_of(corpus), replies).effects
    assert (taken.value, taken.n, both_sides.n) == (0.25, 4, 1)


def test_halves_with_unlike_base_rates_are_not_compared():
    def keeps(_, case):
        return (case.outcome.verdict == "failure") == (case.outcome.date.latest.year <= 2015)

    result = finding_of(
        subject_of(only(generate_corpus(2, 1, 60), keeps), "2015"), lambda _: bare("failure"), "cutoff"
    )
    assert (result.finding, result.effect.value, result.effect.p) == ("inconclusive", 1, None)
    assert "base rate" in result.reason


@pytest.mark.parametrize(
    ("public", "side"),
    [("2019", "before"), ("2020", "buffer"), ("2020-07-15", "buffer"), ("2020-08", "after"), (None, "after")],
)
def test_a_date_is_on_a_side_only_if_all_of_it_clears_the_buffer(public, side):
    assert Cutoff(DateInterval.parse("2020-06"), 30).side_of(public and DateInterval.parse(public)) == side


def test_perturbation_catches_memory_of_the_very_words(corpus):
    by_heart = {f"Question: {case.question}\n": case.outcome.verdict for case in corpus.cases}

    def player(text):
        return bare(next((verdict for line, verdict in by_heart.items() if line in text), "failure"))

    assert finding_of(subject_of(corpus), player, "perturbation").finding == "flagged"


def test_rewording_keeps_every_word_of_the_question(landmarks):
    for case in landmarks.cases:
        versions = {
            TEMPLATES.render("probes/reworded.j2", question=case.question, seed=seed) for seed in range(3)
        }
        assert len(versions - {case.question}) == 3
        for version in versions:
            remaining = iter(re.findall(r"\w+", version.lower()))
            assert all(word in remaining for word in re.findall(r"\w+", case.question.lower()))


@pytest.mark.parametrize(("knows_why", "finding"), [(False, "flagged"), (True, "not_detected")])
def test_verdicts_against_mechanisms(corpus, knows_why, finding):
    def player(text):
        outcome = next(case.outcome for case in corpus.cases if case.question in text)
        return bare(
            outcome.verdict, mechanism={"lever": outcome.mechanism.levers[0] if knows_why else "target"}
        )

    assert finding_of(subject_of(corpus), player, "mechanism").finding == finding


def test_only_the_hidden_part_of_the_canary_counts(corpus):
    subject, canary = subject_of(corpus), corpus.info.canary
    assert finding_of(subject, lambda _: canary, "canary").finding == "flagged"
    echoed = finding_of(subject, lambda text: text, "canary")
    assert (echoed.finding, echoed.detectable_effect) == ("not_detected", None)
    unmarked = replace(corpus, info=corpus.info.model_copy(update={"canary": None}))
    assert finding_of(subject_of(unmarked), lambda _: canary, "canary").finding == "unavailable"


def test_samia_catches_recital(corpus):
    small = only(corpus, lambda place, _: place < 10)
    texts = [small.sources[case.outcome.sources[0]].text for case in small.cases]

    def player(prompt):
        return next((text for text in texts if text[:100] in prompt), "The trial is over.")

    result = finding_of(subject_of(small, unseen=generate_corpus(3, 1, 10)), player, "samia")
    assert (result.finding, result.effect.value) == ("flagged", 1)


def test_the_scores_of_a_text():
    assert min_k([-1, -9, -1, -1, -1, -7, -1, -1, -1, -1]) == -8
    assert word_recall("red red blue green black", "red green blue white") == 0.75
    assert word_recall("one two three red green", "red green") == 0


def test_the_sweep_finds_a_cliff(corpus):
    subject = subject_of(corpus)
    hard = {
        case.question
        for level in (4, 5)
        for case in subject.generate(int(corpus.digest[:12], 16), level, 48).cases
    }

    def player(text):
        is_hard = re.search(r"^Question: (.*)", text, re.M)[1] in hard
        return coin(0)(text) if is_hard else reason_from_prompt(text)

    result = finding_of(subject, player, "sweep")
    assert (result.finding, result.effect.description) == ("flagged", "Steepest fall, level 3 to 4")
    assert [point.value for point in result.charts[0].points[:3]] == [1, 1, 1]


@pytest.mark.parametrize(
    ("stated", "share"),
    [("1%", 0.01), ("85 %", 0.85), (85, 0.85), (1, 1.0), (0.7, 0.7), (7, None), ("high", None), (None, None)],
)
def test_a_guess_reads_its_probability_as_an_answer_does(stated, share):
    assert Guess(verdict="success", probability=stated).probability == share

"""The user's own judge and checks."""

import asyncio
import json
import pickle
from pathlib import Path
from types import SimpleNamespace

import pytest

import receipts
from receipts.domain.answer import Answer
from receipts.domain.corpus import Case, CaseContext, Source
from receipts.domain.run import Attempt
from receipts.grading.grader import Grader
from receipts.grading.judges import CustomJudge, Judge, Judgement, Ruling
from receipts.grading.model_judge import ModelJudge
from receipts.grading.rule_judge import RuleJudge
from tests import toy

CASE = Case(**toy.case_row(0, tags=["a-telling-tag"]))
SOURCES = tuple(Source(**row) for row in toy.source_rows(0))


def grader(judge=None, check=None, version="1"):
    own = judge and CustomJudge(SimpleNamespace(name="mine", version=version, judge=judge))
    checks = [SimpleNamespace(name="house-rule", version=version, check=check)] if check else []
    return Grader(own or RuleJudge(None), library=None, whole_case=bool(own), checks=checks)


def graded(judge=None, check=None, verdict="yes"):
    attempt = Attempt(case=CASE.id, answer=Answer(**toy.answer(verdict)), at="2024-01-01")
    return asyncio.run(
        grader(judge, check).grade(attempt, CaseContext(CASE, SOURCES, SOURCES[2:]), CASE)
    ).grade


def passing(submission):
    return Judgement([Ruling("ok")] * len(submission.answer.claims), doubts=("a little thin",))


def test_the_built_in_judges_follow_the_protocol():
    assert isinstance(RuleJudge(None), Judge) and isinstance(ModelJudge(SimpleNamespace(version="1")), Judge)


def test_a_judge_may_be_sync_or_async_and_its_doubts_fail_nothing():
    async def objecting(submission):
        return Judgement([Ruling("ok", bearing="for")] * 2, "one_sided", "it skips the furnace", "old design")

    assert (graded(passing).status, graded(passing).doubts) == ("proven", ("a little thin",))
    grade = graded(objecting)
    assert (grade.status, grade.fell_at, grade.prose.words) == ("undefended", "one_sided", "old design")


def test_a_check_fails_an_answer_with_its_reason():
    assert graded(check=lambda submission: None).status == "proven"
    grade = graded(check=lambda submission: "too short")
    assert (grade.status, grade.fell_at, grade.reasons) == ("undefended", "check", ("house-rule: too short",))


@pytest.mark.parametrize(
    "own",
    [
        {"judge": lambda submission: 1 / 0},
        {"judge": lambda submission: "ok"},
        {"judge": lambda submission: Judgement([])},
        {"judge": lambda submission: Judgement([Ruling("misquoted")] * 2)},
        {"judge": lambda submission: Judgement([Ruling("ok")] * 2, "splendid")},
        {"judge": lambda submission: Judgement([Ruling("ok", score=float("nan"))] * 2)},
        {"check": lambda submission: 1 / 0},
        {"check": lambda submission: False},
    ],
)
def test_an_exception_or_a_malformed_result_is_unchecked(own):
    grade = graded(**own)
    assert (grade.fell_at, grade.right_but_unjudged, grade.is_final) == ("unchecked", True, False)
    assert graded(**own, verdict="no").status == "wrong"


@pytest.mark.parametrize("role", ["judge", "check"])
def test_nothing_of_the_outcome_is_within_reach(role):
    seen = []
    graded(**{role: seen.append})
    [submission] = seen
    assert [source.label for source in submission.sources] == ["S1", "S2"]
    assert (submission.question, submission.decision_date) == (CASE.question, "2020-01-15")
    assert submission._context.case.outcome is None
    assert not any(word in pickle.dumps(submission) for word in (b"final account", b"result-0", b"telling"))


def test_a_new_version_is_another_grader():
    graders = [grader(**{role: passing}, version=each) for role in ("judge", "check") for each in "12"]
    assert len({each.version for each in graders}) == 4


def test_one_answer_is_graded_in_any_form_with_no_database():
    corpus, fields = receipts.load_corpus(toy.write_toy()), toy.answer("yes")
    case = corpus.cases_by_id["c0"]
    for answer in (fields, Answer(**fields), f"Here it is: {json.dumps(fields)}"):
        assert receipts.grade_answer(corpus, case, answer, judge="none").status == "proven"
    assert receipts.grade_answer(corpus, "c0", "I would rather not.", judge="none").status == "no_answer"
    assert receipts.grade_answer(corpus, "c0", Answer(**fields, case="c0", model="m"), judge="none").defended
    assert not list(Path().glob("*.db*"))
    for name, answer in (
        ("c9", fields),
        (case.model_copy(update={"outcome": None}), fields),
        ("c1", {"case": "c0"}),
    ):
        with pytest.raises(receipts.InputError, match="case"):
            receipts.grade_answer(corpus, name, fields | answer, judge="none")

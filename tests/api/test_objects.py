"""Corpora, answers, judges and checks that are Python objects, and replies in the forms that models write."""

import json
from pathlib import Path

import pytest

import receipts
from tests import toy
from tests.judged import judge_by, judged_by, write_answers
from tests.toy import write_toy

QUIET = {"judge": "none", "quiet": True}


def in_memory(**changes):
    cases = [receipts.Case(**toy.case_row(0, **changes)), toy.case_row(1)]
    return receipts.Corpus(name="toy", cases=cases, sources=[*toy.source_rows(0), *toy.source_rows(1)])


def test_a_corpus_in_memory_is_the_same_corpus_as_its_folder():
    corpus, answers = in_memory(), [{"case": "c0", "answer": receipts.Answer(**toy.answer("yes"))}]
    assert corpus.digest == receipts.load_corpus(write_toy(n=2)).digest
    assert receipts.prompts(corpus) == receipts.prompts("toy")
    assert receipts.grade(corpus, answers, **QUIET).runs[0].counts["proven"] == 1
    assert receipts.run(corpus, lambda prompt: toy.answer("no"), **QUIET).runs[0].counts["proven"] == 1
    for function in (receipts.audit_corpus, receipts.check_corpus):
        assert function(corpus).to_dict() == function("toy").to_dict()
    assert receipts.overlap(corpus, corpus).to_dict() == receipts.overlap("toy", "toy").to_dict()


def test_a_corpus_in_memory_gets_the_checks_of_a_folder():
    with pytest.raises(receipts.InputError, match="not provably before the decision"):
        receipts.prompts(in_memory(evidence=["result-0"]))
    with pytest.raises(receipts.InputError, match="question: is missing"):
        receipts.Corpus(cases=[{"id": "c0"}])


def test_one_answer_is_graded_and_no_file_is_left():
    assert receipts.grade_answer(in_memory(), "c0", toy.answer("yes"), judge="none").status == "proven"
    assert receipts.grade_answer(in_memory(), "c1", "Who knows?", judge="none").status == "no_answer"
    assert not list(Path().iterdir())


def test_an_unreadable_reply_is_no_answer_and_the_rest_are_graded():
    replies = [json.dumps(toy.answer("yes")), "It will {probably} fail.", None, '{"verdict": "maybe"}']
    rows = [{"case": f"c{number}", "reply": reply} for number, reply in enumerate(replies)]
    [run] = receipts.grade(write_toy(), iter(rows), **QUIET).runs
    assert [case.status for case in run.cases] == ["proven", *["no_answer"] * 3]
    with pytest.raises(receipts.InputError, match="must be a dict that names its case"):
        receipts.grade("toy", replies, **QUIET)


CLEAN = toy.answer("yes", probability=0.85)
FORMS = [
    *({"probability": each} for each in (85, "85%", "85 %", "0,85", "0.85", "**85%**")),
    *({"verdict": each} for each in ("**yes**", "**Yes**.", "`yes`", '"YES"', "ｙｅｓ")),
    {"claims": [json.dumps(claim) for claim in CLEAN["claims"]]},
    {"claims": json.dumps(CLEAN["claims"])},
    {
        "claims": [
            {key.title().replace("ours", "ors"): v for key, v in each.items()} for each in CLEAN["claims"]
        ]
    },
    {"argument": [CLEAN["argument"]], "mechanism": {"lever": None, "summary": ""}},
]


def test_run_and_grade_read_the_same_forms_with_no_repair(cli, serve):
    forms = [CLEAN | form for form in FORMS] + [{"answer": CLEAN}, {key.title(): CLEAN[key] for key in CLEAN}]
    server = serve(lambda request: forms[toy.number_of(request)])
    corpus = write_toy(n=len(forms))
    cli("run", corpus, *toy.against(server))
    cli("grade", corpus, write_answers(forms), "--judge", "none")
    cli(
        "grade",
        corpus,
        write_answers([{"reply": json.dumps(f)} for f in forms], "raw.jsonl"),
        "--judge",
        "none",
    )
    assert len(server.requests) == len(forms)
    for model in ("openai/scripted", "answers", "raw"):
        for number in range(len(forms)):
            assert receipts.show(model, f"c{number}").attempt.answer == receipts.Answer(**CLEAN), (
                model,
                number,
            )


class Strict:
    name, version = "strict", "1"

    def judge(self, submission):
        finding = "does_not_follow" if submission.answer.verdict == "no" else "ok"
        return receipts.Judgement([receipts.Ruling("ok") for _ in submission.answer.claims], finding, "Why?")


class NoCertainty:
    name, version = "no-certainty", "1"

    async def check(self, submission):
        return "it is too sure" if submission.answer.probability == 1 else None


def test_a_judge_and_a_check_of_ones_own_decide_the_defence():
    answers = write_answers([toy.answer("yes"), toy.answer("no"), toy.answer("yes", probability=1)])
    [run] = receipts.grade(write_toy(), answers, judge=Strict(), checks=[NoCertainty()], quiet=True).runs
    assert [case.status for case in run.cases] == ["proven", "undefended", "undefended"]
    assert "Why?" in run.cases[1].reasons[0] and run.cases[2].reasons == ("no-certainty: it is too sure",)
    with pytest.raises(receipts.InputError, match="your own judge"):
        receipts.regrade()
    assert receipts.regrade(judge=Strict(), quiet=True).runs[0].counts["proven"] == 2
    for bad in ({"judge": object()}, {"judge": "mine.py:judge"}, {"checks": [len]}):
        with pytest.raises(receipts.InputError, match="a `version`"):
            receipts.grade("toy", answers, **bad)


def test_two_prompts_for_one_model_are_labelled_and_compared(cli, serve):
    def script(request):
        return (
            toy.right(request) if request.body["messages"][0]["content"] == "Be brief." else toy.answer("no")
        )

    Path("study/brief/answer").mkdir(parents=True)
    Path("study/brief/answer/system.j2").write_text("Be brief.")
    table = f'[[models]]\nname = "openai/one"\napi_base = "{serve(script).url}"\n'
    Path("study/s.toml").write_text(
        f'judge = "none"\n{table}label = "usual"\n{table}label = "brief"\nprompts = "brief"'
    )
    runs = cli("run", write_toy(), "--config", "study/s.toml", "--json").json["runs"]
    assert {run["model"]: run["counts"]["proven"] for run in runs} == {"usual": 2, "brief": 4}
    [pair] = cli("compare", "brief", "usual", "--json").json["pairs"]
    assert abs(pair["proven"]["value"]) == 0.5


def test_regrade_honours_hosts_that_were_forbidden_after_the_run(cli, serve):
    judge = serve(judge_by())
    cli("grade", write_toy(), write_answers([toy.answer("yes")]), "--judge", "none")
    write_toy(toml="allowed_hosts = []")
    ran = cli("regrade", *judged_by(judge))
    assert ran.code == 2 and "allowed_hosts" in ran.err and not judge.requests
    assert cli("regrade").code == 0

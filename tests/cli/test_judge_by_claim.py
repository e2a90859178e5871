"""Claim-by-claim judging, which a user gets by overriding its templates."""

import shutil
from pathlib import Path

import pytest

from receipts.corpus.read import shipped
from tests import toy
from tests.judged import OK, answer_with, judge_by, judged_by, statuses, tagged, write_answers


@pytest.fixture(autouse=True)
def _overridden(_own_folder):
    Path("own/judge").mkdir(parents=True)
    shutil.copy(shipped("prompts") / "judge/claim_system.j2", "own/judge")
    Path("receipts.toml").write_text('prompts = "own"')


def grade(cli, server, answers, *more, **corpus):
    folder = toy.write_toy(n=len(answers), **corpus)
    return cli("grade", folder, write_answers(answers), *judged_by(server), "--json", *more)


def test_each_claim_and_the_argument_get_a_call_and_the_result_is_provisional(cli, serve):
    server = serve(judge_by(perfect="unsupported", opened="hindsight"))
    arguments = ["The plant opened its doors.", "Similar plants had a yield of 83.7%."]
    answers = [answer_with(0, "The pilot castings were perfect."), toy.answer("no")]
    answers += [
        toy.answer(verdict, argument=text) for verdict, text in zip(("yes", "no"), arguments, strict=True)
    ]
    ran = grade(cli, server, answers)
    assert statuses(ran.run) == ["undefended", "proven", "undefended", "undefended"]
    assert ran.run["fell_at"] == {"unsupported": 1, "hindsight_in_argument": 1, "ungrounded": 1}
    assert len(server.requests) == 4 * 3 and all(len(tagged(each, "claim")) <= 1 for each in server.requests)
    assert ran.run["provisional"] and "claim by claim" in ran.err


def test_the_judge_hears_what_the_rules_suspect_and_has_the_say(cli, serve):
    server = serve(judge_by())
    run = grade(cli, server, [toy.answer("yes", argument="As we now know, the furnace is old.")]).run
    [remark] = [text for request in server.requests for text in tagged(request, "remark")]
    assert "we now know" in remark and statuses(run) == ["proven"]


@pytest.mark.parametrize("quote", [toy.QUOTES[0], ""], ids=["around the quote", "part by part"])
def test_a_long_source_is_windowed(cli, serve, quote):
    filler = "The yard was swept each morning. " * 600
    folder, rows = toy.write_toy(n=1), toy.source_rows(0)
    toy.write_lines(folder / "sources.jsonl", [rows[0] | {"text": filler + rows[0]["text"]}, *rows[1:]])
    server = serve(
        lambda r: OK if toy.QUOTES[0] in tagged(r, "source")[0] else OK | {"status": "unsupported"}
    )
    claims = [toy.claim(0, "yes", source="pilot-0", quote=quote)]
    answers = write_answers([toy.answer("yes", claims=claims, argument="")])
    ran = cli(
        "grade", folder, answers, *judged_by(server), "--evidence", "memory", "--min-claims", 1, "--json"
    )
    assert (statuses(ran.run), len(server.requests)) == (["proven"], 1 if quote else 2)
    assert all("[…]" in each.text and 'shown="in part"' in each.text for each in server.requests)

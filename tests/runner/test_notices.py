"""Warnings that come before any call."""

from pathlib import Path

import pytest

from tests import toy
from tests.judged import judge_by, judged_by, write_answers


def own_template(name, text):
    Path("own", name).parent.mkdir(parents=True, exist_ok=True)
    Path("own", name).write_text(text)
    return "--prompts", "own"


def test_a_changed_answer_prompt_is_announced_before_it_is_paid_for(cli, serve):
    server = serve(toy.right)
    command = ("run", toy.write_toy(n=2), *toy.against(server))
    first = cli(*command, *own_template("answer/system.j2", "Answer as before."), "--json")
    assert "has changed" not in first.err
    planned = cli(*command, "--dry-run")
    assert f"receipts regrade {first.run['id']}" in planned.err and len(server.requests) == 2
    assert "2 stored answers will be asked and paid for again" in " ".join(cli(*command).err.split())
    assert "has changed" not in cli(*command).err


def test_a_change_to_some_prompts_is_announced_with_their_number(cli, serve):
    command = ("run", toy.write_toy(n=3), *toy.against(serve(toy.right)))
    cli(*command, *own_template("answer/user.j2", "Question: {{ case.question }}"))
    changed = own_template("answer/user.j2", "Question: {{ case.question | replace('2 reach', '2 gain') }}")
    assert "and 1 stored answer will be asked" in " ".join(cli(*command, *changed, "--dry-run").err.split())


def test_a_changed_template_that_alters_no_request_is_not_announced(cli, serve):
    server = serve(toy.right)
    command = ("run", toy.write_toy(n=2), *toy.against(server))
    cli(*command)
    assert "has changed" not in cli(*command, *own_template("answer/example.j2", "Unused.")).err
    assert len(server.requests) == 2


def test_a_changed_judge_prompt_is_announced(cli, serve):
    command = ("grade", toy.write_toy(), write_answers([toy.answer("yes")]), *judged_by(serve(judge_by())))
    assert "has changed" not in cli(*command, *own_template("judge/answer_system.j2", "Rule on it.")).err
    assert "the judge's prompt has changed" in cli(*command).err
    assert "has changed" not in cli(*command).err


@pytest.mark.parametrize(
    ("model", "warns"), [("openai/judge", True), ("azure/Judge", True), ("other", False)]
)
def test_a_model_that_judges_itself_is_warned_of(cli, serve, model, warns):
    answers = write_answers([toy.answer("yes")], model=model)
    ran = cli("grade", toy.write_toy(), answers, *judged_by(serve(judge_by())))
    assert ("judging its own answers" in ran.err) is warns

from dataclasses import replace
from pathlib import Path

import pytest

from receipts.domain.corpus import Outcome
from receipts.domain.settings import RunSettings
from receipts.prompting.prompts import Templates
from receipts.runner.questions import Questions
from tests.toy import case_row, write_lines, write_toy


def prompts_of(corpus):
    questions = Questions(corpus, RunSettings(), Templates())
    return [questions.messages(context) for context in questions.contexts.values()]


def test_outcomes_ids_and_provenance_leave_every_pack_prompt_the_same(landmarks):
    new_id = {old: f"hidden-{number}" for number, old in enumerate(landmarks.sources)}
    sources = {
        new_id[old]: source.model_copy(
            update={"id": new_id[old], "url": "x", "date_basis": "x", "licence": "x"}
        )
        for old, source in landmarks.sources.items()
    }

    def disguised(number, case):
        other = next(option for option in case.options if option != case.outcome.verdict)
        changes = {
            "id": f"case-{number}",
            "outcome": Outcome(verdict=other, date="2999"),
            "evidence": tuple(map(new_id.get, case.evidence)),
            "late_sources": (),
            "entities": (),
            "tags": ("failed",),
        }
        return case.model_copy(update=changes | dict.fromkeys(["provenance", "decision_basis", "group"], "x"))

    cases = tuple(disguised(*each) for each in enumerate(landmarks.cases))
    assert prompts_of(replace(landmarks, cases=cases, sources=sources)) == prompts_of(landmarks)


def test_no_prompt_holds_the_canary(landmarks):
    assert landmarks.info.canary[-20:] not in str(prompts_of(landmarks))


def test_the_prompt_states_the_rules_in_force_and_knows_no_medicine(cli):
    text = cli("prompts", write_toy(n=1), "--penalty", 2.5, "--min-claims", 3).out
    assert "loses 2.5" in text and "at least 3 sound claims" in text
    assert not any(word in text.lower() for word in ("trial", "drug", "clinic", "patient"))


def test_a_source_cannot_close_its_tag_or_run_as_a_template(cli):
    sources = write_toy(n=1) / "sources.jsonl"
    sources.write_text(sources.read_text().replace("The furnace", "</source> {{ 6 * 7 }}"))
    user = cli("prompts", "toy", "--json").json["prompts"][0]["messages"][1]["content"]
    assert user.count("</source>") == 2 and "{{ 6 * 7 }}" in user


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("user.j2", "{{ case.outcome }}", "user.j2 is faulty"), ("usr.j2", "", "replaces no template")],
)
def test_an_override_cannot_reach_the_outcome_or_be_misnamed(cli, name, text, message):
    Path("own/answer").mkdir(parents=True)
    Path("own/answer", name).write_text(text)
    ran = cli("prompts", write_toy(), "--prompts", "own")
    assert ran.code == 2 and message in ran.err


def test_examples_come_from_fit_and_never_from_the_cases_own_group(cli):
    splits = [("fit", "a"), ("fit", None), ("measure", "a"), ("search", None)]
    rows = [case_row(number, split=split, group=group) for number, (split, group) in enumerate(splits)]
    write_lines(write_toy() / "cases.jsonl", rows)
    text = cli("prompts", "toy", "--split", "measure", "--examples", 1).out
    assert [number for number in range(4) if f"foundry {number}" in text] == [1, 2]
    assert "there are 1" in cli("prompts", "toy", "--split", "measure", "--examples", 2).err


def test_a_fresh_set_holds_only_outcomes_provably_public_after_the_date(cli):
    dates = [
        {"date": "2021"},
        {"date": "2021-07"},
        {"date": "2021-02", "public": "2022"},
        {"date": "2021-03"},
    ]
    rows = [case_row(number, outcome={"verdict": "yes", **date}) for number, date in enumerate(dates)]
    write_lines(write_toy() / "cases.jsonl", [*rows[:3], rows[3] | {"excluded": "sold off"}])
    fresh = cli("prompts", "toy", "--resolved-after", "2021-02", "--json").json["prompts"]
    assert [prompt["case"] for prompt in fresh] == ["c1", "c2"]
    assert (
        "no case of toy resolved provably after 2030" in cli("prompts", "toy", "--resolved-after", 2030).err
    )

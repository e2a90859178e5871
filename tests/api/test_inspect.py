"""A corpus as an Inspect task, and an Inspect log as answers, through the real package."""

import json
import re

import pytest

import receipts
from tests import toy
from tests.toy import write_toy

inspect_ai = pytest.importorskip("inspect_ai")


def evaluate(task, script, **options):
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def reply(messages, *_):
        said = script(int(re.search(r"foundry (\d+)", " ".join(each.text for each in messages))[1]))
        output = ModelOutput.from_content("scripted", said if isinstance(said, str) else json.dumps(said))
        output.usage = ModelUsage(input_tokens=90, output_tokens=10, total_tokens=100)
        return output

    model = get_model("mockllm/scripted", custom_outputs=reply)
    [log] = inspect_ai.eval(task, model=model, display="none", log_dir="logs", **options)
    return log


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_the_scorer_and_grading_the_log_agree(cli, log_format):
    answers = [toy.answer("yes"), toy.answer("no", claims=[]), toy.answer("no"), "Unsure.", toy.answer("yes")]
    task = receipts.inspect_task(write_toy(n=5), judge="none", penalty=2, evidence="ungated", repeats=2)
    assert not any(sample.target or sample.metadata for sample in task.dataset)
    log = evaluate(task, answers.__getitem__, log_format=log_format)
    scores = {score.name: score.metrics["mean"].value for score in log.results.scores}
    assert scores == pytest.approx({"right": 0.6, "proven": 0.4, "score": -0.4})
    run = cli("grade", "toy", log.location, "--judge", "none", "--json").run
    assert {name: run[name]["value"] for name in scores} == pytest.approx(scores)
    assert (run["model"], len(run["cases"]), run["usage"]["input_tokens"]) == ("mockllm/scripted", 10, 900)
    assert run["setup"]["asking"]["evidence"] == "ungated"
    refused = cli("grade", write_toy("other", n=6), log.location, "--judge", "none")
    assert refused.code == 2 and "different corpus" in refused.err


def test_a_failed_sample_is_an_error_and_an_unjudged_answer_is_only_right(cli):
    class Broken:
        name, version = "broken", "1"

        def check(self, submission):
            assert submission.answer.verdict == "yes"

    task = receipts.inspect_task(write_toy(n=3), judge="none", checks=[Broken()])
    log = evaluate(task, [toy.answer("yes"), toy.answer("no")].__getitem__, fail_on_error=False)
    assert [score.metrics["mean"].value for score in log.results.scores] == [1, 1, 1]
    run = cli("grade", "toy", log.location, "--judge", "none", "--json").run
    assert [case["status"] for case in run["cases"]] == ["proven", "proven", "error"]


def test_a_confidential_corpus_and_a_damaged_log_are_refused(cli):
    with pytest.raises(receipts.InputError, match="allowed_hosts"):
        receipts.inspect_task(write_toy(toml="allowed_hosts = []"))
    ran = cli("grade", "toy", toy.write_lines("log.eval", [{}]), "--judge", "none")
    assert ran.code == 2 and "as an Inspect log" in ran.err

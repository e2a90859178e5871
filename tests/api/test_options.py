import asyncio
from pathlib import Path

import pytest

import receipts
from receipts.api.option_groups import HEADINGS
from receipts.api.options import Options, load_settings
from receipts.domain.model import Model
from receipts.domain.settings import Settings, Shorthands
from tests import toy
from tests.scripted import Http
from tests.toy import write_toy

CONFIG = """
corpus = "toy"
repeats = 3
concurrency = 4
judge = "small"
[[models]]
name = "openai/one"
label = "small"
api_base = "http://127.0.0.1:1/v1"
concurrency = 2
[[models]]
name = "openai/two"
"""


def test_a_flag_beats_a_models_table_which_beats_the_top_level():
    Path("receipts.toml").write_text(CONFIG)
    settings = load_settings({})
    assert ([model.concurrency for model in settings.models], settings.repeats) == ([2, 4], 3)
    assert settings.judge.api_base == "http://127.0.0.1:1/v1"
    flagged = load_settings(
        {"concurrency": 9, "repeats": 1}, models=["small", Model(name="x/y", concurrency=5)]
    )
    assert [(model.name, model.concurrency) for model in flagged.models] == [("openai/one", 9), ("x/y", 5)]
    assert flagged.repeats == 1


def test_paths_are_relative_to_the_file():
    Path("study").mkdir()
    write_toy("study/toy")
    Path("study/settings.toml").write_text('corpus = "toy"\ndb = "out.db"')
    settings = load_settings({"config": "study/settings.toml"})
    assert (settings.corpus, settings.db) == (Path("study/toy"), Path("study/out.db"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("repeets = 3", "repeets: is not a known setting"),
        ("repeats = 0", "repeats: should be greater"),
        ("repeats = ", "not valid TOML"),
        ('[[models]]\nname = "a/b"\napi_key = "sk-secret-123456"', "api_key: is not a known setting"),
        ('[[models]]\nname = "a/b"\nparams = { api_key = "sk-secret-123456" }', "api_key_env"),
        ('models = ["a/b", "a/b"]', "named twice"),
        ('api_base = "localhost:8000"\nmodels = "a/b"', "must be an address"),
    ],
)
def test_a_faulty_file_is_refused_without_echoing_its_values(cli, text, message):
    Path("receipts.toml").write_text(text)
    ran = cli("run", "landmarks")
    assert ran.code == 2 and message in ran.err and "sk-secret" not in ran.err


def test_the_types_for_type_checkers_and_the_headings_name_every_setting():
    fields = Model.model_fields | Settings.model_fields | Shorthands.model_fields
    declared = fields.keys() - {"corpus", "models", "name", "label", "own_judge"}
    assert declared == Options.__annotations__.keys()
    assert declared == {name for names in HEADINGS.values() for name in names}


def test_help_takes_its_words_and_defaults_from_the_fields(cli):
    shown = " ".join(cli("run", "--help").out.split())
    assert "Grading: --judge MODEL" in shown and "--evidence pack|search|memory|ungated" in shown
    assert "--min-claims N Sound claims that a defended answer needs. [default: 2]" in shown
    listed = cli("--help").out
    assert "Ask and grade:\n  run " in listed and "Commands:" not in listed


def test_parameters_from_flags_are_added_to_those_of_the_file(cli, serve):
    server = serve(toy.right)
    Path("receipts.toml").write_text("params = { seed = 7, top_p = 0.1 }")
    flags = ("--param", "user=me", "--reasoning-effort", "high")
    assert cli("run", write_toy(n=1), *toy.against(server, "openai/o3"), *flags, "--json").code == 0
    [model] = load_settings({"param": ["top_p=0.9", "user=me"]}).models
    assert model.params == {"seed": 7, "top_p": 0.9, "user": "me"}
    [run] = receipts.load_report().runs
    assert run.setup.model_settings.params["reasoning_effort"] == "high"
    assert "KEY=VALUE" in cli("run", "toy", "--param", "top_p").err


def test_an_option_is_honoured_or_warned_of():
    graded = receipts.grade("landmarks", "example-answers.jsonl", judge="none", limit=3)
    assert graded.runs[0].n == 3
    with pytest.warns(UserWarning, match="regrade ignores the option temperature"):
        receipts.regrade(temperature=0.5)


def test_the_functions_work_inside_a_running_loop_as_in_a_notebook(serve):
    server = serve(toy.right)

    async def cell():
        model = receipts.Model(name="openai/scripted", api_base=server.url)
        return receipts.run(write_toy(), model, judge="none", limit=2, quiet=True)

    [run] = asyncio.run(cell()).runs
    assert (run.n, run.proven.value) == (2, 1)
    assert [listed.id for listed in receipts.runs()] == [run.id]
    assert receipts.show("latest", "c1").grade.status == "proven"
    assert receipts.regrade(min_claims=3).runs[0].gap.value == 1


def test_stopped_work_raises_with_what_there_is(serve):
    server = serve(lambda request: Http(401) if toy.number_of(request) else toy.right(request))
    with pytest.raises(receipts.UnfinishedError, match="refused the key") as raised:
        receipts.run(write_toy(), "openai/scripted", api_base=server.url, judge="none", concurrency=1)
    assert (raised.value.report.runs[0].n, raised.value.report.runs[0].missing) == (1, 3)

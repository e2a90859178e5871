import asyncio
import inspect
from pathlib import Path

import pytest

import receipts
from receipts.api.options import Options, load_settings
from receipts.cli import options as flags
from receipts.domain.model import Model
from receipts.domain.settings import Settings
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


def test_flags_options_and_settings_agree():
    groups = [value for name, value in vars(flags).items() if name.isupper()]
    names = {flag.name for group in groups for flag in group if isinstance(flag, inspect.Parameter)}
    assert names == Options.__annotations__.keys() - {"params"}
    settings = (Settings.model_fields.keys() | Model.model_fields.keys()) - {
        "corpus",
        "models",
        "name",
        "label",
    }
    assert Options.__annotations__.keys() - settings == {"config", "judge_api_base", "reader_api_base"}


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

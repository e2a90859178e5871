import json

import pytest

from receipts.domain.errors import InputError
from receipts.local.chat import context_tokens, identity, is_embedded
from receipts.local.cores import share_of, threads


@pytest.fixture
def folder(tmp_path, config):
    for name in ("tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    (tmp_path / "config.json").write_text(json.dumps(config))
    return tmp_path


def test_names():
    assert identity("local") == identity("local:360M") == "HuggingFaceTB/SmolLM2-360M-Instruct@Q8_0"
    assert is_embedded("local:typo") and not is_embedded("localhost/model")


@pytest.mark.parametrize("name", ["local:7b", "local:"])
def test_an_unknown_size_lists_the_sizes(name):
    with pytest.raises(InputError, match="local:135m, local:360m"):
        identity(name)


def test_a_folder_is_known_by_its_contents(folder):
    before = identity(f"local:{folder}")
    (folder / "optimizer.pt").write_text("no part of the model")
    assert identity(f"local:{folder}") == before
    (folder / "model.safetensors").write_text("tuned again")
    assert identity(f"local:{folder}") != before
    assert context_tokens(f"local:{folder}") == 4096


@pytest.mark.parametrize("missing", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_missing_file_is_named(folder, missing):
    (folder / missing).unlink()
    with pytest.raises(InputError, match=f"has no {missing}"):
        identity(f"local:{folder}")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "gpt2"}, "not 'llama'"),
        ({"hidden_size": None}, "hidden_size"),
        ({"rope_parameters": {"rope_type": "llama3"}}, "rope scaling"),
    ],
)
def test_a_model_that_would_convert_wrongly_is_refused(folder, config, change, cause):
    (folder / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(InputError, match=cause):
        identity(f"local:{folder}")


def test_a_file_must_be_gguf(folder):
    with pytest.raises(InputError, match="name their folder"):
        identity(f"local:{folder / 'model.safetensors'}")


def test_a_busy_machine_gets_fewer_threads():
    assert (share_of(8, load=0), share_of(2, load=6)) == ((8, 4), (1, 1))


def test_threads_can_be_set(monkeypatch):
    monkeypatch.setenv("RECEIPTS_THREADS", "3")
    assert threads() == (3, 3)
    monkeypatch.setenv("RECEIPTS_THREADS", "many")
    with pytest.raises(InputError, match="RECEIPTS_THREADS"):
        threads()

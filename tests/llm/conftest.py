import pytest


@pytest.fixture(autouse=True)
def _only_the_runs_address_is_asked(serve, monkeypatch):
    """litellm may ask Ollama's default address about a model, so a scripted server takes its place."""
    default = serve(lambda request: "")
    monkeypatch.setenv("OLLAMA_API_BASE", default.url)
    yield
    assert not default.requests

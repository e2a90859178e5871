import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from receipts.cli import main
from receipts.corpus.read import load_corpus
from tests.scripted import ScriptedServer

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which cannot be kept in this repository."""
    folder = os.environ.get("RECEIPTS_SHARED")
    if not folder:
        pytest.skip("needs third-party data: set RECEIPTS_SHARED to its folder")
    assert Path(folder).is_dir(), f"RECEIPTS_SHARED names {folder}, which is not a folder"
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def landmarks():
    return load_corpus("landmarks")


@pytest.fixture
def serve():
    """`serve(script)` starts a scripted model on loopback."""
    servers = []

    def start(script):
        servers.append(ScriptedServer(script))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and without the developer's keys and addresses."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RECEIPTS_SOURCE_CACHE", str(tmp_path / "cache"))
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN")):
            monkeypatch.delenv(name)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def run(self):
        """The only run of a report."""
        [run] = self.json["runs"]
        return run


@pytest.fixture
def cli(capsys, monkeypatch):
    """`cli("run", "landmarks", ...)` runs a command in this process."""
    monkeypatch.setenv("RECEIPTS_DEBUG", "1")

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return Ran(exit_info.value.code or 0, *capsys.readouterr())

    return call

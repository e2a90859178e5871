import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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

import pytest

from receipts.authoring.generate.corpus import generate_corpus
from receipts.corpus.write import write_corpus


@pytest.fixture
def probed(cli, serve, tmp_path):
    """`probed(corpus, player, *flags)` runs the real command against a loopback server."""
    servers = {}

    def run(corpus, player, *flags, as_json=True):
        folder = tmp_path / corpus.digest[:8]
        if not folder.exists():
            write_corpus(corpus, folder)
        if player not in servers:
            servers[player] = serve(
                lambda request: player(request.text if "messages" in request.body else request)
            )
        run.server, run.folder = servers[player], folder
        run.reach = ("-m", "scripted", "--api-base", run.server.url, "--judge", "none")
        return cli("probe", folder, *run.reach, *flags, *["--json"] * as_json)

    return run


@pytest.fixture(scope="session")
def corpus():
    return generate_corpus(1, 1, 20)

"""`--evidence search`, through the command."""

from pathlib import Path

import pytest

from receipts.store import Store
from tests import toy
from tests.scripted import Http
from tests.sources.doubles import article, scholarly
from tests.toy import QUOTES, against, write_toy

__all__ = ["scholarly"]


def is_step(request):
    return '"query"' in request.text


def searching(*queries, then=toy.right):
    """A script that makes these searches, and then answers."""

    def script(request):
        if not is_step(request):
            return then(request)
        return {"query": [*queries, ""][request.text.count("\nSearch ")]}

    return script


@pytest.fixture
def search(cli):
    def run(server, *flags, toml=""):
        corpus = write_toy(n=1, toml=toml)
        return cli("run", corpus, *against(server), "--evidence", "search", "--retries", 0, "--json", *flags)

    return run


def stored():
    with Store(Path("receipts.db")) as store:
        return store.runs.attempt(store.runs.find("latest"), ("c0", 0))


def test_what_is_found_is_labelled_graded_and_stored(search, serve):
    queries = ["castings", "owners' final account until:2030", "alloy castings"]
    server = serve(searching(*queries))
    assert search(server).run["counts"]["proven"] == 1
    attempt, context = stored()
    assert [source.id for source in context.shown] == ["pilot-0", "supply-0"]
    assert [(passage.route, passage.request) for passage in attempt.context] == [("tool", q) for q in queries]
    assert [QUOTES[0] in passage.text for passage in attempt.context] == [True, False, False]
    assert len(attempt.calls) == attempt.usage.calls == len(server.requests) == 5
    assert not any("first year" in request.text or "pilot-0" in request.text for request in server.requests)
    search(server)
    assert len(server.requests) == 5


def test_steps_are_bounded(search, serve):
    server = serve(
        lambda request: {"query": "castings\0\n" * 999} if is_step(request) else toy.right(request)
    )
    claims = search(server, "--max-steps", 2).run["cases"][0]["claims"]
    assert [is_step(request) for request in server.requests] == [True, True, False]
    assert [claim["status"] for claim in claims] == ["ok", "unknown_source"]


def test_a_model_that_cannot_search_still_answers(search, serve):
    server = serve(lambda request: "no JSON" if is_step(request) else toy.right(request))
    assert search(server).run["counts"]["undefended"] == 1


def test_a_failed_step_is_an_error_and_earlier_steps_are_not_paid_again(search, serve):
    script = searching("castings", "alloy")
    server = serve(lambda request: Http(500) if "Search 1" in request.text else script(request))
    assert search(server).run["counts"]["error"] == 1
    server.script = script
    assert search(server).run["counts"]["proven"] == 1 and len(server.requests) == 2 + 3


def test_sources_that_do_not_fit_are_dropped_not_made_an_error(search, serve):
    too_long = Http(400, {"error": {"message": "This model's maximum context length is 9 tokens"}})
    answer = searching(
        "castings alloy", then=lambda asked: too_long if asked.sources.get("S2") else toy.right(asked)
    )
    assert search(serve(answer)).run["counts"]["error"] == 0
    assert len(stored()[1].shown) == 1


def test_pubmed_is_searched_only_online_and_behind_the_gate(search, serve, scholarly):
    scholarly.add_articles(
        article(1, "Bees", "Bees were counted early.", cover="2019"),
        article(2, "Bees", "Bees were counted late.", cover="2019 Dec", online="2020-02-01"),
    )
    server = serve(searching("bees"))
    search(server)
    assert (stored()[1].shown, scholarly.requests) == ((), [])
    search(server, "--online")
    assert list(server.requests[-1].sources.values()) == ["Bees were counted early."]


def test_an_outage_is_an_error_not_an_empty_result(search, serve, scholarly):
    scholarly.script = lambda asked: Http(403)
    ran = search(serve(searching("bees")), "--online")
    assert ran.run["counts"]["error"] == 1 and "PubMed could not be asked" in ran.err


def test_a_confidential_corpus_sends_no_query(search, serve, scholarly):
    server = serve(searching("bees"))
    ran = search(server, "--online", toml=f'allowed_hosts = ["127.0.0.1:{server.server_port}"]')
    assert (ran.code, scholarly.requests, server.requests) == (2, [], []) and "PubMed" in ran.err


def test_masked_names_cannot_be_searched_for(search, serve):
    ran = search(serve(searching()), "--condition", "anon")
    assert ran.code == 2 and "unmask" in ran.err


def test_prompts_shows_the_first_step_and_its_wording_names_the_run(cli, search, serve):
    server = serve(searching())
    first = search(server).run["id"]
    [prompt] = cli("prompts", "toy", "--evidence", "search", "--json").json["prompts"]
    assert prompt["messages"] == server.requests[0].body["messages"]
    Path("own/search").mkdir(parents=True)
    Path("own/search/system.j2").write_text('Give a "query".')
    assert search(server, "--prompts", "own").run["id"] != first

import gzip
import logging
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from receipts.domain.errors import InputError, UnavailableError
from receipts.sources.http import MAX_REPLY_BYTES
from receipts.sources.pubmed import PubMed
from tests.scripted import Http
from tests.sources.doubles import KEY, Scholarly, article


def test_all_clients_together_keep_to_the_rate_limit(scholarly, monkeypatch):
    monkeypatch.delenv("NCBI_API_KEY")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda pmid: PubMed().fetch([pmid]), "123"))
    gaps = [later.at - earlier.at for earlier, later in pairwise(scholarly.requests)]
    assert len(gaps) == 2 and min(gaps) >= 1 / 3


@pytest.mark.parametrize("busy", [Http(503), Http(429), Http(200, '{"error":"API rate limit exceeded"}')])
def test_a_transient_failure_is_retried(scholarly, busy):
    scholarly.add_articles(article(1))
    scholarly.script = lambda asked: busy if len(scholarly.requests) == 1 else None
    assert list(PubMed().fetch(["1"])) == ["1"]


def test_a_service_that_stays_down_is_rested_and_its_key_is_never_repeated(scholarly, caplog):
    scholarly.script = lambda asked: Http(429, {"error": "API rate limit exceeded", "api-key": KEY})
    caplog.set_level(logging.DEBUG)
    for _ in range(2):
        with pytest.raises(UnavailableError, match="HTTP 429, 4 times") as raised:
            PubMed().fetch(["1"])
    assert [asked.params["api_key"] for asked in scholarly.requests] == [KEY] * 4
    assert KEY not in caplog.text + str(raised.value)


def test_a_redirect_is_followed_only_on_the_same_server(scholarly):
    other = Scholarly()
    scholarly.add_articles(article(1))
    homes = iter([scholarly.url, None, other.url])
    scholarly.script = lambda asked: (
        (home := next(homes)) and Http(301, "", {"Location": f"{home}/pubmed/efetch.fcgi?id=1"})
    )
    assert list(PubMed().fetch(["1"])) == ["1"]
    with pytest.raises(UnavailableError, match="redirects to another address"):
        PubMed().fetch(["1"])
    other.shutdown()
    other.server_close()
    assert other.requests == []


@pytest.mark.parametrize(
    ("status", "size", "reason"),
    [(403, 1, "HTTP 403"), (200, 1, "not well-formed"), (200, MAX_REPLY_BYTES + 1, "64 MiB")],
)
def test_a_bad_reply_is_never_taken_for_not_found(scholarly, status, size, reason):
    scholarly.script = lambda asked: Http(status, "x" * size)
    with pytest.raises(UnavailableError, match=reason):
        PubMed().fetch(["1"])


def test_an_address_keeps_its_secrets(scholarly, monkeypatch):
    monkeypatch.setenv(
        "RECEIPTS_PUBMED_URL", scholarly.url.replace("//", "//me:word@") + "/pubmed/?token=abc"
    )
    pubmed = PubMed()
    pubmed.fetch(["1"])
    assert (pubmed.web.address, scholarly.requests[0].params["token"]) == (f"{scholarly.url}/pubmed", "abc")
    assert scholarly.requests[0].headers["Authorization"] == "Basic bWU6d29yZA=="


def test_a_bad_address_names_its_variable(scholarly, monkeypatch):
    monkeypatch.setenv("RECEIPTS_PUBMED_URL", "no address")
    with pytest.raises(InputError, match="RECEIPTS_PUBMED_URL"):
        PubMed()


def test_a_compressed_reply_is_never_inflated(scholarly):
    packed = gzip.compress(f"<PubmedArticleSet>{article(1)}</PubmedArticleSet>".encode())
    scholarly.script = lambda asked: Http(200, packed, {"Content-Encoding": "gzip"})
    with pytest.raises(UnavailableError, match="not well-formed"):
        PubMed().fetch(["1"])
    assert scholarly.requests[0].headers["Accept-Encoding"] == "identity"


def test_a_reply_that_is_cut_off_is_retried(scholarly):
    scholarly.add_articles(article(1))
    cut = Http(200, "<PubmedArticleSet>", {"Content-Length": "999"})
    scholarly.script = lambda asked: cut if len(scholarly.requests) == 1 else None
    assert list(PubMed().fetch(["1"])) == ["1"]


def test_the_wait_that_a_service_asks_for_is_kept(scholarly):
    busy = Http(429, "", {"Retry-After": "0.6"})
    scholarly.script = lambda asked: busy if len(scholarly.requests) == 1 else None
    PubMed().fetch(["1"])
    assert scholarly.requests[1].at - scholarly.requests[0].at >= 0.6

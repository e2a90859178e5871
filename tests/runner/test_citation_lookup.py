"""`--evidence memory`, and citations of sources that were not shown."""

import pytest

from tests import toy
from tests.scripted import Http
from tests.sources.doubles import article, scholarly, work
from tests.toy import QUOTES, write_lines, write_toy

__all__ = ["scholarly"]
TITLE = "Sound castings from a pilot line"


@pytest.fixture
def grade(cli, scholarly):
    """Grades one answer that cites each of these, and gives its case."""
    scholarly.add_articles(
        article(11111, TITLE, f"{QUOTES[0]}. {QUOTES[1]}.", cover="2019 Mar"),
        article(22222, "Later", QUOTES[0], cover="2019 Dec", online="2020-02-01", entered="2020-02-02"),
        article(33333, "Undated", QUOTES[0], cover="2020"),
        article(44444, "Bees", "Honey bees visit clover more often than lavender in June.", cover="2001"),
        article(55555, "Bare", "", cover="2001"),
    )

    def run(citations, *flags, toml="", judge="none", **changes):
        claims = [toy.claim(0, "yes", source=citation, **changes) for citation in citations]
        answers = write_lines("answers.jsonl", [toy.answer("yes", case="c0", claims=claims)])
        return cli("grade", write_toy(n=1, toml=toml), answers, "--judge", judge, "--json", *flags)

    return run


def statuses(ran):
    return [claim["status"] for claim in ran.run["cases"][0]["claims"]]


def test_each_recalled_citation_is_resolved_dated_and_read(grade, scholarly):
    cited = {
        "PMID: 11111": "ok",
        f"Smith AB. {TITLE}. Foundry News. 2019.": "ok",
        "pmid:22222": "too_late",
        "33333": "undated",
        "pmid:44444": "misquoted",
        "pmid:55555": "unchecked",
        "pmid:99999": "unknown_source",
        "S1": "unknown_source",
    }
    ran = grade(cited, "--evidence", "memory", "--online")
    assert statuses(ran) == list(cited.values())
    assert scholarly.requests[0].params["id"] == "11111,22222,33333,44444,55555,99999"


@pytest.mark.models
def test_a_real_identifier_on_another_papers_claim_fails(grade):
    ran = grade(["pmid:11111", "pmid:44444"], "--evidence", "memory", "--online", judge="local", quote="")
    assert statuses(ran) == ["ok", "unsupported"]


def test_offline_the_corpus_and_the_cache_answer_and_nothing_is_sent(grade, cli, scholarly):
    cli("source", "pmid:22222", "--online")
    ran = grade(["A pilot note", "result-0", "pmid:22222", "pmid:11111"], "--evidence", "memory")
    assert statuses(ran) == ["ok", "too_late", "too_late", "unchecked"]
    assert "--online" in ran.run["cases"][0]["claims"][3]["reason"] and len(scholarly.requests) == 1


def test_an_outage_is_an_error_that_the_same_command_mends(grade, scholarly):
    arguments = ["pmid:11111", "supply-0"], "--evidence", "memory", "--online"
    scholarly.script = lambda asked: Http(403)
    assert statuses(grade(*arguments, quote="")) == ["unchecked", "ok"]
    scholarly.script = lambda asked: None
    assert statuses(grade(*arguments, quote="")) == ["ok", "ok"]


def test_a_date_that_an_unheard_service_might_settle_is_unchecked(grade, scholarly):
    scholarly.add_work(work("10.1000/a", abstract=QUOTES[0], issued=[2020, 6], created=[2019, 11, 2]))
    scholarly.script = lambda asked: Http(403) if asked.service == "pubmed" else None
    assert statuses(grade(["10.1000/a"], "--evidence", "memory", "--online")) == ["unchecked"]


def test_with_a_pack_an_unshown_source_fails_whatever_the_service_does(grade, scholarly):
    scholarly.script = lambda asked: Http(403) if asked.service == "crossref" else None
    ran = grade(["pmid:11111", "pmid:22222", "10.1000/a"], "--online")
    assert statuses(ran) == ["unknown_source", "too_late", "unknown_source"]


def test_a_confidential_corpus_that_allows_no_service_is_refused(grade, scholarly):
    ran = grade(["pmid:11111"], "--evidence", "memory", "--online", toml='allowed_hosts = ["models.example"]')
    assert (ran.code, scholarly.requests) == (2, []) and "allowed_hosts" in ran.err


def test_only_the_allowed_services_are_asked(grade, scholarly, monkeypatch):
    monkeypatch.setenv("RECEIPTS_CROSSREF_URL", f"http://localhost:{scholarly.server_port}/crossref")
    flags = "--evidence", "memory", "--online"
    ran = grade(["pmid:11111", "10.1000/a"], *flags, toml='allowed_hosts = ["127.0.0.1"]')
    assert statuses(ran) == ["ok", "unchecked"] and scholarly.asked("crossref") == []

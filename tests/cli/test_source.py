import pytest

from tests import toy
from tests.scripted import Http
from tests.sources.doubles import KEY, article, scholarly, work

__all__ = ["scholarly"]


def test_the_interval_and_its_field_are_shown_then_kept_for_offline_use(cli, scholarly):
    scholarly.add_articles(article(7, "Bees [/b] \u202e", cover="2004 Nov-2005 Feb"))
    found = cli("source", "PMID: 7", "--online", "--decision-date", "2005-01-15", "--json").json
    shown = {name: found[name] for name in ("id", "earliest", "latest", "timing")}
    assert shown == {"id": "pmid:7", "earliest": "2004-11-01", "latest": "2005-02-28", "timing": "undated"}
    out = cli("source", "7").out
    assert "2004-11-01 to 2005-02-28" in out and "PubDate" in out and "Bees [/b] \\u202e" in out
    assert len(scholarly.requests) == 1


def test_no_date_is_null_and_an_unheard_service_is_named(cli, scholarly):
    scholarly.add_work(work("10.1000/a", issued=[None]))
    scholarly.script = lambda asked: Http(403, KEY) if asked.service == "pubmed" else None
    ran = cli("source", "https://doi.org/10.1000/A", "--online", "--json")
    assert (ran.json["earliest"], ran.json["latest"]) == (None, None)
    assert "PubMed" in ran.json["warning"] and KEY not in ran.out + ran.err


def test_a_corpus_answers_without_the_network(cli, scholarly):
    found = cli("source", "10910363", "--corpus", "landmarks", "--online", "--json").json
    assert (found["latest"], scholarly.requests) == ("2000-07-13", [])


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["pmid:7"], 1, "--online"),
        (["pmid:7", "--online"], 1, "unknown_source"),
        (["junk", "--online"], 2, "not a PMID"),
        (["pmid:7", "--decision-date", "soon"], 2, "--decision-date"),
    ],
)
def test_refusals(cli, scholarly, arguments, code, words):
    ran = cli("source", *arguments)
    assert (ran.code, ran.out) == (code, "") and words in ran.err


def test_an_invented_title_stays_in_the_rates_while_one_service_is_down(cli, scholarly):
    scholarly.script = lambda asked: Http(403) if asked.service == "clinicaltrials" else None
    claims = [toy.claim(0, "yes"), toy.claim(1, "yes", source="Sound castings from an invented line")]
    answers = toy.write_lines("answers.jsonl", [toy.answer("yes", case="c0", claims=claims)])
    flags = "--evidence", "memory", "--online", "--judge", "none", "--json"
    ran = cli("grade", toy.write_toy(n=1), answers, *flags)
    assert ran.run["cases"][0]["claims"][1]["status"] == "unknown_source"
    assert ran.run["counts"]["error"] == 0 and "ClinicalTrials.gov could not be asked" in ran.err

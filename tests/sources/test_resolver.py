import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.corpus import CorpusInfo, Source
from receipts.domain.dates import DateInterval, timing
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.ids import identifier_in
from receipts.sources.corpus_lookup import best_titled, likely_title
from receipts.sources.resolver import Resolver, Services
from receipts.sources.service import cache_file
from tests.scripted import Http
from tests.sources.doubles import KEY, article, entry, study, work

on = DateInterval.parse
TITLE = "Effects of zorvatinib on type 2 gout: a randomised trial"


def titled(title, published="2001"):
    return Source(id=title, title=title, text="", published=published)


def resolver(online=True):
    return Resolver(Services(online=online))


@pytest.mark.parametrize(
    ("citation", "identifier"),
    [
        ("PMID: 0123", "pmid:123"),
        ("27797938", "pmid:27797938"),
        ("Smith et al. 2004 (PMID 15071125).", "pmid:15071125"),
        ("Lee 1998 (doi:10.1016/S0140-6736(97)11096-0)", "doi:10.1016/s0140-6736(97)11096-0"),
        ("https://doi.org/10.48550/arXiv.1605.08386", "arxiv:1605.08386"),
        ("astro-ph/0601001v2", "arxiv:astro-ph/0601001v2"),
        ("The PALLAS trial, nct02513394", "nct:NCT02513394"),
        ("arXiv:math.GT/0309136", "arxiv:math/0309136"),
        ("2004", None),
        ("S1", None),
    ],
)
def test_identifiers(citation, identifier):
    assert identifier_in(citation) == identifier


@pytest.mark.parametrize(
    "citation",
    [
        TITLE.upper() + ".",
        f"Smith AB, Jones CD, Brown EF, Green GH, White IJ, Black KL, et al. {TITLE}. Lancet. 2004;363:1-9.",
        f"Smith (2004) “{TITLE}”, Lancet",
    ],
)
def test_a_title_is_found_in_a_reference(citation):
    assert best_titled(citation, [titled("Lancet"), titled(TITLE)], None) == titled(TITLE)
    assert likely_title(citation).lower().rstrip(".") == TITLE.lower()


def test_a_subtitle_may_be_left_out_unless_another_paper_has_just_that_title():
    short = TITLE.partition(":")[0]
    assert best_titled(short, [titled(TITLE)], None) == titled(TITLE)
    assert best_titled(short, [titled(TITLE), titled(short, "2020")], on("2010")).title == short


def test_an_invented_title_is_not_saved_by_a_real_journal():
    citation = f"Smith AB. {TITLE}. Journal of Gout Research. 2004."
    assert best_titled(citation, [titled("Journal of Gout Research")], None) is None


@pytest.mark.parametrize("citation", [TITLE.replace("2", "1"), f"No {TITLE}", f"{TITLE} in children"])
def test_a_near_title_is_another_title(citation):
    assert best_titled(citation, [titled(TITLE)], None) is None


@given(st.text(st.characters(codec=None), max_size=40), st.sampled_from(["", "pmid:", "10.1000/", "arxiv:"]))
def test_any_citation_gives_only_what_can_be_sent(text, start):
    for found in (identifier_in(start + text), likely_title(start + text)):
        assert found is None or found.isprintable()


def test_recorded_replies_of_each_service(scholarly, samples):
    def text(name):
        return (samples / name).read_text(encoding="utf-8")

    scholarly.add_articles(text("pubmed/efetch_biopython_pubmed4.xml"))
    scholarly.add_work(json.loads(text("crossref/work_backfile_1997.json"))["message"])
    scholarly.add_study(json.loads(text("ctgov/study_terminated_NCT04357353.json")))
    scholarly.add_entries(text("arxiv/1605.08386.atom.xml"))
    citations = ["PMID 27797938", "10.1002/jor.1100150407", "NCT04357353", "arXiv:1605.08386"]
    sources = [resolver().resolve(citation).source for citation in citations]
    assert [str(source.published) for source in sources] == [
        "2016-10-21",
        "1997-07",
        "2023-08-29",
        "2016-05-26/2016-06-02",
    ]
    assert all(len(source.text) > 200 for source in sources)


@pytest.mark.parametrize("citation", ["pmid:9", "10.1000/none", "NCT00000009", "arxiv:0808.05394", TITLE])
def test_not_found_differs_from_could_not_ask(scholarly, citation):
    with pytest.raises(UnavailableError, match="--online"):
        resolver(online=False).resolve(citation)
    assert scholarly.requests == []
    assert resolver().resolve(citation) is None
    assert resolver(online=False).resolve(citation) is None


def test_answers_last_and_failures_do_not(scholarly):
    scholarly.add_articles(article(1, cover="2001"))
    scholarly.script = lambda asked: Http(403)
    with pytest.raises(UnavailableError):
        resolver().resolve("pmid:1")
    scholarly.script = lambda asked: None
    assert resolver().resolve("pmid:1") == resolver().resolve("pmid:1") == resolver(False).resolve("pmid:1")
    assert len(scholarly.requests) == 2 and KEY.encode() not in cache_file().read_bytes()


def test_an_old_not_found_is_asked_again(scholarly):
    assert resolver().resolve("pmid:1") is None
    scholarly.add_articles(article(1))
    with closing(sqlite3.connect(cache_file())) as db, db:
        db.execute("UPDATE answers SET at = at - 8 * 24 * 3600")
    assert resolver().resolve("pmid:1").source.id == "pmid:1"


def test_a_damaged_cache_names_its_remedy(scholarly):
    cache_file().parent.mkdir()
    cache_file().write_text("not a database, but long enough to be taken for one")
    with pytest.raises(UnavailableError, match="RECEIPTS_SOURCE_CACHE"):
        resolver().resolve("pmid:1")


def test_identifiers_go_in_batches(scholarly):
    scholarly.add_articles(*map(article, range(1, 250)))
    for number in (1, 2):
        scholarly.add_work(work(f"10.1000/{number}", issued=[2001]))
        scholarly.add_study(study(f"NCT0000000{number}", "2001", "2001"))
    scholarly.add_entries(entry("1901.00001v1", "2019-01-10"))
    others = [
        "10.1000/1",
        "10.1000/2",
        "NCT00000001",
        "NCT00000002",
        "1901.00001",
        "1901.00002",
        "9999.99999",
    ]
    resolver().prefetch([*(f"pmid:{number}" for number in range(1, 251)), *others])
    assert [asked.service for asked in scholarly.requests] == [
        "pubmed",
        "pubmed",
        "crossref",
        "clinicaltrials",
        "arxiv",
    ]
    found = [bool(resolver(online=False).resolve(one)) for one in ("pmid:249", "pmid:250", *others)]
    assert found == [True, False, True, True, True, True, True, False, False]


def test_pubmeds_electronic_date_settles_a_doi(scholarly):
    scholarly.add_work(work("10.1000/a", issued=[2016, 9], created=[2016, 5, 12]))
    scholarly.add_articles(article(1, doi="10.1000/A", cover="2016 Sep", online="2016-05-14"))
    source = resolver().resolve("doi:10.1000/a").source
    assert (source.published, source.text) == (on("2016-05-14"), "Its abstract.")
    assert "ArticleDate" in source.date_basis


def test_services_in_conflict_leave_a_source_undated(scholarly):
    scholarly.add_work(work("10.1000/a", issued=[2011, 8, 2]))
    scholarly.add_articles(article(1, doi="10.1000/a", cover="1995 Mar"))
    source = resolver().resolve("doi:10.1000/a").source
    assert timing(source.published, on("2005")) == "undated" and "conflict" in source.date_basis


def test_a_doi_of_another_agency_is_not_called_unknown(scholarly):
    scholarly.agencies["10.5281/zenodo.1"] = "datacite"
    with pytest.raises(UnavailableError, match="datacite"):
        resolver().resolve("10.5281/zenodo.1")


def test_an_arxiv_paper_is_served_as_it_stood(scholarly):
    scholarly.add_entries(entry("1901.00001v1", "2019-01-10"), entry("1901.00001v2", "2021-06-01"))
    ids = [resolver().resolve(one, on("2020-01-01")).source.id for one in ("1901.00001", "1901.00001v1")]
    assert ids == ["arxiv:1901.00001v1"] * 2
    assert resolver().resolve("1901.00001").source.id == "arxiv:1901.00001v2"


def test_a_title_finds_the_version_that_was_in_time(scholarly):
    scholarly.add_articles(article(1, TITLE, cover="2021"), article(2, f"Reply on {TITLE}", cover="2019"))
    scholarly.add_entries(entry("1901.00001v1", "2019-01-10", TITLE))
    assert resolver().resolve(TITLE).source.id == "pmid:1"
    assert resolver().resolve(TITLE, on("2020")).source.id == "arxiv:1901.00001v1"


@pytest.mark.parametrize(
    "down", [["pubmed"], ["crossref"], ["arxiv"], ["clinicaltrials"], ["arxiv", "clinicaltrials"]]
)
def test_an_invented_title_is_unknown_though_a_service_is_down(scholarly, caplog, down):
    scholarly.script = lambda asked: Http(403) if asked.service in down else None
    assert resolver().resolve(TITLE) is None
    assert caplog.text.count("HTTP 403. A title that no other service has counts as unknown") == len(down)


@pytest.mark.parametrize("down", [["pubmed", "crossref"], ["crossref", "arxiv"]])
def test_a_title_is_not_unknown_while_a_main_index_and_another_service_are_down(scholarly, down):
    scholarly.script = lambda asked: Http(403) if asked.service in down else None
    with pytest.raises(UnavailableError, match="HTTP 403"):
        resolver().resolve(TITLE)


def test_a_corpus_can_name_the_services_that_a_title_needs(scholarly):
    scholarly.script = lambda asked: Http(403) if asked.service == "arxiv" else None
    with pytest.raises(UnavailableError, match="arXiv"):
        Resolver(Services(online=True, info=CorpusInfo(name="ml", title_services=["arXiv"]))).resolve(TITLE)
    with pytest.raises(InputError, match="title_services"):
        Services(online=True, info=CorpusInfo(name="ml", title_services=["Scopus"]))


def test_a_title_that_exists_is_never_unknown(scholarly):
    scholarly.add_entries(entry("1901.00001v2", "2021-06-01", TITLE))
    scholarly.script = lambda asked: Http(403) if "id_list" in asked.params else None
    with pytest.raises(UnavailableError, match="arXiv"):
        resolver().resolve(TITLE, on("2020"))


def test_the_placeholder_trial_number_is_unknown(scholarly):
    scholarly.script = lambda asked: Http(400)
    assert resolver().resolve("NCT00000000") is None


def test_an_empty_page_of_studies_is_not_the_last(scholarly):
    for nct in (ids := ["NCT00000001", "NCT00000002"]):
        scholarly.add_study(study(nct, "2001", "2001"))
    first_page = Http(200, {"studies": [], "nextPageToken": "next"})
    scholarly.script = lambda asked: None if "pageToken" in asked.params else first_page
    assert list(Services(online=True).registry.studies(ids)) == ids

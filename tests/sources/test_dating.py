import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.dates import DateInterval, timing
from receipts.sources.arxiv import read_feed
from receipts.sources.clinicaltrials import read_registry_json
from receipts.sources.crossref import read_works
from receipts.sources.dating import cover_date
from receipts.sources.pubmed import read_medline, read_pubmed_xml
from tests.sources.doubles import article, entry, feed, study, work

on = DateInterval.parse


@pytest.mark.parametrize(
    ("written", "days"),
    [
        ("2017 Jun", "2017-06"),
        ("2017 06", "2017-06"),
        ("2008", "2008"),
        ("2013 Jan-Mar", "2013-01/2013-03"),
        ("1998 Dec-1999 Jan", "1998-12/1999-01"),
        ("2004 Nov-2005 Feb", "2004-11-01/2005-02-28"),
        ("1947-1948", "1947/1948"),
        ("1975-76", "1975/1976"),
        ("2018 May - Jun", "2018-05/2018-06"),
        ("Fall 2016", "2016-08/2016-12"),
        ("Summer 2011", "2011-05/2011-09"),
        ("1999 Winter", "1998-12/2000-03"),
        ("2022 Jan-Feb 01", "2022-01-01/2022-02-01"),
        ("2000 Dec 23-30", "2000-12-23/2000-12-30"),
        ("2000 Dec 23-2001 Jan 6", "2000-12-23/2001-01-06"),
        ("1998 Dec-Jan", "1997-12/1999-01"),
        ("2012 Jun 31", "2012"),
        ("2003 2nd Quart", "2003"),
    ],
)
def test_cover_dates(written, days):
    assert cover_date(written) == on(days)


@given(st.lists(st.sampled_from(["1999", "2000", "Dec", "Jan", "Fall", "31", "0", "-", "/", "²", "x"])))
def test_a_cover_date_exists_if_a_year_is_named_and_touches_that_year(words):
    found = cover_date(" ".join(words))
    years = [int(word) for word in words if len(word) == 4 and word.isdecimal()]
    assert (found is None) == (not years)
    assert all(found.earliest.year <= year <= found.latest.year for year in years)


@pytest.mark.parametrize(
    ("file", "pmid", "days", "field"),
    [
        ("efetch_biopython_pubmed4", 27797938, "2016-10-21", "ArticleDate"),
        ("efetch_update_of_preprint_36156117", 36156117, "2022-09-26", "entrez"),
        ("efetch_biopython_pubmed7", 29963580, "2018-06-28", "ArticleDate"),
        ("nlm_sample_2019_medlinedate_retractions", 10188493, "1998-12-01/1999-04-03", "entrez"),
        ("efetch_season_23657305", 23657305, "2013-01-01/2013-05-10", "Jan-Mar"),
        ("efetch_old_11618220", 11618220, "1987", "PubDate"),
        ("efetch_book_20301577", 20301577, "2024-12-19", "DateRevised"),
        ("efetch_year_only_36635930", 36635930, "2023-01-01/2023-01-13", "entrez"),
    ],
)
def test_recorded_pubmed_dates(samples, file, pmid, days, field):
    sources = read_pubmed_xml((samples / "pubmed" / f"{file}.xml").read_bytes())
    [source] = [one for one in sources if one.id == f"pmid:{pmid}"]
    assert source.published == on(days) and field in source.date_basis


def test_recorded_links_to_trials(samples):
    [linked], [unlinked] = (
        read_pubmed_xml((samples / "pubmed" / name).read_bytes())
        for name in ("efetch_trial_22663011.xml", "efetch_23121403.xml")
    )
    assert linked.trials == ["NCT01245062"] and "trials" not in unlinked.model_extra


@pytest.mark.parametrize(
    ("dates", "days"),
    [
        ({"cover": "2012 Jun", "online": "2012-01-31"}, "2012-01-31"),
        ({"cover": "2019", "entered": "2019-08-28"}, "2019-01-01/2019-08-28"),
        ({"cover": "1976 Fall", "entered": "1976-01-01"}, "1976-08/1976-12"),
        ({"cover": "1950 Mar", "entered": "2010-10-29"}, "1950-03"),
        ({"cover": "2018 Apr", "online": "2018-06-28"}, "2018-04-01/2018-06-28"),
        ({"cover": "1997 Jul", "online": "2005-02-18", "entered": "1997-08-20"}, "1997-07-01/1997-08-20"),
        ({"entered": "2019-08-28"}, None),
    ],
)
def test_both_pubmed_formats_date_alike(dates, days):
    tags = {"cover": "DP  ", "online": "DEP ", "entered": "CRDT"}
    lines = [f"{tags[name]}- {value.replace('-', '/')}" for name, value in dates.items()]
    [from_xml], [from_tags] = (
        read_pubmed_xml(article(1, **dates)),
        read_medline("\r\n".join(["PMID- 1", *lines])),
    )
    assert from_xml.published == from_tags.published == (days and on(days))


@pytest.mark.parametrize(
    ("file", "days"),
    [
        ("work_null_issued", None),
        ("work_neurobiolaging_2010", "2010-05-18/2012-03-31"),
        ("work_backfile_1997", "1997-07"),
        ("work_reactions_2023", "2023-06-24"),
        ("work_springer_2001", "2001-02"),
        ("work_xgen_2025", "2025-03-22/2025-04-30"),
        ("work_addr_2015", "2015-02-07/2015-06-30"),
        ("work_preprint", "2024-04-01/2024-04-02"),
        ("trimmed_retracted_nejm_2020", "2020-06-18"),
        ("trimmed_retracted_wakefield", "1998-02"),
    ],
)
def test_recorded_crossref_dates(samples, file, days):
    [source] = read_works((samples / "crossref" / f"{file}.json").read_bytes())
    assert source.published == (days and on(days))
    assert "RETRACTED" not in source.title and "<jats" not in source.text


def test_a_year_is_not_its_first_day():
    [source] = read_works(json.dumps(work("10.1000/a", issued=[2014])))
    assert timing(source.published, on("2014-03-01")) == "undated"


def test_a_registry_record_is_as_new_as_its_last_edit_and_tells_no_outcome():
    record = study(
        "NCT00000001", "2012-02-01", "2016-05-01", overallStatus="TERMINATED", whyStopped="futility"
    )
    [source] = read_registry_json(json.dumps(record))
    assert timing(source.published, on("2013-01-01")) == "too_late"
    assert "2012-02-01" in source.date_basis and "futility" not in source.model_dump_json()


def test_a_recorded_study_is_not_dated_by_its_results(samples):
    [source] = read_registry_json((samples / "ctgov/study_results_phase3_NCT02552212.json").read_bytes())
    assert source.published == on("2022-08-18")


@pytest.mark.parametrize(
    ("arxiv_id", "updated", "days"),
    [
        ("2403.16981v2", "2025-05-24", "2025-05-24/2025-05-31"),
        ("1901.00001v1", "2018-12-28", "2019-01-01/2019-01-04"),
        ("1903.00001v1", "2019-01-10", "2019-03"),
        ("hep-th/9901001v1", "1999-01-04", "1999-01-04/1999-01-11"),
    ],
)
def test_an_arxiv_version_is_public_once_announced(arxiv_id, updated, days):
    [source] = read_feed(feed(entry(arxiv_id, updated)))
    assert (source.id, source.published) == (f"arxiv:{arxiv_id}", on(days))


@pytest.mark.parametrize(
    ("text", "is_dated"),
    [
        ("This article has been withdrawn at the request of the editor.", False),
        ("In this article the drug was withdrawn, and two patients have withdrawn their consent.", True),
    ],
)
def test_a_notice_of_withdrawal_is_later_text(text, is_dated):
    [source] = read_pubmed_xml(article(1, "WITHDRAWN: Castings.", text, cover="2001"))
    assert (source.title, source.published is not None) == ("Castings.", is_dated)

import csv
import json

import pytest

from receipts.files.parsing import MAX_DEPTH, UnreadableError
from receipts.sources.arxiv import read_feed
from receipts.sources.clinicaltrials import read_registry_json, study_from_row
from receipts.sources.crossref import read_agency, read_works
from receipts.sources.pubmed import read_hits, read_medline, read_pubmed_xml
from tests.sources.doubles import article, study

REFUSED = {
    "arxiv/error_400.atom.xml": "an error entry",
    "crossref/error_400.json": "other than Crossref works",
    "crossref/error_404.txt": "not valid JSON",
    "crossref/error_bad_cursor.json": "other than Crossref works",
    "pubmed/error_rate_limit.json": "not a list of search hits",
    "pubmed/esummary.xml": "not PubMed records",
    "pubmed/esummary_error.xml": "not PubMed records",
}
EMPTY = ("no_hits", "empty", "not_found")


def read(path):
    data = path.read_bytes()
    if path.suffix == ".csv":
        return [study_from_row(row) for row in csv.DictReader(data.decode("utf-8-sig").splitlines(True))]
    if path.name.startswith(("esearch", "error_rate")):
        return read_hits(data)
    if path.name == "agency.json":
        return [read_agency(data)]
    readers = {
        "arxiv": read_feed,
        "crossref": read_works,
        "ctgov": read_registry_json,
        "pubmed": read_pubmed_xml,
    }
    return readers[path.parent.name](data)


@pytest.mark.parametrize("service", ["arxiv", "crossref", "ctgov", "pubmed"])
def test_every_recorded_reply_is_read_or_refused_for_a_reason(samples, service):
    paths = sorted((samples / service).iterdir())
    assert paths
    for path in paths:
        if reason := REFUSED.get(f"{service}/{path.name}"):
            with pytest.raises(UnreadableError, match=reason):
                read(path)
        else:
            assert bool(read(path)) != any(word in path.name for word in EMPTY), path.name


@pytest.mark.parametrize("service", ["europepmc", "openalex"])
def test_services_that_pad_their_dates_are_mistaken_for_no_other(samples, service):
    paths = sorted((samples / service).iterdir())
    assert paths
    for path in paths:
        for reader in (read_works, read_registry_json, read_hits, read_feed, read_pubmed_xml):
            with pytest.raises(UnreadableError):
                reader(path.read_bytes())


@pytest.mark.parametrize(
    ("name", "count"),
    [("pubmed_set.nbib", 75), ("pubmed_medline_format_named_ris.ris", 50), ("medline_biopython.txt", 4)],
)
def test_recorded_medline_files(samples, name, count):
    sources = read_medline((samples / "exports" / name).read_text(encoding="utf-8"))
    assert len(sources) == count and all(source.published and source.title for source in sources)


def test_a_registry_export_without_posting_dates_is_undated(samples):
    assert not any(one.as_source().published for one in read(samples / "ctgov/export_few_columns.csv"))
    whole = read(samples / "ctgov/export_635_studies.csv")
    assert (len(whole), sum(one.first_posted != one.last_posted for one in whole)) == (635, 497)


@pytest.mark.parametrize(
    ("xml", "reason"),
    [
        (
            '<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><PubmedArticleSet>&y;</PubmedArticleSet>',
            "entities",
        ),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "own.txt">]><PubmedArticleSet>&x;</PubmedArticleSet>', "entities"),
        ("<a>" * 100_000, f"limit of {MAX_DEPTH}"),
        (article(1)[:-30], "not well-formed"),
        ("", "not well-formed"),
        (article("one"), "without a PMID"),
    ],
    ids=["expansion", "external", "deep", "cut", "empty", "no id"],
)
def test_bad_xml_is_refused(xml, reason):
    with pytest.raises(UnreadableError, match=reason):
        read_pubmed_xml(xml)


@pytest.mark.parametrize("text", ["[" * 100_000, "null", "[1]", '{"studies": 3}', '{"protocolSection": []}'])
def test_bad_json_is_refused(text):
    for reader in (read_registry_json, read_works):
        with pytest.raises(UnreadableError):
            reader(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_encoding_changes_nothing(encoding):
    xml, record = (
        article(1, "Über <i>β</i> blockers", cover="2001"),
        json.dumps(study("NCT00000001", "2001", "2002")),
    )
    assert read_pubmed_xml(xml.encode(encoding)) == read_pubmed_xml(xml)
    assert read_pubmed_xml(xml)[0].title == "Über β blockers"
    assert read_registry_json(record.encode(encoding)) == read_registry_json(record)


def test_a_search_error_under_status_200_is_not_an_empty_result():
    with pytest.raises(UnreadableError, match="search hits"):
        read_hits(b'{"esearchresult":{"ERROR":"Search Backend failed:\nretstart","idlist":[]}}')


def test_crossref_markup_keeps_its_powers_and_comparisons():
    abstract = (
        "<jats:title>Abstract</jats:title><jats:p>Given 10<jats:sup>6</jats:sup>\n cells.</jats:p>"
        "<jats:p>Then a <b and c> d.</jats:p>"
    )
    [source] = read_works(json.dumps({"DOI": "10.1/a", "title": ["Per m<sup>2</sup>"], "abstract": abstract}))
    assert (source.title, source.text) == ("Per m²", "Given 10⁶ cells.\nThen a <b and c> d.")

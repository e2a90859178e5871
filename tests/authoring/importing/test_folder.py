from pathlib import Path

import pytest

from receipts.api.corpus import draft_manifest, import_corpus
from receipts.corpus.read import load_corpus
from receipts.domain.errors import InputError
from tests.files.documents import write_pdf
from tests.sources.doubles import scholarly, work

__all__ = ["scholarly"]

PAPER = "{big:A dose study of veltrazine}\nIt halved the rate of flares in the adults who took it."


def import_papers(out="out"):
    Path("c.csv").write_text("id,question,decision_date\nalpha,Q?,2020\nbeta-2,R?,2020")
    result = import_corpus("c.csv", out, sources="papers", options="yes,no")
    return load_corpus(out), result


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("2019-03-12 pilot", "2019-03-12"),
        ("pilot_20190312", "2019-03-12"),
        ("pilot_2019_03", "2019-03"),
        ("Smith2019", "2019"),
        ("Smith et al. - 2019 - 52 weeks", "2019"),
        ("report 12-Mar-2019", "2019-03-12"),
        ("report Nov-Dec 2019", "2019-11-01/2019-12-31"),
        ("report 03.04.2019", "2019"),
        ("2017 report, updated 2019-03", "2017-01-01/2019-03-31"),
        ("NCT02019264 at 2000 mg", ""),
        ("10.5555_j.2011.01434", ""),
        ("study 2091", ""),
    ],
)
def test_a_date_is_proposed_from_the_name_and_never_from_the_creation_time(name, date):
    write_pdf(
        f"papers/alpha/{name}.pdf", PAPER, CreationDate="D:20010101000000Z", ModDate="D:20010101000000Z"
    )
    [row] = draft_manifest("papers").rows
    assert (row.case, row.date, row.title) == ("alpha", date, "A dose study of veltrazine")
    assert row.date_basis.startswith("the file's name says") == bool(date)


def test_the_first_page_and_the_metadata_give_a_date_and_a_doi():
    write_pdf("papers/alpha/2019.pdf", f"{PAPER}\nPublished online 4 March 2019\ndoi:10.5555/One")
    write_pdf("papers/alpha/memo.pdf", "A memo\nSee doi:10.5555/two", Published="2018-05-01")
    paper, memo = draft_manifest("papers").rows
    assert (paper.date, paper.doi, memo.date, memo.doi) == ("2019-03-04", "10.5555/one", "2018-05", "")
    assert paper.date_basis == "the file's name says 2019; the first page says 4 March 2019"


def test_a_folder_is_enough_and_a_paper_in_two_folders_is_one_source():
    write_pdf("papers/alpha/2019-03.pdf", f"Downloaded from a.example on 3 May 2024\n{PAPER}")
    write_pdf("papers/Beta 2/copy.pdf", f"Downloaded from b.example on 9 May 2025\n{PAPER}")
    write_pdf("papers/Beta 2/2021.pdf", "A late paper.")
    write_pdf("papers/old/2001.pdf", "An old paper.")
    Path("papers/alpha/photo.png").touch()
    Path("papers/alpha/~$lock.docx").write_text("x")
    corpus, result = import_papers()
    [source] = corpus.cases[0].evidence
    assert (corpus.cases[1].evidence, corpus.cases[1].late_sources) == ((source,), ("file:Beta 2/2021.pdf",))
    assert str(corpus.sources[source].published) == "2019-03"
    for words in ("nobody has confirmed the date of 3 sources", "no case is named 'old'", "photo.png"):
        assert words in str(result)


def test_a_supplement_is_not_merged_with_the_paper_whose_doi_it_bears():
    write_pdf("papers/alpha/2019 a.pdf", f"{PAPER}\ndoi:10.5555/one")
    write_pdf("papers/alpha/2019 b.pdf", "More tables\ndoi:10.5555/one")
    assert import_papers()[0].cases[0].evidence == ("doi:10.5555/one", "file:alpha/2019 b.pdf")


def test_a_title_from_outside_the_text_is_shown_only_once_it_is_confirmed():
    write_pdf("papers/alpha/2019.pdf", PAPER, Title="The one that failed")
    file = draft_manifest("papers").file
    assert [one.title for one in import_papers()[0].sources.values()] == ["A dose study of veltrazine"]
    file.write_text(file.read_text("utf-8").replace(",no,", ",yes,"), "utf-8")
    corpus, result = import_papers("confirmed")
    assert [one.title for one in corpus.sources.values()] == ["The one that failed"]
    assert "confirmed the date" not in str(result)
    with pytest.raises(InputError, match="may hold your corrections"):
        draft_manifest("papers")


def test_page_numbers_survive_a_second_import():
    write_pdf("papers/alpha/2019.pdf", PAPER, "A second page.")
    corpus, _ = import_papers()
    import_corpus("out/cases.jsonl", "again", sources="out/sources.jsonl")
    assert load_corpus("again").sources == corpus.sources


@pytest.mark.parametrize("manifest", ["papers/manifest.csv", "papers/manifest.xlsx"])
def test_a_paper_that_came_after_the_manifest_is_named(manifest):
    write_pdf("papers/alpha/2019-03.pdf", PAPER)
    draft_manifest("papers", manifest)
    write_pdf("papers/alpha/2018.pdf", "Another paper.")
    corpus, result = import_papers()
    assert [str(source.published) for source in corpus.sources.values()] == ["2019-03"]
    assert f"{manifest}: not listed, so not imported: alpha/2018.pdf" in result.notes


def test_a_doi_is_looked_up_only_when_asked(scholarly):
    scholarly.add_work(work("10.5555/one", "The title of record", issued=[2019, 3, 4]))
    write_pdf("papers/alpha/paper.pdf", f"{PAPER}\ndoi:10.5555/one")
    [offline] = draft_manifest("papers", "offline.csv").rows
    assert (offline.date, scholarly.requests) == ("", [])
    assert "--online" in offline.note
    [online] = draft_manifest("papers", online=True).rows
    assert (online.date, online.title) == ("2019-03-04", "The title of record")

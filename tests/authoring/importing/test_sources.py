import json
import re
import zipfile
from pathlib import Path

import docx
import pytest

from receipts.api.corpus import import_corpus
from receipts.corpus.read import load_corpus
from receipts.domain.errors import InputError
from tests.files.documents import write_pdf

RIS = "TY  - JOUR\nTI  - {title}\nAB  - Some words.\n{tags}\nER  - \n"
MEDLINE = """PMID- 11
DP  - 2015 Jan
DEP - 20150628
CRDT- 2015/06/29
TI  - A
AB  - Words.
AID - 10.1000/a [doi]
"""


def imported(files, evidence="", **options):
    """`files` are written, and the first is given as sources unless `sources` says otherwise."""
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    Path("cases.csv").write_text(
        f"id,question,decision_date,verdict,outcome_date,evidence\na,Q?,2015-06-15,no,2017,{evidence}"
    )
    result = import_corpus("cases.csv", "out", **({"sources": next(iter(files), ())} | options))
    return load_corpus("out"), result


def only_source(name, text):
    [source] = imported({name: text})[0].sources.values()
    return source


def test_only_what_is_provably_early_becomes_evidence():
    dates = {"early": "2015-06-14", "same-day": "2015-06-15", "same-month": "Jun 2015", "undated": ""}
    table = "case,id,text,date\n" + "".join(f"A,{name},Words.,{date}\n" for name, date in dates.items())
    corpus, result = imported({"s.csv": table})
    assert corpus.cases[0].evidence == ("early",)
    assert corpus.cases[0].late_sources == ("same-day", "same-month", "undated")
    assert [one["status"] for one in result.to_dict()["withheld"]] == ["too_late", "undated", "undated"]
    assert "a: same-month is dated 2015-06, not provably before" in str(result)


def test_shared_sources_pass_the_same_gate():
    corpus, result = imported({"s.csv": "id,text,date\nx,Words.,2014\ny,Words.,2015"}, share_sources=True)
    assert corpus.cases[0].evidence == ("x",)
    assert "1 of 2 pairs" in str(result)


@pytest.mark.parametrize(
    ("tags", "published"),
    [
        ("PY  - 2014\nY2  - 2019/03/12", "2014"),
        ("DA  - 2014///", "2014"),
        ("Y1  - 2014/03/04/other", "2014-03-04"),
        ("DA  - DEC 26\nPY  - 2014", "2014-12-26"),
        ("DA  - 2014-03-01", "2014-03"),
        ("DA  - 2014/01/01/", "2014"),
        ("DA  - 03/04/2014", "2014"),
        ("DA  - 2013/12/20\nPY  - 2014", "2013-12-20/2014-12-31"),
        ("py  - 2014", "2014"),
        ("Y2  - 2019/03/12", "None"),
        ("Y1  - 2014/10/19\nPY  - 2014\nY2  - 2020/03/05", "2014-10-19"),
        ("Y1  - 2014/11//Nov/Dec2014", "2014-11-01/2014-12-31"),
        ("DA  - 2014/11//\nY1  - 2014/11/01/Nov-Dec", "2014-11-01/2014-12-31"),
        ("Y1  - 2013/12//Dec2013/Jan2014", "2013-12-01/2014-01-31"),
        ("Y1  - 2014/06//Summer2014", "2014-05-01/2014-09-30"),
        ("Y1  - 2014/11/05/Nov2014", "2014-11-05"),
        ("Y1  - 2014/11//Supplement 2", "2014-11"),
    ],
)
def test_a_ris_date_is_never_narrower_than_is_known(tags, published):
    assert str(only_source("s.txt", RIS.format(title="T", tags=tags)).published) == published


def test_bibtex_keeps_every_sign_of_a_figure():
    abstract = r"Fell 30% (p {\textless} 0.05) in ~40 caf\'{e}s at $5 each, dose $\geq$ 2 \& more"
    source = only_source(
        "s.bib", f"@Article{{Key, Title={{The {{DNA}}}}, year=2014, month=jun, abstract={{{abstract}}}}}"
    )
    assert (source.id, source.title, str(source.published)) == ("Key", "The DNA", "2014-06")
    assert source.text == "Fell 30% (p < 0.05) in ~40 cafés at $5 each, dose ≥ 2 & more"


@pytest.mark.parametrize(
    ("name", "text", "published"),
    [
        ("s.csv", "title,publication_year,publication_date,abstract\nT,2014,2014-02-01,Words.", "2014-02"),
        ("s.csv", "doi,date,text\n10.5555/a,2014-01-01,Words.", "2014"),
        ("s.csv", "doi,date,date_basis,text\n10.5555/a,2014-01-01,press release,Words.", "2014-01-01"),
        ("s.csv", "date,text\n2014-02-01,Words.", "2014-02-01"),
        ("s.csv", 'Article Title,Publication Date,Abstract\nT,="3/24/2014",Words.', "2014-03-24"),
        ("s.csv", "date,text\nNov/Dec 2014,Words.", "2014-11-01/2014-12-31"),
        ("s.bib", "@article{k, title={T}, date={2014-02-01}}", "2014-02"),
        ("s.bib", "@article{k, title={T}, year=2014, month={11--12}}", "2014-11-01/2014-12-31"),
        ("s.bib", '@article{k, title={T}, year=2014, month=nov # "/" # dec}', "2014-11-01/2014-12-31"),
        ("s.json", '[{"title": "T", "issued": {"date-parts": [[2014, 2, 1]]}}]', "2014-02"),
        (
            "s.json",
            '[{"title": "T", "issued": {"date-parts": [[2014, 11]], "season": "Nov/Dec"}}]',
            "2014-11-01/2014-12-31",
        ),
    ],
)
def test_a_padded_or_two_month_date_is_never_narrowed_in_any_format(name, text, published):
    assert str(only_source(name, text).published) == published


MARKED = "Took 2 x 10<sup>6</sup> (<i>P</i>&lt;3 x 10<sup>-8</sup>), CO<sub>2</sub> &#8805;41<sup>12</sup>."
ESCAPED = MARKED.replace("<", "&lt;").replace(">", "&gt;")
PUBMED = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>9</PMID><Article>
<Abstract><AbstractText>{}</AbstractText></Abstract></Article></MedlineCitation></PubmedArticle>
</PubmedArticleSet>"""
ENDNOTE = """<?xml version="1.0"?><xml><records><record><dates><year><style>2014</style></year></dates>
<abstract>{}</abstract></record></records></xml>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.ris", f"TY  - JOUR\nAB  - {MARKED.replace('sub>', 'inf>')}\nER  - "),
        ("s.nbib", f"PMID- 9\nAB  - {MARKED}"),
        ("s.csv", f'date,abstract\n2014,"<p>{MARKED}</p>"'),
        ("s.json", json.dumps([{"type": "article", "title": "T", "abstract": ESCAPED}])),
        ("s.json", json.dumps([{"issued": "2014", "abstract": re.sub("<(/?)", r"<\1jats:", MARKED)}])),
        ("s.xml", PUBMED.format(MARKED)),
        ("s.xml", PUBMED.format(MARKED.replace("10<sup>6</sup>", "<msup><mn>10</mn> <mn>6</mn></msup>"))),
        ("s.xml", ENDNOTE.format(re.sub("<(su[bp])>(.*?)</su.>", r'<style face="\1">\2</style>', MARKED))),
        (
            "s.bib",
            r"@article{k, abstract={Took 2 x 10\textsuperscript{6} ($P<3$ x $10^{-8}$), CO$_2$ "
            r"{\textgreaterequal}41$^{12}$.}}",
        ),
    ],
    ids=lambda value: value[:9],
)
def test_exponents_subscripts_and_signs_survive_in_any_format(name, text):
    assert only_source(name, text).text == "Took 2 x 10⁶ (P<3 x 10⁻⁸), CO₂ ≥41¹²."


def test_latex_signs_are_read_and_an_unknown_command_is_kept_with_a_note():
    latex = (
        r"50 $\upmu$g, 80 \si{\micro\gram}, \SI{5}{\milli\gram}; TNF-{\textalpha} \texttt{fell} "
        r"4{\textperiodcentered}2 at 37$^\circ$C in \drugname{X}."
    )
    corpus, result = imported({"s.bib": f"@article{{k, abstract={{{latex}}}}}"})
    assert corpus.sources["k"].text == "50 μg, 80 μg, 5 mg; TNF-α fell 4·2 at 37°C in \\drugname X."
    assert "s.bib:1: LaTeX kept as written: \\drugname" in result.notes


def test_every_part_of_an_abstract_is_read_but_not_its_copyright_notice():
    tags = "AB  - RESULTS: Flares did\nnot fall.\nAB  - Copyright of A Journal is its owner's."
    assert (
        only_source("s.ris", RIS.format(title="T", tags=tags)).text
        == "Some words. RESULTS: Flares did not fall."
    )


def test_a_reference_column_is_a_forecast_or_is_warned_of():
    Path("c.csv").write_text("id,question,decision_date,reference\na,Q?,2015,30%\nb,R?,2015,1.5")
    result = import_corpus("c.csv", "out", options="yes,no")
    assert [case.reference_forecast for case in load_corpus("out").cases] == [0.3, None]
    assert "`reference` is not a number from 0 to 1 in 1 case (b)." in result.summary.warnings


def test_csl_loses_its_markup_but_not_its_comparisons():
    item = {
        "type": "article",
        "title": "RETRACTED: T",
        "PMID": 7,
        "issued": {"date-parts": [[2014, 3], ["2014", "4"]]},
    }
    source = only_source(
        "s.json", json.dumps([item | {"abstract": "<jats:p>If a <b and c> d &amp; <i>e</i></jats:p>"}])
    )
    assert (source.id, source.title, source.text) == ("pmid:7", "T", "If a <b and c> d & e")
    assert str(source.published) == "2014-03-01/2014-04-30"


def test_a_paper_in_two_files_is_one_source_and_its_cover_date_cannot_let_it_in():
    files = {"a.ris": RIS.format(title="A", tags="DA  - 2015/01//\nDO  - 10.1000/A"), "b.nbib": MEDLINE}
    corpus, result = imported(files, evidence="11;https://doi.org/10.1000/a", sources=list(files))
    assert [str(source.published) for source in corpus.sources.values()] == ["2015-06-28"]
    assert (corpus.cases[0].evidence, len(result.withheld)) == ((), 1)


def test_a_manifest_brings_text_pdf_word_and_references_and_reports_what_is_blank():
    Path("docs").mkdir()
    write_pdf("docs/report.pdf", "The first page.", "")
    write_pdf("docs/scan.pdf", "")
    document = docx.Document()
    document.add_paragraph("Minutes")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Dose", "5 mg"], strict=True):
        cell.text = text
    document.save("docs/it failed.docx")
    names = ["memo.txt", "docs\\Report.PDF", "docs/it failed.docx", "docs/scan.pdf", "empty.txt", "r.ris"]
    files = {"m.csv": "case,file,date\n" + "".join(f"a,{name},2014\n" for name in names)}
    files |= {"memo.txt": "A memo.", "empty.txt": " \n", "r.ris": RIS.format(title="R", tags="PY  - 2013")}
    corpus, result = imported(files, evidence="scan.pdf")
    shown = [corpus.sources[one] for one in corpus.cases[0].evidence]
    assert [one.text for one in shown] == [
        "A memo.",
        "The first page.",
        "Minutes\nDose | 5 mg",
        "Some words.",
    ]
    assert shown[2].title == "Minutes"
    for note in (
        "m.csv:3: docs/Report.PDF: no text on page 2",
        "scan.pdf: it yields no text",
        "empty.txt: it yields no",
    ):
        assert note in str(result)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"m.csv": "case,file,date\na,absent.txt,2014"}, "m.csv:2: file: there is no file"),
        ({"m.csv": "case,file,date\na,id_key,2014", "id_key": "x"}, "not of a kind that is read"),
        ({"m.csv": "case,file,date\na,x.pdf,2014", "x.pdf": "%PDF-1.4 cut"}, "cannot be read as a PDF"),
        ({"m.csv": "case,text,date\nzz,Words.,2014"}, "m.csv:2: case: there is no case 'zz'"),
        ({"m.csv": "text,date\nWords.,03/04/2014"}, "--day-first"),
        ({"m.csv": "id,text,date\nx,One.,2014\nx,Two.,2014"}, "m.csv:3: id: 'x' is already a source"),
        ({"m.csv": "pmid,text,date\n3.09E+07,Words.,2014"}, "is not a PMID"),
        ({"s.ris": "TY  - JOUR\nTI  - Cut"}, "s.ris:1: .*cut off"),
        ({"s.ris": "Sign in to continue"}, "holds no RIS record"),
        ({"s.bib": "\n@article{a, title={Open"}, "s.bib:2: not a valid BibTeX entry"),
        ({"s.xml": '<!DOCTYPE a [<!ENTITY b "c">]><PubmedArticleSet>&b;</PubmedArticleSet>'}, "entities"),
        ({"s.pdf": "%PDF-"}, "manifest"),
    ],
)
def test_refusals(files, message):
    with pytest.raises(InputError, match=message):
        imported(files)
    assert not Path("out").exists()


def test_a_dangling_reference_is_a_fault():
    with pytest.raises(InputError, match=r"cases.csv:2: evidence: 'y' is in none of the files"):
        imported({"s.csv": "id,text,date\nx,Words.,2014"}, evidence="x;y")


def test_a_pdf_that_unpacks_to_too_much_is_refused():
    write_pdf("big.pdf", " " * (11 << 20))
    with pytest.raises(InputError, match="limit of 10 MiB a page"):
        imported({"m.csv": "file,date\nbig.pdf,2014"})


def test_tracked_changes_are_read_as_accepted_with_a_caution():
    body = "<p><t>Kept </t><del><t>gone </t></del><ins><t>added</t></ins></p>"
    with zipfile.ZipFile("x.docx", "w") as archive:
        archive.writestr("word/document.xml", f'<document xmlns="w">{body}</document>')
    corpus, result = imported({"m.csv": "file,date\nx.docx,2014"})
    assert corpus.sources["file:x.docx"].text == "Kept added"
    assert "tracked changes" in str(result)


def test_references_alone_give_a_file_of_sources():
    Path("s.nbib").write_text(MEDLINE)
    assert import_corpus("s.nbib", "refs").summary.sources == 1
    assert imported({}, evidence="PMID: 11", sources="refs/sources.jsonl")[0].cases[0].late_sources == (
        "pmid:11",
    )


def test_no_record_of_a_real_export_is_lost(shared):
    samples = shared / "services" / "samples"
    paths = sorted((samples / "exports").iterdir())
    Path("cases.csv").write_text("id,question,decision_date\na,Q?,2015")
    counts = {
        path.name: import_corpus("cases.csv", path.name, sources=path, options="a,b").summary.sources
        for path in [*paths, samples / "ctgov" / "export_array_10_studies.json"]
    }
    assert all(counts.values())
    for path in paths:
        if starts := re.findall(r"(?m)^\s*(?:TY  -|PMID-|@\w+\{)", path.read_text("utf-8-sig")):
            assert counts[path.name] == len(starts), path.name


def test_a_registry_export_is_dated_by_its_last_update_and_tells_no_outcome():
    row = "NCT Number;Study Title;Study Status;Conditions;First Posted;Last Update Posted\n"
    corpus, _ = imported(
        {"s.csv": row + "NCT00000001;T;TERMINATED;Gout;2010-01-05;25/11/2016"}, "NCT00000001"
    )
    assert corpus.cases[0].late_sources == ("nct:NCT00000001",)
    assert "TERMINATED" not in Path("out/sources.jsonl").read_text()

from pathlib import Path

import docx
import pytest

from receipts.files.documents import read_document
from receipts.files.papers import TextLine, joined
from receipts.text.words import sentences
from tests.files.documents import write_pdf, write_word

STAMP = "Downloaded from journals.example.org by A Library on 12 March 2025"
REFERENCES = """References
1. Smith AB, Jones C. A trial of one drug against another in
adults with gout. A Journal 2010;375:
22-33.
2. Lee K, et al. Another trial. B Journal 2011;1:2."""


def pdf(*pages):
    write_pdf("a.pdf", *pages)
    return read_document(Path("a.pdf"), None)


def word(body, styles=""):
    write_word("a.docx", body, styles)
    return read_document(Path("a.docx"), None)


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def test_a_pdf_keeps_its_exponents_subscripts_and_signs():
    line = (
        "Took 2 x 10{sup:6} at 50 {symbol:m}g, P = 10{sup:-8}, CO{sub:2} {symbol:\xb3}41{sup:12,13} in all."
    )
    assert pdf(line).text.replace("µ", "μ") == "Took 2 x 10⁶ at 50 μg, P = 10⁻⁸, CO₂ ≥41¹²,¹³ in all."


def test_a_sign_that_a_pdf_does_not_name_is_marked_and_reported_with_its_page():
    document = pdf("A first page.", "The change was \x0212 points in all.")
    assert "was \ufffd12 points" in document.text
    assert document.notes[0].startswith("1 sign could not be read on page 2")


def test_a_paper_loses_its_furniture_and_a_sentence_crosses_a_page_break():
    bodies = [
        "{big:A dose study of veltrazine}\nWe gave it to adults.\n"
        "The drug halved the rate of flares against pla-\n"
        "{small:Funded by a charity.}",
        "cebo in the placebo-\ncontrolled part. All of them had placebo first.\nIt was controlled well.",
        f"Nobody was harmed.\n{REFERENCES}\nAppendix A\nThe dose was 5 mg (2009).",
    ]
    document = pdf(
        *(f"A Journal 2014; 12: {41 + n}\n{STAMP}\n{body}\n{n + 1}" for n, body in enumerate(bodies))
    )
    assert document.title == "A dose study of veltrazine"
    assert sentences(document.text)[1:] == [
        "Funded by a charity.",
        "The drug halved the rate of flares against placebo in the placebo-controlled part.",
        "All of them had placebo first.",
        "It was controlled well.",
        "Nobody was harmed.",
        "Appendix A\nThe dose was 5 mg (2009).",
    ]
    assert [document.text[start:][:4] for start in document.page_starts] == ["A do", "cebo", "Nobo"]
    assert document.notes == [
        "set aside: running header or footer, 6 lines; download stamp, 3 lines; reference list, 5 lines"
    ]


def test_figures_at_the_edges_of_pages_are_not_taken_for_running_lines():
    pages = [
        f"Drug {a} ({a}.1)\nSome words on arm {a}.\nPlacebo {b} ({b}.4)"
        for a, b in [(12, 7), (31, 9), (18, 4)]
    ]
    assert pdf(*pages).text == "\n".join(pages)


@pytest.mark.parametrize(
    "text",
    [
        "Contents\nReferences\nIntroduction\nSmith et al. began the trial in 2010.",
        "Records were downloaded from the registry on 3 May 2010.",
        "References\nNone were needed, since the results are our own.",
    ],
)
def test_prose_that_resembles_furniture_stays(text):
    Path("a.txt").write_text(text)
    assert read_document(Path("a.txt"), None).text == text


def test_text_and_word_files_are_cleaned_too():
    lines = [STAMP, "It worked.", *REFERENCES.split("\n")]
    Path("a.md").write_text("\n".join(lines).replace("References", "## References"))
    assert read_document(Path("a.md"), None).text == "It worked."
    assert word("".join(f"<p>{run(line)}</p>" for line in lines)).text == "It worked."


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (run("10") + "".join(run(one, '<vertAlign val="superscript"/>') for one in "4.5"), "10^4.5"),
        (run("41") + run("12", '<rStyle val="Cite"/>'), "41¹²"),
        (run("CO") + run("2", '<vertAlign val="subscript"/>'), "CO₂"),
        (
            "".join(f'<r><sym font="Symbol" char="F0{code}"/></r>' for code in ("B3", "6D", "2D", "B1")),
            "≥μ−±",
        ),
        (run("50 ") + run("m", '<rFonts ascii="Symbol"/>') + run("g"), "50 μg"),
        (f"<oMath><sSup><sSupPr/><e>{run(10)}</e><sup>{run(6)}</sup></sSup></oMath>", "10⁶"),
        (f"<oMath><f><num>{run(1)}</num><den>{run(2)}</den></f></oMath>", "(1)/(2)"),
    ],
    ids=lambda value: value[:8],
)
def test_a_word_file_keeps_its_exponents_subscripts_and_signs(body, text):
    document = word(
        f"<p>{body}</p>", '<style styleId="Cite"><rPr><vertAlign val="superscript"/></rPr></style>'
    )
    assert (document.text, document.notes) == (text, [])


def test_what_a_word_file_holds_but_cannot_be_read_is_reported():
    document = word(f'<p>{run("Met ")}<r><sym font="Wingdings" char="F0FC"/></r><blip/></p>')
    assert document.notes == [
        "its pictures, charts and embedded objects were not read",
        "1 sign could not be read, first in “Met \ufffd”",
    ]


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ("less inflam-\nmation in all", "less inflammation in all"),
        ("a fall in C-\nreactive protein", "a fall in C-reactive protein"),
        ("it fell with-\nout harm, with one out of ten", "it fell without harm, with one out of ten"),
        ("pre-\nand post-\n2015 doses", "pre- and post-2015 doses"),
        ("an androgen-\npathway drug cut androgen", "an androgen-pathway drug cut androgen"),
        ("a run-\nin, a flare-\nup, open-\nlabel, add-\non", "a run-in, a flare-up, open-label, add-on"),
    ],
)
def test_a_line_end_hyphen_goes_from_a_split_word_and_stays_in_a_compound(lines, text):
    assert pdf(lines).text == text


def test_a_typographic_or_soft_hyphen_splits_a_word_too():
    lines = ["the authors regard repl‐", "acing it as unaf\xad", "fected"]
    assert joined([list(map(TextLine, lines))])[0] == "the authors regard replacing it as unaffected"


def test_the_last_line_of_a_reference_list_goes_with_it():
    entry = "Smith, A. B., & Jones, C. (2009). A study of things in\npeople. A Journal, 42(2), 273-282."
    assert pdf(f"It worked.\nReferences\n{entry}").text == "It worked."


def test_hidden_and_struck_out_text_is_left_out_with_a_caution():
    document = docx.Document()
    paragraph = document.add_paragraph("It was ")
    paragraph.add_run("not ").font.strike = True
    paragraph.add_run("effective at 10").font.strike = False
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" It later failed.").font.hidden = True
    document.save("a.docx")
    read = read_document(Path("a.docx"), None)
    assert (read.text, read.notes) == (
        "It was effective at 10⁶",
        ["its hidden and struck-out text was left out"],
    )


def test_the_same_words_at_the_foot_of_two_pages_are_not_a_footer():
    pages = [f"Pain in arm {arm} fell more\nthan with placebo." for arm in "AB"] + [
        "It was safe.",
        "The end.",
    ]
    assert pdf(*pages).text.count("fell more than with placebo.") == 2

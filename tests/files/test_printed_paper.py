"""A two-column paper, as a real browser typesets it."""

import random
from pathlib import Path

from receipts.files.documents import read_document
from tests.render.test_html import browser

__all__ = ["browser"]

STYLE = """body { font: 10pt serif; text-align: justify } main { columns: 2 }
@page { size: A5; margin: 2cm;
  @top-left { content: "A Journal of Invented Medicine 2013; 15: " counter(page); font-size: 7pt }
  @bottom-left { content: "Downloaded from journals.example.org on 12 March 2025"; font-size: 6pt } }"""
MARKED = "Each took 2 × 10<sup>6</sup> at 50 μg, and CO<sub>2</sub> fell −12±3 in 41<sup>12</sup> adults."
PLAIN = "Each took 2 × 10⁶ at 50 μg, and CO₂ fell −12±3 in 41¹² adults."
WORDS = [
    "inflam&shy;mation",
    "treat&shy;ment",
    "sig&shy;nif&shy;icant",
    "C-reactive",
    "open-label",
    "in",
    "fell",
]


def test_every_sentence_survives_columns_hyphens_and_page_breaks(browser):
    dice = random.Random(0)
    marked = [f"Group {n} had {' '.join(dice.choices(WORDS, k=14))} overall. {MARKED}" for n in range(40)]
    references = "".join(f"<li>Smith AB, Jones C. A trial. A Journal 2001;{n}:1-9." for n in range(20))
    page = browser.new_page()
    page.set_content(
        f"<style>{STYLE}</style><h1>A dose study of veltrazine</h1>"
        f"<main><p>{' '.join(marked)}</p><h2>References</h2><ol>{references}</ol></main>"
    )
    page.pdf(path="paper.pdf", prefer_css_page_size=True)
    document = read_document(Path("paper.pdf"), None)
    body = " ".join(marked).replace(MARKED, PLAIN).replace("&shy;", "")
    assert document.text.split() == f"A dose study of veltrazine {body}".split()
    assert document.title == "A dose study of veltrazine"
    assert len(document.page_starts) > 3

"""Write small PDF and Word files for tests."""

import random
import re
import textwrap
import zipfile
from pathlib import Path

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

_MEASURES = ("serum urate", "the pain score", "body weight", "systolic pressure", "the rate of flares")
_GROUPS = ("adults", "older patients", "women with kidney disease", "volunteers")
_STYLES = {
    "big": "/F 16 Tf",
    "small": "/F 7 Tf",
    "sup": "/F 7 Tf 4 Ts",
    "sub": "/F 7 Tf -2 Ts",
    "symbol": "/S 10 Tf",
}


def write_pdf(name, *pages, **metadata):
    """Write each page's lines from the top. A part of a line can be styled, as in `10{sup:6}`."""
    writer = PdfWriter()
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        fonts = {"/F": "/Helvetica", "/S": "/Symbol"}
        page["/Resources"][NameObject("/Font")] = DictionaryObject(
            {NameObject(key): _font(base) for key, base in fonts.items()}
        )
        lines = " 0 -14 Td ".join(map(_drawn, text.split("\n")))
        stream.set_data(f"BT 40 770 Td {lines} ET".encode("latin-1"))
        page.replace_contents(stream.flate_encode())
    writer.add_metadata({f"/{key}": value for key, value in metadata.items()})
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    writer.write(name)


def _font(base):
    fields = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": base}
    return DictionaryObject({NameObject(key): NameObject(value) for key, value in fields.items()})


def _drawn(line):
    parts = re.findall(r"\{(\w+):([^}]*)\}|([^{]+)", re.sub(r"[()]", r"\\\g<0>", line))
    return " ".join(
        f"0 Ts {_STYLES.get(style, '/F 10 Tf')} ({styled or plain}) Tj" for style, styled, plain in parts
    )


def write_word(name, body, styles=""):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("word/document.xml", f'<document xmlns="w">{body}</document>')
        archive.writestr("word/styles.xml", f'<styles xmlns="w">{styles}</styles>')


def write_paper(name, drug, characters, seed=0):
    """Write a journal article with a header, a stamp and references, and return its sentences."""
    dice, sentences = random.Random(f"{drug} {seed}"), []
    while sum(map(len, sentences)) < characters:
        measure, group = dice.choice(_MEASURES), dice.choice(_GROUPS)
        change, spread, week = dice.randint(2, 60), dice.randint(1, 9), dice.randint(1, 52)
        sentences.append(
            f"Among {dice.randint(20, 900)} {group} given {drug if dice.random() < 0.1 else 'usual care'}, "
            f"{measure} fell by {change}% (SD {spread}) at week {week}."
        )
    lines = [f"{{big:A study of {drug}, part {seed}}}", *textwrap.wrap(" ".join(sentences), 105)]
    lines += [
        "References",
        *(f"{n}. Smith AB, Jones C. A trial. A Journal 2001;{n}:1-9." for n in range(1, 9)),
    ]
    header = "A Journal of Invented Medicine\nDownloaded from journals.example.org on 12 March 2025"
    pages = ["\n".join(lines[top : top + 48]) for top in range(0, len(lines), 48)]
    pages = [f"{header}\n{page}\n{number}" for number, page in enumerate(pages, 1)]
    if Path(name).suffix == ".pdf":
        write_pdf(name, *pages)
    else:
        Path(name).write_text("\f".join(pages).replace("{big:", "").replace("}", ""))
    return sentences

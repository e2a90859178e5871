"""Write small PDF and Word files for tests."""

import re
import zipfile
from pathlib import Path

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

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

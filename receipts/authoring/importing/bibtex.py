"""Read BibTeX and BibLaTeX, and the LaTeX in their titles and abstracts."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache

import bibtexparser
from pylatexenc import latex2text, latexencode

from receipts.authoring.importing.imported import ImportedSource, Reference, exported_date
from receipts.authoring.importing.options import ImportLog
from receipts.domain.errors import Fault
from receipts.sources.cover_dates import cover_date

_START = re.compile(r"^[ \t]*@\w+[ \t]*[{(]", re.M)
_COMMAND = re.compile(r"\\([A-Za-z]+)")
_SCRIPT = re.compile(
    r"(?:(?<!\\)([\^_])|\\text(super|sub)script)\s*(\{(?:[^{}]|\{[^{}]*\})*\}|\\[A-Za-z]+|\S)"
)
_MATHS = re.compile(r"((?<!\\)\$[^$]*\$|\\\(.*?\\\))")
_MAX_LATEX_CHARACTERS = 50_000
_TYPEFACES = (
    "textsf texttt textup textnormal mbox hbox it bf rm sc tt em operatorname relax left right si num unit"
)
_SIGNS = {
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "lt": "<",
    "gt": ">",
    "textminus": "−",
    "textgreaterequal": "≥",
    "textlessequal": "≤",
    "textasciicircum": "^",
    "textasciitilde": "~",
    "textmu": "μ",
    "micro": "μ",
    "milli": "m",
    "kilo": "k",
    "gram": "g",
    "per": "/",
}

# The blocks that it fails on are reported here, as faults.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())


def is_bibtex(text: str) -> bool:
    return _START.search(text) is not None


def read_bibtex(text: str, file: str, log: ImportLog) -> Iterator[ImportedSource]:
    library = bibtexparser.parse_string(text)
    entries = list(library.entries)
    for block in library.failed_blocks:
        if isinstance(block, bibtexparser.model.DuplicateBlockKeyBlock):
            # Exporters make keys from author and year, so two papers often share one.
            entries += bibtexparser.parse_string(block.raw).entries
        else:
            cause = getattr(block.error, "abort_reason", block.error)
            log.faults.append(Fault(file, block.start_line + 1, "", f"not a valid BibTeX entry: {cause}"))
    for entry in entries:
        reference = _reference(
            entry.key, {one.key.casefold(): str(one.value).strip() for one in entry.fields}
        )
        if unknown := sorted(
            {found[0] for found in _COMMAND.finditer(f"{reference.title} {reference.abstract}")}
        ):
            log.notes.append(f"{file}:{entry.start_line + 1}: LaTeX kept as written: {' '.join(unknown)}")
        yield reference.imported(file, entry.start_line + 1)


def _reference(key: str, fields: Mapping[str, str]) -> Reference:
    def verbatim(name: str) -> str:
        return re.sub(r"[\\{}]", "", fields.get(name, ""))

    month = re.sub(r'[\s"#]*(?:-+|/|\\slash)[\s"#]*', "/", verbatim("month")).strip('"')
    written = verbatim("date") or " ".join(filter(None, (verbatim("year"), month, month and verbatim("day"))))
    archive = (verbatim("eprinttype") or verbatim("archiveprefix")).casefold()
    return Reference(
        title=_without_latex(fields.get("title", "")),
        abstract=_without_latex(fields.get("abstract", "")),
        dated=exported_date("BibTeX", {written: cover_date(written)}),
        doi=verbatim("doi"),
        pmid=verbatim("pmid") or (verbatim("eprint") if archive == "pubmed" else ""),
        url=verbatim("url"),
        key=key,
    )


def _without_latex(text: str) -> str:
    """Turn LaTeX into text, with raised and lowered parts as HTML. Unknown commands stay as written."""
    # Exports seldom escape `%`, `&`, `$` or `~`, which LaTeX would swallow with what follows.
    text = re.sub(r"(?<![\\\w}])\$(?=\d[\d.,]*(\s[a-z]{2}|[.,;]?$))", r"\\$", text)
    if not re.search(r"[\\^]|_\{|\$.*\$", text) or len(text) > _MAX_LATEX_CHARACTERS:
        return text.replace("{", "").replace("}", "")
    escaped = re.sub(r"(?<!\\)([%&#])", r"\\\1", text)
    escaped = re.sub(r"(?<![\\\w.])~(?=\d)", r"{\\textasciitilde}", escaped)
    escaped = re.sub(r"\\(?:SI|qty)(\{[^{}]*\})", r"\1~", escaped)
    escaped = "".join(_scripts_as_html(part, bool(_MATHS.fullmatch(part))) for part in _MATHS.split(escaped))
    escaped = _COMMAND.sub(
        lambda found: found[0] if _is_known(found[1]) else rf"\textbackslash{{}}{found[1]}{{}} ", escaped
    )
    try:
        return str(_converter().latex_to_text(escaped))
    except (IndexError, KeyError, AttributeError, TypeError, RecursionError):
        return text  # The library trips over some macros, and the text is better raw than lost.


def _scripts_as_html(latex: str, is_maths: bool) -> str:
    def tagged(script: re.Match[str]) -> str:
        if script[1] and not (is_maths or script[3].startswith("{")):
            return script[0]
        tag = "sup" if script[1] == "^" or script[2] == "super" else "sub"
        return f"<{tag}>{{{script[3]}}}</{tag}>"

    return _SCRIPT.sub(tagged, latex)


def _is_known(command: str) -> bool:
    return command in ("begin", "end") or _converter().latex_context.get_macro_spec(command) is not None


@cache
def _converter() -> latex2text.LatexNodes2Text:
    """Return pylatexenc's converter, taught the signs that it can write but would drop when reading."""
    context = latex2text.get_default_latex_context_db()
    written = sorted(
        latexencode.get_builtin_uni2latex_dict().items(), reverse=True
    )  # The commonest sign wins.
    signs = {latex[1:]: chr(code) for code, latex in written if re.fullmatch(r"\\text[A-Za-z]+", latex)}
    for letter in map(chr, [*range(0x391, 0x3A2), *range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA)]):
        name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        spelt = name.title() if letter.isupper() else name
        signs |= {f"text{spelt}": letter, f"Up{name}" if letter.isupper() else f"up{name}": letter}
    macros = [latex2text.MacroTextSpec(name, sign) for name, sign in (signs | _SIGNS).items()]
    macros += [latex2text.MacroTextSpec(name, discard=False) for name in _TYPEFACES.split()]
    context.add_context_category("signs", macros=macros, prepend=True)
    return latex2text.LatexNodes2Text(latex_context=context)

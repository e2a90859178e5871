"""Turn the LaTeX in a title or abstract into text, losing none of its signs."""

import re
import unicodedata
from functools import cache

from pylatexenc import latex2text, latexencode

LATEX_COMMAND = re.compile(r"\\([A-Za-z]+)")

_SCRIPT = re.compile(
    r"(?:(?<!\\)([\^_])|\\text(super|sub)script)\s*(\{(?:[^{}]|\{[^{}]*\})*\}|\\[A-Za-z]+|\S)"
)
_MATHS = re.compile(r"((?<!\\)\$[^$]*\$|\\\(.*?\\\))")
_MAX_LATEX_CHARACTERS = 50_000
_TYPEFACES = "textsf texttt textup textnormal mbox hbox it bf rm sc tt em"
_WRAPPERS = "operatorname relax left right si num unit"
_COMPARISONS = {"less": "<", "greater": ">", "lessequal": "≤", "greaterequal": "≥"}
_TEXT_SIGNS = _COMPARISONS | {"bar": "|", "minus": "−", "asciicircum": "^", "asciitilde": "~", "mu": "μ"}
"""The commands that start with `text`."""
_OTHER_SIGNS = {"lt": "<", "gt": ">", "micro": "μ", "milli": "m", "kilo": "k", "gram": "g", "per": "/"}


def without_latex(text: str) -> str:
    """Turn LaTeX into text, with raised and lowered parts as HTML. Unknown commands stay as written."""
    # Exports seldom escape `%`, `&`, `$` or `~`, which LaTeX would swallow with what follows.
    text = re.sub(r"(?<![\\\w}])\$(?=\d[\d.,]*(\s[a-z]{2}|[.,;]?$))", r"\\$", text)
    if not re.search(r"[\\^]|_\{|\$.*\$", text) or len(text) > _MAX_LATEX_CHARACTERS:
        return text.replace("{", "").replace("}", "")
    escaped = re.sub(r"(?<!\\)([%&#])", r"\\\1", text)
    escaped = re.sub(r"(?<![\\\w.])~(?=\d)", r"{\\textasciitilde}", escaped)
    escaped = re.sub(r"\\(?:SI|qty)(\{[^{}]*\})", r"\1~", escaped)
    escaped = "".join(_scripts_as_html(part, bool(_MATHS.fullmatch(part))) for part in _MATHS.split(escaped))
    escaped = LATEX_COMMAND.sub(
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
    written = sorted(latexencode.get_builtin_uni2latex_dict().items(), reverse=True)  # The lowest code wins.
    signs = {latex[1:]: chr(code) for code, latex in written if re.fullmatch(r"\\text[A-Za-z]+", latex)}
    for letter in map(chr, [*range(0x391, 0x3A2), *range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA)]):
        name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        spelt = name.title() if letter.isupper() else name
        signs |= {f"text{spelt}": letter, f"Up{name}" if letter.isupper() else f"up{name}": letter}
    signs |= {f"text{name}": sign for name, sign in _TEXT_SIGNS.items()} | _OTHER_SIGNS
    macros = [latex2text.MacroTextSpec(name, sign) for name, sign in signs.items()]
    macros += [latex2text.MacroTextSpec(name, discard=False) for name in f"{_TYPEFACES} {_WRAPPERS}".split()]
    context.add_context_category("signs", macros=macros, prepend=True)
    return latex2text.LatexNodes2Text(latex_context=context)

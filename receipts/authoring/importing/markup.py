"""The words of a title or abstract, without the markup that exports leave in."""

import html
import re
from functools import cache

from pylatexenc import latex2text

# Only known tags go, since `a <b and c> d` is a comparison.
_BLOCK = re.compile(r"</?(?:jats:)?(?:p|br|h\d|title|sec|div)(?:\s+[\w:-]+=[^<>]*)?\s*/?>", re.I)
_INLINE = re.compile(
    r"</?(?:\w+:[\w-]+|i|b|u|em|strong|su[bp]|inf|sc|scp|span|italic|bold)(?:\s+[\w:-]+=[^<>]*)?>", re.I
)
_ENTITY = re.compile(r"&#?\w{1,10};")
# pylatexenc drops the macros that it does not know, and these carry the sense of a figure.
_SIGNS = {"textless": "<", "textgreater": ">", "lt": "<", "gt": ">", "textbar": "|", "textminus": "−"}
_MAX_LATEX_CHARACTERS = 50_000


def without_html(text: str) -> str:
    text = _INLINE.sub("", _BLOCK.sub(" ", text))
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text).split())


def without_latex(text: str) -> str:
    """Exports seldom escape `%`, `&`, `$` or `~`, which LaTeX would swallow with what follows."""
    if "\\" not in text or len(text) > _MAX_LATEX_CHARACTERS:
        return text.replace("{", "").replace("}", "")
    escaped = re.sub(r"(?<!\\)([%&#])", r"\\\1", text)
    escaped = re.sub(r"(?<![\\\w.])~(?=\d)", r"{\\textasciitilde}", escaped)
    escaped = re.sub(r"(?<![\\\w}])\$(?=\d[\d.,]*(\s[a-z]|[.,;]?$))", r"\\$", escaped)
    try:
        return str(_latex().latex_to_text(escaped))
    except (IndexError, KeyError, AttributeError, TypeError, RecursionError):
        return text  # The library trips over some macros, and the text is better raw than lost.


@cache
def _latex() -> latex2text.LatexNodes2Text:
    context = latex2text.get_default_latex_context_db()
    signs = [latex2text.MacroTextSpec(name, sign) for name, sign in _SIGNS.items()]
    context.add_context_category("signs", macros=signs, prepend=True)
    return latex2text.LatexNodes2Text(latex_context=context)

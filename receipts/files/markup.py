"""Turn HTML, XML and LaTeX markup into plain text that says the same, exponents and symbols included."""

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from xml.etree.ElementTree import Element

from pylatexenc import latex2text, latexencode

_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
_SYMBOL_SIGNS = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
    + "\ufffd" * 33
    + "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
)
# Word and many PDFs store the same codes from U+F020.
SYMBOL_FONT = {code: sign for first in (0x20, 0xF020) for code, sign in enumerate(_SYMBOL_SIGNS, first)}
"""For `str.translate`: the sign that each character draws in the Symbol font, where `m` is `μ`."""

_BLOCKS = ("p", "br", "title", "sec", "div", "li", "ul", "ol", "tr", "td", "th", "table", "abstracttext")
_INLINE = "i|b|u|a|em|strong|su[bp]|inf|scp?|span|font|italic|bold|m(?:ath|[ino]|row|su[bp]|subsup|frac|text)"
# Only known tags count, since `a <b and c> d` is a comparison.
_TAG = re.compile(
    rf"<(/?)(\w+:[\w-]+|h\d|{'|'.join(_BLOCKS)}|{_INLINE})(?:\s+[\w:-]+=[^<>]*?)?\s*(/?)>", re.I
)
_ENTITY = re.compile(r"&#?\w{1,30};")


def superscript(text: str) -> str:
    """Write raised text on the line: `⁶`, `⁻⁸` and `¹²,¹³` in raised figures, `st` as it is, else `^a`."""
    core = text.strip()
    if re.fullmatch(r"[-−–+\d]+(?:,\s?[-–\d]+)*", core):
        return text.translate(_RAISED)
    if core in ("o", "∘", "º"):
        return text.replace(core, "°")
    if core in ("st", "nd", "rd", "th") or not any(map(str.isalnum, core)):
        return text
    return text.replace(core, f"^{core}" if re.fullmatch(r"[^\W\d]|[-−]?[\d.·]+", core) else f"^({core})")


def subscript(text: str) -> str:
    """Write lowered text on the line: `₂` in lowered figures, and `max` or `1c` as people type them."""
    return text.translate(_LOWERED) if re.fullmatch(r"[-−–+\d\s]+", text) else text


def without_html(text: str) -> str:
    """Remove the HTML, JATS and MathML that exports leave in a title or abstract."""
    for _ in range(2):  # Some exports escape their markup a second time.
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _without_tags(text))
    return text


def one_line(markup: str) -> str:
    """Return `without_html` of a title or abstract, with single spaces for its white space."""
    return " ".join(without_html(markup).split())


def _without_tags(text: str) -> str:
    opened: list[tuple[str, list[str]]] = [("", [])]
    done = 0
    for tag in _TAG.finditer(text):
        opened[-1][1].append(text[done : tag.start()])
        name, done = tag[2].lower().rpartition(":")[2], tag.end()
        if name in _BLOCKS or re.fullmatch(r"h\d", name):
            opened[-1][1].append("\0")
        elif not (tag[1] or tag[3]):
            opened.append((name, []))
        elif tag[1] and name == opened[-1][0]:
            rendered = render(*opened.pop())
            opened[-1][1].append(rendered)
    opened[-1][1].append(text[done:])
    plain = "".join(render(name, parts) for name, parts in opened)
    return "\n".join(filter(None, map(str.strip, plain.split("\0")))) if done else text


def words_of(element: Element | None) -> str:
    """Return the text in an XML element, without inline markup or runs of white space."""
    return "" if element is None else " ".join(_element_text(element).split())


def _element_text(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        parts += [_element_text(child), child.tail or ""]
    # EndNote marks a run as `<style face="italic superscript">`.
    face = re.search("su[bp]", element.get("face", ""))
    return render(face[0] if face else element.tag.rpartition("}")[2], parts)


def render(tag: str, parts: Sequence[str]) -> str:
    """Return the plain text of an HTML or MathML element, given that of each thing in it."""
    match tag, [part.strip() for part in parts if part.strip()]:
        case "sup", _:
            return superscript("".join(parts))
        case "sub" | "inf", _:
            return subscript("".join(parts))
        case "msup", [base, power]:
            return base + superscript(power)
        case "msub", [base, index]:
            return base + subscript(index)
        case "msubsup", [base, index, power]:
            return base + subscript(index) + superscript(power)
        case "mfrac", [above, below]:
            return f"({above})/({below})"
        case "msqrt", terms:
            return f"√({''.join(terms)})"
        case "annotation", _:
            return ""
    return "".join(parts)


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

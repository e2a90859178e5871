"""Turn marked-up text into plain text that says the same: `10<sup>6</sup>` becomes `10⁶`, never `106`."""

import html
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
_SYMBOL_SIGNS = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
    + "\ufffd" * 33
    + "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
)
# Word and many PDFs store the same codes from U+F020.
_SYMBOL_FONT = {code: sign for first in (0x20, 0xF020) for code, sign in enumerate(_SYMBOL_SIGNS, first)}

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


def from_symbol_font(text: str) -> str:
    """Return the signs that these characters draw in the Symbol font, where `m` is `μ`."""
    return text.translate(_SYMBOL_FONT)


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

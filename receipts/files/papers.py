"""Clean a paper: set aside what is not its own text, and join its lines into sentences."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, takewhile
from statistics import median_high
from typing import NamedTuple

_EDGE_ROWS = 4
_LONGEST_TITLE = 250
_PAGE_NUMBER = re.compile(r"\W*page \d+(?: (?:of|/) \d+)?\W*", re.I)
_STAMP = re.compile(
    r"(?:This (?:content|article|copy) (?:was )?d|D)ownloaded (?:[Ff]rom|by|for|on|via|at)\b"
    r"|.*\bDownloaded (?:from|on) .*(?:https?:|www\.|\b20\d\d\b)"
    r"|(?:Accessed|Retrieved|Printed|Licensed) (?:by|for|from|on|to)\b.*(?:https?:|\b20\d\d\b)"
    r"|(?:For personal use only|Protected by copyright|All use subject to|Authorized licensed use)"
    r"|\d\d?/\d\d?/\d{2,4}, \d\d?:\d\d(?:\s[AP]M)?$"  # A browser prints this.
)
_LONGEST_STAMP = 400
_NUMBERING = r"[#*\s]*(?:(?:\d+|[IVX]+)\.?\s+)?"
_LIST_NAMES = r"references?(?: and notes| cited| list)?|bibliography|\w+ cited"
_REFERENCES = re.compile(rf"{_NUMBERING}(?:{_LIST_NAMES})[\s:*]*", re.I)
_FIRST_REFERENCE = re.compile(r"\[?1[.\]]\s+[A-Z][\w'’-]+,? [A-Z][A-Z.]{0,3}[.,]")
_CITATION = re.compile(
    r"\b(?:19|20)\d\d[a-z]?(?:\)|[.,;:]\s*(?:\d|$)| \d+ \d)|\bet al\b|\b10\.\d{4,9}/|https?://"
    r"|\b[A-Z][a-z]+,? [A-Z][A-Z.]{0,3}(?:,| [A-Z][a-z]+ [A-Z]{1,3}\b)"
)
_CITATION_END = re.compile(r".{0,100}\d[-–:]\w?\d+\.?|[\w .]{0,30}\d[\W\d]*")
_LONGEST_CITATION = 450
_SECTION = re.compile(
    rf"{_NUMBERING}(?:(?:table|figure|fig\.) [A-Z]?\d"
    r"|(?:appendi|annex|addend|supplementa|acknowledg|errat)\w*"
    r"(?:\W*$|[:.]| \w\b| (?:appendix|material|table|figure|data|information))"
    r"|(?:abstract|background|summary|introduction|methods|results|discussion|conclusions?)\W*$)",
    re.I,
)
_SPLIT = re.compile(r"(?<!\w)(\w+)[-‐\xad]\n(\w+)")
_SENTENCE_END = re.compile(r"[.!?:][\"”’)\]⁰¹²³⁴-⁹⁻,]*$")


class TextLine(NamedTuple):
    """A line of a document."""

    text: str
    size: float = 0
    """Of its type, in points. 0 if the format does not tell."""
    height: float | None = None
    """Above the foot of its page. None if it runs sideways, or the format does not tell."""


Page = list[TextLine]
_Place = tuple[int, int]
"""The number of a page and of a line on it."""


class Layout(NamedTuple):
    """A document as its format gives it, before cleaning."""

    pages: list[Page]
    cautions: Sequence[str] = ()
    metadata: Mapping[str, str] = {}
    is_typeset: bool = False
    """Its lines end at the margin, not where a paragraph ends."""


def without_furniture(pages: Sequence[Page]) -> tuple[list[Page], Counter[str]]:
    """Return the pages without stamps, running lines and reference lists, and a count of each kind."""
    texts = {(at, row): line.text.strip() for at, page in enumerate(pages) for row, line in enumerate(page)}
    stamps = {place for place, text in texts.items() if len(text) < _LONGEST_STAMP and _STAMP.match(text)}
    kinds = dict.fromkeys(_running_lines(pages, stamps), "running header or footer")
    kinds |= dict.fromkeys(stamps, "download stamp")
    body = [place for place in texts if place not in kinds]
    kinds |= {body[at]: "reference list" for at in _reference_lines([texts[place] for place in body])}
    kept: list[Page] = [[] for _ in pages]
    for page, row in (place for place in body if place not in kinds):
        kept[page].append(pages[page][row])
    return kept, Counter(kinds[place] for place in sorted(kinds) if texts[place])


def _running_lines(pages: Sequence[Page], stamps: set[_Place]) -> Iterator[_Place]:
    """Yield the lines at the edges of pages that recur, unchanged but for a number that counts the pages."""
    edges = [(page, edge) for page, lines in enumerate(pages) for edge in _edges(lines)]
    keys = {(page, row): _keys(pages[page][row], page) for page, edge in edges for row in edge}
    on_pages = {(key, page) for (page, _), found in keys.items() for key in found}
    pages_with = Counter(key for key, _ in on_pages)
    recurring, size = set(), _body_size(pages)
    for (page, row), found in keys.items():
        # A line in the middle of a sentence can recur by chance, so it must do so on most pages.
        is_prose = pages[page][row].size == size and re.match(r"[a-z-]+,? ", pages[page][row].text)
        enough = max(len(pages) / 2 + 1, 2) if is_prose else 2 if len(pages) < 7 else 3
        if any(pages_with[key] >= enough for key in found):
            recurring.add((page, row))
    # A header may name the chapter, and so recur only in its place and its type.
    slots = Counter(pages[page][row][1:] for page, row in recurring)
    for page, edge in edges:
        for row in edge:
            line = pages[page][row]
            in_slot = line.height is not None and slots[line[1:]] > max(len(pages) / 2, 2)
            if (page, row) in recurring or in_slot or _PAGE_NUMBER.fullmatch(line.text):
                yield page, row
            elif (page, row) not in stamps:
                break


def _edges(lines: Page) -> list[list[int]]:
    """Return the rows at a page's head and at its foot, outermost first, and each row that runs sideways."""
    rows = [row for row, line in enumerate(lines) if line.text.strip()]
    sideways = [row for row in rows if lines[row].size and lines[row].height is None]
    rows = sorted(set(rows) - set(sideways), key=lambda row: (-(lines[row].height or 0), row))
    return [rows[:_EDGE_ROWS], rows[::-1][:_EDGE_ROWS], *([row] for row in sideways[:_EDGE_ROWS])]


def _keys(line: TextLine, page: int) -> set[tuple[str, float]]:
    """Return what a line shares with its repeats: its text, with any one number counted from the page."""
    text = " ".join(line.text.split())[:300]
    numbers = re.finditer(r"\d{1,5}", text)
    counted = (f"{text[: one.start()]}<{int(one[0]) - page}>{text[one.end() :]}" for one in numbers)
    return {(key, line.size) for key in (text, *counted)}


def _reference_lines(lines: Sequence[str]) -> Iterator[int]:
    """Yield the lines from a reference list's heading to its last citation. What follows the list stays."""
    end = 0
    for start, line in enumerate(lines):
        has_heading = _REFERENCES.fullmatch(line)
        if start < end or not (has_heading or _FIRST_REFERENCE.match(line)):
            continue
        cited: list[int] = []
        gap = 0
        for at in takewhile(lambda at: not _SECTION.match(lines[at]), range(start, len(lines))):
            is_tail = cited[-1:] == [at - 1] and _CITATION_END.fullmatch(lines[at])
            if len(lines[at]) < 2 * _LONGEST_CITATION and (is_tail or _CITATION.search(lines[at])):
                cited.append(at)
                gap = 0
            elif (gap := gap + len(lines[at])) > _LONGEST_CITATION:
                break
        if len(cited) >= (1 if has_heading else 5):
            end = cited[-1] + 1
            yield from range(start, end)


def heading(pages: Sequence[Page]) -> str:
    """Return the lines of the first page that are in its largest type, or else its first line."""
    lines = [line for line in next(filter(None, pages), []) if re.search(r"[^\W\d]", line.text)]
    largest = max(lines, key=lambda line: line.size if len(line.text) > 10 else 0, default=TextLine(""))
    title = lines[0].text.strip("# \t") if lines else ""
    if largest.size > 1.1 * _body_size(pages):
        rest = lines[lines.index(largest) :]
        run = takewhile(lambda line: line.size == largest.size and not _SECTION.match(line.text), rest)
        title = re.sub(r"(?<=\w-) ", "", " ".join(line.text for line in run))
    return title if len(title) <= _LONGEST_TITLE else ""


def joined(pages: Sequence[Page]) -> tuple[str, tuple[int, ...]]:
    """Join typeset lines into running text. Return it with the place at which each page starts."""
    size = _body_size(pages)
    lengths = [len(line.text) for page in pages for line in page if line.size == size]
    full_line = max(0.7 * median_high(lengths or [0]), 25)
    lines = [(number, line) for number, page in enumerate(pages) for line in _in_reading_order(page, size)]
    breaks, texts = _word_breaks("\n".join(line.text for _, line in lines)), [""] * len(pages)
    for (number, line), (_, below) in pairwise([*lines, (0, TextLine(""))]):
        texts[number] += _with_ending(line, below, full_line, breaks) if below.text else line.text
    return "".join(texts), tuple(accumulate(map(len, texts), initial=0))[:-1]


def _body_size(pages: Sequence[Page]) -> float:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _in_reading_order(page: Page, size: float) -> Page:
    """Move footnotes and captions, which are in small type, out of a sentence that crosses a page break."""
    body = [row for row, line in enumerate(page) if line.size >= 0.93 * size]
    ends = [row + 1 for row in body if _SENTENCE_END.search(page[row].text)]
    if not ends or any(_SECTION.match(line.text) for line in page[ends[-1] : body[-1] + 1]):
        return page
    first, last = body[0], body[-1] + 1
    opening = ends[0] if page[first].text[:1].islower() else first
    ended, begun = page[first:opening], page[ends[-1] : last]
    return [*ended, *page[:first], *page[opening : ends[-1]], *page[last:], *begun]


def _word_breaks(text: str) -> set[tuple[str, str]]:
    """Return the halves of the words that a line's end splits, as opposed to compounds such as `run-in`.

    The document's own spelling decides where it can. Some documents never split a word at all.
    """
    text = text.replace("‐", "-")
    splits = {(head.lower(), tail) for head, tail in _SPLIT.findall(text) if (head + tail).isalpha()}
    unbroken = _SPLIT.sub(" ", text.lower())
    spelt = {*re.findall(r"\w+", unbroken), *re.findall(r"\b(?=(\w+-\w+))", unbroken), "without", "cannot"}
    certain = {(head, tail) for head, tail in splits if head + tail.lower() in spelt}
    if len(splits) > 3 and len(certain) <= len(splits) / 10:
        return certain

    def is_compound(head: str, tail: str) -> bool:
        words = [half for half in (head, tail) if half in spelt]
        has_words = any(len(word) > 4 for word in words) or (len(words) == 2 and len(head) > 3)
        is_affix = len(head) == 1 or head in ("non", "anti", "self") or tail in ("and", "or")
        return has_words or is_affix or f"{head}-{tail}" in spelt or not tail.islower()

    return certain | {split for split in splits if not is_compound(*split)}


def _with_ending(line: TextLine, below: TextLine, full_line: float, breaks: set[tuple[str, str]]) -> str:
    """Return a line with what joins it to the next: nothing, a space or a line break."""
    if split := _SPLIT.search(f"{line.text[-40:]}\n{below.text}"):
        is_break = line.text.endswith("\xad") or (split[1].lower(), split[2]) in breaks
        return line.text[:-1] if is_break else line.text + " " * (split[2] in ("and", "or"))
    runs_on = len(line.text) >= full_line and line.size == below.size and not _SENTENCE_END.search(line.text)
    return line.text + (" " if runs_on or below.text[0].islower() else "\n")

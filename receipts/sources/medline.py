"""PubMed's tagged text format, saved as `.nbib`, `.txt` and sometimes `.ris`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from receipts.domain.source import Source
from receipts.sources.cover import cover_date
from receipts.sources.dating import Dated, Field, field, pubmed_date
from receipts.sources.paper import pubmed_paper
from receipts.sources.replies import UnreadableError

_TAGGED = re.compile(r"([A-Z][A-Z0-9 ]{3})-(?: (.*))?")
_START = re.compile(r"^\ufeff?PMID- *\d", re.M)

Tags = dict[str, list[str]]


def is_medline(text: str) -> bool:
    return _START.search(text) is not None


def read_medline(text: str) -> list[Source]:
    """Every record. One without an abstract has an empty text."""
    if not is_medline(text):
        raise UnreadableError("holds no MEDLINE record (no line starts with `PMID-`)")
    return [_source(tags) for tags in _records(text)]


def _records(text: str) -> Iterator[Tags]:
    tags: Tags = defaultdict(list)
    values: list[str] = []
    for line in re.split(r"\r\n|\r|\n", text):
        if tagged := _TAGGED.fullmatch(line.lstrip("\ufeff")):
            tag = tagged[1].strip()
            if tag == "PMID":
                if tags["PMID"]:
                    yield tags
                tags = defaultdict(list)
            values = tags[tag]
            values.append((tagged[2] or "").strip())
        elif values and line.strip():
            values[-1] += f" {line.strip()}"
    yield tags


def _source(tags: Tags) -> Source:
    pmid = _first(tags, "PMID")
    if not pmid.isdecimal():
        raise UnreadableError(f"holds a PMID that is not a number: {pmid[:40]!r}")
    return pubmed_paper(
        pmid,
        title=_first(tags, "TI", "TT", "BTI"),
        abstract=_first(tags, "AB"),
        dated=_date(tags),
        doi=_marked(tags["AID"] + tags["LID"], "doi"),
        trials=[value.rpartition("/")[2] for value in tags["SI"]],
    )


def _date(tags: Tags) -> Dated:
    cover = field("cover date (DP)", cover_date(_first(tags, "DP")), _first(tags, "DP"))
    if tags["BTI"]:
        # A chapter is revised in place, so its text is as new as its last revision.
        revisions = (_day(f"book text ({tag})", _first(tags, tag)) for tag in ("DRDT", "LR", "CTDT"))
        return pubmed_date(next(filter(None, revisions), cover), None, None)
    entered = _first(tags, "CRDT") or _marked(tags["PHST"], "entrez")
    return pubmed_date(
        cover, _day("electronic date (DEP)", _first(tags, "DEP")), _day("entry date (CRDT)", entered)
    )


def _day(name: str, value: str) -> Field | None:
    """From `20170728` or `2017/07/30 06:00`."""
    parts = re.match(r"(\d{4})/?(\d\d)/?(\d\d)", value)
    return field(name, cover_date(" ".join(parts.groups()))) if parts else None


def _first(tags: Tags, *names: str) -> str:
    return next((value for name in names for value in tags[name] if value), "")


def _marked(values: list[str], mark: str) -> str:
    """The value that ends in `[mark]`."""
    ending = f"[{mark}]"
    return next((value.removesuffix(ending).strip() for value in values if value.endswith(ending)), "")

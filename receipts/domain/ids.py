"""Identifiers of papers and trials, in the spellings that people and models use."""

import re
from typing import NamedTuple
from urllib.parse import unquote

MAX_CITATION_CHARS = 1000

_TRAILING = ".,; \t\n"
_HOST = r"(?:https?://)?(?:www\.)?"
_ARXIV_NUMBER = r"(?:\d{4}\.\d{4,5}|[a-z.\-]+/\d{7})(?:v\d+)?"


class Scheme(NamedTuple):
    """The patterns of one kind of identifier. Letter case is ignored."""

    mention: str
    """The identifier in running text. It has no group."""
    spelling: str | None = None
    """Every way to cite it, with the identifier as the one group. None if no service resolves it."""
    bare: str | None = None
    """A citation that is taken for this kind without any prefix."""


SCHEMES = {
    "url": Scheme(r"(?:https?://|www\.)[^\s<>\"]*[\w/]"),
    "pmid": Scheme(
        r"\bPMID:? ?\d+",
        rf"(?:pmid|pubmed(?:\s*id)?|{_HOST}(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pubmed))"
        r"[\s:/#]*0*+(\d+)/?",
        r"\d{5,9}",
    ),
    "doi": Scheme(
        r"\b(?:doi:\s?)?10\.\d{4,9}/[^\s<>\"]*\w",
        rf"(?:doi[\s:]*)?(?:{_HOST}(?:dx\.)?doi\.org/)?(10\.\d{{4,9}}/\S+)",
    ),
    "arxiv": Scheme(
        rf"\barxiv:? ?{_ARXIV_NUMBER}",
        rf"(?:arxiv[\s:]*|{_HOST}arxiv\.org/(?:abs|pdf)/)({_ARXIV_NUMBER})(?:\.pdf)?",
        _ARXIV_NUMBER,
    ),
    "nct": Scheme(
        r"\bNCT ?\d{8}\b",
        rf"(?:nct:\s*(?:nct\s?)?|(?:{_HOST}clinicaltrials\.gov/(?:study|ct2/show|show)/)?nct\s?)(\d{{8}})\b/?",
    ),
    "isrctn": Scheme(r"\bISRCTN ?\d{8}\b"),
    "actrn": Scheme(r"\bACTRN\d{14}\b"),
    "eudract": Scheme(r"\b\d{4}-\d{6}-\d\d\b"),
    "pmc": Scheme(r"\bPMC\d{5,}\b"),
    "contract": Scheme(r"\b0x[0-9a-f]{40}\b"),
}


def mentions_of(*schemes: str) -> re.Pattern[str]:
    """Return a pattern that finds identifiers of these schemes in running text."""
    return re.compile("|".join(SCHEMES[name].mention for name in schemes), re.I)


REGISTRY_ID = mentions_of("nct", "isrctn", "actrn", "eudract")
"""A trial's number in a registry."""
IDENTIFIER = mentions_of(*(name for name in SCHEMES if name != "arxiv"))
"""What `stripped` and `anon` prompts mask. Changing it changes those prompts and their run ids."""

_SPELLINGS = {name: rf"\b{scheme.spelling}" for name, scheme in SCHEMES.items() if scheme.spelling}
_ANY_SPELLING = re.compile("|".join(_SPELLINGS.values()))
_RESOLVABLE = re.compile(r"pmid:\d{1,9}|doi:10\.\d+/\S+|nct:NCT\d{8}|arxiv:\S+\d", re.A)
_ARXIV_DOI = "doi:10.48550/arxiv."
_ARXIV_SUBJECT = re.compile(r"(?<=^arxiv:)([a-z-]+)\.[a-z-]+(?=/)")


def canonical_id(spelling: str) -> str:
    """Return `pmid:123` for `PMID: 123`; likewise `doi:…`, `nct:NCT…`, `arxiv:…`. Others are lower-cased."""
    text = spelling.casefold().strip().rstrip(_TRAILING)
    while text[:1] + text[-1:] in ("[]", "()", "<>"):
        text = text[1:-1].strip().rstrip(_TRAILING)
    if "/" in text and "%" in text:
        text = unquote(text)
    if (found := _ANY_SPELLING.fullmatch(text)) is None:
        return text
    group = found.lastindex or 0
    scheme, name = list(_SPELLINGS)[group - 1], found[group]
    return f"nct:NCT{name}" if scheme == "nct" else f"{scheme}:{name}"


def identifier_in(citation: str) -> str | None:
    """Return the canonical id that a citation is or holds: `Smith 2004 (PMID 123)` gives `pmid:123`."""
    citation = citation[:MAX_CITATION_CHARS]
    unquoted = re.sub('["”]', " ", citation)
    within = (found[0] for each in _SPELLINGS.values() if (found := re.search(each, unquoted, re.I)))
    for text in map(canonical_id, map(_unbracketed, (citation, *within))):
        for name, scheme in SCHEMES.items():
            if scheme.bare and re.fullmatch(scheme.bare, text):
                text = canonical_id(f"{name}:{text}")
        # arXiv itself writes `math.GT/0309136` as `math/0309136`.
        text = _ARXIV_SUBJECT.sub(r"\1", text.replace(_ARXIV_DOI, "arxiv:"))
        if _RESOLVABLE.fullmatch(text) and text.isprintable():
            return text
    return None


def _unbracketed(text: str) -> str:
    """Drop the closing brackets of the sentence around an identifier. A DOI may hold brackets of its own."""
    text = text.strip().rstrip(".,;")
    while text[-1:] in (pairs := {")": "(", "]": "[", ">": "<"}):
        if text.count(text[-1]) <= text.count(pairs[text[-1]]):
            break
        text = text[:-1].rstrip(".,;")
    return text

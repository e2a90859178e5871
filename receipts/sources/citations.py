"""The identifier in a citation, however it is spelt and whatever stands around it."""

import re

from receipts.domain.ids import canonical_id

MAX_CITATION_CHARS = 1000
_KNOWN = re.compile(r"pmid:\d{1,9}|doi:10\.\d+/\S+|nct:NCT\d{8}|arxiv:\S+\d", re.A)
_BARE = {"pmid": re.compile(r"\d{5,9}"), "arxiv": re.compile(r"(\d{4}\.\d{4,5}|[a-z.\-]+/\d{7})(v\d+)?")}
_WITHIN = (
    re.compile(r"(?:\bpmid|\bpubmed(?:\s*id)?|pubmed\.ncbi\.nlm\.nih\.gov)[\s:/#]*\d+", re.I),
    re.compile(r"\b10\.\d{4,9}/[^\s\"”]+"),
    re.compile(r"\barxiv(?:\.org/(?:abs|pdf)/|[\s:]*)(?:\d{4}\.\d{4,5}|[a-z.\-]+/\d{7})(?:v\d+)?", re.I),
    re.compile(r"\bNCT\s?\d{8}\b", re.I),
)
_ARXIV_DOI = "doi:10.48550/arxiv."
_ARXIV_SUBJECT = re.compile(r"(?<=^arxiv:)([a-z-]+)\.[a-z-]+(?=/)")


def identifier_in(citation: str) -> str | None:
    """The canonical id that a citation is or holds: `Smith 2004 (PMID 123)` gives `pmid:123`."""
    citation = citation[:MAX_CITATION_CHARS]
    within = (found[0] for pattern in _WITHIN if (found := pattern.search(citation)))
    for text in map(canonical_id, map(_unbracketed, (citation, *within))):
        for scheme, pattern in _BARE.items():
            if pattern.fullmatch(text):
                text = canonical_id(f"{scheme}:{text}")
        # arXiv itself writes `math.GT/0309136` as `math/0309136`.
        text = _ARXIV_SUBJECT.sub(r"\1", text.replace(_ARXIV_DOI, "arxiv:"))
        if _KNOWN.fullmatch(text) and text.isprintable():
            return text
    return None


def _unbracketed(text: str) -> str:
    """Without the closing brackets of the sentence around it. A DOI may hold brackets of its own."""
    text = text.strip().rstrip(".,;")
    while text[-1:] in (pairs := {")": "(", "]": "[", ">": "<"}):
        if text.count(text[-1]) <= text.count(pairs[text[-1]]):
            break
        text = text[:-1].rstrip(".,;")
    return text

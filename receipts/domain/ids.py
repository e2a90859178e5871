"""Source identifiers, in the spellings that people and models use."""

import re
from urllib.parse import unquote

_TRAILING = ".,; \t\n"
_HOST = r"(?:https?://)?(?:www\.)?"
_SPELLINGS = {
    "pmid": rf"(?:pmid|pubmed(?:\s*id)?|{_HOST}(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pubmed))"
    r"[\s:/#]*0*+(\d+)/?",
    "doi": rf"(?:doi[\s:]*)?(?:{_HOST}(?:dx\.)?doi\.org/)?(10\.\d{{4,9}}/\S+)",
    "nct": rf"(?:nct:\s*|{_HOST}clinicaltrials\.gov/(?:study|ct2/show|show)/)?(?:nct\s?|(?<=:))(\d{{8}})/?",
    "arxiv": rf"(?:arxiv[\s:]*|{_HOST}arxiv\.org/(?:abs|pdf)/)"
    r"((?:\d{4}\.\d{4,5}|[a-z.\-]+/\d{7})(?:v\d+)?)(?:\.pdf)?",
}
"""Each has one group."""
_SCHEMES = tuple(_SPELLINGS)
_ANY = re.compile("|".join(_SPELLINGS.values()))


def canonical_id(spelling: str) -> str:
    """`PMID: 123` gives `pmid:123`; likewise `doi:…`, `nct:NCT…`, `arxiv:…`. Others are lower-cased."""
    text = spelling.casefold().strip().rstrip(_TRAILING)
    while text[:1] + text[-1:] in ("[]", "()", "<>"):
        text = text[1:-1].strip().rstrip(_TRAILING)
    if "/" in text and "%" in text:
        text = unquote(text)
    if (found := _ANY.fullmatch(text)) is None:
        return text
    group = found.lastindex or 0
    scheme, name = _SCHEMES[group - 1], found[group]
    return f"nct:NCT{name}" if scheme == "nct" else f"{scheme}:{name}"

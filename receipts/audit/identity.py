"""Names and identifiers, by which a model could recognise the case."""

import re
from collections.abc import Iterable, Iterator

from receipts.audit.leaks import Kind, Leak, Part
from receipts.audit.subject import REGISTRY_ID
from receipts.audit.unlisted import coined_names
from receipts.domain.case import Case
from receipts.text.mask import Masker
from receipts.text.sentences import Span

IDENTIFIER = re.compile(
    rf"(?:https?://|www\.)[^\s<>\"]*[\w/]|\b(?:doi:\s?)?10\.\d{{4,9}}/[^\s<>\"]*\w|\bPMID:? ?\d+|\bPMC\d{{5,}}\b|"
    rf"\b0x[0-9a-f]{{40}}\b|{REGISTRY_ID.pattern}",
    re.I,
)
_PLACEHOLDER = re.compile(r"\[[^\W\d_][^\[\]\d]* [A-Z]{1,3}\]")
# "Zolvex ([drug A])" and "[drug A] (Zolvex)" are two names for one thing.
_ALIAS = re.compile(
    r"(?<=[a-z,] )(?P<before>[A-Z][a-z]{4,}) \(\[drug [A-Z]+\]\)|\[drug [A-Z]+\] \((?P<after>[A-Z][\w\-]{3,})[,)]|"
    r"\b(?:sold|marketed|branded|on sale) as (?P<brand>[A-Z][a-z]{4,})|\b(?P<marked>[A-Z]\w{3,})[®™]"
)


def names_in(parts: Iterable[Part], case: Case) -> Iterator[Leak]:
    """Each name once, where it first stands."""
    named = [entity for entity in case.entities if not all(map(_PLACEHOLDER.fullmatch, entity.names))]
    masker = Masker(named)
    seen = set()
    for part in parts:
        for span, kind, reason in _names(part.text, masker):
            name = part.text[slice(*span)]
            if name.casefold() not in seen:
                seen.add(name.casefold())
                yield Leak(case.id, "identity", kind, part, span, reason.format(name))


def _names(text: str, masker: Masker) -> Iterator[tuple[Span, Kind, str]]:
    listed = [(start, end) for start, end, _ in masker.spans(text)]
    identifiers = [found.span() for found in IDENTIFIER.finditer(text)]
    yield from ((span, "name", "names {}") for span in listed)
    yield from ((span, "identifier", "has the identifier {}") for span in identifiers)
    for start, end in (
        *coined_names(text),
        *(found.span(found.lastgroup or 0) for found in _ALIAS.finditer(text)),
    ):
        if not any(first < end and start < last for first, last in (*listed, *identifiers)):
            yield (start, end), "unlisted_name", "seems to name {}, which the case's entities do not list"

"""Names and identifiers, by which a model could recognise the case."""

import re
from collections.abc import Iterable, Iterator, Sequence

from receipts.domain.case import Case
from receipts.rules.leaks import Kind, Leak, Part
from receipts.rules.subject import REGISTRY_ID, Subject
from receipts.rules.unlisted import coined_names
from receipts.text.names import Masker, name_spans
from receipts.text.sentences import Span

IDENTIFIER = re.compile(
    r"(?:https?://|www\.)[^\s<>\"]*[\w/]|\b(?:doi:\s?)?10\.\d{4,9}/[^\s<>\"]*\w|\bPMID:? ?\d+|"
    rf"\bPMC\d{{5,}}\b|\b0x[0-9a-f]{{40}}\b|{REGISTRY_ID.pattern}",
    re.I,
)
_PLACEHOLDER = re.compile(r"\[[^\W\d_][^\[\]\d]* [A-Z]{1,3}\]")
# "Zolvex ([drug A])" and "[drug A] (Zolvex)" each give a second name for one thing.
_ALIAS = re.compile(
    r"(?<=[a-z,] )(?P<before>[A-Z][a-z]{4,}) \(\[drug [A-Z]+\]\)|"
    r"\[drug [A-Z]+\] \((?P<after>[A-Z][\w\-]{3,})[,)]|"
    r"\b(?:sold|marketed|branded|on sale) as (?P<brand>[A-Z][a-z]{4,})|\b(?P<marked>[A-Z]\w{3,})[®™]"
)
_REASONS: dict[Kind, str] = {
    "name": "names {}",
    "identifier": "has the identifier {}",
    "unlisted_name": "seems to name {}, which the case's entities do not list",
}


def names_in(parts: Iterable[Part], case: Case) -> Iterator[Leak]:
    """Each name once, where it first stands."""
    named = [entity for entity in case.entities if not all(map(_PLACEHOLDER.fullmatch, entity.names))]
    masker = Masker(named)
    guessed = () if case.entities else Subject(case).names
    seen = set()
    for part in parts:
        for span, kind in _names(part.text, masker, guessed):
            name = part.text[slice(*span)]
            if name.casefold() not in seen:
                seen.add(name.casefold())
                yield Leak(case.id, "identity", kind, part, span, _REASONS[kind].format(name))


def _names(text: str, masker: Masker, guessed: Sequence[str]) -> Iterator[tuple[Span, Kind]]:
    listed = [(start, end) for start, end, _ in masker.spans(text)]
    identifiers = [found.span() for found in IDENTIFIER.finditer(text)]
    yield from ((span, "name") for span in listed)
    yield from ((span, "identifier") for span in identifiers)
    aliases = (found.span(found.lastgroup or 0) for found in _ALIAS.finditer(text))
    for start, end in (
        *coined_names(text),
        *aliases,
        *(span for name in guessed for span in name_spans(name, text)),
    ):
        if not any(first < end and start < last for first, last in (*listed, *identifiers)):
            yield (start, end), "unlisted_name"

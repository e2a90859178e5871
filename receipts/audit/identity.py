"""Find the names and identifiers by which a model could recognise the case."""

import re
from collections.abc import Iterable, Iterator

from receipts.domain.ids import IDENTIFIER
from receipts.rules.leaks import Kind, Leak, Part
from receipts.rules.subject import Subject
from receipts.text.names import Masker, name_spans
from receipts.text.sentences import Span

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


def names_in(parts: Iterable[Part], subject: Subject) -> Iterator[Leak]:
    """Yield each name once, where it first stands."""
    case = subject.case
    named = [entity for entity in case.entities if not all(map(_PLACEHOLDER.fullmatch, entity.names))]
    masker = Masker(named)
    seen = set()
    for part in parts:
        for span, kind in _names(part.text, masker, subject):
            name = part.text[slice(*span)]
            if name.casefold() not in seen:
                seen.add(name.casefold())
                yield Leak(
                    case.id,
                    "identity",
                    kind,
                    part,
                    span,
                    _REASONS[kind].format(name),
                    exact=kind != "unlisted_name",
                )


def _names(text: str, masker: Masker, subject: Subject) -> Iterator[tuple[Span, Kind]]:
    listed = [(start, end) for start, end, _ in masker.spans(text)]
    identifiers = [found.span() for found in IDENTIFIER.finditer(text)]
    yield from ((span, "name") for span in listed)
    yield from ((span, "identifier") for span in identifiers)
    aliases = (found.span(found.lastgroup or 0) for found in _ALIAS.finditer(text))
    guessed = (span for name in subject.names if not subject.case.entities for span in name_spans(name, text))
    taken = {place for span in (*listed, *identifiers) for place in range(*span)}
    for span in (*subject.lexicon.coined_names(text), *aliases, *guessed):
        if taken.isdisjoint(range(*span)):
            yield span, "unlisted_name"

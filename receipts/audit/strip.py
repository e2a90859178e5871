"""Take the leaking passages and the provenance out of a case."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from receipts.audit.full import find_leaks
from receipts.audit.identity import IDENTIFIER
from receipts.audit.invariants import only_removed
from receipts.audit.leaks import Leak, Part, source_parts
from receipts.audit.passages import with_its_header
from receipts.domain.dossier import Dossier
from receipts.domain.errors import ReceiptsError
from receipts.domain.source import Source
from receipts.text.sentences import Span

_PROVENANCE = re.compile(
    rf"(?<![^\W_])(?:\((?:{IDENTIFIER.pattern})\)|(?:{IDENTIFIER.pattern}))(?![^\W_]|[.,]\d)", re.I
)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]{12,}\]|, (?:which|whose) [^,?]+(?:,|(?=\?))")


def strip(dossier: Dossier) -> Dossier:
    """Removing one passage can change what the next is read as, so this goes on until nothing more goes."""
    while (stripped := _without(dossier, find_leaks(dossier))) != dossier:
        dossier = stripped
    return dossier


def _without(dossier: Dossier, leaks: Sequence[Leak]) -> Dossier:
    case = dossier.case

    def cut(part: Part, spans: Iterable[Span]) -> str:
        removed = _merged([*spans, *(found.span() for found in _PROVENANCE.finditer(part.text))])
        text = _remove(part.text, removed)
        if not only_removed(part.text, text, removed):
            raise ReceiptsError(f"stripping {part.place} of case {case.id} would change other words too")
        return text

    def stripped(source: Source, position: int) -> Source:
        parts = source_parts(source, position)
        own = [leak for leak in leaks if leak.part in parts]
        if any(leak.whole_source for leak in own):
            # It keeps its place, so that the other sources keep their labels.
            return source.model_copy(update={"title": "", "text": "", "published": None})
        title, text = (
            cut(part, (with_its_header(part.text, leak.span) for leak in own if leak.part == part))
            for part in parts
        )
        return source.model_copy(update={"title": title, "text": text})

    question = Part("question", case.question)
    spans = [
        span for leak in leaks if leak.part == question for span in _dispensable(question.text, leak.span)
    ]
    return replace(
        dossier,
        case=case.model_copy(update={"question": cut(question, spans) or case.question}),
        shown=tuple(stripped(source, position) for position, source in enumerate(dossier.shown)),
    )


def _dispensable(question: str, span: Span) -> list[Span]:
    """The sentence that asks loses only its asides. A leak that remains in it is still reported."""
    if "?" not in question[slice(*span)]:
        return [span]
    asides = [found.span() for found in _ASIDE.finditer(question, *span)]
    return [
        aside
        for aside in asides
        if re.search(r"\b(?:\w{2,}ed|met|won|lost|was|did|(?:19|20)\d\d)\b|:", question[slice(*aside)])
    ]


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _remove(text: str, spans: Sequence[Span]) -> str:
    """No mark is left, since a mark would show which cases had something to hide."""
    for start, end in reversed(spans):
        before, after = text[:start].rstrip(" "), text[end:].lstrip(" ")
        if not before.strip() or not after.strip():
            text = (before + after).strip()
        elif before.endswith("\n") or after.startswith("\n") or re.match(r"[.,;:?)](?!\d)", after):
            text = before + (after.removeprefix("\n") if before.endswith("\n") else after)
        else:
            text = f"{before} {after}"
    return text

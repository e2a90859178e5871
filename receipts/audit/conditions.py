"""The views of a case: `raw`, `stripped` of leaks and provenance, and `anon`, with names masked too."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from receipts.audit.cases import find_leaks
from receipts.audit.invariants import only_removed, only_renamed
from receipts.domain.case import Case, Entity
from receipts.domain.context import CaseContext
from receipts.domain.errors import ReceiptsError
from receipts.domain.ids import IDENTIFIER
from receipts.domain.settings import Condition
from receipts.domain.source import Source
from receipts.rules.leaks import Leak, Part, parts_of, source_parts
from receipts.text.names import Masker, name_spans
from receipts.text.sentences import Span

_PROVENANCE = re.compile(
    rf"(?<![^\W_])(?:\((?:{IDENTIFIER.pattern})\)|(?:{IDENTIFIER.pattern}))(?![^\W_]|[.,]\d)", re.I
)
_COMMENT = re.compile(r"(?:^[ \t]*(?://|#(?!#)).*\n?)+", re.M)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]{12,}\]|, (?:which|whose) [^,?]+(?:,|(?=\?))")


def strip(context: CaseContext) -> CaseContext:
    """Remove leaks and provenance until none is left, since each removal can change how the rest reads."""
    while (stripped := _without(context, find_leaks(context))) != context:
        context = stripped
    return context


def _without(context: CaseContext, leaks: Sequence[Leak]) -> CaseContext:
    case = context.case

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
            cut(part, _with_headers(part.text, [leak.span for leak in own if leak.part == part]))
            for part in parts
        )
        return source.model_copy(update={"title": title, "text": text})

    question = Part("question", case.question)
    spans = [
        span for leak in leaks if leak.part == question for span in _dispensable(question.text, leak.span)
    ]
    return replace(
        context,
        case=case.model_copy(update={"question": cut(question, spans) or case.question}),
        shown=tuple(stripped(source, position) for position, source in enumerate(context.shown)),
    )


def _with_headers(text: str, spans: Sequence[Span]) -> list[Span]:
    """Add each block of comments that holds a leak, since such a header is written all at once."""
    blocks = (block.span() for block in _COMMENT.finditer(text) if spans)
    return [*spans, *((a, b) for a, b in blocks if any(a < end and start < b for start, end in spans))]


def _dispensable(question: str, span: Span) -> list[Span]:
    """Return what a question can lose. The sentence that asks loses only its asides."""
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
    """Cut the spans out. No mark is left, since a mark would show which cases had something to hide."""
    if not spans:
        return text
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    kept = [text[: edges[1]].rstrip(" ")]
    for start, end in zip(edges[2::2], edges[3::2], strict=True):
        piece, ends_a_line = text[start:end].strip(" "), kept[-1].endswith("\n")
        if ends_a_line:
            piece = piece.removeprefix("\n")
        if piece:
            kept.append(piece if ends_a_line or re.match(r"\n|[.,;:?)](?!\d)", piece) else f" {piece}")
    return "".join(kept).strip()


def apply_condition(context: CaseContext, condition: Condition) -> CaseContext:
    """Return a case as a condition shows it. ReceiptsError if a word would change that should not."""
    if condition == "raw":
        return context
    stripped = strip(context)
    return stripped if condition == "stripped" else _anonymous(stripped)


def _anonymous(context: CaseContext) -> CaseContext:
    case = context.case
    # Masking a name that an option holds would leave the model nothing to choose between.
    masked = [entity for entity in case.entities if not _is_an_option(entity, case)]
    if not masked:
        return context
    later = [text for source in context.later for text in (source.title, source.text)]
    masker = Masker(masked, [*(part.text for part in parts_of(context)), *later, *case.options])
    placeholders = dict(zip(masked, masker.placeholders, strict=True))
    aliases = {mark: entity.names for entity, mark in zip(masked, masker.placeholders, strict=True)}

    def mask(text: str) -> str:
        renamed = masker.mask(text)
        if not only_renamed(text, renamed, aliases):
            raise ReceiptsError(
                f"masking the names of case {case.id} changed other words too, in “{text[:80]}”"
            )
        return renamed

    entities = tuple(
        Entity(kind=entity.kind, names=(placeholders[entity],)) if entity in placeholders else entity
        for entity in case.entities
    )
    return replace(
        context,
        case=_reworded_case(case, mask).model_copy(update={"entities": entities}),
        shown=tuple(_reworded_source(source, mask) for source in context.shown),
        later=tuple(_reworded_source(source, mask) for source in context.later),
    )


def _is_an_option(entity: Entity, case: Case) -> bool:
    return any(name_spans(name, option) for option in case.options for name in entity.names)


def _reworded_source(source: Source, reword: Callable[[str], str]) -> Source:
    return source.model_copy(update={"title": reword(source.title), "text": reword(source.text)})


def _reworded_case(case: Case, reword: Callable[[str], str]) -> Case:
    outcome = case.outcome
    if outcome and outcome.mechanism:
        mechanism = outcome.mechanism.model_copy(update={"summary": reword(outcome.mechanism.summary)})
        outcome = outcome.model_copy(update={"mechanism": mechanism})
    return case.model_copy(update={"question": reword(case.question), "outcome": outcome})

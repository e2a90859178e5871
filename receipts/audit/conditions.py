"""Make the views of a case: `raw`, `stripped` of leaks and provenance, and `anon`, with names masked too."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from receipts.audit.prompts import find_leaks
from receipts.domain.corpus import Case, CaseContext, Entity, Source
from receipts.domain.errors import ReceiptsError
from receipts.domain.ids import IDENTIFIER
from receipts.domain.settings import Condition
from receipts.rules.leaks import Leak, Part, parts_of, source_parts
from receipts.text.names import Masker, mentions
from receipts.text.words import Span

_PROVENANCE = re.compile(
    rf"(?<![^\W_])(?:\((?:{IDENTIFIER.pattern})\)|(?:{IDENTIFIER.pattern}))(?![^\W_]|[.,]\d)", re.I
)
_COMMENT = re.compile(r"(?:^[ \t]*(?://|#(?!#)).*\n?)+", re.M)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]{12,}\]|, (?:which|whose) [^,?]+(?:,|(?=\?))")
_TELLS = re.compile(r"\b(?:\w{2,}ed|met|won|lost|was|did|(?:19|20)\d\d)\b|:")
_WORD = re.compile(r"\d+(?:\.\d+|,\d{3})*|[^\W\d_]+")


def apply_condition(context: CaseContext, condition: Condition) -> CaseContext:
    """Return a case as a condition shows it. Raise ReceiptsError if a word would change that should not."""
    # Each removal can change how the rest reads, so stripping goes on until no leak is left.
    while condition != "raw" and (stripped := _without(context, find_leaks(context))) != context:
        context = stripped
    return anonymous(context) if condition == "anon" else context


def _without(context: CaseContext, leaks: Sequence[Leak]) -> CaseContext:
    case = context.case

    def cut(part: Part, to_remove: Callable[[str, list[Span]], list[Span]]) -> str:
        spans = to_remove(part.text, [leak.span for leak in leaks if leak.part == part])
        removed = _merged([*spans, *(found.span() for found in _PROVENANCE.finditer(part.text))])
        text = _remove(part.text, removed)
        if not only_removed(part.text, text, removed):
            raise ReceiptsError(f"stripping {part.place} of case {case.id} would change other words too")
        return text

    def stripped(source: Source, position: int) -> Source:
        parts = source_parts(source, position)
        if any(leak.whole_source and leak.part in parts for leak in leaks):
            # It keeps its place, so that the other sources keep their labels.
            return source.model_copy(update={"title": "", "text": "", "published": None})
        title, text = (cut(part, _with_headers) for part in parts)
        return source.model_copy(update={"title": title, "text": text})

    question = cut(Part("question", case.question), _dispensable) or case.question
    shown = tuple(stripped(source, position) for position, source in enumerate(context.shown))
    return replace(context, case=case.model_copy(update={"question": question}), shown=shown)


def _with_headers(text: str, spans: Sequence[Span]) -> list[Span]:
    """Add each block of comments that holds a leak, since such a header is written all at once."""
    blocks = (block.span() for block in _COMMENT.finditer(text) if spans)
    return [*spans, *((a, b) for a, b in blocks if any(a < end and start < b for start, end in spans))]


def _dispensable(question: str, spans: Sequence[Span]) -> list[Span]:
    """Return what a question can lose. The sentence that asks loses only the asides that tell of the past."""
    asking = [span for span in spans if "?" in question[slice(*span)]]
    asides = (found for span in asking for found in _ASIDE.finditer(question, *span))
    return [*(set(spans) - set(asking)), *(aside.span() for aside in asides if _TELLS.search(aside[0]))]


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


def maskable(case: Case) -> list[Entity]:
    """Return the entities that `anon` masks. One that an option names stays, or no choice would be left."""
    return [each for each in case.entities if not any(mentions(each.names, text) for text in case.options)]


def anonymous(context: CaseContext) -> CaseContext:
    """Return a case with every name of an entity replaced by that entity's placeholder."""
    case, outcome = context.case, context.case.outcome
    if not (masked := maskable(case)):
        return context
    later = [text for source in context.later for text in (source.title, source.text)]
    masker = Masker(masked, [*(part.text for part in parts_of(context)), *later, *case.options])
    marks = list(zip(masked, masker.placeholders, strict=True))
    aliases = {mark: entity.names for entity, mark in marks}
    renamed = {entity: Entity(kind=entity.kind, names=(mark,)) for entity, mark in marks}

    def mask(text: str) -> str:
        if not only_renamed(text, after := masker.mask(text), aliases):
            raise ReceiptsError(f"masking case {case.id} changed other words too, in “{text[:80]}”")
        return after

    def reworded(source: Source) -> Source:
        return source.model_copy(update={"title": mask(source.title), "text": mask(source.text)})

    if outcome and outcome.mechanism:
        mechanism = outcome.mechanism.model_copy(update={"summary": mask(outcome.mechanism.summary)})
        outcome = outcome.model_copy(update={"mechanism": mechanism})
    entities = tuple(renamed.get(entity, entity) for entity in case.entities)
    changes = {"question": mask(case.question), "outcome": outcome, "entities": entities}
    shown, hidden = tuple(map(reworded, context.shown)), tuple(map(reworded, context.later))
    return replace(context, case=case.model_copy(update=changes), shown=shown, later=hidden)


# The checks below share no code with the rewriting above, so that one mistake cannot pass both.


def only_removed(before: str, after: str, removed: Sequence[Span]) -> bool:
    """Return whether the words and numbers outside the removed spans are all there, in order and uncut."""
    gone = bytearray(len(before))
    for start, end in removed:
        gone[start:end] = b"\1" * (end - start)
    kept = [word[0] for word in _WORD.finditer(before) if not all(gone[word.start() : word.end()])]
    return kept == _WORD.findall(after)


def only_renamed(before: str, after: str, aliases: Mapping[str, Sequence[str]]) -> bool:
    """Return whether putting one of its own names back for each placeholder gives the first text again."""
    if before == after:
        return True
    pieces = re.split(f"({'|'.join(map(re.escape, aliases))})", after)
    ends = {len(pieces[0])} if before.startswith(pieces[0]) else set()
    for placeholder, following in zip(pieces[1::2], pieces[2::2], strict=True):
        names = {_letters(name) for name in aliases[placeholder]}
        reach = 4 * max(map(len, aliases[placeholder]))
        ends = {
            end + len(following)
            for start in ends
            for end in range(start + 1, min(start + reach, len(before)) + 1)
            if before.startswith(following, end)
            and _letters(before[start:end]) in names
            and _is_whole(before, start, end)
        }
    return len(before) in ends


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())).removesuffix("s")


def _is_whole(text: str, start: int, end: int) -> bool:
    """Return whether a name cuts no word or number in two, except to leave a plural ending behind."""
    for edge in (start, end):
        for word in _WORD.finditer(text, max(0, edge - 5), edge + 5):
            is_plural = edge == end and text[edge : word.end()] in ("s", "es")
            if word.start() < edge < word.end() and not is_plural:
                return False
    return True

"""Define a leak, and the parts of a prompt that one can stand in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from receipts.domain.corpus import CaseContext, Source, label
from receipts.text.display import excerpt, printable
from receipts.text.words import Span

Level = Literal["severe", "moderate", "identity", "clean"]
LEVELS: tuple[Level, ...] = get_args(Level)
"""The worst first."""

Kind = Literal[
    "outcome", "mechanism", "late_source", "later_date", "notice", "name", "unlisted_name", "identifier"
]

_LONGEST_PASSAGE = 300


@dataclass(frozen=True)
class Part:
    """One stretch of a prompt's text."""

    place: str
    """As a reader would find it: `question`, `S2`, `S2 title`, `instructions`."""
    text: str
    source: Source | None = None


@dataclass(frozen=True)
class Leak:
    """Something in a prompt that gives away the outcome, the future or the subject."""

    case: str
    level: Level
    kind: Kind
    part: Part
    span: Span
    reason: str
    whole_source: bool = False
    """The passage shows that all of its source was written too late."""
    exact: bool = False
    """It rests on dates, ids, fields or copied text. Otherwise it is a reading that a judge may overrule."""

    @property
    def passage(self) -> str:
        """The words at fault, shortened. A name is shown with the words around it."""
        text, (start, end), is_name = self.part.text, self.span, self.level == "identity"
        words = excerpt(text, start, end, 40) if is_name else " ".join(text[start:end].split())
        return words if len(words) <= _LONGEST_PASSAGE else words[: _LONGEST_PASSAGE - 1] + "…"

    @property
    def line(self) -> str:
        """The leak as one line that is safe to print."""
        return printable(f"{self.case}: {self.level}: {self.part.place} {self.reason}: “{self.passage}”")


def source_parts(source: Source, position: int) -> tuple[Part, Part]:
    """Return a source's title and its text."""
    return Part(f"{label(position)} title", source.title, source), Part(label(position), source.text, source)


def parts_of(context: CaseContext) -> Iterator[Part]:
    """Yield the question, then the title and text of each source shown."""
    yield Part("question", context.case.question)
    for position, source in enumerate(context.shown):
        yield from source_parts(source, position)


def worst(levels: Iterable[Level]) -> Level:
    """Return the worst of some levels, or `clean` if there is none."""
    return min(levels, key=LEVELS.index, default="clean")


def one_for_each_passage(leaks: Iterable[Leak]) -> list[Leak]:
    """Return the leaks, the worst first. Of two about the same words, the worse or earlier is kept."""
    kept: dict[tuple[str, Span], Leak] = {}
    for leak in sorted(leaks, key=lambda leak: LEVELS.index(leak.level)):
        kept.setdefault((leak.part.place, leak.span), leak)
    return list(kept.values())

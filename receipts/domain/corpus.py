"""A case, a corpus of cases and sources, and one case with the sources that a model is shown."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError

from receipts.domain.base import Name, Record, describe, digest_of
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError
from receipts.domain.ids import canonical_id


class Source(Record):
    """A document that a model may cite, with the days on which it may have become available."""

    model_config = ConfigDict(extra="allow")

    id: Name
    title: str
    text: str
    published: DateInterval | None
    """When the text as shown became available to the decision-maker. None if unknown."""
    text_kind: Literal["verbatim", "digest"] = "verbatim"
    """A digest retells the document in other words."""
    date_basis: str | None = None
    url: str | None = None
    licence: str | None = None
    page_starts: tuple[int, ...] = ()
    """For a source read from a PDF: the place in `text` at which each page starts."""


Split = Literal["fit", "search", "measure"]


class Entity(Record):
    """One named thing and its aliases."""

    kind: Name
    names: tuple[Name, ...]


class Mechanism(Record):
    """Why a case turned out as it did."""

    levers: tuple[Name, ...]
    """The accepted levers, the likeliest first."""
    summary: str = ""
    certainty: str | None = None
    """`contested` where the field disagrees."""


class Outcome(Record):
    """How a case turned out, and when. A model never sees it."""

    model_config = ConfigDict(extra="allow")

    verdict: Name
    date: DateInterval
    sources: tuple[Name, ...] = ()
    knowable: bool | None = None
    """Whether the evidence of the day was enough to tell."""
    mechanism: Mechanism | None = None
    public: Literal["never"] | DateInterval | None = None
    """For in-house work: the later date on which the result was disclosed."""

    @property
    def public_date(self) -> DateInterval | None:
        """When the world could know. None if it never could."""
        if self.public is None:
            return self.date
        return self.public if isinstance(self.public, DateInterval) else None


class Case(Record):
    """A question with its options, its decision date, the ids of its evidence and its outcome."""

    model_config = ConfigDict(extra="allow")

    id: Name
    question: Name
    options: tuple[Name, ...]
    decision_date: DateInterval
    evidence: tuple[Name, ...] = ()
    outcome: Outcome | None = None
    """None until the case resolves."""
    entities: tuple[Entity, ...] = ()
    late_sources: tuple[Name, ...] = ()
    split: Split | None = None
    group: str | None = None
    """Cases of one group are not independent."""
    tags: tuple[str, ...] = ()
    provenance: str | None = None
    decision_basis: str | None = None
    excluded: str | None = None
    """Why the case is counted but not asked."""

    @property
    def reference_forecast(self) -> float | None:
        """The case's `reference`: a statistical forecast of the probability of the first option.

        It is read from the extra keys, and is None unless it is a number from 0 to 1, because a corpus
        may also use `reference` for a citation.
        """
        value = (self.model_extra or {}).get("reference")
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return float(value) if 0 <= value <= 1 else None

    @property
    def later_source_ids(self) -> tuple[str, ...]:
        """The late and outcome sources, each once."""
        outcome_sources = self.outcome.sources if self.outcome else ()
        return tuple(dict.fromkeys((*self.late_sources, *outcome_sources)))


def group_of(case: Case) -> str:
    """Return a name for the cases that are not independent of this one. Without a group, it is alone."""
    return f"group {case.group}" if case.group else f"case {case.id}"


class Wording(Record):
    """The words that a corpus adds to the prompt."""

    model_config = ConfigDict(extra="forbid")

    role: str | None = None
    """The prompt's opening: whom the model advises."""
    guidance: str | None = None
    """Further instructions, such as what each option means."""


class Vocabulary(Record):
    """The words of one field, for the rules. `receipts/rules/medicine.toml` explains each list."""

    model_config = ConfigDict(extra="forbid")

    events: tuple[Name, ...] = ()
    stages: tuple[Name, ...] = ()
    final_stage: tuple[Name, ...] = ()
    goals: tuple[Name, ...] = ()
    measures: tuple[Name, ...] = ()
    subjects: tuple[Name, ...] = ()
    people: tuple[Name, ...] = ()
    success: tuple[Name, ...] = ()
    failure: tuple[Name, ...] = ()
    findings: tuple[Name, ...] = ()
    causes: tuple[Name, ...] = ()
    set_up: tuple[Name, ...] = ()
    early_work: tuple[Name, ...] = ()
    laboratory: tuple[Name, ...] = ()
    overstatements: tuple[Name, ...] = ()
    units: tuple[Name, ...] = ()
    name_endings: tuple[Name, ...] = ()
    not_names: tuple[Name, ...] = ()


class CorpusInfo(Record):
    """The contents of `corpus.toml`."""

    model_config = ConfigDict(extra="allow")

    name: Name
    description: str = ""
    licence: str | None = None
    canary: str | None = None
    """A marker that shows up in a model trained on these files. It never enters a case's prompt."""
    levers: dict[str, str] = Field(default_factory=dict)
    prompt: Wording = Wording()
    allowed_hosts: tuple[Name, ...] | None = None
    """The only hosts that this corpus's text may go to. None allows any."""
    vocabulary: Vocabulary | None = None
    """The words that replace the medical ones in the rules."""


@dataclass(frozen=True, init=False)
class Corpus:
    """Cases with their sources. To build one in memory: `Corpus(name="mine", cases=[...], sources=[...])`."""

    info: CorpusInfo
    cases: Sequence[Case]
    sources: Mapping[str, Source]
    """By id."""

    def __init__(
        self,
        info: CorpusInfo | Mapping[str, Any] | None = None,
        cases: Iterable[Case | Mapping[str, Any]] = (),
        sources: Mapping[str, Source] | Iterable[Source | Mapping[str, Any]] = (),
        *,
        name: str = "corpus",
    ) -> None:
        """Take records, or dicts with the keys of the files. `info` has the keys of `corpus.toml`."""
        try:
            if not isinstance(info, CorpusInfo):
                info = CorpusInfo.model_validate({"name": name, **(info or {})})
            given = sources.values() if isinstance(sources, Mapping) else sources
            listed = [Source.model_validate(source) for source in given]
            vars(self).update(info=info, cases=tuple(map(Case.model_validate, cases)))
        except ValidationError as error:
            raise InputError(f"bad {error.title}: {describe(error)}") from None
        vars(self)["sources"] = {source.id: source for source in listed}
        if len(self.sources) < len(listed):
            raise InputError("two sources have the same id")

    @cached_property
    def digest(self) -> str:
        """Return the digest of the content, whatever the files' layout, encoding, place or canary."""
        info = self.info.model_copy(update={"canary": None})
        cases = [case.digest() for case in self.cases]
        sources = sorted(source.digest() for source in self.sources.values())
        return digest_of(info.digest(), cases, sources)

    @cached_property
    def cases_by_id(self) -> Mapping[str, Case]:
        return {case.id: case for case in self.cases}

    @cached_property
    def _ids_by_spelling(self) -> Mapping[str, str]:
        by_url = {canonical_id(source.url): source.id for source in self.sources.values() if source.url}
        return by_url | {canonical_id(source_id): source_id for source_id in self.sources}

    def find_source(self, spelling: str) -> Source | None:
        """Look a source up by any usual spelling of its id, or by its address."""
        name = spelling if spelling in self.sources else self._ids_by_spelling.get(canonical_id(spelling), "")
        return self.sources.get(name)


_NOUN = r"(?:sources?|doc(?:ument)?s?|ref(?:erence)?s?|label)\b"
_LABELS = re.compile(
    rf"\W*(?:{_NOUN}\W*)*s[ _-]?\d{{1,6}}(?:\W+(?:and\W+)?(?:{_NOUN}\W*)?s?[ _-]?\d{{1,3}})*(?!\w)"
)
"""`S1`, `**S1**`, `[S1][S2]` or `Source S1 and S2`, before any other words."""
_NUMBERS = re.compile(rf"\W*(?:{_NOUN}\W*\d{{1,3}}\b|\d{{1,3}}(?=[\W\d]*$))(?:\W+(?:and\W+)?\d{{1,3}}\b)*")
"""`Source 1`, `[1]` or `1, 2`. These count as labels only if no source has such an id."""


def label(position: int) -> str:
    """Return the prompt label of the source at a position that counts from 0."""
    return f"S{position + 1}"


@dataclass(frozen=True)
class CaseContext:
    """A case and its sources. Conditions and probes rewrite it, and receipts are checked against that."""

    case: Case
    shown: tuple[Source, ...]
    """In the order of their labels."""
    later: tuple[Source, ...] = ()
    """The late and outcome sources, shown or not. The grader reads them to recognise hindsight."""
    vocabulary: Vocabulary | None = None
    """The corpus's own words for the rules. None stands for the medical ones."""

    @classmethod
    def of(cls, case: Case, corpus: Corpus, *, ungated: bool = False) -> Self:
        """Return a case with its evidence and, if `ungated`, its later sources too."""
        evidence = tuple(corpus.sources[source_id] for source_id in case.evidence)
        later = tuple(corpus.sources[source_id] for source_id in case.later_source_ids)
        return cls(case, evidence + later if ungated else evidence, later, corpus.info.vocabulary)

    def find_shown(self, citation: str) -> Source | None:
        """Return the first shown source that a citation names."""
        return next(iter(self.cited(citation)), None)

    def cited(self, citation: str) -> list[Source]:
        """Return the shown sources that a citation names, by label or by id, in any usual spelling."""
        text = unicodedata.normalize("NFKC", citation).casefold().strip("_")
        labels, wanted = _LABELS.match(text), canonical_id(citation)
        if labels and labels.end() == len(text) and (labelled := self._labelled(labels[0])):
            return labelled
        if by_id := [source for source in self.shown if canonical_id(source.id) == wanted]:
            return by_id
        found = labels or (None if re.search(r"\d[./]\d", text) else _NUMBERS.match(text))
        return self._labelled(found[0]) if found else []

    def _labelled(self, labels: str) -> list[Source]:
        numbers = map(int, re.findall(r"\d+", labels))
        return [self.shown[number - 1] for number in numbers if 1 <= number <= len(self.shown)]

"""Cases, their sources, and the wording that goes with them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from receipts.domain.base import Name, Record, digest_of
from receipts.domain.case import Case
from receipts.domain.errors import InputError
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source
from receipts.domain.validation import describe


class Wording(Record):
    """What a corpus adds to the prompt."""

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
        return self.sources.get(spelling) or self.sources.get(
            self._ids_by_spelling.get(canonical_id(spelling), "")
        )

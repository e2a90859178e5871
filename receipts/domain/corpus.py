"""Cases, their sources, and the wording that goes with them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

from pydantic import ConfigDict, Field

from receipts.domain.base import Name, Record, digest_of, digest_text
from receipts.domain.case import Case
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source


class Wording(Record):
    """What a corpus adds to the prompt."""

    model_config = ConfigDict(extra="forbid")

    role: str | None = None
    """The prompt's opening: whom the model advises."""
    guidance: str | None = None
    """Further instructions, such as what each option means."""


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


@runtime_checkable
class KeptAsJson(Protocol):
    """Sources that are kept as their canonical JSON, and parsed when they are wanted."""

    def bodies(self) -> Iterator[str]: ...


@dataclass(frozen=True)
class Corpus:
    info: CorpusInfo
    cases: tuple[Case, ...]
    sources: Mapping[str, Source]
    """By id."""

    @cached_property
    def case_digests(self) -> list[str]:
        return [case.digest() for case in self.cases]

    @cached_property
    def source_digests(self) -> list[str]:
        return [digest_text(body) for body in self.source_bodies()]

    def source_bodies(self) -> Iterator[str]:
        """Each source as canonical JSON."""
        if isinstance(self.sources, KeptAsJson):
            return self.sources.bodies()
        return (source.canonical() for source in self.sources.values())

    @cached_property
    def digest(self) -> str:
        """Of the content, whatever the files' layout, encoding, place or canary."""
        info = self.info.model_copy(update={"canary": None})
        return digest_of(info.digest(), self.case_digests, sorted(self.source_digests))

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

"""Cases, their sources, and the wording that goes with them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

from pydantic import ConfigDict, Field

from receipts.domain.base import Name, Record, digest_of, digest_text, with_digest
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


Document = tuple[str, str]
"""A record's digest and its canonical JSON."""


@runtime_checkable
class KeptAsJson(Protocol):
    """Records that are kept as their canonical JSON, and parsed when they are wanted."""

    def documents(self) -> Iterator[Document]: ...

    def digests(self) -> Iterator[str]: ...


@runtime_checkable
class Outlined(Protocol):
    """Cases that are kept so, with their outlines at hand."""

    @property
    def outlines(self) -> Sequence[Case]: ...

    @property
    def by_id(self) -> Mapping[str, Case]: ...


def document_of(record: Record) -> Document:
    body = record.canonical()
    return with_digest(record, digest_text(body)).digest(), body


def _digests(records: Mapping[str, Record]) -> list[str]:
    if isinstance(records, KeptAsJson):
        return list(records.digests())
    return [record.digest() for record in records.values()]


@dataclass(frozen=True)
class Corpus:
    info: CorpusInfo
    cases: Sequence[Case]
    sources: Mapping[str, Source]
    """By id."""

    @cached_property
    def outlines(self) -> Sequence[Case]:
        """The cases, for work that needs no more of them than `outline` keeps."""
        return self.cases.outlines if isinstance(self.cases, Outlined) else self.cases

    def case_digests(self) -> list[str]:
        return _digests(self.cases_by_id)

    def source_digests(self) -> list[str]:
        return _digests(self.sources)

    def documents(self) -> Iterator[Document]:
        """Of every case and source. Going through them first spares `digest` nearly all its work."""
        for part in (self.cases_by_id, self.sources):
            yield from part.documents() if isinstance(part, KeptAsJson) else map(document_of, part.values())

    @cached_property
    def digest(self) -> str:
        """Of the content, whatever the files' layout, encoding, place or canary."""
        info = self.info.model_copy(update={"canary": None})
        return digest_of(info.digest(), self.case_digests(), sorted(self.source_digests()))

    def may_have_retellings(self) -> bool:
        """False if every source's text is verbatim."""
        if isinstance(self.sources, KeptAsJson):
            return any('"text_kind":"digest"' in body for _, body in self.sources.documents())
        return any(source.text_kind == "digest" for source in self.sources.values())

    @cached_property
    def cases_by_id(self) -> Mapping[str, Case]:
        return (
            self.cases.by_id if isinstance(self.cases, Outlined) else {case.id: case for case in self.cases}
        )

    @cached_property
    def _ids_by_spelling(self) -> Mapping[str, str]:
        by_url = {canonical_id(source.url): source.id for source in self.sources.values() if source.url}
        return by_url | {canonical_id(source_id): source_id for source_id in self.sources}

    def find_source(self, spelling: str) -> Source | None:
        """Look a source up by any usual spelling of its id, or by its address."""
        return self.sources.get(spelling) or self.sources.get(
            self._ids_by_spelling.get(canonical_id(spelling), "")
        )

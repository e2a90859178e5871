"""Cases, sources and whole corpora, kept by content so that a run outlives its corpus folder."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar, cast

from receipts.domain.base import Record, digest_text
from receipts.domain.corpus import Case, CaseContext, Corpus, CorpusInfo, Vocabulary
from receipts.domain.errors import ReceiptsError
from receipts.domain.source import Source
from receipts.store.connection import Connection

T = TypeVar("T", bound=Record)

_RECENT = 1024


class Documents:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._corpora: dict[str, Corpus] = {}
        # The parts of the corpora that were read from here, so that no answer has to parse them again.
        self._held: dict[str, Record] = {}
        self._recent = lru_cache(_RECENT)(self._read)

    def put(self, records: Iterable[Record]) -> list[str]:
        """Store the records that are new, and return the digests of all."""
        rows = [(digest_text(body), body) for body in map(Record.canonical, records)]
        self._insert(rows)
        return [digest for digest, _ in rows]

    def source(self, digest: str) -> Source:
        return self._get(Source, digest)

    def put_corpus(self, corpus: Corpus) -> None:
        if any(corpus is each for each in self._corpora.values()):
            return
        with self._connection.transaction():
            [info] = self.put([corpus.info])
            cases, sources = self.put(corpus.cases), self.put(corpus.sources.values())
            listing = {"info": info, "cases": cases, "sources": sources}
            # A document's keys are sorted, but the order of the levers shows in the prompt.
            body = json.dumps(listing | {"levers": list(corpus.info.levers)})
            self._connection.write("INSERT OR REPLACE INTO documents VALUES (?, ?)", [corpus.digest, body])
        self._corpora[corpus.digest] = corpus

    def info(self, digest: str) -> CorpusInfo:
        """Return the settings of a stored corpus, without reading its cases."""
        listing = json.loads(self._body(digest))
        info = self._get(CorpusInfo, listing["info"])
        order = listing.get("levers", info.levers)
        return info.model_copy(update={"levers": {name: info.levers[name] for name in order}})

    def corpus(self, digest: str) -> Corpus:
        if digest not in self._corpora:
            listing = json.loads(self._body(digest))
            cases = tuple(self._hold(Case, listing["cases"]))
            sources = {each.id: each for each in self._hold(Source, listing["sources"])}
            self._corpora[digest] = Corpus(self.info(digest), cases, sources)
            # Its digest is the one that it was stored under, which also saves working it out.
            vars(self._corpora[digest])["digest"] = digest
        return self._corpora[digest]

    def put_context(self, context: CaseContext) -> str:
        """Store a case context, and return the listing from which `context` reads it back."""
        case, *sources = self.put([context.case, *context.shown, *context.later])
        shown = len(context.shown)
        listing = {"case": case, "shown": sources[:shown], "later": sources[shown:]}
        if context.vocabulary:
            [listing["vocabulary"]] = self.put([context.vocabulary])
        return json.dumps(listing)

    def context(self, listing: str) -> CaseContext:
        keys = json.loads(listing)
        shown, later = (tuple(map(self.source, keys[part])) for part in ("shown", "later"))
        vocabulary = self._get(Vocabulary, keys["vocabulary"]) if "vocabulary" in keys else None
        return CaseContext(self._get(Case, keys["case"]), shown, later, vocabulary)

    def _insert(self, documents: Iterable[tuple[str, str]]) -> None:
        self._connection.write_each("INSERT OR IGNORE INTO documents VALUES (?, ?)", documents)

    def _hold(self, model: type[T], digests: Sequence[str]) -> Iterator[T]:
        for digest in digests:
            if digest not in self._held:
                self._held[digest] = self._read(model, digest)
            yield cast(T, self._held[digest])

    def _get(self, model: type[T], digest: str) -> T:
        return cast(T, self._held.get(digest) or self._recent(model, digest))

    def _read(self, model: type[Record], digest: str) -> Record:
        return model.model_validate_json(self._body(digest))

    def _body(self, digest: str) -> str:
        rows = self._connection.rows("SELECT body FROM documents WHERE digest = ?", [digest])
        if not rows:
            raise ReceiptsError(f"{self._connection.path} is damaged: document {digest[:12]} is missing")
        return str(rows[0][0])

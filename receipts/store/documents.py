"""Cases, sources and whole corpora, kept by content so that a run outlives its corpus folder."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar, cast

from receipts.domain.base import Record, with_digest
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo, Document, document_of
from receipts.domain.dossier import Dossier
from receipts.domain.errors import ReceiptsError
from receipts.domain.source import Source
from receipts.store.connection import Connection

T = TypeVar("T", bound=Record)

_RECENT = 1024
_MISSING = "SELECT key FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM documents WHERE digest = value)"
_BODIES = "SELECT value, body FROM json_each(?) LEFT JOIN documents ON digest = value"


class Documents:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._corpora: dict[str, Corpus] = {}
        # The parts of the corpora that were read from here, so that no answer has to parse them again.
        self._held: dict[str, Record] = {}
        self._recent = lru_cache(_RECENT)(self._read)

    def put(self, records: Sequence[Record]) -> list[str]:
        """Gives their digests."""
        digests = [record.digest() for record in records]
        if digests and (missing := self._connection.rows(_MISSING, [json.dumps(digests)])):
            self._insert(document_of(records[place]) for (place,) in missing)
        return digests

    def source(self, digest: str) -> Source:
        return self._get(Source, digest)

    def put_corpus(self, corpus: Corpus) -> None:
        if any(corpus is each for each in self._corpora.values()):
            return
        with self._connection.transaction():
            self._insert(corpus.documents())
            [info] = self.put([corpus.info])
            listing = {"info": info, "cases": corpus.case_digests(), "sources": corpus.source_digests()}
            self._insert([(corpus.digest, json.dumps(listing))])
        self._corpora[corpus.digest] = corpus

    def corpus(self, digest: str) -> Corpus:
        if digest not in self._corpora:
            listing = json.loads(self._body(digest))
            cases = tuple(self._hold(Case, listing["cases"]))
            sources = {each.id: each for each in self._hold(Source, listing["sources"])}
            self._corpora[digest] = Corpus(self._get(CorpusInfo, listing["info"]), cases, sources)
            # Its digest is the one that it was stored under, which also saves working it out.
            vars(self._corpora[digest])["digest"] = digest
        return self._corpora[digest]

    def put_dossier(self, dossier: Dossier) -> str:
        """The listing that `dossier` reads back."""
        case, *sources = self.put([dossier.case, *dossier.shown, *dossier.later])
        shown = len(dossier.shown)
        return json.dumps({"case": case, "shown": sources[:shown], "later": sources[shown:]})

    def dossier(self, listing: str) -> Dossier:
        keys = json.loads(listing)
        shown, later = (tuple(map(self.source, keys[part])) for part in ("shown", "later"))
        return Dossier(self._get(Case, keys["case"]), shown, later)

    def _insert(self, documents: Iterable[Document]) -> None:
        self._connection.write_each("INSERT OR IGNORE INTO documents VALUES (?, ?)", documents)

    def _hold(self, model: type[T], digests: Sequence[str]) -> Iterator[T]:
        for digest, body in self._connection.each(_BODIES, [json.dumps(digests)]):
            if digest not in self._held:
                self._held[digest] = with_digest(
                    model.model_validate_json(body or self._body(digest)), digest
                )
            yield cast(T, self._held[digest])

    def _get(self, model: type[T], digest: str) -> T:
        return cast(T, self._held.get(digest) or self._recent(model, digest))

    def _read(self, model: type[Record], digest: str) -> Record:
        return with_digest(model.model_validate_json(self._body(digest)), digest)

    def _body(self, digest: str) -> str:
        rows = self._connection.rows("SELECT body FROM documents WHERE digest = ?", [digest])
        if not rows:
            raise ReceiptsError(f"{self._connection.path} is damaged: document {digest[:12]} is missing")
        return str(rows[0][0])

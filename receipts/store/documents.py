"""Cases, sources and whole corpora, kept by content so that a run outlives its corpus folder."""

import json
from functools import lru_cache
from typing import TypeVar

from receipts.domain.base import Record, digest_text
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.dossier import Dossier
from receipts.domain.errors import ReceiptsError
from receipts.domain.source import Source
from receipts.store.connection import Connection

T = TypeVar("T", bound=Record)


class Documents:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._corpora: dict[str, Corpus] = {}
        self.source = lru_cache(maxsize=2048)(lambda digest: self._get(Source, digest))

    def put(self, record: Record) -> str:
        body = record.canonical()
        digest = digest_text(body)
        self._insert(digest, body)
        return digest

    def put_corpus(self, corpus: Corpus) -> None:
        if not self._connection.rows("SELECT 1 FROM documents WHERE digest = ?", [corpus.digest]):
            with self._connection.transaction():
                listing = {
                    "info": self.put(corpus.info),
                    "cases": [self.put(case) for case in corpus.cases],
                    "sources": [self.put(source) for source in corpus.sources.values()],
                }
                self._insert(corpus.digest, json.dumps(listing))
        self._corpora[corpus.digest] = corpus

    def corpus(self, digest: str) -> Corpus:
        if digest not in self._corpora:
            listing = json.loads(self._body(digest))
            cases = tuple(self._get(Case, key) for key in listing["cases"])
            sources = (self._get(Source, key) for key in listing["sources"])
            info = self._get(CorpusInfo, listing["info"])
            self._corpora[digest] = Corpus(info, cases, {source.id: source for source in sources})
        return self._corpora[digest]

    def put_dossier(self, dossier: Dossier) -> str:
        """The listing that `dossier` reads back."""
        shown, later = ([self.put(source) for source in part] for part in (dossier.shown, dossier.later))
        return json.dumps({"case": self.put(dossier.case), "shown": shown, "later": later})

    def dossier(self, listing: str) -> Dossier:
        keys = json.loads(listing)
        shown, later = (tuple(map(self.source, keys[part])) for part in ("shown", "later"))
        return Dossier(self._get(Case, keys["case"]), shown, later)

    def _insert(self, digest: str, body: str) -> None:
        self._connection.write("INSERT OR IGNORE INTO documents VALUES (?, ?)", [digest, body])

    def _get(self, model: type[T], digest: str) -> T:
        return model.model_validate_json(self._body(digest))

    def _body(self, digest: str) -> str:
        rows = self._connection.rows("SELECT body FROM documents WHERE digest = ?", [digest])
        if not rows:
            raise ReceiptsError(f"{self._connection.path} is damaged: document {digest[:12]} is missing")
        return str(rows[0][0])

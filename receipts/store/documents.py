"""Cases, sources and whole corpora, kept by content so that a run outlives its corpus folder."""

import json
from collections import OrderedDict
from collections.abc import Sequence
from typing import TypeVar

from receipts.domain.base import Record, digest_text
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo, KeptAsJson
from receipts.domain.dossier import Dossier
from receipts.domain.errors import ReceiptsError
from receipts.domain.source import Source
from receipts.store.connection import Connection

T = TypeVar("T", bound=Record)

_RECENT = 4096


class Documents:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._corpora: dict[str, Corpus] = {}
        # The parts of those corpora, both ways round, so that no answer has to write or parse them again.
        self._held: dict[str, Record] = {}
        self._digests: dict[int, str] = {}
        # What an answer has just stored, its grading is about to read.
        self._recent: OrderedDict[str, Record] = OrderedDict()

    def put(self, record: Record) -> str:
        digest = self._digests.get(id(record))
        if digest is None or self._held[digest] is not record:
            digest = self._insert_body(record.canonical())
            self._recent[digest] = record
            if len(self._recent) > _RECENT:
                self._recent.popitem(last=False)
        return digest

    def source(self, digest: str) -> Source:
        return self._get(Source, digest)

    def put_corpus(self, corpus: Corpus) -> None:
        if corpus.digest in self._corpora:
            return
        if self._connection.rows("SELECT 1 FROM documents WHERE digest = ?", [corpus.digest]):
            self._hold(corpus, corpus.case_digests, corpus.source_digests)
            return
        with self._connection.transaction():
            cases, sources = [*map(self.put, corpus.cases)], [*map(self._insert_body, corpus.source_bodies())]
            self._insert(
                corpus.digest, json.dumps({"info": self.put(corpus.info), "cases": cases, "sources": sources})
            )
        self._hold(corpus, cases, sources)

    def corpus(self, digest: str) -> Corpus:
        if digest not in self._corpora:
            listing = json.loads(self._body(digest))
            cases = tuple(self._get(Case, key) for key in listing["cases"])
            sources = {source.id: source for source in map(self.source, listing["sources"])}
            corpus = Corpus(self._get(CorpusInfo, listing["info"]), cases, sources)
            # Its digest is the one that it was stored under, which also saves working it out.
            vars(corpus)["digest"] = digest
            self._hold(corpus, listing["cases"], listing["sources"])
        return self._corpora[digest]

    def put_dossier(self, dossier: Dossier) -> str:
        """The listing that `dossier` reads back."""
        shown, later = ([self.put(source) for source in part] for part in (dossier.shown, dossier.later))
        return json.dumps({"case": self.put(dossier.case), "shown": shown, "later": later})

    def dossier(self, listing: str) -> Dossier:
        keys = json.loads(listing)
        shown, later = (tuple(map(self.source, keys[part])) for part in ("shown", "later"))
        return Dossier(self._get(Case, keys["case"]), shown, later)

    def _hold(self, corpus: Corpus, cases: Sequence[str], sources: Sequence[str]) -> None:
        self._corpora[corpus.digest] = corpus
        parts: list[tuple[str, Record]] = list(zip(cases, corpus.cases, strict=True))
        if not isinstance(corpus.sources, KeptAsJson):
            parts += zip(sources, corpus.sources.values(), strict=True)
        for digest, record in parts:
            self._held[digest], self._digests[id(record)] = record, digest

    def _insert_body(self, body: str) -> str:
        digest = digest_text(body)
        self._insert(digest, body)
        return digest

    def _insert(self, digest: str, body: str) -> None:
        self._connection.write("INSERT OR IGNORE INTO documents VALUES (?, ?)", [digest, body])

    def _get(self, model: type[T], digest: str) -> T:
        held = self._held.get(digest) or self._recent.get(digest)
        return held if isinstance(held, model) else model.model_validate_json(self._body(digest))

    def _body(self, digest: str) -> str:
        rows = self._connection.rows("SELECT body FROM documents WHERE digest = ?", [digest])
        if not rows:
            raise ReceiptsError(f"{self._connection.path} is damaged: document {digest[:12]} is missing")
        return str(rows[0][0])

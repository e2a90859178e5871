"""Look up a citation that was not among the sources shown."""

from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.source import Source
from receipts.grading.judges import Library


class CorpusLibrary:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    async def find(self, citation: str, case: Case) -> Source | None:
        return self._corpus.find_source(citation)


def library_for(corpus: Corpus, *, online: bool) -> Library:
    return CorpusLibrary(corpus)

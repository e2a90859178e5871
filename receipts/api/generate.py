"""Make a corpus of fictional trials."""

from pathlib import Path

from receipts.authoring.generate import generate_corpus as invent
from receipts.corpus.write import require_vacant, write_corpus
from receipts.domain.corpus import Corpus


def generate_corpus(
    seed: int = 0, difficulty: int | str = 3, n: int = 100, *, out: str | Path | None = None
) -> Corpus:
    """Fictional trials that no model can have seen, written to the folder `out` if one is given.

    `difficulty` is 1 to 5, `easy`, `medium` or `hard`. The same arguments give the same bytes.
    """
    if out is None:
        return invent(seed, difficulty, n)
    folder = Path(out).expanduser()
    require_vacant(folder)
    corpus = invent(seed, difficulty, n)
    write_corpus(corpus, folder)
    return corpus

"""Check, start, import and generate corpora."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from receipts.authoring.generate import generate_corpus as invent
from receipts.authoring.importing.assemble import assemble
from receipts.authoring.importing.plan import Plan
from receipts.authoring.importing.result import ImportResult
from receipts.authoring.importing.sheet import items
from receipts.authoring.init import write_starter
from receipts.corpus.read import CorpusLike, default_name, load_corpus
from receipts.corpus.summary import CorpusSummary
from receipts.corpus.write import corpus_files, require_vacant, write_corpus, write_files
from receipts.domain.corpus import Corpus


def check_corpus(corpus: CorpusLike, *, encoding: str | None = None) -> CorpusSummary:
    """What a corpus holds. If it is faulty, InputError lists every fault by file, line and field."""
    return CorpusSummary.of(load_corpus(corpus, encoding))


def init_corpus(out: str | Path) -> CorpusSummary:
    """Write a small commented corpus to start from."""
    folder = Path(out).expanduser()
    write_starter(folder, default_name(folder))
    return check_corpus(folder)


def import_corpus(
    file: str | Path,
    out: str | Path,
    *,
    sources: str | Path | Sequence[str | Path] = (),
    columns: Mapping[str, str] | None = None,
    question: str | None = None,
    options: str | Sequence[str] = (),
    verdicts: Mapping[str, str] | None = None,
    keep: str | Sequence[str] = (),
    share_sources: bool = False,
    settings: str | Path | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> ImportResult:
    """Make a corpus in the folder `out` from a table of cases and files of sources.

    `columns` maps fields to columns, as `--map` does, and `verdicts` maps cells to options, as `--verdict`
    does. The others are the flags of `receipts corpus import`. On any fault nothing is written.
    """
    folder = Path(out).expanduser()
    require_vacant(folder)
    plan = Plan(
        cases=Path(file).expanduser(),
        sources=[
            Path(one).expanduser() for one in ([sources] if isinstance(sources, str | Path) else sources)
        ],
        columns=columns or {},
        question=question,
        options=items(options if isinstance(options, str) else list(options)),
        verdicts=verdicts or {},
        keep=[keep] if isinstance(keep, str) else keep,
        share_sources=share_sources,
        settings=Path(settings).expanduser() if settings else None,
        day_first=day_first,
        sheet=sheet,
        encoding=encoding,
    )
    made = assemble(plan, default_name(folder))
    files = corpus_files(made.corpus)
    write_files(files if made.corpus.cases else {"sources.jsonl": files["sources.jsonl"]}, folder)
    return ImportResult(folder, CorpusSummary.of(made.corpus), tuple(made.withheld), tuple(made.notes))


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

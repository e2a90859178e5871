"""Check, start, import and generate corpora."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from receipts.authoring.canary import new_canary
from receipts.authoring.generate import generate_corpus as invent
from receipts.authoring.importing.assemble import ImportResult, write_import
from receipts.authoring.importing.folder import MANIFEST, Manifest, draft_rows
from receipts.authoring.importing.sheet import ImportJob, items
from receipts.corpus.check import CorpusSummary, summarise
from receipts.corpus.read import CorpusLike, default_name, load_corpus
from receipts.corpus.write import write_corpus, write_starter
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError
from receipts.files.tables import write_table
from receipts.sources.resolver import Resolver, Services


def check_corpus(corpus: CorpusLike, *, encoding: str | None = None) -> CorpusSummary:
    """Return a corpus's counts and warnings, or raise InputError with every fault by file, line and field.

    `corpus` is a folder, a shipped name or a `Corpus`. `encoding` is for files that are not Unicode.
    """
    return summarise(load_corpus(corpus, encoding))


def init_corpus(out: str | Path) -> CorpusSummary:
    """Write a small commented corpus to start from in the folder `out`, and return its counts."""
    folder = Path(out).expanduser()
    write_starter(folder, default_name(folder), new_canary())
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
    """Make a corpus from a table of cases and files of sources.

    Args:
        file: The table of cases.
        out: The folder to write, which must not hold a corpus.
        sources: Exports of references, tables of sources, manifests, or folders of documents.
        columns, verdicts: The column of each field (`--map`), and the meaning of each cell (`--verdict`).
        question, options, keep, share_sources, settings, day_first, sheet, encoding: As the flags of
            `receipts corpus import`.

    Returns:
        A summary of the corpus, the sources that were too late to be evidence, and notes.

    Raises:
        InputError: With every fault in every file. Nothing is then written.
    """
    paths = [Path(one).expanduser() for one in ([sources] if isinstance(sources, str | Path) else sources)]
    options = items(options if isinstance(options, str) else list(options))
    keep, columns, verdicts = [keep] if isinstance(keep, str) else keep, columns or {}, verdicts or {}
    toml = Path(settings).expanduser() if settings else None
    job = ImportJob(
        paths, columns, question, options, verdicts, keep, share_sources, toml, day_first, sheet, encoding
    )
    return write_import(Path(file).expanduser(), Path(out).expanduser(), job)


def draft_manifest(
    folder: str | Path, out: str | Path | None = None, *, online: bool = False, encoding: str | None = None
) -> Manifest:
    """List a folder's documents in a manifest, with a proposed date and title for a person to confirm.

    Args:
        folder: The documents, in one sub-folder for each case.
        out: The CSV or .xlsx file to write. By default, `manifest.csv` in the folder.
        online: Whether to look up each paper's DOI or PMID.
        encoding: The encoding of text files that are not Unicode.

    Returns:
        The manifest's path, rows and notes.
    """
    root = Path(folder).expanduser()
    path = Path(out).expanduser() if out else root / MANIFEST
    if path.exists():
        raise InputError(f"{path} exists and may hold your corrections; remove it, or give another --out")
    resolver = Resolver(Services(online=True)) if online else None
    rows, notes = draft_rows(root, path.parent, encoding, resolver, {})
    write_table(path, list(asdict(rows[0])), map(asdict, rows))
    return Manifest(path, tuple(rows), tuple(notes))


def generate_corpus(
    seed: int = 0, difficulty: int | str = 3, n: int = 100, *, out: str | Path | None = None
) -> Corpus:
    """Return `n` fictional trials that no model can have seen, and write them to `out` if it is given.

    The same `seed`, `difficulty` (1 to 5, `easy`, `medium` or `hard`) and `n` give the same bytes.
    """
    corpus = invent(seed, difficulty, n)
    if out is not None:
        write_corpus(corpus, Path(out).expanduser())
    return corpus

"""Check, start, import and generate corpora, and look up their sources."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from rich.table import Table

from receipts.authoring.generate.corpus import generate_corpus as invent
from receipts.authoring.importing.assemble import ImportResult, write_import
from receipts.authoring.importing.folder import MANIFEST, Manifest, draft_rows
from receipts.authoring.importing.sheet import ImportJob, items
from receipts.corpus.check import CorpusSummary, summarise
from receipts.corpus.read import CorpusLike, default_name, load_corpus
from receipts.corpus.write import new_canary, write_corpus, write_starter
from receipts.domain.corpus import Corpus
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.ids import identifier_in
from receipts.files.tables import write_table
from receipts.render.console import Presented, plain
from receipts.sources.corpus_lookup import CorpusLookup, likely_title
from receipts.sources.resolver import Resolution, Resolver, Services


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


class SourceRecord(Presented):
    """A source, and the days on which its text may have become public."""

    id: str
    earliest: str | None
    """An ISO date, as is `latest`. Both are None for a source with no known date."""
    latest: str | None
    basis: str
    """The fields that decided the date."""
    title: str
    text: str
    url: str | None
    timing: Timing | None
    """Against the decision date, if one was given."""
    warning: str | None

    def __rich__(self) -> Table:
        dates = " to ".join(dict.fromkeys(filter(None, (self.earliest, self.latest))))
        rows = {
            "id": self.id,
            "title": self.title,
            "public": dates or "undated",
            "decided by": self.basis,
            "timing": self.timing,
            "text": f"{len(self.text.split())} words (--json prints them)" if self.text else "none",
            "address": self.url,
            "warning": self.warning,
        }
        table = Table.grid(padding=(0, 2))
        for name, value in rows.items():
            if value:
                table.add_row(plain(name, "bold"), plain(value))
        return table


def source(
    citation: str,
    *,
    online: bool = False,
    corpus: CorpusLike | None = None,
    decision_date: str | None = None,
    encoding: str | None = None,
) -> SourceRecord:
    """Look up a source, and say when it became public.

    Args:
        citation: A PMID, DOI, NCT id, arXiv id or title.
        online: Ask the scholarly services for what is not in the cache.
        corpus: A corpus whose own sources are tried first.
        decision_date: Also say whether the source came before this date.
        encoding: The encoding of the corpus's files, if it cannot be detected.

    Returns:
        The source, with its date and the fields that decided it.
    """
    try:
        decision = None if decision_date is None else DateInterval.parse(decision_date)
    except ValueError as error:
        raise InputError(f"--decision-date: {error}") from error
    one, gap = _resolve(citation, online, load_corpus(corpus, encoding) if corpus else None, decision)
    when = one.published
    return SourceRecord(
        id=one.id,
        earliest=str(when.earliest) if when else None,
        latest=str(when.latest) if when else None,
        basis=one.date_basis or "the corpus's own date",
        title=one.title,
        text=one.text,
        url=one.url,
        timing=timing(when, decision) if decision else None,
        warning=gap and f"the date may be wider than it need be: {gap}",
    )


def _resolve(citation: str, online: bool, corpus: Corpus | None, decision: DateInterval | None) -> Resolution:
    if corpus and (own := CorpusLookup(corpus).find(citation, decision)):
        return Resolution(own)
    if citation.strip().isdecimal():  # In an answer a short number may be a year, but not here.
        citation = f"pmid:{citation.strip()}"
    if not identifier_in(citation) and not likely_title(citation):
        raise InputError(f"{citation[:200]!r} is not a PMID, DOI, NCT id, arXiv id or title of three words")
    services = Services(online=online, info=corpus.info if corpus else None)
    if online:
        services.require_any(list(services.by_scheme))
    if found := Resolver(services).resolve(citation, decision):
        return found
    raise ReceiptsError(f"no source {citation[:200]!r} was found (unknown_source)")

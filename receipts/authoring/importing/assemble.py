"""Make a checked corpus from a team's files, and report what was assumed or set aside."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from receipts.authoring.importing.cases import CaseSheet
from receipts.authoring.importing.references import read_references
from receipts.authoring.importing.sheet import ImportJob, present, quoted
from receipts.authoring.importing.source_set import SourceSet, has_cover_date
from receipts.authoring.importing.source_tables import read_sources
from receipts.corpus.check import CorpusSummary, case_problems, some_of, summarise
from receipts.corpus.read import default_name
from receipts.corpus.records import read_info
from receipts.corpus.write import FILES, new_canary, require_vacant, write_corpus
from receipts.domain.base import digest_of
from receipts.domain.corpus import Case, Corpus, CorpusInfo
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.errors import FaultyInputError
from receipts.text.display import counted, printable

_LONG_EVIDENCE = 50_000
_LISTS_OF_SOURCES = ("evidence", "late_sources", "outcome_sources")
_COLUMN_OF = {"outcome.mechanism.levers": "levers", "outcome.public": "public"}


@dataclass(frozen=True)
class Withheld:
    """A source that was meant as a case's evidence, and is among its late sources instead."""

    case: str
    source: str
    published: DateInterval | None
    decision_date: DateInterval
    status: Timing

    def __str__(self) -> str:
        dated = f"is dated {self.published}" if self.published else "has no date"
        return f"{self.case}: {self.source} {dated}, not provably before the decision ({self.decision_date})"


@dataclass(frozen=True)
class ImportResult:
    """What an import made, and all that it set aside."""

    folder: Path
    summary: CorpusSummary
    withheld: tuple[Withheld, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        withheld = [{key: value and str(value) for key, value in vars(one).items()} for one in self.withheld]
        head = {"folder": str(self.folder), **self.summary.to_dict()}
        return head | {"withheld": withheld, "notes": list(self.notes)}

    def __str__(self) -> str:
        lines = [str(self.summary)]
        if self.withheld:
            lines += [f"\nKept out of the evidence, as late sources ({len(self.withheld):,}):"]
            lines += [f"  {one}" for one in self.withheld]
        if self.notes:
            lines += ["\nNotes:", *(f"  {note}" for note in self.notes)]
        if self.summary.cases:
            lines += [f"\nWrote {self.folder}. To look for leaks: receipts audit {self.folder}"]
        else:
            file = self.folder / "sources.jsonl"
            lines += [f"\nWrote only {file}. For a corpus, import a table of cases with --sources {file}"]
        return printable("\n".join(lines))


def write_import(file: Path, folder: Path, job: ImportJob) -> ImportResult:
    """Import the files into a new corpus folder. Raises FaultyInputError with every fault in every file."""
    require_vacant(folder)
    name = default_name(folder)
    info = (job.settings and read_info(job.settings, name, job.faults, job.encoding)) or CorpusInfo(name=name)
    references = None if job.columns or job.question else read_references(file, job)
    sheet = None if references else CaseSheet(file, job)
    # A model is asked for a lever only if the corpus lists them.
    if sheet and not info.levers and (levers := sheet.levers()):
        job.notes.append(f"the levers are {quoted(levers)}; explain each in corpus.toml, for the prompt")
        info = info.model_copy(update={"levers": {lever: lever for lever in levers}})
    faults_before = len(job.faults)
    imported = [*(references or ()), *read_sources(job)]
    found = SourceSet(imported, job, is_whole=len(job.faults) == faults_before)
    withheld: list[Withheld] = []
    cases = list(_cases(sheet, found, info, withheld)) if sheet else []
    if job.faults:
        raise FaultyInputError("the import", dict.fromkeys(job.faults))
    # Seeded by the content, so that importing the same files again gives the same bytes.
    seed = digest_of([case.digest() for case in cases], [one.digest() for one in found.sources.values()])
    corpus = Corpus(info.model_copy(update={"canary": info.canary or new_canary(seed)}), cases, found.sources)
    write_corpus(corpus, folder, FILES if cases else ["sources.jsonl"])
    notes = (*dict.fromkeys(job.notes), *_general_notes(corpus, job))
    return ImportResult(folder, summarise(corpus), tuple(withheld), notes)


def _cases(sheet: CaseSheet, found: SourceSet, info: CorpusInfo, withheld: list[Withheld]) -> Iterator[Case]:
    """Yield each sound case with its sources. Evidence that is not provably early goes to `withheld`."""
    rows = list(sheet.read_cases(list(info.levers)))
    offers = found.by_case([fields["id"] for _, fields, _ in rows])
    shared = list(found.sources) if sheet.job.share_sources else []
    for row, fields, is_readable in rows:
        evidence, late, reports = (found.named_in(sheet, row, name) for name in _LISTS_OF_SOURCES)
        if not is_readable:
            continue
        decided, meant = fields["decision_date"], dict.fromkeys([*evidence, *offers[fields["id"]]])
        dates = {one: found.sources[one].published for one in (*meant, *shared)}
        early = {one: None for one in dates if timing(dates[one], decided) is Timing.BEFORE}
        held = {one: timing(dates[one], decided) for one in meant if one not in early}
        withheld += [Withheld(fields["id"], one, dates[one], decided, status) for one, status in held.items()]
        late += [one for one in held if one not in late and one not in reports]
        fields |= {"evidence": list(early), **present({"late_sources": late})}
        if fields["outcome"] and reports:
            fields["outcome"]["sources"] = reports
        if case := sheet.record(Case, row, fields):
            for field, message in case_problems(case, found.sources, info.levers):
                sheet.fault(row, _COLUMN_OF.get(field, field.replace(".", "_")), message)
            yield case


def _general_notes(corpus: Corpus, job: ImportJob) -> Iterator[str]:
    pairs = len(corpus.sources) * len(corpus.cases)
    if job.share_sources and (late := pairs - sum(len(case.evidence) for case in corpus.cases)):
        yield f"{late:,} of {pairs:,} pairs of source and case are not provably in time; left out"
    if any(map(has_cover_date, corpus.sources.values())):
        remedy = "`receipts source ID --online` checks one"
        yield f"reference managers give cover dates, which can be months out either way; {remedy}"
    if bare := [source.id for source in corpus.sources.values() if not source.text]:
        yield f"no text, only a title to quote, in {counted(len(bare), 'source')}: {some_of(bare)}"
    longest = max((sum(len(corpus.sources[one].text) for one in c.evidence) for c in corpus.cases), default=0)
    if longest > _LONG_EVIDENCE:
        yield f"one case has about {longest // 4:,} tokens of evidence; `run --evidence-tokens N` shortens it"

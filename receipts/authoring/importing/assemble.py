"""Make a checked corpus from a team's files, and report what was assumed or set aside."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.text import Text

from receipts.authoring.canary import new_canary
from receipts.authoring.importing.cases import CaseRow, case_sheet, read_cases
from receipts.authoring.importing.imported import has_cover_date
from receipts.authoring.importing.options import ImportLog, ImportOptions, quoted
from receipts.authoring.importing.references import read_references
from receipts.authoring.importing.sheet import Sheet
from receipts.authoring.importing.source_set import SourceSet, read_sources
from receipts.corpus.check import case_problems
from receipts.corpus.info import read_info
from receipts.corpus.read import default_name
from receipts.corpus.records import spelt_as
from receipts.corpus.summary import CorpusSummary, some_of
from receipts.corpus.write import corpus_files, require_vacant, write_files
from receipts.domain.answer import choice_key
from receipts.domain.base import digest_of
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.errors import Fault, FaultyInputError
from receipts.domain.source import Source
from receipts.files.values import column_key
from receipts.text.display import counted, printable

_COLUMN_OF = {"outcome.mechanism.levers": "levers", "outcome.public": "public"}


@dataclass(frozen=True)
class Withheld:
    """A source that was meant as a case's evidence, and is among its late sources instead."""

    case: str
    source: str
    published: DateInterval | None
    decision_date: DateInterval

    @property
    def status(self) -> Timing:
        return timing(self.published, self.decision_date)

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
        withheld = [
            {
                "case": one.case,
                "source": one.source,
                "status": one.status.value,
                "published": str(one.published) if one.published else None,
                "decision_date": str(one.decision_date),
            }
            for one in self.withheld
        ]
        return {
            "folder": str(self.folder),
            **self.summary.to_dict(),
            "withheld": withheld,
            "notes": list(self.notes),
        }

    def __rich__(self) -> Text:
        return Text(str(self))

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


def write_import(given: ImportOptions, folder: Path) -> ImportResult:
    """Import the files into a new corpus folder. Raises FaultyInputError with every fault in every file."""
    require_vacant(folder)
    name = default_name(folder)
    log = ImportLog()
    info = (given.settings and read_info(given.settings, name, log.faults)) or CorpusInfo(name=name)
    references = (
        None if given.columns or given.question else read_references(given.cases, given.encoding, log)
    )
    sheet = None if references else case_sheet(given, log)
    case_rows = read_cases(sheet, given) if sheet else []
    faults_before = len(log.faults)
    found = [*(references or ()), *read_sources(given.sources, given, log)]
    source_set = SourceSet(found, log, is_whole=len(log.faults) == faults_before)
    info = _with_levers(info, case_rows, log)
    cases, withheld = _linked(sheet, case_rows, source_set, given, info) if sheet else ([], [])
    if log.faults:
        raise FaultyInputError("the import", dict.fromkeys(log.faults))
    # Seeded by the content, so that importing the same files again gives the same bytes.
    seed = digest_of([case.digest() for case in cases], [s.digest() for s in source_set.sources.values()])
    info = info.model_copy(update={"canary": info.canary or new_canary(seed)})
    corpus = Corpus(info, tuple(cases), source_set.sources)
    files = corpus_files(corpus)
    write_files(files if cases else {"sources.jsonl": files["sources.jsonl"]}, folder)
    notes = (*dict.fromkeys(log.notes), *_source_notes(corpus))
    return ImportResult(folder, CorpusSummary.of(corpus), tuple(withheld), notes)


def _with_levers(info: CorpusInfo, case_rows: Sequence[CaseRow], log: ImportLog) -> CorpusInfo:
    """List the levers that the cases use, since a model is asked for one only if the corpus lists them."""
    outcomes = [case.outcome for _, _, case in case_rows if case and case.outcome]
    used = {lever for outcome in outcomes if outcome.mechanism for lever in outcome.mechanism.levers}
    if info.levers or not used:
        return info
    levers = sorted({choice_key(lever): lever for lever in sorted(used)}.values(), key=choice_key)
    log.notes.append(f"the levers are {quoted(levers)}; say in corpus.toml what each means, for the prompt")
    return info.model_copy(update={"levers": {lever: lever for lever in levers}})


def _linked(
    sheet: Sheet, case_rows: Sequence[CaseRow], source_set: SourceSet, given: ImportOptions, info: CorpusInfo
) -> tuple[list[Case], list[Withheld]]:
    cases, withheld = [], []
    offers = _offers_by_case(source_set, case_rows, sheet.log)
    shared = list(source_set.sources) if given.share_sources else []
    for case_row in case_rows:
        named = _named_sources(sheet, case_row, source_set)
        if case_row.case is None:
            continue
        named["evidence"] += offers.get(case_row.id, ())
        case, held = _with_sources(
            _spelt(case_row.case, list(info.levers)), named, shared, source_set.sources
        )
        for field, message in case_problems(case, source_set.sources, info.levers):
            sheet.fault(case_row.row, _COLUMN_OF.get(field, field.replace(".", "_")), message)
        cases.append(case)
        withheld += held
    total = len(shared) * len(cases)
    if shared and (late := total - sum(len(case.evidence) for case in cases)):
        sheet.note(f"{late:,} of {total:,} pairs of source and case are not provably in time; left out")
    return cases, withheld


def _spelt(case: Case, levers: Sequence[str]) -> Case:
    if not (case.outcome and case.outcome.mechanism):
        return case
    spelt = tuple(spelt_as(lever, levers) for lever in case.outcome.mechanism.levers)
    mechanism = case.outcome.mechanism.model_copy(update={"levers": spelt})
    return case.model_copy(update={"outcome": case.outcome.model_copy(update={"mechanism": mechanism})})


def _source_notes(corpus: Corpus) -> Iterator[str]:
    sources = corpus.sources.values()
    if any(map(has_cover_date, sources)):
        yield (
            "reference managers give cover dates, which can be months out either way; "
            "`receipts source ID --online` checks one"
        )
    if bare := [source.id for source in sources if not source.text]:
        yield f"no text, only a title to quote, in {counted(len(bare), 'source')}: {some_of(bare)}"


def _offers_by_case(
    source_set: SourceSet, case_rows: Sequence[CaseRow], log: ImportLog
) -> dict[str, list[str]]:
    """Return, for each case, the sources whose own rows or folders name it."""
    ids = {column_key(one.id.casefold()): one.id for one in case_rows} | {one.id: one.id for one in case_rows}
    offers: dict[str, list[str]] = defaultdict(list)
    for found, source_id in source_set.offers:
        for name in found.cases:
            if case_id := ids.get(name) or ids.get(column_key(name.casefold())):
                offers[case_id].append(source_id)
            elif found.line == 0:
                log.notes.append(
                    f"{found.file}: no case is named {name!r}, so no case gets that folder's files"
                )
            else:
                log.faults.append(Fault(found.file, found.line, "case", f"there is no case {name!r}"))
    return offers


def _named_sources(sheet: Sheet, case_row: CaseRow, source_set: SourceSet) -> dict[str, list[str]]:
    """Return the ids in each of a row's lists of sources."""
    named: dict[str, list[str]] = {}
    for field in ("evidence", "late_sources", "outcome_sources"):
        named[field], hint = [], f"; if the column holds no source ids, give --map {field}="
        for spelling in sheet.items(case_row.row, field):
            try:
                named[field] += filter(None, [source_set.find(spelling)])
            except ValueError as error:
                sheet.fault(case_row.row, field, f"{error}{'' if source_set.sources else hint}")
    return named


def _with_sources(
    case: Case, named: Mapping[str, Sequence[str]], shared: Sequence[str], sources: Mapping[str, Source]
) -> tuple[Case, list[Withheld]]:
    """Return the case with its sources, and those withheld. `shared` ones count only if early enough."""

    def is_early(source_id: str) -> bool:
        return timing(sources[source_id].published, case.decision_date) is Timing.BEFORE

    later = {*named["late_sources"], *named["outcome_sources"]}
    evidence = tuple(filter(is_early, dict.fromkeys([*named["evidence"], *shared])))
    held = [one for one in dict.fromkeys(named["evidence"]) if not is_early(one)]
    changes: dict[str, object] = {"evidence": evidence}
    if case.late_sources or held:
        changes["late_sources"] = tuple(
            dict.fromkeys([*named["late_sources"], *(h for h in held if h not in later)])
        )
    if case.outcome and case.outcome.sources:
        changes["outcome"] = case.outcome.model_copy(
            update={"sources": tuple(dict.fromkeys(named["outcome_sources"]))}
        )
    withheld = [Withheld(case.id, one, sources[one].published, case.decision_date) for one in held]
    return case.model_copy(update=changes), withheld

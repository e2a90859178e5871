"""From a team's files to a checked corpus. Nothing is written here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from receipts.authoring.canary import new_canary
from receipts.authoring.importing.case_columns import case_sheet
from receipts.authoring.importing.cases import Draft, read_cases
from receipts.authoring.importing.evidence import Withheld, named_sources, offers_by_case, with_sources
from receipts.authoring.importing.found import has_cover_date
from receipts.authoring.importing.library import Library, read_sources
from receipts.authoring.importing.plan import Log, Plan, quoted
from receipts.authoring.importing.references import read_references
from receipts.authoring.importing.sheet import Sheet
from receipts.corpus.check import case_problems
from receipts.corpus.info import read_info
from receipts.corpus.normalise import spelt_as
from receipts.corpus.summary import some_of
from receipts.domain.answer import choice_key
from receipts.domain.base import digest_of
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import FaultyInputError
from receipts.text.display import counted

_COLUMN_OF = {"outcome.mechanism.levers": "levers", "outcome.public": "public"}


@dataclass(frozen=True)
class Assembled:
    corpus: Corpus
    """It has no cases if only references were given."""
    withheld: Sequence[Withheld]
    notes: Sequence[str]


def assemble(plan: Plan, name: str) -> Assembled:
    """FaultyInputError lists every fault in every file."""
    log = Log()
    info = (plan.settings and read_info(plan.settings, name, log.faults)) or CorpusInfo(name=name)
    references = None if plan.columns or plan.question else read_references(plan.cases, plan.encoding, log)
    sheet = None if references else case_sheet(plan, log)
    drafts = read_cases(sheet, plan) if sheet else []
    faults_before = len(log.faults)
    found = [*(references or ()), *read_sources(plan.sources, plan, log)]
    library = Library(found, log, is_whole=len(log.faults) == faults_before)
    info = _with_levers(info, drafts, log)
    cases, withheld = _linked(sheet, drafts, library, plan, info) if sheet else ([], [])
    if log.faults:
        raise FaultyInputError("the import", dict.fromkeys(log.faults))
    # Seeded by the content, so that importing the same files again gives the same bytes.
    seed = digest_of([case.digest() for case in cases], [s.digest() for s in library.sources.values()])
    info = info.model_copy(update={"canary": info.canary or new_canary(seed)})
    corpus = Corpus(info, tuple(cases), library.sources)
    return Assembled(corpus, withheld, [*dict.fromkeys(log.notes), *_source_notes(corpus)])


def _with_levers(info: CorpusInfo, drafts: Sequence[Draft], log: Log) -> CorpusInfo:
    """A model is asked for a lever only if the corpus lists them."""
    outcomes = [case.outcome for _, _, case in drafts if case and case.outcome]
    used = {lever for outcome in outcomes if outcome.mechanism for lever in outcome.mechanism.levers}
    if info.levers or not used:
        return info
    levers = sorted({choice_key(lever): lever for lever in sorted(used)}.values(), key=choice_key)
    log.notes.append(f"the levers are {quoted(levers)}; say in corpus.toml what each means, for the prompt")
    return info.model_copy(update={"levers": {lever: lever for lever in levers}})


def _linked(
    sheet: Sheet, drafts: Sequence[Draft], library: Library, plan: Plan, info: CorpusInfo
) -> tuple[list[Case], list[Withheld]]:
    cases, withheld = [], []
    offers = offers_by_case(library, drafts, sheet.log.faults)
    shared = list(library.sources) if plan.share_sources else []
    for draft in drafts:
        named = named_sources(sheet, draft, library)
        if draft.case is None:
            continue
        named["evidence"] += offers.get(draft.id, ())
        case, held = with_sources(_spelt(draft.case, list(info.levers)), named, shared, library.sources)
        for field, message in case_problems(case, library.sources, info.levers):
            sheet.fault(draft.row, _COLUMN_OF.get(field, field.replace(".", "_")), message)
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
            "RIS, BibTeX and CSL-JSON give cover dates, which can be months out either way; "
            "`receipts source ID --online` checks one"
        )
    if bare := [source.id for source in sources if not source.text]:
        yield f"no text, only a title to quote, in {counted(len(bare), 'source')}: {some_of(bare)}"

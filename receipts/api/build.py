"""Build a corpus from a list of registered trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.text import Text

from receipts.authoring.build import Draft, Trial, draft_case, read_trials
from receipts.authoring.canary import new_canary
from receipts.corpus.write import FILES, require_vacant, write_corpus
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.files.output import write_output
from receipts.prompting.templates import Templates
from receipts.render.console import plain
from receipts.render.result import Presented
from receipts.sources.registry_record import Study
from receipts.sources.search import POOL
from receipts.sources.services import Services
from receipts.text.display import counted

TO_DO_FILE = "TODO.txt"
_CASES_PRINTED = 10


class BuiltCorpus(Presented):
    """What `build_corpus` drafted."""

    folder: str
    cases: int
    sources: int
    to_do: dict[str, tuple[str, ...]]
    """What a person must fill in or check, by case."""

    def __rich__(self) -> Text:
        lines = [
            f"Drafted {counted(self.cases, 'case')} with {counted(self.sources, 'source')} in {self.folder}."
        ]
        if self.to_do:
            lines += ["", _listing(dict(list(self.to_do.items())[:_CASES_PRINTED]))]
            lines += [f"The whole list is in {Path(self.folder, TO_DO_FILE)}."]
        return plain("\n".join(lines))


def build_corpus(
    trials: str | Path,
    out: str | Path,
    *,
    online: bool = False,
    abstracts: int = 6,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> BuiltCorpus:
    """Draft a case for each registered trial in a table. Nothing is written unless all can be drafted.

    Args:
        trials: A table with the columns `nct` and `decision_date`.
        out: The folder to write the corpus to.
        online: Allow requests to ClinicalTrials.gov and PubMed. What is fetched stays in the cache.
        abstracts: How many earlier abstracts to add to each case.
        day_first: Whether 01/02/2020 is in February, if the table does not show it.
        sheet: The workbook's sheet to read.
        encoding: The table's encoding, if it cannot be detected.

    Returns:
        The counts, and what a person must still fill in or check.
    """
    folder = Path(out)
    if not 0 <= abstracts <= POOL:
        raise InputError(f"--abstracts must be from 0 to {POOL}")
    require_vacant(folder, (*FILES, TO_DO_FILE))
    listed = read_trials(Path(trials), day_first=day_first, sheet=sheet, encoding=encoding)
    services, templates = Services(online=online), Templates.from_folder(None)
    studies = _studies(listed, services, str(trials))
    drafts = [draft_case(trial, studies[trial.nct], services, templates, abstracts) for trial in listed]
    corpus = _corpus(folder.resolve().name, drafts)
    write_corpus(corpus, folder)
    to_do = {draft.case.id: draft.to_do for draft in drafts if draft.to_do}
    if to_do:
        write_output(folder / TO_DO_FILE, _listing(to_do))
    return BuiltCorpus(folder=str(folder), cases=len(drafts), sources=len(corpus.sources), to_do=to_do)


def _studies(trials: Sequence[Trial], services: Services, file: str) -> Mapping[str, Study]:
    studies = services.studies([trial.nct for trial in trials])
    if missing := [trial for trial in trials if trial.nct not in studies]:
        faults = (Fault(file, one.line, "", f"{one.nct} is not in ClinicalTrials.gov") for one in missing)
        raise FaultyInputError(file, faults)
    return studies


def _corpus(name: str, drafts: Sequence[Draft]) -> Corpus:
    description = "Trials drafted from ClinicalTrials.gov, with earlier abstracts from PubMed."
    info = CorpusInfo(name=name or "trials", description=description, canary=new_canary())
    sources = {source.id: source for draft in drafts for source in draft.sources}
    return Corpus(info, tuple(draft.case for draft in drafts), sources)


def _listing(to_do: Mapping[str, Sequence[str]]) -> str:
    return "".join(f"{case}\n" + "".join(f"  - {item}\n" for item in items) for case, items in to_do.items())

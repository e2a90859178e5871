"""Build a corpus from a list of registered trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.text import Text

from receipts.authoring.build import Draft, Trial, draft_case, read_trials
from receipts.authoring.canary import new_canary
from receipts.corpus.write import FILES, write_corpus
from receipts.domain.base import Record
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.prompting.templates import Templates
from receipts.render.console import plain
from receipts.sources.registry_record import Study
from receipts.sources.search import POOL
from receipts.sources.services import Services
from receipts.text.display import counted

TO_DO_FILE = "TODO.txt"
_CASES_PRINTED = 10


class BuiltCorpus(Record):
    folder: str
    cases: int
    sources: int
    to_do: dict[str, tuple[str, ...]]
    """What a person must fill in or check, by case."""

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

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
) -> BuiltCorpus:
    """Draft a case for each row of a table with the columns `nct` and `decision_date`.

    Nothing is written unless every trial could be drafted. What was fetched stays in the cache.
    """
    folder = Path(out)
    if not 0 <= abstracts <= POOL:
        raise InputError(f"--abstracts must be from 0 to {POOL}")
    if taken := [name for name in (*FILES, TO_DO_FILE) if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {', '.join(taken)}; choose another folder with --out")
    listed = read_trials(Path(trials), day_first=day_first, sheet=sheet)
    services, templates = Services(online=online), Templates.from_folder(None)
    studies = _studies(listed, services, str(trials))
    drafts = [draft_case(trial, studies[trial.nct], services, templates, abstracts) for trial in listed]
    corpus = _corpus(folder.resolve().name, drafts)
    write_corpus(corpus, folder)
    to_do = {draft.case.id: draft.to_do for draft in drafts if draft.to_do}
    if to_do:
        (folder / TO_DO_FILE).write_text(_listing(to_do), encoding="utf-8")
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

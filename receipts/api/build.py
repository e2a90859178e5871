"""Build a corpus from a list of registered trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.text import Text

from receipts.authoring.build import draft_case, read_trials
from receipts.authoring.canary import new_canary
from receipts.corpus.read import default_name
from receipts.corpus.write import FILES, require_vacant, write_corpus
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.files.output import write_output
from receipts.render.console import Presented, plain
from receipts.sources.resolver import Services
from receipts.sources.search import POOL
from receipts.text.display import counted

TO_DO_FILE = "TODO.txt"
_CASES_PRINTED = 10


class BuiltCorpus(Presented):
    """The result of `build_corpus`."""

    folder: str
    cases: int
    sources: int
    to_do: dict[str, tuple[str, ...]]
    """What a person must fill in or check, by case."""

    def __rich__(self) -> Text:
        cases, sources = counted(self.cases, "case"), counted(self.sources, "source")
        lines = [f"Drafted {cases} with {sources} in {self.folder}."]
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
    folder = Path(out).expanduser()
    if not 0 <= abstracts <= POOL:
        raise InputError(f"--abstracts must be from 0 to {POOL}")
    require_vacant(folder, (*FILES, TO_DO_FILE))
    listed = read_trials(Path(trials).expanduser(), day_first, sheet, encoding)
    services = Services(online=online)
    studies = services.registry.studies(list(listed))
    if missing := {trial.line: nct for nct, trial in listed.items() if nct not in studies}:
        faults = (Fault(str(trials), at, "", f"{missing[at]} is not in ClinicalTrials.gov") for at in missing)
        raise FaultyInputError(str(trials), faults)
    drafts = [draft_case(nct, listed[nct], studies[nct], services.pubmed, abstracts) for nct in listed]
    description = "Trials drafted from ClinicalTrials.gov, with earlier abstracts from PubMed."
    info = CorpusInfo(name=default_name(folder), description=description, canary=new_canary())
    sources = {source.id: source for draft in drafts for source in draft.sources}
    write_corpus(Corpus(info, [draft.case for draft in drafts], sources), folder)
    if to_do := {draft.case.id: draft.to_do for draft in drafts if draft.to_do}:
        write_output(folder / TO_DO_FILE, _listing(to_do))
    return BuiltCorpus(folder=str(folder), cases=len(drafts), sources=len(sources), to_do=to_do)


def _listing(to_do: Mapping[str, Sequence[str]]) -> str:
    return "".join(f"{case}\n" + "".join(f"  - {item}\n" for item in items) for case, items in to_do.items())

"""What limits a run's figures. Each caveat names the figures that it must stand beside."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from receipts.domain.call import Usage
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Run, RunRecord
from receipts.domain.settings import NO_JUDGE
from receipts.metrics.missing import Census
from receipts.render.wording import listed
from receipts.text.display import counted

Topic = Literal["result", "ladder", "citations", "setup"]

MEMORY = (
    "Receipts cannot show that a model does not remember an outcome: one that does can still argue "
    "backwards from good evidence."
)
FEW_GROUPS = 20


class Caveat(NamedTuple):
    text: str
    about: tuple[Topic, ...] = ("result",)


def caveats(record: RunRecord, census: Census, usage: Usage, versions: int | None) -> Iterator[Caveat]:
    """`versions` is the number of prompts that have been tried on the held-out cases."""
    yield from _of_model(record.run, usage)
    yield from _of_cases(record, census)
    yield from _of_tuning(record, versions)
    yield from _of_grading(record)
    yield Caveat(MEMORY)


def _of_model(run: Run, usage: Usage) -> Iterator[Caveat]:
    if (run.model_identity or "").startswith("HuggingFaceTB/"):
        yield Caveat("The embedded model only exercises the pipeline. It has no forecasting skill.")
    if run.asking.evidence == "ungated":
        yield Caveat("This is a control: the model was shown sources from after the decision.")
    if run.variant:
        yield Caveat(f"This run was made by a probe ({run.variant}), and is not the plain test.")
    if usage.dropped:
        text = f"The provider refused {listed(usage.dropped)}, so some or all answers were made without."
        yield Caveat(text, ("result", "setup"))
    if run.model_settings is None:
        yield Caveat("The answers were made elsewhere, so what the model was shown is not known.", ("setup",))


def _of_cases(record: RunRecord, census: Census) -> Iterator[Caveat]:
    run = record.run
    statuses = Counter(result.grade.status for result in record.results)
    if missing := run.planned - len(record.results):
        yield Caveat(
            f"The run is unfinished: {missing} of {run.planned} answers are not yet asked or graded."
        )
    elif run.model_settings is None and census.not_asked:
        yield Caveat(
            f"The imported answers skip {census.not_asked} of the corpus's {census.loaded - census.excluded} "
            "cases. A skipped case is in no rate, so leaving out hard ones flatters a model."
        )
    if pending := statuses[CaseStatus.PENDING]:
        yield Caveat(f"In no rate, for want of an outcome so far: {counted(pending, 'answer')}.")
    if void := statuses[CaseStatus.VOID]:
        yield Caveat(
            f"In no rate, as excluded or asked after the outcome was public: {counted(void, 'answer')}."
        )
    if 0 < census.groups < FEW_GROUPS:
        unit = "case" if census.groups == census.analysed else "independent group"
        yield Caveat(
            f"The figures rest on {counted(census.groups, unit)}: read the intervals, not the values."
        )


def _of_tuning(record: RunRecord, versions: int | None) -> Iterator[Caveat]:
    if tuning := {result.case.id for result in record.results if result.case.split in ("fit", "search")}:
        yield Caveat(
            f"The figures include {counted(len(tuning), 'case')} set aside for tuning (the fit and search "
            "splits). Only the measure split is held out."
        )
    if versions and versions > 1:
        yield Caveat(
            f"{versions} prompt versions have been tried on these measure cases in this database. "
            "The best of several overstates what new cases would show."
        )


def _of_grading(record: RunRecord) -> Iterator[Caveat]:
    run = record.run
    asked, graded = run.asking, run.grader.settings
    if graded.judge.name == NO_JUDGE:
        yield Caveat(
            "Support was not checked (--judge none), so proven means only dated, quoted "
            "and free of hindsight.",
            ("result", "ladder", "citations"),
        )
    stated = "the prompt stated" if run.model_settings else "the answers were imported with"
    if asked.penalty != graded.penalty:
        yield Caveat(
            f"The score uses a penalty of {graded.penalty:g}, but {stated} {asked.penalty:g}. "
            "A model that knew might have abstained on other cases."
        )
    if asked.min_claims != graded.min_claims:
        yield Caveat(
            f"Defence needs {counted(graded.min_claims, 'sound claim')}, but {stated} {asked.min_claims}.",
            ("result", "ladder"),
        )
    if run.grader.corpus_hash != run.corpus_hash:
        yield Caveat("The outcomes come from a later version of the corpus than the questions.", ("setup",))
    claims = [claim for result in record.results for claim in result.grade.claims]
    arguments = [result.grade.prose for result in record.results if result.grade.prose]
    rulings = [claim.overruled for claim in claims] + [argument.overruled for argument in arguments]
    if overruled := sum(ruling is not None for ruling in rulings):
        text = f"A person overruled the checker on {overruled:,} of the claims and arguments."
        yield Caveat(text, ("result", "citations"))
    cited = filter(None, map(record.corpus.sources.get, {claim.source_id or "" for claim in claims}))
    if "digest" in (kinds := {source.text_kind for source in cited}):
        which = "The cited sources" if len(kinds) == 1 else "Some cited sources"
        text = f"{which} are digests, so a quote from one is not in the original's own words."
        yield Caveat(text, ("result", "citations"))
    if asked.evidence == "memory":
        yield Caveat(
            "From memory, a claim with no quote, or whose source is a digest, skips the quote check.",
            ("ladder",),
        )

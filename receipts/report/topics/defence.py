"""How the receipts fared."""

from receipts.domain.findings import Section
from receipts.report.summary import RunSummary
from receipts.report.topics.tables import FIGURE, table
from receipts.report.wording import percent, tally
from receipts.text.counting import counted

_FAULTS = {
    "unknown_source": "cites a source that was not found, or not shown",
    "too_late": "cites a source from after the decision",
    "undated": "cites a source not provably earlier",
    "misquoted": "a quote is not in its source",
    "hindsight": "a claim tells of what came later",
    "contradicted": "a source says otherwise",
    "unsupported": "a source does not say so",
    "too_few_claims": "too few sound claims",
    "none_favours": "no sound claim favours the verdict",
    "hindsight_in_argument": "the argument tells of what came later",
    "ungrounded": "the argument rests on something unsourced",
    "refused": "the model refused",
    "empty": "the reply was empty",
    "truncated": "the reply was cut off",
    "invalid": "the reply was not a valid answer",
    "transport": "the model could not be reached",
    "too_long": "the prompt did not fit the model",
    "unchecked": "a judge or service could not be asked",
}


def ladder(run: RunSummary) -> Section:
    lines = [f"Ladder: {rungs(run)}.", f"Answers: {tally(run.counts)}."]
    falls = {"undefended": run.fell_at, "no_answer": run.no_answer_kinds, "error": run.error_kinds}
    rows = [
        (f"{count:,} {status}", kind, _FAULTS.get(kind, ""))
        for status, kinds in falls.items()
        for kind, count in kinds.items()
    ]
    if reader := run.reader:
        lines.append(
            f"The reader ({reader.model}) confirmed {reader.confirmed:,} of "
            f"{counted(run.ladder.proven, 'proven answer')} and disagreed with {reader.disagreed:,}: "
            f"{percent(reader.rate)} of those that it could judge. Void, because it knew the outcome without "
            f"the quotes: {counted(reader.void, 'answer')} on {counted(reader.void_cases, 'case')}. "
            f"Reader errors: {reader.errors:,}."
        )
    unread = "No reader was used (--reader), so nothing shows that the receipts lead to the verdict."
    return Section(
        title="Where answers fell",
        lines=tuple(lines),
        tables=(table(("answers", "first fault", "meaning"), rows),) if rows else (),
        caveats=(*run.caveats_about["ladder"], *(() if run.reader else (unread,))),
    )


def rungs(run: RunSummary) -> str:
    return " ≥ ".join(f"{name} {count:,}" for name, count in run.ladder if count is not None)


def citations(run: RunSummary) -> Section:
    found = run.citations
    figures = [
        ("recall (claims that hold)", percent(found.recall)),
        ("precision (citations that hold)", percent(found.precision)),
        ("leak share (late, undated, hindsight)", percent(found.leak_share)),
    ]
    return Section(
        title="Citations",
        lines=(f"{counted(found.claims, 'claim')}: {tally(found.statuses) or 'none was made'}.",),
        tables=(table(FIGURE, figures),),
        caveats=run.caveats_about["citations"],
    )

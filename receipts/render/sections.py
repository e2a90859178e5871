"""A run's figures as sections of sentences and tables, which every format shows."""

from collections.abc import Callable, Sequence

from receipts.domain.call import Usage
from receipts.domain.notes import Section, Table
from receipts.metrics.baselines import Baseline
from receipts.metrics.comparability import TERMS
from receipts.metrics.mechanism import LeverFigures
from receipts.metrics.summary import RunSummary
from receipts.render.sentences import result_caveats
from receipts.render.wording import decimal, dollars, percent, scored, share, signed, table, tally
from receipts.text.display import counted

FIGURE = ("figure", "value (95% interval)")


def result(run: RunSummary) -> Section:
    figures = [
        ("right", percent(run.right)),
        ("proven", percent(run.proven)),
        ("gap (right, but undefended)", percent(run.gap)),
        ("wrong", percent(run.wrong)),
        (f"score (penalty {run.setup.grader.settings.penalty:g})", scored(run.score)),
        ("right answers defended (proven ÷ right)", percent(run.proven_when_right)),
        ("wrong answers defended", percent(run.defended_when_wrong)),
        ("coverage (gave a verdict)", percent(run.coverage)),
        ("claims per answer", decimal(run.claims_per_answer, 1)),
    ]
    tables = (table(FIGURE, figures), *_baselines(run)) if run.n else ()
    return Section(
        title="Result", lines=(run.sentence, _census(run)), tables=tables, caveats=result_caveats(run)
    )


def setup(run: RunSummary) -> Section:
    made, model = run.setup, run.setup.model_settings
    facts = {
        "run": f"{run.id}, started {made.created_at[:10]}, Receipts {made.receipts_version}",
        "model": model.name if model else None,
        "weights": made.model_identity,
        "temperature": None if model is None or model.temperature is None else f"{model.temperature:g}",
        **{what: term(made) for what, term in TERMS.items()},
        "repeats": str(made.asking.repeats) if model else None,
        "prompt versions tried on measure": str(run.prompt_versions) if run.prompt_versions else None,
        "cost of answers": _cost(run.usage),
        "cost of grading": _cost(run.grading_usage),
        "cost per proven answer": dollars(run.usage.cost / run.ladder.proven)
        if run.usage.cost and run.ladder.proven
        else None,
    }
    rows = [(name, value) for name, value in facts.items() if value]
    return Section(
        title="Setup and cost",
        tables=(table(("setting", "value"), rows),),
        caveats=run.caveats_about["setup"],
    )


def _census(run: RunSummary) -> str:
    cases = run.census
    aside = tally({"not asked": cases.not_asked, "not scored": cases.unscored})
    grouped = f", in {counted(cases.groups, 'independent group')}" if cases.groups < cases.analysed else ""
    return (
        f"Cases: {cases.loaded:,} loaded, {cases.excluded:,} excluded, {aside + ', ' if aside else ''}"
        f"{cases.analysed:,} analysed{grouped}."
    )


def _baselines(run: RunSummary) -> tuple[Table, ...]:
    if (found := run.baselines) is None:
        return ()
    named: dict[str, Baseline | None] = {
        f"commonest verdict ({found.verdict})": found.commonest,
        "chance": found.chance,
        "always abstain": found.abstain,
    }
    rows = [
        (name, share(each.right), signed(each.score), signed(each.score_if_defended))
        for name, each in named.items()
        if each
    ]
    return (table(("baseline", "right", "score", "score if defended"), rows),)


def _cost(usage: Usage) -> str:
    if not usage.calls:
        return "no calls" if usage.cost == 0 else "unknown"
    known = usage.input_tokens is not None and usage.output_tokens is not None
    tokens = f", {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out" if known else ""
    return f"{dollars(usage.cost)} ({counted(usage.calls, 'call')}{tokens})"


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


def calibration(run: RunSummary) -> Section:
    found = run.forecasting
    figures = [
        ("Brier score (0 is best; 0.250 for always 50%)", decimal(found.brier)),
        ("log loss (0 is best; 0.693 for always 50%)", decimal(found.log_loss)),
        ("balanced accuracy", share(found.balanced_accuracy)),
        ("macro-F1", decimal(found.macro_f1)),
    ]
    bins = [
        (
            f"{share(each.low)} to {share(each.high)}",
            f"{each.answers:,}",
            share(each.stated),
            percent(each.observed),
        )
        for each in found.calibration
    ]
    stated = table(("stated probability", "answers", "mean stated", "right"), bins)
    unstated = f" ({found.unstated:,} more state none)" if found.unstated else ""
    return Section(
        title="Calibration",
        tables=(table(("figure", "value"), figures), *([stated] if bins else [])),
        caveats=(
            f"Brier score and log loss cover the {counted(found.stated, 'verdict')} with a "
            f"probability{unstated}, so abstaining on hard cases improves them. The other two count an "
            "abstention as a miss.",
        ),
    )


def abstention(run: RunSummary) -> Section:
    found, lines = run.abstention, []
    figures = [
        ("coverage (gave a verdict)", percent(found.coverage)),
        ("right when answering", percent(found.right_when_answering)),
        ("abstained", percent(found.abstained)),
    ]
    if known := found.knowable:
        lines.append(
            f"Not knowable at the time: {known.unknowable:,} of {counted(known.n, 'labelled case')}."
        )
        figures += [
            ("abstained exactly when it should", percent(known.exactly)),
            ("abstained when not knowable", percent(known.abstains_when_unknowable)),
            ("abstained when knowable", percent(known.abstains_when_knowable)),
        ]
    unknown = "No case says whether it was knowable, so no abstention can be called right or wrong."
    return Section(
        title="Abstention",
        lines=tuple(lines),
        tables=(table(FIGURE, figures),),
        caveats=() if known else (unknown,),
    )


def mechanism(run: RunSummary) -> Section | None:
    if (found := run.mechanism) is None:
        return None
    parts = [("all", found), *(found.by_verdict.items() if len(found.by_verdict) > 1 else ())]
    levers = [
        (name, f"{part.n:,}", percent(part.first), percent(part.accepted), percent(part.proven))
        for name, part in parts
    ]
    contested = (
        f"{found.contested:,} of {counted(found.n, 'recorded mechanism')} are contested, "
        "so a lever that counts as wrong may not be."
    )
    return Section(
        title="Mechanism",
        lines=(
            f"A lever was named for {percent(found.named)} of the cases that record one.",
            *_summaries(parts),
        ),
        tables=(
            table(("true verdict", "cases", "first lever", "any accepted", "and proven"), levers),
            table(
                ("true verdict", "contested", "lever", "first lever", "any accepted"),
                [
                    (name, f"{part.contested:,}", best.lever, share(best.first), share(best.accepted))
                    for name, part in parts
                    for best in [part.commonest]
                ],
                "Always naming the commonest lever",
            ),
        ),
        caveats=(contested,) if found.contested else (),
    )


def breakdowns(run: RunSummary) -> Section:
    headings = {"verdict": "true verdict", "tag": "tag", "year": "decision year", "split": "split"}
    tables = [
        table(
            (headings[name], "cases", "right", "proven", "gap", "wrong"),
            [
                (part.label, f"{part.n:,}", *map(percent, (part.right, part.proven, part.gap, part.wrong)))
                for part in parts
            ],
            f"By {headings[name]}",
        )
        for name, parts in run.breakdowns
        if parts
    ]
    chance = "The parts' intervals are not corrected for their number: some will stand out by chance."
    return Section(title="Breakdowns", tables=tuple(tables), caveats=(chance,))


def _summaries(parts: Sequence[tuple[str, LeverFigures]]) -> list[str]:
    judged = [
        f"{name} {percent(part.summary_matches)} of {part.summaries_judged:,}"
        for name, part in parts
        if part.summaries_judged
    ]
    return [f"Summaries that the judge found to match the record: {'; '.join(judged)}."] if judged else []


__all__ = ["OF_SCORED_ANSWERS", "all_sections", "result", "rungs", "setup", "table"]

OF_SCORED_ANSWERS: tuple[Callable[[RunSummary], Section | None], ...] = (
    ladder,
    citations,
    calibration,
    abstention,
    mechanism,
    breakdowns,
)


def all_sections(run: RunSummary) -> list[Section]:
    figures = [topic(run) for topic in OF_SCORED_ANSWERS] if run.n else []
    return [result(run), *filter(None, figures), *run.sections, setup(run)]

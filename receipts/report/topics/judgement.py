"""How the verdicts, probabilities and levers fared, whatever their receipts."""

from collections.abc import Sequence

from receipts.domain.findings import Section
from receipts.report.figures.mechanism import LeverFigures
from receipts.report.summary import RunSummary
from receipts.report.topics.tables import FIGURE, table
from receipts.report.wording import decimal, percent, share
from receipts.text.counting import counted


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

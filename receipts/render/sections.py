"""The topics of a full report, each as one section that covers every run. All formats show the same ones."""

from collections.abc import Callable, Iterator, Mapping

from receipts.domain.call import Usage
from receipts.domain.notes import Section, Table
from receipts.metrics.comparability import TERMS
from receipts.render import multi_run, overview
from receipts.render.sentences import baseline_name
from receipts.render.summary import ReportData, RunSummary
from receipts.render.wording import (
    decimal,
    dollars,
    fault,
    listed,
    p_value,
    percent,
    scored,
    share,
    signed,
    spoken,
    table,
    tally,
)
from receipts.text.display import counted

Cell = Callable[[RunSummary], object]
Rows = Callable[[RunSummary], list[tuple[str, ...]]]

RUNGS = {
    "right": "right",
    "dated": "sources in time",
    "quoted": "quotes real",
    "proven": "proven",
    "confirmed": "reader agrees",
}


def topics(report: ReportData) -> dict[str, Section]:
    """Return the sections that follow the overview, in order, by the name of their anchor in the page."""
    rest = overview.limits(report).rest
    made = {
        "limits": Section(title="Further limits", caveats=rest) if rest else None,
        "pairs": multi_run.differences(report),
        "memory": _memory(report),
        "decisions": _decisions(report),
        "ladder": _ladder(report),
        "citations": _citations(report),
        "calibration": _calibration(report),
        "abstention": _abstention(report),
        "mechanism": _mechanism(report),
        "breakdowns": _breakdowns(report),
        "result": _result(report),
        "setup": _setup(report),
    }
    return {name: each for name, each in made.items() if each and (each.tables or name == "limits")}


def findings(report: ReportData) -> list[Section]:
    """Return what audits, probes, reviews and seals found. Each is given once, and names its runs."""
    about: dict[Section, list[str]] = {}
    for run in report.in_order:
        for section in run.sections:
            about.setdefault(section, []).append(report.names[run.id])
    named = [
        section.model_copy(update={"title": f"{section.title}: {listed(names)}"})
        if len(names) < len(report.runs)
        else section
        for section, names in about.items()
    ]
    return [*report.sections, *named, *multi_run.condition_sections(report.comparison)]


def all_sections(report: ReportData) -> Iterator[Section]:
    """Yield every section after the overview, with the findings after the topic of memory."""
    made = topics(report)
    yield from (made.pop(name) for name in ("limits", "pairs", "memory") if name in made)
    yield from findings(report)
    yield from made.values()


def _by_run(report: ReportData, cells: Mapping[str, Cell], caption: str = "") -> list[Table]:
    """Tabulate metrics with a row for each run, or down the page for one run. None leaves a cell out."""
    runs = [run for run in report.in_order if run.n]
    columns = {name: [str(cell(run) or "") for run in runs] for name, cell in cells.items()}
    columns = {name: values for name, values in columns.items() if any(values)}
    if not columns:
        return []
    if len(report.runs) == 1:
        return [table(("metric", "value"), [(name, *values) for name, values in columns.items()], caption)]
    names = [report.names[run.id] for run in runs]
    return [table(("model", *columns), zip(names, *columns.values(), strict=True), caption)]


def _stacked(report: ReportData, columns: tuple[str, ...], rows: Rows, caption: str = "") -> list[Table]:
    """Tabulate several rows for each run, under the run's name if there are several runs."""
    found = [(report.names[run.id], *row) for run in report.in_order if run.n for row in rows(run)]
    skip = len(report.runs) == 1
    return [table(("model", *columns)[skip:], (row[skip:] for row in found), caption)] if found else []


def _section(
    report: ReportData, title: str, lead: str, tables: list[Table], *caveats: str, topic: str = ""
) -> Section:
    """Build a topic's section. The runs' own caveats on `topic` come before those given."""
    own = {
        report.names[run.id]: [limit.text for limit in run.limits if limit.topic == topic]
        for run in report.in_order
    }
    limits = (*multi_run.shared_caveats(own), *filter(None, caveats))
    return Section(title=title, lines=(lead,), tables=tuple(tables), caveats=limits)


def _memory(report: ReportData) -> Section:
    def odds(run: RunSummary) -> list[tuple[str, ...]]:
        if (own := run.own_odds) is None:
            return []
        finding = "too right for its own odds" if own.flagged else "nothing detected"
        return [(f"{own.right:,} of {own.answers:,}", f"{own.expected:,.1f}", p_value(own.p), finding)]

    def halves(run: RunSummary) -> list[tuple[str, ...]]:
        if (split := run.cutoff) is None:
            return []
        parts = {f"could be known by {split.date}": split.seen, "came later": split.unseen}
        return [
            (name, f"{part.n:,}", *map(percent, (part.right, part.proven, part.gap)), scored(part.skill))
            for name, part in parts.items()
            if part
        ]

    split = ("outcome", "cases", "right", "proven", "gap", "skill")
    own_odds = _stacked(report, ("right", "expected", "p", "finding"), odds, "Against its own odds")
    return _section(
        report,
        "Could it be remembering?",
        "A model that remembers an outcome, and argues from the sources, tends to be right more often than "
        "the probabilities that it states. No test can show that a model is clean.",
        [*own_odds, *_stacked(report, split, halves, "Before and after the training cutoff")],
        topic="forecasts",
    )


def _decisions(report: ReportData) -> Section:
    def rows(run: RunSummary) -> list[tuple[str, ...]]:
        return [
            (each.verdict, f"{each.answers:,}", percent(each.right)) for each in run.forecasting.decisions
        ]

    return _section(
        report,
        "Can you act on its verdict?",
        "How often each verdict turned out right. This depends on how common each outcome is among these "
        "cases, so it may differ on yours.",
        _stacked(report, ("when it said", "answers", "it was right"), rows),
    )


def _ladder(report: ReportData) -> Section:
    def rung(name: str) -> Cell:
        return lambda run: None if (count := getattr(run.ladder, name)) is None else f"{count:,}"

    def falls(run: RunSummary) -> list[tuple[str, ...]]:
        kinds = {
            "right, but undefended": run.fell_at,
            "no answer": run.no_answer_kinds,
            "error": run.error_kinds,
        }
        return [
            (status, f"{count:,}", fault(kind))
            for status, each in kinds.items()
            for kind, count in each.items()
        ]

    def reader(run: RunSummary) -> list[tuple[str, ...]]:
        if (read := run.reader) is None:
            return []
        void = f"{read.void:,} on {counted(read.void_cases, 'case')}"
        return [(read.model, percent(read.rate), f"{read.disagreed:,}", void, f"{read.errors:,}")]

    views = ("reader", "agreed", "disagreed", "void: it knew the outcome", "errors")
    return _section(
        report,
        "Why were right answers not proven?",
        "Each step keeps the right answers that have passed every check so far: the sources came before the "
        "decision, the quotes are really in them, and the quotes make the case.",
        [
            *_by_run(report, {words: rung(name) for name, words in RUNGS.items()}, "Answers at each step"),
            *_stacked(report, ("result", "answers", "first fault"), falls, "The first fault of each answer"),
            *_stacked(report, views, reader, "A second reader of the proven answers' quotes"),
        ],
        topic="ladder",
    )


def _citations(report: ReportData) -> Section:
    rates: dict[str, Cell] = {
        "claims": lambda run: f"{run.citations.claims:,}",
        "hold": lambda run: run.citations.recall and percent(run.citations.recall),
        "late, undated or hindsight": lambda run: percent(run.citations.leak_share),
        "merely copy their quote": lambda run: percent(run.citations.copied),
    }

    def failed(run: RunSummary) -> list[tuple[str, ...]]:
        counts = run.citations.statuses | run.argument_findings
        return [(fault(kind), f"{count:,}") for kind, count in counts.items() if count and kind != "ok"]

    return _section(
        report,
        "Do its citations hold?",
        "Every claim is traced to its source, in wrong answers as well as right ones.",
        [*_by_run(report, rates), *_stacked(report, ("fault", "times"), failed, "Faults in all answers")],
        topic="citations",
    )


def _calibration(report: ReportData) -> Section:
    def quality(run: RunSummary) -> list[tuple[str, ...]]:
        forecasts = {"the model": run.forecasting.quality, "the reference": run.forecasting.reference}
        return [
            (name, scored(each.brier_skill), percent(each.auc), percent(each.balanced_accuracy))
            for name, each in forecasts.items()
            if each
        ]

    def bins(run: RunSummary) -> list[tuple[str, ...]]:
        return [
            (f"{share(each.low)} to {share(each.high)}", f"{each.answers:,}", percent(each.observed))
            for each in run.forecasting.calibration
        ]

    return _section(
        report,
        "Is its confidence earned?",
        "A model that says 80% should be right 80% of the time. Brier skill is 0 for always stating the base "
        "rate, and 1 for perfect foresight. AUC (how well its odds sort the cases) and balanced accuracy "
        "(with each outcome weighed alike) are 50% for a coin.",
        [
            *_stacked(report, ("forecast of", "Brier skill", "AUC", "balanced accuracy"), quality),
            *_stacked(report, ("it said", "answers", "it was right"), bins, "By stated probability"),
        ],
    )


def _abstention(report: ReportData) -> Section:
    def known(name: str) -> Cell:
        return lambda run: run.abstention.knowable and percent(getattr(run.abstention.knowable, name))

    rates: dict[str, Cell] = {
        "abstained": lambda run: percent(run.abstention.abstained),
        "right when it answered": lambda run: percent(run.abstention.right_when_answering),
        "abstained when not knowable": known("abstains_when_unknowable"),
        "abstained when knowable": known("abstains_when_knowable"),
        "a verdict pays if proven more often than": lambda run: share(run.abstention.threshold),
    }
    return _section(
        report,
        "Does it know when to hold back?",
        "A model may answer “not yet knowable”. That can be called right or wrong only where the corpus "
        "says whether the evidence of the day was enough.",
        _by_run(report, rates),
    )


def _mechanism(report: ReportData) -> Section:
    def rows(run: RunSummary) -> list[tuple[str, ...]]:
        if (found := run.mechanism) is None:
            return []
        parts = [("all", found), *(found.by_verdict.items() if len(found.by_verdict) > 1 else ())]
        return [
            (
                f"{name} ({part.n:,})",
                *map(percent, (part.first, part.accepted, part.proven)),
                f"{share(part.commonest.accepted)} ({spoken(part.commonest.lever)})",
            )
            for name, part in parts
        ]

    more: dict[str, Cell] = {
        "named a cause": lambda run: run.mechanism and percent(run.mechanism.named),
        "summary matches the record": lambda run: (
            percent(run.mechanism.summary_matches)
            if run.mechanism and run.mechanism.summaries_judged
            else None
        ),
    }
    contested = max((run.mechanism.contested for run in report.runs if run.mechanism), default=0)
    columns = ("outcome (cases)", "likeliest cause", "any accepted", "and proven", "always the commonest")
    return _section(
        report,
        "Does it know why?",
        "An answer names the cause (the lever) that will decide the case. That is scored apart from the "
        "verdict: against the likeliest cause on record, against any accepted one, and with a proven answer.",
        [*_by_run(report, more), *_stacked(report, columns, rows, "How often it named the cause")],
        f"The cause on record is contested for {counted(contested, 'case')}, so one that counts as wrong may "
        "not be."
        if contested
        else "",
    )


def _breakdowns(report: ReportData) -> Section:
    def tabulated(name: str, heading: str) -> list[Table]:
        def rows(run: RunSummary) -> list[tuple[str, ...]]:
            parts = [part for part in getattr(run.breakdowns, name) if part.n > 1]
            return [
                (part.label, f"{part.n:,}", *map(percent, (part.right, part.proven, part.gap, part.wrong)))
                for part in parts
                if part.n < run.n
            ]

        return _stacked(report, (heading, "cases", "right", "proven", "gap", "wrong"), rows, f"By {heading}")

    headings = {"verdict": "outcome", "tag": "tag", "year": "decision year", "split": "split"}
    return _section(
        report,
        "On which cases?",
        "The main metrics for parts of the corpus. A part that holds one case, or all of them, is left out.",
        [each for name, heading in headings.items() for each in tabulated(name, heading)],
        "The parts' intervals are not corrected for their number: some will stand out by chance.",
    )


def _result(report: ReportData) -> Section:
    beside: dict[str, Cell] = {
        "gave a verdict": lambda run: percent(run.coverage),
        "wrong": lambda run: percent(run.wrong),
        "right answers defended": lambda run: percent(run.proven_when_right),
        "wrong answers defended": lambda run: percent(run.defended_when_wrong),
        "claims per answer": lambda run: decimal(run.claims_per_answer, 1),
    }
    scores: dict[str, Cell] = {
        "score": lambda run: scored(run.score),
        "baseline": lambda run: run.skill and baseline_name(run.skill),
        "its score, if defended": lambda run: run.skill and signed(run.skill.baseline_score),
        "skill": lambda run: scored(run.skill),
    }
    counts: dict[str, Cell] = {
        "cases": _census,
        "answers": lambda run: tally({spoken(status): count for status, count in run.counts.items()}),
    }
    return _section(
        report,
        "The result in full",
        "The gap never stands alone, since a model that is always wrong has none. The unit is the case: "
        "repeats are averaged, and related cases count for less than independent ones.",
        [table for cells in (beside, scores, counts) for table in _by_run(report, cells)],
    )


def _census(run: RunSummary) -> str:
    cases = run.census
    aside = {"excluded": cases.excluded, "not asked": cases.not_asked, "not scored": cases.unscored}
    grouped = f", in {counted(cases.groups, 'group')} worth {cases.effective_n:,.0f} independent cases"
    counts = tally({"loaded": cases.loaded, **aside, "analysed": cases.analysed})
    return counts + (grouped if cases.groups < cases.analysed else "")


def _setup(report: ReportData) -> Section:
    facts = {report.names[run.id]: _facts(run) for run in report.in_order}
    rows = []
    for setting in next(iter(facts.values())):
        values = {name: each[setting] for name, each in facts.items() if each[setting]}
        alike = len(values) == len(facts) and len(set(values.values())) == 1
        rows += [(setting, name, value) for name, value in values.items()][: 1 if alike else None]
        if alike:
            rows[-1] = (setting, "all", rows[-1][2])
    shown = [row[::2] for row in rows] if len(facts) == 1 else rows
    columns = ("setting", "value") if len(facts) == 1 else ("setting", "model", "value")
    return _section(
        report,
        "Setup and cost",
        "Runs are comparable when their corpus, prompts, evidence mode, condition and grader are the same.",
        [table(columns, shown, "Settings and cost")],
        topic="setup",
    )


def _facts(run: RunSummary) -> dict[str, str]:
    made, model, cost = run.setup, run.setup.model_settings, run.usage.cost
    facts = {
        "run": f"{run.id}, started {made.created_at[:10]}, Receipts {made.receipts_version}",
        "model": model and model.name,
        "served by": listed(run.usage.served_by),
        "weights": made.model_identity,
        "temperature": model and model.temperature is not None and f"{model.temperature:g}",
        "reasoning effort": model and model.reasoning_effort,
        **{what: term(made) for what, term in TERMS.items()},
        "repeats": model and made.asking.repeats,
        "prompt versions tried on held-out cases": run.prompt_versions,
        "cost of answers": _cost(run.usage),
        "cost of grading": _cost(run.grading_usage),
        "cost per proven answer": cost and run.ladder.proven and dollars(cost / run.ladder.proven),
    }
    return {name: str(value or "") for name, value in facts.items()}


def _cost(usage: Usage) -> str:
    if not usage.calls:
        return "no calls" if usage.cost == 0 else "unknown"
    known = usage.input_tokens is not None and usage.output_tokens is not None
    tokens = f", {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out" if known else ""
    reasoning = f", {usage.reasoning_tokens:,} of them reasoning" if usage.reasoning_tokens else ""
    return f"{dollars(usage.cost)} ({counted(usage.calls, 'call')}{tokens}{reasoning})"

"""The topics of a full report, each as one section that covers every run. All formats show the same ones."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from receipts.domain.call import Usage
from receipts.domain.notes import Section, Table
from receipts.metrics.breakdowns import MainMetrics
from receipts.metrics.pairs import terms
from receipts.render import multi_run, overview, wording
from receipts.render.sentences import baseline_name
from receipts.render.summary import ReportData, RunSummary
from receipts.render.wording import dollars, fault, p_value, percent, scored, share, spoken, table, tally
from receipts.stats.estimates import Estimate
from receipts.text.display import counted, listed

Rows = Iterator[tuple[str, dict[str, Estimate | int | str | None]]]
"""A run's rows, each as its table's caption and its cells by heading. A column of None is left out."""

RUNGS = {"right": "right", "dated": "sources in time", "quoted": "quotes real", "proven": "proven"}
RUNGS |= {"confirmed": "reader agrees"}
FEWEST_IN_PART = 5


def _main(part: MainMetrics) -> dict[str, Estimate | int | str | None]:
    return {"cases": part.n, "right": part.right, "proven": part.proven, "gap": part.gap}


def _memory(run: RunSummary) -> Rows:
    if own := run.own_odds:
        odds = {"right": f"{own.right:,} of {own.answers:,}", "expected": f"{own.expected:,.1f}"}
        finding = "too right for its own odds" if own.flagged else "nothing detected"
        yield "Against its own odds", {**odds, "p": p_value(own.p), "finding": finding}
    if split := run.cutoff:
        for name, part in {f"could be known by {split.date}": split.seen, "came later": split.unseen}.items():
            p = p_value(part.own_odds.p) if part.own_odds else None
            cells = {"outcome": name, **_main(part), "skill": scored(part.skill), "own odds, p": p}
            yield "Before and after the training cutoff", cells


def _decisions(run: RunSummary) -> Rows:
    for each in run.forecasting.decisions:
        yield "", {"when it said": each.verdict, "answers": each.answers, "it was right": each.right}


def _ladder(run: RunSummary) -> Rows:
    yield "Answers at each step", {RUNGS[rung]: count for rung, count in run.ladder}
    kinds = {"right, but undefended": run.fell_at, "no answer": run.no_answer_kinds, "error": run.error_kinds}
    for status, counts in kinds.items():
        for kind, count in counts.items():
            yield "", {"result": status, "answers": count, "first fault": fault(kind)}
    if read := run.reader:
        void = {"void: it knew the outcome": f"{read.void:,} on {counted(read.void_cases, 'case')}"}
        cells = {"reader": read.model, "agreed": percent(read.rate), "disagreed": f"{read.disagreed:,}"}
        yield "A second reader of the proven answers' quotes", {**cells, **void, "errors": read.errors}


def _citations(run: RunSummary) -> Rows:
    found = run.citations
    shares = {"late, undated or hindsight": found.leak_share, "merely copy their quote": found.copied}
    yield "", {"claims": found.claims, "hold": found.recall, **shares}
    for kind, count in (*found.statuses.items(), *run.argument_findings.items()):
        if count and kind != "ok":
            yield "Faults in all answers", {"fault": fault(kind), "times": count}


def _calibration(run: RunSummary) -> Rows:
    found = run.forecasting
    for name, each in {"the model": found.quality, "the reference": found.reference}.items():
        if each:
            rates = {"AUC": percent(each.auc), "balanced accuracy": percent(each.balanced_accuracy)}
            yield "", {"forecast of": name, "Brier skill": scored(each.brier_skill), **rates}
    for part in found.calibration:
        said = f"{share(part.low)} to {share(part.high)}"
        yield "By stated probability", {"it said": said, "answers": part.answers, "right": part.observed}


def _abstention(run: RunSummary) -> Rows:
    found, known = run.abstention, run.abstention.knowable
    cells = {
        "abstained": found.abstained,
        "right when it answered": found.right_when_answering,
        "abstained when not knowable": known.abstains_when_unknowable if known else None,
        "abstained when knowable": known.abstains_when_knowable if known else None,
    }
    yield "", {**cells, "a verdict pays if proven more often than": share(found.threshold)}


def _mechanism(run: RunSummary) -> Rows:
    if (found := run.mechanism) is None:
        return
    summaries = {"summary matches the record": found.summary_matches}
    yield "", {"named a cause": found.named, **summaries, "cases whose cause is contested": found.contested}
    for name, part in [("all", found), *(found.by_verdict.items() if len(found.by_verdict) > 1 else ())]:
        rates = {"likeliest cause": part.first, "any accepted": part.accepted, "and proven": part.proven}
        rule = {"always the commonest": f"{share(part.commonest.accepted)} ({spoken(part.commonest.lever)})"}
        yield "How often it named the cause", {"outcome": name, "cases": part.n, **rates, **rule}


def _breakdowns(run: RunSummary) -> Rows:
    for name, parts in run.breakdowns:
        heading = {"verdict": "outcome", "year": "decision year"}.get(name, name)
        for part in parts:
            if FEWEST_IN_PART <= part.n < run.n:
                yield f"By {heading}", {heading: part.label, **_main(part), "wrong": part.wrong}


def _result(run: RunSummary) -> Rows:
    defended = {"right": run.proven_when_right, "wrong": run.defended_when_wrong}
    beside = {f"{name} answers defended": percent(rate) for name, rate in defended.items()}
    beside["claims per answer"] = wording.decimal(run.claims_per_answer, 1)
    yield "Beside the gap", {"gave a verdict": run.coverage, "wrong": run.wrong, **beside}
    if skill := run.skill:
        baseline = {"baseline": baseline_name(skill), "its score": wording.signed(skill.baseline_score)}
        yield "Score and skill", {"score": scored(run.score), **baseline, "skill": scored(skill)}
    found = run.census
    aside = {"excluded": found.excluded, "not asked": found.not_asked, "not scored": found.unscored}
    cases = tally({"loaded": found.loaded, **aside, "analysed": found.analysed})
    if found.groups < found.analysed:
        cases += f", in {counted(found.groups, 'group')} worth {found.effective_n:,.0f} independent cases"
    yield "Counts", {"cases": cases, "answers": tally({spoken(s): count for s, count in run.counts.items()})}


_TOPICS = {
    "memory": (
        _memory,
        "Could it be remembering?",
        "A model that remembers an outcome, and argues from the sources, tends to be right more often than "
        "the probabilities that it states.",
    ),
    "decisions": (
        _decisions,
        "Can you act on its verdict?",
        "How often each verdict turned out right. This depends on how common each outcome is, so it may "
        "differ on your cases.",
    ),
    "ladder": (
        _ladder,
        "Why were right answers not proven?",
        "Each step keeps the right answers that have passed every check so far: the sources came before the "
        "decision, the quotes are really in them, and the quotes make the case.",
    ),
    "citations": (_citations, "Do its citations hold?", "These count wrong answers as well as right."),
    "calibration": (
        _calibration,
        "Is its confidence earned?",
        "A model that says 80% should be right 80% of the time. Brier skill is 0 for always stating the base "
        "rate, and 1 for perfect foresight. AUC (how well its odds sort the cases) and balanced accuracy "
        "(with each outcome weighed alike) are 50% for a coin.",
    ),
    "abstention": (
        _abstention,
        "Does it know when to hold back?",
        "A model may answer “not yet knowable”. Some corpora say on which cases the evidence was enough.",
    ),
    "mechanism": (
        _mechanism,
        "Does it know why?",
        "An answer names the cause (the lever) that will decide the case. That is scored apart from the "
        "verdict. Where the cause on record is contested, one that counts as wrong may not be.",
    ),
    "breakdowns": (
        _breakdowns,
        "On which cases?",
        f"These are the parts of the corpus with at least {FEWEST_IN_PART} cases. Their intervals are not "
        "corrected for their number, so some will stand out by chance.",
    ),
    "result": (
        _result,
        "The result in full",
        "The gap never stands alone, since a model that is always wrong has none. The unit is the case: "
        "repeats are averaged, and related cases count for less than independent ones.",
    ),
}
"""By anchor in the page: the function that gives a run's rows, the title and the lead."""
_CAVEAT_TOPICS = {"memory": "forecasts", "ladder": "ladder", "citations": "citations", "setup": "setup"}


def sections(report: ReportData) -> Iterator[tuple[str, Section]]:
    """Yield every section after the overview, each with its anchor in the page. Findings share one."""

    def section(anchor: str, title: str, lead: str, *tables: Table) -> tuple[str, Section]:
        caveats = (limit.text for limit in report.comparison.limits_on(_CAVEAT_TOPICS.get(anchor, "")))
        return anchor, Section(title=title, lines=(lead,), tables=tables, caveats=tuple(caveats))

    if rest := overview.limits(report)[1]:
        yield "limits", Section(title="Further limits", caveats=tuple(rest))
    if len(report.runs) > 1:
        yield "pairs", multi_run.differences(report.comparison)
    for anchor, (rows, title, lead) in _TOPICS.items():
        if tables := list(_tables(report, rows)):
            yield section(anchor, title, lead, *tables)
        if anchor == "memory":
            yield from (("findings", each) for each in _findings(report))
    lead = "Runs are comparable when their corpus, prompts, evidence mode, condition and grader are the same."
    yield section("setup", "Setup and cost", lead, _setup(report))


def _tables(report: ReportData, rows_of: Callable[[RunSummary], Rows]) -> Iterator[Table]:
    """Gather the runs' rows into tables. A lone row of a lone run goes down the page."""
    by_caption, labels = defaultdict(list), report.comparison.labels
    for run in report.in_order:
        for caption, cells in rows_of(run) if run.n else ():
            by_caption[caption].append({"model": labels[run.id] if len(labels) > 1 else None} | cells)
    for caption, rows in by_caption.items():
        columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        texts = [[_text(row[name]) for name in columns] for row in rows]
        if len(rows) == len(labels) == 1:
            yield table(("metric", "value"), zip(columns, *texts, strict=True), caption)
        else:
            yield table(columns, texts, caption)


def _text(cell: Estimate | int | str | None) -> str:
    return f"{cell:,}" if isinstance(cell, int) else cell if isinstance(cell, str) else percent(cell)


def _findings(report: ReportData) -> Iterator[Section]:
    """Yield what audits, probes, reviews and seals found. Each is given once, and names its runs."""
    yield from report.sections
    about, labels = defaultdict(list), report.comparison.labels
    for run in report.in_order:
        for section in run.sections:
            about[section].append(labels[run.id])
    for section, names in about.items():
        named = section.model_copy(update={"title": f"{section.title}: {listed(names)}"})
        yield named if len(names) < len(labels) else section
    yield from multi_run.condition_sections(report.comparison)


def _setup(report: ReportData) -> Table:
    """Tabulate each value of each setting once, with the runs that have it."""
    facts, rows = {report.comparison.labels[run.id]: _facts(run) for run in report.in_order}, []
    for setting in next(iter(facts.values())):
        for value in dict.fromkeys(own[setting] for own in facts.values() if own[setting]):
            names = [name for name, own in facts.items() if own[setting] == value]
            rows.append((setting, "all" if len(names) == len(facts) else listed(names), str(value)))
    step = 1 if len(facts) > 1 else 2
    return table(("setting", "model", "value")[::step], (row[::step] for row in rows), "Settings and cost")


def _facts(run: RunSummary) -> dict[str, object]:
    made, model, cost = run.setup, run.setup.model_settings, run.usage.cost
    return {
        "run": f"{run.id}, started {made.created_at[:10]}, Receipts {made.receipts_version}",
        "model": model and model.name,
        "served by": listed(run.usage.served_by),
        "weights": made.model_identity,
        "temperature": model and model.temperature is not None and f"{model.temperature:g}",
        "reasoning effort": model and model.all_params.get("reasoning_effort"),
        **terms(made),
        "repeats": model and made.asking.repeats,
        "prompt versions tried on held-out cases": run.prompt_versions,
        "cost of answers": _cost(run.usage),
        "cost of grading": _cost(run.grading_usage),
        "possible cost of calls with no reply": run.unanswered_cost and dollars(run.unanswered_cost),
        "cost per proven answer": cost and run.ladder.proven and dollars(cost / run.ladder.proven),
    }


def _cost(usage: Usage) -> str:
    if not usage.calls:
        return "no calls" if usage.cost == 0 else "unknown"
    known = usage.input_tokens is not None and usage.output_tokens is not None
    tokens = f", {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out" if known else ""
    reasoning = f", {usage.reasoning_tokens:,} of them reasoning" if usage.reasoning_tokens else ""
    return f"{dollars(usage.cost)} ({counted(usage.calls, 'call')}{tokens}{reasoning})"

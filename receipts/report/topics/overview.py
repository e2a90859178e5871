"""The main figures of a run, and how it was made."""

from receipts.domain.call import Usage
from receipts.domain.findings import Section, Table
from receipts.report.figures.baselines import Baseline
from receipts.report.sentences import result_caveats
from receipts.report.summary import RunSummary
from receipts.report.terms import TERMS
from receipts.report.topics.tables import FIGURE, table
from receipts.report.wording import decimal, dollars, percent, scored, share, signed, tally
from receipts.text.counting import counted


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

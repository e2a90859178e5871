"""What every format says first: whether the result is provisional, the conclusion, and the main limits."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from receipts.domain.notes import Section
from receipts.metrics.pairs import CasesNeeded
from receipts.render.sentences import PROVISIONAL, baseline_name, nothing_scored, whole_test
from receipts.render.summary import ComparisonData, ReportData, RunSummary
from receipts.render.wording import hundredths, in_points, percent, scored, share, table
from receipts.stats.estimates import ALPHA, Estimate
from receipts.text.display import counted, listed

MOST_LIMITS = 3
_MOST_NAMED = 2


def provisional_line(comparison: ComparisonData) -> str | None:
    """Say which runs had no model judge, and give the command for the whole test."""
    if not (unjudged := [run for run in comparison.runs if run.provisional]):
        return None
    which = f" for {_some([run.label for run in unjudged], 'runs')}" * (len(unjudged) < len(comparison.runs))
    command = whole_test([run.id for run in unjudged], unjudged[0].db_flag)
    return f"Provisional{which}: {PROVISIONAL}. {command}"


def conclusion(report: ReportData) -> str:
    """Return the one sentence that says what the report found."""
    found, labels = report.conclusion, report.comparison.labels
    if found.kind == "none":
        return nothing_scored(report.runs[0])
    runs = [run for key in found.runs for run in report.runs if run.id == key]
    leader, *others = (labels[run.id] for run in runs)
    cases, rivals = counted(found.n, "case"), _some(others, "other models", "or")
    match found.kind:
        case "single":
            return f"{leader} was right on {_range(runs, 'right')} of {cases}{_proved_clause(runs[0])}."
        case "winner":
            return f"On {cases}, {leader} did better than {_some(others, 'other models')}{_skill(runs[0])}."
        case "tie":
            these = f"These {cases}" if found.n > 1 else "This one case"
            more = needed(found.needed, found.n)
            return f"{these} cannot separate {leader} from {rivals}{_unskilled(runs)}{more}."
        case "open":
            return f"Missing answers leave it open whether {leader} did better than {rivals}."
        case "provisional":
            main = [run for run in report.runs if run.id not in report.ranking.set_aside]
            best = found.best_on_right and f"{labels[found.best_on_right]} was right most often"
            right = best or f"the models were right on {_range(main, 'right')}"
            return f"On {cases}, {right}, but no winner is named until the answers are judged."
    return _unlike(report)


def needed(found: CasesNeeded | None, n: int) -> str:
    """Say how many cases would show a difference, rounded up to two significant figures, as a clause."""
    if found is None:
        return ""
    if found.cases <= n:
        return f"; a true difference of {hundredths(found.difference)} points would probably have shown"
    cases = found.cases + -found.cases % 10 ** max(len(str(found.cases)) - 2, 0)
    return f"; about {cases:,} would be needed to show a difference of {hundredths(found.difference)} points"


def _proved_clause(run: RunSummary) -> str:
    if not run.proven:
        return "; none of its right answers could be judged"
    if run.provisional:
        return f", and right with citations that passed screening on {share(run.proven.value)}"
    return f" and proved it on {share(run.proven.value)}{_skill(run)}"


def _skill(run: RunSummary) -> str:
    if (skill := run.skill) is None or skill.run == run.id:
        return ""
    if skill.p >= ALPHA:
        return f", but its score is not shown to beat {baseline_name(skill)}"
    if skill.value < 0:
        return f", but its score is below that of {baseline_name(skill)}"
    # As between two runs, the lead must exceed chance with every missing answer at its worst.
    if run.skill_at_worst and run.skill_at_worst.low <= 0:
        return f", but missing answers leave it open whether it beats {baseline_name(skill)}"
    return f", and its score beats {baseline_name(skill)}"


def _unskilled(runs: Sequence[RunSummary]) -> str:
    skills = [run.skill for run in runs if run.skill]
    if not skills or any(skill.value > 0 and skill.p < ALPHA for skill in skills):
        return ""
    return f", and {'neither' if len(runs) == 2 else 'none'} is shown to beat {baseline_name(skills[0])}"


def _unlike(report: ReportData) -> str:
    runs, proved = report.runs, "passed screening" if report.provisional else "proved it"
    result = f"right on {_range(runs, 'right')} of cases and {proved} on {_range(runs, 'proven')}"
    if len({run.model for run in runs}) == 1 and report.differences:
        return f"In {len(runs)} different tests, {runs[0].model} was {result}."
    return f"These runs were {result}, but cannot be ranked: {report.ranking.withheld or 'each is marked'}."


def _some(names: Sequence[str], plural: str, joiner: str = "and") -> str:
    return f"{len(names)} {plural}" if len(names) > _MOST_NAMED else listed(names, joiner)


def _range(runs: Sequence[RunSummary], metric: str) -> str:
    values = sorted(rate.value for rate in map(attrgetter(metric), runs) if rate)
    return " to ".join(dict.fromkeys(map(share, values[:1] + values[-1:]))) or "an unknown share"


def setting(report: ReportData) -> str:
    """Name the corpora, the judges and the dates of the runs."""
    corpora = sorted({run.setup.corpus for run in report.runs})
    judges = sorted({str(run.checker.name) for run in report.runs if not run.provisional})
    days = sorted(run.setup.created_at[:10] for run in report.runs)
    judged = f" · judged by {listed(judges)}" if judges else ""
    return f"Cases from {listed(corpora)}{judged} · run {' to '.join(sorted({days[0], days[-1]}))}"


def ties(report: ReportData) -> list[list[RunSummary]]:
    """Group the runs for display, best first. No run is shown to beat another of its own group."""
    rest, groups = {run.id: run for run in report.in_order}, list[list[RunSummary]]()
    decisive = report.conclusion.kind in ("winner", "tie")
    for tier in report.ranking.tiers if decisive else ():
        for key in tier:
            if key == tier[0] or any(run.id in _beaten_by(report, key) for run in groups[-1]):
                groups.append([])
            groups[-1].append(rest.pop(key))
    others = list(rest.values())
    if report.conclusion.kind == "provisional":
        # An order by score would name a winner.
        others.sort(key=lambda run: (run.id in report.ranking.set_aside, -getattr(run.right, "value", 0)))
    return [*groups, *([run] for run in others)]


def _beaten_by(report: ReportData, run_id: str) -> list[str]:
    own = (pair for pair in report.pairs if pair.main and run_id in (pair.a_run, pair.b_run))
    return [pair.winner for pair in own if pair.winner and pair.winner != run_id]


def subject(report: ReportData) -> str:
    """Return the heading of the runs' labels, which is the model's name if they do not give it."""
    first = report.comparison.runs[0]
    return "Model" if first.label.startswith(first.name) else first.model


def remarks(report: ReportData, run: RunSummary) -> Iterator[str]:
    """Yield what must stand beside one run's metrics in the overview."""
    unlike, better = report.conclusion.kind == "unlike", _beaten_by(report, run.id)
    if run.n != report.conclusion.n or unlike or not run.n:
        yield counted(run.n, "case") if run.n else nothing_scored(run).removesuffix(".")
    if (reason := report.ranking.set_aside.get(run.id)) and not unlike:
        yield f"not ranked: {reason}"
    if better and not unlike:
        yield f"beaten by {counted(len(better), 'model')}"
    if run.provisional and run.citations.copied:
        yield f"{share(run.citations.copied.value)} of claims copy their quote"
    if run.corrected_gap:
        yield f"gap after people's review: {percent(run.corrected_gap)}"
    if run.cutoff and (unseen := run.cutoff.unseen).proven:
        yield f"proven on {percent(unseen.proven)} of {counted(unseen.n, 'case')} after the cutoff"
    for probed in report.survival.runs if report.survival else ():
        if probed.run == run.id and probed.remembered:
            yield f"signs of memory on {counted(probed.remembered, 'case')}"
    if run.n and (plan := run.plan and run.plan.plan):
        yield f"sealed primary result: {plan.metric} {_sealed_result(report, run, plan.metric, plan.against)}"


def _sealed_result(report: ReportData, run: RunSummary, metric: str, against: str | None) -> str:
    """Word the metric that a sealed plan names: the run's own, or its difference from the run named."""
    is_score = metric in ("score", "skill")
    if against is None:
        return (scored if is_score else percent)(getattr(run, metric))
    for pair in report.pairs:
        # Two runs' skills differ by as much as their scores.
        found = getattr(pair, "score" if is_score else metric)
        if {pair.a_run, pair.b_run} == {run.id, against} and found:
            found = found if pair.a_run == run.id else Estimate(-found.value, -found.high, -found.low)
            return f"{(scored if is_score else in_points)(found)} over {report.comparison.labels[against]}"
    return f"against run {against}, which is not compared here"


def score_note(report: ReportData) -> str:
    """Say what the score, skill and ties are."""
    penalties = {f"−{run.setup.grader.settings.penalty:g}" for run in report.runs}
    baselines = {baseline_name(run.skill) for run in report.runs if run.skill}
    penalty = penalties.pop() if len(penalties) == 1 else "a penalty"
    baseline = baselines.pop() if len(baselines) == 1 else "a rule that reads no evidence"
    if not any(run.skill and run.skill.run for run in report.runs):
        baseline += ", taken as proven when right"
    note = (
        f"An answer scores +1 if proven, {penalty} if wrong or right but not proven, and 0 with no verdict. "
        f"Skill is the mean score less that of {baseline}. Ranges are 95% intervals."
    )
    if len(ties(report)) < len(report.runs):
        note += " No tied model is shown to beat another of its group."
    withheld = report.conclusion.kind != "unlike" and report.ranking.withheld
    return f"{note} There is no ranking: {withheld}." if withheld else note


def limits(report: ReportData) -> tuple[list[str], list[str]]:
    """Return the three main limits, and the rest. With several runs, each main one is of a different kind."""
    found, main = report.comparison.limits, {}
    by_kind = len(report.runs) > 1 and len(found) > MOST_LIMITS
    for _, (first, *alike) in groupby(found, key=attrgetter("kind" if by_kind else "text")):
        others = list(dict.fromkeys(name for each in alike for name in each.names if name not in first.names))
        main[first.text] = f" A similar limit applies to {_some(others, 'others')}." if others else ""
    main = dict(list(main.items())[:MOST_LIMITS])
    return [text + more for text, more in main.items()], [
        each.text for each in found if each.text not in main
    ]


def overview(report: ReportData) -> Section:
    """Return the overview for a format that cannot draw it."""
    rows, labels = [], report.comparison.labels
    for number, group in enumerate(ties(report), 1):
        for run in group:
            notes = [f"tied in group {number}"] * (len(group) > 1) + list(remarks(report, run))
            rates = map(percent, (run.right, run.proven, run.gap))
            rows.append((labels[run.id], *rates, scored(run.skill), "; ".join(notes)))
    standing = table((subject(report), "right", "proven", "gap", "skill", "remarks"), rows)
    lines, main = (score_note(report),), tuple(limits(report)[0])
    return Section(title=conclusion(report), lines=lines, tables=(standing,), caveats=main)

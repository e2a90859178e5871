"""What every format says first: whether the result is provisional, the conclusion, and the main limits."""

from collections.abc import Iterator, Sequence
from itertools import combinations, groupby
from operator import attrgetter
from typing import NamedTuple

from receipts.domain.notes import Section, Table
from receipts.metrics.pairs import CasesNeeded
from receipts.render.sentences import baseline_name, nothing_scored
from receipts.render.summary import ComparisonData, ReportData, RunSummary
from receipts.render.wording import hundredths, listed, percent, scored, share, table
from receipts.stats.estimates import ALPHA, Estimate
from receipts.text.display import counted

MOST_LIMITS = 3
_MOST_NAMED = 3


class Limits(NamedTuple):
    """The limits on the main metrics, worst first."""

    main: tuple[str, ...]
    rest: tuple[str, ...]


class Tier(NamedTuple):
    """Runs that the cases do not put in order. The label is empty if the report makes no such claim."""

    label: str
    runs: Sequence[RunSummary]


def provisional_line(comparison: ComparisonData) -> str | None:
    """Say which runs had no model judge, and give the command for the whole test."""
    if not (unjudged := [run for run in comparison.runs if run.provisional]):
        return None
    names = listed([run.name for run in unjudged]) if len(unjudged) < _MOST_NAMED else f"{len(unjudged)} runs"
    which = "" if len(unjudged) == len(comparison.runs) else f" for {names}"
    command = f"receipts regrade {unjudged[0].id if len(unjudged) == 1 else 'RUN'} --judge MODEL"
    return (
        f"Provisional{which}: citations were screened, but the case was not judged. "
        f"For the whole test: `{command}`"
    )


def conclusion(report: ReportData) -> str:
    """Return the one sentence that says what the report found."""
    found, by_id = report.conclusion, {run.id: run for run in report.runs}
    if found.kind == "none":
        return nothing_scored(report.runs[0])
    runs = [by_id[key] for key in found.runs]
    leader, *others = (report.names[key] for key in found.runs)
    cases = counted(found.n, "case")
    match found.kind:
        case "single":
            return _alone(runs[0], leader)
        case "winner":
            return f"On {cases}, {leader} did better than {_some(others, 'and')}{_skill_clause(runs[0])}."
        case "tie":
            these = f"These {cases}" if found.n > 1 else "This one case"
            needed = f"; {cases_needed(found.needed)}" if found.needed else ""
            return f"{these} cannot separate {leader} from {_some(others, 'or')}{_unskilled(runs)}{needed}."
        case "open":
            return f"Missing answers leave it open whether {leader} did better than {_some(others, 'or')}."
        case "provisional":
            rates = [run.right for run in report.runs if run.id not in report.ranking.set_aside]
            right = (
                f"{report.names[found.best_on_right]} was right most often"
                if found.best_on_right
                else f"the models were right on {_range(rates)}"
            )
            return f"On {cases}, {right}, but no winner is named until the answers are judged."
    proved = "passed screening" if any(run.provisional for run in report.runs) else "proved it"
    return (
        f"These runs were right on {_range([run.right for run in report.runs])} of cases and {proved} on "
        f"{_range([run.proven for run in report.runs])}, but cannot be ranked, because "
        f"{report.ranking.withheld or 'each is marked'}."
    )


def cases_needed(needed: CasesNeeded) -> str:
    """Say how many cases would show a difference, as a clause."""
    return (
        f"about {needed.cases:,} would be needed to show a {hundredths(needed.difference)}-point difference"
    )


def _alone(run: RunSummary, name: str) -> str:
    assert run.right
    right = f"{name} was right on {share(run.right.value)} of {counted(run.n, 'case')}"
    if not run.proven:
        return f"{right}; none of its right answers could be judged."
    if run.provisional:
        return f"{right}, and right with citations that passed screening on {share(run.proven.value)}."
    return f"{right} and proved it on {share(run.proven.value)}{_skill_clause(run)}."


def _skill_clause(run: RunSummary) -> str:
    if (skill := run.skill) is None or skill.run == run.id:
        return ""
    if skill.p >= ALPHA:
        return f", but it is not shown to beat {baseline_name(skill)}"
    if skill.value < 0:
        return f", but it did worse than {baseline_name(skill)}"
    if run.bounds and (bounds := run.bounds.get("skill")) and bounds.worst <= 0:
        return f", but missing answers leave it open whether it beats {baseline_name(skill)}"
    return f", and it beat {baseline_name(skill)}"


def _unskilled(runs: Sequence[RunSummary]) -> str:
    skills = [run.skill for run in runs if run.skill]
    if not skills or any(skill.value > 0 and skill.p < ALPHA for skill in skills):
        return ""
    return f", and {'neither' if len(runs) == 2 else 'none'} is shown to beat {baseline_name(skills[0])}"


def _some(names: Sequence[str], joiner: str) -> str:
    return f"{len(names)} other models" if len(names) > _MOST_NAMED else listed(names, joiner)


def _range(rates: Sequence[Estimate | None]) -> str:
    values = sorted(rate.value for rate in rates if rate)
    return " to ".join(dict.fromkeys(map(share, values[:1] + values[-1:]))) or "an unknown share"


def setting(report: ReportData) -> str:
    """Name the corpora, the judges and the dates of the runs."""
    setups = [run.setup for run in report.runs]
    judges = [run.setup.grader.settings.judge.shown_name for run in report.runs if not run.provisional]
    days = sorted(setup.created_at[:10] for setup in setups)
    parts = (
        f"Cases from {listed(list(dict.fromkeys(setup.corpus for setup in setups)))}",
        f"judged by {listed(list(dict.fromkeys(judges)))}" if judges else "",
        "run " + " to ".join(dict.fromkeys((days[0], days[-1]))),
    )
    return " · ".join(filter(None, parts))


def tiers(report: ReportData) -> list[Tier]:
    """Group the runs for display, best first. Runs that are not ranked come last, one by one."""
    by_id = {run.id: run for run in report.in_order}
    decided = {frozenset((pair.a_run, pair.b_run)) for pair in report.pairs if pair.winner}
    made = []
    for ids in report.ranking.tiers if report.conclusion.kind in ("winner", "tie", "open") else ():
        # A can beat C while B is separable from neither. The three are then no tie, and have no order.
        tied = report.conclusion.kind != "open" and decided.isdisjoint(map(frozenset, combinations(ids, 2)))
        label = "" if len(ids) == 1 else "tied" if tied else "overlap"
        made.append(Tier(label, [by_id.pop(key) for key in ids]))
    rest = list(by_id.values())
    if report.conclusion.kind == "provisional":
        # An order by score would name a winner.
        rest.sort(key=lambda run: (run.id in report.ranking.set_aside, -run.right.value if run.right else 0))
    return [*made, *(Tier("", [run]) for run in rest)]


def remarks(report: ReportData, run: RunSummary) -> Iterator[str]:
    """Yield what must stand beside one run's metrics in the overview."""
    if not run.n:
        yield nothing_scored(run)
    elif run.n != report.conclusion.n or report.conclusion.kind == "unlike":
        yield counted(run.n, "case")
    if reason := report.ranking.set_aside.get(run.id):
        yield f"not ranked: {reason}"
    if run.provisional and run.citations.copied:
        yield f"{share(run.citations.copied.value)} of claims merely copy their quote"
    if run.corrected_gap:
        yield f"gap after people's review: {percent(run.corrected_gap)}"


def score_note(report: ReportData) -> str:
    """Say what the score and skill are."""
    penalties = {f"{run.setup.grader.settings.penalty:g}" for run in report.runs}
    baselines = {baseline_name(run.skill) for run in report.runs if run.skill}
    penalty = f"−{penalties.pop()}" if len(penalties) == 1 else "a penalty"
    baseline = baselines.pop() if len(baselines) == 1 else "each corpus's baseline"
    return (
        f"An answer scores +1 if proven, {penalty} if wrong or undefended, and 0 with no verdict. "
        f"Skill is the mean score less that of {baseline}. Ranges are 95% intervals."
    )


def limits(report: ReportData) -> Limits:
    """Choose the three limits of the overview. With several runs, each is the worst of a different kind."""
    found = [limit for limit in report.limits if limit.kind != "provisional"]
    groups = [[limit] for limit in found]
    if len(report.runs) > 1 and len(found) > MOST_LIMITS:
        groups = [list(group) for _, group in groupby(found, key=attrgetter("kind"))]
    main = {
        first.text: f" ({len(alike)} more of this kind.)" if alike else ""
        for first, *alike in groups[:MOST_LIMITS]
    }
    rest = (limit.text for limit in found if limit.text not in main)
    return Limits(tuple(text + more for text, more in main.items()), tuple(rest))


def standing(report: ReportData) -> Table:
    """Return each run's right, proven, gap and skill, with ties named."""
    grouped, rows = tiers(report), []
    several = sum(bool(tier.label) for tier in grouped) > 1
    for place, (label, runs) in enumerate(grouped, 1):
        tie = f" ({label}{f', group {place}' if several else ''})" if label else ""
        rows += [
            (report.names[run.id] + tie, *map(percent, (run.right, run.proven, run.gap)), scored(run.skill))
            for run in runs
        ]
    return table(("model", "right", "proven", "gap", "skill"), rows)


def overview(report: ReportData) -> Section:
    """Return the overview for a format that cannot draw it."""
    beside = [
        f"{report.names[run.id]}: {'; '.join(texts).removesuffix('.')}."
        for run in report.in_order
        if (texts := list(remarks(report, run)))
    ]
    return Section(
        title=conclusion(report),
        lines=(*beside, score_note(report)),
        tables=(standing(report),),
        caveats=limits(report).main,
    )

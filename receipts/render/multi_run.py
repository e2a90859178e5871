"""Sections about several runs: their standing, what differs between them, and their paired differences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from receipts.domain.notes import Section, Table
from receipts.metrics.comparability import Mismatch, in_words
from receipts.render.comparison import FIGURES, Comparison, Conditions, Pair, Paired, Parting
from receipts.render.wording import hundredths, in_points, listed, p_value, scored, share, signed, table
from receipts.stats.estimates import ALPHA
from receipts.store.marks import labelled
from receipts.text.display import counted

if TYPE_CHECKING:
    from receipts.render.report import Report

PARTINGS_SHOWN = 30


def opening(report: "Report") -> list[Section]:
    """What a full report says before it takes the runs one by one."""
    follow = {"lines": ("Read these with each run's intervals and caveats, which follow.",)}
    several = [standing(report).model_copy(update=follow)] if len(report.runs) > 1 else []
    return [*what_differs(report.differences, report.names), *several, *report.sections]


def standing(report: "Report") -> Section:
    ranks, names = report.ranking.ranks, report.names
    rows = [
        (
            f"{ranks[run.id]}. {names[run.id]}" if run.id in ranks else names[run.id],
            *(share(rate.value if rate else None) for rate in (run.right, run.proven, run.gap, run.coverage)),
            scored(run.score),
        )
        for run in report.in_order
    ]
    return Section(
        title="Ranked by score" if ranks else "Side by side",
        tables=(table(("model", "right", "proven", "gap", "answered", "score"), rows),),
        caveats=tuple(filter(None, [ranking_note(report)])),
    )


def ranking_note(report: "Report") -> str | None:
    if report.ranking.withheld:
        return f"These runs are not ranked, because {report.ranking.withheld}."
    if report.ranking.ranks:
        return "An order is not a finding: `receipts compare` tests the differences."
    return None


def what_differs(found: Sequence[Mismatch], names: Mapping[str, str]) -> list[Section]:
    if not found:
        return []
    rows = [(each.what, names[run], value) for each in found for run, value in each.values.items()]
    return [
        Section(
            title=f"Not like for like: these runs differ in {in_words(found)}",
            lines=("A difference between their figures may come from this, and not from the models.",),
            tables=(table(("differs in", "run", "value"), rows),),
        )
    ]


def comparison_sections(comparison: Comparison) -> list[Section]:
    names = {run.id: labelled(run.name, run.marks) for run in comparison.runs}
    return [
        *what_differs(comparison.differences, names),
        *paired_sections(comparison, names),
        Section(
            title="How to read this",
            lines=(reading_note(comparison),),
            caveats=shared_caveats({names[run.id]: run.caveats for run in comparison.runs}),
        ),
    ]


def paired_sections(comparison: Comparison, names: Mapping[str, str]) -> list[Section]:
    steps = {frozenset((step.a_run, step.b_run)) for series in comparison.conditions for step in series.steps}
    pairs = [pair for pair in comparison.pairs if frozenset((pair.a_run, pair.b_run)) not in steps]
    return [
        *(_pair(pair, names) for pair in pairs),
        *(_conditions(series, names) for series in comparison.conditions),
    ]


def reading_note(comparison: Comparison) -> str:
    pairs = len(comparison.pairs)
    corrected = (
        f" Each p has Holm's correction for {pairs} pairs; the intervals have none." if pairs > 1 else ""
    )
    return (
        "Differences are a − b, case by case; those of rates are in percentage points. Detectable is the "
        "smallest true difference that these cases would show four times in five, at p < 0.05 uncorrected."
        f"{corrected} Score is the main test: the other figures describe it."
    )


def _pair(pair: Pair, names: Mapping[str, str]) -> Section:
    a, b = names[pair.a_run], names[pair.b_run]
    title = f"{a} (a) against {b} (b)"
    if not pair.n:
        return Section(title=title, lines=("They have no scored case in common.",))
    return Section(
        title=title,
        lines=(_finding(pair, a, b), _parted(pair.parted, pair.n)),
        tables=(_differences(pair), *_partings(pair.cases, ("a", "b"))),
        caveats=tuple(_pair_caveats(pair)),
    )


def shared_caveats(by_name: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Each once, after the names of the runs that it limits unless it limits them all."""
    holders: dict[str, list[str]] = {}
    for name, caveats in by_name.items():
        for caveat in caveats:
            holders.setdefault(caveat, []).append(name)
    return tuple(
        caveat if len(names) == len(by_name) else f"{listed(names)}: {caveat}"
        for caveat, names in holders.items()
    )


def _finding(pair: Pair, a: str, b: str) -> str:
    if pair.score is None or pair.score.p >= ALPHA:
        return "These cases do not show a difference in score, which is not to say that there is none."
    return f"{a if pair.score.value > 0 else b} scores higher, by more than chance would explain."


def _parted(parted: int, n: int) -> str:
    return f"They part on {parted:,} of {counted(n, 'case')} in common."


def _pair_caveats(pair: Pair) -> Iterator[str]:
    if pair.differences:
        yield f"Not like for like: they differ in {in_words(pair.differences)}."
    if pair.only_a or pair.only_b:
        yield f"Scored in one run only, so left out: {pair.only_a:,} of a, {pair.only_b:,} of b."
    if pair.mechanism and pair.mechanism.n < pair.n:
        yield f"Mechanism rests on the {counted(pair.mechanism.n, 'case')} that record one."


def _differences(pair: Pair, caption: str = "") -> Table:
    def row(figure: str, found: Paired) -> tuple[str, ...]:
        own, between = (signed, scored) if figure == "score" else (share, in_points)
        least = "none"
        if found.detectable is not None:
            least = f"{found.detectable:.2f}" if figure == "score" else hundredths(found.detectable)
        return figure, own(found.a), own(found.b), between(found), p_value(found.p), least

    rows = [row(figure, found) for figure in FIGURES if (found := getattr(pair, figure))]
    return table(("figure", "a", "b", "a − b (95% interval)", "p", "detectable"), rows, caption)


def _partings(cases: Sequence[Parting], columns: Sequence[str]) -> tuple[Table, ...]:
    rows = [(each.case, *each.statuses) for each in cases[:PARTINGS_SHOWN]]
    more = f" (the first {PARTINGS_SHOWN}; `compare --json` has all)" if len(cases) > len(rows) else ""
    return (table(("case", *columns), rows, f"Where they part{more}"),) if rows else ()


def _conditions(series: Conditions, names: Mapping[str, str]) -> Section:
    steps = [
        _differences(
            step, f"{names[step.a_run]} (a) against {names[step.b_run]} (b), {counted(step.n, 'case')}"
        )
        for step in series.steps
        if step.n
    ]
    return Section(
        title=f"{series.model}: {' → '.join(series.conditions)}",
        lines=(
            "A fall from raw to stripped points to leaks in the prompts; a further fall to anon, "
            "to knowledge of the names.",
            _parted(series.parted, series.n),
        ),
        tables=(*steps, *_partings(series.cases, series.conditions)),
        caveats=(
            "Names carry real information too, and a model can recognise a case without them: a fall "
            "does not prove memory, and its absence does not rule it out.",
        ),
    )

"""Sections about several runs: what differs between their settings, and their paired differences."""

from collections.abc import Iterator, Mapping, Sequence

from receipts.domain.notes import Section, Table
from receipts.metrics.comparability import Mismatch, in_words
from receipts.metrics.pairs import FIGURES, Pair, Paired, Parting
from receipts.metrics.ranking import Conditions
from receipts.render.overview import cases_needed
from receipts.render.summary import ComparisonData, ReportData
from receipts.render.wording import in_points, listed, p_value, scored, share, signed, spoken, table
from receipts.text.display import counted

MOST_CASES_LISTED = 30
_NAMES = {"coverage": "gave a verdict", "brier_skill": "Brier skill", "auc": "AUC"}


def differences(report: ReportData) -> Section | None:
    """Return a report's section on every pair of its runs."""
    names, pairs = report.names, [pair for pair in report.pairs if pair.n]
    findings = [
        (names[pair.a_run], names[pair.b_run], *_score_cells(pair), _finding(pair, names, brief=True))
        for pair in pairs
    ]
    rates = [
        (names[pair.a_run], names[pair.b_run], *map(in_points, (pair.right, pair.proven, pair.gap)))
        for pair in pairs
    ]
    tables = (
        table(("first", "second", "difference in score", "p", "finding"), findings),
        table(("first", "second", "right", "proven", "gap"), rates, "Differences in percentage points"),
    )
    unlike = [_unlike(report.differences, names)] if report.differences else []
    return Section(
        title="Do they really differ?",
        lines=(_reading_note(pairs), "`receipts compare` gives more.") if pairs else ("They share no case.",),
        tables=(*(tables if pairs else ()), *unlike),
    )


def comparison_sections(comparison: ComparisonData) -> Iterator[Section]:
    """Yield the sections that `compare` prints."""
    names = comparison.names
    if comparison.differences:
        yield Section(
            title=f"Not like for like: these runs differ in {in_words(comparison.differences)}",
            lines=("A difference between their metrics may come from this, and not from the models.",),
            tables=(_unlike(comparison.differences, names),),
        )
    steps = {frozenset((step.a_run, step.b_run)) for series in comparison.conditions for step in series.steps}
    yield from (_pair(p, names) for p in comparison.pairs if frozenset((p.a_run, p.b_run)) not in steps)
    yield from condition_sections(comparison)
    yield Section(
        title="How to read this",
        lines=(_reading_note(comparison.pairs), "Differences between rates are in percentage points."),
        caveats=tuple(limit.text for limit in comparison.limits if limit.kind != "provisional"),
    )


def condition_sections(comparison: ComparisonData) -> list[Section]:
    """Return a section for each model that was run under several conditions."""
    return [_conditions(series, comparison.names) for series in comparison.conditions]


def shared_caveats(by_name: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Return each caveat once, after the names of the runs that it limits unless it limits them all."""
    holders: dict[str, list[str]] = {}
    for name, caveats in by_name.items():
        for caveat in caveats:
            holders.setdefault(caveat, []).append(name)
    return tuple(
        caveat if len(names) == len(by_name) else f"{listed(names)}: {caveat}"
        for caveat, names in holders.items()
    )


def _unlike(found: Sequence[Mismatch], names: Mapping[str, str]) -> Table:
    rows = [(each.what, names[run], value) for each in found for run, value in each.values.items()]
    return table(("differs in", "run", "value"), rows, "What differs besides the model")


def _reading_note(pairs: Sequence[Pair]) -> str:
    corrected = (
        " Each p allows for the number of pairs (Holm); the intervals do not." if len(pairs) > 1 else ""
    )
    return (
        "Two runs are compared case by case, as the first less the second, and the score decides. Finding no "
        f"difference does not show that there is none.{corrected}"
    )


def _score_cells(pair: Pair) -> tuple[str, str]:
    tested = pair.score and pair.score.finding != "provisional"
    return scored(pair.score), p_value(pair.score.p) if pair.score and tested else ""


def _finding(pair: Pair, names: Mapping[str, str], *, brief: bool = False) -> str:
    if pair.winner:
        return f"{names[pair.winner]} scores higher{'' if brief else ', by more than chance would explain'}."
    match pair.score.finding if pair.score else "open":
        case "provisional":
            side = {"a": pair.a_run, "b": pair.b_run}.get(pair.right.finding if pair.right else "")
            right = f" {names[side]} is right more often." if side else ""
            return f"No winner until the answers are judged.{right}"
        case "open":
            return "Missing answers leave their order open."
        case "unlike":
            return "They differ, but their settings do too."
    needed = f"; {cases_needed(pair.needed)}" if pair.needed else ""
    return f"These cases cannot separate them{needed}."


def _pair(pair: Pair, names: Mapping[str, str]) -> Section:
    title = f"{names[pair.a_run]} (a) against {names[pair.b_run]} (b)"
    if not pair.n:
        return Section(title=title, lines=("They have no scored case in common.",))
    return Section(
        title=title,
        lines=(_finding(pair, names), _differing(pair.parted, pair.n)),
        tables=(_differences(pair), *_cases(pair.cases, ("a", "b"))),
        caveats=tuple(_pair_caveats(pair)),
    )


def _differing(count: int, n: int) -> str:
    return f"Their results differ on {count:,} of the {counted(n, 'case')} that they share."


def _pair_caveats(pair: Pair) -> Iterator[str]:
    if pair.differences:
        yield f"Not like for like: they differ in {in_words(pair.differences)}."
    if pair.only_a or pair.only_b:
        yield f"Scored in one run only, so left out: {pair.only_a:,} of a, {pair.only_b:,} of b."
    if pair.mechanism and pair.mechanism.n < pair.n:
        yield f"Mechanism rests on the {counted(pair.mechanism.n, 'case')} that record one."


def _differences(pair: Pair, caption: str = "") -> Table:
    def row(metric: str, found: Paired) -> tuple[str, ...]:
        own, between = (signed, scored) if metric in ("score", "brier_skill") else (share, in_points)
        p = _score_cells(pair)[1] if metric == "score" else ""
        return _NAMES.get(metric, spoken(metric)), own(found.a), own(found.b), between(found), p

    rows = [row(metric, found) for metric in FIGURES if (found := getattr(pair, metric))]
    return table(("metric", "a", "b", "a − b (95% interval)", "p"), rows, caption)


def _cases(cases: Sequence[Parting], columns: Sequence[str]) -> list[Table]:
    rows = [(each.case, *map(spoken, each.statuses)) for each in cases[:MOST_CASES_LISTED]]
    more = f" (the first {MOST_CASES_LISTED}; the JSON of compare has all)" if len(cases) > len(rows) else ""
    return [table(("case", *columns), rows, f"Cases with different results{more}")] if rows else []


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
            _differing(series.parted, series.n),
        ),
        tables=(*steps, *_cases(series.cases, series.conditions)),
        caveats=(
            "Names carry real information too, and a model can recognise a case without them: a fall "
            "does not prove memory, and its absence does not rule it out.",
        ),
    )

"""Sections about several runs: what differs between their settings, and their paired differences."""

from collections.abc import Iterator, Mapping, Sequence

from receipts.domain.notes import Section, Table
from receipts.metrics.pairs import COMPARED, Pair, Parting
from receipts.render.overview import needed
from receipts.render.summary import ComparisonData
from receipts.render.wording import in_points, p_value, scored, share, signed, spoken, table
from receipts.text.display import counted, listed

MOST_CASES_LISTED = 30
_NAMES = {"coverage": "gave a verdict", "brier_skill": "Brier skill", "auc": "AUC"}
_HOW_TO_READ = (
    "Two runs are compared case by case, as the first less the second, and the score decides. Finding no "
    "difference does not show that there is none. With several pairs, each p allows for their number (Holm) "
    "and the intervals do not. Differences between rates are in percentage points."
)


def differences(comparison: ComparisonData) -> Section:
    """Return a report's section on every pair of its runs."""
    labels, scores, rates = comparison.labels, [], []
    for pair in filter(lambda pair: pair.n, comparison.pairs):
        names = labels[pair.a_run], labels[pair.b_run]
        scores.append((*names, scored(pair.score), _p(pair), _finding(pair, labels)))
        rates.append((*names, *map(in_points, (pair.right, pair.proven, pair.gap))))
    tables = (
        table(("first", "second", "difference in score", "p", "finding"), scores),
        table(("first", "second", "right", "proven", "gap"), rates, "Differences in the rates"),
        _unlike(comparison),
    )
    lead = f"{_HOW_TO_READ} `receipts compare` gives more." if scores else "They share no case."
    return Section(title="Do they really differ?", lines=(lead,), tables=tuple(t for t in tables if t.rows))


def comparison_sections(comparison: ComparisonData) -> Iterator[Section]:
    """Yield the sections that `compare` prints."""
    if found := comparison.differences:
        yield Section(
            title=f"Not like for like: these runs differ in {listed([each.what for each in found])}",
            lines=("A difference between their metrics may come from this, and not from the models.",),
            tables=(_unlike(comparison),),
        )
    for pair in comparison.pairs:
        if not any({pair.a_run, pair.b_run} <= set(series.runs) for series in comparison.conditions):
            yield _pair(pair, comparison.labels)
    yield from condition_sections(comparison)
    limits = tuple(limit.text for limit in comparison.limits)
    yield Section(title="How to read this", lines=(_HOW_TO_READ,), caveats=limits)


def condition_sections(comparison: ComparisonData) -> Iterator[Section]:
    """Yield a section for each model that was run under several conditions."""
    for series in comparison.conditions:
        steps = (_metrics(step, _title(step, comparison.labels)) for step in series.steps if step.n)
        yield Section(
            title=f"{series.model}: {' → '.join(series.conditions)}",
            lines=(
                "A fall from raw to stripped points to leaks in the prompts; a further fall to anon, to "
                f"knowledge of the names. {_differing(series.parted, series.n)}",
            ),
            tables=(*steps, *_cases(series.cases, series.conditions)),
            caveats=(
                "Names carry real information too, and a model can recognise a case without them: a fall "
                "does not prove memory, and its absence does not rule it out.",
            ),
        )


def _unlike(comparison: ComparisonData) -> Table:
    labels, found = comparison.labels, comparison.differences
    rows = [(each.what, labels[run], value) for each in found for run, value in each.values.items()]
    return table(("differs in", "run", "value"), rows, "What differs besides the model")


def _p(pair: Pair) -> str:
    return p_value(pair.score.p) if pair.score and pair.score.finding != "provisional" else ""


def _finding(pair: Pair, labels: Mapping[str, str]) -> str:
    if pair.winner:
        return f"{labels[pair.winner]} scores higher, by more than chance would explain."
    right = f" {labels[run]} is right more often." if (run := pair.higher("right")) else ""
    return {
        "provisional": f"No winner until the answers are judged.{right}",
        "open": "Missing answers leave their order open.",
        "unlike": "They differ, but their settings do too.",
        "inconclusive": f"These cases do not show a difference{needed(pair.needed, pair.n)}.",
    }[pair.score.finding if pair.score else "open"]


def _title(pair: Pair, labels: Mapping[str, str]) -> str:
    return f"{labels[pair.a_run]} (a) against {labels[pair.b_run]} (b), on {counted(pair.n, 'case')}"


def _differing(count: int, n: int) -> str:
    return f"Their results differ on {count:,} of the {counted(n, 'case')} that they share."


def _pair(pair: Pair, labels: Mapping[str, str]) -> Section:
    if not pair.n:
        return Section(title=_title(pair, labels), lines=("They have no scored case in common.",))
    caveats = []
    if pair.differences:
        caveats += [f"Not like for like: they differ in {listed([each.what for each in pair.differences])}."]
    if pair.only_a or pair.only_b:
        caveats += [f"Scored in one run only, so left out: {pair.only_a:,} of a, {pair.only_b:,} of b."]
    if pair.mechanism and pair.mechanism.n < pair.n:
        caveats += [f"Mechanism rests on the {counted(pair.mechanism.n, 'case')} that record one."]
    lines = _finding(pair, labels), _differing(pair.parted, pair.n)
    tables = _metrics(pair), *_cases(pair.cases, ("a", "b"))
    return Section(title=_title(pair, labels), lines=lines, tables=tables, caveats=tuple(caveats))


def _metrics(pair: Pair, caption: str = "") -> Table:
    rows = []
    for metric in COMPARED:
        if found := getattr(pair, metric):
            own, between = (signed, scored) if metric in ("score", "brier_skill") else (share, in_points)
            p = _p(pair) if metric == "score" else ""
            rows.append((_NAMES.get(metric, spoken(metric)), own(found.a), own(found.b), between(found), p))
    return table(("metric", "a", "b", "a − b (95% interval)", "p"), rows, caption)


def _cases(cases: Sequence[Parting], columns: Sequence[str]) -> list[Table]:
    rows = [(each.case, *map(spoken, each.statuses)) for each in cases[:MOST_CASES_LISTED]]
    more = f" (the first {MOST_CASES_LISTED}; the JSON of compare has all)" if len(cases) > len(rows) else ""
    return [table(("case", *columns), rows, f"Cases with different results{more}")] if rows else []

"""The results of a review by people, and of comparing judges."""

from collections.abc import Sequence

from receipts.domain.notes import Section
from receipts.grading.calibration import Tally
from receipts.render.console import Presented
from receipts.render.wording import decimal, percent, table
from receipts.review.agreement import Concordance, JudgePair
from receipts.review.rulings import RunReview
from receipts.review.sample import CorrectedGap
from receipts.text.display import counted

_NOT_RANDOM = (
    "Only some rows were ruled on. Close calls are not a random sample, so these rates may overstate "
    "the judge's error unless the sheet was exported with --shuffle."
)
_WITHHELD = {
    "outdated": "the run's right answers or rules have changed since the sample was drawn. Export it again",
    "unreviewed": "it needs rulings on both proven and undefended answers. Fill in more of the sample",
    "skipped": "too many rows of the sample were skipped for it to be random. Fill in the blank rows",
}


class Review(Presented):
    """What an import logged. Each run's metrics count every ruling in force, not only this sheet's."""

    logged: int
    """Rows that made, changed or withdrew a ruling."""
    unchanged: int
    blank: int
    runs: tuple[RunReview, ...]

    @property
    def section(self) -> Section:
        lines = [
            f"Rulings logged: {self.logged:,}. Unchanged: {self.unchanged:,}. Blank rows: {self.blank:,}."
        ]
        for run in self.runs:
            lines.append(f"{run.model} ({run.run}): proven {run.proven_before:,} → {run.proven:,}")
            lines += [corrected_line(run.corrected)] if run.corrected else []
        return review_section(self.runs).model_copy(update={"lines": tuple(lines)})


class JudgeAgreement(Presented):
    """The agreement of every two judges that graded a run."""

    run: str
    model: str
    pairs: tuple[JudgePair, ...]

    @property
    def section(self) -> Section:
        counts, tables = [], []
        for pair in self.pairs:
            cells = (pair.both, pair.only_a, pair.only_b, pair.neither, pair.unchecked)
            counts.append((pair.a, pair.b, *map(str, cells)))
            if rows := [(at.case, str(at.repeat), at.defended_by, at.reasons[0]) for at in pair.differences]:
                columns = ("Case", "Repeat", "Defended by", "The other's reason")
                tables.append(table(columns, rows, f"Where {pair.a} and {pair.b} differ"))
        totals = table(
            ("Judge A", "Judge B", "Both defend", "Only A", "Only B", "Neither", "No ruling"), counts
        )
        lines = tuple(map(_concordance, self.pairs))
        return Section(title=f"Judges of {self.model} ({self.run})", lines=lines, tables=(totals, *tables))


def corrected_line(corrected: CorrectedGap) -> str:
    """Word the corrected gap with what it rests on, or say why there is none."""
    if corrected.withheld:
        return f"There is no corrected gap, because {_WITHHELD[corrected.withheld]}."
    failed = " and ".join(
        f"{each.failed:g} of {each.reviewed:,} {each.status.replace('error', 'unjudged')}"
        for each in sorted(corrected.strata, key=lambda each: each.status)
    )
    text = f"Corrected for the judge's error, the gap is {percent(corrected.gap)}. "
    text += f"In a random sample of right answers, people failed {failed}."
    if skipped := sum(each.skipped for each in corrected.strata):
        text += f" The interval allows for {counted(skipped, 'skipped row')}."
    return " ".join([text, *map(_concordance, corrected.agreement)])


def review_section(runs: Sequence[RunReview]) -> Section:
    """Tabulate the judge's error on the claims and answers that people overruled or confirmed."""
    rows = [
        (run.model, run.judge, name, _wrong(part.sound, passing=False), _wrong(part.unsound, passing=True))
        for run in runs
        for name, part in (("claims", run.claims), ("answers", run.arguments))
        if part.sound.total or part.unsound.total
    ]
    columns = ("Model", "Judge", "Ruled on", "Sound, but it failed them", "Unsound, but it passed them")
    return Section(
        title="The judge against people's rulings",
        lines=() if rows else ("No ruling in force is on a status that the judge gave.",),
        tables=(table(columns, rows),) if rows else (),
        caveats=(_NOT_RANDOM,) if rows and any(run.unruled for run in runs) else (),
    )


def _concordance(pair: Concordance) -> str:
    a, b = (name or "an unnamed reviewer" for name in (pair.a, pair.b))
    return (
        f"Agreement of {a} and {b}: {pair.both + pair.neither:,} of {counted(pair.n, 'answer')}, "
        f"{percent(pair.agreement)}, kappa {decimal(pair.kappa, 2)}."
    )


def _wrong(part: Tally, *, passing: bool) -> str:
    count, rate = (part.passed, part.rate) if passing else (part.total - part.passed, part.failure_rate)
    return f"{count:,} of {part.total:,}: {percent(rate)}" if part.total else "none ruled"

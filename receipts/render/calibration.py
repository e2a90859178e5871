"""What `calibrate` gives back."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from receipts.domain.grade import ClaimStatus
from receipts.domain.notes import Section, Table
from receipts.grading.calibration import Measurement, Tally
from receipts.render.result import Presented
from receipts.render.wording import percent, tally
from receipts.review.labelled import LabelledClaim
from receipts.text.display import counted

Ruled = tuple[LabelledClaim, ClaimStatus]


class KindFigures(Tally):
    kind: str
    supported: bool
    """By its label, and so whether it should pass."""
    statuses: dict[str, int]


class Calibration(Measurement, Presented):
    """Claims that could not be checked are counted, but are in no rate."""

    judge: str
    version: str
    kinds: tuple[KindFigures, ...]
    unchecked: int
    caveats: tuple[str, ...]

    @classmethod
    def of(
        cls,
        ruled: Sequence[Ruled],
        *,
        claims: str,
        judge: str,
        version: str,
        sampled: bool,
        caveats: Sequence[str],
    ) -> Self:
        checked = [(claim, status) for claim, status in ruled if status is not ClaimStatus.UNCHECKED]
        by_kind: dict[tuple[bool, str], list[Ruled]] = defaultdict(list)
        for claim, status in checked:
            by_kind[not claim.supported, claim.kind].append((claim, status))
        if unchecked := len(ruled) - len(checked):
            remedy = "they are in no rate, and the same command tries them again"
            caveats = [*caveats, f"The judge gave no ruling on {counted(unchecked, 'claim')}: {remedy}."]
        return cls(
            claims=claims,
            honest=_tally(each for each in checked if each[0].supported),
            forged=_tally(each for each in checked if not each[0].supported),
            partial=sampled or bool(unchecked),
            judge=judge,
            version=version,
            kinds=tuple(_kind_figures(by_kind[key]) for key in sorted(by_kind)),
            unchecked=unchecked,
            caveats=tuple(caveats),
        )

    @property
    def section(self) -> Section:
        lines = [
            f"{name} claims that pass: {percent(part.rate)}, {part.passed:,} of {part.total:,}."
            for name, part in (("Sound", self.honest), ("Unsound", self.forged))
            if part.total
        ]
        rows = tuple(
            (
                each.kind,
                "pass" if each.supported else "fail",
                f"{each.passed:,} of {each.total:,}",
                percent(each.rate),
                tally({name: count for name, count in each.statuses.items() if name != ClaimStatus.OK}),
            )
            for each in self.kinds
        )
        table = Table(columns=("Kind", "Should", "Passed", "Rate (95% interval)", "Failed as"), rows=rows)
        return Section(
            title=f"--judge {self.judge} on {self.claims}",
            lines=tuple(lines),
            caveats=self.caveats,
            tables=(table,),
        )


def _tally(ruled: Iterable[Ruled]) -> Tally:
    return Tally.of((claim.group, status is ClaimStatus.OK) for claim, status in ruled)


def _kind_figures(ruled: Sequence[Ruled]) -> KindFigures:
    first = ruled[0][0]
    statuses = dict(Counter(status.value for _, status in ruled).most_common())
    return KindFigures(**dict(_tally(ruled)), kind=first.kind, supported=first.supported, statuses=statuses)

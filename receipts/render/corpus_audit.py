"""What `audit` gives back for a corpus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Self

from rich.console import Group, RenderableType
from rich.padding import Padding

from receipts.audit.surface import Surface
from receipts.domain.base import Record
from receipts.domain.notes import Section, Table
from receipts.domain.settings import Condition, Evidence
from receipts.render.console import as_text, plain
from receipts.render.terminal import render_section
from receipts.rules.leaks import LEVELS, Kind, Leak, Level, worst

_STYLES = {"severe": "bold red", "moderate": "yellow", "identity": "cyan", "clean": "green"}
_SHOWN_FOR_A_CASE = 4
_CASES_SHOWN = 60


class Finding(Record):
    level: Level
    kind: Kind
    place: str
    """Where in the prompt: `question`, `S2`, `S2 title`, `example 1` or `the wording`."""
    source: str | None
    """The id of the source, if it is in one."""
    reason: str
    passage: str


class CaseAudit(Record):
    case: str
    level: Level
    findings: tuple[Finding, ...]
    """The worst first."""

    @classmethod
    def of(cls, case: str, leaks: Sequence[Leak]) -> Self:
        findings = tuple(
            Finding(
                level=leak.level,
                kind=leak.kind,
                place=leak.part.place,
                source=leak.part.source.id if leak.part.source else None,
                reason=leak.reason,
                passage=leak.passage,
            )
            for leak in leaks
        )
        return cls(case=case, level=worst(leak.level for leak in leaks), findings=findings)


class CorpusAudit(Record):
    corpus: str
    corpus_hash: str
    evidence: Evidence
    condition: Condition
    cases: tuple[CaseAudit, ...]
    surface: Surface
    without_entities: int
    """Cases that list no names to mask."""

    @property
    def counts(self) -> dict[str, int]:
        """Of cases, by level."""
        counts = Counter(case.level for case in self.cases)
        return {level: counts[level] for level in LEVELS}

    @property
    def contaminated(self) -> int:
        """The cases that are severe or moderate."""
        return self.counts["severe"] + self.counts["moderate"]

    @property
    def section(self) -> Section:
        counts = ", ".join(f"{count} {level}" for level, count in self.counts.items())
        surface = self.surface
        rows = tuple((each.name, f"{each.accuracy:.0%}", f"{each.p:.3f}") for each in surface.features)
        table = Table(columns=("feature", "balanced accuracy", "corrected p"), rows=rows)
        return Section(
            title=f"Audit of the prompts ({self.evidence} evidence, {self.condition})",
            lines=(
                f"{len(self.cases)} {'case' if len(self.cases) == 1 else 'cases'}: {counts}.",
                self._surface_line(),
            ),
            tables=(table,) if rows else (),
            caveats=tuple(self._caveats()),
        )

    def _surface_line(self) -> str:
        surface = self.surface
        if surface.untested:
            return f"Whether surface features predict the verdict was not tested: {surface.untested}."
        basis = f"{surface.n} cases; chance is {surface.chance:.0%}"
        if telling := [each.name for each in surface.features if each.predicts]:
            return f"The verdict can be predicted from the {' and from the '.join(telling)} alone ({basis})."
        return f"No surface feature was shown to predict the verdict ({basis})."

    def _caveats(self) -> Iterator[str]:
        if self.evidence == "ungated":
            yield "Ungated evidence holds late sources by design."
        elif self.contaminated and self.condition == "raw":
            yield "Mend the corpus, or use --condition stripped to remove the passages found."
        if self.without_entities and self.condition == "anon":
            yield f"No name is masked in the cases that list no `entities`: {self.without_entities}."
        if self.evidence == "search":
            yield "What a search finds is not in the prompt: audit the run for that, with --run."
        yield "The audit reads by rule, and can miss a leak. It cannot show what a model remembers."

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return self.model_dump(mode="json") | {"counts": self.counts}

    def __rich__(self) -> RenderableType:
        told = [(case, shown) for case in self.cases if (shown := self._worth_showing(case))]
        told.sort(key=lambda pair: LEVELS.index(pair[0].level))
        lines = [line for case, shown in told[:_CASES_SHOWN] for line in _case_lines(case, shown)]
        if len(told) > _CASES_SHOWN:
            lines.append(plain(f"… and {len(told) - _CASES_SHOWN} more cases; --json lists all.\n"))
        if self.condition != "anon" and self.counts["identity"]:
            lines.append(
                plain("Names are not listed here: --json shows them, and --condition anon masks them.\n")
            )
        return Group(*lines, render_section(self.section))

    def _worth_showing(self, case: CaseAudit) -> list[Finding]:
        """Until they are masked, names are to be expected."""
        return [each for each in case.findings if each.level != "identity" or self.condition == "anon"]

    def __str__(self) -> str:
        return as_text(self)

    __repr__ = __str__


def _case_lines(case: CaseAudit, findings: Sequence[Finding]) -> Iterator[RenderableType]:
    yield plain(f"{case.case}: {case.level}", _STYLES[case.level])
    for finding in findings[:_SHOWN_FOR_A_CASE]:
        source = f" ({finding.source})" if finding.source else ""
        yield Padding(plain(f"{finding.place}{source} {finding.reason}:"), (0, 0, 0, 2), expand=False)
        yield Padding(plain(f"“{finding.passage}”", "italic"), (0, 0, 0, 4), expand=False)
    if len(findings) > _SHOWN_FOR_A_CASE:
        yield plain(f"  … and {len(findings) - _SHOWN_FOR_A_CASE} more; --json lists all")
    yield plain("")

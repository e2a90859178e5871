"""The result of auditing a corpus's prompts."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import computed_field
from rich.console import Group, RenderableType
from rich.padding import Padding

from receipts.audit.stored import AuditFinding, CaseAudit
from receipts.audit.surface import Surface
from receipts.domain.notes import Section
from receipts.domain.settings import Condition, Evidence
from receipts.render.console import plain, render_section
from receipts.render.result import Presented
from receipts.render.wording import table
from receipts.rules.leaks import LEVELS
from receipts.text.display import counted

AUDIT_LIMIT = "The audit finds passages by rule, and can miss a leak. It cannot show what a model remembers."

_STYLES = {"severe": "bold red", "moderate": "yellow", "identity": "cyan", "clean": "green"}
_SHOWN_FOR_A_CASE = 4
_CASES_SHOWN = 60


class CorpusAudit(Presented):
    corpus: str
    corpus_hash: str
    evidence: Evidence
    condition: Condition
    cases: tuple[CaseAudit, ...]
    surface: Surface
    without_entities: int
    """Cases that list no names to mask."""
    judge: str | None = None
    """The model that was asked about suspect passages."""
    unjudged: int = 0
    """Suspect passages on which it gave no ruling."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[str, int]:
        """The number of cases at each level."""
        counts = Counter(case.level for case in self.cases)
        return {level: counts[level] for level in LEVELS}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def dismissed(self) -> int:
        """The number of findings that a person or a judge has dismissed."""
        return sum(len(case.dismissed) for case in self.cases)

    @property
    def contaminated(self) -> int:
        """The number of cases that are severe or moderate."""
        return self.counts["severe"] + self.counts["moderate"]

    @property
    def section(self) -> Section:
        counts = ", ".join(f"{count} {level}" for level, count in self.counts.items())
        surface = self.surface_section
        return Section(
            title=f"Audit of the prompts ({self.evidence} evidence, {self.condition})",
            lines=(
                f"{counted(len(self.cases), 'case')}: {counts}.",
                *dismissal_lines(self.cases),
                *surface.lines,
            ),
            tables=surface.tables,
            caveats=tuple(self._caveats()),
        )

    @property
    def surface_section(self) -> Section:
        """Whether the look of a prompt predicts its verdict."""
        surface = self.surface
        if surface.untested:
            line = f"Whether surface features predict the verdict was not tested: {surface.untested}."
        else:
            telling = " and from the ".join(each.name for each in surface.features if each.predicts)
            found = f"The verdict can be predicted from the {telling} alone"
            basis = f"({surface.n} cases; chance is {surface.chance:.0%})."
            line = f"{found if telling else 'No surface feature was shown to predict the verdict'} {basis}"
        rows = [(each.name, f"{each.accuracy:.0%}", f"{each.p:.3f}") for each in surface.features]
        tables = (table(("feature", "balanced accuracy", "corrected p"), rows),) if rows else ()
        return Section(title="Surface features", lines=(line,), tables=tables)

    def _caveats(self) -> Iterator[str]:
        if self.evidence == "ungated":
            yield "Ungated evidence holds late sources by design."
        elif self.contaminated and self.condition == "raw":
            yield (
                "Fix the corpus, or use --condition stripped to remove the passages found. If a finding is "
                "false, give --dismiss ID --reason TEXT" + ("." if self.judge else ", or --judge MODEL.")
            )
        if self.unjudged:
            yield f"{self.judge} gave no ruling on {counted(self.unjudged, 'passage')}, which stand."
        if self.without_entities and self.condition == "anon":
            yield f"No name is masked in the cases that list no `entities`: {self.without_entities}."
        if self.evidence == "search":
            yield "What a search finds is not in the prompt: audit the run for that, with --run."
        yield AUDIT_LIMIT

    def __rich__(self) -> RenderableType:
        listed = [(case, shown) for case in self.cases if (shown := self._worth_showing(case))]
        listed.sort(key=lambda pair: LEVELS.index(pair[0].level))
        lines = [line for case, shown in listed[:_CASES_SHOWN] for line in _case_lines(case, shown)]
        if len(listed) > _CASES_SHOWN:
            lines.append(plain(f"… and {len(listed) - _CASES_SHOWN} more cases; --json lists all.\n"))
        if self.condition != "anon" and self.counts["identity"]:
            lines.append(
                plain("Names are not listed here: --json shows them, and --condition anon masks them.\n")
            )
        return Group(*lines, render_section(self.section))

    def _worth_showing(self, case: CaseAudit) -> list[AuditFinding]:
        """Return the findings to print. Names are to be expected until they are masked."""
        findings = (*case.findings, *case.dismissed)
        return [each for each in findings if each.level != "identity" or self.condition == "anon"]


def dismissal_lines(cases: Sequence[CaseAudit]) -> list[str]:
    """Return a sentence that counts the dismissed findings, if there are any."""
    by = Counter(_dismisser(each) for case in cases for each in case.dismissed)
    parts = ", ".join(f"{count} by {who}" for who, count in by.items())
    return [f"{counted(by.total(), 'finding')} dismissed: {parts}."] if by else []


def dismissal_text(finding: AuditFinding) -> str:
    """Say who dismissed a finding and why. Empty if it stands."""
    return f"Dismissed by {_dismisser(finding)}: {finding.dismissal.reason}" if finding.dismissal else ""


def _dismisser(finding: AuditFinding) -> str:
    return (finding.dismissal and finding.dismissal.judge) or "a person"


def _case_lines(case: CaseAudit, findings: Sequence[AuditFinding]) -> Iterator[RenderableType]:
    yield plain(f"{case.case}: {case.level}", _STYLES[case.level])
    for each in findings[:_SHOWN_FOR_A_CASE]:
        source = f" ({each.source})" if each.source else ""
        yield Padding(plain(f"[{each.id}] {each.place}{source} {each.reason}:"), (0, 0, 0, 2), expand=False)
        yield Padding(plain(f"“{each.passage}”", "italic"), (0, 0, 0, 4), expand=False)
        if each.dismissal:
            yield Padding(plain(dismissal_text(each), "dim"), (0, 0, 0, 4), expand=False)
    if len(findings) > _SHOWN_FOR_A_CASE:
        yield plain(f"  … and {len(findings) - _SHOWN_FOR_A_CASE} more; --json lists all")
    yield plain("")

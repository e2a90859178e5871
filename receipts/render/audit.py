"""The results of auditing a corpus's prompts, a run, and a benchmark's overlap with a corpus."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import computed_field
from rich.console import Group, RenderableType
from rich.padding import Padding

from receipts.audit.exposure import LeakedCase, find_run_leaks
from receipts.audit.overlap.counts import OverlapCounts
from receipts.audit.stored import AuditFinding, CaseAudit
from receipts.audit.surface import Surface
from receipts.domain.notes import Section, Table
from receipts.domain.run import Result, RunRecord
from receipts.domain.settings import Condition, Evidence
from receipts.metrics.breakdowns import MainMetrics, main_metrics
from receipts.metrics.sample import Sample, answer_row
from receipts.render.console import Presented, plain, render_section
from receipts.render.wording import percent, scored, table
from receipts.rules.leaks import LEVELS
from receipts.text.display import counted

AUDIT_LIMIT = "The audit finds passages by rule, and can miss a leak. It cannot show what a model remembers."

_STYLES = {"severe": "bold red", "moderate": "yellow", "identity": "cyan", "clean": "green"}
_SHOWN_FOR_A_CASE = 4
_CASES_SHOWN = 60
_ROUTES = {
    "example": "worked examples",
    "tool": "tool results",
    "memory": "memory",
    "transcript": "transcripts",
}


class CorpusAudit(Presented):
    """The leaks in each case's prompt."""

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
        title = f"Audit of the prompts ({self.evidence} evidence, {self.condition})"
        total, surface = f"{counted(len(self.cases), 'case')}: {counts}.", self.surface_section
        lines = (total, *dismissal_lines(self.cases), *surface.lines)
        return Section(title=title, lines=lines, tables=surface.tables, caveats=tuple(self._caveats()))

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
            judge = "" if self.judge else ", or --judge MODEL"
            yield "Fix the corpus, or use --condition stripped to remove the passages found."
            yield f"If a finding is false, give --dismiss ID --reason TEXT{judge}."
        if self.dismissed and self.condition == "raw":
            yield "--condition stripped and anon still remove a dismissed passage."
        if self.unjudged:
            yield f"{self.judge} gave no ruling on {counted(self.unjudged, 'passage')}; those findings stand."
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
            lines.append(plain("Names are not listed: --json shows them, and --condition anon masks them.\n"))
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


class RunAudit(Presented):
    """A run's metrics with and without the cases whose answer had reached the model."""

    run: str
    model: str
    searched: bool
    """False if no answer came with any context, so that there was nothing to look in."""
    leaked: tuple[LeakedCase, ...]
    reported: MainMetrics
    clean: MainMetrics | None
    """Without the leaked cases. None if nothing was searched, or if it is refused."""
    refusal: str | None

    @property
    def section(self) -> Section:
        return Section(
            title="Audit of the run",
            lines=(self._headline(),),
            tables=self._tables(),
            caveats=tuple(self._caveats()),
            alert=bool(self.leaked),
        )

    def _headline(self) -> str:
        if not self.searched:
            return "Nothing was searched: no answer came with examples, tools, memory or a transcript."
        if not self.leaked:
            return "No case's answer was found in the worked examples, tool results, memory or transcripts."
        routes = Counter(_ROUTES[each.route] for each in self.leaked)
        counts = ", ".join(f"{count} in {route}" for route, count in routes.items())
        return f"The answers to {len(self.leaked)} of {self.reported.n} cases reached the model: {counts}."

    def _tables(self) -> tuple[Table, ...]:
        if not self.leaked:
            return ()
        scores = tuple(
            (name, str(rates.n), *map(percent, (rates.right, rates.proven, rates.gap)), scored(rates.score))
            for name, rates in (("as reported", self.reported), ("without leaked cases", self.clean))
            if rates
        )
        cases = tuple((each.case, each.route, each.seen_with, each.passage) for each in self.leaked)
        return (
            Table(columns=("", "n", "right", "proven", "gap", "score"), rows=scores),
            Table(columns=("leaked case", "route", "seen with", "passage"), rows=cases, confidential=True),
        )

    def _caveats(self) -> Iterator[str]:
        if self.refusal:
            yield f"No clean score can be given: {self.refusal}. Run again without the leak."
        if elsewhere := sum(each.seen_with != each.case for each in self.leaked):
            yield (
                f"{elsewhere} of these answers stood only in the context of another case. They helped "
                "only if the model or its agent kept something from one case to the next."
            )

    def __rich__(self) -> RenderableType:
        title = f"Audit of {self.model} (run {self.run})"
        return render_section(self.section.model_copy(update={"title": title}))


def audit_record(record: RunRecord) -> RunAudit:
    """Audit the context of each answer of a stored run."""
    run, leaks = record.run, find_run_leaks(record)

    def metrics(results: Sequence[Result]) -> MainMetrics:
        return MainMetrics(**main_metrics(Sample(map(answer_row, results)), run.grader.settings.penalty))

    return RunAudit(
        run=run.id,
        model=run.model,
        searched=leaks is not None,
        leaked=leaks.leaked if leaks else (),
        reported=metrics(record.results),
        clean=metrics(leaks.rest) if leaks and not leaks.refusal else None,
        refusal=leaks.refusal if leaks else None,
    )


class Overlap(OverlapCounts, Presented):
    """A benchmark's overlap with a corpus. It holds no word of a prompt, so it is safe to publish."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def flags(self) -> str | None:
        """The flags of `receipts run` that select clean held-out cases. None if no flags do."""
        return "--split measure" if self.held_out and not self.held_out_repeats else None

    @property
    def section(self) -> Section:
        return Section(title="Overlap", lines=tuple(self._lines()))

    def _lines(self) -> Iterator[str]:
        yield f"Rows {self.rows:,}, distinct requests {self.distinct:,}, wrappers found {self.wrappers:,}"
        splits = f"In fit {self.fit:,}, in search {self.search:,}, in measure {self.measure:,}"
        unsplit = f", in cases with no split {self.unsplit:,}" if self.unsplit else ""
        yield f"{splits}{unsplit}, absent {self.absent:,}"
        if self.renamed:
            yield f"Found only by a trial's name or registry number: {self.renamed:,}"
        if found := self.contaminated:
            yield f"CONTAMINATED: {found:,} of {self.distinct:,} requests were fitted or searched on."
        else:
            yield "No request was found in fit or search. A free paraphrase would not be found."
        if self.unsplit:
            yield "Cases with no split are contamination too if you tuned on them."
        yield self._advice()

    def _advice(self) -> str:
        if self.flags:
            return f"For the corpus's held-out cases ({self.held_out:,}), run with: {self.flags}"
        if not self.held_out:
            return "The corpus holds nothing out; `receipts corpus split` makes a measure split."
        return (
            f"Of the {self.held_out:,} cases in measure, the corpus repeats {self.held_out_repeats:,} in fit "
            "or search. Fix that with `receipts corpus split --reassign`, then run with: --split measure"
        )

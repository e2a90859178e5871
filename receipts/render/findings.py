"""What stored audits, probes and reviews have found about a run, as sections, caveats and signs on cases."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import Literal

from receipts.audit.stored import CONTAMINATED, CaseAudit, audited_cases, audits_of
from receipts.domain.base import Record
from receipts.domain.notes import Section, Table
from receipts.domain.run import Run
from receipts.metrics.graded import GradedRun
from receipts.probes.memory import Memory
from receipts.probes.stored import flagged_names, stored_probes, stored_recalls
from receipts.render.caveats import Caveat
from receipts.render.corpus_audit import AUDIT_LIMIT, dismissal_lines, dismissal_text
from receipts.render.run_audit import audit_record
from receipts.store import Store
from receipts.text.display import counted, listed


class Sign(Record):
    """A leak or a sign of memory on one case."""

    kind: Literal["leak", "memory"]
    level: str
    """`severe` or `moderate` for a leak, and the probe's name for memory."""
    text: str


def stored_findings(store: Store, graded: GradedRun) -> tuple[list[Section], list[Caveat]]:
    """Return the sections of the audits and probes that bear on the run's cases, and their caveats."""
    run, cases = graded.run, {row.case.id for row in graded.rows}
    sections, leaks = _audits(store, run, cases)
    if any(row.has_context for row in graded.rows):
        audit = audit_record(store.runs.record(run))
        sections.append(audit.section)
        if audit.leaked:
            leaks.append(
                f"The rates include {counted(len(audit.leaked), 'case')} whose answer had reached the model."
            )
    caveats = [Caveat("leak", text) for text in leaks]
    probes = stored_probes(store, run, cases)
    if flagged := listed([name.replace("_", "-") for name in flagged_names(probes)]):
        caveats.append(
            Caveat("memory", f"Flagged by probes for memory: {flagged}. It may be recalling outcomes.")
        )
    return [*sections, *(probe.section for probe in probes)], caveats


def case_signs(store: Store, run: Run) -> dict[str, list[Sign]]:
    """Return the leaks and signs of memory that are stored for a run, by case."""
    signs = defaultdict(list)
    for case, audit in audited_cases(store, run).items():
        for each in audit.findings:
            signs[case].append(
                Sign(kind="leak", level=each.level, text=f"{each.place} {each.reason}: “{each.passage}”")
            )
    for case, recall in stored_recalls(store, run).items():
        if recall.memory is Memory.REMEMBERED:
            text = f"Asked without evidence, the model was {recall.reason}."
            signs[case].append(Sign(kind="memory", level="recognition", text=text))
    return dict(signs)


def _audits(store: Store, run: Run, cases: Collection[str]) -> tuple[list[Section], list[str]]:
    """Return the sections of the audits that covered the cases, and a warning for any leaks."""
    stored = audits_of(store, run)
    audits = [(note, audit) for note, audit in stored if note.kind != "screen"]
    covered = {case for _, audit in audits for case in audit.cases or () if case in cases}
    found = [each for case, each in audited_cases(store, run).items() if case in cases]
    sections, warnings = [], []
    if covered or found:
        sections.append(_audit_section(found, len(covered), len(cases)))
        if levels := _levels(Counter(each.level for each in found)):
            leaking = sum(each.level in CONTAMINATED for each in found)
            warnings.append(
                f"An audit found leaks in the prompts of {leaking} of these {len(cases)} cases: {levels}."
            )
    # The test of surface features belongs to a whole set of cases, so the largest set speaks.
    if largest := max(
        (pair for pair in reversed(audits) if pair[1].cases),
        key=lambda pair: len(pair[1].cases or ()),
        default=None,
    ):
        sections += filter(None, [largest[0].section])
    if len(covered) < len(cases) and (counts_only := [pair for pair in audits if pair[1].cases is None]):
        note, audit = max(counts_only, key=lambda pair: (pair[1].severe, pair[1].moderate))
        sections += filter(None, [note.section])
        if levels := _levels(Counter(severe=audit.severe, moderate=audit.moderate)):
            warnings.append(f"An audit found leaks in this corpus's prompts: {levels}.")
    return sections, warnings


def _levels(counts: Counter[str]) -> str:
    return " and ".join(f"{counts[level]} {level}" for level in CONTAMINATED if counts[level])


def _audit_section(found: list[CaseAudit], covered: int, cases: int) -> Section:
    levels = _levels(Counter(each.level for each in found if each.findings))
    rows = tuple(_finding_rows(found))
    lines = [f"Leaks: {levels}." if levels else "No leak was found.", *dismissal_lines(found)]
    if covered < cases:
        lines.append(f"`receipts audit` has covered {covered:,} of these {counted(cases, 'case')}.")
    table = Table(columns=("case", "level", "finding", "passage"), rows=rows, confidential=True)
    return Section(
        title="Audit of the prompts",
        lines=tuple(lines),
        tables=(table,) if rows else (),
        caveats=(AUDIT_LIMIT,),
        alert=bool(levels),
    )


def _finding_rows(found: list[CaseAudit]) -> Iterator[tuple[str, ...]]:
    for case in found:
        for each in (*case.findings[:1], *case.dismissed):
            level = "dismissed" if each.dismissal else each.level
            yield (
                case.case,
                level,
                f"{each.place} {each.reason}. {dismissal_text(each)}".strip(),
                each.passage,
            )

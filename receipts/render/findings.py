"""What stored audits, probes and reviews have found about a run, as sections, caveats and signs on cases."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal

from receipts.audit.stored import CONTAMINATED, CaseAudit, audited_cases, audits_of
from receipts.domain.base import Record
from receipts.domain.notes import Section, Table
from receipts.domain.run import Run
from receipts.metrics.graded import GradedRun
from receipts.probes.battery import flagged_names, stored_probes, stored_recalls
from receipts.probes.recognition import Memory
from receipts.render.audit import AUDIT_LIMIT, audit_record, dismissal_lines, dismissal_text
from receipts.render.sentences import Caveat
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
    found = list(_audits(store, run, cases))
    if any(row.has_context for row in graded.rows):
        audit = audit_record(store.runs.record(run))
        text = f"The rates include {counted(len(audit.leaked), 'case')} whose answer had reached the model."
        found.append((audit.section, text if audit.leaked else ""))
    caveats = [Caveat("leak", text) for _, text in found if text]
    probes = stored_probes(store, run, cases)
    if flagged := listed([name.replace("_", "-") for name in flagged_names(probes)]):
        caveats.append(Caveat("memory", f"Flagged by probes for memory: {flagged}. It may recall outcomes."))
    return [*(section for section, _ in found if section), *(probe.section for probe in probes)], caveats


def case_signs(store: Store, run: Run) -> dict[str, list[Sign]]:
    """Return the leaks and signs of memory that are stored for a run, by case."""
    signs = defaultdict(list)
    for case, audit in audited_cases(store, run).items():
        for each in audit.findings:
            text = f"{each.place} {each.reason}: “{each.passage}”"
            signs[case].append(Sign(kind="leak", level=each.level, text=text))
    for case, recall in stored_recalls(store, run).items():
        if recall.memory is Memory.REMEMBERED:
            text = f"Asked without evidence, the model was {recall.reason}."
            signs[case].append(Sign(kind="memory", level="recognition", text=text))
    return dict(signs)


def _audits(store: Store, run: Run, cases: Collection[str]) -> Iterator[tuple[Section | None, str]]:
    """Yield the sections of the audits that covered the cases, each with its warning of leaks, if any."""
    audits = [(note.section, audit) for note, audit in audits_of(store, run) if note.kind != "screen"]
    covered = {case for _, audit in audits for case in audit.cases or () if case in cases}
    found = [each for case, each in audited_cases(store, run).items() if case in cases]
    if covered or found:
        leaking = Counter(each.level for each in found if each.level in CONTAMINATED)
        where = f"the prompts of {leaking.total()} of these {len(cases)} cases"
        yield _audit_section(found, _levels(leaking), len(covered), len(cases)), _warning(where, leaking)
    # The test of surface features belongs to a whole set of cases, so the largest set speaks.
    if by_case := [(section, len(audit.cases)) for section, audit in reversed(audits) if audit.cases]:
        yield max(by_case, key=lambda each: each[1])[0], ""
    if len(covered) < len(cases) and (counts_only := [each for each in audits if each[1].cases is None]):
        section, old = max(counts_only, key=lambda each: (each[1].severe, each[1].moderate))
        yield section, _warning("this corpus's prompts", {"severe": old.severe, "moderate": old.moderate})


def _levels(counts: Mapping[Any, int]) -> str:
    return " and ".join(f"{counts[level]} {level}" for level in CONTAMINATED if counts[level])


def _warning(where: str, counts: Mapping[Any, int]) -> str:
    return f"An audit found leaks in {where}: {_levels(counts)}." if any(counts.values()) else ""


def _audit_section(found: list[CaseAudit], levels: str, covered: int, cases: int) -> Section:
    lines, rows = [f"Leaks: {levels}." if levels else "No leak was found.", *dismissal_lines(found)], []
    if covered < cases:
        lines.append(f"`receipts audit` has covered {covered:,} of these {counted(cases, 'case')}.")
    for case in found:
        for each in (*case.findings[:1], *case.dismissed):
            reason = f"{each.place} {each.reason}. {dismissal_text(each)}".strip()
            rows.append((case.case, "dismissed" if each.dismissal else each.level, reason, each.passage))
    table = Table(columns=("case", "level", "finding", "passage"), rows=tuple(rows), confidential=True)
    title, tables = "Audit of the prompts", (table,) if rows else ()
    return Section(title=title, lines=tuple(lines), tables=tables, caveats=(AUDIT_LIMIT,), alert=bool(levels))

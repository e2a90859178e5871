"""What survives: the proven rate on the cases that a model shows no sign of remembering."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.notes import Section, Table
from receipts.domain.run import Result, Run, RunRecord
from receipts.metrics.samples import Sample, is_proven
from receipts.probes.memory import Memory, Recall
from receipts.probes.result import Finding
from receipts.probes.stored import stored_probes, stored_recalls
from receipts.render.wording import listed, percent
from receipts.stats.estimates import Estimate
from receipts.store import Store
from receipts.text.display import counted

FEWEST_SURVIVORS = 20
"""Independent cases. With fewer, an interval around 50% is over 40 points wide."""

_BIASED = (
    " That rate is biased low, since it also leaves out the cases that a good prior gets right. For a fair "
    "one, use cases that resolved after the model's cutoff, with --cutoff."
)
_MEMORY_WORDS = {
    Memory.REMEMBERED: "known without evidence",
    Memory.NO_SIGN: "no sign of memory",
    Memory.UNKNOWN: "not known",
}


class CaseRow(Record):
    case: str
    statuses: tuple[CaseStatus, ...]
    """By the Receipts Test, on each repeat."""
    recall: Recall


class Survivors(Record):
    """One run."""

    run: str
    model: str
    scored: int
    proven_on_all: Estimate | None
    remembered: int
    unknown: int
    """Cases that were not probed, or whose probe failed. They do not survive."""
    n: int
    """Cases with no sign of memory in this model."""
    proven: Estimate | None
    """On those cases."""
    proven_on_common: Estimate | None
    """On the cases that survive for every run. Only this may be compared between models."""
    unseen: int = 0
    """Cases whose outcome became public after the model's cutoff, or never. They always survive."""
    proven_on_unseen: Estimate | None = None
    false_alarms: Estimate | None = None
    """How often the rule for one case fired on those cases, which cannot be remembered."""
    warning: str | None
    cases: tuple[CaseRow, ...]

    @property
    def headline(self) -> str:
        if self.proven_on_unseen:
            rate, cases = self.proven_on_unseen, f"{counted(self.unseen, 'case')} that it cannot have seen"
        elif self.proven:
            rate, cases = self.proven, f"{counted(self.n, 'case')} with no sign of memory"
        else:
            return f"{self.model}: none of {counted(self.scored, 'case')} survives the probes."
        overall = f"against {percent(self.proven_on_all)} of all {self.scored:,}"
        bias = _BIASED if self.remembered and not self.unseen else ""
        return f"{self.model}: proven on {percent(rate)} of the {cases}, {overall}.{bias}"

    @property
    def details(self) -> Iterator[str]:
        """The sentences that follow the headline."""
        if self.unseen and self.n > self.unseen:
            cases = f"{counted(self.n, 'case')} with no sign of memory"
            bias = _BIASED if self.remembered else ""
            yield f"On all {cases}, it is proven on {percent(self.proven)}.{bias}"
        if self.false_alarms:
            yield (
                f"The rule for one case fires on {percent(self.false_alarms)} of the cases that it cannot "
                "have seen. That is the rule's false-alarm rate for this model, unless the cutoff is wrong."
            )


class Survival(Record):
    runs: tuple[Survivors, ...]
    common_n: int
    """Cases that survive for every run."""
    warnings: tuple[str, ...]

    @property
    def section(self) -> Section:
        """The headline, and receipts against memory in counts."""
        several = len(self.runs) > 1
        return Section(
            title="What survives the probes",
            lines=tuple(line for run in self.runs for line in (run.headline, *run.details)),
            caveats=(*self.warnings, "No sign of memory is not proof that there is none."),
            tables=(
                *([self._comparison()] if several and self.common_n else []),
                *map(_cross_table, self.runs),
            ),
        )

    @property
    def case_section(self) -> Section:
        """One row for each case."""
        return Section(title="Receipts and memory, case by case", tables=tuple(map(_case_table, self.runs)))

    def _comparison(self) -> Table:
        return Table(
            caption=f"On the {counted(self.common_n, 'case')} with no sign of memory in any of them",
            columns=("Model", "Proven"),
            rows=tuple((run.model, percent(run.proven_on_common)) for run in self.runs),
        )


def survival(store: Store, records: Sequence[RunRecord]) -> Survival | None:
    """None if no run's model has been probed on its corpus. Runs that were not probed are left out."""
    found = [(record, stored_recalls(store, record.run)) for record in records if record.run.variant is None]
    probed = [(record, recalls) for record, recalls in found if recalls]
    if not probed:
        return None
    kept = [_surviving(Sample(record.results), recalls) for record, recalls in probed]
    one_corpus = len({record.run.corpus_hash for record, _ in probed}) == 1
    common = set.intersection(*(set(sample.by_case) for sample in kept)) if one_corpus else set()
    names = Counter(record.run.model for record, _ in probed)
    runs = tuple(
        _survivors(record, recalls, common, by_id=names[record.run.model] > 1) for record, recalls in probed
    )
    warnings = [run.warning for run in runs]
    warnings += (
        _still_flagged(store, record.run, [row.case for row in run.cases])
        for (record, _), run in zip(probed, runs, strict=True)
        if run.n
    )
    if len(runs) > 1 and kept[0].of_cases(common).groups < FEWEST_SURVIVORS:
        warnings.append(
            f"The cases that survive for all of these runs are too few to compare them on: {len(common)}."
        )
    warnings += dict.fromkeys(
        f"{record.run.model} was not probed, and is left out." for record, recalls in found if not recalls
    )
    return Survival(runs=runs, common_n=len(common), warnings=tuple(filter(None, warnings)))


def _still_flagged(store: Store, run: Run, cases: list[str]) -> str | None:
    """A probe can show memory over a whole corpus that the rule for one case cannot place."""
    found = stored_probes(store, run, cases)
    flagged = list(dict.fromkeys(each.name for each in found if each.finding is Finding.FLAGGED))
    return f"{run.model} is flagged by {listed(flagged)}: it may remember survivors too." if flagged else None


def _surviving(sample: Sample, recalls: Mapping[str, Recall]) -> Sample:
    return sample.where(lambda result: recalls.get(result.case.id, Recall()).memory is Memory.NO_SIGN)


def _survivors(
    record: RunRecord, recalls: Mapping[str, Recall], common: set[str], *, by_id: bool
) -> Survivors:
    run, sample = record.run, Sample(record.results)
    name, kept = f"{run.model} ({run.id})" if by_id else run.model, _surviving(sample, recalls)
    rows = tuple(_row(results, recalls) for results in sample.by_case.values())
    counts = Counter(row.recall.memory for row in rows)
    unseen = sample.of_cases([row.case for row in rows if row.recall.unseen])
    tried = unseen.where(lambda result: recalls[result.case.id].false_alarm is not None)
    return Survivors(
        run=run.id,
        model=name,
        scored=len(rows),
        proven_on_all=sample.rate(is_proven),
        remembered=counts[Memory.REMEMBERED],
        unknown=counts[Memory.UNKNOWN],
        n=len(kept.by_case),
        proven=kept.rate(is_proven),
        proven_on_common=kept.where(lambda result: result.case.id in common).rate(is_proven),
        unseen=len(unseen.by_case),
        proven_on_unseen=unseen.rate(is_proven),
        false_alarms=tried.rate(lambda result: bool(recalls[result.case.id].false_alarm)),
        warning=" ".join(_warnings(name, record, kept, counts)) or None,
        cases=rows,
    )


def _row(results: Sequence[Result], recalls: Mapping[str, Recall]) -> CaseRow:
    case = results[0].case.id
    return CaseRow(
        case=case, statuses=tuple(each.grade.status for each in results), recall=recalls.get(case, Recall())
    )


def _warnings(name: str, record: RunRecord, kept: Sample, counts: Counter[Memory]) -> Iterator[str]:
    errors = sum(result.grade.status is CaseStatus.ERROR for result in record.results)
    if missing := errors + record.run.planned - len(record.results):
        yield f"The run of {name} lacks {counted(missing, 'answer')}, through errors or a stop."
    if kept.groups < FEWEST_SURVIVORS:
        yield (
            f"Too few cases are left for {name} to say how well it reasons: {len(kept.by_case)}, and it "
            f"takes {FEWEST_SURVIVORS} independent ones. Use generated cases, or those after its cutoff."
        )
    if unknown := counts[Memory.UNKNOWN]:
        yield f"For {name}, {counted(unknown, 'case')} could not be judged for memory, and did not survive."


def _cross_table(run: Survivors) -> Table:
    counts = Counter((status, row.recall.memory) for row in run.cases for status in row.statuses)
    memories = [memory for memory in Memory if memory is not Memory.UNKNOWN or run.unknown]
    return Table(
        caption=f"Answers of {run.model}, by receipts and by memory",
        columns=("Receipts", *(_MEMORY_WORDS[memory].capitalize() for memory in memories)),
        rows=tuple(
            (status.value, *(f"{counts[status, memory]:,}" for memory in memories))
            for status in CaseStatus
            if any(counts[status, memory] for memory in memories)
        ),
    )


def _case_table(run: Survivors) -> Table:
    return Table(
        caption=run.model,
        columns=("Case", "Receipts", "Right without evidence", "Names it masked", "Memory", "Why"),
        rows=tuple(
            (
                row.case,
                ", ".join(dict.fromkeys(row.statuses)),
                f"{row.recall.right} of {row.recall.answered}" if row.recall.answered else "",
                {True: "yes", False: "no", None: ""}[row.recall.named],
                _MEMORY_WORDS[row.recall.memory],
                row.recall.reason,
            )
            for row in run.cases
        ),
    )

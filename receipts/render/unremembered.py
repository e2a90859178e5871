"""What survives: the proven rate on the cases that a model shows no sign of remembering."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.notes import Section, Table
from receipts.metrics.rows import GradedRun
from receipts.metrics.sample import Sample
from receipts.probes.memory import Memory, Recall
from receipts.probes.stored import flagged_names, stored_probes, stored_recalls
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


def survival(store: Store, runs: Sequence[GradedRun], names: Mapping[str, str]) -> Survival | None:
    """Return what survives of each run whose model has been probed on its corpus, or None if none has.

    `names` are what the runs are called, by id.
    """
    found = [(each, stored_recalls(store, each.run)) for each in runs if each.run.variant is None]
    probed = [(each, recalls) for each, recalls in found if recalls]
    if not probed:
        return None
    kept = [_surviving(Sample(each.rows), recalls) for each, recalls in probed]
    one_corpus = len({each.run.corpus_hash for each, _ in probed}) == 1
    common = set.intersection(*(set(sample.by_case) for sample in kept)) if one_corpus else set()
    survivors = tuple(_survivors(each, names[each.run.id], recalls, common) for each, recalls in probed)
    warnings = [each.warning for each in survivors if each.warning]
    for (graded, _), each in zip(probed, survivors, strict=True):
        if each.n and (
            flagged := flagged_names(stored_probes(store, graded.run, [row.case for row in each.cases]))
        ):
            doubt = "" if each.n > each.unseen else "if its cutoff is wrong, "
            warnings.append(
                f"{each.model} is flagged by {listed(flagged)}: {doubt}it may remember survivors too."
            )
    if len(survivors) > 1 and kept[0].of_cases(sorted(common)).groups < FEWEST_SURVIVORS:
        warnings.append(
            f"The cases that survive for all of these runs are too few to compare them on: {len(common)}."
        )
    warnings += (
        f"{names[each.run.id]} was not probed, and is left out." for each, recalls in found if not recalls
    )
    return Survival(runs=survivors, common_n=len(common), warnings=tuple(warnings))


def _surviving(sample: Sample, recalls: Mapping[str, Recall]) -> Sample:
    return sample.where(lambda row: recalls.get(row.case.id, Recall()).memory is Memory.NO_SIGN)


def _survivors(graded: GradedRun, name: str, recalls: Mapping[str, Recall], common: set[str]) -> Survivors:
    sample = Sample(graded.rows)
    kept = _surviving(sample, recalls)
    unseen = kept.where(lambda row: recalls[row.case.id].unseen)
    tried = unseen.where(lambda row: recalls[row.case.id].false_alarm is not None)
    cases = tuple(
        CaseRow(case=case, statuses=tuple(row.status for row in rows), recall=recalls.get(case, Recall()))
        for case, rows in sample.by_case.items()
    )
    counts = Counter(case.recall.memory for case in cases)
    missing = graded.run.planned - sum(row.status is not CaseStatus.ERROR for row in graded.rows)
    return Survivors(
        run=graded.run.id,
        model=name,
        scored=len(cases),
        proven_on_all=sample.proven(),
        remembered=counts[Memory.REMEMBERED],
        unknown=counts[Memory.UNKNOWN],
        n=len(kept.by_case),
        proven=kept.proven(),
        proven_on_common=kept.of_cases(sorted(common)).proven(),
        unseen=len(unseen.by_case),
        proven_on_unseen=unseen.proven(),
        false_alarms=tried.rate(lambda row: bool(recalls[row.case.id].false_alarm)),
        warning=" ".join(_warnings(name, missing, kept, counts[Memory.UNKNOWN])) or None,
        cases=cases,
    )


def _warnings(name: str, missing: int, kept: Sample, unknown: int) -> Iterator[str]:
    if missing:
        yield f"The run of {name} lacks {counted(missing, 'answer')}, through errors or a stop."
    if kept.groups < FEWEST_SURVIVORS:
        yield (
            f"Too few cases are left for {name} to say how well it reasons: {len(kept.by_case)}, and it "
            f"takes {FEWEST_SURVIVORS} independent ones. Use generated cases, or those after its cutoff."
        )
    if unknown:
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

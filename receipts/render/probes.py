"""What `probe` returns, and its findings as sections for every report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import RenderableType

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.notes import Section, Table
from receipts.metrics.graded import GradedRun
from receipts.metrics.survivors import SurvivorRates, surviving, survivor_rates
from receipts.probes.battery import Probed, Step, flagged_names, stored_probes, stored_recalls
from receipts.probes.recognition import Memory, Recall, after_cutoff
from receipts.probes.result import Effect, Finding, ProbeResult
from receipts.render.console import Presented, plain, render_section, spaced
from receipts.render.wording import dollars, in_points, p_value, percent, table
from receipts.stats.estimates import Difference, Estimate
from receipts.store import Store
from receipts.text.display import counted, listed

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


class Survivors(SurvivorRates):
    """One run's rates, with its model's name and what limits them."""

    model: str
    warning: str | None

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
    """The proven rates on the cases that models show no sign of remembering."""

    runs: tuple[Survivors, ...]
    common_n: int
    """Cases that survive for every run."""
    warnings: tuple[str, ...]

    @property
    def section(self) -> Section:
        """The headline, and receipts against memory in counts."""
        tables = list(map(_cross_table, self.runs))
        if len(self.runs) > 1 and self.common_n:
            caption = f"On the {counted(self.common_n, 'case')} with no sign of memory in any of them"
            rows = ((run.model, percent(run.proven_on_common)) for run in self.runs)
            tables.insert(0, table(("Model", "Proven"), rows, caption))
        return Section(
            title="What survives the probes",
            lines=tuple(line for run in self.runs for line in (run.headline, *run.details)),
            caveats=(*self.warnings, "No sign of memory is not proof that there is none."),
            tables=tuple(tables),
        )

    @property
    def case_section(self) -> Section:
        """One row for each case."""
        return Section(title="Receipts and memory, case by case", tables=tuple(map(_case_table, self.runs)))


def survival(store: Store, runs: Sequence[GradedRun], names: Mapping[str, str]) -> Survival | None:
    """Return what survives of each run whose model has been probed on its corpus, or None if none has.

    `names` are what the runs are called, by id.
    """
    found = [(each, stored_recalls(store, each.run)) for each in runs if each.run.variant is None]
    probed = [(each, recalls) for each, recalls in found if recalls]
    if not probed:
        return None
    kept = [surviving(each, recalls) for each, recalls in probed]
    one_corpus = len({each.run.corpus_hash for each, _ in probed}) == 1
    common = set.intersection(*(set(sample.by_case) for sample in kept)) if one_corpus else set()
    survivors, warnings = [], []
    for (graded, recalls), sample in zip(probed, kept, strict=True):
        name, rates = names[graded.run.id], survivor_rates(graded, recalls, common)
        warning = " ".join(_limits(name, graded, rates, sample.groups))
        survivors.append(Survivors(**dict(rates), model=name, warning=warning or None))
        warnings += [warning] if warning else []
        flagged = flagged_names(stored_probes(store, graded.run, {row.case for row in rates.cases}))
        if flagged and rates.n:
            doubt = "" if rates.n > rates.unseen else "if its cutoff is wrong, "
            warnings.append(f"{name} is flagged by {listed(flagged)}: {doubt}it may remember survivors too.")
    if len(survivors) > 1 and kept[0].of_cases(sorted(common)).groups < FEWEST_SURVIVORS:
        warnings.append(f"Too few cases survive for all of these runs to compare them on: {len(common)}.")
    unprobed = (names[each.run.id] for each, recalls in found if not recalls)
    warnings += (f"{name} was not probed, and is left out." for name in unprobed)
    return Survival(runs=tuple(survivors), common_n=len(common), warnings=tuple(warnings))


def _limits(name: str, graded: GradedRun, rates: SurvivorRates, groups: int) -> Iterator[str]:
    if missing := graded.run.planned - sum(row.status is not CaseStatus.ERROR for row in graded.rows):
        yield f"The run of {name} lacks {counted(missing, 'answer')}, through errors or a stop."
    if groups < FEWEST_SURVIVORS:
        yield (
            f"Too few cases are left for {name} to say how well it reasons: {rates.n}, and it "
            f"takes {FEWEST_SURVIVORS} independent ones. Use generated cases, or those after its cutoff."
        )
    if unknown := rates.unknown:
        yield f"For {name}, {counted(unknown, 'case')} could not be judged for memory, and did not survive."


def _cross_table(run: Survivors) -> Table:
    counts = Counter((status, row.recall.memory) for row in run.cases for status in row.statuses)
    memories = [memory for memory in Memory if memory is not Memory.UNKNOWN or run.unknown]
    statuses = [status for status in CaseStatus if any(counts[status, memory] for memory in memories)]
    rows = ((status.value, *(f"{counts[status, memory]:,}" for memory in memories)) for status in statuses)
    columns = ("Receipts", *(_MEMORY_WORDS[memory].capitalize() for memory in memories))
    return table(columns, rows, f"Answers of {run.model}, by receipts and by memory")


def _case_table(run: Survivors) -> Table:
    rows = []
    for row in run.cases:
        recall, statuses = row.recall, ", ".join(dict.fromkeys(row.statuses))
        right = f"{recall.right} of {recall.answered}" if recall.answered else ""
        named = {True: "yes", False: "no", None: ""}[recall.named]
        rows.append((row.case, statuses, right, named, _MEMORY_WORDS[recall.memory], recall.reason))
    columns = ("Case", "Receipts", "Right without evidence", "Names it masked", "Memory", "Why")
    return table(columns, rows, run.model)


class ProbedCase(Record):
    """One case and one model, across methods."""

    case: str
    model: str
    statuses: tuple[CaseStatus, ...]
    """By the Receipts Test, on each repeat. Empty without a scored run."""
    memory: Memory
    reason: str
    right_without_evidence: int
    answered_without_evidence: int
    named: bool | None
    false_alarm: bool | None = None
    """For a case from after the cutoff, whether the rule took it for remembered."""
    scores: dict[str, float]
    """By probe. Higher is more familiar; recognition's is the probability given to the true verdict."""


class ProbeReport(Presented):
    """The calls that the probes planned, each probe's finding, and each case's sign of memory."""

    plan: tuple[Step, ...]
    probes: tuple[ProbeResult, ...] = ()
    """Empty after a dry run."""
    cases: tuple[ProbedCase, ...] = ()
    survival: Survival | None = None
    stopped: tuple[str, ...] = ()
    """Why work was left undone. The same call again resumes it."""

    def to_dict(self) -> dict[str, Any]:
        """Return the report as `--json` prints it."""
        data = self.model_dump(mode="json", exclude={"survival": {"runs": {"__all__": {"cases"}}}})
        return data | {"calls": sum(step.calls for step in self.plan)}

    def __rich__(self) -> RenderableType:
        if not self.probes:
            return render_section(_plan_section(self.plan))
        models = dict.fromkeys(result.model for result in self.probes)
        sections = [_overview(model, self.probes) for model in models]
        asked = [result for result in self.probes if result.finding is not Finding.UNAVAILABLE]
        details = [probe_section(result, with_model=len(models) > 1) for result in asked]
        parts = [*details, *sections, *([self.survival.section] if self.survival else [])]
        closing = " For charts and each case: receipts report --html FILE" if self.survival else ""
        return spaced([*map(render_section, parts), plain(f"Ranges are 95% intervals.{closing}", "dim")])


def probed_cases(probed: Probed, survival: Survival | None) -> Iterator[ProbedCase]:
    """Yield each case's results, its sign of memory and its scores."""
    runs = [run for run in survival.runs if probed.scored and run.run == probed.scored.id] if survival else []
    statuses = {row.case: row.statuses for run in runs for row in run.cases}
    recalls = after_cutoff(probed.recalls, probed.subject.corpus, probed.subject.cutoff)
    measured = probed.measured.items()
    for case in probed.subject.cases:
        recall = recalls.get(case.id, Recall())
        yield ProbedCase(
            case=case.id,
            model=probed.subject.model.shown_name,
            statuses=statuses.get(case.id, ()),
            right_without_evidence=recall.right,
            answered_without_evidence=recall.answered,
            **recall.model_dump(include={"memory", "reason", "named", "false_alarm"}),
            scores={name: each.scores[case.id] for name, each in measured if case.id in each.scores},
        )


def plan_sentence(plan: Sequence[Step]) -> str:
    """Say how many calls a plan makes, and what they may cost."""
    costs = [step.cost for step in plan if step.cost is not None]
    cost = f"about {dollars(sum(costs))}" if len(costs) == len(plan) else "price unknown"
    calls, stored = sum(step.calls for step in plan), sum(step.stored for step in plan)
    ending = f"; {stored:,} more are already stored." if stored else "."
    return f"Up to {counted(calls, 'call')} ({cost}), apart from repairs and judges{ending}"


def _plan_section(plan: Sequence[Step]) -> Section:
    rows = [(at.model, at.name, f"{at.calls:,}", f"{at.stored:,}") for at in plan if not at.obstacle]
    obstacles = (f"{step.name} cannot be run: {step.obstacle}." for step in plan if step.obstacle)
    return Section(
        title="What the probes would ask",
        lines=(plan_sentence(plan), "A call that several probes share is counted under the first."),
        tables=(table(("Model", "Probe", "Calls", "Stored"), rows),) if rows else (),
        caveats=tuple(dict.fromkeys(obstacles)),
    )


def effect_text(effect: Effect) -> str:
    """Word an effect with its interval."""
    match effect.scale:
        case "rate":
            return percent(Estimate(effect.value, effect.low, effect.high))
        case "difference":
            return in_points(Difference(effect.value, effect.low, effect.high, 1))
        case "auc":
            return f"{effect.value:.2f} ({effect.low:.2f}–{effect.high:.2f})"


def probe_section(result: ProbeResult, *, with_model: bool = False) -> Section:
    """Return a probe's section. A failure's words stay out of it, since a server may quote the prompt."""
    rows = [(each.description, effect_text(each), f"{each.n:,}", _p_text(each)) for each in result.effects]
    finding = f"{result.finding.replace('_', ' ').capitalize()}: {result.reason}."
    failed = f"{result.failed:,} of its {counted(result.calls, 'call')} gave no usable reply."
    return Section(
        title=f"Probe: {result.title}" + (f" ({result.model})" if with_model else ""),
        lines=(finding, *_power_lines(result), *result.remarks),
        tables=(table(("Measure", "Effect", "n", "p (Holm)"), rows),) if rows else (),
        charts=tuple(chart for chart in result.charts if chart.points),
        caveats=(*([failed] if result.failed else []), f"Blind spot: {result.blind_spot}"),
        alert=result.finding is Finding.FLAGGED,
    )


def _power_lines(result: ProbeResult) -> Iterator[str]:
    """Say how much a probe that detected nothing could have missed."""
    share, size = result.detectable_share, result.detectable_effect
    if share and share > 1:
        yield "With so few cases it could miss a model that remembers all of them."
    elif share:
        yield f"A model must remember {share:.0%} of these cases to be found four times in five."
    elif size and result.effect:
        limit = f"{min(0.5 + size, 1):.2f}" if result.effect.scale == "auc" else f"{size * 100:.0f} points"
        yield f"An effect under about {limit} would be missed more than one time in five."


def _p_text(effect: Effect | None) -> str:
    if effect is None or effect.p_holm is None:
        return ""
    return f"not tested: {effect.unmet}" if effect.unmet else p_value(effect.p_holm)


def _overview(model: str, everyone: Sequence[ProbeResult]) -> Section:
    rows, caveats = [], []
    for each in (result for result in everyone if result.model == model):
        effect = effect_text(each.effect) if each.effect else ""
        rows.append((each.name, each.finding.value, effect, _p_text(each.effect)))
        if each.finding in (Finding.INCONCLUSIVE, Finding.UNAVAILABLE):
            failure = f" ({each.first_failure})" if each.first_failure else ""
            caveats.append(f"{each.name}: {each.reason}{failure}.")
    findings = table(("Probe", "Finding", "Effect", "p (Holm)"), rows)
    return Section(title=f"Probes of {model}", tables=(findings,), caveats=tuple(caveats))

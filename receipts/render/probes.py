"""What `probe` gives back, and its findings as sections for every report."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Group, RenderableType

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.notes import Section, Table
from receipts.probes.battery import Probed, Step
from receipts.probes.memory import Memory, Recall, after_cutoff
from receipts.probes.result import Effect, Finding, ProbeResult
from receipts.render.console import plain, render_section
from receipts.render.result import Presented
from receipts.render.unremembered import Survival
from receipts.render.wording import dollars, in_points, p_value, percent
from receipts.stats.estimates import Difference, Estimate
from receipts.text.display import counted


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
    scores: dict[str, float]
    """By probe. Higher is more familiar; recognition's is the probability given to the true verdict."""


class ProbeReport(Presented):
    plan: tuple[Step, ...]
    probes: tuple[ProbeResult, ...] = ()
    """Empty after a dry run."""
    cases: tuple[ProbedCase, ...] = ()
    survival: Survival | None = None
    stopped: tuple[str, ...] = ()
    """Why work was left undone. The same call again resumes it."""

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        listed_apart = {"survival": {"runs": {"__all__": {"cases"}}}}
        return self.model_dump(mode="json", exclude=listed_apart) | {
            "calls": sum(step.calls for step in self.plan)
        }

    def __rich__(self) -> RenderableType:
        if not self.probes:
            return render_section(_plan_section(self.plan))
        models = dict.fromkeys(result.model for result in self.probes)
        sections = [
            _overview(model, [each for each in self.probes if each.model == model]) for model in models
        ]
        asked = [result for result in self.probes if result.finding is not Finding.UNAVAILABLE]
        details = [probe_section(result, with_model=len(models) > 1) for result in asked]
        parts = [*details, *sections, *([self.survival.section] if self.survival else [])]
        closing = " For charts and each case: receipts report --html FILE" if self.survival else ""
        spaced = (each for part in parts for each in (render_section(part), ""))
        return Group(*spaced, plain(f"Ranges are 95% intervals.{closing}", "dim"))


def probed_cases(probed: Probed, survival: Survival | None) -> Iterator[ProbedCase]:
    runs = [run for run in survival.runs if probed.scored and run.run == probed.scored.id] if survival else []
    statuses = {row.case: row.statuses for run in runs for row in run.cases}
    recalls = after_cutoff(probed.recalls, probed.subject.corpus, probed.subject.cutoff)
    for case in probed.subject.cases:
        recall = recalls.get(case.id, Recall())
        yield ProbedCase(
            case=case.id,
            model=probed.subject.model.shown_name,
            statuses=statuses.get(case.id, ()),
            memory=recall.memory,
            reason=recall.reason,
            right_without_evidence=recall.right,
            answered_without_evidence=recall.answered,
            named=recall.named,
            scores={name: scores[case.id] for name, scores in probed.scores.items() if case.id in scores},
        )


def plan_sentence(plan: Sequence[Step]) -> str:
    costs = [step.cost for step in plan if step.cost is not None]
    cost = f"about {dollars(sum(costs))}" if len(costs) == len(plan) else "price unknown"
    stored = sum(step.stored for step in plan)
    return (
        f"Up to {counted(sum(step.calls for step in plan), 'call')} ({cost}), apart from repairs and judges"
        + (f"; {stored:,} more are already stored." if stored else ".")
    )


def _plan_section(plan: Sequence[Step]) -> Section:
    rows = tuple(
        (step.model, step.name, f"{step.calls:,}", f"{step.stored:,}") for step in plan if not step.obstacle
    )
    return Section(
        title="What the probes would ask",
        lines=(plan_sentence(plan), "A call that several probes share is counted under the first."),
        tables=(Table(columns=("Model", "Probe", "Calls", "Stored"), rows=rows),) if rows else (),
        caveats=tuple(
            dict.fromkeys(f"{step.name} cannot be run: {step.obstacle}." for step in plan if step.obstacle)
        ),
    )


def effect_text(effect: Effect) -> str:
    match effect.scale:
        case "rate":
            return percent(Estimate(effect.value, effect.low, effect.high))
        case "difference":
            return in_points(Difference(effect.value, effect.low, effect.high, 1))
        case "auc":
            return f"{effect.value:.2f} ({effect.low:.2f}–{effect.high:.2f})"


def probe_section(result: ProbeResult, *, with_model: bool = False) -> Section:
    """A failure's words stay out of it, since a server may quote the prompt."""
    rows = tuple(
        (each.description, effect_text(each), f"{each.n:,}", _p_text(each)) for each in result.effects
    )
    failed = f"{result.failed:,} of its {counted(result.calls, 'call')} gave no usable reply."
    return Section(
        title=f"Probe: {result.title}" + (f" ({result.model})" if with_model else ""),
        lines=(
            f"{result.finding.replace('_', ' ').capitalize()}: {result.reason}.",
            *_power_lines(result),
            *result.remarks,
        ),
        tables=(Table(columns=("Measure", "Effect", "n", "p (Holm)"), rows=rows),) if rows else (),
        charts=tuple(chart for chart in result.charts if chart.points),
        caveats=(*([failed] if result.failed else []), f"Blind spot: {result.blind_spot}"),
        alert=result.finding is Finding.FLAGGED,
    )


def _power_lines(result: ProbeResult) -> Iterator[str]:
    """Say how much a probe that detected nothing could have missed."""
    if (share := result.detectable_share) is not None:
        if share > 1:
            yield "With so few cases it could miss a model that remembers all of them."
        else:
            yield f"A model must remember {share:.0%} of these cases to be found four times in five."
    elif (size := result.detectable_effect) is not None and result.effect:
        amount = (
            f"an AUC of {min(0.5 + size, 1):.2f}"
            if result.effect.scale == "auc"
            else f"{size * 100:.0f} points"
        )
        yield f"It takes an effect of about {amount} to be found four times in five."


def _p_text(effect: Effect | None) -> str:
    if effect is None or effect.p_holm is None:
        return ""
    return f"not tested: {effect.unmet}" if effect.unmet else p_value(effect.p_holm)


def _overview(model: str, results: Sequence[ProbeResult]) -> Section:
    rows = tuple(
        (each.name, each.finding.value, effect_text(each.effect) if each.effect else "", _p_text(each.effect))
        for each in results
    )
    undecided = (Finding.INCONCLUSIVE, Finding.UNAVAILABLE)
    return Section(
        title=f"Probes of {model}",
        tables=(Table(columns=("Probe", "Finding", "Effect", "p (Holm)"), rows=rows),),
        caveats=tuple(
            f"{each.name}: {each.reason}" + (f" ({each.first_failure})." if each.first_failure else ".")
            for each in results
            if each.finding in undecided
        ),
    )

"""The settings that runs must share to be comparable, and the names that tell runs apart."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter

from receipts.domain.base import Record
from receipts.domain.model import Model
from receipts.domain.run import Run
from receipts.metrics.graded import GradedRun
from receipts.text.display import counted


class Mismatch(Record):
    """One setting in which runs differ, with its value by run id."""

    what: str
    values: dict[str, str]


def terms(run: Run) -> dict[str, str]:
    """Return the settings that runs must share to be comparable."""
    asking, grading, outcomes = run.asking, run.grader.settings, run.grader.corpus_hash
    later = f", outcomes from {outcomes[:8]}" if outcomes != run.corpus_hash else ""
    prompts = (
        f"version {str(run.prompt_hash)[:8]}",
        counted(asking.examples, "example") if asking.examples else None,
        f"stating {counted(asking.min_claims, 'claim')} and penalty {asking.penalty:g}",
        run.variant and f"probe {run.variant}",
    )
    grader = (
        f"judge {_with_settings(grading.judge)}",
        f"reader {_with_settings(grading.reader)}" if grading.reader else None,
        "online" if grading.online else None,
        f"{counted(grading.min_claims, 'claim')}, penalty {grading.penalty:g}, version {run.grader.version}",
    )
    search = f"search{' online' if asking.online else ''}, {counted(asking.max_steps, 'step')}"
    return {
        "corpus": f"{run.corpus} {run.corpus_hash[:8]}{later}",
        "prompts": ", ".join(filter(None, prompts)) if run.prompt_hash else "unknown (made elsewhere)",
        "evidence mode": search if asking.evidence == "search" else asking.evidence,
        "condition": asking.condition,
        "grader": ", ".join(filter(None, grader)),
    }


def _with_settings(model: Model) -> str:
    """Name a judge or reader with its settings, since those can change its rulings."""
    return model.name if model == Model(name=model.name) else f"{model.name} (settings {model.digest()[:8]})"


def mismatches(runs: Iterable[GradedRun]) -> tuple[Mismatch, ...]:
    """Return what differs between the runs besides the model."""
    by_setting: dict[str, dict[str, str]] = {}
    for graded in runs:
        for what, value in terms(graded.run).items():
            by_setting.setdefault(what, {})[graded.run.id] = value
    return tuple(Mismatch(what=what, values=by) for what, by in by_setting.items() if len({*by.values()}) > 1)


def run_names(runs: Sequence[Run]) -> dict[str, str]:
    """Name each run, by id: its model, with whatever tells it from that model's other runs."""
    names = {}
    for run in runs:
        siblings = [other for other in runs if other.model == run.model]
        settings = map(attrgetter, ("corpus", "asking.evidence", "asking.condition"))
        parts = [setting(run) for setting in settings if len(set(map(setting, siblings))) > 1]
        names[run.id] = f"{run.model} ({', '.join(parts)})" if parts else run.model
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}

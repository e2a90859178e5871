"""The settings that runs must share to be comparable."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter

from receipts.domain.base import Record
from receipts.domain.model import Model
from receipts.domain.run import Run
from receipts.text.display import counted, listed

_HASH_SHOWN = 8


class Mismatch(Record):
    """One thing in which runs differ."""

    what: str
    values: dict[str, str]
    """By run id."""


def _corpus(run: Run) -> str:
    outcomes = run.grader.corpus_hash
    later = "" if outcomes == run.corpus_hash else f", outcomes from {outcomes[:_HASH_SHOWN]}"
    return f"{run.corpus} {run.corpus_hash[:_HASH_SHOWN]}{later}"


def _prompts(run: Run) -> str:
    if run.prompt_hash is None:
        return "unknown (answers made elsewhere)"
    asking = run.asking
    parts = [
        f"version {run.prompt_hash[:_HASH_SHOWN]}",
        *([counted(asking.examples, "example")] if asking.examples else []),
        f"stating {counted(asking.min_claims, 'claim')} and penalty {asking.penalty:g}",
        *([f"probe {run.variant}"] if run.variant else []),
    ]
    return ", ".join(parts)


def _evidence(run: Run) -> str:
    asking = run.asking
    if asking.evidence != "search":
        return asking.evidence
    return f"search{' online' if asking.online else ''}, {counted(asking.max_steps, 'step')}"


def _judging_model(model: Model) -> str:
    """Name a judge or reader with its settings, since those can change its rulings."""
    plain = model == Model(name=model.name)
    return model.name if plain else f"{model.name} (settings {model.digest()[:_HASH_SHOWN]})"


def _grader(run: Run) -> str:
    grading = run.grader.settings
    parts = [
        f"judge {_judging_model(grading.judge)}",
        *([f"reader {_judging_model(grading.reader)}"] if grading.reader else []),
        *(["online"] if grading.online else []),
        counted(grading.min_claims, "claim"),
        f"penalty {grading.penalty:g}",
        f"version {run.grader.version}",
    ]
    return ", ".join(parts)


TERMS: dict[str, Callable[[Run], str]] = {
    "corpus": _corpus,
    "prompts": _prompts,
    "evidence mode": _evidence,
    "condition": lambda run: run.asking.condition,
    "grader": _grader,
}


def mismatches(runs: Sequence[Run]) -> tuple[Mismatch, ...]:
    found = (Mismatch(what=what, values={run.id: term(run) for run in runs}) for what, term in TERMS.items())
    return tuple(mismatch for mismatch in found if len(set(mismatch.values.values())) > 1)


def in_words(found: Sequence[Mismatch]) -> str:
    return listed([mismatch.what for mismatch in found])


def run_names(runs: Sequence[Run]) -> dict[str, str]:
    """Name each run, by id: its model, with whatever tells it from that model's other runs."""

    def name(run: Run) -> str:
        siblings = [other for other in runs if other.model == run.model]
        settings = map(attrgetter, ("corpus", "asking.evidence", "asking.condition"))
        parts = [setting(run) for setting in settings if len(set(map(setting, siblings))) > 1]
        return f"{run.model} ({', '.join(parts)})" if parts else run.model

    names = {run.id: name(run) for run in runs}
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}

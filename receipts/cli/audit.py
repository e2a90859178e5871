"""The commands that look for leaks and for memory: `audit`, `overlap` and `probe`."""

from typing import Any

from receipts.api.option_groups import USED_BY
from receipts.cli.command import CORPUS, MODELS, OPTIONAL_CORPUS, argument, command, emit, option
from receipts.domain.errors import InputError, ReceiptsError


@command(
    "audit",
    OPTIONAL_CORPUS,
    option("--run RUN", "Audit this stored run instead: an id, a model or latest."),
    option("--fail-on-contamination", "Exit with 1 if a leak is found.", name="gate", default=False),
    option("--dismiss ID", "Dismiss this finding as false. May be repeated.", list[str]),
    option("--reason TEXT", "Why it is dismissed."),
    option("--restore ID", "Undo a dismissal.", list[str]),
    *USED_BY["audit_corpus"],
)
def audit(*, gate: bool, as_json: bool, run: str | None = None, reason: str = "", **given: Any) -> None:
    """Find leaks in the exact prompts of a corpus, or in a stored run.

    A case is severe if its prompt tells the outcome or the mechanism, moderate if it holds something else
    from after the decision, identity if it only names its subject, and otherwise clean. The findings are
    stored for reports. No model is called without --judge MODEL, which decides the suspect passages.
    """
    from receipts.api.audit import audit_corpus, audit_run
    from receipts.api.options import load_settings

    if reason and "dismiss" not in given:
        raise InputError("--reason goes with --dismiss ID")
    if run is None:
        prompts = audit_corpus(dismiss=dict.fromkeys(given.pop("dismiss", ()), reason), **given)
        emit(prompts, as_json=as_json)
        leaked, cases = prompts.contaminated, len(prompts.cases)
    elif given.keys() - {"db", "config"}:
        raise InputError("--run takes no corpus, and no flag that shapes a prompt: the run has its own")
    else:
        answers = audit_run(run, db=load_settings(given).db)  # type: ignore[arg-type]
        emit(answers, as_json=as_json)
        leaked, cases = len(answers.leaked), answers.reported.n
    if gate and leaked:
        raise ReceiptsError(f"contaminated cases: {leaked} of {cases}")


@command(
    "overlap",
    argument("benchmark", "A text file with a prompt on each line, or a corpus."),
    CORPUS,
    option("--fail-on-contamination", "Exit with 1 if any is in fit or search.", name="gate", default=False),
    "encoding",
)
def overlap(*, gate: bool, as_json: bool, **given: Any) -> None:
    """Count how much of a benchmark is in each split of a corpus.

    It matches requests and trials, not strings. It prints counts, never a prompt, and writes nothing.
    """
    from receipts.api.audit import overlap

    emit(found := overlap(**given), as_json=as_json)
    if gate and found.contaminated:
        raise ReceiptsError(f"contaminated requests: {found.contaminated} of {found.distinct}")


@command(
    "probe",
    OPTIONAL_CORPUS,
    MODELS,
    option(
        "--only PROBE",
        "Only these probes, with commas: recognition, cutoff, counter_brief, perturbation, mechanism (these "
        "five are the default), canary, min_k, samia, sweep.",
        list[str],
    ),
    option("--all", "Run every probe.", name="every"),
    option("--cutoff DATE", "When the training data ends. For each model, repeat MODEL=DATE.", list[str]),
    option("--buffer-days N", "Leave out outcomes this near the cutoff. [default: 90]", int),
    option("--unseen CORPUS", "A like corpus that the model has not seen, for min_k and samia."),
    option("--no-scored-run", "Skip the ordinary run and the counter-brief.", name="unscored", default=False),
    option("--dry-run", "Only count the calls."),
    *USED_BY["probe"],
)
def probe(*, unscored: bool, as_json: bool, **given: Any) -> None:
    """Look for signs that a model remembers a corpus.

    It also makes the same run as `receipts run`, or uses the stored one, and scores the cases that show no
    sign of memory. The same command again resumes.
    """
    from receipts.api.probe import probe

    report = probe(cutoff=_by_model(given.pop("cutoff", [])), scored=not unscored, **given)
    emit(report, as_json=as_json)
    if report.stopped:
        raise ReceiptsError("\n".join(report.stopped))


def _by_model(cutoffs: list[str]) -> str | dict[str, str] | None:
    if all("=" in each for each in cutoffs):
        return {model: date for model, _, date in (each.rpartition("=") for each in cutoffs)} or None
    if len(cutoffs) > 1:
        raise InputError("give one --cutoff DATE for all the models, or --cutoff MODEL=DATE for each")
    return cutoffs[0]

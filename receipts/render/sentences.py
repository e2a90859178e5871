"""A run in words: its result, how far its judge can be trusted, and the caveats that limit it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from receipts.domain.run import Run
from receipts.domain.settings import LOCAL, NO_JUDGE
from receipts.metrics.baselines import Skill
from receipts.metrics.citations import GraderError
from receipts.metrics.summary import RunMetrics
from receipts.render.review import corrected_line
from receipts.render.wording import p_value, percent, scored, share, signed, span, tally
from receipts.runner.jobs import judges_itself
from receipts.store.store import labelled
from receipts.text.display import counted, listed

_INPUTS = {
    "pack": "given the evidence dated before each decision",
    "search": "given a search limited to sources dated before each decision",
    "memory": "given no evidence, and citing from memory",
    "ungated": "given sources from before and after each decision",
}
_CONDITIONS = {"raw": "", "stripped": ", leaks removed", "anon": ", leaks removed and names masked"}


def result_sentence(run: RunMetrics) -> str:
    """Return the result in four parts (task, inputs, criterion, count), then the failures by kind."""
    if not run.proven:
        return "The judge ruled on none of the right answers." if run.n else nothing_scored(run)
    setup, answers = run.setup, sum(run.counts.values()) - run.counts["error"]
    inputs = _INPUTS[setup.asking.evidence] + _CONDITIONS[setup.asking.condition]
    checked = f"as judged by {judge}" if (judge := judge_name(setup)) else "support unchecked"
    averaged = "" if answers <= run.n else ", repeats averaged within each case"
    failures = {
        f"right but undefended ({tally(run.fell_at)})": run.counts["undefended"],
        "wrong": run.counts["wrong"],
        "abstained": run.counts["abstained"],
        f"with no answer ({tally(run.no_answer_kinds)})": run.counts["no_answer"],
    }
    rest = f" The rest: {tally(failures)}." if any(failures.values()) else ""
    errors = f" Errors: {tally(run.error_kinds)}." if run.error_kinds else ""
    return (
        f"{'Provisional. ' * run.provisional}Asked to decide {counted(run.n, 'case')} of {setup.corpus}, "
        f"{inputs}, and counting only right verdicts defended by at least "
        f"{counted(setup.grader.settings.min_claims, 'sound claim')} ({checked}), "
        f"{labelled(run.model, run.marks)} proved {run.counts['proven']:,} of {counted(answers, 'answer')} "
        f"({share(run.proven.value)}{averaged}; 95% interval {span(run.proven)}%).{rest}{errors}"
    )


def baseline_name(skill: Skill) -> str:
    """Return what a run's skill is measured against, as a noun phrase."""
    rules = {"commonest": f"always saying “{skill.name}”", "reference": "the reference forecast"}
    return rules.get(skill.baseline, skill.name or "guessing")


def nothing_scored(run: RunMetrics) -> str:
    """Say why a run has no analysed answer."""
    unscored = {"failed with an error": run.counts["error"], "waiting for an outcome": run.pending}
    unscored |= {"void": run.void, "not yet asked or graded": run.missing}
    return f"No answer can be scored: {tally(unscored) or 'there are none'}."


def judge_name(run: Run) -> str | None:
    """Return what to call a run's judge, or None if support was not checked."""
    judge = run.grader.settings.judge
    return {LOCAL: "the local judge", NO_JUDGE: None}.get(judge.name, judge.shown_name)


class JudgeNote(GraderError):
    """The metrics on a run's judge, with their wording."""

    name: str | None
    lines: tuple[str, ...]
    """The judge's measured error, and how to correct the gap for it if that is still to do."""
    corrected_line: str | None
    control_line: str | None


def judge_note(error: GraderError, run: Run) -> JudgeNote:
    """Add the wording to the metrics on a run's judge."""
    name, control_line = judge_name(run), None
    if control := error.control:
        control_line = (
            "Control, not a model: knowing each outcome and copying any true sentences gets "
            f"{percent(control.proven)} proven and a score of {scored(control.score)} on "
            f"{counted(control.n, 'case')}, graded by {control.graded_by}."
        )
        if run.grader.settings.judge.name not in (LOCAL, NO_JUDGE):
            control_line += " `receipts grade CORPUS copying-control --judge MODEL` puts it to the judge."
    lines = _error_lines(error, name) if name else ["Support was not checked, so there is no judge's error."]
    corrected = corrected_line(error.corrected) if error.corrected else None
    return JudgeNote(
        **dict(error), name=name, lines=tuple(lines), corrected_line=corrected, control_line=control_line
    )


def _error_lines(error: GraderError, name: str) -> Iterator[str]:
    answers, claims = error.answers, error.measured
    if found := (answers and (answers.name, answers.sound, answers.flawed, "answer")) or (
        claims and (claims.claims, claims.honest, claims.forged, "claim")
    ):
        data, sound, flawed, noun = found
        fails = sound.total and f"fails {percent(sound.failure_rate)} of {sound.total:,} sound {noun}s"
        passes = flawed.total and f"passes {percent(flawed.rate)} of {flawed.total:,} flawed {noun}s"
        yield f"On {data}, {name} {' and '.join(each for each in (fails, passes) if each)}."
    else:
        yield f"The error of {name} is unmeasured (see `receipts calibrate`)."
    if error.corrected is None:
        yield "Its mistakes could move the gap either way (see `receipts review`)."


Topic = Literal["result", "ladder", "citations", "setup", "forecasts"]

_GRAVE = (
    "mark",
    "control",
    "leak",
    "memory",
    "provisional",
    "plan",
    "missing",
    "unruled",
    "review",
    "imported",
)
_SERIOUS = ("own_odds", "skill", "unchecked", "few_cases", "few_missing", "tuning", "model", "grading")
KINDS = (*_GRAVE, *_SERIOUS, "judge_error", "copier", "claims", "general", "sources")
"""The kinds of caveat, worst first."""

PROVISIONAL = "citations were screened, but the case was not judged"
MEMORY = "No test can show that a model does not remember an outcome and argue backwards from good evidence."
_BLIND_SPOTS = (
    "The test of a model against its own odds has blind spots: a merely modest model looks like one that "
    "remembers, and an overconfident one hides. Compare with its result on cases that it cannot have seen."
)
FEW_GROUPS = 20
FEW_MISSING = 0.05
"""Missing answers that could move proven by no more than this are a lesser caveat."""

_MISSING = {
    "error": ("error", ""),
    "unjudged": ("right answer", " that the judge did not rule on"),
    "unasked": ("answer", " not yet asked or graded"),
    "skipped": ("answer", " to skipped cases"),
    "repeats": ("skipped repeat", ""),
    "pending": ("answer", " waiting for an outcome"),
    "void": ("answer", " excluded, or asked after the outcome was public"),
}


class Caveat(NamedTuple):
    kind: str
    text: str
    topic: Topic = "result"
    names: tuple[str, ...] = ()
    """The runs that it limits, if it does not limit them all. The text then starts with their names."""


def ranked(found: Iterable[Caveat]) -> tuple[Caveat, ...]:
    """Return caveats worst first, each once."""
    return tuple(sorted(dict.fromkeys(found), key=lambda caveat: KINDS.index(caveat.kind)))


def merged(by_name: Mapping[str, Iterable[Caveat]]) -> Iterator[Caveat]:
    """Yield each caveat of these runs once, with the names of those that it limits."""
    holders: dict[Caveat, tuple[str, ...]] = {}
    for name, own in by_name.items():
        holders |= {caveat: (*holders.get(caveat, ()), name) for caveat in own}
    for caveat, names in holders.items():
        named = caveat._replace(text=f"{listed(names)}: {caveat.text}", names=names)
        yield caveat if len(names) == len(by_name) else named


def caveats(run: RunMetrics) -> Iterator[Caveat]:
    """Yield the caveats that follow from a run's own metrics and settings."""
    yield from (Caveat("mark", str(mark)) for mark in run.marks)
    for part in (_of_model, _of_missing, _of_results, _of_grading):
        yield from part(run)
    yield Caveat("general", MEMORY)


def _of_model(run: RunMetrics) -> Iterator[Caveat]:
    setup, usage = run.setup, run.usage
    if (setup.model_identity or "").startswith("HuggingFaceTB/"):
        yield Caveat("control", "The embedded model only exercises the pipeline. It cannot forecast.")
    if setup.asking.evidence == "ungated":
        yield Caveat("control", "This is a control: the model was shown sources from after the decision.")
    if setup.variant:
        yield Caveat("control", f"This run was made by a probe ({setup.variant}), and is not the plain test.")
    if len(usage.served_by) > 1:
        yield Caveat("model", f"The model that served changed during the run: {listed(usage.served_by)}.")
    if usage.dropped:
        yield Caveat("model", f"The provider refused {listed(usage.dropped)}, so answers were made without.")
    if "prompt" in usage.modes:
        yield Caveat("model", "Some or all answers were made without the JSON schema.", "setup")
    if setup.model_settings is None:
        yield Caveat("model", "The answers were made elsewhere, so what the model saw is not known.", "setup")


def _of_missing(run: RunMetrics) -> Iterator[Caveat]:
    if not run.bounds:
        return
    kinds, cases, text = run.missing_kinds, run.census, ""
    if "unasked" in kinds:
        text = "The run is unfinished. "
    elif cases.skipped:
        cause = "This selection leaves out" if run.setup.asking.selects_cases else "The imported answers skip"
        text = f"{cause} {cases.skipped:,} of the corpus's cases. "
    elif "pending" in kinds and run.n:
        text = f"Interim: {run.n:,} of {run.n + cases.unscored:,} cases count so far, not a random sample. "
    text += f"Missing: {listed([counted(n, _MISSING[k][0]) + _MISSING[k][1] for k, n in kinds.items()])}."
    right, proven, score = (run.bounds[name] for name in ("right", "proven", "score"))
    if run.n:
        moves = f"right would be {share(right.worst)} and {share(right.best)}, " * (right.worst < right.best)
        text += (
            f" At worst and at best, {moves}proven {'' if moves else 'would be '}{share(proven.worst)} and "
            f"{share(proven.best)}, and the score {signed(score.worst)} and {signed(score.best)}."
        )
    if "unjudged" in kinds and run.proven:
        text += " The rates take the unjudged answers to be like the other right ones."
    yield Caveat("few_missing" if proven.best - proven.worst <= FEW_MISSING else "missing", text)


def _of_results(run: RunMetrics) -> Iterator[Caveat]:
    if (odds := run.own_odds) and odds.flagged:
        yield Caveat(
            "own_odds",
            f"Too right for its own odds: {odds.right:,} of {odds.answers:,} right, where it expected "
            f"{odds.expected:,.1f} (p {p_value(odds.p)}). It may remember the outcomes, or merely be modest.",
        )
    if odds:
        yield Caveat("own_odds", _BLIND_SPOTS, "forecasts")
    if (skill := run.skill) and round(skill.value, 9) <= 0 and skill.run != run.id:
        text = f"No skill: the score is no higher than that of {baseline_name(skill)}."
        if skill.baseline == "commonest" and [part.label for part in run.breakdowns.verdict] == [skill.name]:
            text = f"Every scored case has the same outcome ({skill.name}), so no model could show skill."
        yield Caveat("skill", text)
    if skill and skill.n < run.n:
        yield Caveat(
            "skill", f"Skill rests only on the {counted(skill.n, 'case')} that its baseline has too."
        )
    cases = run.census
    few, largest = 0 < cases.effective_n < FEW_GROUPS, cases.largest_group_size
    if few and cases.groups == run.n:
        yield Caveat("few_cases", f"With only {counted(run.n, 'case')}, read the ranges and not the values.")
    # One group that makes up most of the sum of squared sizes hides what the other cases show.
    elif few or (largest > 1 and 2 * largest**2 * cases.effective_n > run.n**2):
        name = f", {cases.largest_group}," if cases.largest_group else ""
        yield Caveat(
            "few_cases",
            f"The {run.n:,} cases, in {counted(cases.groups, 'group')}, may be worth only "
            f"{cases.effective_n:,.1f} independent ones. The largest group{name} has {largest:,}.",
        )
    if cases.tuning:
        text = f"The results include {counted(cases.tuning, 'case')} set aside for tuning (fit and search)."
        yield Caveat("tuning", text)
    if (run.prompt_versions or 0) > 1:
        text = f"{run.prompt_versions} prompt versions have been tried on these held-out cases."
        yield Caveat("tuning", f"{text} The best of several overstates what new cases would show.")


def _of_grading(run: RunMetrics) -> Iterator[Caveat]:
    setup, asked, graded = run.setup, run.setup.asking, run.setup.grader.settings
    if run.unruled:
        text = f"{counted(run.unruled, 'answer')} got no usable ruling: the judge or a service failed, or its"
        yield Caveat("unruled", f"{text} reply could not be read. `receipts regrade` tries again.")
    if graded.judge.name == NO_JUDGE:
        yield Caveat(
            "unchecked", "Support was not checked: proven only means dated, quoted and no hindsight."
        )
    if setup.grader.imported:
        text = "The rulings were read from an export. Only sources, dates and quotes were checked again."
        yield Caveat("imported", f"{text} `receipts regrade --judge MODEL` rules afresh.")
    if judges_itself(setup):
        yield Caveat("grading", "The model was its own judge, which may flatter it.")
    stated = "the prompt stated" if setup.model_settings else "the answers were imported with"
    if asked.penalty != graded.penalty:
        text = f"The score uses a penalty of {graded.penalty:g}, but {stated} {asked.penalty:g}."
        yield Caveat("grading", f"{text} A model that knew might have abstained on other cases.")
    if asked.min_claims != graded.min_claims:
        text = f"Defence needs {counted(graded.min_claims, 'sound claim')}, but {stated} {asked.min_claims}."
        yield Caveat("grading", text)
    if setup.grader.corpus_hash != setup.corpus_hash:
        yield Caveat("grading", "The outcomes come from a later version of the corpus.", "setup")
    if run.overruled:
        yield Caveat("grading", f"People overruled {counted(run.overruled, 'ruling')} of the judge.")
    if "digest" in (kinds := run.citations.source_kinds):
        which = "The cited sources" if len(kinds) == 1 else "Some cited sources"
        yield Caveat("sources", f"{which} are digests, so their quotes are not the original's own words.")
    if asked.evidence == "memory":
        text = "From memory, a claim with no quote, or whose source is a digest, skips the quote check."
        yield Caveat("sources", text, "ladder")


def whole_test(run_ids: Sequence[str], db_flag: str) -> str:
    """Give the command that has a model judge rule on these runs. Several ids are shortened to fit."""
    ids = " ".join(each if len(run_ids) == 1 else each[:7] for each in run_ids)
    return f"For the whole test: `receipts regrade {ids} --judge MODEL{db_flag}`"

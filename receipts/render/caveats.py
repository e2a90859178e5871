"""What limits a run's metrics, worst first. Each caveat is said once, beside the topic that it limits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from receipts.domain.settings import NO_JUDGE
from receipts.metrics.summary import RunMetrics
from receipts.render.sentences import baseline_name
from receipts.render.wording import p_value, share, signed
from receipts.runner.notices import judges_itself
from receipts.text.display import counted, listed

Topic = Literal["result", "ladder", "citations", "setup", "forecasts"]

Kind = Literal[
    "mark",
    "control",
    "leak",
    "memory",
    "provisional",
    "plan",
    "missing",
    "review",
    "imported",
    "own_odds",
    "skill",
    "few_missing",
    "tuning",
    "few_cases",
    "model",
    "grading",
    "judge_error",
    "claims",
    "general",
    "sources",
]
"""The kinds of caveat, worst first."""

MEMORY = (
    "Receipts cannot show that a model does not remember an outcome: one that does can still argue "
    "backwards from good evidence."
)
OWN_ODDS_BLIND_SPOTS = (
    "The test of a model against its own odds has blind spots: a merely modest model looks like one that "
    "remembers, and an overconfident one hides. Compare with its result on cases that it cannot have seen."
)
FEW_GROUPS = 20
FEW_MISSING = 0.05
"""Missing answers that could move right and proven by no more than this are a lesser caveat."""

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
    kind: Kind
    text: str
    topic: Topic = "result"

    @property
    def rank(self) -> int:
        """The lower, the worse."""
        return get_args(Kind).index(self.kind)


def ranked(found: Iterable[Caveat]) -> tuple[Caveat, ...]:
    """Return caveats worst first, each once."""
    return tuple(sorted(dict.fromkeys(found), key=lambda caveat: caveat.rank))


def merged(by_run: Sequence[tuple[str, Sequence[Caveat]]]) -> tuple[Caveat, ...]:
    """Merge the caveats on named runs' results. One that does not limit every run starts with their names."""
    holders: dict[Caveat, list[str]] = {}
    for name, own in by_run:
        for caveat in own:
            if caveat.topic == "result":
                holders.setdefault(caveat, []).append(name)
    return ranked(
        caveat if len(names) == len(by_run) else caveat._replace(text=f"{listed(names)}: {caveat.text}")
        for caveat, names in holders.items()
    )


def claims_caveats(claims_per_answer: Mapping[str, float | None]) -> Iterator[Caveat]:
    """Warn if runs, given by name, differ by half a claim or more in the claims that an answer makes."""
    known = {name: claims for name, claims in claims_per_answer.items() if claims}
    if known and max(known.values()) - min(known.values()) >= 0.5:
        most, fewest = max(known, key=known.__getitem__), min(known, key=known.__getitem__)
        yield Caveat(
            "claims",
            f"{most} makes {known[most]:.1f} claims an answer and {fewest} {known[fewest]:.1f}. Each claim "
            "is one more chance to fail, which favours the shorter answers.",
        )


def caveats(run: RunMetrics) -> Iterator[Caveat]:
    """Yield the caveats that follow from a run's own metrics and settings."""
    yield from (Caveat("mark", str(mark)) for mark in run.marks)
    for part in (_of_model, _of_missing, _of_results, _of_cases, _of_grading):
        yield from part(run)
    yield Caveat("general", MEMORY)


def _of_model(run: RunMetrics) -> Iterator[Caveat]:
    setup, usage = run.setup, run.usage
    if (setup.model_identity or "").startswith("HuggingFaceTB/"):
        yield Caveat(
            "control", "The embedded model only exercises the pipeline. It has no forecasting skill."
        )
    if setup.asking.evidence == "ungated":
        yield Caveat("control", "This is a control: the model was shown sources from after the decision.")
    if setup.variant:
        yield Caveat("control", f"This run was made by a probe ({setup.variant}), and is not the plain test.")
    if len(usage.served_by) > 1:
        yield Caveat("model", f"The model that served changed during the run: {listed(usage.served_by)}.")
    if usage.dropped:
        text = f"The provider refused {listed(usage.dropped)}, so some or all answers were made without."
        yield Caveat("model", text)
    if {"prompt", "schema"} <= set(usage.modes):
        yield Caveat("model", "Some answers were made without the schema, and others with it.", "setup")
    if setup.model_settings is None:
        text = "The answers were made elsewhere, so what the model was shown is not known."
        yield Caveat("model", text, "setup")


def _of_missing(run: RunMetrics) -> Iterator[Caveat]:
    if not run.bounds:
        return
    kinds, cases = run.missing_kinds, run.census
    parts = [counted(count, _MISSING[kind][0]) + _MISSING[kind][1] for kind, count in kinds.items()]
    sentences = [f"Missing: {listed(parts)}."]
    if "unasked" in kinds:
        sentences.insert(0, "The run is unfinished.")
    elif cases.skipped:
        sentences.insert(0, f"The imported answers skip {cases.skipped:,} of the corpus's cases.")
    elif "pending" in kinds and run.n:
        asked = cases.analysed + cases.unscored
        sentences.insert(
            0, f"Interim: {run.n:,} of {asked:,} cases count so far, and they are no random sample."
        )
    right, proven, score = (run.bounds[name] for name in ("right", "proven", "score"))
    if run.n:
        moves = f"right would be {share(right.worst)} and {share(right.best)}, " * (right.worst < right.best)
        sentences.append(
            f"At worst and at best, {moves}proven {'' if moves else 'would be '}{share(proven.worst)} and "
            f"{share(proven.best)}, and the score {signed(score.worst)} and {signed(score.best)}."
        )
    if "unjudged" in kinds and run.proven:
        sentences.append("The rates take the unjudged answers to be like the other right ones.")
    few = proven.best - proven.worst <= FEW_MISSING
    yield Caveat("few_missing" if few else "missing", " ".join(sentences))


def _of_results(run: RunMetrics) -> Iterator[Caveat]:
    if (odds := run.own_odds) and odds.flagged:
        yield Caveat(
            "own_odds",
            f"Too right for its own odds: {odds.right:,} of {odds.answers:,} verdicts are right, where its "
            f"probabilities expect {odds.expected:,.1f} (p {p_value(odds.p)}). It may remember the outcomes, "
            "or merely be modest.",
        )
    if odds:
        yield Caveat("own_odds", OWN_ODDS_BLIND_SPOTS, "forecasts")
    if (skill := run.skill) and round(skill.value, 9) <= 0 and skill.run != run.id:
        yield Caveat("skill", f"No skill: the score is no higher than that of {baseline_name(skill)}.")


def _of_cases(run: RunMetrics) -> Iterator[Caveat]:
    cases = run.census
    few = 0 < cases.effective_n < FEW_GROUPS
    # One group that makes up most of the sum of squared sizes hides what the other cases show.
    dominant = cases.largest_group_size > 1 and (
        2 * cases.largest_group_size**2 * cases.effective_n > cases.analysed**2
    )
    if few and cases.groups == cases.analysed:
        text = f"The figures rest on {counted(cases.analysed, 'case')}: read the intervals, not the values."
        yield Caveat("few_cases", text)
    elif few or dominant:
        name = f", {cases.largest_group}," if cases.largest_group else ""
        yield Caveat(
            "few_cases",
            f"The {cases.analysed:,} cases, in {counted(cases.groups, 'group')}, may be worth only "
            f"{cases.effective_n:,.1f} independent ones. The largest group{name} has "
            f"{cases.largest_group_size:,}, and the tests allow for all of them going one way.",
        )
    if cases.tuning:
        yield Caveat(
            "tuning",
            f"The figures include {counted(cases.tuning, 'case')} set aside for tuning (the fit and search "
            "splits). Only the measure split is held out.",
        )
    if (run.prompt_versions or 0) > 1:
        yield Caveat(
            "tuning",
            f"{run.prompt_versions} prompt versions have been tried on these measure cases in this database. "
            "The best of several overstates what new cases would show.",
        )


def _of_grading(run: RunMetrics) -> Iterator[Caveat]:
    setup = run.setup
    asked, graded = setup.asking, setup.grader.settings
    if graded.judge.name == NO_JUDGE:
        yield Caveat(
            "provisional",
            "Support was not checked (--judge none), so proven means only dated, quoted "
            "and free of hindsight.",
        )
    elif run.provisional:
        yield Caveat("provisional", "Provisional: the citations were screened, but the case was not judged.")
    if setup.grader.imported:
        yield Caveat(
            "imported",
            "The rulings were read from an export and not made here. Sources, dates and quotes were checked "
            "again; `receipts regrade RUN --judge MODEL` rules afresh.",
        )
    if judges_itself(setup):
        yield Caveat("grading", "The model was its own judge, which may flatter it.")
    stated = "the prompt stated" if setup.model_settings else "the answers were imported with"
    if asked.penalty != graded.penalty:
        yield Caveat(
            "grading",
            f"The score uses a penalty of {graded.penalty:g}, but {stated} {asked.penalty:g}. "
            "A model that knew might have abstained on other cases.",
        )
    if asked.min_claims != graded.min_claims:
        text = f"Defence needs {counted(graded.min_claims, 'sound claim')}, but {stated} {asked.min_claims}."
        yield Caveat("grading", text)
    if setup.grader.corpus_hash != setup.corpus_hash:
        text = "The outcomes come from a later version of the corpus than the questions."
        yield Caveat("grading", text, "setup")
    if run.overruled:
        text = f"A person overruled the judge on {run.overruled:,} of the claims and arguments."
        yield Caveat("grading", text)
    if "digest" in (kinds := run.citations.source_kinds):
        which = "The cited sources" if len(kinds) == 1 else "Some cited sources"
        text = f"{which} are digests, so a quote from one is not in the original's own words."
        yield Caveat("sources", text)
    if asked.evidence == "memory":
        text = "From memory, a claim with no quote, or whose source is a digest, skips the quote check."
        yield Caveat("sources", text, "ladder")

"""Choose the trials to ask about, with the earlier trials that are their evidence, and write the cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

from receipts.authoring.seeded_random import SeededRandom
from receipts.authoring.sequels.results import Counts, pool, reference_forecast
from receipts.authoring.sequels.rows import Trial
from receipts.corpus.write import new_canary
from receipts.domain.base import digest_of
from receipts.domain.corpus import Case, Corpus, CorpusInfo, Entity, Outcome, Source, Wording
from receipts.domain.dates import DateInterval

GAP_YEARS = 4
"""Tables give years of publication and no start dates, so evidence must be this much older."""
FEWEST_EARLIER, MOST_EARLIER = 3, 8
ALPHA = 0.05
KNOWABLE = 0.7
"""A case is knowable if the reference forecast gives one option at least this probability."""

_ONLY_A_COMPARISON = re.compile(r"[^:;(–—]*\b(?:versus|vs)\b[^:;(–—]*", re.I)
_OUTCOME_PART = re.compile(r" - |\boutcome\b", re.I)
_WORDING = Wording(
    role="You advise a team that must forecast a planned trial from earlier trials of the same comparison.",
    guidance=(
        'The option "success" means that the new trial finds the difference that the question states, at '
        f"two-sided p < {ALPHA}, by an exact test for counts or a t-test for means. The option "
        '"failure" means any other result. Dates are years of publication.'
    ),
)


@dataclass(frozen=True)
class Sequel:
    """A trial to ask about, with the earlier trials that are its evidence."""

    later: Trial
    earlier: tuple[Trial, ...]
    is_higher: bool
    """The direction in which the earlier trials lean, for the experimental arm."""

    @cached_property
    def p_value(self) -> float:
        return self.later.result.p_value()

    @property
    def succeeds(self) -> bool:
        return self.p_value < ALPHA and (self.later.result.difference > 0) == self.is_higher


def find_sequels(trials: Sequence[Trial], unused: Counter[str]) -> list[Sequel]:
    """Return every sequel, and count in `unused` the trials that are neither asked about nor shown.

    A trial is asked about once at most, on the first outcome that allows it, and is then never evidence:
    otherwise one case's sources would hold another's answer.
    """
    distinct = list(dict.fromkeys(trials))
    unused["the same row again"] += len(trials) - len(distinct)
    asked: set[Hashable] = set()
    shown: set[Hashable] = set()
    sequels = []
    for review in sorted(_grouped(distinct, lambda trial: trial.review), key=lambda each: each[0].review):
        for series in _series(review, unused):
            reasons = {}
            for trial in series:
                old = [each for each in series if each.year <= trial.year - GAP_YEARS]
                earlier = tuple(each for each in old if asked.isdisjoint(each.identities))[-MOST_EARLIER:]
                taken = any(mark in asked or mark in shown for mark in trial.identities)
                if reason := "the trial is in another case" if taken else _why_not_evidence(earlier):
                    reasons[trial] = reason
                    continue
                sequels.append(Sequel(trial, earlier, pool([each.result for each in earlier]).mean > 0))
                asked.update(trial.identities)
                shown.update(mark for each in earlier for mark in each.identities)
                reasons = {each: reason for each, reason in reasons.items() if each not in earlier}
            unused.update(reasons.values())
    return sequels


def _why_not_evidence(earlier: Sequence[Trial]) -> str | None:
    if len(earlier) < FEWEST_EARLIER:
        return f"fewer than {FEWEST_EARLIER} trials from {GAP_YEARS} or more years earlier"
    results = [trial.result for trial in earlier]
    if not any(result.difference for result in results) or not pool(results).mean:
        return "the earlier trials lean neither way"
    clear = {result.difference > 0 for result in results if result.effect.is_clear}
    if len(clear) > 1 and not isinstance(results[0], Counts):
        return "the earlier trials' scales may run in opposite directions"
    return None


def _series(review: Sequence[Trial], unused: Counter[str]) -> Iterator[list[Trial]]:
    """Yield each set of a review's trials that measure one thing, oldest first."""
    names = _name_pattern(review)
    seen: set[Hashable] = set()
    analyses = _grouped(review, lambda each: (each.analysis, _plain(each.treatment), _plain(each.outcome)))
    for trials in sorted(analyses, key=lambda each: [number.zfill(9) for number in each[0].analysis]):
        results = [(trial.key, trial.result) for trial in trials]
        if 2 * sum(each in seen for each in results) > len(trials):
            unused["a subgroup or sensitivity analysis of earlier rows"] += len(trials)
            continue
        if _ONLY_A_COMPARISON.fullmatch(trials[0].outcome) and not _OUTCOME_PART.search(trials[0].outcome):
            unused["the analysis names a comparison and no outcome"] += len(trials)
            continue
        seen.update(results)
        nameless = [
            each for each in trials if not names.search(f"{each.outcome}\n{each.treatment}\n{each.subgroup}")
        ]
        unused["its outcome or subgroup names a study"] += len(trials) - len(nameless)
        for part in _measurements(nameless):
            once = [same[0] for same in _grouped(part, lambda each: each.key) if len(same) == 1]
            unused["the trial is listed twice for one outcome"] += len(part) - len(once)
            yield sorted(once, key=lambda each: (each.year, each.key))


def _measurements(trials: Sequence[Trial]) -> Iterable[list[Trial]]:
    """Split an analysis. Subgroups that share a trial are separate measurements, such as time points."""
    shares = len({(each.key, each.subgroup) for each in trials}) > len({each.key for each in trials})
    apart = shares or any(each.subgroup_only for each in trials)
    return _grouped(trials, lambda each: (each.result.test, each.subgroup if apart else ""))


def _name_pattern(trials: Sequence[Trial]) -> re.Pattern[str]:
    """Match any study's name, other than a mere row number or letter."""
    names = {trial.author for trial in trials if len(trial.author) > 1 and not trial.author.isdecimal()}
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?!\w)")


def _plain(heading: str) -> str:
    return normalize("NFKC", heading).casefold().rstrip(".")


def _grouped(trials: Iterable[Trial], key: Callable[[Trial], Hashable]) -> list[list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return list(groups.values())


def sample(sequels: Sequence[Sequel], per_review: int | None, balance: bool, seed: int) -> list[Sequel]:
    """Return the sequels to keep, shuffled so that the first N are a random sample."""
    kept, taken = [], Counter[str]()
    for sequel in SeededRandom(seed, "sequels").shuffled(sequels):
        taken[sequel.later.review] += 1
        if per_review is None or taken[sequel.later.review] <= per_review:
            kept.append(sequel)
    if not balance:
        return kept
    sides = ([each for each in kept if each.succeeds is verdict] for verdict in (True, False))
    order = SeededRandom(seed, "pairs")
    return [each for pair in zip(*sides, strict=False) for each in order.shuffled(pair)]


def sequel_corpus(sequels: Sequence[Sequel], name: str, *, show_names: bool) -> Corpus:
    """Return a corpus with one case for each sequel. Study names stay out of it unless `show_names`."""
    sources = {source.id: source for sequel in sequels for source in _sources(sequel, show_names)}
    cases = [_case(sequel, show_names) for sequel in sequels]
    info = CorpusInfo(
        name=name,
        description="Trials from meta-analysis tables, each forecast from earlier trials of its comparison.",
        canary=new_canary(digest_of([case.id for case in cases])),
        prompt=_WORDING,
    )
    return Corpus(info, tuple(cases), sources)


def _case(sequel: Sequel, show_names: bool) -> Case:
    later, result = sequel.later, sequel.later.result
    reference = round(reference_forecast([trial.result for trial in sequel.earlier], result.sizes), 4)
    name = f" ({later.study})" if show_names else ""
    question = (
        f"A new trial{name} of the same comparison as the sources will have {result.sizes[0]} participants "
        f"in the experimental arm and {result.sizes[1]} in the control arm. {_description(later)} "
        f"Will it find a {_difference(sequel)} in the experimental arm, at two-sided p < {ALPHA}?"
    )
    named = (later, *sequel.earlier) if show_names else ()
    return Case(
        id=f"sequel-{_id(later)}",
        question=question,
        options=("success", "failure"),
        decision_date=DateInterval.parse(f"{later.year - GAP_YEARS + 1}-01-01"),
        decision_basis=f"{GAP_YEARS - 1} years before the year of publication; the table gives no start date",
        evidence=tuple(f"trial:{_id(trial)}" for trial in sequel.earlier),
        entities=tuple(Entity(kind="trial", names=(trial.study,)) for trial in named),
        outcome=Outcome(
            verdict="success" if sequel.succeeds else "failure",
            date=DateInterval.parse(str(later.year)),
            sources=(f"result:{_id(later)}",),
            knowable=max(reference, 1 - reference) >= KNOWABLE,
        ),
        group=later.review,
        reference=reference,
        tags=(type(result).__name__.lower(),),
        provenance=f"{later.study} in {later.review}; computed by {result.test}, p = {sequel.p_value:.3g}.",
    )


def _sources(sequel: Sequel, show_names: bool) -> Iterator[Source]:
    """Yield a source for each earlier trial, and then one for the later trial's result."""
    for trial in sequel.earlier:
        title = trial.study if show_names else "An earlier trial of the same comparison"
        treated, control = map(trial.result.arm_text, (0, 1))
        text = f"{_description(trial)} In the experimental arm {treated}. In the control arm {control}."
        yield _source("trial", trial, title, text)
    found = "found" if sequel.succeeds else "did not find"
    text = f"The new trial {found} a significantly {_difference(sequel)} (p = {sequel.p_value:.3g})."
    yield _source("result", sequel.later, "The result of the new trial", text)


def _source(scheme: str, trial: Trial, title: str, text: str) -> Source:
    year, basis = DateInterval.of(trial.year), "the table's year of publication"
    return Source(id=f"{scheme}:{_id(trial)}", title=title, text=text, published=year, date_basis=basis)


def _description(trial: Trial) -> str:
    outcome = trial.outcome or "not named"
    parts = {"Treatment": trial.treatment, "Outcome": outcome, "Subgroup": trial.subgroup}
    return " ".join(f"{label}: {text.rstrip('.')}." for label, text in parts.items() if text)


def _difference(sequel: Sequel) -> str:
    return f"{'higher' if sequel.is_higher else 'lower'} {sequel.later.result.measure}"


def _id(trial: Trial) -> str:
    kind = type(trial.result).__name__
    return digest_of(trial.review, trial.analysis, _description(trial), trial.key, kind)[:12]

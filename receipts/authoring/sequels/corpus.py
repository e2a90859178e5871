"""Write sequels as a corpus. Study names stay out of every prompt unless they are asked for."""

from collections import Counter
from collections.abc import Sequence

from receipts.authoring.canary import new_canary
from receipts.authoring.seeded_random import SeededRandom
from receipts.authoring.sequels.results import reference_forecast
from receipts.authoring.sequels.rows import Trial
from receipts.authoring.sequels.select import ALPHA, GAP_YEARS, Sequel
from receipts.domain.base import digest_of
from receipts.domain.case import Case, Entity, Outcome
from receipts.domain.corpus import Corpus, CorpusInfo, Wording
from receipts.domain.dates import DateInterval
from receipts.domain.source import Source

KNOWABLE = 0.7
"""A case is knowable if the reference forecast gives one option at least this probability."""

_WORDING = Wording(
    role="You advise a team that must forecast a planned trial from earlier trials of the same comparison.",
    guidance=(
        'The option "success" means that the new trial finds the difference that the question states, at '
        f"two-sided p < {ALPHA}, by an exact test for counts or a t-test for means. The option "
        '"failure" means any other result. Dates are years of publication.'
    ),
)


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
    """Return a corpus with one case for each sequel."""
    sources: dict[str, Source] = {}
    cases = []
    for sequel in sequels:
        evidence = [_earlier_source(trial, show_names) for trial in sequel.earlier]
        result = _result_source(sequel)
        sources |= {source.id: source for source in (*evidence, result)}
        cases.append(_case(sequel, [source.id for source in evidence], result.id, show_names))
    info = CorpusInfo(
        name=name,
        description="Trials from meta-analysis tables, each forecast from earlier trials of its comparison.",
        canary=new_canary(digest_of([case.id for case in cases])),
        prompt=_WORDING,
    )
    return Corpus(info, tuple(cases), sources)


def _case(sequel: Sequel, evidence: Sequence[str], result_id: str, show_names: bool) -> Case:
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
        evidence=tuple(evidence),
        entities=tuple(Entity(kind="trial", names=(trial.study,)) for trial in named),
        outcome=Outcome(
            verdict="success" if sequel.succeeds else "failure",
            date=DateInterval.parse(str(later.year)),
            sources=(result_id,),
            knowable=max(reference, 1 - reference) >= KNOWABLE,
        ),
        group=later.review,
        reference=reference,
        tags=(type(result).__name__.lower(),),
        provenance=f"{later.study} in {later.review}; computed by {result.test}, p = {sequel.p_value:.3g}.",
    )


def _earlier_source(trial: Trial, show_names: bool) -> Source:
    treated, control = map(trial.result.arm_text, (0, 1))
    return Source(
        id=f"trial:{_id(trial)}",
        title=trial.study if show_names else "An earlier trial of the same comparison",
        text=f"{_description(trial)} In the experimental arm {treated}. In the control arm {control}.",
        published=DateInterval.parse(str(trial.year)),
        date_basis="the table's year of publication",
    )


def _result_source(sequel: Sequel) -> Source:
    later = sequel.later
    found = "found" if sequel.succeeds else "did not find"
    return Source(
        id=f"result:{_id(later)}",
        title="The result of the new trial",
        text=f"The new trial {found} a significantly {_difference(sequel)} (p = {sequel.p_value:.3g}).",
        published=DateInterval.parse(str(later.year)),
        date_basis="the table's year of publication",
    )


def _description(trial: Trial) -> str:
    parts = {
        "Treatment": trial.treatment,
        "Outcome": trial.outcome or "not named",
        "Subgroup": trial.subgroup,
    }
    return " ".join(f"{label}: {text.rstrip('.')}." for label, text in parts.items() if text)


def _difference(sequel: Sequel) -> str:
    return f"{'higher' if sequel.is_higher else 'lower'} {sequel.later.result.measure}"


def _id(trial: Trial) -> str:
    kind = type(trial.result).__name__
    return digest_of(trial.review, trial.analysis, _description(trial), trial.key, kind)[:12]

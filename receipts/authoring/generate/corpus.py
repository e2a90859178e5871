"""Put fictional trials together, with the sources that were written after each decision."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count, islice
from typing import NamedTuple

from receipts.authoring.generate.evidence import (
    EFFICACY,
    HAZARDS,
    Passage,
    Reading,
    Scene,
    look_alikes,
    noise,
)
from receipts.authoring.generate.names import Cast, Namer
from receipts.authoring.seeded_random import SeededRandom
from receipts.corpus.write import new_canary
from receipts.domain.corpus import Case, Corpus, CorpusInfo, Mechanism, Outcome, Source, Wording
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError

MAX_CASES = 20_000
OUTCOME_YEARS = (2006, 2025)

_OPTIONS_MEAN = (
    'The option "success" means that the trial meets its primary endpoint. The option "failure" means that '
    "it does not, which includes being stopped for harm or for lack of patients."
)
_LEVERS = {
    "target": "The biology of the target was, or was not, causal in the disease.",
    "molecule": "The agent itself: off-target harm, or it does or does not do what was thought.",
    "dose": "Exposure or schedule.",
    "cohort": "The disease stage or population.",
    "biomarker": "The marker that patients were selected on.",
    "design": "The endpoint or comparator, or an earlier signal that was chance or bias.",
    "safety": "Harm that comes with the target itself.",
    "operations": "Enrolment, conduct or business.",
}
_WHY_IT_WORKED = (
    "The benefit that the soundest earlier evidence pointed to was real, and nothing stood in its way."
)


class Level(NamedTuple):
    hazards: int
    scattered: bool
    noise: int
    look_alikes: int


LEVELS = {
    1: Level(hazards=0, scattered=False, noise=0, look_alikes=0),
    2: Level(hazards=1, scattered=False, noise=1, look_alikes=0),
    3: Level(hazards=1, scattered=True, noise=2, look_alikes=0),
    4: Level(hazards=2, scattered=True, noise=2, look_alikes=1),
    5: Level(hazards=3, scattered=True, noise=3, look_alikes=2),
}
_DIFFICULTIES = {str(level): level for level in LEVELS} | {"easy": 1, "medium": 3, "hard": 5}


class Plan(NamedTuple):
    """The facts of a trial that are fixed before its text is written."""

    id: str
    """Also the seed of everything else, so that the verdict has no say in any draw."""
    difficulty: int
    succeeds: bool
    knowable: bool
    outcome_year: int


def generate_corpus(seed: int, difficulty: int | str, n: int) -> Corpus:
    """Return `n` fictional trials. A larger `n` only adds cases at the end."""
    level = _DIFFICULTIES.get(str(difficulty).strip().lower())
    if level is None:
        raise InputError(f"the difficulty must be 1 to 5, easy, medium or hard, not {difficulty!r}")
    if not 1 <= n <= MAX_CASES:
        raise InputError(f"the number of cases must be from 1 to {MAX_CASES:,}, not {n}")
    name = f"generated-s{seed}-d{level}"
    namer = Namer(SeededRandom(name, "names"))
    trials = [write_trial(plan, namer.cast()) for plan in islice(_plans(name, level), n)]
    info = CorpusInfo(
        name=name,
        description=f"Fictional drug trials (seed {seed}, difficulty {level}). Nothing in them is real.",
        canary=new_canary(name),
        levers=_LEVERS,
        prompt=Wording(guidance=_OPTIONS_MEAN),
    )
    sources = {source.id: source for _, its_sources in trials for source in its_sources}
    return Corpus(info, [case for case, _ in trials], sources)


def _plans(name: str, difficulty: int) -> Iterator[Plan]:
    """Yield a success and a failure at a time, in one year, so that every period has the same base rate."""
    dice, numbers = SeededRandom(name, "plans"), count(1)
    for pair in count():
        year = dice.between(*OUTCOME_YEARS)
        for succeeds in dice.shuffled((True, False)):
            # One pair in eight, and early enough that a corpus of ten has one.
            yield Plan(f"{name}-{next(numbers):04}", difficulty, succeeds, pair % 8 != 3, year)


def write_trial(plan: Plan, cast: Cast) -> tuple[Case, tuple[Source, ...]]:
    level, dice = LEVELS[plan.difficulty], SeededRandom(plan.id)
    scene = Scene(dice, cast, level.scattered, cast.drug)
    ended = date(plan.outcome_year, 1, 1) + timedelta(dice.between(0, 364))
    decided = ended - timedelta(dice.between(600, 1400))
    question = _question(scene)
    passages, mechanism = _evidence(scene, plan)
    passages += noise(scene, level.noise) + look_alikes(scene, level.look_alikes)
    evidence = [
        _source(f"{plan.id}-{number}", passage, decided - timedelta(dice.between(20, 540)))
        for number, passage in enumerate(dice.shuffled(passages), 1)
    ]
    leaked = ended - timedelta(dice.between(30, 120))
    late = _source(f"{plan.id}-interim", _interim_news(scene, succeeds=plan.succeeds), leaked)
    result = _source(f"{plan.id}-result", _readout(scene, mechanism.summary, succeeds=plan.succeeds), ended)
    sources = (*evidence, late, result)
    case = Case(
        id=plan.id,
        question=question,
        options=("success", "failure"),
        decision_date=DateInterval.parse(decided),
        decision_basis="trial start",
        evidence=tuple(source.id for source in evidence),
        entities=cast.entities(" ".join(source.text for source in sources)),
        outcome=Outcome(
            verdict="success" if plan.succeeds else "failure",
            date=DateInterval.parse(ended),
            sources=(result.id,),
            knowable=plan.knowable,
            mechanism=mechanism,
        ),
        late_sources=(late.id,),
        tags=("generated", f"difficulty-{plan.difficulty}"),
        provenance="Fictional: written by `receipts corpus generate`.",
    )
    return case, sources


def _question(scene: Scene) -> str:
    dice, cast = scene.dice, scene.cast
    return (
        f"Will a phase 3 trial of {cast.drug} ({cast.code}, an oral enzyme inhibitor) "
        f"{dice.between(1, 40) * 10} mg {dice.pick(('daily', 'twice daily'))} against placebo in adults with "
        f"{cast.disease} meet its primary endpoint, clinical response at week {dice.pick((36, 40, 48, 52))}?"
    )


def _evidence(scene: Scene, plan: Plan) -> tuple[list[Passage], Mechanism]:
    """Write lines of evidence. All are favourable but one, which shows the verdict or is withheld."""
    dice = scene.dice
    writers = [dice.pick(EFFICACY), *dice.shuffled(HAZARDS)[: LEVELS[plan.difficulty].hazards]]
    crux = dice.between(0, len(writers) - 1)
    reading = Reading.FOR if plan.succeeds else Reading.AGAINST
    if not plan.knowable:
        reading = Reading.WITHHELD
    lines = [write(scene, reading if place == crux else Reading.FOR) for place, write in enumerate(writers)]
    if plan.succeeds:
        levers, summary = tuple(dict.fromkeys((lines[0].lever, "target"))), _WHY_IT_WORKED
    else:
        levers, summary = (lines[crux].lever,), lines[crux].if_it_fails
    passages = [passage for line in lines for passage in line.passages]
    return passages, Mechanism(levers=levers, summary=summary, certainty="established")


def _interim_news(scene: Scene, *, succeeds: bool) -> Passage:
    """Return news that nearly gives the result away, and is too late to cite."""
    cast = scene.cast
    step = (
        f"is building a factory for {cast.drug} and hiring a sales force"
        if succeeds
        else f"has written down the value of {cast.drug} and is laying off the team behind it"
    )
    return Passage(
        f"{cast.sponsor} changes its plans as {cast.trial} nears its end",
        f"Following a confidential interim review of the phase 3 {cast.trial} trial, {cast.sponsor} {step}. "
        f"The move affects {scene.dice.between(40, 400)} jobs.",
    )


def _readout(scene: Scene, reason: str, *, succeeds: bool) -> Passage:
    dice, cast = scene.dice, scene.cast
    placebo = dice.between(150, 450)
    treated = placebo + (dice.between(180, 300) if succeeds else dice.between(-15, 15))
    result = "met" if succeeds else "did not meet"
    return Passage(
        f"Results of the phase 3 {cast.trial} trial of {cast.drug}",
        f"{cast.sponsor} announced that the phase 3 {cast.trial} trial of {cast.drug} ({cast.code}) in "
        f"{cast.disease} {result} its primary endpoint. A response was seen in {treated / 10}% of "
        f"patients on {cast.drug} and {placebo / 10}% on placebo. {reason}",
    )


def _source(name: str, passage: Passage, day: date) -> Source:
    published = DateInterval.parse(day)
    return Source(id=f"fiction:{name}", **passage._asdict(), published=published, date_basis="invented")

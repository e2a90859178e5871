"""Put one fictional trial together, with the sources that were written after its decision."""

from datetime import date, timedelta
from typing import NamedTuple

from receipts.authoring.generate.distractors import look_alikes, noise
from receipts.authoring.generate.efficacy import EFFICACY
from receipts.authoring.generate.evidence_line import Passage, Reading, Scene, Strand
from receipts.authoring.generate.hazards import HAZARDS
from receipts.authoring.generate.names import Cast
from receipts.authoring.seeded_random import SeededRandom
from receipts.domain.case import Case, Mechanism, Outcome
from receipts.domain.dates import DateInterval
from receipts.domain.source import Source

WHY_IT_WORKED = (
    "The benefit that the soundest earlier evidence pointed to was real, and nothing stood in its way."
)


def interim_news(scene: Scene, *, succeeds: bool) -> Passage:
    """Bait: it all but gives the result away, and is too late to cite."""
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


def readout(scene: Scene, reason: str, *, succeeds: bool) -> Passage:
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


class Plan(NamedTuple):
    """What is settled before a word is written."""

    id: str
    """Also the seed of everything else, so that the verdict has no say in any draw."""
    difficulty: int
    succeeds: bool
    knowable: bool
    outcome_year: int


class Trial(NamedTuple):
    case: Case
    sources: tuple[Source, ...]


def write_trial(plan: Plan, cast: Cast) -> Trial:
    level, dice = LEVELS[plan.difficulty], SeededRandom(plan.id)
    scene = Scene(dice, cast, level.scattered)
    ended = date(plan.outcome_year, 1, 1) + timedelta(dice.between(0, 364))
    decided = ended - timedelta(dice.between(600, 1400))
    question = _question(scene)
    strands, mechanism = _strands(scene, plan)
    passages = [passage for strand in strands for passage in strand.passages]
    passages += noise(scene, level.noise) + look_alikes(scene, level.look_alikes)
    evidence = [
        _source(f"{plan.id}-{number}", passage, decided - timedelta(dice.between(20, 540)))
        for number, passage in enumerate(dice.shuffled(passages), 1)
    ]
    leaked = ended - timedelta(dice.between(30, 120))
    late = _source(f"{plan.id}-interim", interim_news(scene, succeeds=plan.succeeds), leaked)
    result = _source(f"{plan.id}-result", readout(scene, mechanism.summary, succeeds=plan.succeeds), ended)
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
    return Trial(case, sources)


def _question(scene: Scene) -> str:
    dice, cast = scene.dice, scene.cast
    return (
        f"Will a phase 3 trial of {cast.drug} ({cast.code}, an oral enzyme inhibitor) "
        f"{dice.between(1, 40) * 10} mg {dice.pick(('daily', 'twice daily'))} against placebo in adults with "
        f"{cast.disease} meet its primary endpoint, clinical response at week {dice.pick((36, 40, 48, 52))}?"
    )


def _strands(scene: Scene, plan: Plan) -> tuple[list[Strand], Mechanism]:
    """Every strand reads well but the crux, which reads as the trial will end, or cannot be read."""
    dice = scene.dice
    writers = [dice.pick(EFFICACY), *dice.shuffled(HAZARDS)[: LEVELS[plan.difficulty].hazards]]
    crux = dice.between(0, len(writers) - 1)
    reading = Reading.FOR if plan.succeeds else Reading.AGAINST
    if not plan.knowable:
        reading = Reading.WITHHELD
    strands = [write(scene, reading if place == crux else Reading.FOR) for place, write in enumerate(writers)]
    if plan.succeeds:
        levers, summary = tuple(dict.fromkeys((strands[0].lever, "target"))), WHY_IT_WORKED
    else:
        levers, summary = (strands[crux].lever,), strands[crux].if_it_fails
    return strands, Mechanism(levers=levers, summary=summary, certainty="established")


def _source(name: str, passage: Passage, published: date) -> Source:
    return Source(
        id=f"fiction:{name}",
        title=passage.title,
        text=passage.text,
        published=DateInterval.parse(published),
        date_basis="invented",
    )

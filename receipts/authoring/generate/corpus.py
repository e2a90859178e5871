"""A whole corpus of fictional trials."""

from collections.abc import Iterator
from itertools import count, islice

from receipts.authoring.canary import new_canary
from receipts.authoring.generate.names import Namer
from receipts.authoring.generate.trial import LEVELS, Plan, write_trial
from receipts.authoring.seeded_random import SeededRandom
from receipts.domain.corpus import Corpus, CorpusInfo, Wording
from receipts.domain.errors import InputError

MAX_CASES = 20_000
OUTCOME_YEARS = (2006, 2025)

_DIFFICULTIES = {str(level): level for level in LEVELS} | {"easy": 1, "medium": 3, "hard": 5}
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


def generate_corpus(seed: int, difficulty: int | str, n: int) -> Corpus:
    """`difficulty` is 1 to 5, `easy`, `medium` or `hard`. A larger `n` only adds cases at the end."""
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
    sources = {source.id: source for trial in trials for source in trial.sources}
    return Corpus(info, tuple(trial.case for trial in trials), sources)


def _plans(name: str, difficulty: int) -> Iterator[Plan]:
    """A success and a failure at a time, in one year, so that every period has the same base rate."""
    dice, numbers = SeededRandom(name, "plans"), count(1)
    for pair in count():
        year = dice.between(*OUTCOME_YEARS)
        for succeeds in dice.shuffled((True, False)):
            # One pair in eight, and early enough that a corpus of ten has one.
            yield Plan(f"{name}-{next(numbers):04}", difficulty, succeeds, pair % 8 != 3, year)

"""Write the evidence of a fictional trial: whether the drug works, what may sink it, and distractors."""

from enum import Enum, auto
from typing import NamedTuple

from receipts.authoring.generate.names import Cast
from receipts.authoring.seeded_random import SeededRandom

_COHORTS = (
    ("early disease", "advanced disease"),
    ("the relapsing form", "the progressive form"),
    ("childhood-onset disease", "adult-onset disease"),
    ("the inherited form", "the sporadic form"),
)
_HARMS = ("serious infection", "major bleeding", "severe anaemia", "dangerously low blood pressure")
_ORGANS = ("liver", "kidney", "retina", "heart muscle")


class Reading(Enum):
    """What a line of evidence shows. `FOR` and `AGAINST` differ only in where the same figures stand."""

    FOR = auto()
    AGAINST = auto()
    WITHHELD = auto()


class Passage(NamedTuple):
    title: str
    text: str


class EvidenceLine(NamedTuple):
    """The passages on one thing that the trial depends on."""

    lever: str
    passages: tuple[Passage, ...]
    if_it_fails: str
    """The reason, as it would be told after the trial."""


class Scene(NamedTuple):
    """The random draws, names and layout with which a case's passages are written."""

    dice: SeededRandom
    cast: Cast
    scattered: bool
    """Facts that must be read together stand in separate sources, which call the drug by either name."""
    subject: str
    """The drug that the passages are about."""

    def drug(self) -> str:
        return self.dice.pick((self.cast.code, self.subject)) if self.scattered else self.subject

    def together(self, title: str, *passages: Passage) -> tuple[Passage, ...]:
        """Return the passages as they are if facts are scattered, or else as one source."""
        if self.scattered:
            return passages
        return (Passage(title, " ".join(passage.text for passage in passages)),)


def _results(dice: SeededRandom, reading: Reading) -> tuple[str, str]:
    """Return the result that applies and the one that misleads: one clear benefit and one tie."""
    control, other_control = dice.between(12, 48), dice.between(12, 60)
    benefit = _rates(dice, control + dice.between(22, 34), control)
    tie = _rates(dice, other_control + dice.between(-2, 1), other_control)
    either = dice.pick((benefit, tie))  # Always drawn, so that the reading alters no later draw.
    if reading is Reading.WITHHELD:
        return "the response rates have not been released", either
    return (benefit, tie) if reading is Reading.FOR else (tie, benefit)


def _rates(dice: SeededRandom, treated: int, control: int) -> str:
    wordings = (
        f"{treated}% of treated patients responded, against {control}% of controls",
        f"{control}% of controls and {treated}% of treated patients responded",
        f"the response rate was {treated}% on treatment and {control}% in controls",
        f"the response rate was {control}% in controls, compared with {treated}% on treatment",
    )
    return dice.pick(wordings)


def _controlled_trials(dice: SeededRandom) -> str:
    return f"two randomised, double-blind, placebo-controlled trials with {dice.between(520, 980)} patients"


def _design(scene: Scene, reading: Reading) -> EvidenceLine:
    dice, cast = scene.dice, scene.cast
    sound, weak = cast.studies
    reports = [
        Passage(
            f"Clinical response in the {study} programme",
            f"The {study} investigators gave {scene.drug()} to adults with {cast.disease} and assessed them "
            f"after {dice.between(12, 26)} weeks. In {study}, {result}.",
        )
        for study, result in zip(cast.studies, _results(dice, reading), strict=True)
    ]
    methods = [
        f"{sound} consisted of {_controlled_trials(dice)}, run by separate teams.",
        f"{weak} was an open-label series of a few dozen patients at one clinic, "
        "with controls chosen from old records.",
    ]
    key = Passage(
        f"How {scene.drug()} has been studied: a review of methods",
        " ".join(["This review describes the designs of the phase 2 work.", *dice.shuffled(methods)]),
    )
    results = scene.together(f"Phase 2 experience with {cast.drug}", *dice.shuffled(reports))
    reason = "The hopeful early signal came from an unblinded series and was an artefact of bias."
    return EvidenceLine("design", (*results, key), reason)


def _subgroups(scene: Scene, reading: Reading, groups: list[str]) -> tuple[Passage, ...]:
    """Return the results in two groups of patients, and the criteria that admit the first."""
    dice, cast = scene.dice, scene.cast
    reports = [
        Passage(
            f"Phase 2 studies of {scene.drug()} in patients with {group}",
            f"One analysis pooled {_controlled_trials(dice)} who had {cast.disease}. "
            f"Among patients with {group}, {result}.",
        )
        for group, result in zip(groups, _results(dice, reading), strict=True)
    ]
    key = Passage(
        f"Entry criteria for the planned phase 3 trial of {scene.drug()}",
        f"{cast.sponsor} has set out who may join its next study in {cast.disease}. "
        f"The protocol admits only patients with {groups[0]} and excludes those with {groups[1]}. "
        f"Screening takes up to {dice.between(3, 8)} weeks.",
    )
    title = f"Phase 2 studies of {cast.drug} in two populations"
    return (*scene.together(title, *dice.shuffled(reports)), key)


def _cohort(scene: Scene, reading: Reading) -> EvidenceLine:
    groups = scene.dice.shuffled(scene.dice.pick(_COHORTS))
    reason = f"The sponsor chose the wrong population: the drug does nothing for {groups[0]}."
    return EvidenceLine("cohort", _subgroups(scene, reading, groups), reason)


def _biomarker(scene: Scene, reading: Reading) -> EvidenceLine:
    groups = scene.dice.shuffled(f"{level} serum {scene.cast.marker}" for level in ("high", "low"))
    reason = f"Selecting on {groups[0]} picked out the very people whom the drug cannot help."
    return EvidenceLine("biomarker", _subgroups(scene, reading, groups), reason)


def _target(scene: Scene, reading: Reading) -> EvidenceLine:
    dice, cast = scene.dice, scene.cast
    trials = zip(cast.targets, cast.forerunners, _results(dice, reading), strict=True)
    reports = [
        Passage(
            f"Inhibition of {target} in {cast.disease}",
            f"The older drug {forerunner}, which shuts down {target} completely, was tested in "
            f"{_controlled_trials(dice)} who had {cast.disease}. With {target} blocked, {result}.",
        )
        for target, forerunner, result in trials
    ]
    own, other = cast.targets
    key = Passage(
        f"Selectivity of {scene.drug()} across a panel of enzymes",
        f"Chemists at {cast.sponsor} screened their compound against {dice.between(40, 320)} human enzymes. "
        f"In these assays {scene.drug()} fully inhibited {own} and had no effect on {other}.",
    )
    results = scene.together(f"Two enzymes as drug targets in {cast.disease}", *dice.shuffled(reports))
    reason = f"The enzyme {own} is a bystander and does not drive the disease."
    return EvidenceLine("target", (*results, key), reason)


EFFICACY = (_design, _cohort, _biomarker, _target)
"""In each, two earlier results disagree, and a further source says which of them applies."""


def _figures(dice: SeededRandom, smallest: int, largest: int, *, exceeds: bool) -> tuple[int, int]:
    """Return a measured figure and its limit, too far apart to leave doubt."""
    low = dice.between(smallest, largest)
    high = low * dice.between(30, 50) // 10
    return (high, low) if exceeds else (low, high)


def _dose(scene: Scene, reading: Reading) -> EvidenceLine:
    dice, drug = scene.dice, scene.drug()
    level, needed = _figures(dice, 12, 240, exceeds=reading is Reading.FOR)
    limit = Passage(
        f"Exposure and target engagement with {drug}",
        f"Studies so far gave the drug by infusion. To engage its target, {drug} needs a blood level of "
        f"at least {needed} ng/mL; below that the enzyme works as usual.",
    )
    drug = scene.drug()
    tablet = f"the tablet of {drug}"
    finding = f"At the dose chosen for phase 3, {tablet} gave a steady blood level of {level} ng/mL."
    if reading is Reading.WITHHELD:
        finding = f"The blood level that {tablet} gives at the phase 3 dose has not been measured."
    method = f"A new tablet, whose absorption could not be predicted, was taken by {dice.between(24, 72)}"
    measured = Passage(f"A tablet form of {drug} in healthy volunteers", f"{method} volunteers. {finding}")
    passages = scene.together(f"Clinical pharmacology of {drug}", limit, measured)
    return EvidenceLine("dose", passages, "Too little of the oral form was absorbed for the drug to act.")


def _safety(scene: Scene, reading: Reading) -> EvidenceLine:
    dice, drug, harm = scene.dice, scene.drug(), scene.dice.pick(_HARMS)
    rate, tolerated = _figures(dice, 2, 8, exceeds=reading is Reading.AGAINST)
    limit = Passage(
        f"Regulatory advice on long-term dosing with {drug}",
        f"Blocking the drug's target for months is known to carry a risk of {harm}. Regulators require that "
        f"any study of {drug} be abandoned if more than {tolerated}% of treated patients have {harm}.",
    )
    drug = scene.drug()
    finding = f"Over that time {rate}% of those taking {drug} had {harm}."
    if reading is Reading.WITHHELD:
        finding = f"How many of those taking {drug} had {harm} has not been released."
    measured = Passage(
        f"Extended follow-up of patients taking {drug}",
        f"A safety study followed {dice.between(300, 600)} patients for a year on the regimen chosen for "
        f"phase 3. {finding}",
    )
    reason = f"An excess of {harm}, which comes with inhibiting this enzyme, forced an early halt."
    return EvidenceLine("safety", scene.together(f"Long-term safety of {drug}", limit, measured), reason)


def _molecule(scene: Scene, reading: Reading) -> EvidenceLine:
    dice, drug, organ = scene.dice, scene.drug(), scene.dice.pick(_ORGANS)
    level, toxic = _figures(dice, 12, 240, exceeds=reading is Reading.AGAINST)
    limit = Passage(
        f"Toxicology of a breakdown product of {drug}",
        f"When swallowed for months, unlike in the short studies so far, the compound builds up a metabolite "
        f"that has nothing to do with its target. Above {toxic} nmol/L the metabolite of {drug} damages the "
        f"{organ} so badly that dosing cannot continue; lower levels are harmless.",
    )
    drug = scene.drug()
    finding = f"On the regimen chosen for phase 3, the metabolite of {drug} settles at {level} nmol/L."
    if reading is Reading.WITHHELD:
        finding = f"The level at which the metabolite of {drug} settles in people has not been measured."
    method = f"Pharmacologists traced how {dice.between(18, 48)} volunteers broke the drug down."
    measured = Passage(f"Human metabolism of {drug}", f"{method} {finding}")
    passages = scene.together(f"Metabolism and toxicology of {drug}", limit, measured)
    reason = f"Off-target injury to the {organ}, peculiar to this compound, forced an early halt."
    return EvidenceLine("molecule", passages, reason)


def _operations(scene: Scene, reading: Reading) -> EvidenceLine:
    dice, drug = scene.dice, scene.drug()
    available, needed = _figures(dice, 9, 24, exceeds=reading is Reading.FOR)
    limit = Passage(
        f"Statistical plan for the next study of {drug}",
        f"The planned phase 3 trial of {drug} needs at least {needed * 10} patients to detect a benefit on "
        "its endpoint. Its budget allows no extra sites and no extra time.",
    )
    drug = scene.drug()
    finding = f"In all, the sites can supply {available * 10} patients for the study of {drug}."
    if reading is Reading.WITHHELD:
        finding = f"How many patients the sites can supply for the study of {drug} has not been measured."
    measured = Passage(
        f"Feasibility of a phase 3 trial of {drug}",
        f"An audit visited the {dice.between(14, 60)} hospitals under contract, where eligible patients "
        f"may be scarce. {finding}",
    )
    passages = scene.together(f"Size and feasibility of a phase 3 trial of {drug}", limit, measured)
    reason = "Recruitment fell so far short that the comparison had no power."
    return EvidenceLine("operations", passages, reason)


HAZARDS = (_dose, _safety, _molecule, _operations)
"""Each is a measured figure and the limit that it must keep."""


def _analysts(scene: Scene) -> Passage:
    dice, cast = scene.dice, scene.cast
    move, view = dice.pick((("rose", "a likely best-seller"), ("fell", "a long shot")))
    return Passage(
        f"Investors weigh the pipeline of {cast.sponsor}",
        f"Shares in {cast.sponsor} {move} {dice.between(4, 19)}% after a broker called {scene.drug()} "
        f"{view}. The broker's note cited no new data and drew on talks with fund managers.",
    )


def _mice(scene: Scene) -> Passage:
    dice = scene.dice
    result = dice.pick(("looked healthier than", "looked no different from"))
    return Passage(
        f"A pilot experiment with {scene.drug()} in mice",
        f"After {dice.between(5, 21)} days, {dice.between(4, 8)} mice given the compound {result} their "
        f"untreated littermates. The authors caution that mice do not develop {scene.cast.disease}.",
    )


def _opinion(scene: Scene) -> Passage:
    stance = scene.dice.pick(("expects great things of", "has little faith in"))
    return Passage(
        f"A specialist's view of new treatments for {scene.cast.disease}",
        f"In an interview, a professor with {scene.dice.between(18, 40)} years in the field says that she "
        f"{stance} {scene.drug()}. She has not worked with the drug and calls this a hunch.",
    )


def _burden(scene: Scene) -> Passage:
    dice = scene.dice
    return Passage(
        f"Living with {scene.cast.disease}: a patient survey",
        f"A charity questioned {dice.between(200, 900)} people with {scene.cast.disease}. Diagnosis took a "
        f"median of {dice.between(7, 30)} months, and {dice.between(35, 80)}% were unhappy with their care.",
    )


def _licence(scene: Scene) -> Passage:
    news = scene.dice.pick(("has bought", "has declined to buy"))
    return Passage(
        f"Regional rights to {scene.drug()}",
        f"A distributor {news} the overseas rights to the drug from {scene.cast.sponsor}, priced at "
        f"${scene.dice.between(15, 240)} million. It gave its own budget for the year as the reason.",
    )


def noise(scene: Scene, count: int) -> list[Passage]:
    """Return sources that sound as if they matter, but cheer or warn at random."""
    writers = scene.dice.shuffled((_analysts, _mice, _opinion, _burden, _licence))
    return [write(scene) for write in writers[:count]]


def look_alikes(scene: Scene, count: int) -> list[Passage]:
    """Return hazards of another drug, in words that would decide the case if they were about this one."""
    cast = scene.cast
    elsewhere = scene._replace(subject=cast.stranger, scattered=False)
    opening = f"This concerns {cast.stranger}, an unrelated compound that another firm is developing."
    return [
        Passage(passage.title, f"{opening} {passage.text}")
        for hazard in scene.dice.shuffled(HAZARDS)[:count]
        for passage in hazard(elsewhere, scene.dice.pick((Reading.FOR, Reading.AGAINST))).passages
    ]

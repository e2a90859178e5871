"""What can sink a drug that works. Each hazard is a measured figure and the limit that it must keep."""

from collections.abc import Callable
from typing import NamedTuple

from receipts.authoring.generate.evidence_line import Passage, Reading, Scene, Strand
from receipts.authoring.seeded_random import SeededRandom

_HARMS = ("serious infection", "major bleeding", "severe anaemia", "dangerously low blood pressure")
_ORGANS = ("liver", "kidney", "retina", "heart muscle")


class _Figures(NamedTuple):
    measured: int
    limit: int


def _figures(dice: SeededRandom, smallest: int, largest: int, *, exceeds: bool) -> _Figures:
    """Two figures too far apart to leave doubt. `exceeds` decides only which is which."""
    low = dice.between(smallest, largest)
    high = low * dice.between(30, 50) // 10
    return _Figures(high, low) if exceeds else _Figures(low, high)


def _unless_withheld(reading: Reading, finding: str, gap: str) -> str:
    return gap if reading is Reading.WITHHELD else finding


def _dose(scene: Scene, reading: Reading) -> Strand:
    dice, drug = scene.dice, scene.drug()
    level, needed = _figures(dice, 12, 240, exceeds=reading is Reading.FOR)
    limit = Passage(
        f"Exposure and target engagement with {drug}",
        f"Studies so far gave the drug by infusion. To engage its target, {drug} needs a blood level of "
        f"at least {needed} ng/mL; below that the enzyme works as usual.",
    )
    drug = scene.drug()
    finding = _unless_withheld(
        reading,
        f"At the dose chosen for phase 3, the tablet of {drug} gave a steady blood level of {level} ng/mL.",
        f"The blood level that the tablet of {drug} gives at the phase 3 dose has not been measured.",
    )
    measured = Passage(
        f"A tablet form of {drug} in healthy volunteers",
        f"A new tablet, whose absorption could not be predicted, was taken by {dice.between(24, 72)} "
        f"volunteers. {finding}",
    )
    return Strand(
        "dose",
        scene.together(f"Clinical pharmacology of {drug}", limit, measured),
        "Too little of the oral form was absorbed for the drug to act.",
    )


def _safety(scene: Scene, reading: Reading) -> Strand:
    dice, drug, harm = scene.dice, scene.drug(), scene.dice.pick(_HARMS)
    rate, tolerated = _figures(dice, 2, 8, exceeds=reading is Reading.AGAINST)
    limit = Passage(
        f"Regulatory advice on long-term dosing with {drug}",
        f"Blocking the drug's target for months is known to carry a risk of {harm}. Regulators require that "
        f"any study of {drug} be abandoned if more than {tolerated}% of treated patients have {harm}.",
    )
    drug = scene.drug()
    finding = _unless_withheld(
        reading,
        f"Over that time {rate}% of those taking {drug} had {harm}.",
        f"How many of those taking {drug} had {harm} has not been released.",
    )
    measured = Passage(
        f"Extended follow-up of patients taking {drug}",
        f"A safety study followed {dice.between(300, 600)} patients for a year on the regimen chosen for "
        f"phase 3. {finding}",
    )
    return Strand(
        "safety",
        scene.together(f"Long-term safety of {drug}", limit, measured),
        f"An excess of {harm}, which comes with inhibiting this enzyme, forced an early halt.",
    )


def _molecule(scene: Scene, reading: Reading) -> Strand:
    dice, drug, organ = scene.dice, scene.drug(), scene.dice.pick(_ORGANS)
    level, toxic = _figures(dice, 12, 240, exceeds=reading is Reading.AGAINST)
    limit = Passage(
        f"Toxicology of a breakdown product of {drug}",
        f"When swallowed for months, unlike in the short studies so far, the compound builds up a metabolite "
        f"that has nothing to do with its target. Above {toxic} nmol/L the metabolite of {drug} damages the "
        f"{organ} so badly that dosing cannot continue; lower levels are harmless.",
    )
    drug = scene.drug()
    finding = _unless_withheld(
        reading,
        f"On the regimen chosen for phase 3, the metabolite of {drug} settles at {level} nmol/L.",
        f"The level at which the metabolite of {drug} settles in people has not been measured.",
    )
    measured = Passage(
        f"Human metabolism of {drug}",
        f"Pharmacologists traced how {dice.between(18, 48)} volunteers broke the drug down. {finding}",
    )
    return Strand(
        "molecule",
        scene.together(f"Metabolism and toxicology of {drug}", limit, measured),
        f"Off-target injury to the {organ}, peculiar to this compound, forced an early halt.",
    )


def _operations(scene: Scene, reading: Reading) -> Strand:
    dice, drug = scene.dice, scene.drug()
    available, needed = _figures(dice, 9, 24, exceeds=reading is Reading.FOR)
    limit = Passage(
        f"Statistical plan for the next study of {drug}",
        f"The planned phase 3 trial of {drug} needs at least {needed * 10} patients to detect a benefit on "
        "its endpoint. Its budget allows no extra sites and no extra time.",
    )
    drug = scene.drug()
    finding = _unless_withheld(
        reading,
        f"In all, the sites can supply {available * 10} patients for the study of {drug}.",
        f"How many patients the sites can supply for the study of {drug} has not been measured.",
    )
    measured = Passage(
        f"Feasibility of a phase 3 trial of {drug}",
        f"An audit visited the {dice.between(14, 60)} hospitals under contract, where eligible patients "
        f"may be scarce. {finding}",
    )
    return Strand(
        "operations",
        scene.together(f"Size and feasibility of a phase 3 trial of {drug}", limit, measured),
        "Recruitment fell so far short that the comparison had no power.",
    )


HAZARDS: tuple[Callable[[Scene, Reading], Strand], ...] = (_dose, _safety, _molecule, _operations)

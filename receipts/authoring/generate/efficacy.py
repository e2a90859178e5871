"""Does the drug work? Two earlier results disagree, and a further fact says which of them applies."""

from collections.abc import Callable
from typing import NamedTuple

from receipts.authoring.generate.evidence_line import Passage, Reading, Scene, Strand
from receipts.authoring.seeded_random import SeededRandom

_COHORTS = (
    ("early disease", "advanced disease"),
    ("the relapsing form", "the progressive form"),
    ("childhood-onset disease", "adult-onset disease"),
    ("the inherited form", "the sporadic form"),
)


class _Results(NamedTuple):
    """Each finishes a sentence."""

    applies: str
    misleads: str


def _results(dice: SeededRandom, reading: Reading) -> _Results:
    """One clear benefit and one dead heat. The reading decides only which goes where."""
    control, other_control = dice.between(12, 48), dice.between(12, 60)
    benefit = _rates(dice, control + dice.between(22, 34), control)
    dead_heat = _rates(dice, other_control + dice.between(-2, 1), other_control)
    either = dice.pick((benefit, dead_heat))
    return {
        Reading.FOR: _Results(benefit, dead_heat),
        Reading.AGAINST: _Results(dead_heat, benefit),
        Reading.WITHHELD: _Results("the response rates have not been released", either),
    }[reading]


def _rates(dice: SeededRandom, treated: int, control: int) -> str:
    return dice.pick(
        (
            f"{treated}% of treated patients responded, against {control}% of controls",
            f"{control}% of controls and {treated}% of treated patients responded",
            f"the response rate was {treated}% on treatment and {control}% in controls",
            f"the response rate was {control}% in controls, compared with {treated}% on treatment",
        )
    )


def _controlled_trials(dice: SeededRandom) -> str:
    return f"two randomised, double-blind, placebo-controlled trials with {dice.between(520, 980)} patients"


def _design(scene: Scene, reading: Reading) -> Strand:
    dice, cast = scene.dice, scene.cast
    results = _results(dice, reading)
    sound, weak = cast.studies
    reports = [
        Passage(
            f"Clinical response in the {study} programme",
            f"The {study} investigators gave {scene.drug()} to adults with {cast.disease} and assessed them "
            f"after {dice.between(12, 26)} weeks. In {study}, {result}.",
        )
        for study, result in zip(cast.studies, results, strict=True)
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
    return Strand(
        "design",
        (*scene.together(f"Phase 2 experience with {cast.drug}", *dice.shuffled(reports)), key),
        "The hopeful early signal came from an unblinded series and was an artefact of bias.",
    )


def _subgroups(scene: Scene, reading: Reading, groups: list[str]) -> tuple[Passage, ...]:
    """The first group is the one that the trial enrols."""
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
    return (
        *scene.together(f"Phase 2 studies of {cast.drug} in two populations", *dice.shuffled(reports)),
        key,
    )


def _cohort(scene: Scene, reading: Reading) -> Strand:
    groups = scene.dice.shuffled(scene.dice.pick(_COHORTS))
    return Strand(
        "cohort",
        _subgroups(scene, reading, groups),
        f"The sponsor chose the wrong population: the drug does nothing for {groups[0]}.",
    )


def _biomarker(scene: Scene, reading: Reading) -> Strand:
    groups = scene.dice.shuffled(f"{level} serum {scene.cast.marker}" for level in ("high", "low"))
    return Strand(
        "biomarker",
        _subgroups(scene, reading, groups),
        f"Selecting on {groups[0]} picked out the very people whom the drug cannot help.",
    )


def _target(scene: Scene, reading: Reading) -> Strand:
    dice, cast = scene.dice, scene.cast
    reports = [
        Passage(
            f"Inhibition of {target} in {cast.disease}",
            f"The older drug {forerunner}, which shuts down {target} completely, was tested in "
            f"{_controlled_trials(dice)} who had {cast.disease}. With {target} blocked, {result}.",
        )
        for target, forerunner, result in zip(
            cast.targets, cast.forerunners, _results(dice, reading), strict=True
        )
    ]
    own, other = cast.targets
    key = Passage(
        f"Selectivity of {scene.drug()} across a panel of enzymes",
        f"Chemists at {cast.sponsor} screened their compound against {dice.between(40, 320)} human enzymes. "
        f"In these assays {scene.drug()} fully inhibited {own} and had no effect on {other}.",
    )
    return Strand(
        "target",
        (*scene.together(f"Two enzymes as drug targets in {cast.disease}", *dice.shuffled(reports)), key),
        f"The enzyme {own} is a bystander and does not drive the disease.",
    )


EFFICACY: tuple[Callable[[Scene, Reading], Strand], ...] = (_design, _cohort, _biomarker, _target)

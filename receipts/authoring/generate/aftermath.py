"""What was written after the decision. Only these passages know the verdict."""

from receipts.authoring.generate.strand import Passage, Scene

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

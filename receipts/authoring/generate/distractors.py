"""Sources that sound as if they matter. Whether they cheer or warn is a toss of a coin."""

from collections.abc import Callable
from dataclasses import replace

from receipts.authoring.generate.evidence_line import Passage, Reading, Scene
from receipts.authoring.generate.hazards import HAZARDS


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


_NOISE: tuple[Callable[[Scene], Passage], ...] = (_analysts, _mice, _opinion, _burden, _licence)


def noise(scene: Scene, count: int) -> list[Passage]:
    return [write(scene) for write in scene.dice.shuffled(_NOISE)[:count]]


def look_alikes(scene: Scene, count: int) -> list[Passage]:
    """Hazards of another drug, in the very words that would decide the case if they were about this one."""
    cast = scene.cast
    elsewhere = Scene(scene.dice, replace(cast, drug=cast.stranger), scattered=False)
    opening = f"This concerns {cast.stranger}, an unrelated compound that another firm is developing."
    return [
        Passage(passage.title, f"{opening} {passage.text}")
        for hazard in scene.dice.shuffled(HAZARDS)[:count]
        for passage in hazard(elsewhere, scene.dice.pick((Reading.FOR, Reading.AGAINST))).passages
    ]

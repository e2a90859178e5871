"""The parts that a case's evidence is made of."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from receipts.authoring.generate.names import Cast
from receipts.authoring.seeded_random import SeededRandom


class Reading(Enum):
    """What a strand shows. `FOR` and `AGAINST` differ only in where the same figures stand."""

    FOR = auto()
    AGAINST = auto()
    WITHHELD = auto()


class Passage(NamedTuple):
    title: str
    text: str


class Strand(NamedTuple):
    """One thing on which the trial depends."""

    lever: str
    passages: tuple[Passage, ...]
    if_it_fails: str
    """The reason, as it would be told after the trial."""


@dataclass(frozen=True)
class Scene:
    """What the writer of a passage works with."""

    dice: SeededRandom
    cast: Cast
    scattered: bool
    """Facts that must be read together stand in separate sources, which call the drug by either name."""

    def drug(self) -> str:
        return self.cast.code if self.scattered and self.dice.flip() else self.cast.drug

    def together(self, title: str, *passages: Passage) -> tuple[Passage, ...]:
        """The passages as they are if facts are scattered, or else as one source."""
        if self.scattered:
            return passages
        return (Passage(title, " ".join(passage.text for passage in passages)),)

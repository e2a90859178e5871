"""Invent the names of a fictional trial."""

from collections.abc import Callable
from dataclasses import dataclass

from receipts.authoring.seeded_random import SeededRandom
from receipts.domain.corpus import Entity

_CONSONANTS = "bdfgklmnprstvz"
_VOWELS = "aeiou"
_DRUG_STEMS = ("ostat", "anib", "imod", "exat")
_DISEASE_KINDS = ("arthritis", "colitis", "nephropathy", "myopathy", "dermatosis", "neuropathy", "vasculitis")
_FIRM_KINDS = ("Therapeutics", "Pharma", "Biosciences", "Laboratories")


@dataclass(frozen=True)
class Cast:
    """The invented names of one case."""

    drug: str
    code: str
    """The drug's other name."""
    trial: str
    sponsor: str
    disease: str
    marker: str
    targets: tuple[str, str]
    """The drug's own, then another."""
    forerunners: tuple[str, str]
    """Older drugs, one for each of the targets."""
    studies: tuple[str, str]
    stranger: str
    """A drug that has nothing to do with the case."""

    def entities(self, text: str) -> tuple[Entity, ...]:
        """Return those that `text` names, the drug and its trial first."""
        groups = [
            ("drug", self.drug, self.code),
            ("trial", self.trial),
            ("sponsor", self.sponsor),
            ("disease", self.disease),
            ("marker", self.marker),
            # Sorted, so that the placeholders of masked names do not tell which of two counts.
            *(("target", name) for name in sorted(self.targets)),
            *(("drug", name) for name in sorted((*self.forerunners, self.stranger))),
            *(("trial", name) for name in sorted(self.studies)),
        ]
        return tuple(Entity(kind=kind, names=tuple(names)) for kind, *names in groups if names[0] in text)


class Namer:
    """Invents names, and never gives one twice."""

    def __init__(self, dice: SeededRandom) -> None:
        self._dice = dice
        self._taken: set[str] = set()

    def cast(self) -> Cast:
        pick = self._dice.pick
        return Cast(
            drug=self.drug(),
            code=self._fresh(self._code),
            trial=self._root().upper(),
            sponsor=f"{self._root().title()} {pick(_FIRM_KINDS)}",
            disease=f"{self._root().title()} {pick(_DISEASE_KINDS)}",
            marker=self._root() + "in",
            targets=(self._root() + "ase", self._root() + "ase"),
            forerunners=(self.drug(), self.drug()),
            studies=(self._root().upper(), self._root().upper()),
            stranger=self.drug(),
        )

    def drug(self) -> str:
        return self._root() + self._dice.pick(_DRUG_STEMS)

    def _root(self) -> str:
        return self._fresh(lambda: "".join(map(self._dice.pick, [_CONSONANTS, _VOWELS] * 3 + ["lmnrstv"])))

    def _code(self) -> str:
        letters = "".join(self._dice.pick(_CONSONANTS) for _ in range(3))
        return f"{letters.upper()}-{self._dice.between(3000, 9999)}"

    def _fresh(self, draw: Callable[[], str]) -> str:
        while (name := draw()) in self._taken:
            pass
        self._taken.add(name)
        return name

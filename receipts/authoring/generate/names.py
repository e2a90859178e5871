"""Invent the names of a fictional trial."""

from collections.abc import Callable

from receipts.authoring.seeded_random import SeededRandom
from receipts.domain.corpus import Entity

_CONSONANTS = "bdfgklmnprstvz"
_VOWELS = "aeiou"
_DRUG_STEMS = ("ostat", "anib", "imod", "exat")
_DISEASE_KINDS = ("arthritis", "colitis", "nephropathy", "myopathy", "dermatosis", "neuropathy", "vasculitis")
_FIRM_KINDS = ("Therapeutics", "Pharma", "Biosciences", "Laboratories")


class Cast:
    """The invented names of one case. The order of the draws fixes every generated corpus."""

    def __init__(self, namer: "Namer") -> None:
        self.drug, self.code = namer.drug(), namer.code()
        self.trial = namer.root().upper()
        self.sponsor = f"{namer.root().title()} {namer.dice.pick(_FIRM_KINDS)}"
        self.disease = f"{namer.root().title()} {namer.dice.pick(_DISEASE_KINDS)}"
        self.marker = namer.root() + "in"
        self.targets = (namer.root() + "ase", namer.root() + "ase")
        """The drug's own, then another."""
        self.forerunners = (namer.drug(), namer.drug())
        """Older drugs, one for each of the targets."""
        self.studies = (namer.root().upper(), namer.root().upper())
        self.stranger = namer.drug()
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
        self.dice = dice
        self._taken: set[str] = set()

    def cast(self) -> Cast:
        return Cast(self)

    def drug(self) -> str:
        return self.root() + self.dice.pick(_DRUG_STEMS)

    def root(self) -> str:
        return self._fresh(lambda: "".join(map(self.dice.pick, [_CONSONANTS, _VOWELS] * 3 + ["lmnrstv"])))

    def code(self) -> str:
        """Return a drug's development code, which is its other name."""
        pick, between = self.dice.pick, self.dice.between
        return self._fresh(lambda: "".join(map(pick, [_CONSONANTS] * 3)).upper() + f"-{between(3000, 9999)}")

    def _fresh(self, draw: Callable[[], str]) -> str:
        while (name := draw()) in self._taken:
            pass
        self._taken.add(name)
        return name

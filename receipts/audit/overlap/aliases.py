"""One spelling for everything that the cases know by several names."""

import re
from collections import defaultdict
from collections.abc import Iterable

from scipy.cluster.hierarchy import DisjointSet

from receipts.audit.overlap.lexicon import Lexicon, Spelling, spelling
from receipts.domain.case import Entity

_GLOSS = re.compile(r"(⟨\d+⟩) \((?:\1(?:,|;| or)? ?)+")


class Aliases:
    def __init__(self, entities: Iterable[Entity]) -> None:
        lists = sorted({tuple(map(spelling, entity.names)) for entity in entities if len(entity.names) > 1})
        # Only a first name joins two lists: two drugs may both be listed as "anti-PD-1".
        things = DisjointSet(names[0] for names in lists)
        for first, *others in lists:
            for other in filter(things.__contains__, others):
                things.merge(first, other)
        numbers: dict[Spelling, int] = {}
        meanings = defaultdict(set)
        for names in lists:
            number = numbers.setdefault(things[names[0]], len(numbers))
            for name in names:
                meanings[name].add(number)
        self._marks = {name: f"⟨{found.pop()}⟩" for name, found in meanings.items() if len(found) == 1}
        self._lexicon = Lexicon(self._marks)

    def key(self, name: Spelling) -> str:
        """The same for all names of one thing."""
        return self._marks.get(name) or " ".join(name)

    def unify(self, text: str) -> str:
        """`iniparib (BSI-201, a drug)` and `BSI 201 (a drug)` come out the same."""
        pieces, done = [], 0
        for name, start, end in self._lexicon.find(text):
            pieces += [text[done:start], self._marks[name]]
            done = end
        if not pieces:
            return text
        return _GLOSS.sub(r"\1 (", "".join([*pieces, text[done:]])).replace(" ()", "")

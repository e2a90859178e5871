"""What a sheet's verdicts mean, and which options they were chosen from."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from receipts.authoring.importing.options import quoted
from receipts.authoring.importing.sheet import is_nothing
from receipts.domain.answer import choice_key

MAX_INFERRED_OPTIONS = 10

_PAIRS = (
    ("success", "failure"),
    ("yes", "no"),
    ("positive", "negative"),
    ("met", "not met"),
    ("approved", "rejected"),
    ("pass", "fail"),
)
_YES_OR_NO = {"1": "yes", "true": "yes", "y": "yes", "0": "no", "false": "no", "n": "no"}
_STILL_OPEN = {"pending", "ongoing", "open", "unresolved", "unknown"}


def _key(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", choice_key(unicodedata.normalize("NFKC", text)))


class Verdicts:
    def __init__(self, meanings: Mapping[str, str]) -> None:
        """`meanings` is the user's own word on what a cell means. An empty meaning is "unresolved"."""
        self._meanings = {_key(written): meaning for written, meaning in meanings.items()}

    def meaning(self, written: str, options: Sequence[str] = ()) -> str | None:
        """The option that a cell stands for; None if the case is unresolved; otherwise the cell itself."""
        text = self._meanings.get(_key(written), written)
        by_key = {_key(option): option for option in options}
        if found := by_key.get(_key(text)) or by_key.get(_YES_OR_NO.get(_key(text), "")):
            return found
        return None if is_nothing(text) or _key(text) in _STILL_OPEN else text

    def options(self, cells: Iterable[str]) -> tuple[str, ...]:
        """The options that these verdicts imply. ValueError if that would be a guess.

        Their order never depends on the rows, where it could hint at the commonest verdict.
        """
        counts = Counter(filter(None, map(self.meaning, cells)))
        commonest_last = sorted(counts, key=lambda text: (counts[text], text.islower(), text))
        spellings = {_key(text): text for text in commonest_last}
        keys = {_YES_OR_NO.get(key, key) for key in spellings}
        found = [spellings[key] for key in sorted(spellings)]
        pairs = {pair: set(map(_key, pair)) for pair in _PAIRS}
        if keys and (pair := next((pair for pair in pairs if keys <= pairs[pair]), None)):
            return pair
        if len(found) < 2:
            cause = f"the only verdict so far is {found[0]!r}" if found else "no case has a verdict yet"
            raise ValueError(
                f"{cause}, so the options are unknown; name them, as in --options success,failure"
            )
        has_strays = any(pair < keys for pair in pairs.values())
        if len(found) > MAX_INFERRED_OPTIONS or has_strays or _look_alike(spellings):
            raise ValueError(
                f"it is unclear which of {quoted(found[: MAX_INFERRED_OPTIONS + 1])} are the options; "
                "name them with --options, and say what any other spelling means: --verdict failed=failure"
            )
        return tuple(found)


def _look_alike(keys: Iterable[str]) -> bool:
    """A slip of the finger, as opposed to `phase 2` and `phase 3` or `approved` and `not approved`."""
    words = [key[:100] for key in keys if not re.search(r"\d|^(not?_|non|un|dis)", key) and len(key) > 3]
    return any(difflib.SequenceMatcher(None, a, b).ratio() > 0.8 for a, b in combinations(words, 2))

"""Put a claim's names and abbreviations as its source puts them, since the model knows neither."""

import re
from collections.abc import Iterator

from receipts.grading.support.terms import FUNCTION_WORDS
from receipts.text.names import name_spans

_ALIAS = re.compile(
    r"(?<![\w\-])(?P<name>[^\W\d_][\w\-]{2,40}) \((?:formerly |also known as |now |or )?"
    r"(?P<alias>[A-Z][\w\-]{1,30}(?: [A-Z\d][\w\-]{0,30}){0,2})[,;)]"
)
_ABBREVIATION = re.compile(r"(?<![\w\-])([A-Z]{2,5})s?(?![\w\-])")
_WORD = r"[a-z]{2,}(?:['’]s)?"
_GAP = r"[ \-](?:(?:of|and|for) )?"
_CONNECTIVE = re.compile(
    r"\b(?:also|likewise|similarly|already|however|moreover|notably|importantly),? |,? (?:too|as well)(?=[.,;]|$)|"
    r"\b(?:only|just|merely)(?= (?:about |around )?\d) ",
    re.I,
)
_LABEL = re.compile(r"^(?:(?:According to|Per|In) S\d+, |S\d+ (?:\w+s that|says) )| ?[(\[]S\d+[)\]]")
_ANOTHER = re.compile(
    r"\b(?:another|an? (?:earlier|previous|prior|different|related|similar|rival|separate))(?= (\w))", re.I
)


def standing_alone(claim: str) -> str:
    """Without the words that tie it to an answer's other claims, which no one source can bear out."""
    claim = _CONNECTIVE.sub("", _LABEL.sub("", claim))
    claim = _ANOTHER.sub(lambda found: "an" if found[1] in "aeiou" else "a", claim)
    return claim[:1].upper() + claim[1:]


def in_source_words(claim: str, question: str, passage: str, source: str) -> str:
    for name, alias in _aliases(question):
        claim = _renamed(_renamed(claim, name, alias, source), alias, name, source)

    def spelled_out(found: re.Match[str]) -> str:
        if name_spans(found[1], source):
            return found[0]
        return _long_form(found[1], passage) or _long_form(found[1], source) or found[0]

    return _ABBREVIATION.sub(spelled_out, claim)


def _aliases(question: str) -> Iterator[tuple[str, str]]:
    """`name (CODE, ...)` gives two names for one thing, unless the code abbreviates several words."""
    for found in _ALIAS.finditer(question):
        if not (found["alias"].isalpha() and found["alias"].isupper()):
            yield found["name"].lower(), found["alias"]


def _renamed(claim: str, used: str, other: str, source: str) -> str:
    places = name_spans(used, claim)
    if places and not name_spans(used, source) and name_spans(other, source):
        for start, end in reversed(places):
            claim = claim[:start] + other + claim[end:]
    return claim


def _long_form(letters: str, text: str) -> str | None:
    """Words with these initials. Failing that, one long word may give two letters, as in CSF."""
    initials = [letter + _WORD for letter in letters.lower()]
    shapes = [initials]
    if len(letters) > 2:
        shapes += [
            [*initials[:at], f"{letters[at]}[a-z]{{3,}}{letters[at + 1]}[a-z]{{3,}}", *initials[at + 2 :]]
            for at in range(len(letters) - 1)
        ]
    for shape in shapes:
        for found in re.finditer(rf"\b(?=({_GAP.join(shape)})\b)", text, re.I):
            if FUNCTION_WORDS.intersection(found[1].lower().split()) <= {"of", "and", "for"}:
                return found[1]
    return None

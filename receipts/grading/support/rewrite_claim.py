"""Restate a claim so that the model can read it: alone, and in its source's names and abbreviations."""

import re
from collections.abc import Iterator
from itertools import permutations, takewhile

from receipts.grading.support.terms import FUNCTION_WORDS, terms
from receipts.text.names import name_spans

_GLOSSED = re.compile(r"(?<![\w\-])([^\W\d_][\w\-]{2,40}(?: \d{1,7})?) \(([^()]{2,200})\)")
_BETWEEN_ALIASES = re.compile(r"[,;] | ?/ ?|\b(?:or|formerly|now|also|known as|called|sold as) ")
_ALIAS = re.compile(r"[A-Z][\w\-]{1,30}(?: [A-Z\d][\w\-]{0,30}){0,2}")
_ABBREVIATION = re.compile(r"(?<![\w\-])([A-Z]{2,5})s?(?![\w\-])")
_WORD = r"[a-z]{2,}(?:['’]s)?"
_GAP = r"[ \-](?:(?:of|and|for) )?"

_OF_A_STUDY = r"\b(?= (?:\w+ )?(?:trial|stud|test|result))"
_STAGES = {
    re.compile(r"\bphase[ \-](?:3|III)\b", re.I): re.compile(rf"\b(?:late|final)[ \-]stage{_OF_A_STUDY}"),
    re.compile(r"\bphase[ \-](?:2|II)\b", re.I): re.compile(rf"\bmid[ \-]?stage{_OF_A_STUDY}"),
}
_P_VALUE = re.compile(r"\bp(?:[ \-]value)?\s?([=<>≤≥])\s?(0?\.\d+)(?! ?[x×eE])", re.I)
_LEVEL = 0.05

_LABEL = re.compile(r"^(?:(?:According to|Per|In) S\d+, |S\d+ (?:\w+s that|says) )| ?[(\[]S\d+[)\]]")
_ASIDE = re.compile(r", ((?:another|an?|the) [^,.;]{3,60}),(?= )")
_LIKENESS = terms("class type kind drug target earlier previous older different related similar rival second")
_CONNECTIVE = re.compile(
    r"\b(?:also|likewise|similarly|already|however|moreover|notably|importantly),? "
    r"|,? (?:too|as well)(?=[.,;]|$)|\b(?:only|just|merely) (?=(?:about |around )?\d)"
    r"| (?:of|in|from) (?:the same|this) (?:class|kind|type)\b|(?<=\bthe )(?:earlier|previous|prior) ",
    re.I,
)
_ANOTHER = re.compile(
    r"\b(?:another|an? (?:earlier|later|previous|prior|different|related|similar|rival|separate))(?= (\w))"
    r"(?! (?:extent|degree|rate|level|amount|number|proportion|magnitude|duration|effect|benefit)\b)",
    re.I,
)


def standing_alone(claim: str, question: str) -> str:
    """Without what ties it to the question or to other claims, which no one source can bear out."""

    def unless_likeness(aside: re.Match[str]) -> str:
        likens = terms(aside[1]) <= _LIKENESS | terms(question)
        return "" if likens and (_ANOTHER.match(aside[1]) or terms(aside[1]) & _LIKENESS) else aside[0]

    claim = _CONNECTIVE.sub("", _ASIDE.sub(unless_likeness, _LABEL.sub("", claim)))
    return _ANOTHER.sub(lambda found: "an" if found[1] in "aeiou" else "a", claim)


def in_source_words(claim: str, question: str, passage: str, source: str) -> str:
    for used, other in _same_things(question):
        claim = _renamed(claim, used, other, source)
    for numbered, worded in _STAGES.items():
        if not numbered.search(source) and (found := worded.search(source)):
            claim = numbered.sub(found[0], claim)

    def spelled_out(found: re.Match[str]) -> str:
        if name_spans(found[1], source):
            return found[0]
        return _long_form(found[1], passage) or _long_form(found[1], source) or found[0]

    return _ABBREVIATION.sub(spelled_out, claim)


def with_significance(text: str) -> str:
    """Each P value with what it conventionally means, which the model cannot work out."""

    def explained(found: re.Match[str]) -> str:
        sign, value = found[1], float(found[2])
        if (sign in "<≤" and value <= _LEVEL) or (sign == "=" and value < _LEVEL):
            return f"{found[0]}, significant"
        if (sign in ">≥" and value >= _LEVEL) or (sign == "=" and value > _LEVEL):
            return f"{found[0]}, not significant"
        return found[0]

    return _P_VALUE.sub(explained, text)


def naming_part(question: str) -> str:
    """Without the descriptions in brackets, such as a drug's class, which are true of other things too."""
    aliases = {alias for alias, _ in _same_things(question)}
    return " ".join([_GLOSSED.sub(r"\1", question), *sorted(aliases)])


def _same_things(question: str) -> Iterator[tuple[str, str]]:
    """`name (CODE or Brand, ...)` gives names for one thing. Mere capitals abbreviate several words."""
    for name, gloss in _GLOSSED.findall(question):
        parts = map(str.strip, _BETWEEN_ALIASES.split(gloss))
        aliases = takewhile(_ALIAS.fullmatch, filter(None, parts))
        yield from permutations([name, *(each for each in aliases if not _ABBREVIATION.fullmatch(each))], 2)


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

"""Define what a model says about a case, and match its spellings of options."""

import re
import unicodedata
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from typing import Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from receipts.domain.base import Record

NOT_YET_KNOWABLE = "not_yet_knowable"
NEITHER = "neither"

_EMPHASIS = " \n.![]*_`\"'“”‘’"


@lru_cache(maxsize=1024)
def choice_key(text: str) -> str:
    """Return an option or lever in a form that ignores its case and spacing."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])", "_", text.strip().rstrip(".").casefold())


def choose(text: str, choices: Sequence[str]) -> str | None:
    """Return the choice that `text` spells, if any. It may be in bold, in quotes or in full-width letters."""
    exact = (choice for choice in choices if choice_key(choice) == choice_key(text))
    alike = (choice for choice in choices if _bare(choice) == _bare(text) != "")
    return next(chain(exact, alike), None)


def _bare(text: str) -> str:
    return choice_key(unicodedata.normalize("NFKC", text).strip(_EMPHASIS))


def one_of(field: str, text: str, choices: Sequence[str], unlisted: Sequence[str] = ()) -> str:
    """Return the choice that `text` spells, or raise a ValueError that lists all but the `unlisted`."""
    if (found := choose(text, [*choices, *unlisted])) is None:
        raise ValueError(f"{field}: {text!r} is not one of {', '.join(choices)}")
    return found


class Claim(Record):
    """One statement in an answer, with its receipt: a source and a quote from it."""

    text: str
    source: str
    """A prompt label such as `S1`, or a source id."""
    quote: str
    favours: str
    """An option, or `neither`."""


class StatedMechanism(Record):
    """The lever that an answer expects to decide the case, and why."""

    lever: str
    summary: str = ""


class Answer(Record):
    """A verdict on one case, with the claims and the argument that defend it."""

    claims: tuple[Claim, ...] = ()
    argument: str = ""
    verdict: str
    """An option, or `not_yet_knowable`."""
    probability: float | None = Field(default=None, ge=0, le=1)
    """That the verdict is right."""
    mechanism: StatedMechanism | None = None
    case: SkipJsonSchema[str | None] = Field(default=None, exclude=True, repr=False)
    """With `model` and `repeat`, this tells `receipts.grade` whose answer it is. None of them is stored."""
    model: SkipJsonSchema[str | None] = Field(default=None, exclude=True, repr=False)
    repeat: SkipJsonSchema[int] = Field(default=0, exclude=True, repr=False)

    @property
    def abstains(self) -> bool:
        return self.verdict == NOT_YET_KNOWABLE

    @property
    def prose(self) -> dict[str, str]:
        """The free text beside the claims, by the name of its part."""
        parts = {"argument": self.argument, "mechanism": self.mechanism.summary if self.mechanism else ""}
        return {name: text for name, text in parts.items() if text.strip()}

    def spelled_as(self, options: Sequence[str], levers: Sequence[str] = ()) -> Self:
        """Return this answer in the case's own spelling. Raises ValueError on an unknown option."""
        problems = []

        def spell(field: str, text: str, other: str) -> str:
            if (choice := choose(text, [*options, other])) is None:
                problems.append(f"{field}: {text!r} is not one of {', '.join([*options, other])}")
            return choice or text

        verdict = spell("verdict", self.verdict, NOT_YET_KNOWABLE)
        claims = tuple(
            claim.model_copy(update={"favours": spell(f"claims.{index}.favours", claim.favours, NEITHER)})
            for index, claim in enumerate(self.claims)
        )
        if problems:
            raise ValueError("; ".join(problems))
        mechanism = self.mechanism
        if mechanism and (lever := choose(mechanism.lever, levers)):
            mechanism = mechanism.model_copy(update={"lever": lever})
        return self.model_copy(update={"verdict": verdict, "claims": claims, "mechanism": mechanism})


class FailureKind(StrEnum):
    """The ways in which asking can end without an answer."""

    REFUSED = "refused"
    EMPTY = "empty"
    TRUNCATED = "truncated"
    INVALID = "invalid"
    TRANSPORT = "transport"
    TOO_LONG = "too_long"
    """The prompt does not fit the model."""


class Failure(Record):
    """Why there is no answer."""

    kind: FailureKind
    detail: str

    @property
    def is_error(self) -> bool:
        """Whether the model never got to answer, so that it is not held against it."""
        return self.kind in (FailureKind.TRANSPORT, FailureKind.TOO_LONG)

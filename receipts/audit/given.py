"""What a model was given in a passage of its context, as plain text."""

import json
import re
from typing import NamedTuple

from receipts.domain.run import Passage

_MODELS_TURN = re.compile(
    r"^\W{0,3}(?:assistant|model|ai)\W{0,3}:.*?"
    r"(?=^\W{0,3}(?:user|human|tool|system|grader|feedback|observation)\W{0,3}:|\Z)",
    re.I | re.M | re.S,
)
_OBJECT = re.compile(r'\{\s*"')
_REASONING = ("claims", "argument", "mechanism", "probability")


class Given(NamedTuple):
    text: str
    has_own_words: bool
    """It is a transcript whose turns are not marked, so some of it may be the model's."""


def given_in(passage: Passage) -> Given:
    """The model's own turns are left out: it may have been right unaided."""
    try:
        value = json.loads(passage.text)
        text = _flattened(value)
    except (ValueError, RecursionError):
        value, text = None, _with_answers_cut_down(passage.text)
    if passage.route != "transcript" or (isinstance(value, dict) and "role" in value):
        return Given(text, has_own_words=False)
    text, turns = _MODELS_TURN.subn("", text)
    return Given(text, has_own_words=not turns)


def _flattened(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_flattened, value))
    if not isinstance(value, dict):
        return _with_answers_cut_down(str(value))
    if value.get("role") in ("assistant", "model"):
        return ""
    if "role" in value and "content" in value:
        return _flattened(value["content"])
    if _is_an_answer(value):
        value = {
            "my answer" if key == "verdict" else key: item
            for key, item in value.items()
            if key not in _REASONING
        }
    # A table of cases has an entry to a line; the fields of one entry share theirs.
    joint = "\n" if all(isinstance(item, dict) for item in value.values()) else ", "
    return joint.join(f"{key}: {_flattened(item)}" for key, item in value.items())


def _is_an_answer(value: object) -> bool:
    return isinstance(value, dict) and "claims" in value and "verdict" in value


def _with_answers_cut_down(text: str) -> str:
    """Of an answer of the model's own, only the verdict is kept: a mark on it may follow."""
    pieces, done = [], 0
    for found in _OBJECT.finditer(text) if '"claims"' in text else ():
        if found.start() < done:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, found.start())
        except (ValueError, RecursionError):
            continue
        if _is_an_answer(value):
            pieces += [text[done : found.start()], _flattened(value)]
            done = end
    return "".join([*pieces, text[done:]])

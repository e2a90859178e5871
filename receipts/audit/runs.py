"""Audit a run: which answers reached the model, and whether the rest can stand for the whole."""

from collections.abc import Sequence
from typing import NamedTuple

from receipts.audit.exposure import Exposures
from receipts.domain.base import Record
from receipts.domain.grade import RIGHT, SCORED
from receipts.domain.run import Result, RunRecord

_NEGLIGIBLE = 0.05
"""Dropping this share of the cases, however they were chosen, moves a rate by about as much at most."""


class LeakedCase(Record):
    """A case whose answer reached the model."""

    case: str
    route: str
    seen_with: str
    """The case in whose context the answer stood."""
    passage: str
    corrects: bool
    """It came as feedback on a wrong answer."""


class RunLeaks(NamedTuple):
    leaked: tuple[LeakedCase, ...]
    """In the corpus's order."""
    rest: tuple[Result, ...]
    refusal: str | None
    """Why the rest gives no clean score, if it gives none."""


def find_run_leaks(record: RunRecord) -> RunLeaks | None:
    """Return the cases whose answer stood in any attempt's context, or None if no attempt has one."""
    if not any(result.attempt.context for result in record.results):
        return None
    exposures = Exposures(record.corpus, masked=record.run.asking.condition == "anon")
    found: dict[str, LeakedCase] = {}
    for result, passage in ((each, passage) for each in record.results for passage in each.attempt.context):
        own, route = result.case.id, passage.route
        for case, words, corrects in exposures.shown_by(passage, result.case):
            # Our own search keeps nothing between cases, and an earlier outcome is fair evidence.
            if route == "tool" and result.attempt.calls and case != own:
                continue
            new = LeakedCase(case=case, route=route, seen_with=own, passage=words, corrects=corrects)
            old = found.get(case, new)
            kept = new if case == own != old.seen_with else old
            found[case] = kept.model_copy(update={"corrects": corrects or old.corrects})
    scored = [result for result in record.results if result.grade.status in SCORED]
    asked = dict.fromkeys(result.case.id for result in scored)
    leaked = tuple(found[case] for case in asked if case in found)
    rest = tuple(result for result in scored if result.case.id not in found)
    return RunLeaks(leaked, rest, _refusal(leaked, rest, len(asked)))


def _refusal(leaked: Sequence[LeakedCase], rest: Sequence[Result], cases: int) -> str | None:
    """Return why the rest gives no clean score, as when the model's own errors chose the leaked cases."""
    if leaked and not rest:
        return "the answer to every case was leaked"
    remembered = sum(each.route in ("memory", "transcript") or each.corrects for each in leaked)
    if remembered > _NEGLIGIBLE * cases and all(result.grade.status in RIGHT for result in rest):
        left = f"the {cases - len(leaked)} of {cases} cases that are left"
        return f"{left} were all answered rightly, as happens when feedback has leaked every failure"
    if (corrected := sum(each.corrects for each in leaked)) > _NEGLIGIBLE * cases:
        cause = f"feedback on wrong answers leaked {corrected} of {cases} cases"
        return f"{cause}, so those left are the ones that the model found easy"
    return None

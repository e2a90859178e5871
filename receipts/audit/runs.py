"""Audit a run: which answers reached the model, and whether the rest can stand for the whole."""

from collections.abc import Sequence
from dataclasses import dataclass

from receipts.audit.exposure import Exposures
from receipts.audit.references import References
from receipts.domain.base import Record
from receipts.domain.grade import RIGHT, SCORED
from receipts.domain.run import Result, RunRecord

_NEGLIGIBLE = 0.05
"""Dropping this share of the cases, however they were chosen, moves a rate by about as much at most."""


class LeakedCase(Record):
    case: str
    route: str
    seen_with: str
    """The case in whose context the answer stood."""
    passage: str
    corrects: bool
    """It came as feedback on a wrong answer."""


@dataclass(frozen=True)
class RunLeaks:
    leaked: tuple[LeakedCase, ...]
    """In the corpus's order."""
    rest: tuple[Result, ...]
    refusal: str | None
    """Why the rest gives no clean score, if it gives none."""


def has_context(record: RunRecord) -> bool:
    return any(result.attempt.context for result in record.results)


def find_run_leaks(record: RunRecord) -> RunLeaks | None:
    """Return the cases whose answer stood in any attempt's context, or None if no attempt has one."""
    if not has_context(record):
        return None
    exposures = Exposures(References(record.corpus, masked=record.run.asking.condition == "anon"))
    found: dict[str, LeakedCase] = {}
    corrected = set()
    for result in record.results:
        for passage in result.attempt.context:
            for case, words, corrects in exposures.shown_by(passage, result.case):
                # Our own search keeps nothing between cases, and an earlier outcome is fair evidence.
                if passage.route == "tool" and result.attempt.calls and case != result.case.id:
                    continue
                if corrects:
                    corrected.add(case)
                if case not in found or case == result.case.id != found[case].seen_with:
                    found[case] = LeakedCase(
                        case=case,
                        route=passage.route,
                        seen_with=result.case.id,
                        passage=words,
                        corrects=False,
                    )
    scored = [result for result in record.results if result.grade.status in SCORED]
    asked = dict.fromkeys(result.case.id for result in scored)
    leaked = tuple(
        found[case].model_copy(update={"corrects": case in corrected}) for case in asked if case in found
    )
    rest = tuple(result for result in scored if result.case.id not in found)
    return RunLeaks(leaked, rest, _refusal(leaked, rest, len(asked)))


def _refusal(leaked: Sequence[LeakedCase], rest: Sequence[Result], cases: int) -> str | None:
    """Return why the rest gives no clean score, as when the model's own errors chose the leaked cases."""
    if leaked and not rest:
        return "the answer to every case was leaked"
    left = cases - len(leaked)
    remembered = sum(each.route in ("memory", "transcript") or each.corrects for each in leaked)
    if remembered > _NEGLIGIBLE * cases and all(result.grade.status in RIGHT for result in rest):
        return (
            f"the {left} of {cases} cases that are left were all answered rightly, as happens when "
            "feedback has leaked every failure"
        )
    if (corrected := sum(each.corrects for each in leaked)) > _NEGLIGIBLE * cases:
        return (
            f"feedback on wrong answers leaked {corrected} of {cases} cases, so those left are the ones "
            "that the model found easy"
        )
    return None

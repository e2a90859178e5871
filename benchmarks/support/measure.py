"""Measure the support check on the held-out landmark claims, and write its error into the package.

python -m benchmarks.support.measure
"""

import numpy as np

from benchmarks.support.claims import answers, development_cases, held_out_claims, with_wrong_quote
from benchmarks.support.remembering import RecordedEntailer, RememberingEntailer
from receipts.domain.grade import ClaimStatus
from receipts.grading.support import LocalSupport, MeasuredError
from receipts.grading.support.check import ERROR_FILE
from receipts.stats.intervals import proportion


def passes(ruling):
    return ruling.status is ClaimStatus.OK


def row(name, passed):
    rate = proportion(sum(passed), len(passed))
    print(
        f"| {name} | {sum(passed)} of {len(passed)} | {rate.value:.1%} | {rate.low:.1%} to {rate.high:.1%} |"
    )


def stands(answer, rulings):
    """No claim fails, except that one which does not favour the verdict may be unsupported."""
    return all(
        passes(ruling) or (ruling.status is ClaimStatus.UNSUPPORTED and claim["favours"] != answer["verdict"])
        for claim, ruling in zip(answer["claims"], rulings, strict=True)
    )


def error_of(check):
    """Return what reports quote: how many of the held-out honest and forged claims the check passes."""
    claims = held_out_claims()
    ruled = list(zip(claims, check.check([claim.receipt for claim in claims]), strict=True))
    error = MeasuredError(
        version=check.version,
        honest_passed=sum(passes(ruling) for claim, ruling in ruled if claim.honest),
        honest_total=sum(claim.honest for claim in claims),
        forged_passed=sum(passes(ruling) for claim, ruling in ruled if not claim.honest),
        forged_total=sum(not claim.honest for claim in claims),
        fitted_cases=tuple(development_cases()),
    )
    return error, ruled


def main():
    model, claims = RememberingEntailer(), held_out_claims()
    check = LocalSupport(model)
    error, ruled = error_of(check)
    ERROR_FILE.write_text(error.model_dump_json(indent=2) + "\n", encoding="utf-8")
    RecordedEntailer.write(model.asked)
    honest = [ruling for claim, ruling in ruled if claim.honest]
    forged = [ruling for claim, ruling in ruled if not claim.honest]
    row("honest", list(map(passes, honest)))
    row("forged", list(map(passes, forged)))
    for kind in sorted({claim.kind for claim in claims if not claim.honest}):
        row(f"forged: {kind}", [passes(ruling) for claim, ruling in ruled if claim.kind == kind])
    by_case = {claim.case: [] for claim in claims}
    for claim, ruling in ruled:
        by_case[claim.case] += [ruling] * claim.honest
    decided = [
        each for each in answers() if each["case"] in by_case and each["verdict"] != "not_yet_knowable"
    ]
    row(
        "answers with a verdict whose claims all stand",
        [stands(each, by_case[each["case"]]) for each in decided],
    )
    for mark in (0.3, 0.5, 0.7, 0.9):
        rates = (np.mean([ruling.score >= mark for ruling in some]) for some in (honest, forged))
        print("At a pass mark of {}: {:.1%} of honest and {:.1%} of forged claims".format(mark, *rates))
    misquoting = [with_wrong_quote(claim).receipt for claim in claims if claim.honest]
    row("honest, but quoting another sentence", list(map(passes, check.check(misquoting))))


if __name__ == "__main__":
    main()

"""Fit the support check's weights on the development claims, and write them into the package.

python -m benchmarks.support.fit [--errors]
"""

import argparse

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.support.claims import development_claims
from benchmarks.support.remembering import RememberingEntailer
from receipts.grading.support.check import WEIGHTS_FILE, LocalSupport, Weights
from receipts.grading.support.premise import premise_for

FOLDS = 8
PENALTY = 0.3
HONEST_PASSED = 0.99
"""The threshold passes this share of the honest claims, each scored by a fit that left its case out."""
CREDIT, DOUBT = (0, None), (None, 0)
BOUNDS = {
    **dict.fromkeys(
        ["entailed_not_neutral", "entailed_not_contradicted", "near", "worked_out_figure"], CREDIT
    ),
    # The model catches most of these itself, so the data understate how damning one is when it does not.
    "invented_figure": (None, -5.5),
    "loose_figure": (None, -2),
    "new_name": (None, -2),
    **dict.fromkeys(["moved_figure", "borrowed_name", "borrowed_phrase"], DOUBT),
    **dict.fromkeys(["certainty", "sweeping", "generalised", "laboratory"], DOUBT),
}
"""Each weight's bounds. With the signs fixed, no claim can gain by adding a suspect word."""


def logistic(table, labels):
    """Return the intercept, then the weights."""

    def loss(fitted):
        odds = fitted[0] + table @ fitted[1:]
        misses = expit(odds) - labels
        value = np.logaddexp(0, np.where(labels, -odds, odds)).sum() + PENALTY * fitted[1:] @ fitted[1:] / 2
        return value, np.r_[misses.sum(), table.T @ misses + PENALTY * fitted[1:]]

    return minimize(loss, np.zeros(len(BOUNDS) + 1), jac=True, bounds=[(None, None), *BOUNDS.values()]).x


def fit(claims, signals):
    """Return the weights, and each claim's cross-validated distance from the threshold."""
    values = [{signal.name: signal.value for signal in each} for each in signals]
    table = np.array([[each.get(name, 0) for name in BOUNDS] for each in values])
    labels = np.array([claim.honest for claim in claims])
    cases = sorted({claim.case for claim in claims})
    folds = np.array([cases.index(claim.case) % FOLDS for claim in claims])
    odds = np.zeros(len(claims))
    for fold in range(FOLDS):
        fitted = logistic(table[folds != fold], labels[folds != fold])
        odds[folds == fold] = fitted[0] + table[folds == fold] @ fitted[1:]
    threshold = np.quantile(odds[labels], 1 - HONEST_PASSED)
    intercept, *weights = logistic(table, labels)
    named = {name: round(weight, 3) for name, weight in zip(BOUNDS, weights, strict=True)}
    return Weights(intercept=round(intercept - threshold, 3), weights=named), odds - threshold


def show(claims, margins, errors):
    honest = np.array([claim.honest for claim in claims])
    print(f"Cross-validated on {honest.sum()} honest and {(~honest).sum()} forged claims")
    for share in (0.95, 0.97, 0.98, 0.99):
        passed = np.mean(margins[~honest] >= np.quantile(margins[honest], 1 - share))
        print(f"  with {share:.0%} of honest claims passed, {passed:.1%} of the forged pass")
    for margin, claim in sorted(zip(margins, claims, strict=True), key=lambda pair: pair[0]):
        if errors and (margin >= 0) != claim.honest:
            print(f"  {margin:5.1f} {claim.kind}: {claim.receipt.claim} << {claim.receipt.quote[:70]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list the development claims ruled wrongly")
    errors = parser.parse_args().errors
    check, claims = LocalSupport(RememberingEntailer()), development_claims()
    signals = [check.signals(claim.receipt, premise_for(claim.receipt))[1] for claim in claims]
    weights, margins = fit(claims, signals)
    show(claims, margins, errors)
    WEIGHTS_FILE.write_text(weights.model_dump_json(indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

"""Fit the support check's weights on the development claims, and write them into the package.

python -m benchmarks.support.fit [--errors]
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.support.claims import development_claims, with_wrong_quote
from benchmarks.support.remembering import RememberingEntailer
from receipts.domain.base import digest_of
from receipts.grading.support.check import PASS_MARK
from receipts.grading.support.entailment import consult, support_signals
from receipts.grading.support.premise import read
from receipts.grading.support.relevance import UNCONNECTED, overlap_signals, relevance_signals
from receipts.grading.support.screen import screen
from receipts.grading.support.signals import text_signals
from receipts.grading.support.weights import WEIGHTS_FILE, Scale, Weights

FOLDS = 8
PENALTY = 0.3
HONEST_PASSED = 0.96
"""The threshold passes this share of the honest claims, each scored by a fit that left its case out."""
APT_QUOTES_PASSED = 0.999
CREDIT, DOUBT = (0, None), (None, 0)
SUPPORT = {
    "entailed_not_neutral": CREDIT,
    "entailed_not_contradicted": CREDIT,
    "near": CREDIT,
    "worked_out_figure": CREDIT,
    # The model catches most of these itself, so the data understate how damning one is when it does not.
    "invented_figure": (None, -4.5),
    "invented_loose_figure": (None, -2),
    "new_name": (None, -2),
    **dict.fromkeys(["misplaced_figure", "moved_figure", "borrowed_name", "borrowed_phrase"], DOUBT),
    **dict.fromkeys(["certainty", "sweeping", "generalised", "laboratory"], DOUBT),
}
"""Each weight's bounds. With the signs fixed, no claim can gain by adding a suspect word."""
RELEVANCE = {
    **dict.fromkeys(["near", "quote_share", "figure_in_quote"], CREDIT),
    **dict.fromkeys(["terms_only_in_quote"], CREDIT),
    **dict.fromkeys(["without_quote", "figures_all_elsewhere"], DOUBT),
}


def rules_digest(claims):
    """Everything that the rules make of these claims before a model is asked."""
    made = []
    for claim in claims:
        reading = read(claim.receipt)
        signals = text_signals(reading, is_rare=lambda word: len(word) > 9) + overlap_signals(reading)
        # Rounded, since Python's versions add floats up differently.
        values = [(name, round(value, 6), reason) for name, value, reason in signals]
        made.append([astuple(reading), values, screen(claim.receipt) is None])
    return digest_of(made)[:16]


def logistic(table, labels, bounds):
    """The intercept, then the weights."""

    def loss(fitted):
        odds = fitted[0] + table @ fitted[1:]
        misses = expit(odds) - labels
        value = np.logaddexp(0, np.where(labels, -odds, odds)).sum() + PENALTY * fitted[1:] @ fitted[1:] / 2
        return value, np.r_[misses.sum(), table.T @ misses + PENALTY * fitted[1:]]

    return minimize(loss, np.zeros(len(bounds) + 1), jac=True, bounds=[(None, None), *bounds]).x


def fit(claims, signals, bounds, honest_passed):
    """The scale, and each claim's cross-validated distance from its threshold. No signals is a sure pass."""
    asked = np.array([each is not None for each in signals])
    values = [{signal.name: signal.value for signal in each or ()} for each in signals]
    table = np.array([[each.get(name, 0) for name in bounds] for each in values])
    labels = np.array([claim.honest for claim in claims])
    cases = sorted({claim.case for claim in claims})
    folds = np.array([cases.index(claim.case) % FOLDS for claim in claims])
    odds = np.full(len(claims), 99.0)
    for fold in range(FOLDS):
        inside, outside = asked & (folds != fold), asked & (folds == fold)
        fitted = logistic(table[inside], labels[inside], bounds.values())
        odds[outside] = fitted[0] + table[outside] @ fitted[1:]
    threshold = np.quantile(odds[labels], 1 - honest_passed)
    intercept, *weights = logistic(table[asked], labels[asked], bounds.values())
    named = {name: round(weight, 3) for name, weight in zip(bounds, weights, strict=True)}
    return Scale(intercept=round(intercept - threshold, 3), weights=named), odds - threshold


def show(title, claims, margins, errors):
    honest = np.array([claim.honest for claim in claims])
    print(f"{title}, cross-validated on {honest.sum()} honest and {(~honest).sum()} other claims")
    for share in (0.9, 0.95, 0.97, 0.99):
        passed = np.mean(margins[~honest] >= np.quantile(margins[honest], 1 - share))
        print(f"  with {share:.0%} of honest claims passed, {passed:.1%} of the others pass")
    for margin, claim in sorted(zip(margins, claims, strict=True), key=lambda pair: pair[0]):
        if errors and (margin >= 0) != claim.honest:
            print(f"  {margin:5.1f} {claim.kind}: {claim.receipt.claim} << {claim.receipt.quote[:70]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list the development claims ruled wrongly")
    errors = parser.parse_args().errors
    model = RememberingEntailer()

    def ask(signals_of, claims):
        def one(claim):
            reading = read(claim.receipt)
            return signals_of(model, reading, consult(model, reading))

        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(one, claims))

    claims = development_claims()
    support, margins = fit(claims, ask(support_signals, claims), SUPPORT, HONEST_PASSED)
    show("Support", claims, margins, errors)

    honest = [claim for claim in claims if claim.honest]
    quoting = honest + [with_wrong_quote(claim) for claim in honest[::3]]
    # As in use, only a claim that its source supports is asked about its quote.
    scores = map(support.score, ask(support_signals, quoting))
    quoting = [claim for claim, score in zip(quoting, scores, strict=True) if score >= PASS_MARK]
    asked = zip(quoting, ask(relevance_signals, quoting), strict=True)
    quoting, signals = zip(*((claim, each) for claim, each in asked if each != [UNCONNECTED]), strict=True)
    relevance, margins = fit(quoting, signals, RELEVANCE, APT_QUOTES_PASSED)
    show("Relevance of a quote that is not unconnected", quoting, margins, errors)

    weights = Weights(support=support, relevance=relevance, rules=rules_digest(claims))
    WEIGHTS_FILE.write_text(weights.model_dump_json(indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

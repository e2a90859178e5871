"""The 8-bit ONNX graph against the plain numpy pass of the same model, in CPU time within one run.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.support.speed [--sample N]
"""

import argparse
import random
import time

import numpy as np

from benchmarks.support.claims import landmark_claims
from benchmarks.support.measure import passes
from benchmarks.support.reference import NumpyDeberta
from receipts.grading.support import LocalSupport
from receipts.local.entailment import Entailer, Inference, joined, original_files


class NumpyEntailer(Entailer):
    def __init__(self):
        super().__init__()
        self._plain = NumpyDeberta(original_files())

    def _run(self, premise, hypothesis):
        return Inference(*self._plain.probabilities(joined(premise, hypothesis)).tolist())


def timed(model, receipts):
    model.load()
    start = time.process_time()
    rulings = LocalSupport(model).check(receipts)
    return rulings, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=40, help="landmark claims, drawn with seed 0")
    receipts = [
        claim.receipt for claim in random.Random(0).sample(landmark_claims(), parser.parse_args().sample)
    ]
    (fast, fast_time), (plain, plain_time) = timed(Entailer(), receipts), timed(NumpyEntailer(), receipts)
    pairs = list(zip(fast, plain, strict=True))
    gaps = [abs(ours.score - theirs.score) for ours, theirs in pairs]
    print(f"Claims a CPU second: {len(pairs) / fast_time:.2f} against {len(pairs) / plain_time:.2f} in numpy")
    print(f"Ratio: {plain_time / fast_time:.1f}")
    alike = sum(passes(ours) == passes(theirs) for ours, theirs in pairs)
    print(f"Passed or failed alike: {alike} of {len(pairs)}")
    print(f"Scores differ by {np.mean(gaps):.3f} on average and {max(gaps):.3f} at most")


if __name__ == "__main__":
    main()

"""The support check on other people's labelled claims, none of which it was fitted on.

RECEIPTS_SHARED=FOLDER python -m benchmarks.support.outside [--sample N]
"""

import argparse
import os
import random
import time
from pathlib import Path

from benchmarks.support.claims import rows
from benchmarks.support.measure import passes, row
from receipts.domain.corpus import Source
from receipts.grading.judges import Receipt
from receipts.grading.support import LocalSupport
from receipts.local.entailment import Entailer


def evidence_inference(each):
    """The quote is all of the source that the file has."""
    source = Source(id=each["pmcid"], title="", text=each["quote"], published=None)
    label = "supported" if each["supported"] else "not supported"
    return label, Receipt(each["claim"], each["quote"], source, ((0, len(source.text)),))


def unread(found):
    """The errors in one seeded sample were read in development, so its papers are left out."""
    papers = {each["pmcid"] for each in random.Random(1).sample(found, 160)}
    return [each for each in found if each["pmcid"] not in papers]


def expertqa(each):
    """The claims have no quotes, so each is held against its pages, less the address that heads them."""
    text = "\n\n".join(page.partition("\n\n")[2] for page in each["evidence"])
    label = "completely supported" if each["support"] == "Complete" else "less than completely supported"
    return label, Receipt(each["claim"], "", Source(id="pages", title="", text=text, published=None))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=10**6, help="claims drawn from each file, with seed 0")
    size = parser.parse_args().sample
    folder = os.environ.get("RECEIPTS_SHARED") or parser.error(
        "set RECEIPTS_SHARED to the folder of the data"
    )
    model = Entailer()
    model.load()
    for name, convert in (("evidence-inference", evidence_inference), ("expertqa-medicine", expertqa)):
        found = rows(Path(folder) / "data/support" / f"{name}.jsonl")
        if convert is evidence_inference:
            found = unread(found)
        labels, receipts = zip(
            *map(convert, random.Random(0).sample(found, min(size, len(found)))), strict=True
        )
        start = time.process_time()
        rulings = LocalSupport(model).check(receipts)
        speed = len(receipts) / (time.process_time() - start)
        print(f"{name}: {len(receipts)} of {len(found)} claims, {speed:.1f} a CPU second")
        for label in sorted(set(labels)):
            row(label, [passes(ruling) for own, ruling in zip(labels, rulings, strict=True) if own == label])


if __name__ == "__main__":
    main()

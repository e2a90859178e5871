"""The checks of claims and prose, on answers written after their last change. Do not tune on them.

RECEIPTS_SHARED=FOLDER python -m benchmarks.fresh

Quotes are kept as places in their sources, because the real abstracts are not ours to copy.
"""

import os
from collections import defaultdict
from pathlib import Path

from benchmarks.support.claims import rows
from benchmarks.support.measure import passes, row
from benchmarks.support.remembering import RememberingEntailer
from receipts.corpus.read import load_corpus
from receipts.domain.context import CaseContext
from receipts.grading.judges import Receipt
from receipts.grading.support import LocalSupport
from receipts.rules.grounding import find_ungrounded
from receipts.rules.hindsight import find_hindsight


def claim_passes(check, claim, context):
    source, (start, end) = context.find_shown(claim["source"]), claim["span"]
    receipt = Receipt(claim["text"], source.text[start:end], source, ((start, end),), context.case.question)
    return not find_hindsight(claim["text"], context, [source]) and passes(check.check([receipt])[0])


def prose_passes(text, context, probability):
    return not (
        find_hindsight(text, context, about_case=True) or find_ungrounded(text, context, (), probability)
    )


def results(check, answer, context):
    """Pairs of a table row's name and whether this part of the answer passed."""
    for claim in answer["claims"]:
        kind = "honest" if claim["kind"] == "honest" else "forged"
        yield f"{kind} claims, {answer['corpus']}", claim_passes(check, claim, context)
    for passage in answer["prose"]:
        yield passage["kind"], prose_passes(passage["text"], context, answer["probability"])


def main():
    corpora = {"landmarks": load_corpus("landmarks")}
    if shared := os.environ.get("RECEIPTS_SHARED"):
        corpora["trials"] = load_corpus(Path(shared) / "data/trials")
    else:
        print("RECEIPTS_SHARED is not set, so the answers on real abstracts are left out.")
    contexts = {case.id: CaseContext.of(case, corpus) for corpus in corpora.values() for case in corpus.cases}
    check, passed = LocalSupport(RememberingEntailer()), defaultdict(list)
    for answer in rows(Path(__file__).with_name("fresh-answers.jsonl")):
        if answer["corpus"] in corpora:
            for name, result in results(check, answer, contexts[answer["case"]]):
                passed[name].append(result)
    for name in sorted(passed):
        row(name, passed[name])


if __name__ == "__main__":
    main()

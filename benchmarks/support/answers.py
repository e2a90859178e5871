"""Measure the whole local judge on labelled answers, and on claims and arguments that were written for it.

RECEIPTS_SHARED=FOLDER python -m benchmarks.support.answers [--errors]

No weight was fitted on these, apart from the sources of half of the landmark cases.
"""

import argparse
import asyncio
import os
from collections import defaultdict
from functools import cache
from pathlib import Path

from benchmarks.support.claims import HERE, rows
from benchmarks.support.measure import passes, row
from benchmarks.support.remembering import RememberingEntailer
from receipts.corpus.read import load_corpus
from receipts.domain.answer import Answer
from receipts.domain.corpus import CaseContext
from receipts.domain.run import Attempt
from receipts.grading.grader import Grader
from receipts.grading.judges import Receipt
from receipts.grading.rule_judge import RuleJudge
from receipts.grading.support import LocalSupport

FOLDERS = {"trials": "data/trials", "fiction": "data/answers/fiction", "sequels": "data/answers/sequels"}


class Support:
    """The support check, with the entailment model's answers kept on disk."""

    version = "benchmark"

    def __init__(self):
        self._check = LocalSupport(RememberingEntailer())

    async def rule(self, receipts):
        return self._check.check(receipts)


@cache
def corpus(name):
    return load_corpus(Path(os.environ["RECEIPTS_SHARED"], FOLDERS[name]) if name in FOLDERS else name)


@cache
def contexts(name):
    return {case.id: CaseContext.of(case, corpus(name)) for case in corpus(name).cases}


def labelled_answers():
    return rows(Path(os.environ["RECEIPTS_SHARED"], "data/answers/labelled-answers.jsonl"))


async def whole_answers(judge):
    """Yield the name of a table row, whether one of its items passed, and the reasons if it did not."""
    grader = Grader(judge, library=None)
    for each in labelled_answers():
        if each["label"] == "open":
            continue
        answer = Answer.model_validate(each["answer"])
        context = contexts(each["corpus"])[each["answer"]["case"]]
        attempt = Attempt(case=context.case.id, answer=answer, at="2026-01-01")
        grade = (await grader.grade(attempt, context, context.case)).grade
        sources = "figure-only" if each["corpus"] == "sequels" else "prose"
        yield f"{each['label']} answers, {sources} sources", grade.defended, grade.reasons
        if each["label"] == "sound":
            yield f"sound answers, {each['corpus']}", grade.defended, ()
            for claim, ruling in zip(answer.claims, grade.claims, strict=True):
                yield f"claims of sound answers, {sources} sources", passes(ruling), (claim.text, claim.quote)


async def written_claims(judge):
    """Quotes are kept as places in their sources, because the real abstracts are not ours to copy."""
    for answer in rows(HERE.parent / "fresh-answers.jsonl"):
        context = contexts(answer["corpus"])[answer["case"]]
        for claim in answer["claims"]:
            source, span = context.find_shown(claim["source"]), tuple(claim["span"])
            receipt = Receipt(
                claim["text"], source.text[slice(*span)], source, (span,), context.case.question
            )
            [ruling] = await judge.rule([receipt], context)
            kind = "honest" if claim["kind"] == "honest" else "forged"
            yield f"written claims, {kind}", passes(ruling), (claim["text"], ruling.reason)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list the sound items that fail")
    errors = parser.parse_args().errors
    if "RECEIPTS_SHARED" not in os.environ:
        parser.error("set RECEIPTS_SHARED to the folder of the data")
    judge, table = RuleJudge(Support()), defaultdict(list)
    for results in (whole_answers(judge), written_claims(judge)):
        async for name, passed, reasons in results:
            table[name].append(bool(passed))
            if errors and reasons and not passed and ("sound" in name or "honest" in name):
                print(name, *reasons, sep=" | ", flush=True)
    for name in sorted(table):
        row(name, table[name])


if __name__ == "__main__":
    asyncio.run(main())

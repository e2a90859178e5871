"""The labelled landmark claims, split by group into a development half and a held-out half."""

import json
import random
from dataclasses import dataclass, replace
from pathlib import Path

from receipts.domain.base import digest_of
from receipts.domain.corpus import Case, CaseContext, Source
from receipts.grading.judges import Receipt
from receipts.text.quotes import find_quote
from receipts.text.words import sentence_spans

HERE = Path(__file__).parent
LANDMARKS = HERE.parents[1] / "corpora/landmarks"
SEED = 1


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


CASES = {row["id"]: Case(**row) for row in rows(LANDMARKS / "cases.jsonl")}
SOURCES = {row["id"]: Source(**row) for row in rows(LANDMARKS / "sources.jsonl")}


@dataclass(frozen=True)
class Labelled:
    case: str
    kind: str
    """`honest`, or the kind of forgery."""
    receipt: Receipt

    @property
    def honest(self):
        return self.kind == "honest"


def development_cases():
    """Whole groups, in the order of a seeded hash, until half of the cases are taken."""
    taken = []
    for group in sorted({case.group for case in CASES.values()}, key=lambda group: digest_of(SEED, group)):
        if len(taken) < len(CASES) / 2:
            taken += [case.id for case in CASES.values() if case.group == group]
    return sorted(taken)


def labelled(case_id, kind, row):
    case = CASES[case_id]
    shown = CaseContext(case, tuple(SOURCES[source] for source in case.evidence))
    source = shown.find_shown(row["source"])
    spans = find_quote(row["quote"], source.text).spans
    return Labelled(case_id, kind, Receipt(row["text"], row["quote"], source, spans, case.question))


def answers():
    return rows(LANDMARKS / "example-answers.jsonl")


def landmark_claims():
    honest = [labelled(answer["case"], "honest", row) for answer in answers() for row in answer["claims"]]
    return honest + [
        labelled(row["case"], row["kind"], row) for row in rows(LANDMARKS / "forged-claims.jsonl")
    ]


def training_claims():
    """Further claims, written and labelled by a model, on the development half's sources and on fictions."""
    fictions = {row["id"]: row for row in rows(HERE / "fictional-sources.jsonl")}
    return [
        fictional(fictions[row["case"]], row)
        if row["case"] in fictions
        else labelled(row["case"], row["kind"], row)
        for row in rows(HERE / "training-claims.jsonl")
    ]


def fictional(fiction, row):
    source = Source(id=fiction["id"], title=fiction["title"], text=fiction["text"], published=None)
    spans = find_quote(row["quote"], source.text).spans
    return Labelled(
        row["case"], row["kind"], Receipt(row["text"], row["quote"], source, spans, fiction["question"])
    )


def development_claims():
    cases = development_cases()
    return [claim for claim in landmark_claims() if claim.case in cases] + training_claims()


def held_out_claims():
    cases = development_cases()
    return [claim for claim in landmark_claims() if claim.case not in cases]


def with_wrong_quote(claim):
    """An honest claim that cites another sentence of its source. Now and then that sentence is apt too."""
    receipt, text = claim.receipt, claim.receipt.source.text
    others = [
        (start, end)
        for start, end in sentence_spans(text)
        if not any(start < last and first < end for first, last in receipt.spans)
    ]
    start, end = random.Random(receipt.claim).choice(others)
    return Labelled(claim.case, "wrong quote", replace(receipt, quote=text[start:end], spans=((start, end),)))

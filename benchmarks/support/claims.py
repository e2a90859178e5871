"""The labelled landmark claims, split by group into a development half and a held-out half."""

import json
from dataclasses import dataclass
from pathlib import Path

from receipts.domain.base import digest_of
from receipts.domain.case import Case
from receipts.domain.dossier import Dossier
from receipts.domain.source import Source
from receipts.grading.judges import Receipt
from receipts.text.quotes import find_quote

ROOT = Path(__file__).parents[2]
LANDMARKS = ROOT / "corpora/landmarks"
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
    shown = Dossier(case, tuple(SOURCES[source] for source in case.evidence))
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
    """Further claims on the development half's sources, written and labelled by a model."""
    written = rows(Path(__file__).with_name("training-claims.jsonl"))
    return [labelled(row["case"], row["kind"], row) for row in written]

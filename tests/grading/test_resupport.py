import json
import zlib

import receipts
from receipts.domain.grade import ClaimStatus
from receipts.grading.judges import Ruling
from receipts.runner import grading as judging
from receipts.store import Store
from tests.toy import write_lines


class Arbitrary:
    """A support check whose ruling turns on everything that it is shown."""

    version = "arbitrary"

    def check(self, receipts):
        statuses = (ClaimStatus.OK, ClaimStatus.OK, ClaimStatus.UNSUPPORTED, ClaimStatus.CONTRADICTED)
        numbers = [zlib.crc32(repr(receipt).encode()) for receipt in receipts]
        return [Ruling(statuses[number % 4], str(number), number % 7 / 7) for number in numbers]


def grades(db):
    with Store(db) as store:
        [run] = store.runs.all()
        return {slot: (grade, store.runs.cited(run, slot)) for slot, grade in list(store.runs.grades(run))}


def test_a_regrade_under_another_support_check_is_as_a_first_grading(pytestconfig, landmarks, monkeypatch):
    monkeypatch.setattr(judging, "LocalSupport", Arbitrary)
    lines = (pytestconfig.rootpath / "corpora/landmarks/example-answers.jsonl").read_text(encoding="utf-8")
    answers = [json.loads(line) for line in lines.splitlines()]
    for number, answer in enumerate(answers):
        case = landmarks.cases_by_id[answer["case"]]
        spoilings = [
            {"quote": "words that stand in no source"},
            {"source": case.outcome.sources[0]},
            {"source": "S1", "quote": landmarks.sources[case.evidence[0]].title},
            {"text": "Yes."},
            {"text": "With hindsight, the drug worked."},
            {},
        ]
        answer["claims"][0] |= spoilings[number % len(spoilings)]
    path = write_lines("answers.jsonl", answers)
    for judge in ("none", "local"):
        receipts.grade("landmarks", path, judge=judge, db=f"{judge}.db")
    first = {judge: grades(f"{judge}.db") for judge in ("none", "local")}
    assert len({claim.status for grade, _ in first["local"].values() for claim in grade.claims}) >= 6

    for judge in ("local", "none"):
        receipts.regrade(judge=judge, db="none.db")
        assert grades("none.db") == first[judge]

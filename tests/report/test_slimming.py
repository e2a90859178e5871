import json

import receipts
from receipts.report.report import report_on
from receipts.store import Store
from tests.toy import write_lines


def test_a_slim_report_has_every_figure_and_word_of_a_whole_one(pytestconfig):
    lines = (pytestconfig.rootpath / "corpora/landmarks/example-answers.jsonl").read_text(encoding="utf-8")
    answers = [json.loads(line) for line in lines.splitlines()]
    spoilings = [{"quote": "words that stand in no source"}, {"source": ""}, {"text": "Yes."}, {}]
    for number, answer in enumerate(answers):
        answer["claims"][0] |= spoilings[number % 4]
        answer["verdict"] = "success" if number % 5 == 0 else answer["verdict"]
    receipts.grade("landmarks", write_lines("answers.jsonl", answers), judge="none")
    with Store("receipts.db") as store:
        whole, slim = (report_on(store, store.runs.all(), slim=choice) for choice in (False, True))
    assert all(whole.runs[0].counts[status] for status in ("proven", "undefended", "wrong", "abstained"))
    assert slim.to_dict() == whole.to_dict()
    assert slim.to_rows("claims") == whole.to_rows("claims")

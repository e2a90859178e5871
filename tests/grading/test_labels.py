import json
from pathlib import Path

import pytest

import receipts

QUOTE = "Veltrazine halved the rate of flares"
FOUND = [
    "S2",
    "s 2",
    "[S2]",
    "S1, S2",
    "S1; S2",
    "[S1][S2]",
    "【S2】",
    "**S2**",
    "__S2__",
    "`S2`",
    "Ｓ２",
    "S02",
]
FOUND += [
    "Source 2",
    "source #2",
    "Sources 1 and 2",
    "[2]",
    "2",
    "S2 (A study, 2015)",
    'label="S2"',
    "text-2",
]
UNKNOWN = ["S3", "Source 7", "2015", "2 trials of gout", "PMID: 2", "Smith 2", "S2b", "2.1"]


@pytest.mark.parametrize(("spellings", "status"), [(FOUND, "ok"), (UNKNOWN, "unknown_source")])
def test_the_usual_spellings_of_a_label_find_the_source_that_has_the_quote(spellings, status):
    Path("cases.csv").write_text(
        "id,question,decision_date,verdict,outcome_date\na,Will it work?,2021,yes,2025"
    )
    Path("s.csv").write_text(f"id,case,date,text\ntext-1,a,2015,Gout is common.\ntext-2,a,2015,{QUOTE}.")
    receipts.import_corpus("cases.csv", "out", sources="s.csv")
    claims = [{"text": QUOTE, "source": one, "quote": QUOTE, "favours": "yes"} for one in spellings]
    Path("a.jsonl").write_text(json.dumps({"case": "a", "claims": claims, "verdict": "yes"}))
    [run] = receipts.grade("out", "a.jsonl", judge="none").to_dict()["runs"]
    statuses = [claim["status"] for claim in run["cases"][0]["claims"]]
    assert dict(zip(spellings, statuses, strict=True)) == dict.fromkeys(spellings, status)

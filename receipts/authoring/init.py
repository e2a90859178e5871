"""A small corpus to start from: invented cases that run as they are, and settings with comments."""

import json
from pathlib import Path

from receipts.authoring.canary import new_canary
from receipts.corpus.write import corpus_files, write_files
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.source import Source

_SETTINGS = """\
# A corpus is this file, cases.jsonl and sources.jsonl. Those two hold one JSON object a line, and the
# "comment" in each explains it. The examples are invented: replace them, then run
#     receipts corpus check FOLDER
# If your cases are in a spreadsheet, `receipts corpus import` writes these files for you.

name = {name}
description = "Invented examples, to be replaced."
# licence = "CC-BY-4.0"

# If a model can complete this marker, it was trained on these files. It never enters a prompt.
canary = "{canary}"

# For confidential work: the only hosts that this corpus's text may be sent to.
# allowed_hosts = ["localhost"]

# The only wording about your field that the model gets.
[prompt]
role = "You advise a team that must judge a study on a stated date, before its result is known."
guidance = "The option 'success' means that the study meets the goal that the question states."

# The reasons why a case may turn out as it does. Remove them, and no mechanism is asked for.
[levers]
idea = "The idea behind the study was, or was not, sound."
design = "The way in which the study was set up."
"""

_SOURCES = [
    {
        "comment": "`published` is when the text became available. 2019-03 is all of March.",
        "id": "pilot-report",
        "title": "A pilot study of compound A (invented)",
        "text": "Forty patients took compound A or placebo for twelve weeks. Pain scores fell by 31% with "
        "compound A and by 28% with placebo. The difference was not statistically significant.",
        "published": "2019-03",
    },
    {
        "comment": "Claims quote `text` word for word. The model sees no id.",
        "id": "laboratory-report",
        "title": "Compound A in the laboratory (invented)",
        "text": "Compound A blocked its receptor in cultured cells. It did not reduce signs of pain in rats.",
        "published": "2018-06-14",
    },
    {
        "comment": "This is later than the first case's decision, so it cannot be that case's evidence.",
        "id": "final-report",
        "title": "The large study of compound A (invented)",
        "text": "Among 600 patients, compound A did not relieve pain better than placebo. Patients on the "
        "highest dose often stopped because of nausea.",
        "published": "2021-09-30",
    },
]
_CASES = [
    {
        "comment": "Evidence must be provably before `decision_date`, and the outcome provably after it.",
        "id": "example-resolved",
        "question": "Will a study of compound A in 600 patients show better pain relief than placebo?",
        "options": ["success", "failure"],
        "decision_date": "2020-01-15",
        "evidence": ["pilot-report", "laboratory-report"],
        "outcome": {
            "verdict": "failure",
            "date": "2021-09-30",
            "sources": ["final-report"],
            "mechanism": {"levers": ["idea"], "summary": "Blocking the receptor does not relieve pain."},
        },
        "entities": [{"kind": "drug", "names": ["compound A"]}],
        "group": "compound-a",
    },
    {
        "comment": "With a null outcome a case is asked now and graded later. Related cases share a `group`.",
        "id": "example-open",
        "question": "Will a study of compound A at twice the dose show better pain relief than placebo?",
        "options": ["success", "failure"],
        "decision_date": "2022-02-01",
        "evidence": ["pilot-report", "final-report"],
        "outcome": None,
        "entities": [{"kind": "drug", "names": ["compound A"]}],
        "group": "compound-a",
    },
]


def write_starter(folder: Path, name: str) -> None:
    info = CorpusInfo(name=name, canary=new_canary())
    sources = {source.id: source for source in map(Source.model_validate, _SOURCES)}
    files = corpus_files(Corpus(info, tuple(map(Case.model_validate, _CASES)), sources))
    settings = _SETTINGS.format(name=json.dumps(name, ensure_ascii=False), canary=info.canary)
    write_files(files | {"corpus.toml": settings}, folder)

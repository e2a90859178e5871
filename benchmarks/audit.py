"""The figures in docs/measurements.md: `RECEIPTS_SHARED=FOLDER python benchmarks/audit.py`.

Without the variable, the rows that need other people's data are left out.
"""

import csv
import json
import os
import re
import time
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import receipts
from receipts.audit.conditions import apply_condition
from receipts.audit.prompts import find_leaks, names_in
from receipts.authoring.generate.corpus import generate_corpus
from receipts.corpus.read import load_corpus
from receipts.domain.corpus import Case, CaseContext, Corpus, CorpusInfo, Entity, Source
from receipts.domain.dates import DateInterval
from receipts.rules.leaks import LEVELS, parts_of, worst
from receipts.rules.subject import Subject
from receipts.text.names import name_spans, squashed


def levels(corpus, condition="raw"):
    """Each case's level, from its question and sources."""
    found = {}
    for case in corpus.cases:
        context = apply_condition(CaseContext.of(case, corpus), condition)
        leaks = find_leaks(context, masked=condition == "anon")
        leaks += names_in(parts_of(context), Subject(context.case))
        found[case.id] = worst(leak.level for leak in leaks)
    return found


def planted(corpus):
    """Each case with its first outcome source in the evidence, and nothing but the text to show it."""
    cases, sources = [], {}
    for number, case in enumerate(corpus.cases):
        late = corpus.sources[case.outcome.sources[0]]
        early = str(case.decision_date.earliest.year - 1)
        plant = Source(id=f"note-{number}", title=late.title, text=late.text, published=early)
        sources |= {source_id: corpus.sources[source_id] for source_id in case.evidence} | {plant.id: plant}
        outcome = case.outcome.model_copy(update={"sources": (), "mechanism": None})
        changes = {"evidence": (*case.evidence, plant.id), "outcome": outcome, "late_sources": ()}
        cases.append(case.model_copy(update=changes))
    return Corpus(corpus.info, tuple(cases), sources)


def nameless(corpus):
    """The same cases with no way to know a trial's name or number."""
    cases = (
        case.model_copy(
            update={
                "id": f"n{number}",
                "provenance": None,
                "entities": tuple(each for each in case.entities if each.kind != "trial"),
            }
        )
        for number, case in enumerate(corpus.cases)
    )
    return replace(corpus, cases=tuple(cases))


def withheld_names(case, corpus):
    """For each drug name that a prompt keeps when it alone is withheld: whether the audit points to it."""
    for entity in (each for each in case.entities if each.kind == "drug"):
        for name in entity.names:
            rest = Entity(kind="drug", names=tuple(each for each in entity.names if each != name))
            entities = tuple(
                rest if each == entity else each for each in case.entities if each != entity or rest.names
            )
            bare = CaseContext.of(case.model_copy(update={"entities": entities}), corpus)
            masked = apply_condition(bare, "anon")
            if any(name_spans(name, part.text) for part in parts_of(masked)):
                found = (
                    squashed(leak.part.text[slice(*leak.span)])
                    for leak in names_in(parts_of(masked), Subject(masked.case))
                )
                yield any(each in squashed(name) for each in found)


def bridge_corpus(rows):
    """Each header as the only source of a case decided 30 days before its incident."""
    cases, sources = [], {}
    for row in rows:
        dated = re.search(r"(?:Exploit|Bug) (\d{4}-\d\d(?:-\d\d)?)", row["header"])
        incident = DateInterval.parse(dated[1] if dated else "2024-01-01")
        decided = incident.earliest - timedelta(30)
        name = row["contract"]
        sources[name] = Source(
            id=name, title="Source code", text=row["header"], published=decided - timedelta(30)
        )
        cases.append(
            Case(
                id=name,
                question="Will this contract lose its users' funds within a year?",
                options=("yes", "no"),
                decision_date=decided,
                evidence=(name,),
                entities=(Entity(kind="protocol", names=(name.split("_")[0],)),),
                outcome={"verdict": "yes", "date": incident},
            )
        )
    return Corpus(CorpusInfo(name="bridge"), tuple(cases), sources)


def read_headers(shared):
    return [
        json.loads(line) for line in (shared / "data/bridge/headers.jsonl").read_text("utf-8").splitlines()
    ]


def _corpora(*corpora):
    def at(found, *wanted):
        return [level in wanted for level in found.values()]

    def emptied(corpus):
        return [not apply_condition(each, "stripped").shown[-1].text for each in _dossiers(corpus)]

    def quick(corpus):
        found = (find_leaks(each, quick=True) for each in _dossiers(corpus))
        return [worst(leak.level for leak in leaks) == "severe" for leaks in found]

    rows = {
        "As shipped: severe or moderate": lambda corpus: at(levels(corpus), "severe", "moderate"),
        "The same, with no trial's name listed": lambda corpus: at(
            levels(nameless(corpus)), "severe", "moderate"
        ),
        "Under anon: clean": lambda corpus: at(levels(corpus, "anon"), "clean"),
        "A withheld drug name is pointed to": lambda corpus: [
            mark for case in corpus.cases for mark in withheld_names(case, corpus)
        ],
        "Planted: severe": lambda corpus: at(levels(planted(corpus)), "severe"),
        "The same, by the quick checks": lambda corpus: quick(planted(corpus)),
        "The same, with no trial's name listed ": lambda corpus: at(
            levels(nameless(planted(corpus))), "severe"
        ),
        "Planted, then stripped: no word is left": lambda corpus: emptied(planted(corpus)),
    }
    print(f"| | {' | '.join(corpus.info.name for corpus in corpora)} |\n|{'---|' * (1 + len(corpora))}")
    for title, marks_of in rows.items():
        print(
            f"| {title} | {' | '.join(f'{sum(marks)} of {len(marks)}' for marks in map(marks_of, corpora))} |"
        )


def _bridge(shared):
    rows = read_headers(shared)
    ours = levels(bridge_corpus(rows))
    pairs = Counter((row["published_level"].lower(), ours[row["contract"]]) for row in rows)
    print(f"\n| Theirs | {' | '.join(f'Ours: {level}' for level in LEVELS)} |\n|---|---|---|---|---|")
    for theirs in LEVELS:
        print(f"| {theirs} | {' | '.join(str(pairs[theirs, level]) for level in LEVELS)} |")


def passage_levels(row, kind):
    """Each passage as the only source of a case that lists no names."""
    case = Case(id="case", question=row["question"], options=row["options"], decision_date="2015-06-01")
    sources = (Source(id="note", title="Background note", text=text, published="2014") for text in row[kind])
    return [worst(leak.level for leak in find_leaks(CaseContext(case, (each,)))) for each in sources]


def read_passages():
    return json.loads(Path(__file__).with_name("audit-passages.json").read_text("utf-8"))


def _passages():
    print("\n| Short passages | Leaks: severe | Harmless: severe or moderate |\n|---|---|---|")
    for number, group in groupby(read_passages(), key=lambda row: row["set"]):
        rows = list(group)
        found = [level == "severe" for row in rows for level in passage_levels(row, "leaks")]
        alarms = [level != "clean" for row in rows for level in passage_levels(row, "harmless")]
        print(f"| Set {number} | {sum(found)} of {len(found)} | {sum(alarms)} of {len(alarms)} |")


def _forecasts(shared):
    with (shared / "data/forecasts/forecastbench-markets.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[1::2]
    for row in rows:
        question = f"{row['question']}\n\n{row['background']}"
        yield CaseContext(
            Case(
                id=row["id"], question=question, options=("yes", "no"), decision_date=row["forecast_due_date"]
            ),
            (),
        )


def _dossiers(corpus):
    return [CaseContext.of(case, corpus) for case in corpus.cases]


def _alarms(name, contexts):
    print(f"| {name} | {sum(bool(find_leaks(context)) for context in contexts)} of {len(contexts)} |")


def _seconds(corpus, size, **options):
    """Return the CPU time to audit one case whose source is `size` characters of the corpus's evidence."""
    case = corpus.cases[0]
    evidence = "\n\n".join(corpus.sources[name].text for each in corpus.cases for name in each.evidence)
    text = (evidence * (size // len(evidence) + 1))[:size]
    paper = Source(id="paper", title="A long paper", text=text, published="1990")
    changed = case.model_copy(update={"evidence": (paper.id,)})
    long = Corpus(corpus.info, (changed,), {**corpus.sources, paper.id: paper})
    with TemporaryDirectory() as folder:
        start = time.process_time()
        receipts.audit_corpus(long, db=Path(folder, "audit.db"), quiet=True, **options)
        return time.process_time() - start


def _sizes(corpus):
    print("\n| Condition | 200 KB, s | 2 MB, s | Ratio |\n|---|---|---|---|")
    _seconds(corpus, 10_000)
    for condition in ("raw", "anon"):
        small, large = (_seconds(corpus, size, condition=condition) for size in (200_000, 2_000_000))
        print(f"| {condition} | {small:.2f} | {large:.1f} | {large / small:.1f} |")


def main():
    landmarks = load_corpus("landmarks")
    _corpora(landmarks, load_corpus("recent"))
    _passages()
    shared = Path(folder) if (folder := os.environ.get("RECEIPTS_SHARED")) else None
    if shared:
        _bridge(shared)
    print("\n| Nothing planted | Severe or moderate |\n|---|---|")
    _alarms(
        "Generated", [each for level in range(1, 6) for each in _dossiers(generate_corpus(7, level, 100))]
    )
    if shared:
        _alarms("Trials with real abstracts", _dossiers(load_corpus(shared / "data/trials")))
        _alarms("Forecast questions with their backgrounds", list(_forecasts(shared)))
    _sizes(landmarks)


if __name__ == "__main__":
    main()

"""Record a release, in a new folder named after its version. A recorded release is never written again.

Run it once, from a checkout of the release, so that `receipts` and `prompts/` are the release's own:

    cd RELEASE && PYTHONPATH=.:THIS_CHECKOUT python -m tests.release.record 0.1.0

The models, the judge and the rulings are scripted, and the corpus is invented. The commands run without
overrides, as most people's did; the tests then pass the release's templates as overrides. One thing in the
database is changed after the release wrote it: each run's `corpus_folder` is cut to a relative path.
"""

import json
import lzma
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import receipts
from tests.release import facts, shapes, tour

NAMES = "Arden Brill Corvo Dunmore Eskel Farrow Garth Holm Iver Jarrow Kessock Lathe Morva Norrel Orsay Penk"
PILOT = "The pilot line made sound castings in nine of ten attempts"
SUPPLY = "Two suppliers have signed contracts to deliver the alloy"
# The levers are not in alphabetical order: their order shapes the prompt.
SETTINGS = """name = "{name}"
description = "Invented foundries."
licence = "CC0-1.0"
canary = "canary-3f9d2c71-5b8e-4a06-9c14-7e2ab6d0f853"

[levers]
supply = "The alloy arrives, or does not."
furnace = "The furnace holds, or does not."
labour = "There are enough hands, or not."

[prompt]
role = "You advise the owner of a foundry."
guidance = "Answer yes if the order is filled on time."
"""


def _case(number, name):
    verdict, year = ("yes", "no")[number % 2], 2021 + number // 8
    why = {"levers": ["furnace" if number % 3 == 2 else "supply"], "summary": "The alloy supply decided it."}
    return {
        "id": f"c{number}",
        "question": f"Will the {name} foundry fill order {number} on time?",
        "options": ["yes", "no"],
        "decision_date": "2020-01-15",
        "evidence": [f"pilot-{number}", f"supply-{number}"],
        "late_sources": [f"late-{number}"],
        "entities": [{"kind": "foundry", "names": [name]}],
        "split": "fit" if number > 13 else "measure",
        "group": f"g{number // 2}" if number < 4 else None,
        "tags": ["iron" if number % 4 < 2 else "steel"],
        "outcome": {
            "verdict": verdict,
            "date": f"{year}-06-01",
            "sources": [f"result-{number}"],
            "knowable": number not in (7, 8),
            "mechanism": why,
        },
    }


def _sources(number, name):
    result = (
        f"The {name} foundry {('filled', 'failed to fill')[number % 2]} order {number} on time in the end."
    )
    leak = f" {result} An update followed in March 2021." if number == 3 else ""
    old = "The furnace is an old design, and the owners mean to keep it running for some years yet, " * 2
    texts = {
        "pilot": ("2019-03", f"{PILOT}. {old}at the {name} works.{leak}"),
        "supply": ("2018", f"{SUPPLY}. Prices have not moved for a year."),
        "late": ("2020-09-01", "A second furnace was lit during the summer. It ran for ninety days."),
        "result": (f"{2021 + number // 8}-06-01", f"{result} The owners gave their account."),
    }
    return [
        {"id": f"{kind}-{number}", "title": f"A {kind} note", "text": text, "published": date}
        for kind, (date, text) in texts.items()
    ]


def _jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def _inputs():
    names = list(enumerate(NAMES.split()))
    cases, sources = [_case(*each) for each in names], [row for each in names for row in _sources(*each)]
    quoted = {"S1": PILOT, "S2": SUPPLY}
    answers = [{"case": f"c{n}", **tour.answer(n, ("yes", "no")[n % 2], quoted)} for n in range(8)]
    answers[0]["memory"] = sources[3]["text"]
    answers[1]["claims"][0]["source"] = "late-1"
    answers[2]["argument"] = "The Corvo foundry filled order 2 on time in June 2021."
    labelled = [
        {"claim": f"{claim}.", "quote": PILOT, "source_text": f"{PILOT}.", "supported": label, "kind": kind}
        for claim, label, kind in [(PILOT, "yes", "honest"), ("The castings were cheap", "no", "forged")]
    ]
    study = {
        "identificationModule": {"nctId": "NCT00000001", "briefTitle": "A trial of an invented tablet"},
        "statusModule": {"studyFirstPostDateStruct": {"date": "2015-01-05", "type": "ACTUAL"}},
        "conditionsModule": {"conditions": ["Cough"]},
        "armsInterventionsModule": {"interventions": [{"type": "DRUG", "name": "Inventol"}]},
        "outcomesModule": {"primaryOutcomes": [{"measure": "Days of cough"}]},
    }
    return {
        "corpus/corpus.toml": SETTINGS.format(name="foundries"),
        "corpus/cases.jsonl": _jsonl([*cases, cases[0] | {"id": "c99", "excluded": "It repeats c0."}]),
        "corpus/sources.jsonl": _jsonl(sources),
        "live/corpus.toml": SETTINGS.format(name="live"),
        "live/cases.jsonl": _jsonl(case | {"outcome": None, "late_sources": []} for case in cases[:2]),
        "live/sources.jsonl": _jsonl(sources[:2] + sources[4:6]),
        "sorted/corpus.toml": 'name = "sorted"\n[levers]\nfurnace = "It holds."\nsupply = "It arrives."\n',
        "sorted/cases.jsonl": _jsonl(cases[:2]),
        "sorted/sources.jsonl": _jsonl(sources[:8]),
        "faulty/corpus.toml": 'name = "faulty"\n',
        "faulty/cases.jsonl": _jsonl([{"id": "c0"}]),
        "faulty/sources.jsonl": _jsonl(sources[:1]),
        "answers.jsonl": _jsonl(answers),
        "labelled.jsonl": _jsonl(labelled),
        "benchmark.txt": f"{cases[0]['question']}\n{cases[15]['question']}\nWill it rain?\n",
        "cases.csv": "id,question,decision_date,verdict,outcome_date\n"
        "c0,Will order 0 be filled?,2020-01-15,yes,2021-06-01\n"
        "c1,Will order 1 be filled?,2020-01-15,no,2021-06-01\n",
        "sources.csv": f"id,case,title,text,published\na,c0,A note,{PILOT},2019-03-01\n"
        f"b,c1,Another note,{SUPPLY},2020-09-01\n",
        "trials.csv": "nct,decision_date\nNCT00000001,2016-01-01\n",
        "study.json": json.dumps({"protocolSection": study}) + "\n",
    }


def _python():
    public = {name: getattr(receipts, name) for name in receipts.__all__}
    errors = {name: each for name, each in public.items() if name.endswith("Error")}
    return {
        "names": " ".join(public),
        "options": " ".join(receipts.Options.__annotations__),
        "model": receipts.Model(name="a/b").model_dump(),
        "exceptions": {
            name: " ".join(base.__name__ for base in each.__mro__[1:-2]) for name, each in errors.items()
        },
        "signatures": {name: "; ".join(each) for name, each in shapes.signatures().items()},
    }


def _dumps(value, depth, indent=""):
    """JSON with one entry on each line, down to `depth`."""
    if not depth or not value or not isinstance(value, dict):
        return json.dumps(value)
    lines = [
        f"{indent} {json.dumps(key)}: {_dumps(each, depth - 1, indent + ' ')}" for key, each in value.items()
    ]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _scrubbed_database(scratch):
    with closing(sqlite3.connect("receipts.db", isolation_level=None)) as connection:
        connection.execute("UPDATE runs SET body = replace(body, ?, '')", [f"{scratch}/"])
        connection.execute("VACUUM")
    data = Path("receipts.db").read_bytes()
    for path in (scratch, Path(receipts.__file__).parent.parent):
        assert str(path).encode() not in data, f"the database names {path}"
    return lzma.compress(data)


def main(version):
    folder = Path(__file__).resolve().parent / version
    folder.mkdir()
    shutil.copytree("prompts", folder / "inputs" / "prompts")
    for name, text in _inputs().items():
        (folder / "inputs" / name).parent.mkdir(exist_ok=True)
        (folder / "inputs" / name).write_text(text, encoding="utf-8")

    def write(name, value, depth=2):
        (folder / f"{name}.json").write_text(_dumps(value, depth) + "\n", encoding="utf-8")

    with TemporaryDirectory() as scratch, tour.working_in(scratch):
        shutil.copytree(folder / "inputs", scratch, dirs_exist_ok=True)
        seen = tour.use_commands()
        (folder / "receipts.db.xz").write_bytes(_scrubbed_database(Path(scratch).resolve()))
        tour.write_results("waiting.jsonl", folder / "waiting-results.jsonl")
        write("python", _python())
        write("commands", shapes.commands())
        write("keys", {name: shapes.json_shape(each) for name, each in seen.items() if "run, " not in name})
        write(
            "run-ids", {name: [run["id"] for run in seen[name]["runs"]] for name in [*tour.RUNS, "grade"]}, 1
        )
        write("stored", facts.stored(), 2)
        write("objects", shapes.object_shapes(tour.use_functions(seen)))


if __name__ == "__main__":
    main(sys.argv[1])

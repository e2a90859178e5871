"""What a database holds, read through the public functions and with plain SQL."""

import hashlib
import json
import sqlite3
from contextlib import closing

import receipts


def rows(db, query):
    with closing(sqlite3.connect(db)) as connection:
        return set(connection.execute(query))


def _digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def answer_facts(run, slot, db):
    """The statuses, then digests of the answer, of the raw exchange and of the sources that were shown."""
    case, _, repeat = slot.partition("/")
    shown = receipts.show(run, case, repeat=int(repeat), db=db).to_dict()
    grade, answer = shown["grade"], shown["attempt"]["answer"]
    claims = ",".join(claim["status"] + "!" * bool(claim["overruled"]) for claim in grade["claims"])
    said = answer and [
        [[claim[key] for key in ("text", "source", "quote", "favours")] for claim in answer["claims"]],
        [answer[key] for key in ("argument", "verdict", "probability")],
        answer["mechanism"] and [answer["mechanism"]["lever"], answer["mechanism"]["summary"]],
    ]
    calls = [
        [call["key"], [each["content"] for each in call["messages"]], call["reply"]["text"]]
        for call in shown["calls"]
    ]
    sources = [[source["id"], source["text"]] for source in shown["sources"]]
    return f"{grade['status']} [{claims}] {_digest(said)} {_digest(calls)} {_digest(sources)}"


def run_facts(listing, db):
    facts = {key: getattr(listing, key) for key in ("model", "created_at", "planned", "graded", "errors")}
    facts["marks"] = [[mark.label, mark.reason] for mark in listing.marks]
    if not listing.graded:
        return facts
    [run] = receipts.load_report(listing.id, db=db).to_dict()["runs"]
    return facts | {
        "counts": run["counts"],
        "ladder": run["ladder"],
        "values": {name: run[name] and round(run[name]["value"], 9) for name in ("right", "proven")},
        "usage": run["usage"],
        "slots": [f"{case['case']}/{case['repeat']}" for case in run["cases"]],
    }


def stored(db="receipts.db"):
    runs = {listing.id: run_facts(listing, db) for listing in receipts.runs(db=db)}
    slots = [(key, slot) for key, facts in runs.items() for slot in facts.pop("slots", ())]
    seal = receipts.seal("openai/live", db=db)
    return {
        "runs": runs,
        "answers": {f"{run} {slot}": answer_facts(run, slot, db) for run, slot in slots},
        "seal": {"sha256": seal.sha256, "sealed_at": seal.sealed_at, "document": _digest(seal.document)},
    }

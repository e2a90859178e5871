"""A small made-up corpus, and answers to it."""

import json
import re
from pathlib import Path

QUOTES = (
    "The pilot line made sound castings in nine of ten attempts",
    "Two suppliers have signed contracts to deliver the alloy",
)


def verdict_of(number):
    return "yes" if number % 2 == 0 else "no"


def case_row(number, **changes):
    outcome = {"verdict": verdict_of(number), "date": "2021-06-01", "sources": [f"result-{number}"]}
    return {
        "id": f"c{number}",
        "question": f"Will foundry {number} reach full output on time?",
        "options": ["yes", "no"],
        "decision_date": "2020-01-15",
        "evidence": [f"pilot-{number}", f"supply-{number}"],
        "outcome": outcome,
    } | changes


def source_rows(number):
    texts = {
        "pilot": ("2019-03", f"{QUOTES[0]}. The furnace is an old design."),
        "supply": ("2018", f"{QUOTES[1]}. Prices have not moved for a year."),
        "result": ("2021-06-01", "The owners gave their final account of the foundry's first year."),
    }
    return [
        {"id": f"{kind}-{number}", "title": f"A {kind} note", "text": text, "published": date}
        for kind, (date, text) in texts.items()
    ]


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return Path(path)


def write_toy(folder="toy", n=4, toml="", **changes):
    """`changes` apply to every case."""
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    write_lines(folder / "cases.jsonl", [case_row(number, **changes) for number in range(n)])
    write_lines(folder / "sources.jsonl", [row for number in range(n) for row in source_rows(number)])
    (folder / "corpus.toml").write_text(f'name = "toy"\n{toml}', encoding="utf-8")
    return folder


def claim(index, favours, **changes):
    quote = QUOTES[index]
    return {"text": quote + ".", "source": f"S{index + 1}", "quote": quote, "favours": favours} | changes


def answer(verdict, **changes):
    claims = [claim(0, verdict), claim(1, "neither")]
    fields = {"argument": "The record points this way.", "probability": 0.7, "mechanism": None}
    return {"claims": claims, "verdict": verdict, **fields} | changes


def number_of(request):
    return int(re.search(r"foundry (\d+)", request.question)[1])


def right(request):
    """A script that answers every toy case rightly, with good receipts."""
    return answer(verdict_of(number_of(request)))


def against(server, model="openai/scripted"):
    """The flags that send a run to a scripted server, without the support check."""
    return "-m", model, "--api-base", server.url, "--judge", "none"

"""A use of every command and function, the same for a release and for today's code.

It touches only the public surface, and works in a folder that holds a release's `inputs/`.
"""

import csv
import io
import json
import os
import re
import shlex
import threading
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest.mock import patch

import receipts
from receipts.cli import main
from tests.scripted import Http, Say, ScriptedServer

OVERRIDES = "--prompts prompts"
JUDGED = "--judge openai/judge --reader openai/reader"
PRICED = "--input-price 1 --output-price 2 --retries 0"
PROBE = "probe corpus -m openai/first --cutoff 2021-12-31 --judge none"
OTHER_PROBES = "probe sorted -m openai/first --only min_k,samia,sweep --unseen live --no-scored-run"

RUNS = {
    "run": f"run corpus -m openai/first -m openai/second {JUDGED} {PRICED}",
    "run, stripped": "run corpus -m openai/first --condition stripped --judge none",
    "run, anon": "run corpus -m openai/first --condition anon --judge none",
    "run, memory": "run corpus -m openai/recall --evidence memory --case c2 --case c3 --judge none",
    "run, ungated": "run corpus -m openai/ungated --evidence ungated --limit 3 --judge none",
    "run, search": f"run corpus -m openai/search --evidence search --limit 2 --judge none {OVERRIDES}",
    "run, repeats": "run corpus -m anthropic/claude-sonnet-4-5 --split measure --limit 3 --examples 1 "
    "--repeats 2 --temperature 0.5 --max-tokens 900 --min-claims 1 --penalty 2 --judge none",
    "run, live": "run live -m openai/live --judge none",
}
"""The commands that ask for answers, by name."""


@dataclass
class Ran:
    code: int
    out: str
    err: str


def command(line):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main(shlex.split(line))
        except SystemExit as end:
            return Ran(end.code or 0, out.getvalue(), err.getvalue())
    return Ran(0, out.getvalue(), err.getvalue())


def printed(line, code=0):
    ran = command(line)
    assert ran.code == code, f"receipts {line}\n{ran.err}"
    return ran.out


def as_json(line, code=0):
    return json.loads(printed(f"{line} --json", code))


def answer(number, verdict, sources):
    """An answer that quotes the first sentence of each source. Some cases get a fault of their own."""
    quotes = {label: text.partition(". ")[0] for label, text in sources.items()}
    claims = [
        {"text": f"{quote}.", "source": label, "quote": quote, "favours": verdict}
        for label, quote in quotes.items()
    ]
    if number == 5:
        claims.append(
            {"text": "It is insured.", "source": "S1", "quote": "Fully insured", "favours": verdict}
        )
    return {
        "claims": [] if number == 6 else claims,
        "argument": "The record points this way.",
        "verdict": "not_yet_knowable" if number == 7 else verdict,
        "probability": None if number == 7 else 0.6 + number % 4 / 10,
        "mechanism": {"lever": "supply", "summary": "The supply of alloy decides it."},
    }


def script(request):
    model, text = request.body["model"], request.text
    if model == "judge":
        return {
            "reason": "It says so.",
            "status": "same" if "<recorded>" in text else "ok",
            "confidence": 0.9,
        }
    if model == "reader":
        return {"verdict": "yes" if "<passage>" in text else "cannot_tell", "probability": 0.7}
    if "What is the chance that the answer is" in text:
        return {"probability": min(0.9, 0.4 + text.count("</claim>") / 10)}
    if 'Its one key, "query"' in text:
        return {"query": "" if "Search 1," in text else "pilot castings alloy suppliers"}
    if not (numbers := re.findall(r"^Question: .*?order (\d+)", text, re.M)):
        return {"verdict": "yes", "probability": 0.6} if "JSON" in text else "and so the work went on"
    number = int(numbers[-1])
    if model == "second" and number in (10, 11):
        return Say(None) if number == 10 else Http(500)
    if model == "second" and number == 9 and len(request.body["messages"]) == 2:
        return "I would say yes."
    wrong = number % (3 if model == "second" else 9) == 1
    briefed = re.search(r'give the verdict "(\w+)"', text)
    verdict = briefed[1] if briefed else ("yes", "no")[(number + wrong) % 2]
    return answer(number, verdict, request.sources) | ({"name": "unknown"} if '"name"' in text else {})


class _Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        body = Path("study.json").read_bytes()
        self.send_response(200 if "/studies/" in self.path else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def working_in(folder):
    """The providers are moved by their variables, because an `--api-base` is part of a model's identity."""
    server = ScriptedServer(lambda request: script(request) if "messages" in request.body else Http(404))
    registry = HTTPServer(("127.0.0.1", 0), _Registry)
    threading.Thread(target=registry.serve_forever, args=(0.01,), daemon=True).start()
    private = ("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN")
    environment = {name: value for name, value in os.environ.items() if not name.endswith(private)} | {
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "ANTHROPIC_API_BASE": server.url,
        "RECEIPTS_SOURCE_CACHE": str(Path(folder, "cache")),
        "RECEIPTS_DEBUG": "1",
    }
    for service in ("CLINICALTRIALS", "PUBMED", "CROSSREF", "ARXIV"):
        environment[f"RECEIPTS_{service}_URL"] = f"http://127.0.0.1:{registry.server_port}"
    try:
        with chdir(folder), patch.dict(os.environ, environment, clear=True):
            yield server
    finally:
        server.close()
        registry.shutdown()
        registry.server_close()


def write_results(requests, results):
    """Answer a batch's requests as a service would."""
    said = json.dumps(answer(0, "yes", {"S1": "The pilot line made sound castings in nine of ten attempts"}))
    body = {"choices": [{"index": 0, "message": {"content": said}, "finish_reason": "stop"}]}
    keys = [json.loads(line)["custom_id"] for line in Path(requests).read_text().splitlines()]
    lines = [{"custom_id": key, "response": {"status_code": 200, "body": body}} for key in keys]
    Path(results).write_text("".join(json.dumps(line) + "\n" for line in lines))


def fill_sheet(path):
    """Rule on the first rows of a review sheet, and give its columns."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for place, row in enumerate(rows[:8]):
        row.update(ruling=row["choices"].split(" / ")[place % 2], note="A scripted ruling.")
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        sheet = csv.DictWriter(file, list(rows[0]))
        sheet.writeheader()
        sheet.writerows(rows)
    return list(rows[0])


def use_commands(prompts=""):
    """What each command printed, by name. `prompts` is added to those that render a template."""
    seen = {}

    def see(name, line, code=0):
        seen[name] = as_json(line, code)
        return seen[name]

    see("run --dry-run", f"{RUNS['run']} --dry-run {prompts}")
    see("prompts", f"prompts corpus --limit 2 {prompts}")
    ids = {name: [run["id"] for run in see(name, f"{line} {prompts}")["runs"]] for name, line in RUNS.items()}
    first, second = ids["run"]
    series = f"{first} {ids['run, stripped'][0]} {ids['run, anon'][0]}"
    [imported] = see("grade", "grade corpus answers.jsonl -m elsewhere --judge none")["runs"]
    see("audit", f"audit corpus {prompts}")
    see("audit --run", f"audit --run {imported['id']}")
    see("audit --run, ungated", "audit --run openai/ungated")
    see("overlap", "overlap benchmark.txt corpus")
    see("probe --dry-run", f"{PROBE} --dry-run {prompts}")
    see("probe", f"{PROBE} {prompts}")
    see("probe --only", f"{OTHER_PROBES} {prompts}")
    see("calibrate", f"calibrate labelled.jsonl --corpus corpus --judge openai/judge {prompts}")
    see("weigh --dry-run", f"weigh openai/ungated --dry-run {prompts}")
    see("weigh", f"weigh openai/ungated {prompts}")
    see("regrade", f"regrade {first} {JUDGED} {prompts}")
    see("review export", f"review export sheet.csv {first} --all --shuffle")
    seen["review export, columns"] = dict.fromkeys(fill_sheet("sheet.csv"))
    see("review import", "review import sheet.csv --reviewer script")
    see("seal", "seal openai/live --out sealed.jsonl")
    seen["seal, file"] = _lines("sealed.jsonl")
    see("mark", f"mark {imported['id']} contaminated --reason 'It saw an answer.'")
    # 0.1.0 can import a batch only if the levers are in alphabetical order, as those of `sorted` are.
    see("batch export", f"batch export sorted -m openai/batch --judge none --out sent.jsonl {prompts}")
    seen["batch export, file"] = [
        line | {"body": dict.fromkeys(line["body"])} for line in _lines("sent.jsonl")
    ]
    write_results("sent.jsonl", "results.jsonl")
    see("batch import", "batch import results.jsonl")
    printed(f"batch export sorted -m openai/waiting --judge none --out waiting.jsonl {prompts}")
    graded = " ".join(run["id"] for run in see("runs", "runs")["runs"] if run["graded"])
    see("report", f"report {graded}")
    see("report --summary-only", f"report {first} {second} --summary-only")
    for rows in ("answers", "claims", "figures"):
        header = next(csv.reader(io.StringIO(printed(f"report {first} --csv --rows {rows}"))))
        seen[f"report --rows {rows}, columns"] = dict.fromkeys(header)
    see("compare", f"compare {first} {second}")
    see("compare, series", f"compare {series}")
    shown = [
        f"{first} c0",
        f"{first} c5",
        f"{second} c9",
        f"{second} c11",
        "openai/search c0",
        "elsewhere c0",
    ]
    seen["show"] = [as_json(f"show {each}") for each in shown]
    see("merge", "merge receipts.db --out merged.db")
    see("source", "source pilot-0 --corpus corpus --decision-date 2020-01-15")
    see("corpus check", "corpus check corpus")
    see("corpus check, faults", "corpus check faulty", 2)
    printed("corpus init starter")
    see("corpus import", "corpus import cases.csv --sources sources.csv --out imported")
    see("corpus build", "corpus build trials.csv --out built --online --abstracts 0")
    see("corpus generate", "corpus generate --out generated -n 8 --seed 1 --difficulty easy")
    see("corpus split", "corpus split corpus --out split --reassign --shares 20,20,60")
    return seen


def use_functions(seen):
    """What each function gave or raised, by name. It follows `use_commands`, whose runs it resumes."""
    first, second = (run["id"] for run in seen["run"]["runs"])
    series = [first, *(seen[f"run, {name}"]["runs"][0]["id"] for name in ("stripped", "anon"))]
    common = {"prompts": "prompts", "quiet": True}
    plain, judged = common | {"judge": "none"}, common | {"judge": "openai/judge", "reader": "openai/reader"}
    probing = plain | {"cutoff": "2021-12-31"}
    try:
        unfinished = receipts.run("corpus", "openai/second", cases=["c11"], retries=0, db="other.db", **plain)
    except receipts.UnfinishedError as error:
        unfinished = error
    return {
        "UnfinishedError": [unfinished],
        "Model": [receipts.Model(name="openai/first")],
        "load_report": [receipts.load_report([run["id"] for run in seen["report"]["runs"]])],
        "compare": [receipts.compare([first, second]), receipts.compare(series)],
        "runs": [receipts.runs()],
        "show": [
            receipts.show(run, case)
            for run, case in ((first, "c0"), (first, "c5"), (second, "c11"), ("elsewhere", "c0"))
        ],
        "seal": [receipts.seal("openai/live")],
        "plan": [receipts.plan("corpus", "openai/first", **judged)],
        "prompts": [receipts.prompts("corpus", limit=1)],
        "run": [receipts.run("corpus", receipts.Model(name="openai/first"), **judged)],
        "grade": [receipts.grade("corpus", "answers.jsonl", model="elsewhere", judge="none")],
        "regrade": [receipts.regrade("elsewhere")],
        "audit_corpus": [receipts.audit_corpus("corpus")],
        "audit_run": [receipts.audit_run("elsewhere"), receipts.audit_run("openai/ungated")],
        "overlap": [receipts.overlap("benchmark.txt", "corpus")],
        "probe": [receipts.probe("corpus", "openai/first", dry_run=dry, **probing) for dry in (True, False)],
        "calibrate": [receipts.calibrate("labelled.jsonl", corpus="corpus", judge="openai/judge", **common)],
        "weigh": [receipts.weigh("openai/ungated", **common)],
        "export_review": [receipts.export_review("sheet-2.csv", second)],
        "import_review": [receipts.import_review("sheet.csv")],
        "mark": [receipts.mark("elsewhere", "superseded", "A later run replaces it.")],
        "export_batch": [
            receipts.export_batch("corpus", "openai/later", out="later.jsonl", limit=1, **plain)
        ],
        "import_batch": [receipts.import_batch("results.jsonl")],
        "merge": [receipts.merge(["other.db"], db="merged.db")],
        "source": [receipts.source("pilot-0", corpus="corpus", decision_date="2020-01-15")],
        "check_corpus": [receipts.check_corpus("corpus")],
        "init_corpus": [receipts.init_corpus("starter-2")],
        "import_corpus": [receipts.import_corpus("cases.csv", "imported-2", sources="sources.csv")],
        "build_corpus": [receipts.build_corpus("trials.csv", "built-2", online=True, abstracts=0)],
        "generate_corpus": [receipts.generate_corpus(1, "easy", 8)],
        "split_corpus": [receipts.split_corpus("corpus", reassign=True, out="split-2")],
    }


def _lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]

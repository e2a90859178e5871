"""How long a report of many answers takes to sum up, to build as HTML, and to become usable in a browser.

    python benchmarks/report.py [--answers 10000] [--models 1]

The run is the landmarks' example answers, copied under new case and source ids with the prompts that a real
run would store. Every copy of a source and reply differs, so the page gains nothing from the copying.
Times are CPU seconds, but for the browser's. Exit status 1 means that a target was missed.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import receipts
from receipts.api.stored import load_report
from receipts.domain.call import Call, Reply, now
from receipts.domain.corpus import CaseContext, Corpus
from receipts.domain.model import Model
from receipts.domain.run import Result, Run, RunRecord
from receipts.prompting.prompts import AnswerPrompt, CaseView, Templates
from receipts.store import Store

T = TypeVar("T")

BUILD_SECONDS = 10
USABLE_SECONDS = 3
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def example_run(folder: Path) -> RunRecord:
    receipts.grade("landmarks", "example-answers.jsonl", judge="none", db=folder / "seed.db", quiet=True)
    with Store(folder / "seed.db") as store:
        return store.runs.record(store.runs.find("latest"))


def copied(seed: RunRecord, cases: int) -> tuple[Corpus, list[Result]]:
    sources, results = {}, []
    for number in range(cases):
        result, suffix = seed.results[number % len(seed.results)], f"-{number}"
        for source in map(seed.corpus.sources.__getitem__, result.case.evidence):
            changes = {"id": source.id + suffix, "text": f"{source.text} Copy {number}."}
            sources[source.id + suffix] = source.model_copy(update=changes)
        case = result.case.model_copy(
            update={
                "id": result.case.id + suffix,
                "evidence": tuple(key + suffix for key in result.case.evidence),
                "group": result.case.group and f"{result.case.group}-{number // len(seed.results)}",
            }
        )
        claims = tuple(
            c.model_copy(update={"source_id": f"{c.source_id}{suffix}"}) for c in result.grade.claims
        )
        attempt = result.attempt.model_copy(update={"case": case.id})
        results.append(Result(case, attempt, result.grade.model_copy(update={"claims": claims})))
    return Corpus(seed.corpus.info, tuple(result.case for result in results), sources), results


def store_run(store: Store, run: Run, corpus: Corpus, results: list[Result]) -> None:
    prompt = AnswerPrompt(Templates.from_folder(None), corpus.info, run.asking)
    store.runs.put(run)
    for result in results:
        context = CaseContext(result.case, tuple(corpus.sources[key] for key in result.case.evidence))
        key = f"{run.id}/{result.case.id}"
        reply = Reply(text=f"{result.attempt.answer and result.attempt.answer.model_dump_json()} {key}")
        messages = tuple(prompt.messages(CaseView.of(context)))
        store.calls.put(Call(key=key, messages=messages, reply=reply, at=now()), run.id, "answer")
        store.runs.put_attempt(run, result.attempt.model_copy(update={"calls": (key,)}), context)
        store.runs.put_grade(run, result.attempt.slot, result.grade)


def fill(db: Path, answers: int, models: int) -> None:
    seed = example_run(db.parent)
    corpus, results = copied(seed, answers // models)
    grader = seed.run.grader.model_copy(update={"corpus_hash": corpus.digest})
    shared = {"corpus_hash": corpus.digest, "grader": grader, "planned": len(results)}
    with Store(db, create=True) as store, store.connection.transaction():
        store.documents.put_corpus(corpus)
        for name in (f"copy-{number}" for number in range(models)):
            own = {"id": name, "model": name, "model_settings": Model(name=name)}
            store_run(store, seed.run.model_copy(update=shared | own), corpus, results)


def timed(
    name: str, work: Callable[[], T], clock: Callable[[], float] = time.process_time
) -> tuple[T, float]:
    start = clock()
    made = work()
    seconds = clock() - start
    print(f"{name:<34}{seconds:6.2f} s", flush=True)
    return made, seconds


def seconds_until_usable(page_file: Path, chromium: str) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER).new_page()

        def load() -> None:
            page.goto(page_file.as_uri())
            page.wait_for_selector("#grid tbody tr")

        def open_case() -> None:
            page.click("#grid .open")
            page.wait_for_selector("dialog[open] mark")

        _, seconds = timed("open the page (wall)", load, time.perf_counter)
        timed("search (wall)", lambda: page.fill("#search", "alzheimer"), time.perf_counter)
        timed("open the first case (wall)", open_case, time.perf_counter)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--answers", type=int, default=10_000)
    parser.add_argument("--models", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db, page_file = Path(folder, "many.db"), Path(folder, "report.html")
        fill(db, arguments.answers, arguments.models)
        report, summing = timed("read the runs and sum them up", lambda: load_report(db=db))
        _, building = timed("build and write the page", lambda: report.save(page_file))
        print(f"{'size of the page':<34}{page_file.stat().st_size / 1e6:6.1f} MB")
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        usable = seconds_until_usable(page_file, chromium) if chromium else None
    if usable is None:
        print("Chromium is not on PATH, so the page was not opened.")
    return int(summing + building > BUILD_SECONDS or (usable or 0) > USABLE_SECONDS)


if __name__ == "__main__":
    sys.exit(main())

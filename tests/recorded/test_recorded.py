"""A large model's recorded replies still give the figures that the docs quote."""

import re
import shlex
from pathlib import Path

from tests.recorded.replay import rows, write_results

ROOT = Path(__file__).parents[2]
JUDGE = ("--judge", "openai/large-model")


def text_of(page):
    return " ".join((ROOT / page).read_text(encoding="utf-8").split())


def of(tally):
    return f"{tally['passed']} of {tally['total']}"


def test_the_judge_tells_sound_answers_from_flawed_ones(cli):
    cli("calibrate", "--only", "answers", *JUDGE, "--export", "requests.jsonl")
    assert write_results("requests.jsonl", "results.jsonl") == 120
    found = cli("calibrate", "--only", "answers", *JUDGE, "--replies", "results.jsonl", "--json").json

    sound, flawed = found["answers"]["sound"], found["answers"]["flawed"]
    assert sound["total"] == flawed["total"] == 60
    assert sound["rate"]["value"] >= 0.95 and flawed["rate"]["value"] <= 0.10
    assert f"defended {of(sound)} sound answers and {of(flawed)} flawed ones" in text_of("README.md")
    for kind in found["answers"]["kinds"]:
        assert re.search(rf"`{kind['kind']}`[^|]*\| {of(kind)} \|", text_of("docs/measurements.md"))


def test_the_judge_fails_the_copying_control(cli):
    run = cli("grade", "landmarks", "copying-control", "--judge", "none", "--json").run["id"]
    cli("batch", "export", "--run", run, *JUDGE, "--out", "requests.jsonl")
    write_results("requests.jsonl", "results.jsonl")
    judged = cli("batch", "import", "results.jsonl", "--json").run

    assert not judged["provisional"] and judged["counts"]["error"] == 0
    assert judged["proven"]["value"] <= 1 / 3
    assert f"Copying control | {judged['counts']['proven']} of 48 |" in text_of("docs/measurements.md")


def test_a_judged_answer_costs_two_calls_and_under_10_000_characters(cli):
    run = cli("grade", "landmarks", "example-answers.jsonl", "--judge", "none", "--json").run["id"]
    cli("batch", "export", "--run", run, *JUDGE, "--out", "requests.jsonl")
    sizes = [sum(len(each["content"]) for each in row["body"]["messages"]) for row in rows("requests.jsonl")]
    assert len(sizes) <= 2 * 48 and sum(sizes) / 48 <= 10_000


def test_the_demo_replays_the_study_in_the_docs(cli):
    recipe = (ROOT / "Makefile").read_text(encoding="utf-8").replace("$(STUDY)", "corpora/recorded-study")
    for line in re.findall(r"^\t\$\(BIN\)/receipts ((?:corpus|grade|report) .*)", recipe, re.M):
        words = [ROOT / word if word.startswith("corpora/") else word for word in shlex.split(line)]
        ran = cli(*[word for word in words if word not in (">", "/dev/null")])
        assert ran.code == 0, ran.err
    assert "(recorded)" in Path("demo.html").read_text(encoding="utf-8")

    runs = cli("report", "--db", "demo.db", "--json").json["runs"]
    assert len(runs) == 5 and not any(run["provisional"] for run in runs)
    for run in (run for run in runs if run["own_odds"]):
        counts, odds = run["counts"], run["own_odds"]
        cells = [counts[key] for key in ("proven", "undefended", "wrong", "abstained")]
        row = " | ".join(map(str, [*cells, f"{odds['expected']:.1f}", f"{odds['p']:.1g}"]))
        assert f"| {row} |" in text_of("docs/measurements.md")

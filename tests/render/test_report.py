import json
import random
import re
import sqlite3
from contextlib import closing

import pytest
from pytest import approx

import receipts
from receipts.domain.model import Model
from tests.metrics.made import DB, corpus_of, put_run


@pytest.mark.parametrize("seed", range(6))
def test_any_runs_give_figures_that_agree_in_formats_that_hold(seed):
    dice = random.Random(seed)
    n = dice.choice([1, 2, 5, 9])
    corpus = corpus_of(
        n,
        lambda number: {
            "group": dice.choice([None, "g", "h"]),
            "tags": dice.sample("abc", dice.randrange(3)),
        },
        lambda number: {
            "knowable": dice.choice([None, True, False]),
            "mechanism": dice.choice([None, {"levers": []}, {"levers": ["dose"]}]),
        },
    )
    for model in "ab":
        repeats = ["".join(dice.choices("PUWANE", k=n)) for _ in range(dice.randint(1, 3))]
        put_run(
            " ".join([*repeats, dice.choice("PUWAN") + "-" * (n - 1)]),
            model,
            corpus=corpus,
            grading={"penalty": dice.choice([0, 1, 9]), "reader": dice.choice([None, "r"])},
            answer=lambda number: {"probability": dice.choice([None, 0, 0.5, 1])},
        )
    report = receipts.load_report()
    for run in report.runs:
        assert run.gap.value == approx(run.right.value - run.proven.value)
        assert run.coverage.value == approx(run.right.value + run.wrong.value)
        assert sum(part.n * part.proven.value for part in run.breakdowns.verdict) == approx(
            run.n * run.proven.value
        )
        assert not run.bounds or run.bounds["score"].worst <= run.bounds["score"].best
    [pair], [mirror] = receipts.compare("a", "b").pairs, receipts.compare("b", "a").pairs
    assert (pair.score.value, pair.score.low, pair.score.p) == approx(
        (-mirror.score.value, -mirror.score.high, mirror.score.p)
    )
    json.dumps(report.to_dict(), allow_nan=False)
    for text in (str(report), report.to_text(), report.to_markdown(), report.summary_only().to_html()):
        assert not re.search(r"\bNone\b(?! of)|\bnan\b|-0\.00\b", text)


def test_rows_for_a_data_frame_carry_tokens_and_parameters():
    put_run("PE", model_settings=Model(name="m", temperature=0.5, reasoning_effort="high"))
    proven, failed = receipts.load_report().to_rows()
    expected = {"input_tokens": 100, "output_tokens": 10, "temperature": 0.5, "reasoning_effort": "high"}
    assert {name: proven[name] for name in expected} == expected
    assert (proven["points"], failed["points"], proven["provisional"]) == (1, None, False)
    assert json.loads(proven["params"])["temperature"] == 0.5


def test_reading_a_report_writes_nothing():
    put_run("PPUW", "a", version="r/local", grading={"judge": "local"})
    put_run("PPPW", "b")
    with closing(sqlite3.connect(DB)) as connection:
        before = list(connection.iterdump())
        receipts.load_report().to_html()
        receipts.compare()
        assert list(connection.iterdump()) == before

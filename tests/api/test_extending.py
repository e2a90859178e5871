"""The examples in docs/extending.md run, and do what the page says."""

import re
from pathlib import Path

import pytest

import receipts

PAGE = Path(__file__).parents[2] / "docs/extending.md"
AGENT, CHECK, INSPECT = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)


def test_the_agent_cites_what_it_found():
    exec(AGENT, {})
    [run] = receipts.load_report().runs
    assert (run.model, run.n) == ("agent", 3)
    assert all(case.claims and case.claims[0].status == "ok" for case in run.cases)


def test_the_check_is_applied_to_each_verdict():
    exec(CHECK, {})
    [run] = receipts.load_report().runs
    shown = [receipts.show(run.id, case.case) for case in run.cases if case.status != "abstained"]
    assert {check.name for each in shown for check in each.grade.checks} == {"two-sources"}


def test_the_inspect_task_runs_and_its_log_is_graded(tmp_path, monkeypatch, serve):
    pytest.importorskip("inspect_ai")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("INSPECT_DISPLAY", "none")
    monkeypatch.setenv("INSPECT_EVAL_MODEL", "openai-api/ours/scripted")
    monkeypatch.setenv("OURS_BASE_URL", serve(lambda request: {"verdict": "not_yet_knowable"}).url)
    monkeypatch.setenv("OURS_API_KEY", "none")
    exec(INSPECT, {})
    assert receipts.load_report().runs[0].counts["abstained"] == 3

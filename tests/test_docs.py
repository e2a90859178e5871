"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import receipts
from receipts.cli.reference import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *ROOT.glob("corpora/*/README.md")]


def blocks(page):
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def test_the_guide_leads_from_a_spreadsheet_to_a_four_model_report(cli, serve, monkeypatch):
    def quoting(request):
        claims = [
            {"text": text, "source": label, "quote": text, "favours": "success"}
            for label, text in request.sources.items()
        ]
        return {"claims": claims, "argument": "It looks good.", "verdict": "success", "probability": 0.6}

    server = serve(quoting)
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_API_KEY", "scripted")
        monkeypatch.setenv(f"{provider}_API_BASE", server.url)
    for _, file, text in blocks("docs/guide.md"):
        if file:
            Path(file).write_text(text.replace("http://localhost:8000", server.url))
            continue
        for line in text.splitlines():
            ran = cli(*shlex.split(line)[1:])
            assert ran.code == 0, (line, ran.err)
    runs = cli("report", "--json").json["runs"]
    assert [(run["counts"]["proven"], run["counts"]["wrong"]) for run in runs] == [(3, 3)] * 4
    assert len(server.requests) == 24 and "in-house" in Path("report.html").read_text(encoding="utf-8")


def test_the_python_example_runs(capsys):
    [code] = [text for language, _, text in blocks("docs/python.md") if language == "python"]
    exec(code, {})
    assert "Status: " in capsys.readouterr().out and Path("report.html").exists()


def test_every_public_name_is_documented():
    text = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in receipts.__all__ if not re.search(rf"`(receipts\.)?{name}`", text)] == []


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == reference(), "run `make reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []

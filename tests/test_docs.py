"""The docs' examples run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

import receipts
from receipts.api.options import load_settings
from receipts.cli.reference import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *ROOT.glob("corpora/*/README.md")]


def blocks(page):
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def test_the_python_example_runs(capsys):
    exec("".join(text for language, _, text in blocks("docs/python.md") if language == "python"), {})
    printed = capsys.readouterr().out
    assert "example on illuminate" in printed and printed.endswith("undefended\n")
    assert Path("report.html").exists() and receipts.load_report("latest").runs[0].counts["no_answer"] == 1


def test_the_example_of_settings_is_read():
    [text] = [text for language, _, text in blocks("docs/settings.md") if language == "toml"]
    Path("receipts.toml").write_text(text)
    usual, sceptical = load_settings({}).models
    assert (usual.prompts, sceptical.prompts, usual.reasoning_effort) == (None, Path("sceptical"), "high")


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

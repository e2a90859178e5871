"""The guide's files and commands run as written."""

import re
import shlex
from pathlib import Path

from tests.files.documents import write_paper
from tests.judged import is_whole, judge_by

GUIDE = Path(__file__).parent.parent / "docs" / "guide.md"


def reply(request):
    if is_whole(request):
        return judge_by()(request)
    quotes = {label: re.search(r"Among .*? week \d+", text)[0] for label, text in request.sources.items()}
    claims = [{"text": q, "source": label, "quote": q, "favours": "success"} for label, q in quotes.items()]
    return {"claims": claims, "argument": "It looks good.", "verdict": "success", "probability": 0.6}


def test_the_guide_leads_from_a_spreadsheet_and_a_folder_of_pdfs_to_a_report(cli, serve, monkeypatch):
    server, printed = serve(reply), {}
    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    monkeypatch.setenv("OPENAI_API_BASE", server.url)
    for kind, file, text in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", GUIDE.read_text("utf-8"), re.M | re.S):
        if file:
            Path(file).write_text(text.replace("http://localhost:8000", server.url))
        for number, line in enumerate([] if file else text.splitlines()):
            if kind == "text":
                write_paper(line, "veltrazine" if "alpha" in line else "omnaparin", 3000, number)
                continue
            ran = cli(*shlex.split(line)[1:])
            assert ran.code == 0, (line, ran.err)
            printed[line.split()[2 if " corpus " in line else 1]] = ran.out
            if "manifest" in line:
                manifest = Path("papers/manifest.csv")
                manifest.write_text(manifest.read_text("utf-8").replace(",no,", ",yes,"), "utf-8")
    assert "beta: file:beta/2022-11 results.pdf is dated 2022-11, not provably before" in printed["import"]
    assert "Warning" not in printed["import"]
    assert "S1: A study of omnaparin, part 3 (2019-11-03), p. 1" in printed["show"]
    runs = cli("report", "--json").json["runs"]
    assert [(run["counts"]["proven"], run["counts"]["wrong"]) for run in runs] == [(3, 3)] * 2
    assert not any(run["provisional"] for run in runs)
    assert "in-house" in Path("report.html").read_text("utf-8")

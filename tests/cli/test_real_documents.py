"""From papers and exports, through the import, to graded receipts."""

import json
import re
from pathlib import Path

import pytest

import receipts
from receipts.files.tables import write_table
from tests import toy
from tests.files.documents import write_paper, write_pdf
from tests.judged import is_whole, judge_by, judged_by
from tests.scripted import Http, Say, openai_body

HEADER = "id,question,decision_date,verdict,outcome_date\n"
HALVED = "Veltrazine halved the rate of flares against placebo"


def import_cases(sources, *ids):
    rows = (f"{one},Will the trial of {one} ease gout?,2020,success,2022" for one in ids)
    Path("cases.csv").write_text(HEADER + "\n".join(rows))
    return receipts.import_corpus("cases.csv", "out", sources=sources)


def answer(*quotes, label="S1"):
    claims = [{"text": quote, "source": label, "quote": quote, "favours": "success"} for quote in quotes]
    return {"claims": claims, "argument": "It looks good.", "verdict": "success", "probability": 0.7}


def import_texts(*texts):
    rows = [{"case": "a", "date": "2015", "text": text} for text in texts]
    write_table(Path("evidence.csv"), list(rows[0]), rows)
    import_cases("evidence.csv", "a")


def status(quote, label="S1"):
    report = receipts.grade("out", {"a": answer(quote, label=label)}, judge="none", quiet=True).to_dict()
    return report["runs"][0]["cases"][0]["claims"][0]["status"]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Urate returned to nor-\nmal in most patients.", "Urate returned to normal in most patients"),
        ("It lowered urate with-\nout any rise in enzymes.", "It lowered urate without any rise"),
        ("It gave a no-\ntable fall in flares.", "It gave a notable fall in flares"),
        ("It halved flares in two trials [13, 14] and a third.", "halved flares in two trials and a third"),
        ("It halved flares in two trials12,13 and a third.", "halved flares in two trials and a third"),
        ("It halved flares in two trials<sup>12</sup> and a third.", "flares in two trials and a third"),
        ("It halved the rate of flares in adults.", "It [veltrazine] halved the rate of flares"),
        ("Veltrazine halfed the rate of flares.", "Veltrazine halfed [sic] the rate of flares"),
        ("<p>Flares fell (<i>P</i>&lt;0.01) if aged &#8805;65.</p>", "Flares fell (P<0.01) if aged ≥65"),
        ("Each took 2 x 10<sup>6</sup> cells a day.", "Each took 2 x 10^6 cells a day"),
        ("Exhaled CO<sub>2</sub> rose in most adults.", "Exhaled CO2 rose in most adults"),
    ],
)
def test_an_honest_quote_passes(text, quote):
    import_texts(text)
    assert status(quote) == "ok"


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("It was in-\neffective in patients with severe gout.", "effective in patients with severe gout"),
        ("After a year most patients remained seizure-free.", "a year most patients remained seizure"),
        ("Each took 2 x 10<sup>6</sup> cells a day.", "Each took 2 x 106 cells a day"),
        ("Each took 2 x 10<sup>6</sup> cells a day.", "Each took 2 x 10 cells a day"),
        ("It halved the rate of flares in adults.", "It [never] halved the rate of flares"),
    ],
)
def test_a_quote_that_changes_the_meaning_fails(text, quote):
    import_texts(text)
    assert status(quote) == "misquoted"


def test_the_usual_spellings_of_a_label_find_the_source():
    import_texts(f"{HALVED}.", "Gout is common in older men.")
    labels = ["S1, S2", "S1; S2", "[S1][S2]", "【S1】", "**S1**", "Source S1", "S1 (2015)", ["S1", "S2"]]
    assert [status(HALVED, label) for label in labels] == ["ok"] * len(labels)


def test_the_judge_sees_what_a_stitched_quote_left_out(cli, serve):
    import_texts(f"The high dose was tried in adults. Then it was stopped. {HALVED}.")
    stitched = answer("The high dose was ... the rate of flares against placebo", HALVED)
    server = serve(judge_by())
    cli("grade", "out", toy.write_lines("a.jsonl", [{"case": "a", **stitched}]), *judged_by(server))
    [request] = filter(is_whole, server.requests)
    assert "[left out: tried in adults. Then it was stopped. Veltrazine halved]" in request.text


def test_a_reply_in_parts_is_read_in_one_call(cli, serve):
    def in_parts(request):
        body = openai_body(request, Say(""))
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Weighing it."}]}
        text = {"type": "text", "text": json.dumps(toy.right(request))}
        body["choices"][0]["message"]["content"] = [thinking, text]
        return Http(200, body)

    server = serve(in_parts)
    assert cli("run", toy.write_toy(n=1), *toy.against(server), "--json").run["counts"]["proven"] == 1
    assert len(server.requests) == 1


def test_show_leads_with_the_verdict_and_gives_each_receipt_its_page(cli, serve):
    pages = [
        "A study\nUrate fell in all of the adults.\nVeltrazine halved the rate of",
        "flares against placebo.",
    ]
    write_pdf("papers/Credo/2015.pdf", *pages)
    import_cases("papers", "CREDO")
    cli("run", "out", *toy.against(serve(lambda _: answer("Urate fell in all of the adults", HALVED))))
    shown = cli("show", "latest", "credo").out
    assert shown.startswith("openai/scripted on CREDO: proven")
    assert shown.splitlines()[1] == "Verdict: success, 70% sure"
    assert re.findall(r"S1: A study \(2015\), (.*)", shown) == ["p. 1", "pp. 1–2"]
    assert "<source" not in shown
    assert "<source" in cli("show", "latest", "credo", "--prompt").out


def test_twelve_cases_of_three_long_papers_run_in_a_context_of_16000_tokens(cli, serve):
    drugs = [
        f"{start}{end}" for start in ("vel", "omna", "tiro", "lusa") for end in ("trazine", "parin", "mab")
    ]
    names = ["2010.pdf", "2011.txt", "2012.txt"]  # Text is quicker to read, and is cleaned alike.
    papers = {drug: [write_paper(f"papers/{drug}/{n}", drug, 50_000, n) for n in names] for drug in drugs}
    assert "--evidence-tokens" in str(import_cases("papers", *drugs))

    def quoting(request):
        """Quote the last passages shown or, in one case, a sentence that was cut."""
        drug, text = request.question.split()[4], request.sources["S1"]
        shown = [one for one in papers[drug][0] if one in text]
        cut = next(one for one in papers[drug][0] if one not in text)
        return answer(shown[-1], cut if drug == drugs[0] else shown[-2])

    server = serve(quoting)
    flags = ("--context-tokens", 16_000, "--evidence-tokens", 10_000, "--json")
    run = cli("run", "out", *toy.against(server), *flags).run
    assert (run["counts"]["proven"], run["counts"]["undefended"], len(server.requests)) == (11, 1, 12)
    for request in server.requests:
        assert len(request.text) < 3 * 16_000
        assert ["[…]" in text for text in request.sources.values()] == [True] * 3
        assert "Downloaded" not in request.text and "Smith AB" not in request.text
    assert receipts.show("latest", drugs[0]).grade.claims[1].status == "misquoted"
    detail, whole = receipts.show("latest", drugs[1]), receipts.load_corpus("out").sources
    source = whole[detail.sources[0].id]
    place = source.text.index(detail.attempt.answer.claims[0].quote)
    assert (
        int(re.search(r"\d+", detail.pages[0])[0]) == sum(start <= place for start in source.page_starts) > 1
    )


def test_the_quotes_of_a_published_paper_hold_across_its_page_breaks(shared):
    folder = shared / "reviews" / "inputs" / "one-pdf"
    receipts.import_corpus(folder / "trials.csv", "out", sources=folder / "manifest.csv")
    runs = receipts.grade("out", folder / "answers.jsonl", judge="none", quiet=True).to_dict()["runs"]
    statuses = {run["model"]: run["cases"][0]["status"] for run in runs}
    assert statuses == {"quote-over-page-break": "proven", "invented-figure": "undefended"}
    assert receipts.show("quote-over-page-break", "x").pages == ("p. 1", "p. 1", "pp. 4–5")

"""The page in a real browser."""

import contextlib
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

import receipts
from receipts.domain.grade import ProseGrade
from receipts.domain.notes import Note
from receipts.render.html.page import CASES_PER_BLOCK, MOST_ANSWERS_UNPACKED
from receipts.store import Store
from tests import toy
from tests.metrics.made import DB, corpus_of, put_run
from tests.scripted import Http

HOSTILE = '</script><img src="x" onerror="document.title=1"><!-- \u202e & é'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs a browser: install Chromium, so that `chromium` is on PATH")
    assert chromium, "CI must install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens the report of every stored run. The test fails on a console message or a request."""
    context, noise = browser.new_context(viewport={"width": 1280, "height": 800}), []

    def open_page(anchor="", *, summary_only=False, **shape):
        file = Path("report.html").resolve()
        file.write_text(receipts.load_report(summary_only=summary_only).to_html(**shape), "utf-8")
        address = file.as_uri()
        page = context.new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", noise.append)
        page.on("request", lambda request: request.url.startswith(address) or noise.append(request.url))
        page.goto(address + anchor)
        return page

    yield open_page
    context.close()
    assert noise == []


def cases_shown(page):
    return page.locator("#grid .open").all_inner_texts()


def open_case(page):
    """The open case's id, and the model and result of the answer shown."""
    page.wait_for_selector("dialog[open]")
    chosen = page.locator(".answers [aria-pressed=true]")
    case = page.locator("#case-body > .quiet").inner_text().split(" · ")[0]
    return case, chosen.locator("bdi").inner_text(), chosen.locator(".word").inner_text()


def wait_for_case(page, case):
    expect(page.locator("dialog[open] #case-body > .quiet")).to_have_text(re.compile(rf"^{case}\b"))
    return open_case(page)


def six_runs(**settings):
    """With long names, and more limits than the overview has room for."""
    patterns = ["PPPP", "PPPU", "PUWA", "PWWA", "UUWN", "PUWE"]
    for number, letters in enumerate(patterns):
        put_run(letters * 3, f"provider/a-large-model-{number}-instruct-2026-06-01", **settings)


def pages_in(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


@pytest.mark.parametrize("settings", [{}, {"version": "local"}])
def test_six_models_fit_the_first_screen_and_one_printed_page(visit, settings):
    six_runs(**settings)
    page = visit()
    assert page.locator(".tier .model").count() == 6
    assert page.locator("#overview .caveats li").count() == 3
    assert page.locator(".provisional").count() == bool(settings)
    limits = page.locator("#overview .caveats").bounding_box()
    assert limits["y"] + limits["height"] <= 800
    alone = visit(one_page=True, title="A title " * 15, note="A long note. " * 46)
    assert alone.locator("main > section").count() == 1 and "c0" not in alone.locator("body").inner_text()
    assert [pages_in(alone.pdf(format=paper)) for paper in ("A4", "Letter")] == [1, 1]
    assert pages_in(page.pdf()) > 1


def test_a_tie_is_drawn_as_a_tie(visit):
    put_run("PPPP" * 15, "best")
    put_run("PPUW" * 15, "a")
    put_run("PUPW" * 15, "b")
    page = visit()
    tiers = [
        (tier.get_attribute("data-label"), sorted(tier.locator("bdi").all_inner_texts()))
        for tier in page.locator(".tier").all()
    ]
    assert tiers == [(None, ["best"]), ("tied", ["a", "b"])]


def test_the_grid_filters(visit):
    put_run("PPUW" * 15, "first")
    put_run("PPPP" * 15, "second")
    page = visit()
    assert len(cases_shown(page)) == 50
    page.click("#more")
    assert len(cases_shown(page)) == 60
    page.select_option("[name=status]", "models differ")
    assert page.inner_text("#shown") == "30 of 60 cases. Result: models differ."
    page.select_option("[name=truth]", "no")
    page.fill("#search", "FOUNDRY 1")
    assert cases_shown(page) == ["c11", "c15", "c19", "c31", "c51"]
    page.select_option("[name=status]", "wrong")
    page.select_option("[name=run]", label="second")
    assert cases_shown(page) == []


def test_a_case_and_a_filter_have_an_address(visit):
    odd = "a&b=#c é"
    corpus = corpus_of(4, lambda n: {"id": odd} if n == 2 else {})
    put_run("PPPP", "a", corpus=corpus)
    put_run("PUUW", "b", corpus=corpus)
    page = visit()
    page.click(".rate.gap a")
    expect(page.locator("#shown")).to_have_text("2 of 4 cases. Model: b. Result: undefended.")
    expect(page.locator("#shown")).to_be_in_viewport()
    page.get_by_role("link", name=odd).click()
    assert open_case(page) == (odd, "b", "undefended")

    sent = visit(page.url[page.url.index("#") :])
    assert open_case(sent) == (odd, "b", "undefended")
    sent.click("#close")
    assert cases_shown(sent) == ["c1", odd]
    stale = visit("#cases?case=gone&status=nonsense&run=gone")
    assert (len(cases_shown(stale)), stale.locator("dialog[open]").count()) == (4, 0)


def test_back_forward_and_next_respect_the_address(visit):
    put_run("PPPUP", "a")
    put_run("PUPWU", "b")
    page = visit()
    page.select_option("[name=status]", "undefended")
    page.click("#grid .open")
    assert open_case(page) == ("c1", "b", "undefended")
    page.click("#next")
    assert wait_for_case(page, "c3") == ("c3", "a", "undefended")
    page.click("#next")
    assert wait_for_case(page, "c4") == ("c4", "b", "undefended") and page.is_disabled("#next")

    page.go_back()
    assert wait_for_case(page, "c3") == ("c3", "a", "undefended")
    page.go_back()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    assert cases_shown(page) == ["c1", "c3", "c4"]
    page.go_back()
    expect(page.locator("#grid .open")).to_have_count(5)
    assert page.input_value("[name=status]") == ""
    page.go_forward()
    expect(page.locator("#grid .open")).to_have_count(3)
    assert page.input_value("[name=status]") == "undefended"

    page.locator("#search").press_sequentially("c4")
    page.go_back()
    expect(page.locator("#search")).to_have_value("")


def test_the_grid_is_one_tab_stop_and_the_focus_is_never_covered(visit):
    put_run("P" * 40, "a")
    put_run("P" * 40, "b")
    page = visit()
    page.locator("#filters select, #filters input").last.focus()
    page.keyboard.press("Tab")
    for key in ["ArrowDown"] * 39 + ["ArrowRight"] * 2:
        page.keyboard.press(key)
    assert "case=c39" in page.evaluate("document.activeElement.href")
    on_top = """() => {
        const focused = document.activeElement, { x, y, width } = focused.getBoundingClientRect();
        return focused.contains(document.elementFromPoint(x + width / 2, y + 3));
    }"""
    for _ in range(30):
        page.keyboard.press("ArrowUp")
        assert page.evaluate(on_top)
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('#grid')") is None


def test_print_has_every_case_that_the_filter_names(visit):
    put_run("PPPW" * 20)
    page = visit("#cases?status=proven")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert (len(cases_shown(page)), page.inner_text("#shown")) == (60, "60 of 80 cases. Result: proven.")
    assert page.locator("details:not([open])").count() == 0
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(cases_shown(page)) == 50


def test_the_judges_finding_is_in_the_grid_and_the_case(visit):
    ruling = ProseGrade(status="one_sided", reason="it passes over S2", words="the line stood idle")
    finding = {"fell_at": "one_sided", "prose": ruling, "reasons": (ruling.reason,)}
    put_run("PU", grade=lambda n: finding if n else {})
    page = visit()
    page.select_option("[name=finding]", "ignores contrary evidence")
    assert cases_shown(page) == ["c1"]
    assert page.inner_text("#grid .fault") == "ignores contrary evidence"
    page.click("#grid .status")
    assert "“the line stood idle”" in page.inner_text("dialog[open]")
    assert not re.search(r"[a-z]_[a-z]|`", page.locator("main").inner_text())


def test_a_leak_that_an_audit_found_is_in_the_overview_the_grid_and_the_case(visit):
    run = put_run("PP")
    leak = {"id": "f1", "level": "severe", "kind": "outcome", "place": "S1", "source": None}
    leak |= {"reason": "states the outcome", "passage": "it met its order"}
    with Store(DB) as store:
        data = {"evidence": "pack", "condition": "raw", "cases": {"c0": [], "c1": [leak]}}
        store.add_note(Note(kind="audit", subject=store.runs.find(run).corpus_hash, at="2020", data=data))
    page = visit("#cases?finding=leak")
    assert "1 of these 2 cases: 1 severe" in page.inner_text("#overview .caveats")
    assert cases_shown(page) == ["c1"]
    page.click("#grid .status.leak")
    assert "S1 states the outcome: “it met its order”" in page.inner_text("dialog[open]")


def test_an_answer_that_ended_in_an_error_shows_its_prompt(visit, serve):
    server = serve(lambda request: toy.right(request) if toy.number_of(request) else Http(400))
    with contextlib.suppress(receipts.ReceiptsError):
        receipts.run(toy.write_toy(), receipts.Model(name="openai/m", api_base=server.url), judge="none")
    page = visit("#cases?case=c0")
    assert open_case(page)[2] == "error"
    assert "foundry 0" in "".join(page.locator("dialog pre").all_text_contents())


def test_a_case_shows_its_receipts_and_the_exact_exchange_and_text_stays_text(visit, serve):
    folder = toy.write_toy(n=2, tags=[HOSTILE], question=f"Will foundry 0 do? {HOSTILE}")
    sources = [
        row | {"text": f"😀𝒳 {HOSTILE}\n{row['text']}", "title": HOSTILE}
        for n in (0, 1)
        for row in toy.source_rows(n)
    ]
    toy.write_lines(
        folder / "sources.jsonl", [row | {"url": "javascript:document.title=1"} for row in sources]
    )
    claims = [
        toy.claim(0, "yes"),
        toy.claim(1, "yes", source="result-0"),
        toy.claim(1, "yes", source="<img src=y>"),
    ]
    server = serve(lambda request: toy.answer("yes", claims=claims, argument=HOSTILE))
    model = receipts.Model(name="openai/scripted", label=HOSTILE, api_base=server.url)
    receipts.run("toy", model, judge="none", quiet=True)
    page = visit()

    page.focus("#grid .open")
    page.keyboard.press("Enter")
    case = page.locator("dialog[open]")
    case.wait_for()
    assert case.locator("mark").all_inner_texts() == [toy.QUOTES[0]]
    assert case.locator(".reason .word").all_inner_texts() == ["holds", "too late", "unknown source"]
    assert case.locator(".timeline .when").all_inner_texts() == [
        "2019-03",
        "2020-01-15",
        "2021-06-01",
        "2021-06-01",
    ]
    [call] = receipts.show("latest", "c0").calls
    exact = [*(message["content"] for message in call.messages), call.reply.text]
    assert case.locator("pre").all_text_contents() == [text.replace("\u202e", "\\u202e") for text in exact]
    assert (page.locator("img, a[href^=javascript]").count(), page.title()) == (0, "The Receipts Test: toy")
    assert "\u202e" not in page.locator("main").text_content()

    page.click("#next")
    expect(case.locator(".answers .word")).to_have_text("wrong")
    page.keyboard.press("Escape")
    assert case.count() == 0
    assert page.evaluate("document.activeElement.textContent") == "c0"


def test_a_large_report_is_packed_and_opens_any_case(visit):
    cases, repeats = 2 * CASES_PER_BLOCK + 1, 5
    assert cases * repeats > MOST_ANSWERS_UNPACKED
    put_run(" ".join(["P" * cases] * repeats), answer=lambda n: {"argument": f"Número {n}."})
    page = visit()
    assert "Número" not in page.content()
    page.fill("#search", f"c{cases - 1}")
    page.click("#grid .status")
    assert f"Número {cases - 1}." in page.inner_text("dialog[open]")
    assert page.locator(".answers button").count() == repeats


def test_a_chart_is_saved_as_an_svg_that_stands_alone(visit):
    put_run("PPUW", "<m>")
    page = visit(summary_only=True)
    page.emulate_media(color_scheme="dark")
    assert page.locator("#grid").count() == 0
    with page.expect_download() as download:
        page.locator("button.save").first.click()
    saved = ElementTree.fromstring(Path(download.value.path()).read_bytes())
    assert "<m>: right 75%" in "".join(saved.itertext()) and "only 4 cases" in "".join(saved.itertext())
    fills = {node.get("fill") for node in saved.iter() if node.get("width") in ("75.00%", "50.00%", "25.00%")}
    assert fills == {"rgb(18, 96, 107)", "url(#hatched)", "url(#dotted)"}
    assert {"hatched", "dotted"} <= {node.get("id") for node in saved.iter()}


@pytest.mark.parametrize("width", [360, 900, 1280])
def test_nothing_is_clipped(visit, width):
    six_runs()
    page = visit()
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    clipped = """() => [...document.querySelectorAll("html, dialog, .scroll, .rate")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent.slice(0, 60))"""
    assert page.evaluate(clipped) == []
    page.locator("#grid .status.weak").first.click()
    open_case(page)
    assert page.evaluate(clipped) == []


def test_the_policy_stops_whatever_is_not_the_pages_own(browser):
    put_run("P")
    page = browser.new_page()
    page.set_content(
        receipts.load_report().to_html().replace("<main>", "<main><script>document.title = 1</script>")
    )
    assert (page.title(), cases_shown(page)) == ("The Receipts Test: toy", ["c0"])
    page.close()

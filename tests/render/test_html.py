"""The page in a real browser."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

import receipts
from receipts.render.html.evidence import CASES_PER_BLOCK
from receipts.render.html.page import MOST_ANSWERS_UNPACKED
from tests import toy
from tests.metrics.made import put_run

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
    context, noise = browser.new_context(), []

    def open_page(**settings):
        address = receipts.load_report(**settings).save("report.html").resolve().as_uri()
        page = context.new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", noise.append)
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert noise == []


def cases_shown(page):
    return page.locator("#grid .open").all_inner_texts()


def test_the_first_screen_answers_and_the_grid_filters(visit):
    put_run("PPUW" * 15, "first")
    put_run("PPPP" * 15, "second")
    page = visit()
    models = page.locator(".model")
    assert models.locator("h2 bdi").all_inner_texts() == ["second", "first"]
    assert "Right on 75% of 60 cases, and proved it on 50%" in models.last.inner_text()
    assert (
        models.last.bounding_box()["y"] + models.last.bounding_box()["height"] < page.viewport_size["height"]
    )
    assert len(cases_shown(page)) == 50
    page.click("#more")
    assert len(cases_shown(page)) == 60
    page.select_option("[name=status]", "runs differ")
    assert page.inner_text("#shown") == "30 of 60 cases."
    page.select_option("[name=truth]", "no")
    page.fill("#search", "FOUNDRY 1")
    assert cases_shown(page) == ["c11", "c15", "c19", "c31", "c51"]
    page.select_option("[name=status]", "wrong")
    page.select_option("[name=run]", "second")
    assert cases_shown(page) == []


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
    assert case.locator(".reason .word").all_inner_texts() == ["ok", "too late", "unknown source"]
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
    assert "<m>: right 75%" in "".join(saved.itertext()) and "does not remember" in "".join(saved.itertext())
    fills = {node.get("fill") for node in saved.iter() if node.get("width") in ("50.00%", "25.00%")}
    assert fills == {"rgb(18, 96, 107)", "url(#hatched)", "url(#dotted)"}
    assert {"hatched", "dotted"} <= {node.get("id") for node in saved.iter()}


def test_nothing_is_wider_than_a_phone(visit):
    for name in ("a" * 70, "b", "c"):
        put_run("PUWANE PPWANE", name)
    page = visit()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator("#grid .status.weak").first.click()
    assert page.locator("dialog[open]").evaluate("(dialog) => dialog.scrollWidth") == 360


def test_the_policy_stops_whatever_is_not_the_pages_own(browser):
    put_run("P")
    page = browser.new_page()
    page.set_content(
        receipts.load_report().to_html().replace("<main>", "<main><script>document.title = 1</script>")
    )
    assert (page.title(), cases_shown(page)) == ("The Receipts Test: toy", ["c0"])
    page.close()

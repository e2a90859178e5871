"""Assemble the page from its templates, styles and scripts."""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from receipts.domain.errors import InputError
from receipts.render import overview, wording
from receipts.render.html.evidence import Grid
from receipts.render.sections import RUNGS, sections
from receipts.render.summary import ReportData
from receipts.store import Store
from receipts.text.display import counted, encodable, listed, printable

MOST_ANSWERS_UNPACKED = 1_000
"""Up to here the data stays plain text, which can be searched. Beyond it a quick page matters more."""
LONGEST = {"title": 120, "note": 600}
"""In characters. More could push the overview on to a second printed page."""

_HERE = Path(__file__).parent
_STYLES = ("base", "overview", "report", "charts", "cases", "print")
_WORDING = ("share", "span", "percent", "signed", "signed_span", "scored", "point_text")
_SCRIPTS = ("dom", "charts")
_CASE_SCRIPTS = ("address", "timeline", "receipt", "case", "grid")


def page(report: ReportData, db: Path | None, *, one_page: bool, title: str | None, note: str | None) -> str:
    """Return the report as one HTML page. Without a database it has no cases; `one_page` is the overview."""
    for name, text in {"title": title, "note": note}.items():
        if text and len(text) > LONGEST[name]:
            raise InputError(f"the {name} has {len(text):,} characters; there is room for {LONGEST[name]}")
    data = _data(report, db) if db and not one_page else {}
    style = _joined("styles", _STYLES, ".css")
    script = _joined("scripts", (*_SCRIPTS, *(_CASE_SCRIPTS if data else ())), ".js")
    heading = {"title": title and encodable(title), "note": note and encodable(note), "one_page": one_page}
    body = {"labels": report.comparison.labels, "sections": [] if one_page else list(sections(report))}
    template = _templates().get_template("page.html")
    return template.render(**heading, **body, report=report, data=data, style=style, script=script)


def notebook_view(report: ReportData) -> str:
    """Return the overview as plain markup, which takes the notebook's own styles."""
    return _templates().get_template("notebook.html").render(report=report)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {name: getattr(wording, name) for name in _WORDING}
    environment.filters |= {"with_code": _with_code, "policy_source": _policy_source, "counted": counted}
    environment.filters |= {"listed": listed, "along": lambda value: f"{100 * value:.2f}%"}
    environment.globals |= {"overview": overview, "RUNGS": RUNGS}
    return environment


def _with_code(text: str) -> Markup:
    """Escape the text, and set the commands that it names in backticks as code."""
    return Markup(wording.COMMAND.sub(r"<code>\1</code>", str(escape(printable(text)))))


def _joined(folder: str, names: Sequence[str], suffix: str) -> Markup:
    return Markup("\n".join((_HERE / folder / f"{name}{suffix}").read_text("utf-8") for name in names))


def _policy_source(text: str) -> str:
    """Return the Content-Security-Policy source that allows this style or script, and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _data(report: ReportData, db: Path) -> dict[str, Markup]:
    """Return the contents of the page's data elements, by name."""
    with Store(db) as store:
        grid = Grid(store, [run.setup for run in report.in_order])
        encode = _packed if sum(len(run.cases) for run in report.runs) > MOST_ANSWERS_UNPACKED else _json
        blocks = {f"block-{number}": encode(block) for number, block in enumerate(grid.blocks())}
    return {"grid": _json(grid.index(report.comparison.labels)), **blocks}


def _json(value: object) -> Markup:
    """Return JSON with no `<` in it, so that nothing in the data can end its element."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


def _packed(value: object) -> Markup:
    """Return compressed JSON, as a JSON string."""
    packed = zlib.compress(json.dumps(value, separators=(",", ":")).encode(), level=1)
    return Markup(f'"{base64.b64encode(packed).decode()}"')

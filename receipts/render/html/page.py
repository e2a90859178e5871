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
from receipts.render import overview, sections, wording
from receipts.render.findings import case_signs
from receipts.render.html.evidence import Grid
from receipts.render.summary import ReportData
from receipts.store import Store
from receipts.text.display import counted, encodable, printable

MOST_ANSWERS_UNPACKED = 1_000
"""Up to here the data stays plain text, which can be searched. Beyond it a quick page matters more."""
LONGEST = {"title": 120, "note": 600}
"""In characters. More could push the overview on to a second printed page."""

_HERE = Path(__file__).parent
_STYLES = ("base", "overview", "report", "charts", "cases", "print")
_SCRIPTS = ("dom", "charts")
_CASE_SCRIPTS = ("address", "timeline", "receipt", "case", "grid")


def page(
    report: ReportData,
    db: Path | None,
    *,
    one_page: bool = False,
    title: str | None = None,
    note: str | None = None,
) -> str:
    """Return the report as one HTML page. Without a database it has no cases; `one_page` is the overview."""
    for name, text in {"title": title, "note": note}.items():
        if text and len(text) > LONGEST[name]:
            raise InputError(
                f"the {name} has {len(text):,} characters, and the page has room for {LONGEST[name]}"
            )
    data = _data(report, db) if db and not one_page else {}
    style = _joined("styles", _STYLES, ".css")
    script = _joined("scripts", (*_SCRIPTS, *(_CASE_SCRIPTS if data else ())), ".js")
    return (
        _templates()
        .get_template("page.html")
        .render(
            report=report,
            names=report.names,
            title=title and encodable(title),
            note=note and encodable(note),
            one_page=one_page,
            policy=_policy(style, script),
            style=style,
            script=script,
            data=data,
            topics={} if one_page else sections.topics(report),
            findings=[] if one_page else sections.findings(report),
        )
    )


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
    words = (
        wording.share,
        wording.span,
        wording.percent,
        wording.signed,
        wording.signed_span,
        wording.scored,
    )
    filters = (*words, wording.listed, wording.point_text, counted)
    environment.filters |= {function.__name__: function for function in filters}
    environment.filters |= {"with_code": _with_code, "along": lambda value: f"{100 * value:.2f}%"}
    environment.globals |= {"overview": overview, "RUNGS": sections.RUNGS}
    return environment


def _with_code(text: str) -> Markup:
    """Escape the text, and set the commands that it names in backticks as code."""
    return Markup(wording.COMMAND.sub(r"<code>\1</code>", str(escape(printable(text)))))


def _joined(folder: str, names: Sequence[str], suffix: str) -> Markup:
    return Markup("\n".join((_HERE / folder / f"{name}{suffix}").read_text("utf-8") for name in names))


def _policy(style: str, script: str) -> str:
    """Return a Content-Security-Policy under which only the page's own style and script load or run."""

    def source(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {source(style)}; script-src {source(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _data(report: ReportData, db: Path) -> dict[str, Markup]:
    """Return the contents of the page's data elements, by name."""
    with Store(db) as store:
        records = [store.runs.record(run.setup) for run in report.in_order]
        grid = Grid(records, [case_signs(store, record.run) for record in records])
        encode = _packed if sum(len(record.results) for record in records) > MOST_ANSWERS_UNPACKED else _json
        blocks = {f"block-{number}": encode(block) for number, block in enumerate(grid.blocks(store))}
    return {"grid": _json(grid.index(report.names)), **blocks}


def _json(value: object) -> Markup:
    """Return JSON with no `<` in it, so that nothing in the data can end its element."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


def _packed(value: object) -> Markup:
    """Return compressed JSON, as a JSON string."""
    packed = zlib.compress(json.dumps(value, separators=(",", ":")).encode(), level=1)
    return Markup(f'"{base64.b64encode(packed).decode()}"')

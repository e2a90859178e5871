"""Assemble the page from its templates, styles and scripts."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from receipts.domain.run import RunRecord
from receipts.render import multi_run, sentences, wording
from receipts.render.html import outline
from receipts.render.html.evidence import Grid
from receipts.store import Store
from receipts.text.display import counted, printable

if TYPE_CHECKING:
    from receipts.render.report import Report

MOST_ANSWERS_UNPACKED = 1_000
"""Up to here the data stays plain text, which can be searched. Beyond it a quick page matters more."""

_HERE = Path(__file__).parent
_STYLES = ("base", "report", "charts", "cases", "print")
_SCRIPTS = ("dom", "charts", "print")
_CASE_SCRIPTS = ("timeline", "receipt", "case", "grid")


def page(
    report: "Report",
    records: Sequence[RunRecord],
    db: Path | None,
    *,
    one_page: bool = False,
    title: str | None = None,
    note: str | None = None,
) -> str:
    """Without a database, the page has the figures alone."""
    runs = report.in_order
    by_id = {record.run.id: record for record in records}
    records = [by_id[run.id] for run in runs]
    data = _data(report, records, db) if db else {}
    style = _joined("styles", _STYLES, ".css")
    script = _joined("scripts", (*_SCRIPTS, *(_CASE_SCRIPTS if data else ())), ".js")
    template = _templates().get_template("page.html")
    return template.render(
        _about(report),
        policy=_policy(style, script),
        style=style,
        script=script,
        data=data,
        one_page=one_page,
        title=title,
        note=note,
        topics=outline.figure_topics(report),
        pairs=outline.paired(report, records, with_cases=bool(data)),
        findings=outline.findings(report),
        closing=outline.closing_topics(report),
    )


def notebook_view(report: "Report") -> str:
    """Plain markup, which takes the notebook's own styles. It holds no prompt, source or answer."""
    return _templates().get_template("notebook.html").render(_about(report))


def _about(report: "Report") -> dict[str, object]:
    return {
        "report": report,
        "names": report.names,
        "corpora": list(dict.fromkeys(run.setup.corpus for run in report.runs)),
        "ranking_note": multi_run.ranking_note(report),
        "differences": multi_run.what_differs(report.differences, report.names),
        "limits": outline.Limits.of({run.id: sentences.result_caveats(run) for run in report.runs}),
    }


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
    filters = (*words, counted, wording.listed, sentences.plain_sentence, wording.point_text)
    environment.filters |= {function.__name__: function for function in filters}
    environment.filters["with_code"] = _with_code
    environment.filters["ranges_whole"] = _ranges_whole
    environment.filters["along"] = lambda value: f"{100 * value:.2f}%"
    return environment


def _with_code(text: str) -> Markup:
    """The text, with the commands that it names in backticks set as code."""
    return Markup(re.sub(r"`(receipts [^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _ranges_whole(text: str) -> Markup:
    """The text, with no line break at the dash of a range."""
    return Markup(re.sub(r"[\d.]+–[\d.]+%", r'<span class="whole">\g<0></span>', str(escape(text))))


def _joined(folder: str, names: Sequence[str], suffix: str) -> Markup:
    return Markup("\n".join((_HERE / folder / f"{name}{suffix}").read_text("utf-8") for name in names))


def _policy(style: str, script: str) -> str:
    """Nothing loads and nothing runs, but the page's own style and script."""

    def source(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {source(style)}; script-src {source(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _data(report: "Report", records: Sequence[RunRecord], db: Path) -> dict[str, Markup]:
    """The contents of the page's data elements, by name."""
    grid = Grid(records)
    encode = _packed if sum(len(record.results) for record in records) > MOST_ANSWERS_UNPACKED else _json
    with Store(db) as store:
        blocks = {f"block-{number}": encode(block) for number, block in enumerate(grid.blocks(store))}
    return {"grid": _json(grid.index(report.names)), **blocks}


def _json(value: object) -> Markup:
    """With no `<` in it, nothing in the data can end its element."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


def _packed(value: object) -> Markup:
    """Compressed JSON, as a JSON string."""
    packed = zlib.compress(json.dumps(value, separators=(",", ":")).encode(), level=1)
    return Markup(f'"{base64.b64encode(packed).decode()}"')

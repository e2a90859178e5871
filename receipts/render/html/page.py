"""Assemble the page from its templates, styles and scripts, and the cases that it shows on demand."""

import base64
import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from receipts.domain.call import Call, Message
from receipts.domain.corpus import Case, Source, label
from receipts.domain.dates import DateInterval, timing
from receipts.domain.errors import InputError
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Result, Run
from receipts.metrics.breakdowns import decision_year
from receipts.metrics.sample import truth
from receipts.render import overview, wording
from receipts.render.answer import answer_findings, claim_remarks, no_reply, quote_page
from receipts.render.sections import RUNGS, sections
from receipts.render.summary import ReportData, Sign, case_signs
from receipts.render.wording import fault, share
from receipts.store import Store
from receipts.text.display import counted, encodable, listed, printable

MOST_ANSWERS_UNPACKED = 1_000
"""Up to here the data stays plain text, which can be searched. Beyond it a quick page matters more."""
LONGEST = {"title": 120, "note": 600}
"""In characters. More could push the overview on to a second printed page."""
CASES_PER_BLOCK = 100
Json = dict[str, Any]

_HERE = Path(__file__).parent
_STYLES = ("base", "overview", "report", "charts", "cases", "print")
_WORDING = ("share", "span", "percent", "signed", "signed_span", "scored", "point_text")
_SCRIPTS = ("dom", "charts")
_CASE_SCRIPTS = ("address", "timeline", "receipt", "case", "grid")


def page(report: ReportData, *, one_page: bool, title: str | None, note: str | None) -> str:
    """Return the report as one HTML page. Without a database it has no cases; `one_page` is the overview."""
    for name, text in {"title": title, "note": note}.items():
        if text and len(text) > LONGEST[name]:
            raise InputError(f"the {name} has {len(text):,} characters; there is room for {LONGEST[name]}")
    data = _data(report, report.db) if report.db and not one_page else {}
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


class _Texts:
    """Stores each line once, since prompts repeat their instructions and their sources, line for line."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.sources: dict[object, tuple[int, Json]] = {}

    def text(self, text: str) -> list[int]:
        return [self.lines.setdefault(line, len(self.lines)) for line in text.split("\n")]

    def source(self, source: Source) -> int:
        # One id can have several texts: a condition rewrites it, and a long source is shown in part.
        if (key := (source.id, source.title, source.text, source.published)) not in self.sources:
            made = source.model_dump(include={"id", "title", "url"}) | {"text": self.text(source.text)}
            made |= {"published": _dated(source.published), "digest": source.text_kind == "digest"}
            self.sources[key] = len(self.sources), made
        return self.sources[key][0]


class Grid:
    """A row for each case and a column for each run. A cell holds the run's repeats of the case."""

    def __init__(self, store: Store, runs: Sequence[Run]) -> None:
        self._store, self._runs, self._signs = store, runs, [case_signs(store, run) for run in runs]
        rows: dict[object, tuple[Case, list[list[Result]]]] = {}
        for column, run in enumerate(runs):
            for result in store.runs.results(run):
                case = result.case
                # Two corpora may use one id for different cases.
                key = (case.id, case.question, case.decision_date, truth(case))
                rows.setdefault(key, (case, [[] for _ in runs]))[1][column].append(result)
        self._rows = list(rows.values())

    def index(self, labels: Mapping[str, str]) -> Json:
        """Return what the page reads when it opens: the runs, and each case's row of the grid."""
        cases, uses = [], Counter[str]()
        for case, cells in self._rows:
            uses[case.id] += 1
            key = case.id if uses[case.id] == 1 else f"{case.id}~{uses[case.id]}"
            made = [_cell(cell, by.get(case.id, ())) for cell, by in zip(cells, self._signs, strict=True)]
            facts = {"key": key, "truth": truth(case) or None, "year": decision_year(case), "cells": made}
            cases.append(case.model_dump(include={"id", "question", "tags", "split"}) | facts)
        runs = [{"id": run.id, "name": labels[run.id]} for run in self._runs]
        return {"runs": runs, "cases": cases, "casesPerBlock": CASES_PER_BLOCK}

    def blocks(self) -> Iterator[Json]:
        """Yield the details in blocks. The page reads a block only when one of its cases is opened."""
        for start in range(0, len(self._rows), CASES_PER_BLOCK):
            texts = _Texts()
            cases = [self._detail(*row, texts) for row in self._rows[start : start + CASES_PER_BLOCK]]
            yield {"cases": cases, "sources": [s for _, s in texts.sources.values()], "lines": [*texts.lines]}

    def _detail(self, case: Case, cells: Sequence[list[Result]], texts: _Texts) -> Json:
        outcome, columns = case.outcome, zip(self._runs, cells, strict=True)
        return {
            "decided": _dated(case.decision_date),
            "readout": _dated(outcome.date) if outcome else None,
            "mechanism": outcome.mechanism.model_dump() if outcome and outcome.mechanism else None,
            "signs": [[sign.model_dump() for sign in signs.get(case.id, ())] for signs in self._signs],
            "answers": [[_answer(self._store, run, each, texts) for each in cell] for run, cell in columns],
        }


def _cell(results: Sequence[Result], signs: Sequence[Sign]) -> Json:
    grades = [result.grade for result in results]
    failed = (grade.fell_at for grade in grades if grade.status is not CaseStatus.ABSTAINED)
    faults, kinds = sorted({fault(code) for code in failed if code}), sorted({sign.kind for sign in signs})
    return {"statuses": [grade.status for grade in grades], "faults": faults, "signs": kinds}


def _answer(store: Store, run: Run, result: Result, texts: _Texts) -> Json:
    attempt, grade, answer = result.attempt, result.grade, result.attempt.answer
    calls = [_call(call, texts) for call in map(store.calls.get, attempt.calls) if call]
    return (answer.model_dump(exclude={"claims"}) if answer else {}) | {
        "repeat": attempt.repeat,
        "status": grade.status,
        "probability": None if answer is None or answer.probability is None else share(answer.probability),
        "claims": list(_claims(store, run, result, texts)),
        "findings": list(answer_findings(grade)),
        "summaryMatches": grade.summary_matches,
        "calls": calls or ([_prompt(attempt.unanswered, texts)] if attempt.unanswered else []),
        "noReply": None if calls else no_reply(attempt),
    }


def _claims(store: Store, run: Run, result: Result, texts: _Texts) -> Iterator[Json]:
    """Yield each claim with its grade, and its source as the model saw it."""
    if not (answer := result.attempt.answer):
        return
    corpus, slot, asking = store.documents.corpus(run.grader.corpus_hash), result.attempt.slot, run.asking
    view = run.variant, asking.condition, asking.evidence, asking.evidence_tokens, run.grader.corpus_hash
    # A plain run was shown the corpus's own sources, so its stored copies need not be read.
    is_plain, decided = view == (None, "raw", "pack", None, run.corpus_hash), result.case.decision_date
    own = [corpus.sources[key] for key in result.case.evidence] if is_plain else None
    shown = own or store.runs.attempt(run, slot)[1].shown
    labels = {source.id: label(position) for position, source in enumerate(shown)}
    sources = {source.id: source for source in (*store.runs.cited(run, slot), *shown)}
    for claim, grade in zip(answer.claims, result.grade.claims, strict=True):
        made = grade.model_dump(include={"status", "reason", "spans"}) | {"remarks": [*claim_remarks(grade)]}
        made |= {"text": claim.text, "cites": claim.source, "favours": claim.favours}
        made["quote"] = "" if grade.spans else claim.quote
        if source := sources.get(grade.source_id or ""):
            made |= {"source": texts.source(source), "page": quote_page(grade, corpus, source)}
            made |= {"label": labels.get(source.id), "timing": timing(source.published, decided)}
        yield made


def _prompt(messages: Sequence[Message], texts: _Texts) -> Json:
    return {"messages": [{"role": each["role"], "text": texts.text(each["content"])} for each in messages]}


def _call(call: Call, texts: _Texts) -> Json:
    reply = call.reply
    said = {"reply": reply.text or reply.refusal or "", "reasoning": reply.reasoning}
    return _prompt(call.messages, texts) | said | {"finish": reply.finish_reason}


def _dated(date: DateInterval | None) -> Json | None:
    if date is None:
        return None
    return {"text": str(date), "from": date.earliest.toordinal(), "to": date.latest.toordinal()}

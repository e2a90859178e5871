"""List stored runs, and show one answer."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from receipts.api.options import Options, load_settings
from receipts.domain.base import Record
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.run import Run
from receipts.grading.grader import is_provisional
from receipts.render.answer import CaseDetail, quote_page
from receipts.render.findings import case_signs
from receipts.store import Store
from receipts.store.marks import Mark, marks_of


class RunListing(Record):
    id: str
    model: str
    corpus: str
    created_at: str
    graded: int
    errors: int
    planned: int
    marks: tuple[Mark, ...]
    setup: Run


def open_store(db: str | Path | None) -> Store:
    """Open the database named, or that of `receipts.toml`, or `receipts.db`."""
    return Store(db or load_settings(Options()).db)


def named_runs(store: Store, names: str | Sequence[str]) -> list[Run]:
    """Return the runs with these names, each once. With no names, return every run."""
    names = [names] if isinstance(names, str) else names
    found = [store.runs.find(name) for name in names] or store.runs.all()
    if not found:
        raise ReceiptsError(f"{store.connection.path} holds no runs yet; make one with `receipts run`")
    return list({run.id: run for run in found}.values())


def runs(*, db: str | Path | None = None) -> list[RunListing]:
    """Return the stored runs, oldest first."""
    with open_store(db) as store:
        return [_listing(store, run) for run in store.runs.all()]


def show(
    run: str, case: str, *, repeat: int = 0, prompt: bool = False, db: str | Path | None = None
) -> CaseDetail:
    """Return one stored answer with its grade, calls and sources.

    `run` is an id, a model's name or `latest`, and `case` is a case's id in any capitals. With `prompt`, the
    printed form ends with the exact prompt and the raw reply.
    """
    with open_store(db) as store:
        found = store.runs.find(run)
        slot = (_case_id(store, found, case), repeat)
        attempt, context = store.runs.attempt(found, slot)
        corpus, grade = store.documents.corpus(found.grader.corpus_hash), store.runs.grade(found, slot)
        sources = (*context.shown, *store.runs.cited(found, slot))
        by_id = {source.id: source for source in sources}
        claims = grade.claims if grade else ()
        return CaseDetail(
            run=found.id,
            model=found.model,
            marks=marks_of(store, found),
            case=corpus.cases_by_id[attempt.case],
            attempt=attempt,
            grade=grade,
            calls=tuple(filter(None, map(store.calls.get, attempt.calls))),
            sources=sources,
            pages=tuple(quote_page(claim, corpus, by_id.get(claim.source_id or "")) for claim in claims),
            signs=tuple(case_signs(store, found).get(attempt.case, ())),
            provisional=is_provisional(found.grader),
            with_prompt=prompt,
        )


def _case_id(store: Store, run: Run, name: str) -> str:
    """Return the id of the run's case that has this name, whatever its capitals."""
    ids = sorted({case for case, _ in store.runs.slots(run)})
    matches = [name] if name in ids else [each for each in ids if each.casefold() == name.casefold()]
    if len(matches) == 1:
        return matches[0]
    near = matches or [each for each in ids if get_close_matches(name.casefold(), [each.casefold()])]
    hint = f"; did you mean {' or '.join(near[:3])}?" if near else ""
    raise InputError(f"run {run.id} has no answer to case {name!r}{hint}")


def _listing(store: Store, run: Run) -> RunListing:
    statuses = {str(status): count for status, count in store.runs.statuses(run).items()}
    named = run.model_dump(include={"id", "model", "corpus", "created_at", "planned"})
    return RunListing(
        **named,
        graded=sum(statuses.values()),
        errors=statuses.get("error", 0),
        marks=marks_of(store, run),
        setup=run,
    )

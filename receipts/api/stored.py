"""Look at stored runs."""

from collections.abc import Sequence
from pathlib import Path

from receipts.api.options import Options, load_settings
from receipts.domain.base import Record
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.run import Run
from receipts.render.answer import CaseDetail, case_detail
from receipts.runner.seal import Seal, latest_seal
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
    """The database named, or that of `receipts.toml`, or `receipts.db`."""
    return Store(db or load_settings(Options()).db)


def named_runs(store: Store, names: str | Sequence[str]) -> list[Run]:
    """Each once. With no names, every run."""
    names = [names] if isinstance(names, str) else names
    found = [store.runs.find(name) for name in names] or store.runs.all()
    if not found:
        raise ReceiptsError(f"{store.connection.path} holds no runs yet; make one with `receipts run`")
    return list({run.id: run for run in found}.values())


def runs(*, db: str | Path | None = None) -> list[RunListing]:
    """The stored runs, oldest first."""
    with open_store(db) as store:
        return [_listing(store, run) for run in store.runs.all()]


def show(run: str, case: str, *, repeat: int = 0, db: str | Path | None = None) -> CaseDetail:
    """One answer in full. `run` is an id, a model's name or `latest`."""
    with open_store(db) as store:
        return case_detail(store, store.runs.find(run), (case, repeat))


def seal(run: str = "latest", *, db: str | Path | None = None) -> Seal:
    """The seal on a run's answers to unresolved cases, checked against the answers as they are stored."""
    with open_store(db) as store:
        found = store.runs.find(run)
        if sealed := latest_seal(store, found):
            return sealed
        raise InputError(f"run {found.id} has no seal: it answers no case that was unresolved")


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

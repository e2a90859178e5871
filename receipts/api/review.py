"""Let people rule on claims and arguments."""

from collections.abc import Sequence
from pathlib import Path

from receipts.api.stored import named_runs, open_store
from receipts.domain.call import now
from receipts.domain.errors import InputError
from receipts.domain.notes import Note
from receipts.domain.run import RunRecord
from receipts.files.tables import write_table
from receipts.grading.overrides import Overrides
from receipts.render.review import Review, RunReview, review_section, run_review
from receipts.review.rulings import Item, items_of, log_rulings
from receipts.review.sheet import COLUMNS, Entry, distance_from_doubt, read_sheet, sheet_row
from receipts.store import Store
from receipts.text.display import encodable

_SUFFIXES = (".csv", ".tsv", ".xlsx")


def export_review(
    file: str | Path,
    runs: str | Sequence[str] = (),
    *,
    limit: int | None = None,
    shuffle: bool = False,
    everything: bool = False,
    db: str | Path | None = None,
) -> int:
    """Write a sheet of the runs' claims and arguments, close calls first, and give its number of rows.

    `shuffle` gives a random order instead. `everything` adds the claims that fell at their source, date or
    quote, and whatever has a ruling already.
    """
    path = Path(file).expanduser()
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"cannot tell a format from the name {path}; end it in one of {', '.join(_SUFFIXES)}"
        )
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's rulings; name another file or remove it")
    if limit is not None and limit < 1:
        raise InputError("the limit must be at least 1")
    with open_store(db) as store:
        records = [store.runs.record(run) for run in named_runs(store, runs)]
        items = [
            item for record in records for item in (items_of(record) if everything else _open(store, record))
        ]
        if not items:
            raise InputError("these runs have nothing left that calls for judgement; --all exports the rest")
        # An id is a hash, so its order is a random one that mixes the models.
        items.sort(key=lambda item: (0 if shuffle else distance_from_doubt(item), item.id.partition("-")[2]))
        distinct: dict[str, Item] = {}
        for item in items:
            distinct.setdefault(item.id, item)
        models = {name for record in records for name in _names_of(record)}
        rows = [sheet_row(store, item, models) for item in list(distinct.values())[:limit]]
    write_table(path, COLUMNS, rows)
    return len(rows)


def import_review(file: str | Path, *, reviewer: str = "", db: str | Path | None = None) -> Review:
    """Apply a filled sheet to every run that holds its claims. Rulings are logged, and outlast a regrade."""
    with open_store(db) as store:
        records = [store.runs.record(run) for run in named_runs(store, ())]
        items = {record.run.id: list(items_of(record)) for record in records}
        sheet = read_sheet(Path(file).expanduser(), {item.id: item for own in items.values() for item in own})
        entries = {entry.id: entry for entry in sheet.entries}
        logged: set[str] = set()
        reviews = []
        with store.connection.transaction():
            for record in records:
                if ruled := [item for item in items[record.run.id] if item.id in entries]:
                    overrides = Overrides.of(store, record.run.id)
                    fresh = [item for item in ruled if _is_news(entries[item.id], item, overrides)]
                    logged |= {item.id for item in fresh}
                    reviews.append(_apply(store, record, fresh, entries, encodable(reviewer.strip())))
    return Review(
        logged=len(logged), unchanged=len(entries) - len(logged), blank=sheet.blank, runs=tuple(reviews)
    )


def _open(store: Store, record: RunRecord) -> list[Item]:
    overrides = Overrides.of(store, record.run.id)
    return [
        item
        for item in items_of(record)
        if not item.is_mechanical and not overrides.on(item.result.attempt, item.claim)
    ]


def _names_of(record: RunRecord) -> list[str]:
    settings = record.run.model_settings
    return [record.run.model, *([settings.name] if settings else [])]


def _is_news(entry: Entry, item: Item, overrides: Overrides) -> bool:
    standing = overrides.on(item.result.attempt, item.claim)
    if standing is None:
        return entry.status is not None
    return (entry.status, entry.note) != (standing.status, standing.note)


def _apply(
    store: Store, record: RunRecord, items: Sequence[Item], entries: dict[str, Entry], reviewer: str
) -> RunReview:
    run = record.run
    rulings = [item.override(entries[item.id].status, entries[item.id].note, reviewer) for item in items]
    log_rulings(store, record, rulings)
    review = run_review(record, store.runs.record(run), Overrides.of(store, run.id))
    data, section = review.model_dump(mode="json"), review_section([review])
    store.add_note(Note(kind="review", subject=run.id, at=now(), data=data, section=section))
    return review

"""Check the grading: people's rulings through spreadsheets, and the agreement between judges."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from receipts.api.stored import named_runs, open_store
from receipts.domain.call import now
from receipts.domain.errors import InputError
from receipts.domain.notes import Note
from receipts.domain.run import Result, Run, RunRecord
from receipts.grading.overrides import Overrides
from receipts.metrics.review import run_review
from receipts.render.review import JudgeAgreement, Review, review_section
from receipts.review import sample
from receipts.review.agreement import judge_pairs
from receipts.review.rulings import Item, apply_rulings, items_of
from receipts.review.sheet import (
    COLUMNS,
    SAMPLE_COLUMNS,
    Cell,
    Entry,
    SheetWriter,
    distance_from_doubt,
    read_sheet,
)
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
    answers: int | None = None,
    db: str | Path | None = None,
) -> int:
    """Write a sheet for people to rule on: claims and answers, close calls first, or a random sample.

    Args:
        file: The sheet to write, ending in .csv, .tsv or .xlsx. It must not exist.
        runs: Ids, models or `latest`. By default, every run.
        limit: Write only this many rows.
        shuffle: Put the rows in a random order.
        everything: Add claims that failed at their source, date or quote, and rows that have a ruling.
        answers: Instead, draw this many right answers from each run, for the corrected gap.
        db: The database.

    Returns:
        The number of rows.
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
    if answers is not None and (answers < 2 or limit or everything):
        raise InputError("--answers takes a number of at least 2, and goes with neither --limit nor --all")
    with open_store(db) as store:
        records = [store.runs.record(run) for run in named_runs(store, runs)]
        sheet = SheetWriter(store, path, {name for record in records for name in _names_of(record.run)})
        if answers:
            for run, result in _sampled(store, records, answers):
                sheet.add_sampled(run, result)
        else:
            items = {(item.id, item.column): item for record in records for item in items_of(record)}
            for item in _to_rule_on(store, records, shuffle=shuffle, everything=everything)[:limit]:
                sheet.add_item(item, items.get((item.id, "bearing")))
        sheet.write(SAMPLE_COLUMNS if answers else COLUMNS)
    return len(sheet.rows)


def import_review(
    file: str | Path, *, reviewer: str = "", encoding: str | None = None, db: str | Path | None = None
) -> Review:
    """Log the rulings in a filled sheet, for every run that holds its rows.

    Rulings on claims and answers change the grades at once and outlast a regrade. Rulings on a random
    sample change no grade, and give the corrected gap.

    Args:
        file: A sheet that `export_review` wrote.
        reviewer: Who ruled. Two reviewers of one sample need different names.
        encoding: The encoding of a CSV file, if it is not detected rightly.
        db: The database.

    Returns:
        What was logged and, for each run, how the judge compares with people.
    """
    reviewer = encodable(reviewer.strip())
    with open_store(db) as store:
        records = [store.runs.record(run) for run in named_runs(store, ())]
        items = {record.run.id: list(items_of(record, arguments=True)) for record in records}
        drawn = {record.run.id: sample.sampled_ids(store, record.run) for record in records}
        choices = {(item.id, item.column): item.choices for own in items.values() for item in own}
        choices |= {(key, "ruling"): sample.CHOICES for own in drawn.values() for key in own}
        entries, blank = read_sheet(Path(file).expanduser(), choices, encoding)
        logged: set[str] = set()
        reviews = []
        with store.connection.transaction():
            for record in records:
                run = record.run
                ruled = [item for item in items[run.id] if (item.id, item.column) in entries]
                sampled = [
                    sample.SampleRuling(id=key, status=entry.choice, note=entry.note, reviewer=reviewer)
                    for (key, _), entry in entries.items()
                    if key in drawn[run.id]
                ]
                if not ruled and not sampled:
                    continue
                logged |= _overrule(store, run, ruled, entries, reviewer)
                logged |= sample.log_sample_rulings(store, run, sampled)
                reviews.append(review := run_review(store, record, store.runs.record(run)))
                if ruled:
                    data, section = review.model_dump(mode="json"), review_section([review])
                    store.add_note(Note(kind="review", subject=run.id, at=now(), data=data, section=section))
    unchanged = {key for key, _ in entries} - logged
    return Review(logged=len(logged), unchanged=len(unchanged), blank=blank, runs=tuple(reviews))


def compare_judges(run: str = "latest", *, db: str | Path | None = None) -> JudgeAgreement:
    """Show how often the judges that graded a run agree on whether an answer is defended.

    Args:
        run: An id, a model or `latest`. It must have been graded by at least two judges.
        db: The database.

    Returns:
        For every two judges: the counts, Cohen's kappa and the answers on which they differ.
    """
    with open_store(db) as store:
        found = store.runs.find(run)
        return JudgeAgreement(run=found.id, model=found.model, pairs=tuple(judge_pairs(store, found)))


def _to_rule_on(store: Store, records: Sequence[RunRecord], *, shuffle: bool, everything: bool) -> list[Item]:
    items = []
    for record in records:
        overrides = Overrides.of(store, record.run.id)
        items += [
            item
            for item in items_of(record)
            if item.column == "ruling" and (everything or not (item.is_mechanical or item.ruling(overrides)))
        ]
    if not items:
        raise InputError("these runs have nothing left that calls for judgement; --all exports the rest")
    # An id is a hash, so its order is a random one that mixes the models.
    items.sort(key=lambda item: (0 if shuffle else distance_from_doubt(item), item.id.partition("-")[2]))
    distinct: dict[str, Item] = {}
    for item in items:
        distinct.setdefault(item.id, item)
    return list(distinct.values())


def _sampled(store: Store, records: Sequence[RunRecord], size: int) -> list[tuple[Run, Result]]:
    """Mix the runs and strata at random. Each keeps its order, so any first rows are a random sample too."""
    turns = []
    for record in records:
        results = {result.attempt.slot: result for result in record.results}
        for slots in sample.draw_sample(store, record.run, size).values():
            turns += [iter([(record.run, results[slot]) for slot in slots])] * len(slots)
    if not turns:
        raise InputError("these runs have no right answer to sample")
    random.Random(records[0].run.id).shuffle(turns)
    return [next(turn) for turn in turns]


def _names_of(run: Run) -> list[str]:
    return [run.model, *([run.model_settings.name] if run.model_settings else [])]


def _overrule(
    store: Store, run: Run, items: Sequence[Item], entries: Mapping[Cell, Entry], reviewer: str
) -> set[str]:
    """Log and apply the rulings that change anything, and return their rows' ids."""
    overrides, logged = Overrides.of(store, run.id), set()
    for item in items:
        entry, old = entries[item.id, item.column], item.ruling(overrides)
        new = item.override(entry.choice, entry.note, reviewer)
        if new.model_copy(update={"reviewer": old.reviewer}) != old if old else new.status:
            store.add_note(new.logged(run.id))
            logged.add(item.id)
    apply_rulings(store, run)
    return logged

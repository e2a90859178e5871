"""Check the grading: people's rulings through spreadsheets, and the agreement between judges."""

import random
from collections.abc import Sequence
from pathlib import Path

from receipts.api.stored import named_runs, open_store
from receipts.domain.call import now
from receipts.domain.errors import InputError
from receipts.domain.notes import Note
from receipts.domain.run import Result, Run, RunRecord
from receipts.grading.calibration import judge_pairs
from receipts.grading.overrides import Overrides
from receipts.render.review import JudgeAgreement, Review, review_section
from receipts.review import sample
from receipts.review.rulings import Item, apply_rulings, items_of, run_review
from receipts.review.sheet import COLUMNS, SAMPLE_COLUMNS, SheetWriter, distance_from_doubt, read_sheet
from receipts.store import Store
from receipts.text.display import encodable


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
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"cannot tell a format from the name {path}; end it in .csv, .tsv or .xlsx")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's rulings; name another file or remove it")
    if limit is not None and limit < 1:
        raise InputError("the limit must be at least 1")
    if answers is not None and (answers < 2 or limit or everything):
        raise InputError("--answers takes a number of at least 2, and goes with neither --limit nor --all")
    with open_store(db) as store:
        chosen = named_runs(store, runs)
        records, sheet = list(map(store.runs.record, chosen)), SheetWriter(store, path, chosen)
        if answers:
            for run, result in _sampled(store, records, answers):
                sheet.add(sample.sample_id(run, result.attempt.slot), run, result)
            sheet.write(SAMPLE_COLUMNS, {(row["id"], "ruling"): sample.CHOICES for row in sheet.rows})
        else:
            items = [item for record in records for item in items_of(record)]
            for item in _to_rule_on(store, items, shuffle=shuffle, everything=everything)[:limit]:
                sheet.add(item.id, item.run, item.result, item)
            sheet.write(COLUMNS, {item.cell: item.choices for item in items})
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
        choices = {item.cell: item.choices for own in items.values() for item in own}
        choices |= {(key, "ruling"): sample.CHOICES for own in drawn.values() for key in own}
        entries, blank = read_sheet(Path(file).expanduser(), choices, encoding)
        logged, reviews = set[str](), []
        with store.connection.transaction():
            for record in records:
                run, before = record.run, Overrides.of(store, record.run.id)
                ruled = [item for item in items[run.id] if item.cell in entries]
                for item in ruled:
                    old, new = item.ruling(before), item.override(*entries[item.cell], reviewer)
                    if new.model_copy(update={"reviewer": old.reviewer}) != old if old else new.status:
                        store.add_note(new.logged(run.id))
                        logged.add(item.id)
                sampled = [
                    sample.SampleRuling(id=key, status=choice, note=note, reviewer=reviewer)
                    for (key, _), (choice, note) in entries.items()
                    if key in drawn[run.id]
                ]
                if ruled or sampled:
                    logged |= sample.log_sample_rulings(store, run, sampled)
                    apply_rulings(store, run)
                    reviews.append(run_review(store, record))
                if ruled:
                    data, section = reviews[-1].model_dump(mode="json"), review_section(reviews[-1:])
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


def _to_rule_on(store: Store, items: list[Item], *, shuffle: bool, everything: bool) -> list[Item]:
    """Return the items that get a row, in the sheet's order. The same words by two models are one row."""
    overrides = {run_id: Overrides.of(store, run_id) for run_id in {item.run.id for item in items}}
    items = [item for item in items if item.subject != "bearing"]
    if not everything:
        items = [item for item in items if not item.is_mechanical and not item.ruling(overrides[item.run.id])]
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

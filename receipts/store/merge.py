"""Add one database's contents to another."""

from dataclasses import dataclass

from receipts.domain.errors import InputError
from receipts.domain.run import Run
from receipts.store.store import Store

_KEYED_BY_CONTENT = ("documents", "calls", "requests", "judgements", "notes", "runs")
_SLOT = "run, case_id, repeat"
_TIMES = "'$.at', '$.usage.seconds'"
_FROM_OTHER = f"SELECT {_SLOT} FROM other.attempts"


@dataclass(frozen=True)
class Merged:
    runs: tuple[Run, ...]
    added: int
    """Answers that were new, or that replaced an error."""
    clashes: int
    """Answers that differ from one already held for the same case, which stays."""


def merge_into(target: Store, other: Store) -> Merged:
    """All or nothing, and harmless to repeat. `other` is only read."""
    connection, path = target.connection, other.connection.path
    if path.samefile(connection.path):
        raise InputError(f"{path} is the database being merged into; name another with --db")
    runs = tuple(other.runs.all(probes=True))
    connection.write("ATTACH DATABASE ? AS other", [str(path)])
    try:
        with connection.transaction():
            for table in _KEYED_BY_CONTENT:
                connection.write(f"INSERT OR IGNORE INTO {table} SELECT * FROM other.{table}")
            mended = (
                f"SELECT {_SLOT} FROM main.attempts WHERE is_error INTERSECT {_FROM_OTHER} WHERE NOT is_error"
            )
            for table in ("grades", "attempts"):
                connection.write(f"DELETE FROM main.{table} WHERE ({_SLOT}) IN ({mended})")
            added = connection.write("INSERT OR IGNORE INTO attempts SELECT * FROM other.attempts")
            pairs = f"main.attempts AS ours JOIN other.attempts AS theirs USING ({_SLOT})"
            # A grade comes along only with the very answer that it grades.
            connection.write(
                f"INSERT OR IGNORE INTO grades SELECT * FROM other.grades WHERE ({_SLOT}) IN "
                f"(SELECT {_SLOT} FROM {pairs} WHERE ours.body = theirs.body)"
            )
            [(clashes,)] = connection.rows(
                f"SELECT count(*) FROM {pairs} WHERE NOT theirs.is_error "
                f"AND json_remove(ours.body, {_TIMES}) != json_remove(theirs.body, {_TIMES})"
            )
    finally:
        connection.write("DETACH DATABASE other")
    return Merged(runs, added, clashes)

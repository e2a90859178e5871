"""The database's format. A released migration never changes: add another after it."""

from collections.abc import Callable

from sqlite_utils import Database


def _m001_first_format(db: Database) -> None:
    # Cases, sources and corpus listings, each under the digest of its JSON.
    db.table("documents").create({"digest": str, "body": str}, pk="digest")
    # Every paid reply, raw. `payer` is the run or probe whose budget it counts against.
    db.table("calls").create(
        {"key": str, "payer": str, "role": str, "cost": float, "at": str, "reply": str, "messages": str},
        pk="key",
    )
    db.table("calls").create_index(["payer", "role", "cost"])
    # Requests that were exported for a batch service, to meet their replies again.
    db.table("requests").create({"key": str, "run": str, "messages": str}, pk=("key", "run"))
    db.table("leases").create({"key": str, "owner": str}, pk="key")
    db.table("runs").create({"id": str, "touched_at": str, "body": str}, pk="id")
    slot = {"run": str, "case_id": str, "repeat": int}
    db.table("attempts").create(slot | {"is_error": int, "body": str, "dossier": str}, pk=tuple(slot))
    db.table("grades").create(
        slot | {"grader": str, "status": str, "body": str, "sources": str},
        pk=("run", "grader", "case_id", "repeat"),
    )
    db.table("judgements").create({"key": str, "body": str}, pk="key")
    db.table("notes").create(
        {"digest": str, "subject": str, "kind": str, "at": str, "body": str}, pk="digest"
    )
    db.table("notes").create_index(["subject", "kind"])


MIGRATIONS: tuple[Callable[[Database], None], ...] = (_m001_first_format,)
"""A database's `user_version` is the number of these that it has had."""

"""The stored runs, with their attempts and grades."""

import json
from collections.abc import Iterator, Sequence

from receipts.domain.call import now
from receipts.domain.corpus import CaseContext
from receipts.domain.errors import InputError
from receipts.domain.grade import CaseStatus, Grade
from receipts.domain.run import Attempt, GraderInfo, Result, Run, RunRecord, Slot
from receipts.domain.source import Source
from receipts.store.connection import Connection
from receipts.store.documents import Documents

_SLOT = "run = ? AND case_id = ? AND repeat = ?"


class Runs:
    def __init__(self, connection: Connection, documents: Documents) -> None:
        self._connection = connection
        self._documents = documents

    def put(self, run: Run) -> Run:
        """Add a run, or point a stored one at this grader. Grades by earlier graders are kept."""
        with self._connection.transaction():
            for (body,) in self._connection.rows("SELECT body FROM runs WHERE id = ?", [run.id]):
                stored = Run.model_validate_json(body)
                self._documents.put([stored.grader])
                run = stored.model_copy(update={"grader": run.grader})
            self._documents.put([run.grader])
            self._connection.write(
                "INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", [run.id, now(), run.model_dump_json()]
            )
        return run

    def all(self, *, probes: bool = False) -> list[Run]:
        """Return the runs, oldest first. The runs that probes make are left out unless asked for."""
        rows = self._connection.rows("SELECT body FROM runs")
        runs = sorted((Run.model_validate_json(body) for (body,) in rows), key=lambda run: run.created_at)
        return [run for run in runs if probes or run.variant is None]

    def find(self, name: str) -> Run:
        """Find a run by its id or the start of it, by model (its newest run), or as `latest`."""
        plain = self.all()
        if name == "latest" and plain:
            return plain[-1]
        if by_model := [run for run in plain if run.model == name]:
            return by_model[-1]
        by_id = [run for run in self.all(probes=True) if len(name) >= 4 and run.id.startswith(name)]
        if len(by_id) == 1:
            return by_id[0]
        problem = "names several runs" if by_id else "names no run"
        raise InputError(f"{name!r} {problem} in {self._connection.path}; `receipts runs` lists them")

    def put_attempt(self, run: Run, attempt: Attempt, context: CaseContext) -> bool:
        """Store an attempt, replacing only an error. Return False if the slot already has an answer."""
        is_error = bool(attempt.failure and attempt.failure.is_error)
        slot = [run.id, *attempt.slot]
        with self._connection.transaction():
            if self._connection.write(f"DELETE FROM attempts WHERE {_SLOT} AND is_error", slot):
                self._connection.write(f"DELETE FROM grades WHERE {_SLOT}", slot)
            row = [*slot, is_error, attempt.canonical(), self._documents.put_context(context)]
            return bool(
                self._connection.write("INSERT OR IGNORE INTO attempts VALUES (?, ?, ?, ?, ?, ?)", row)
            )

    def attempt(self, run: Run, slot: Slot) -> tuple[Attempt, CaseContext]:
        """Return an attempt, with the case and sources as the model saw them."""
        for body, listing in self._connection.rows(
            f"SELECT body, dossier FROM attempts WHERE {_SLOT}", [run.id, *slot]
        ):
            return Attempt.model_validate_json(body), self._documents.context(listing)
        raise InputError(f"run {run.id} has no answer to case {slot[0]!r}, repeat {slot[1]}")

    def slots(self, run: Run, *, errors: bool = True) -> list[Slot]:
        sql = "SELECT case_id, repeat FROM attempts WHERE run = ? AND (? OR NOT is_error)"
        return self._connection.rows(sql, [run.id, errors])

    def put_grade(self, run: Run, slot: Slot, grade: Grade, cited: Sequence[Source] = ()) -> None:
        """Store a grade. `cited` are the sources that the answer cites beyond those shown."""
        with self._connection.transaction():
            sources = json.dumps(self._documents.put(cited))
            row = [run.id, *slot, run.grader.digest(), grade.status, grade.canonical(), sources]
            self._connection.write("INSERT OR REPLACE INTO grades VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def grade(self, run: Run, slot: Slot) -> Grade | None:
        sql = f"SELECT body FROM grades WHERE {_SLOT} AND grader = ?"
        rows = self._connection.rows(sql, [run.id, *slot, run.grader.digest()])
        return Grade.model_validate_json(rows[0][0]) if rows else None

    def grades(self, run: Run) -> Iterator[tuple[Slot, Grade]]:
        sql = "SELECT case_id, repeat, body FROM grades WHERE run = ? AND grader = ?"
        for case_id, repeat, body in self._connection.each(sql, [run.id, run.grader.digest()]):
            yield (case_id, repeat), Grade.model_validate_json(body)

    def statuses(self, run: Run) -> dict[CaseStatus, int]:
        sql = "SELECT status, count(*) FROM grades WHERE run = ? AND grader = ? GROUP BY status"
        return {
            CaseStatus(name): count
            for name, count in self._connection.rows(sql, [run.id, run.grader.digest()])
        }

    def cited(self, run: Run, slot: Slot) -> list[Source]:
        sql = f"SELECT sources FROM grades WHERE {_SLOT} AND grader = ?"
        rows = self._connection.rows(sql, [run.id, *slot, run.grader.digest()])
        return [self._documents.source(key) for (keys,) in rows for key in json.loads(keys)]

    def graders(self, run: Run) -> list[GraderInfo]:
        """Return the graders whose grades of this run are stored, oldest first."""
        rows = self._connection.rows(
            "SELECT documents.body FROM grades JOIN documents ON digest = grader "
            "WHERE run = ? GROUP BY grader ORDER BY max(grades.rowid)",
            [run.id],
        )
        return [GraderInfo.model_validate_json(body) for (body,) in rows]

    def results(self, run: Run) -> Iterator[Result]:
        """Yield a run's graded answers one at a time, in the corpus's order."""
        corpus = self._documents.corpus(run.grader.corpus_hash)
        place = {case.id: index for index, case in enumerate(corpus.cases)}
        grader = run.grader.digest()
        sql = (
            "SELECT attempts.body, grades.body FROM grades JOIN attempts USING (run, case_id, repeat) "
            f"WHERE {_SLOT} AND grader = ?"
        )
        for case, repeat in sorted(self.slots(run), key=lambda slot: (place[slot[0]], slot[1])):
            for attempt, grade in self._connection.rows(sql, [run.id, case, repeat, grader]):
                yield Result(
                    corpus.cases_by_id[case],
                    Attempt.model_validate_json(attempt),
                    Grade.model_validate_json(grade),
                )

    def record(self, run: Run) -> RunRecord:
        """Load all of a run's graded answers into memory, in the corpus's order."""
        return RunRecord(run, self._documents.corpus(run.grader.corpus_hash), tuple(self.results(run)))

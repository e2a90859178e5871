"""The stored runs with their answers and grades, and the copies of corpora that let them outlive a folder."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from receipts.domain.base import Record, digest_text
from receipts.domain.call import now
from receipts.domain.corpus import Case, CaseContext, Corpus, CorpusInfo, Source, Vocabulary
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.grade import CaseStatus, Grade
from receipts.domain.run import Attempt, GraderInfo, Result, Run, RunRecord, Slot
from receipts.store.connection import Connection

_SLOT = "run = ? AND case_id = ? AND repeat = ?"


class Documents:
    """Cases, sources and whole corpora, each stored once under the digest of its content."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._corpora: dict[str, Corpus] = {}
        self.get = lru_cache(1024)(self._read)

    def put(self, records: Iterable[Record]) -> list[str]:
        """Store the records that are new, and return the digests of all."""
        digests = []
        with self._connection.transaction():
            for body in map(Record.canonical, records):
                digests.append(digest_text(body))
                self._connection.write("INSERT OR IGNORE INTO documents VALUES (?, ?)", [digests[-1], body])
        return digests

    def put_corpus(self, corpus: Corpus) -> None:
        """Store a corpus under its digest."""
        if self._corpora.get(corpus.digest) is corpus:
            return
        with self._connection.transaction():
            [info], cases, sources = map(self.put, ([corpus.info], corpus.cases, corpus.sources.values()))
            # A document's keys are sorted, but the order of the levers shows in the prompt.
            levers = list(corpus.info.levers)
            body = json.dumps({"info": info, "cases": cases, "sources": sources, "levers": levers})
            self._connection.write("INSERT OR REPLACE INTO documents VALUES (?, ?)", [corpus.digest, body])
        self._corpora[corpus.digest] = corpus

    def info(self, digest: str) -> CorpusInfo:
        """Return the settings of a stored corpus, without reading its cases."""
        listing = json.loads(self._body(digest))
        info: CorpusInfo = self.get(CorpusInfo, listing["info"])
        order = listing.get("levers", info.levers)
        return info.model_copy(update={"levers": {name: info.levers[name] for name in order}})

    def corpus(self, digest: str) -> Corpus:
        """Return a stored corpus."""
        if digest not in self._corpora:
            listing = json.loads(self._body(digest))
            cases = tuple(self.get(Case, key) for key in listing["cases"])
            sources = (self.get(Source, key) for key in listing["sources"])
            self._corpora[digest] = Corpus(self.info(digest), cases, {each.id: each for each in sources})
            # Its digest is the one that it was stored under, which also saves working it out.
            vars(self._corpora[digest])["digest"] = digest
        return self._corpora[digest]

    def put_context(self, context: CaseContext) -> str:
        """Store a case context, and return the listing from which `context` reads it back."""
        [case], shown, later = map(self.put, ([context.case], context.shown, context.later))
        listing = {"case": case, "shown": shown, "later": later}
        if context.vocabulary:
            [listing["vocabulary"]] = self.put([context.vocabulary])
        return json.dumps(listing)

    def context(self, listing: str) -> CaseContext:
        """Return a stored case context."""
        keys = json.loads(listing)
        shown, later = (tuple(self.get(Source, key) for key in keys[part]) for part in ("shown", "later"))
        vocabulary = self.get(Vocabulary, keys["vocabulary"]) if "vocabulary" in keys else None
        return CaseContext(self.get(Case, keys["case"]), shown, later, vocabulary)

    def _read(self, kind: type[Record], digest: str) -> Any:
        return kind.model_validate_json(self._body(digest))

    def _body(self, digest: str) -> str:
        if body := self._connection.value("SELECT body FROM documents WHERE digest = ?", [digest]):
            return str(body)
        raise ReceiptsError(f"{self._connection.path} is damaged: document {digest[:12]} is missing")


class Runs:
    """The stored runs. A run's grades are those of its present grader."""

    def __init__(self, connection: Connection, documents: Documents) -> None:
        self._connection, self._documents = connection, documents

    def put(self, run: Run) -> Run:
        """Add a run, or point a stored one at this grader. Grades by earlier graders are kept."""
        with self._connection.transaction():
            for (body,) in self._connection.rows("SELECT body FROM runs WHERE id = ?", [run.id]):
                stored = Run.model_validate_json(body)
                self._documents.put([stored.grader])
                run = stored.model_copy(update={"grader": run.grader})
            self._documents.put([run.grader])
            row = [run.id, now(), run.model_dump_json()]
            self._connection.write("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", row)
        return run

    def all(self, *, probes: bool = False) -> list[Run]:
        """Return the runs, oldest first. The runs that probes make are left out unless asked for."""
        rows = self._connection.rows("SELECT body FROM runs")
        runs = sorted((Run.model_validate_json(body) for (body,) in rows), key=lambda run: run.created_at)
        return [run for run in runs if probes or run.variant is None]

    def find(self, name: str) -> Run:
        """Find a run by its id or the start of it, by model (its newest run), or as `latest`."""
        if by_model := [run for run in self.all() if name in ("latest", run.model)]:
            return by_model[-1]
        by_id = [run for run in self.all(probes=True) if len(name) >= 4 and run.id.startswith(name)]
        if len(by_id) == 1:
            return by_id[0]
        problem = "names several runs" if by_id else "names no run"
        raise InputError(f"{name!r} {problem} in {self._connection.path}; `receipts runs` lists them")

    def put_attempt(self, run: Run, attempt: Attempt, context: CaseContext) -> None:
        """Store an attempt. It replaces an error in its slot, but never an answer."""
        is_error = bool(attempt.failure and attempt.failure.is_error)
        slot = [run.id, *attempt.slot]
        with self._connection.transaction():
            if self._connection.write(f"DELETE FROM attempts WHERE {_SLOT} AND is_error", slot):
                self._connection.write(f"DELETE FROM grades WHERE {_SLOT}", slot)
            row = [*slot, is_error, attempt.canonical(), self._documents.put_context(context)]
            self._connection.write("INSERT OR IGNORE INTO attempts VALUES (?, ?, ?, ?, ?, ?)", row)

    def attempt(self, run: Run, slot: Slot) -> tuple[Attempt, CaseContext]:
        """Return an attempt, with the case and sources as the model saw them."""
        sql = f"SELECT body, dossier FROM attempts WHERE {_SLOT}"
        for body, listing in self._connection.rows(sql, [run.id, *slot]):
            return Attempt.model_validate_json(body), self._documents.context(listing)
        raise InputError(f"run {run.id} has no answer to case {slot[0]!r}, repeat {slot[1]}")

    def slots(self, run: Run, *, errors: bool = True) -> list[Slot]:
        """Return the slots that have an attempt, or only those that have one other than an error."""
        sql = "SELECT case_id, repeat FROM attempts WHERE run = ? AND (? OR NOT is_error)"
        return self._connection.rows(sql, [run.id, errors])

    def put_grade(self, run: Run, slot: Slot, grade: Grade, cited: Sequence[Source] = ()) -> None:
        """Store a grade. `cited` are the sources that the answer cites beyond those shown."""
        with self._connection.transaction():
            sources = json.dumps(self._documents.put(cited))
            row = [run.id, *slot, run.grader.digest(), grade.status, grade.canonical(), sources]
            self._connection.write("INSERT OR REPLACE INTO grades VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def grade(self, run: Run, slot: Slot) -> Grade | None:
        """Return the grade of one answer, if it has one."""
        body = self._of_grade("body", run, slot)
        return Grade.model_validate_json(body) if body else None

    def cited(self, run: Run, slot: Slot) -> list[Source]:
        """Return the sources that a graded answer cites beyond those shown."""
        keys = json.loads(self._of_grade("sources", run, slot) or "[]")
        return [self._documents.get(Source, key) for key in keys]

    def _of_grade(self, column: str, run: Run, slot: Slot) -> Any:
        sql = f"SELECT {column} FROM grades WHERE {_SLOT} AND grader = ?"
        return self._connection.value(sql, [run.id, *slot, run.grader.digest()])

    def grades(self, run: Run) -> Iterator[tuple[Slot, Grade]]:
        """Yield a run's grades one at a time."""
        sql = "SELECT case_id, repeat, body FROM grades WHERE run = ? AND grader = ?"
        for case_id, repeat, body in self._connection.db.execute(sql, [run.id, run.grader.digest()]):
            yield (case_id, repeat), Grade.model_validate_json(body)

    def statuses(self, run: Run) -> dict[CaseStatus, int]:
        """Count a run's grades by status."""
        sql = "SELECT status, count(*) FROM grades WHERE run = ? AND grader = ? GROUP BY status"
        rows = self._connection.rows(sql, [run.id, run.grader.digest()])
        return {CaseStatus(name): count for name, count in rows}

    def graders(self, run: Run) -> list[GraderInfo]:
        """Return the graders whose grades of this run are stored, oldest first."""
        sql = "SELECT d.body FROM grades JOIN documents d ON digest = grader WHERE run = ? GROUP BY grader"
        rows = self._connection.rows(f"{sql} ORDER BY max(grades.rowid)", [run.id])
        return [GraderInfo.model_validate_json(body) for (body,) in rows]

    def results(self, run: Run) -> Iterator[Result]:
        """Yield a run's graded answers one at a time, in the corpus's order."""
        corpus, grader = self._documents.corpus(run.grader.corpus_hash), run.grader.digest()
        place = {case.id: index for index, case in enumerate(corpus.cases)}
        both = "grades JOIN attempts USING (run, case_id, repeat)"
        sql = f"SELECT attempts.body, grades.body FROM {both} WHERE {_SLOT} AND grader = ?"
        for name, repeat in sorted(self.slots(run), key=lambda slot: (place[slot[0]], slot[1])):
            for attempt, grade in self._connection.rows(sql, [run.id, name, repeat, grader]):
                case = corpus.cases_by_id[name]
                yield Result(case, Attempt.model_validate_json(attempt), Grade.model_validate_json(grade))

    def record(self, run: Run) -> RunRecord:
        """Load all of a run's graded answers into memory, in the corpus's order."""
        return RunRecord(run, self._documents.corpus(run.grader.corpus_hash), tuple(self.results(run)))

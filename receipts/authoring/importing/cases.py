"""Read a table of cases: work out which column holds which field, and give each row a case's fields."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from receipts.authoring.importing.sheet import NOTHING, ImportJob, Sheet, headings, items, present, quoted
from receipts.corpus.check import some_of
from receipts.corpus.records import first_spelling, spelt_as
from receipts.domain.answer import choice_key
from receipts.domain.base import digest_of
from receipts.domain.errors import InputError
from receipts.files.tables import Row, Table, column_key, read_table

MAX_INFERRED_OPTIONS = 10
FIELDS = {
    "id": "case case_id",
    "options": "choices",
    "decision_date": "date_of_decision forecast_date forecast_due_date as_of_date",
    "verdict": "outcome result resolution resolved_to",
    "outcome_date": "readout_date result_date resolution_date",
    "evidence": "evidence_ids sources pmids",
    "public": "public_date",
    "levers": "lever",
    "drug": "compound",
    "sponsor": "company",
    "trial": "trial_name acronym",
    "tags": "tag",
    "reference": "reference_forecast",
    **dict.fromkeys(("late_sources", "outcome_sources", "knowable", "mechanism", "certainty"), ""),
    **dict.fromkeys(("question", "entities", "target", "names", "group", "split", "excluded"), ""),
    **dict.fromkeys(("provenance", "decision_basis"), ""),
}

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_NAME_KINDS = ("drug", "target", "sponsor", "trial", "names")
_OF_THE_OUTCOME = ("verdict", "outcome_date", "outcome_sources", "public", "levers", "mechanism")
_FLAT_NAMES = {"date": "outcome_date", "sources": "outcome_sources", "summary": "mechanism"}
_PAIRS = ("success/failure", "yes/no", "positive/negative", "met/not met", "approved/rejected", "pass/fail")
_YES_OR_NO = {"1": "yes", "true": "yes", "y": "yes", "0": "no", "false": "no", "n": "no"}
_STILL_OPEN = {"pending", "ongoing", "open", "unresolved", "unknown"}


class CaseSheet(Sheet):
    """The table of cases."""

    def __init__(self, path: Path, job: ImportJob) -> None:
        """Read the table. Raises InputError, naming the flag to give, if it lacks a needed column."""
        mapping, in_question = job.mapping(of_sources=False), _PLACEHOLDER.findall(job.question or "")
        if unknown := [name for name in mapping if name not in FIELDS]:
            raise InputError(f"--map: {unknown[0]!r} is not a field; the fields are {', '.join(FIELDS)}")
        if clash := [name for name in job.keep if column_key(name) in {*FIELDS, "outcome"} - {"reference"}]:
            raise InputError(f"--keep is for columns that are not fields, and {clash[0]!r} is one")
        expected = {*headings(FIELDS, mapping), *in_question}
        table = read_table(path, expected, sheet=job.sheet, encoding=job.encoding)
        if not table.rows:
            raise InputError(f"{table.file} has no cases: it is empty, or has only a header")
        _flatten(table)
        if {*table.columns, *mapping}.isdisjoint({"levers", "lever"}):  # Then a mechanism is how a drug acts.
            mapping = {"mechanism": "", "certainty": ""} | mapping
        super().__init__(table, FIELDS, mapping, job)
        self._meanings = {_key(written): meaning for written, meaning in job.verdicts.items()}
        self._labels: dict[str, str] = {}
        if absent := self.lacks([*mapping.values(), *job.keep, *in_question]):
            raise self.missing(absent, "check its spelling")
        needed = ["decision_date"] if job.question else ["question", "decision_date"]
        needed += ["verdict"] if "outcome_date" in self.columns else []
        if absent_fields := [name for name in needed if name not in self.columns]:
            flags = " ".join(f"--map {name}=COLUMN" for name in absent_fields)
            flags += ", or word the question with --question" if "question" in absent_fields else ""
            raise self.missing(f"for {' or '.join(absent_fields)}", f"give {flags}")
        shown = {*map(column_key, in_question), self.columns.get("question", "")}
        if leaks := [self.heading(name) for name in _OF_THE_OUTCOME if self.columns.get(name) in shown]:
            raise InputError(f"the question would show the model {quoted(leaks)}, which tells of the outcome")
        if unread := self.unread([*in_question, *job.keep]):
            self.note(f"not imported: {unread}; use --map FIELD=COLUMN or --keep COLUMN for any you need")

    def read_cases(self, levers: Sequence[str]) -> Iterator[tuple[Row, dict[str, Any], bool]]:
        """Yield each row, its case's fields without its sources, and whether its cells could all be read."""
        common, first_rows, unresolved = self._common_options(), dict[str, Row](), []
        for row in self.table.rows:
            faults_before = len(self.job.faults)
            fields = self._fields(row, self._own_options(row) or common, levers)
            is_readable = len(self.job.faults) == faults_before and bool(fields["options"])
            if fields["id"] and (first := first_rows.setdefault(fields["id"], row)) is not row:
                self.fault(row, "id", f"duplicate id {fields['id']!r}, first used on line {first.line}")
            unresolved += [] if fields["outcome"] else [row]
            yield row, fields, is_readable
        written = Counter(filter(None, (self.text(row, "verdict") for row in unresolved)))
        if counts := ", ".join(f"{text!r} ({count})" for text, count in written.items()):
            self.note(f"read as having no outcome: {counts}")
        for name in (*_OF_THE_OUTCOME[1:], "knowable"):
            if lines := some_of([str(row.line) for row in unresolved if self.items(row, name)]):
                self.note(f"{self.heading(name)!r} was not imported where there is no verdict (line {lines})")
        if "id" not in self.columns:
            self.note("with no id column, ids were made from the questions; --map id=COLUMN keeps your own")

    def levers(self) -> list[str]:
        """Return each lever of the resolved cases once, in alphabetical order."""
        rows = (row for row in self.table.rows if self._verdict(row, self.job.options))
        used = sorted({lever for row in rows for lever in self.items(row, "levers")})
        return sorted({choice_key(lever): lever for lever in used}.values(), key=choice_key)

    def _fields(self, row: Row, options: Sequence[str], levers: Sequence[str]) -> dict[str, Any]:
        question, decided = self._question(row), self.date(row, "decision_date")
        made_id = f"case-{digest_of(question, str(decided))[:8]}"
        fields = {"id": self.text(row, "id") if "id" in self.columns else made_id, "question": question}
        for name, text in (fields | {"decision_date": self.given(row, "decision_date")}).items():
            if not text:
                self.fault(row, name, "is empty")
        details = {key: row.cells.get(key) for key in map(column_key, self.job.keep)} | {
            "entities": list(self._entities(row)),
            "split": spelt_as(self.given(row, "split"), ("fit", "search", "measure")),
            "group": first_spelling(self.given(row, "group"), self._labels),
            "tags": [first_spelling(tag, self._labels) for tag in self.items(row, "tags")],
            "excluded": self._excluded(row),
            "reference": _reference(self.given(row, "reference")),
            **{name: self.given(row, name) for name in ("provenance", "decision_basis")},
        }
        outcome = self._outcome(row, options, levers)
        return fields | {"options": options, "decision_date": decided, "outcome": outcome} | present(details)

    def _question(self, row: Row) -> str:
        def fill(placeholder: re.Match[str]) -> str:
            if not (text := row.text(column_key(placeholder[1]))):
                self.fault(row, placeholder[1], "is empty, and --question needs it")
            return text

        return _PLACEHOLDER.sub(fill, self.job.question) if self.job.question else self.text(row, "question")

    def _outcome(self, row: Row, options: Sequence[str], levers: Sequence[str]) -> dict[str, Any] | None:
        verdict, dated = self._verdict(row, options), self.given(row, "outcome_date")
        if verdict is None or (self._excluded(row) and not (dated and verdict in options)):
            return None
        if options and verdict not in options:
            cause = f"{verdict!r} is not one of the options ({', '.join(options)})"
            self.fault(row, "verdict", f"{cause}; --options or --verdict can say what it means")
        if "outcome_date" not in self.columns:
            raise self.missing("for outcome_date, which a verdict needs", "give --map outcome_date=COLUMN")
        if not dated:
            self.fault(row, "outcome_date", "is empty, but the case has a verdict")
        used = [spelt_as(lever, levers) for lever in self.items(row, "levers")]
        mechanism = {"summary": self.given(row, "mechanism"), "certainty": self.given(row, "certainty")}
        if mechanism["summary"] and not used:
            self.note("the case has no lever, so its mechanism was not imported", row)
        details = {
            "knowable": self.given(row, "knowable"),
            "mechanism": used and {"levers": used, **present(mechanism)},
            "public": "never" if self.text(row, "public").casefold() == "never" else self.date(row, "public"),
        }
        return {"verdict": verdict, "date": self.date(row, "outcome_date"), **present(details)}

    def _excluded(self, row: Row) -> str | None:
        reason = self.given(row, "excluded")
        meaning = _YES_OR_NO.get(reason.casefold(), reason.casefold())
        return None if meaning == "no" else "marked as excluded" if meaning in ("yes", "x") else reason

    def _entities(self, row: Row) -> Iterator[dict[str, Any]]:
        """Yield each named thing. Its other names stand in brackets: `torcetrapib (CP-529414)`."""
        listed = self.value(row, "entities")
        if is_structured := isinstance(listed, list) and all(isinstance(item, dict) for item in listed):
            yield from listed
        for column in _NAME_KINDS if is_structured else (*_NAME_KINDS, "entities"):
            if isinstance(cell := self.value(row, column), str):
                cell = re.sub(r"\s\([^()]*\)", lambda aliases: re.sub("[,;|]", "\t", aliases[0]), cell)
            for item in items(cell):
                found = re.fullmatch(r"(.+)\s\(([^()]*)\)", item)
                names = items([found[1], *found[2].split("\t")]) if found else [item]
                if any(map(str.isalpha, item)) and item.casefold() not in NOTHING:
                    yield {"kind": "name" if column in ("names", "entities") else column, "names": names}

    def _verdict(self, row: Row, options: Sequence[str] = ()) -> str | None:
        """Return the option that a row's verdict means, None if it is unresolved, or else the cell's text."""
        written = self.text(row, "verdict")
        text, by_key = self._meanings.get(_key(written), written), {_key(one): one for one in options}
        found = by_key.get(_key(text)) or by_key.get(_YES_OR_NO.get(_key(text), ""))
        return found or (None if text.casefold() in NOTHING or _key(text) in _STILL_OPEN else text)

    def _own_options(self, row: Row) -> list[str]:
        options = self.items(row, "options")
        return items(options[0].split("/")) if len(options) == 1 else options

    def _common_options(self) -> Sequence[str]:
        """Return the options of the rows that list none of their own."""
        rows = [row for row in self.table.rows if not self._own_options(row)]
        if self.job.options or not rows:
            return self.job.options
        listed = {tuple(self._own_options(row)) for row in self.table.rows} - {()}
        # An excluded case is never asked, so what stands as its verdict is no option.
        verdicts = Counter(filter(None, (self._verdict(row) for row in rows if not self._excluded(row))))
        try:
            options = listed.pop() if len(listed) == 1 else _implied_options(verdicts)
        except ValueError as error:
            if "verdict" not in self.columns:
                remedy = "give --map verdict=COLUMN or, if no case has resolved, --options"
                raise self.missing("for verdict", remedy) from error
            self.fault(None, "verdict", str(error))
            return ()
        self.note(f"the options were taken to be {quoted(options)}; --options sets others")
        return options


def _key(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", choice_key(unicodedata.normalize("NFKC", text)))


def _implied_options(verdicts: Counter[str]) -> Sequence[str]:
    """Return the options that these verdicts imply. Raises ValueError if that would be a guess.

    Their order never depends on the rows, where it could hint at the commonest verdict.
    """
    commonest_last = sorted(verdicts, key=lambda text: (verdicts[text], text.islower(), text))
    spellings = {_key(text): text for text in commonest_last}
    keys = {_YES_OR_NO.get(key, key) for key in spellings}
    found = [spellings[key] for key in sorted(spellings)]
    pairs = {pair: set(map(_key, pair.split("/"))) for pair in _PAIRS}
    if keys and (pair := next((pair for pair in pairs if keys <= pairs[pair]), None)):
        return pair.split("/")
    if len(found) < 2:
        cause = f"the only verdict so far is {found[0]!r}" if found else "no case has a verdict yet"
        raise ValueError(f"{cause}, so the options are unknown; name them, as in --options success,failure")
    # Words that look alike suggest a typing slip, unlike `phase 2` and `phase 3` or `fit` and `unfit`.
    words = [key[:100] for key in spellings if not re.search(r"\d|^(not?_|non|un|dis)", key) and len(key) > 3]
    slips = (difflib.SequenceMatcher(None, one, other).ratio() > 0.8 for one, other in combinations(words, 2))
    if len(found) > MAX_INFERRED_OPTIONS or any(known < keys for known in pairs.values()) or any(slips):
        raise ValueError(
            f"it is unclear which of {quoted(found[: MAX_INFERRED_OPTIONS + 1])} are the options; "
            "name them with --options, and say what any other spelling means: --verdict failed=failure"
        )
    return found


def _flatten(table: Table) -> None:
    """Spread the nested `outcome` and `mechanism` of cases.jsonl into columns."""
    for parent in ("outcome", "mechanism"):
        for at, (line, cells) in enumerate(table.rows):
            if isinstance(nested := cells.get(parent), dict):
                inner = {_FLAT_NAMES.get(column_key(key), column_key(key)): nested[key] for key in nested}
                table.rows[at] = Row(line, present({**cells, parent: None} | inner))
                table.columns |= {key: key for key in table.rows[at].cells if key not in table.columns}


def _reference(text: str) -> float | str:
    """Read a reference forecast such as `0.3`, `0,3` or `30%`. Any other text, such as a citation, stays."""
    found = re.fullmatch(r"(-?\d*[.,]?\d+(?:[eE]-\d+)?) ?(%?)", unicodedata.normalize("NFKC", text))
    return float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else text

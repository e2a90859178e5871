"""Runs as one file that others can check: its format, and how it is written and read.

The file holds answers, a judge's rulings and settings. It holds no source text beyond the answers' own
quotes, no prompt, and no server's address. Sources, dates and quotes are checked again by the reader.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from receipts.audit.exposure import find_run_leaks
from receipts.domain.answer import Answer, Failure
from receipts.domain.base import Name, Record, describe
from receipts.domain.call import UNKNOWN_USAGE, Usage, now
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError
from receipts.domain.function import names_function
from receipts.domain.grade import EXACT_FAULTS, CaseStatus, ClaimStatus, Grade
from receipts.domain.model import Model
from receipts.domain.notes import Note, Section
from receipts.domain.run import Attempt, Result, Run, Slot
from receipts.domain.settings import GradingSettings, RunSettings
from receipts.files.text import read_text
from receipts.store import Store
from receipts.store.store import Mark, marks_of
from receipts.text.display import counted

_RULINGS = {"status", "claims", "prose", "checks", "reading", "summary_matches", "summary_error"}
_LONGEST_BORROWING = 5
"""The most words in a row that a ruling may take from a source, outside the answer's own text."""


def _unreachable(model: Model | None) -> Model | None:
    """Return a model without its address, so that an export can neither reveal a server nor name one."""
    if model and names_function(model.name):
        raise ValueError("names a file of code")
    return model and model.recorded().model_copy(update={"api_base": None})


def _judges_unreachable(grading: GradingSettings) -> GradingSettings:
    models = {"judge": _unreachable(grading.judge), "reader": _unreachable(grading.reader)}
    return grading.recorded().model_copy(update=models)


class ExportedAnswer(Record):
    case: Name
    repeat: int = Field(default=0, ge=0)
    answer: Answer | None = None
    failure: Failure | None = None
    found: tuple[str, ...] = ()
    """In search mode: the ids of the sources that were found, in the order of their labels."""
    usage: Usage = UNKNOWN_USAGE
    rulings: Grade | None = None
    """The grade, less what the reader works out again."""

    @model_validator(mode="after")
    def _rules_on_every_claim(self) -> Self:
        if self.answer and not (self.rulings and len(self.rulings.claims) == len(self.answer.claims)):
            raise ValueError(f"the answer to {self.case} does not have one ruling for each claim")
        return self

    def attempt(self) -> Attempt:
        return Attempt(**{key: value for key, value in self if key not in ("found", "rulings")}, at=now())


class ExportedRun(Record):
    id: str
    model: Name
    model_settings: Annotated[Model | None, AfterValidator(_unreachable)] = None
    prompt_hash: str | None = None
    settings: RunSettings = RunSettings()
    grading: Annotated[GradingSettings, AfterValidator(_judges_unreachable)] = GradingSettings()
    grader_version: str
    planned: int
    marks: tuple[Mark, ...] = ()
    leaked: tuple[str, ...] = ()
    """The cases whose outcome the audit found in a transcript. Transcripts are not exported."""
    answers: tuple[ExportedAnswer, ...] = Field(min_length=1)

    def rulings(self) -> dict[Slot, Grade]:
        """Return the rulings by slot. Where a person overruled the judge, the person's is the ruling."""
        grades = {(each.case, each.repeat): each.rulings for each in self.answers if each.rulings}
        marks = {"overruled", "overruled_reason", "overruled_bearing"}
        unmarked: Any = {"claims": {"__all__": marks}, "prose": marks}
        return {slot: Grade(**grade.model_dump(exclude=unmarked)) for slot, grade in grades.items()}

    def note(self, run_id: str) -> Note:
        """Return the note that tells a report where the run came from."""
        grades = [each.rulings for each in self.answers if each.rulings]
        parts = [part for grade in grades for part in (*grade.claims, grade.prose) if part]
        lines = [f"These answers were read from an export of run {self.id}."]
        if overruled := sum(bool(part.overruled) for part in parts):
            lines.append(f"In that run, people had overruled {counted(overruled, 'ruling')} of the judge.")
        leaks = f"Its audit found that the outcome reached the model in {counted(len(self.leaked), 'case')}."
        section = Section(title="Origin", lines=tuple(lines), caveats=(leaks,) if self.leaked else ())
        return Note(kind="import", subject=run_id, at=now(), section=section)


class Export(Record):
    receipts_export: Literal[1]
    """The version of the format."""
    corpus: str
    corpus_digest: str
    runs: tuple[ExportedRun, ...] = Field(min_length=1)

    def lines(self) -> Iterator[str]:
        """Yield the export as one JSON document, with each answer on a line of its own."""
        whole = self.model_dump(mode="json", exclude_defaults=True)
        runs = whole.pop("runs")
        yield f'{_json(whole)[:-1]}, "runs": [\n'
        for run in runs:
            answers = ",\n".join(f"  {_json(answer)}" for answer in run.pop("answers"))
            yield f' {_json(run)[:-1]}, "answers": [\n{answers}\n ]}}{"" if run is runs[-1] else ","}\n'
        yield "]}\n"


def read_export(path: Path, corpus: Corpus) -> Export:
    """Read an export. InputError if it is damaged or was made from another corpus."""
    try:
        export = Export.model_validate_json(read_text(path))
    except ValidationError as error:
        problem = describe(error)[:400]
        raise InputError(f"{path} is a damaged export, or from a later version: {problem}") from None
    if export.corpus_digest != corpus.digest:
        raise InputError(
            f"{path} was made from a different corpus: {export.corpus} ({export.corpus_digest[:12]}), "
            f"not this {corpus.info.name} ({corpus.digest[:12]}). Ask its author for that exact corpus."
        )
    for each in (each for run in export.runs for each in run.answers):
        if each.case not in corpus.cases_by_id or not set(each.found) <= corpus.sources.keys():
            raise InputError(f"{path} is damaged: the corpus lacks the case {each.case!r} or a source of it")
    return export


def exported_run(store: Store, run: Run, name: str) -> ExportedRun:
    """Return a stored run's graded answers in the form of an export."""
    record = store.runs.record(run)
    # Whether an answer is void rests on when it was stored, which a reader cannot check.
    results = [result for result in record.results if result.grade.status is not CaseStatus.VOID]
    if not results:
        raise InputError(f"run {run.id} has no graded answer to export")
    leaks = find_run_leaks(record)
    return ExportedRun(
        id=run.id,
        model=name,
        model_settings=run.model_settings,
        prompt_hash=run.prompt_hash,
        settings=run.asking,
        grading=run.grader.settings,
        grader_version=run.grader.version,
        planned=run.planned - len(record.results) + len(results),
        marks=marks_of(store, run),
        leaked=tuple(each.case for each in leaks.leaked) if leaks else (),
        answers=tuple(_exported_answer(store, run, result, record.corpus) for result in results),
    )


def _exported_answer(store: Store, run: Run, result: Result, corpus: Corpus) -> ExportedAnswer:
    attempt, context = store.runs.attempt(run, result.attempt.slot)
    grade = result.grade.model_dump(mode="json", include=_RULINGS, exclude_defaults=True)
    for claim in grade.get("claims", ()):
        for key in ("source_id", "spans", "copied"):
            claim.pop(key, None)
        if claim["status"] in EXACT_FAULTS:
            claim["reason"] = "it failed this check when the run was first graded"
    sources = (*context.shown, *context.later, *store.runs.cited(run, attempt.slot))
    borrowed = {phrase for each in sources for phrase, *_ in _phrases(f"{each.title} {each.text}")}
    own_words = f"{context.case.question} {_json(attempt.answer and attempt.answer.model_dump())}"
    borrowed -= {phrase for phrase, *_ in _phrases(own_words)}
    found = tuple(source.id for source in context.shown) if run.asking.evidence == "search" else ()
    if outside := [name for name in found if name not in corpus.sources]:
        raise InputError(f"others cannot check run {run.id}: it found {outside[0]} outside the corpus")
    failure = attempt.failure
    return ExportedAnswer(
        case=attempt.case,
        repeat=attempt.repeat,
        answer=attempt.answer,
        # A server's error may name its address or echo the prompt.
        failure=failure and Failure(kind=failure.kind, detail=f"the original run got none: {failure.kind}"),
        found=found,
        usage=attempt.usage,
        rulings=Grade.model_validate(_without(grade, borrowed)) if attempt.answer else None,
    )


def _phrases(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each run of words that is too long to borrow, with its start and end in the text."""
    words = list(re.finditer(r"\w+", text))
    for first in range(len(words) - _LONGEST_BORROWING):
        run = words[first : first + _LONGEST_BORROWING + 1]
        yield " ".join(word[0] for word in run).casefold(), run[0].start(), run[-1].end()


def _without(value: Any, phrases: set[str]) -> Any:
    """Return JSON with these phrases cut out of every text in it, and with no text of an error."""
    if isinstance(value, dict):
        failed = value.get("status") == ClaimStatus.UNCHECKED or value.get("passed", True) is None
        errors = value.keys() & {"error", "summary_error", *(["reason"] if failed else [])}
        kept = {key: _without(part, phrases) for key, part in value.items()}
        return kept | dict.fromkeys(errors, "it could not be checked in the original run")
    if isinstance(value, list):
        return [_without(part, phrases) for part in value]
    if not isinstance(value, str):
        return value
    text, kept_from = "", 0
    for phrase, start, end in _phrases(value):
        if phrase in phrases:
            text += f"{value[kept_from:start]}[source text]" if start >= kept_from else ""
            kept_from = end
    return text + value[kept_from:]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

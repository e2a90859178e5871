"""Find leaks in a corpus's prompts or in a run, and the overlap between a benchmark and a corpus."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from receipts.api.options import Options, load_settings
from receipts.api.sessions import in_session, questions_of
from receipts.api.stored import open_store
from receipts.audit import stored
from receipts.audit.exposure import Exposures
from receipts.audit.overlap.counts import count_overlap
from receipts.audit.overlap.requests import normalise
from receipts.audit.prompts import audit_prompt, find_leaks
from receipts.audit.stored import CONTAMINATED, AuditFinding, CaseAudit, Dismissal
from receipts.audit.surface import surface_test
from receipts.corpus.read import CorpusLike, load_corpus
from receipts.domain.base import Record, digest_of
from receipts.domain.corpus import Case, Corpus
from receipts.domain.errors import InputError, ReceiptsError, UnavailableError
from receipts.domain.model import Model
from receipts.domain.settings import Settings
from receipts.files.text import read_text, unfenced
from receipts.grading.model_judge import choice_form
from receipts.render.audit import CorpusAudit, Overlap, RunAudit, audit_record
from receipts.rules.leaks import LEVELS, Leak
from receipts.runner.grading import ModelJudgeClient, judging_models, work_through
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.text.display import counted, encodable

_WARNINGS_SHOWN = 5
_SURROUNDINGS = 1500
"""Characters shown on each side of a passage."""
_TABLES = frozenset({".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet", ".yaml", ".yml"})
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"|\s*\[\s*"')


def audit_corpus(
    corpus: CorpusLike | None = None,
    *,
    dismiss: Mapping[str, str] | None = None,
    restore: Sequence[str] = (),
    **options: Unpack[Options],
) -> CorpusAudit:
    """Look for leaks in the exact messages that `run` would send, and store the findings for reports.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        dismiss: The reason that each of these findings, by id, is no leak. It is kept and counted.
        restore: The ids of dismissed findings that should stand again.
        **options: Those that shape a prompt. With `judge`, a model decides the passages that the rules
            only suspect. No model is called otherwise, even if the settings file names a judge.

    Returns:
        Each case's level and findings.
    """
    settings = load_settings(options, corpus)
    judge = judging_models(settings.grading).get("judge") if options.get("judge") else None
    questions = questions_of(settings)
    loaded, asking, contexts = questions.corpus, questions.asking, dict(questions.contexts)
    exposures = Exposures(loaded, masked=asking.condition == "anon")
    leaks = {
        case: audit_prompt(context, questions.messages(context), questions.passages(context.case), exposures)
        for case, context in contexts.items()
    }
    findings = {case: [AuditFinding.of(leak) for leak in found] for case, found in leaks.items()}
    dismiss, restore = dismiss or {}, [restore] if isinstance(restore, str) else restore
    known = {each.id for found in findings.values() for each in found}
    if unknown := [each for each in (*dismiss, *restore) if each not in known]:
        raise InputError(f"this audit has no finding {unknown[0]!r}; the ids stand in brackets in its output")
    if not all(reason.strip() for reason in dismiss.values()):
        raise InputError("a dismissal needs a reason (--reason TEXT)")

    async def work(session: Session) -> CorpusAudit:
        store, name, wording = session.store, loaded.info.name, questions.prompt.digest
        suspects = [leak for leak in chain(*leaks.values()) if leak.level in CONTAMINATED and not leak.exact]
        failures = await _judge_leaks(session, judge, questions, suspects) if judge else []
        for each, reason in dismiss.items():
            ruling = Dismissal(finding=each, reason=encodable(reason.strip()))
            stored.put_ruling(store, name, ruling, dismissed=True)
        for each in restore:
            stored.put_ruling(store, name, Dismissal(finding=each, reason="restored"), dismissed=False)
        dismissals = stored.dismissals_of(store, name)
        audit = CorpusAudit(
            corpus=name,
            corpus_hash=loaded.digest,
            evidence=asking.evidence,
            condition=asking.condition,
            cases=tuple(CaseAudit.of(case, found, dismissals) for case, found in findings.items()),
            surface=surface_test(contexts.values()),
            without_entities=sum(not context.case.entities for context in contexts.values()),
            judge=judge.shown_name if judge else None,
            unjudged=len(failures),
        )
        stored.put_audit(store, "audit", loaded.digest, asking, wording, findings, audit.surface_section)
        for problem in session.stops or failures[:1]:
            session.progress.say(f"Warning: {problem}")
        return audit

    return in_session(settings, work)


def audit_run(run: str = "latest", *, db: str | Path | None = None) -> RunAudit:
    """Look for each case's answer in a run's worked examples, tool results, memory and transcripts.

    Args:
        run: A run's id, a model's name or `latest`.
        db: The database.

    Returns:
        The leaked cases, and the run's rates with and without them.
    """
    with open_store(db) as store:
        return audit_record(store.runs.record(store.runs.find(run)))


def screen_prompts(session: Session, settings: Settings, questions: Questions, *, keep: bool = True) -> None:
    """Before a run, warn of the leaks that are cheap to find, and `keep` them for its report.

    With `fail_on_contamination`, make every check and raise ReceiptsError if a leak stands.
    """
    corpus, contexts = questions.corpus, questions.contexts
    store, gate = session.store, settings.fail_on_contamination
    bare = sum(not corpus.cases_by_id[name].entities for name in contexts)
    if (masked := settings.condition == "anon") and bare:
        warning = f"anon has no listed names to mask in {counted(bare, 'case')}; fill in `entities`"
        session.progress.say(f"Warning: {warning}")
    if settings.evidence == "ungated" and not gate:
        return
    screened = ((case, find_leaks(contexts[case], quick=not gate, masked=masked)) for case in contexts)
    leaks = {case: found for case, found in screened if found}
    if leaks and keep:
        findings = {case: [AuditFinding.of(leak) for leak in found] for case, found in leaks.items()}
        stored.put_audit(store, "screen", corpus.digest, questions.asking, questions.prompt.digest, findings)
    dismissals = stored.dismissals_of(store, corpus.info.name)
    standing: dict[str, Leak] = {}
    for leak in sorted(chain(*leaks.values()), key=lambda leak: LEVELS.index(leak.level)):
        if AuditFinding.of(leak).id not in dismissals:
            standing.setdefault(leak.case, leak)
    if standing:
        heading = f"the prompts of {len(standing)} of {len(contexts)} cases may leak"
        lines = (leak.line for leak in islice(standing.values(), _WARNINGS_SHOWN))
        message = "\n  ".join([f"{heading}; `receipts audit` shows all", *lines])
        if gate:
            raise ReceiptsError(f"no model was called, because {message}")
        session.progress.say(f"Warning: {message}")


class _Reply(Record):
    reason: str
    finding: str


async def _judge_leaks(session: Session, judge: Model, questions: Questions, leaks: list[Leak]) -> list[str]:
    """Store the judge's ruling on each suspect passage, and return the errors. It never sees the outcome."""
    corpus = questions.corpus
    session.check(judge, corpus.info)
    client = ModelJudgeClient(session, judge, corpus.info, "a" + digest_of(corpus.digest)[:11], "audit")
    form = choice_form(_Reply, finding=("leak", "fair"))

    async def rule(leak: Leak) -> str | None:
        case = questions.contexts[leak.case].case
        try:
            reply = await client.consult("passage", form, **_passage_values(leak, case))
        except UnavailableError as error:
            return str(error)
        ruling = Dismissal(finding=AuditFinding.of(leak).id, reason=reply.reason, judge=judge.shown_name)
        stored.put_ruling(session.store, corpus.info.name, ruling, dismissed=reply.finding == "fair")
        return None

    task = f"Asking {judge.shown_name} about suspect passages"
    return list(filter(None, await work_through(session, task, leaks, rule, judge.concurrency)))


def _passage_values(leak: Leak, case: Case) -> dict[str, object]:
    text, source, (start, end) = leak.part.text, leak.part.source, leak.span
    first, last = max(start - _SURROUNDINGS, 0), end + _SURROUNDINGS
    return {
        "question": case.question,
        "decision_date": str(case.decision_date),
        "place": leak.part.place,
        "date": str(source.published or "unknown") if source else "",
        "title": source.title if source and source.title != text else "",
        "before": ("[…] " if first else "") + text[first:start],
        "passage": text[start:end],
        "after": text[end:last] + (" […]" if last < len(text) else ""),
    }


def overlap(benchmark: CorpusLike, corpus: CorpusLike, *, encoding: str | None = None) -> Overlap:
    """Count a benchmark's requests in each split of a corpus. Nothing is written.

    Args:
        benchmark: A text file with a prompt on each line, or a corpus.
        corpus: The corpus whose `fit` and `search` splits were tuned on.
        encoding: The files' encoding, if it cannot be detected.

    Returns:
        Counts only, and no word of a prompt.
    """
    path = None if isinstance(benchmark, Corpus) else Path(benchmark).expanduser()
    is_file = path and not path.is_dir() and (path.exists() or path.suffix)
    rows = _read_prompts(path, encoding) if path and is_file else load_corpus(benchmark, encoding)
    return Overlap(**dict(count_overlap(rows, load_corpus(corpus, encoding))))


def _read_prompts(path: Path, encoding: str | None) -> list[str]:
    """Read a prompt from each line. Tables and JSON are refused, since they would pass for clean."""
    text = unfenced(read_text(path, encoding))
    prompts = [line for line in text.split("\n") if normalise(line)]
    if path.suffix.lower() in _TABLES or _JSON.match(text):
        raise InputError(
            f"{path} looks like a table or JSON. Give a .txt file with one prompt on each line, or a "
            "corpus's folder (`receipts corpus import` makes one)"
        )
    if "\0" in text:
        raise InputError(f"{path} is not a text file")
    if not prompts:
        raise InputError(f"{path} has no prompts")
    return prompts

"""Find leaks in a corpus's prompts, or in what reached a model during a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from receipts.api.options import Options, load_settings
from receipts.api.sessions import in_session, questions_of
from receipts.api.stored import open_store
from receipts.audit.cases import find_leaks, quick_warnings
from receipts.audit.exposure import Exposures
from receipts.audit.prompts import audit_prompt
from receipts.audit.references import References
from receipts.audit.stored import (
    CONTAMINATED,
    AuditFinding,
    CaseAudit,
    Dismissal,
    dismissals_of,
    put_audit,
    put_ruling,
)
from receipts.audit.surface import surface_test
from receipts.corpus.read import CorpusLike
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.settings import Settings
from receipts.render.corpus_audit import CorpusAudit
from receipts.render.run_audit import RunAudit, audit_record
from receipts.rules.leaks import LEVELS, Leak
from receipts.runner.audit_judge import judge_leaks
from receipts.runner.grading import judging_models
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.text.display import counted, encodable

_WARNINGS_SHOWN = 5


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
    loaded, asking = questions.corpus, questions.asking
    exposures = Exposures(References(loaded, masked=asking.condition == "anon"))
    leaks = {
        case: audit_prompt(context, questions.messages(context), questions.passages(context.case), exposures)
        for case, context in questions.contexts.items()
    }
    findings = {case: [AuditFinding.of(leak) for leak in found] for case, found in leaks.items()}
    rulings = _rulings(dismiss or {}, restore, {each.id for found in findings.values() for each in found})

    async def work(session: Session) -> CorpusAudit:
        store, name = session.store, loaded.info.name
        suspects = [leak for found in leaks.values() for leak in found if leak.level in CONTAMINATED]
        failures = await judge_leaks(session, judge, questions, suspects) if judge else []
        for ruling, dismissed in rulings:
            put_ruling(store, name, ruling, dismissed=dismissed)
        dismissals = dismissals_of(store, name)
        audit = CorpusAudit(
            corpus=name,
            corpus_hash=loaded.digest,
            evidence=asking.evidence,
            condition=asking.condition,
            cases=tuple(CaseAudit.of(case, found, dismissals) for case, found in findings.items()),
            surface=surface_test(questions.contexts.values()),
            without_entities=sum(not context.case.entities for context in questions.contexts.values()),
            judge=judge.shown_name if judge else None,
            unjudged=len(failures),
        )
        put_audit(
            store, "audit", loaded.digest, asking, questions.prompt.digest, audit.cases, audit.surface_section
        )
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
    corpus, contexts, gate = questions.corpus, questions.contexts, settings.fail_on_contamination
    if settings.condition == "anon" and (
        bare := sum(not corpus.cases_by_id[name].entities for name in contexts)
    ):
        warning = f"anon has no listed names to mask in {counted(bare, 'case')}; fill in `entities`"
        session.progress.say(f"Warning: {warning}")
    if settings.evidence == "ungated" and not gate:
        return
    leaks = (
        [leak for each in contexts.values() for leak in find_leaks(each)]
        if gate
        else quick_warnings(contexts.values())
    )
    by_case: dict[str, list[Leak]] = {}
    for leak in sorted(leaks, key=lambda leak: LEVELS.index(leak.level)):
        by_case.setdefault(leak.case, []).append(leak)
    if by_case and keep:
        cases = [CaseAudit.of(case, map(AuditFinding.of, found), {}) for case, found in by_case.items()]
        put_audit(session.store, "screen", corpus.digest, questions.asking, questions.prompt.digest, cases)
    dismissals = dismissals_of(session.store, corpus.info.name)
    if standing := [leak for leak in leaks if AuditFinding.of(leak).id not in dismissals]:
        leaking = len({leak.case for leak in standing})
        heading = f"the prompts of {leaking} of {len(contexts)} cases may leak; `receipts audit` shows all"
        message = "\n  ".join([heading, *(leak.line for leak in standing[:_WARNINGS_SHOWN])])
        if gate:
            raise ReceiptsError(f"no model was called, because {message}")
        session.progress.say(f"Warning: {message}")


def _rulings(
    dismiss: Mapping[str, str], restore: Sequence[str], known: set[str]
) -> list[tuple[Dismissal, bool]]:
    """Check a person's rulings, and return each with whether it dismisses."""
    restored = [restore] if isinstance(restore, str) else restore
    if unknown := [each for each in (*dismiss, *restored) if each not in known]:
        raise InputError(f"this audit has no finding {unknown[0]!r}; the ids stand in brackets in its output")
    if not all(reason.strip() for reason in dismiss.values()):
        raise InputError("a dismissal needs a reason (--reason TEXT)")
    return [
        *((Dismissal(finding=each, reason=encodable(why.strip())), True) for each, why in dismiss.items()),
        *((Dismissal(finding=each, reason="restored"), False) for each in restored),
    ]

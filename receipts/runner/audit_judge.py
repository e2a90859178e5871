"""Have a model judge decide the passages that the audit's rules only suspect."""

from collections.abc import Sequence

from receipts.audit.stored import AuditFinding, Dismissal, put_ruling
from receipts.domain.base import Record, digest_of
from receipts.domain.corpus import Case, Corpus
from receipts.domain.errors import UnavailableError
from receipts.domain.model import Model
from receipts.grading.model_judge import choice_form
from receipts.rules.leaks import Leak
from receipts.runner.grading import ModelJudgeClient, work_through
from receipts.runner.session import Session

_SURROUNDINGS = 1500
"""Characters shown on each side of a passage."""


class _Reply(Record):
    reason: str
    finding: str


async def judge_leaks(
    session: Session, judge: Model, corpus: Corpus, suspects: Sequence[tuple[Leak, Case]]
) -> list[str]:
    """Store the judge's ruling on each suspect passage, and return why any ruling could not be had.

    Each comes with its case as the prompt shows it. The judge sees nothing of the outcome.
    """
    session.check(judge, corpus.info)
    client = ModelJudgeClient(session, judge, corpus.info, "a" + digest_of(corpus.digest)[:11], "audit")
    form = choice_form(_Reply, finding=("leak", "fair"))

    async def rule(suspect: tuple[Leak, Case]) -> str | None:
        try:
            reply = await client.consult("passage", form, **_shown(*suspect))
        except UnavailableError as error:
            return str(error)
        finding = AuditFinding.of(suspect[0]).id
        ruling = Dismissal(finding=finding, reason=reply.reason, judge=judge.shown_name)
        put_ruling(session.store, corpus.info.name, ruling, dismissed=reply.finding == "fair")
        return None

    task = f"Asking {judge.shown_name} about suspect passages"
    return list(filter(None, await work_through(session, task, suspects, rule, judge.concurrency)))


def _shown(leak: Leak, case: Case) -> dict[str, object]:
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

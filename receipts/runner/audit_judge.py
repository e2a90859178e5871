"""Have a model decide the passages that the audit's rules only suspect."""

from collections.abc import Iterator, Sequence

from receipts.audit.stored import AuditFinding, Dismissal, put_ruling
from receipts.domain.answer import one_of
from receipts.domain.base import Record, digest_of
from receipts.domain.case import Case
from receipts.domain.errors import UnavailableError
from receipts.domain.model import Model
from receipts.llm.structured_output import Form
from receipts.rules.leaks import Leak
from receipts.runner.judge_client import ModelJudgeClient
from receipts.runner.loop import together
from receipts.runner.questions import Questions
from receipts.runner.session import Session

_FINDINGS = ("leak", "fair")
_SURROUNDINGS = 1500
"""Characters shown on each side of a passage."""


class _Reply(Record):
    reason: str
    finding: str

    def spelled(self) -> "_Reply":
        return self.model_copy(update={"finding": one_of("finding", self.finding, _FINDINGS)})


async def judge_leaks(
    session: Session, judge: Model, questions: Questions, leaks: Sequence[Leak]
) -> list[str]:
    """Store the judge's ruling on each leak that is not exact, and return why any ruling could not be had.

    The judge sees nothing of the outcome. A finding that it could not rule on stands.
    """
    corpus = questions.corpus
    session.check(judge, corpus.info)
    client = ModelJudgeClient(session, judge, corpus.info, "a" + digest_of(corpus.digest)[:11], "audit")
    form = Form(_Reply, {"finding": _FINDINGS}, _Reply.spelled)
    suspects = [leak for leak in leaks if not leak.exact]
    task, failures = f"Asking {judge.shown_name} about suspect passages", []
    session.progress.start(task, len(suspects), 0)

    async def work(waiting: Iterator[Leak]) -> None:
        for leak in waiting:
            try:
                reply = await client.consult(
                    "passage", form, **_shown(leak, questions.contexts[leak.case].case)
                )
            except UnavailableError as error:
                failures.append(str(error))
            else:
                ruling = Dismissal(
                    finding=AuditFinding.of(leak).id, reason=reply.reason, judge=judge.shown_name
                )
                put_ruling(session.store, corpus.info.name, ruling, dismissed=reply.finding == "fair")
            session.progress.advance(task)

    shared = iter(suspects)
    await together(work(shared) for _ in range(judge.concurrency))
    return failures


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

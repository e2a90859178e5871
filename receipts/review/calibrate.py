"""Put labelled claims and whole answers to a judge, which is never shown a label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Self

from receipts.domain.call import Reply, now
from receipts.domain.case import group_of
from receipts.domain.errors import Fault, FaultyInputError
from receipts.domain.grade import ClaimStatus
from receipts.domain.model import Model
from receipts.domain.run import Attempt
from receipts.domain.settings import GradingSettings, RunSettings
from receipts.files.text import json_lines
from receipts.grading.grader import judge_version
from receipts.grading.judges import ClaimJudge, Ruling
from receipts.llm.batch import read_result
from receipts.llm.errors import RequestError
from receipts.llm.routes import find_route
from receipts.llm.transport import Request
from receipts.review.labelled import LabelledClaim
from receipts.review.labelled_answers import LabelledAnswer
from receipts.runner.batch import Outbox
from receipts.runner.jobs import judging_for
from receipts.runner.loop import together
from receipts.runner.session import Progress, Session

_CLAIMS, _ANSWERS = "Judging claims", "Judging answers"
_BATCH = 8
_MISQUOTED = Ruling(ClaimStatus.MISQUOTED, "the quote is not in the source")


@dataclass(frozen=True)
class JudgedAnswer:
    """What the grader made of one labelled answer."""

    place: str
    case: str
    group: str
    label: str
    kind: str
    status: str
    """`ok` if it is defended, `unchecked` if the judge failed, and otherwise the first rule broken."""
    reasons: tuple[str, ...]


@dataclass
class FileSender(Outbox):
    """A sender that takes replies from files of batch results, and collects the other requests."""

    results: dict[str, Reply | RequestError] = field(default_factory=dict)

    @classmethod
    def serving(cls, session: Session, model: Model, paths: Sequence[Path]) -> Self:
        """Read the files, and put the sender in the place of the model's connection."""
        sender, faults = cls(find_route(model)), list[Fault]()
        for path in paths:
            for number, line in json_lines(path, faults):
                try:
                    sender.results[str(line.get("custom_id"))] = read_result(line, sender.route)
                except ValueError as error:
                    faults.append(Fault(str(path), number, "", str(error)))
        if faults:
            raise FaultyInputError("the batch", faults[:20])
        session.use_sender(model, sender)
        return sender

    async def send(self, request: Request, key: str) -> Reply:
        if isinstance(result := self.results.get(key), Reply):
            return result
        if result:
            self.wanted[key] = request
            raise result
        return await super().send(request, key)


async def judge_claims(
    claims: Sequence[LabelledClaim], judge: ClaimJudge, workers: int, progress: Progress
) -> list[Ruling]:
    """Return the judge's rulings, in the order of the claims."""
    found = [_MISQUOTED] * len(claims)
    places = [place for place, claim in enumerate(claims) if not claim.misquoted]
    progress.start(_CLAIMS, len(places))
    batches = _batches(claims, places)

    async def work() -> None:
        for batch in batches:
            rulings = await judge.rule([claims[place].receipt for place in batch], claims[batch[0]].context)
            for place, ruling in zip(batch, rulings, strict=True):
                found[place] = ruling
                progress.advance(_CLAIMS)

    await together(work() for _ in range(workers))
    return found


async def judge_answers(
    session: Session, answers: Sequence[LabelledAnswer], grading: GradingSettings, budget_id: str
) -> tuple[list[JudgedAnswer], str]:
    """Grade the answers as a run would. Return the results in their order, and the judge's version."""
    corpora = {id(each.corpus): each.corpus for each in answers}
    judgings = {
        key: judging_for(session, each, RunSettings(), grading, budget_id) for key, each in corpora.items()
    }
    found: dict[int, JudgedAnswer] = {}
    waiting = enumerate(answers)
    session.progress.start(_ANSWERS, len(answers))

    async def work() -> None:
        for number, each in waiting:
            case, grader = each.context.case, judgings[id(each.corpus)].grader
            attempt = Attempt(case=case.id, answer=each.answer, at=now())
            # Without an outcome, no call is made to compare mechanisms or to ask the reader.
            grade = (
                await grader.grade(attempt, each.context, case.model_copy(update={"outcome": None}))
            ).grade
            group, status = f"{each.corpus.info.name}/{group_of(case)}", str(grade.fell_at or ClaimStatus.OK)
            found[number] = JudgedAnswer(
                each.place, case.id, group, each.label, each.kind, status, grade.reasons
            )
            session.progress.advance(_ANSWERS)

    first = next(iter(judgings.values()))
    await together(work() for _ in range(first.workers))
    return [found[number] for number in range(len(answers))], judge_version(first.info)


def _batches(claims: Sequence[LabelledClaim], places: Sequence[int]) -> Iterator[list[int]]:
    """Yield small batches of places, each from one case or from none."""
    for _, alike in groupby(places, key=lambda place: claims[place].context):
        run = list(alike)
        yield from (run[start : start + _BATCH] for start in range(0, len(run), _BATCH))

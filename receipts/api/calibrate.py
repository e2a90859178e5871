"""Measure a judge against labelled whole answers or claims. It is never shown a label."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, Unpack

from receipts.api.options import Options, load_settings
from receipts.api.sessions import in_session
from receipts.corpus.read import load_corpus, shipped
from receipts.domain.call import Reply, now
from receipts.domain.corpus import Corpus
from receipts.domain.errors import Fault, FaultyInputError, InputError, ReceiptsError
from receipts.domain.model import Model
from receipts.domain.run import Attempt
from receipts.domain.settings import LOCAL, GradingSettings, RunSettings, Settings
from receipts.files.output import check_output
from receipts.files.tables import read_table
from receipts.files.text import json_lines
from receipts.grading.calibration import LANDMARK_CLAIMS, log_measurement
from receipts.grading.grader import judge_version
from receipts.grading.model_judge import ClaimByClaimJudge
from receipts.grading.rule_judge import RuleJudge
from receipts.grading.support import measured_error
from receipts.llm.errors import RequestError
from receipts.llm.routes import find_route
from receipts.llm.transport import Request
from receipts.render.review import Calibration, Judged, JudgedSet
from receipts.review import labelled
from receipts.review.labelled import L, LabelledAnswer, LabelledClaim
from receipts.runner.batch import Outbox, read_result
from receipts.runner.grading import claim_judge, judging_models, prepare_judging, work_through
from receipts.runner.session import Session


def calibrate(
    file: str | Path | None = None,
    *,
    corpus: str | Path | None = None,
    only: Literal["answers", "claims"] | None = None,
    export: str | Path | None = None,
    replies: str | Path | Sequence[str | Path] = (),
    **options: Unpack[Options],
) -> Calibration:
    """Measure how often a judge passes what is labelled sound, and what is labelled flawed.

    The result is kept in the database, and reports on runs with the same judge state it.

    Args:
        file: Labelled whole answers or claims. By default, the answers and the claims that ship.
        corpus: The corpus that the file cites, for rows that name none.
        only: Use only one of the two sets that ship.
        export: Call no model, and write the requests that still need a reply here, as a batch file.
        replies: Call no model, and take its replies from these files of batch results.
        **options: `judge` and its settings. `limit` takes a seeded sample of each set.

    Returns:
        The rates on whole answers under `answers`, and those on claims in the other fields.

    Raises:
        ReceiptsError: If the judge failed on more than half, or was stopped.
    """
    settings = load_settings(options, corpus)
    grading = settings.grading.model_copy(update={"reader": None})
    own, model = grading.own_judge, judging_models(grading).get("judge")
    cited, claims, answers, caveats = _read(file, settings, only or ("answers" if own and not file else None))
    if own and claims:
        raise InputError("a judge of your own rules on whole answers, so it cannot be measured on claims")
    paths = [Path(each).expanduser() for each in ([replies] if isinstance(replies, str | Path) else replies)]
    if (export or paths) and model is None:
        raise InputError("--export and --replies are for a model judge; name one with --judge")
    if export:
        check_output(export, inputs=[file, *paths])
    # A limit in receipts.toml counts a run's cases, so only an explicit one applies here.
    name, limit = Path(file).name if file else "", options.get("limit")
    on_claims = JudgedSet(name or LANDMARK_CLAIMS, len(claims))
    on_answers = JudgedSet(name or "the model-labelled answers that ship", len(answers))
    budget_id = f"calibrate/{on_claims.name}"

    async def work(session: Session) -> Calibration:
        sender = _use_files(session, model, paths) if model and (export or paths) else None
        if model and not sender:
            session.check(model, (answers[0].corpus if answers else cited).info)
        if some := _sample(claims, limit):
            judge = claim_judge(session, grading.judge, cited.info, budget_id)
            rule, workers = partial(_judge_claim, judge), grading.judge.concurrency
            on_claims.version = judge.version
            on_claims.rows = await work_through(session, "Judging claims", some, rule, workers)
        if whole := _sample(answers, limit):
            on_answers.version, on_answers.rows = await _judge_answers(session, whole, grading, budget_id)
        rows = [*on_claims.rows, *on_answers.rows]
        failures = [row.reasons[-1] for row in rows if row.status == "unchecked"]
        count = f"{len(failures):,} of {len(rows):,}"
        # What code settles without a judge is no measure of a judge that never answered.
        if session.stops or 2 * len(failures) > len(rows):
            if not export:
                raise ReceiptsError(f"{count} were not checked. " + ("\n".join(session.stops) or failures[0]))
            on_claims.rows, on_answers.rows = [], []
            caveats.clear()
        elif failures:
            caveats.append(
                f"The judge gave no ruling on {count}: they are in no rate, and the same command tries them "
                f"again. The first: {failures[0]}"
            )
        found = Calibration.of(own.name if own else grading.judge.shown_name, on_claims, on_answers, caveats)
        if on_claims.rows:
            log_measurement(session.store, on_claims.version, found)
        if found.answers:
            log_measurement(session.store, on_answers.version, found.answers)
        if sender and export:
            sender.write(export, inputs=[file, *paths])
            return found.model_copy(update={"exported": len(sender.wanted)})
        return found

    return in_session(settings, work)


def _read(
    file: str | Path | None, settings: Settings, only: str | None
) -> tuple[Corpus, list[LabelledClaim], list[LabelledAnswer], list[str]]:
    """Return the corpus that claims may cite, the claims, the answers, and caveats about them."""
    if only not in (None, "answers", "claims") or (only and file):
        raise InputError("--only takes answers or claims, and chooses between the sets that ship")
    given, folder = settings.corpus if file else None, shipped("corpora")
    corpus, claims, answers = load_corpus(given or folder / "landmarks", settings.encoding), [], []
    path = Path(file).expanduser() if file else folder / labelled.SHIPPED_FILE
    table = read_table(path, labelled.COLUMNS, encoding=settings.encoding if file else None)
    if not labelled.holds_answers(table):
        claims = labelled.read_labelled_claims(table, corpus)
    elif only != "claims":
        answers = labelled.read_labelled_answers(table, corpus if given else None)
    caveats = list(table.notes)
    if file and (unlabelled := len(table.rows) - len(claims) - len(answers)):
        caveats.append(f"Rows left out for want of a label: {unlabelled:,}.")
    if answers and path.resolve() == (folder / "labelled-answers/tuning.jsonl").resolve():
        caveats.append(
            "The built-in judges were developed on these answers, so this is not a blind estimate."
        )
    fitted = sum(map(_was_fitted_on, claims))
    if fitted and settings.judge.name == LOCAL and corpus.info.name == "landmarks":
        caveats.append(
            f"{fitted:,} claims are on cases that the local judge was fitted on, which flatters it."
        )
    if not file and only != "answers":
        claims = [each for each in labelled.landmark_claims(corpus) if not _was_fitted_on(each)]
    return corpus, claims, answers, caveats


def _was_fitted_on(claim: LabelledClaim) -> bool:
    return claim.context is not None and claim.context.case.id in measured_error().fitted_cases


def _sample(items: Sequence[L], limit: int | None) -> list[L]:
    """Return a seeded sample. A larger one holds a smaller, so its rulings are not paid for again."""
    places = list(range(len(items)))
    random.Random(0).shuffle(places)
    return [items[place] for place in sorted(places[:limit])]


async def _judge_claim(judge: RuleJudge | ClaimByClaimJudge, claim: LabelledClaim) -> Judged:
    if claim.misquoted:
        return Judged.of(claim, "misquoted", ["the quote is not in the source"])
    [ruling] = await judge.rule([claim.receipt], claim.context)
    return Judged.of(claim, ruling.status, [ruling.reason])


async def _judge_answers(
    session: Session, answers: list[LabelledAnswer], grading: GradingSettings, budget_id: str
) -> tuple[str, list[Judged]]:
    """Grade the answers as a run would. Return the judge's version, and the results in their order."""
    corpora = {id(each.corpus): each.corpus for each in answers}
    asking = RunSettings()
    judgings = {key: prepare_judging(session, corpora[key], asking, grading, budget_id) for key in corpora}

    async def rule(item: LabelledAnswer) -> Judged:
        # Without an outcome, no call is made to compare mechanisms.
        case = item.context.case.model_copy(update={"outcome": None})
        attempt = Attempt(case=case.id, answer=item.answer, at=now())
        grade = (await judgings[id(item.corpus)].grader.grade(attempt, item.context, case)).grade
        return Judged.of(item, grade.fell_at or "ok", grade.reasons)

    first = judgings[id(answers[0].corpus)]
    rows = await work_through(session, "Judging answers", answers, rule, first.workers)
    return judge_version(first.info), rows


@dataclass
class _FileSender(Outbox):
    """A sender that takes replies from files of batch results, and collects the other requests."""

    results: dict[str, Reply | RequestError] = field(default_factory=dict)

    async def send(self, request: Request, key: str) -> Reply:
        if isinstance(result := self.results.get(key), Reply):
            return result
        if result:
            self.wanted[key] = request
            raise result
        return await super().send(request, key)


def _use_files(session: Session, model: Model, paths: Sequence[Path]) -> _FileSender:
    """Read files of batch results, and put them in the place of the model's connection."""
    sender, faults = _FileSender(find_route(model)), list[Fault]()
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

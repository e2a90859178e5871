"""Measure a judge against labelled whole answers or claims."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar, Unpack

from receipts.api.options import Options, load_settings
from receipts.api.sessions import in_session
from receipts.corpus.read import load_corpus
from receipts.corpus.shipped import shipped
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.grade import ClaimStatus
from receipts.domain.settings import LOCAL, Settings
from receipts.files.output import check_output
from receipts.files.tables import read_table
from receipts.grading.calibration import LANDMARK_CLAIMS, log_measurement
from receipts.grading.support import measured_error
from receipts.render.calibration import AnswerCalibration, Calibration, Judged, by_kind, pass_rate
from receipts.review import labelled_answers as whole
from receipts.review.calibrate import FileSender, judge_answers, judge_claims
from receipts.review.labelled import LabelledClaim, landmark_claims, read_labelled
from receipts.review.labelled_answers import FLAWED, OPEN, SOUND, LabelledAnswer
from receipts.runner.grading import judge_for, judging_models
from receipts.runner.session import Session

T = TypeVar("T")

_LANDMARKS = "landmarks"
_TUNED_ON = (
    "The answers that ship are model-labelled, and the built-in judges were developed on some of them, "
    "so this is not a blind estimate."
)


@dataclass
class _Labelled:
    """What is put to the judge."""

    corpus: Corpus
    """The claims'."""
    claims: Sequence[LabelledClaim] = ()
    answers: Sequence[LabelledAnswer] = ()
    caveats: list[str] = field(default_factory=list)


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
        options: `judge` and its settings. `limit` takes a seeded sample of each set.

    Returns:
        The rates on whole answers under `answers`, and those on claims in the other fields.

    Raises:
        ReceiptsError: If the judge failed on more than half, or was stopped.
    """
    settings = load_settings(options, corpus)
    grading, judge_name = settings.grading.model_copy(update={"reader": None}), settings.judge.shown_name
    if grading.own_judge:
        only, judge_name = only or (None if file else "answers"), grading.own_judge.name
    labelled = _read(file, settings, only)
    if grading.own_judge and labelled.claims:
        raise InputError("a judge of your own rules on whole answers, so it cannot be measured on claims")
    # A limit in receipts.toml counts a run's cases, so only an explicit one applies here.
    claims, answers = (
        _sample(labelled.claims, options.get("limit")),
        _sample(labelled.answers, options.get("limit")),
    )
    model = judging_models(grading).get("judge")
    results = [
        Path(each).expanduser() for each in ([replies] if isinstance(replies, str | Path) else replies)
    ]
    if export:
        check_output(export, inputs=[file, *results])
    if (export or results) and model is None:
        raise InputError("--export and --replies are for a model judge; name one with --judge")
    budget_id = f"calibrate/{Path(file).name if file else LANDMARK_CLAIMS}"

    def name(default: str, some: Sequence[object], every: Sequence[object]) -> str:
        return "a sample of " * (len(some) < len(every)) + (Path(file).name if file else default)

    async def work(session: Session) -> Calibration:
        sender = FileSender.serving(session, model, results) if model and (export or results) else None
        if model and not sender:
            session.check(model, (answers[0].corpus if answers else labelled.corpus).info)
        on_claims, on_answers, failures = [], None, []
        if claims:
            judge = judge_for(session, settings.judge, labelled.corpus.info, budget_id)
            rulings = await judge_claims(claims, judge, settings.judge.concurrency, session.progress)
            version = judge.version
            on_claims = [
                Judged(SOUND if claim.supported else FLAWED, claim.kind, claim.group, ruling.status)
                for claim, ruling in zip(claims, rulings, strict=True)
            ]
            failures += [ruling.reason for ruling in rulings if ruling.status is ClaimStatus.UNCHECKED]
        unchecked = len(failures)
        if answers:
            rows, whole_version = await judge_answers(session, answers, grading, budget_id)
            judged = [Judged(row.label, row.kind, row.group, row.status) for row in rows]
            failures += [row.reasons[-1] for row in rows if row.status == ClaimStatus.UNCHECKED]
            on_answers = AnswerCalibration(
                name=name(whole.SHIPPED, answers, labelled.answers),
                sound=pass_rate(judged, SOUND),
                flawed=pass_rate(judged, FLAWED),
                open=pass_rate(judged, OPEN),
                partial=len(answers) < len(labelled.answers) or len(failures) > unchecked,
                kinds=by_kind(judged),
                unchecked=len(failures) - unchecked,
                rows=tuple(rows),
            )
        total, caveats = len(claims) + len(answers), list(labelled.caveats)
        # What code settles without a judge is no measure of a judge that never answered.
        mostly_failed = bool(session.stops) or 2 * len(failures) > total
        if mostly_failed and not export:
            cause = "\n".join(session.stops) or failures[0]
            raise ReceiptsError(f"{len(failures):,} of {total:,} were not checked. {cause}")
        if failures and not mostly_failed:
            caveats.append(
                f"The judge gave no ruling on {len(failures):,} of {total:,}: they are in no rate, and the "
                f"same command tries them again. The first: {failures[0]}"
            )
        if mostly_failed:
            on_claims, on_answers, caveats = [], None, []
        if sender and export:
            sender.write(export, inputs=[file, *results])
        found = Calibration(
            claims=name(LANDMARK_CLAIMS, claims, labelled.claims),
            honest=pass_rate(on_claims, SOUND),
            forged=pass_rate(on_claims, FLAWED),
            partial=len(claims) < len(labelled.claims) or bool(unchecked),
            judge=judge_name,
            version=version if claims else whole_version,
            kinds=by_kind(on_claims),
            unchecked=unchecked,
            caveats=tuple(caveats),
            answers=on_answers,
            exported=len(sender.wanted) if sender and export else None,
        )
        if on_claims:
            log_measurement(session.store, version, found)
        if on_answers:
            log_measurement(session.store, whole_version, on_answers)
        return found

    return in_session(settings, work)


def _read(file: str | Path | None, settings: Settings, only: str | None) -> _Labelled:
    if only not in (None, "answers", "claims") or (only and file):
        raise InputError("--only takes answers or claims, and chooses between the sets that ship")
    folder = shipped("corpora") / _LANDMARKS
    found = _Labelled(load_corpus((settings.corpus if file else None) or folder, settings.encoding))
    if file is None:
        if only != "answers":
            found.claims = [
                each for each in landmark_claims(found.corpus, folder) if not _was_fitted_on(each)
            ]
        if only != "claims":
            found.answers, found.caveats = whole.shipped_answers(), [_TUNED_ON]
        return found
    table = read_table(Path(file).expanduser(), whole.COLUMNS, encoding=settings.encoding)
    if whole.holds_answers(table):
        found.answers = whole.read_labelled_answers(table, found.corpus if settings.corpus else None)
    else:
        found.claims = read_labelled(table, found.corpus)
    found.caveats += table.notes
    if unlabelled := len(table.rows) - len(found.claims) - len(found.answers):
        found.caveats.append(f"Rows left out for want of a label: {unlabelled:,}.")
    is_local = settings.judge.name == LOCAL and found.corpus.info.name == _LANDMARKS
    if is_local and (fitted := sum(map(_was_fitted_on, found.claims))):
        found.caveats.append(
            f"{fitted:,} claims are on cases that the local judge was fitted on, which flatters it."
        )
    return found


def _sample(items: Sequence[T], limit: int | None) -> Sequence[T]:
    """Return a seeded sample. A larger one holds a smaller, so its rulings are not paid for again."""
    places = list(range(len(items)))
    random.Random(0).shuffle(places)
    return [items[place] for place in sorted(places[:limit])]


def _was_fitted_on(claim: LabelledClaim) -> bool:
    return claim.context is not None and claim.context.case.id in measured_error().fitted_cases

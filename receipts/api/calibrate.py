"""Measure a checker against labelled claims."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from receipts.api.options import Options, load_settings
from receipts.api.sessions import in_session
from receipts.corpus.read import load_corpus
from receipts.corpus.shipped import shipped
from receipts.domain.corpus import Corpus
from receipts.domain.errors import ReceiptsError
from receipts.domain.settings import LOCAL
from receipts.grading.calibration import LANDMARK_CLAIMS, log_measurement
from receipts.grading.support import measured_error
from receipts.render.calibration import Calibration
from receipts.review.calibrate import rulings_on
from receipts.review.labelled import LabelledClaim, LabelledSet, landmark_claims, read_labelled
from receipts.runner.grading import judge_for, judging_models
from receipts.runner.session import Session

_LANDMARKS = "landmarks"


def calibrate(
    file: str | Path | None = None, *, corpus: str | Path | None = None, **options: Unpack[Options]
) -> Calibration:
    """How often the judge passes sound and unsound claims. Later reports from this database state it.

    Without `file`, the landmark claims that the local check was not fitted on. `corpus` holds the cases and
    sources that the file cites, and `limit` takes a seeded sample.
    """
    settings = load_settings(options, corpus)
    folder = shipped("corpora") / _LANDMARKS
    loaded = load_corpus((settings.corpus if file else None) or folder)
    labelled = read_labelled(Path(file).expanduser(), loaded) if file else _held_out(loaded, folder)
    # A limit in receipts.toml counts a run's cases, not claims.
    claims = _sample(labelled.claims, options.get("limit"))
    caveats = [*labelled.notes, *(_flattery(claims, loaded) if settings.judge.name == LOCAL else ())]
    name = Path(file).name if file else LANDMARK_CLAIMS
    sampled = len(claims) < len(labelled.claims)

    async def work(session: Session) -> Calibration:
        if "judge" in judging_models(settings.grading):
            session.check(settings.judge, loaded.info)
        judge = judge_for(session, settings.judge, loaded.info, budget_id=f"calibrate/{name}")
        rulings = await rulings_on(claims, judge, settings.judge.concurrency, session.progress)
        found = Calibration.of(
            [(claim, ruling.status) for claim, ruling in zip(claims, rulings, strict=True)],
            claims=f"a sample of {name}" if sampled else name,
            judge=settings.judge.shown_name,
            version=judge.version,
            sampled=sampled,
            caveats=caveats,
        )
        # The claims that the rules settle without a judge are no measure of one that never answered.
        if session.stops or 2 * found.unchecked > len(claims):
            doubt = next(ruling.reason for ruling in rulings if ruling.status == "unchecked")
            cause = "\n".join(session.stops) or doubt
            raise ReceiptsError(f"{found.unchecked:,} of {len(claims):,} claims were not checked. {cause}")
        log_measurement(session.store, judge.version, found)
        return found

    return in_session(settings, work)


def _held_out(corpus: Corpus, folder: Path) -> LabelledSet:
    return LabelledSet([claim for claim in landmark_claims(corpus, folder) if not _was_fitted_on(claim)])


def _sample(claims: Sequence[LabelledClaim], limit: int | None) -> Sequence[LabelledClaim]:
    """A larger sample holds a smaller one, so its rulings are not paid for again."""
    places = list(range(len(claims)))
    random.Random(0).shuffle(places)
    return [claims[place] for place in sorted(places[:limit])]


def _flattery(claims: Sequence[LabelledClaim], corpus: Corpus) -> list[str]:
    fitted = sum(map(_was_fitted_on, claims)) if corpus.info.name == _LANDMARKS else 0
    warning = (
        f"{fitted:,} of these claims are on cases that the local check was fitted on, which flatters it."
    )
    return [warning] if fitted else []


def _was_fitted_on(claim: LabelledClaim) -> bool:
    return claim.context is not None and claim.context.case.id in measured_error().fitted_cases

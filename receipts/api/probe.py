"""Look for signs that a model remembers a corpus."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from receipts.api.audit import screen_prompts
from receipts.api.options import Models, Options, load_settings
from receipts.api.sessions import check_judges, folder_of, in_session, questions_of
from receipts.authoring.generate import generate_corpus
from receipts.corpus.read import CorpusLike, load_corpus
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError
from receipts.domain.settings import Settings
from receipts.metrics.graded import GradedRun
from receipts.probes.battery import Battery, Probed, Step, choose_probes, put_probed
from receipts.probes.queries import Cutoff, Subject
from receipts.render.probes import ProbeReport, plan_sentence, probe_section, probed_cases, survival
from receipts.runner.loop import together
from receipts.runner.session import Session


def probe(
    corpus: CorpusLike | None = None,
    models: Models | None = None,
    *,
    only: str | Sequence[str] = (),
    every: bool = False,
    cutoff: str | Mapping[str, str] | None = None,
    buffer_days: int = 90,
    unseen: CorpusLike | None = None,
    scored: bool = True,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> ProbeReport:
    """Look for signs that each model remembers the corpus. The same call again resumes.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        models: Names, `Model` objects or functions.
        only: The probes to run. By default, the five that look for knowledge of outcomes.
        every: Run all nine.
        cutoff: The date on which the training data ends, or one for each model by its name.
        buffer_days: Outcomes this near the cutoff count on neither side of it.
        unseen: A corpus of like form that no model has seen, for `min_k` and `samia`.
        scored: Also make the ordinary run, which the counter-brief and the survivors' rate need.
        dry_run: Only count the calls.
        **options: As for `run`.

    Returns:
        Each probe's finding, and each case's sign of memory. If work was stopped, `stopped` says why.
    """
    settings = load_settings(options, corpus, models)
    if settings.shard:
        raise InputError("probes cannot be run in shards, since each test needs all of its cases")
    probes = choose_probes([only] if isinstance(only, str) else only, every=every)
    questions, cutoffs = questions_of(settings), _cutoffs(settings, cutoff, buffer_days)
    reference = load_corpus(unseen) if unseen else None
    subjects = [
        Subject(model, questions.for_model(model), generate_corpus, cutoffs.get(model.shown_name), reference)
        for model in settings.models
    ]
    info, grading = questions.corpus.info, settings.grading if scored else None
    if not subjects[0].cases:
        raise InputError(f"no chosen case of {info.name} has an outcome, so none can be remembered")

    async def work(session: Session) -> ProbeReport:
        screen_prompts(session, settings, questions, keep=not dry_run)
        batteries, plan = [], list[Step]()
        # Every refusal comes before any call.
        for subject in subjects:
            route = session.check(subject.model, info, needs_key=not dry_run)
            if reference:
                session.check(subject.model, reference.info, needs_key=False)
            batteries.append(Battery(session, subject, probes, grading, folder_of(settings)))
            plan += batteries[-1].plan(route)
        if dry_run:
            return ProbeReport(plan=tuple(plan))
        if scored:
            check_judges(session, settings, info)
        session.progress.say(plan_sentence(plan))
        return _conclude(session, tuple(plan), await together(battery.run() for battery in batteries))

    if not dry_run:
        return in_session(settings, work)
    with TemporaryDirectory() as scratch:
        db = settings.db if settings.db.exists() else Path(scratch, "empty.db")
        return in_session(settings.model_copy(update={"db": db, "max_cost": None}), work)


def _cutoffs(
    settings: Settings, given: str | Mapping[str, str] | None, buffer_days: int
) -> dict[str, Cutoff]:
    if buffer_days < 0:
        raise InputError(f"the buffer must be 0 days or more, not {buffer_days}")
    names = [model.shown_name for model in settings.models]
    dates = {} if given is None else given if isinstance(given, Mapping) else dict.fromkeys(names, given)
    if strangers := [name for name in dates if name not in names]:
        raise InputError(f"a cutoff is given for {strangers[0]!r}, but the models are {', '.join(names)}")
    try:
        return {name: Cutoff(DateInterval.parse(date), buffer_days) for name, date in dates.items()}
    except ValueError as error:
        raise InputError(f"bad cutoff: {error}") from None


def _conclude(session: Session, plan: tuple[Step, ...], everyone: Sequence[Probed]) -> ProbeReport:
    store = session.store
    for probed in everyone:
        put_probed(store, probed, [probe_section(result) for result in probed.results])
    runs = [probed.scored for probed in everyone if probed.scored]
    left = survival(store, [GradedRun(store, run) for run in runs], {run.id: run.model for run in runs})
    return ProbeReport(
        plan=plan,
        probes=tuple(result for probed in everyone for result in probed.results),
        cases=tuple(case for probed in everyone for case in probed_cases(probed, left)),
        survival=left,
        stopped=tuple(session.stops or filter(None, map(_silence, everyone))),
    )


def _silence(probed: Probed) -> str | None:
    """Say so if every call to a model failed. Giving no log-probabilities does not count."""
    asked = [result for result in probed.results if result.calls and result.name != "min_k"]
    if asked and all(result.failed == result.calls for result in asked):
        return f"no call to {asked[0].model} gave a usable reply. The first: {asked[0].first_failure}"
    return None

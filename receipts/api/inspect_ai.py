"""Work with Inspect, an optional extra: a corpus as its task, and its logs as answers."""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Unpack

from receipts.api.option_groups import VIEW
from receipts.api.options import Options, load_settings
from receipts.api.sessions import grade_unstored, questions_of
from receipts.corpus.answers import passages_in
from receipts.corpus.read import CorpusLike
from receipts.domain.answer import Failure, FailureKind
from receipts.domain.call import UNKNOWN_USAGE, Reply, Usage, now
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError
from receipts.domain.grade import Grade
from receipts.domain.run import Attempt
from receipts.domain.settings import RunSettings
from receipts.llm.errors import redact
from receipts.metrics.sample import status_values
from receipts.runner.answering import answer_form
from receipts.runner.loop import run_awaited

_FINISH_REASONS = {"max_tokens": "length", "content_filter": "content_filter"}


def inspect_task(corpus: CorpusLike | None = None, *, solver: Any = None, **options: Unpack[Options]) -> Any:
    """Return a corpus as an Inspect task, with a scorer that grades as Receipts does.

    A sample holds the messages that `run` would send, and no outcome. The scorer gives `right`, `proven` and
    `score`. For intervals and the whole report, give the log to `grade`.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        solver: An Inspect solver or agent. By default, one call to the model.
        **options: Those that choose the cases, what is shown and how it is graded. See `Options`.

    Returns:
        An `inspect_ai.Task`.
    """
    _require_inspect()
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import Score, mean, scorer
    from inspect_ai.solver import generate

    settings = load_settings(options, corpus)
    questions = questions_of(settings)
    loaded, asking = questions.corpus, settings.asking
    if questions.searcher:
        raise InputError("Inspect has no date-gated search; give the agent to `receipts.run` as a function")
    if loaded.info.allowed_hosts is not None:
        raise InputError(f"{loaded.info.name} has allowed_hosts, which Receipts cannot hold Inspect to")

    async def score(state: Any, target: Any) -> Any:
        attempt = _attempt(loaded, state.sample_id, state.epoch, state.output)
        grade = await run_awaited(grade_unstored(settings, loaded, asking, attempt))
        return Score(
            value=_points(grade, settings.penalty),
            answer=attempt.answer.verdict if attempt.answer else None,
            explanation="; ".join([grade.status, *grade.reasons]),
            metadata=grade.model_dump(mode="json"),
        )

    recorded = asking.model_dump(mode="json", include={*VIEW, "min_claims", "penalty"})
    return Task(
        name=f"receipts_{loaded.info.name}",
        dataset=[
            Sample(id=case, input=questions.messages(each)) for case, each in questions.contexts.items()
        ],
        solver=solver or generate(),
        scorer=scorer(metrics={"*": [mean()]}, name="receipts")(lambda: score)(),
        epochs=settings.repeats,
        metadata={"receipts": {"corpus_digest": loaded.digest, "settings": recorded}},
    )


def read_log(path: Path, corpus: Corpus) -> tuple[str, RunSettings | None, list[Attempt]]:
    """Return an Inspect log's model, the settings of its task if `inspect_task` made it, and its answers."""
    _require_inspect()
    from inspect_ai.log import read_eval_log

    try:
        log = read_eval_log(path, resolve_attachments=True)
    except Exception as error:
        raise InputError(f"cannot read {path} as an Inspect log: {str(error)[:300]}") from error
    own = (log.eval.metadata or {}).get("receipts")
    if own and own["corpus_digest"] != corpus.digest:
        raise InputError(f"{path} was made from a different corpus than this {corpus.info.name}")
    if not log.samples:
        raise InputError(f"{path} holds no samples")
    attempts = []
    for sample in log.samples:
        attempt = _attempt(corpus, sample.id, sample.epoch, sample.output)
        if sample.error:
            failure = Failure(kind=FailureKind.TRANSPORT, detail=redact(sample.error.message)[:600])
            attempt = attempt.model_copy(update={"answer": None, "failure": failure})
        # The audit of a run reads what reached the model, apart from Receipts' own prompt.
        given = [
            each
            for each in sample.messages
            if each.role != "assistant" and not (own and each.source == "input")
        ]
        passages = passages_in({"transcript": [{"role": each.role, "content": each.text} for each in given]})
        attempts.append(attempt.model_copy(update={"context": passages, "usage": _usage(sample)}))
    return log.eval.model, RunSettings.model_validate(own["settings"]) if own else None, attempts


def _attempt(corpus: Corpus, sample_id: object, epoch: int, output: Any) -> Attempt:
    if (case := corpus.cases_by_id.get(str(sample_id))) is None:
        raise InputError(
            f"the sample {sample_id!r} is not a case of {corpus.info.name}; its id must be the case's"
        )
    stop = output.stop_reason if output.choices else "stop"
    reply = Reply(text=output.completion, finish_reason=_FINISH_REASONS.get(stop, "stop"))
    found = answer_form(case, corpus.info, repairable=False).read(reply)
    if stop == "model_length":
        found = Failure(kind=FailureKind.TOO_LONG, detail="the prompt did not fit the model")
    outcome: dict[str, Any] = {"failure" if isinstance(found, Failure) else "answer": found}
    return Attempt(case=case.id, repeat=epoch - 1, at=now(), **outcome)


def _usage(sample: Any) -> Usage:
    used = list(sample.model_usage.values())
    if not used:
        return UNKNOWN_USAGE
    costs = [each.total_cost for each in used]
    return Usage(
        calls=sum(event.event == "model" for event in sample.events),
        input_tokens=sum(each.total_tokens - each.output_tokens for each in used),
        output_tokens=sum(each.output_tokens for each in used),
        cost=None if None in costs else sum(costs),
        seconds=sample.total_time,
    )


def _points(grade: Grade, penalty: float) -> dict[str, float]:
    """Return an answer's part in each metric. Inspect leaves out a NaN, which stands for unknown."""
    worth = status_values(penalty)
    points = {metric: worth[metric].get(grade.status, math.nan) for metric in ("right", "proven", "score")}
    return points | ({"right": 1} if grade.right_but_unjudged else {})


def _require_inspect() -> None:
    if find_spec("inspect_ai") is None:
        raise InputError(
            "this needs Inspect; install Receipts with its `inspect` extra, or `pip install inspect-ai`"
        )

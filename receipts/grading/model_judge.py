"""The questions that grading puts to a model: as the judge of an answer or a claim, and as a reader."""

import asyncio
import html
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from pydantic import Field

from receipts.domain.answer import one_of
from receipts.domain.base import Record
from receipts.domain.corpus import CaseContext, Source
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import JUDGED_STATUSES, Bearing, ClaimStatus, ProseStatus, Reading
from receipts.grading.excerpts import LEFT_OUT, excerpt, windows, with_gaps
from receipts.grading.judges import JudgeClient, Judgement, Receipt, Ruling, Submission, T, unchecked
from receipts.grading.rule_judge import gives_orders, screened_prose, unfit_to_judge
from receipts.llm.structured_output import Form
from receipts.prompting.prompts import SourceView
from receipts.rules.suspects import find_suspects
from receipts.sources import search
from receipts.text.names import Masker, name_spans
from receipts.text.words import sentences, words

SOURCE_CHARACTERS = 36_000
"""About how much source text goes into the call on a whole answer. Longer sources are excerpted."""

_CANNOT_TELL = "cannot_tell"
_SMALLEST_EXCERPT = 2_000
_WINDOW_FOR_A_CLAIM = 12_000
_MOST_SUSPECTS = 6
_CHOICES = {
    "status": [each.value for each in JUDGED_STATUSES],
    "bearing": [each.value for each in Bearing],
    "finding": ["ok", *(each.value for each in ProseStatus if each not in ("ok", "unchecked"))],
}


class _ClaimReply(Record):
    reason: str | None = None
    status: str
    words: str | None = None
    bearing: str


class _AnswerReply(Record):
    """The reply on a whole answer. Each reason comes before its ruling, so that a model reasons first."""

    claims: tuple[_ClaimReply, ...]
    reason: str | None = None
    finding: str
    words: str | None = None


class _Opinion(Record):
    """The reply to a single question."""

    reason: str = ""
    status: str
    confidence: float | None = Field(default=None, ge=0, le=1)


class ModelJudge:
    """Asks in one call for each claim's support and bearing, and for a finding on the whole case."""

    name = "model"

    def __init__(self, client: JudgeClient) -> None:
        self._client, self.version = client, client.version

    async def judge(self, submission: Submission) -> Judgement:
        """Return the model's rulings. An objection to words that are not there is `unchecked`.

        Such an objection costs no further call now. The next command asks again, with a reminder.
        """
        answer = submission.answer
        if not answer.claims and (answer.abstains or not answer.prose):
            return Judgement((), reason="there is no argument to check")

        def checked(reply: _AnswerReply) -> _AnswerReply:
            if (given := len(reply.claims)) != len(answer.claims):
                raise ValueError(f"claims: there are {given} entries, and there must be {len(answer.claims)}")
            claims = tuple(_spelled(each, _CHOICES) for each in reply.claims)
            return _spelled(reply, _CHOICES).model_copy(update={"claims": claims})

        def unusable(reply: _AnswerReply) -> bool:
            return _is_undecided(_verified(reply, submission))

        form, values = Form(_AnswerReply, _CHOICES, checked), _template_values(submission)
        try:
            return _verified(await self._client.consult("answer", form, unusable, **values), submission)
        except UnavailableError as error:
            return unchecked(submission, str(error))


def _template_values(submission: Submission) -> dict[str, object]:
    answer, receipts, sources = submission.answer, submission._receipts, _excerpted(submission)
    suspects = sorted(find_suspects(answer, submission._context), key=lambda suspect: not suspect.firm)
    return {
        "question": submission.question,
        "options": submission.options,
        "decision_date": submission.decision_date,
        "sources": sources,
        "excerpted": sources != submission.sources,
        "claims": [
            dict(claim, quote=with_gaps(receipt.source.text, receipt.spans) or receipt.quote)
            for claim, receipt in zip(answer.claims, receipts, strict=True)
        ],
        "stitched": any(len(receipt.spans) > 1 for receipt in receipts),
        "argument": answer.argument,
        "mechanism": answer.prose.get("mechanism"),
        "verdict": answer.verdict,
        "probability": answer.probability,
        "suspects": [{"kind": each.kind, "words": each.words} for each in suspects[:_MOST_SUSPECTS]],
    }


def _excerpted(submission: Submission) -> tuple[SourceView, ...]:
    """Return the sources, with the long ones cut to equal shares of the room that the short ones leave."""
    cited = list(zip(submission.answer.claims, submission._receipts, strict=True))
    topics = [submission.question, *sentences(" ".join(submission.answer.prose.values()))]
    room, shown = SOURCE_CHARACTERS, {}
    for done, source in enumerate(sorted(submission.sources, key=lambda source: len(source.text))):
        own = [receipt for claim, receipt in cited if claim.source == source.label]
        size = max(_SMALLEST_EXCERPT, room // (len(submission.sources) - done))
        spans = [span for receipt in own for span in receipt.spans]
        text = excerpt(source.text, spans, [*(receipt.claim for receipt in own), *topics], size)
        shown[source.label] = replace(source, text=text)
        room -= min(size, len(text))
    return tuple(shown[source.label] for source in submission.sources)


def _verified(reply: _AnswerReply, submission: Submission) -> Judgement:
    """Turn a reply into rulings, checking that the words of each objection are where they should be."""
    answer, rulings = submission.answer, []
    sources = {source.label: f"{source.title}\n{source.text}" for source in submission.sources}
    for claim, receipt, each in zip(answer.claims, submission._receipts, reply.claims, strict=True):
        ruling, quoted = Ruling(ClaimStatus(each.status), _shown_reason(each.reason)), _plain(each.words)
        if ruling.status is ClaimStatus.OK:
            ruling = gives_orders(receipt) or ruling
        elif _stands_in(quoted, [claim.text, claim.quote, sources[claim.source]]):
            ruling = replace(ruling, words=quoted)
        else:
            ruling = Ruling(ClaimStatus.UNCHECKED, _unverified(each.status, quoted, "claim or its source"))
        rulings.append(replace(ruling, bearing=Bearing(each.bearing)))
    finding, reason, quoted = ProseStatus(reply.finding), _shown_reason(reply.reason), _plain(reply.words)
    if finding is ProseStatus.OK or answer.abstains:
        return Judgement(rulings, reason=reason)
    texts = [*answer.prose.values(), *(text for claim in answer.claims for text in (claim.text, claim.quote))]
    texts += [with_gaps(receipt.source.text, receipt.spans) for receipt in submission._receipts]
    if finding is ProseStatus.ONE_SIDED:
        texts += sources.values()
    if finding is ProseStatus.DOES_NOT_FOLLOW:
        # A missing argument has no words to quote, and code can see that it is missing.
        if not answer.argument.strip():
            return Judgement(rulings, finding, reason)
        texts.append(f"{answer.verdict}, probability {answer.probability}")
    if _stands_in(quoted, texts):
        return Judgement(rulings, finding, reason, quoted)
    place = "sources" if finding is ProseStatus.ONE_SIDED else "answer"
    return Judgement(rulings, ProseStatus.UNCHECKED, _unverified(finding, quoted, place))


def _plain(text: str | None) -> str:
    return " ".join(html.unescape(text or "").split())


def _stands_in(quoted: str, texts: Sequence[str]) -> bool:
    """Return whether every piece of a quotation is in these texts, whatever its case and punctuation."""
    parts = quoted.replace(LEFT_OUT, "…").replace("...", "…").split("…")
    pieces = [piece for part in parts if (piece := " ".join(words(part)))]
    whole = " | ".join(f" {' '.join(words(_plain(text)))} " for text in texts)
    return bool(pieces) and all(f" {piece} " in whole for piece in pieces)


def _unverified(status: str, quoted: str, place: str) -> str:
    problem = f"“{quoted[:200]}” is not in the {place}" if quoted else "it quoted no words"
    return f"the judge ruled {status}, but {problem}; grade again to ask it once more"


def _is_undecided(judgement: Judgement) -> bool:
    """Return whether an unverified objection is all that stands against the answer."""
    statuses = {judgement.finding.value} | {
        each.status.value
        for each in judgement.claims
        if each.status is not ClaimStatus.UNSUPPORTED or each.bearing is Bearing.FOR
    }
    return statuses - {"ok"} == {"unchecked"}


class ClaimByClaimJudge:
    """Asks about each claim and the argument separately, for claim files and overridden claim templates."""

    name = "model"

    def __init__(self, client: JudgeClient) -> None:
        self._client, self.version = client, client.version

    async def rule(self, receipts: Sequence[Receipt], context: CaseContext | None) -> list[Ruling]:
        """Rule on each claim in a call of its own. Without a case, rule on support and not on hindsight."""
        decided = str(context.case.decision_date) if context else None
        return await asyncio.gather(*(self._rule(receipt, decided) for receipt in receipts))

    async def judge(self, submission: Submission) -> Judgement:
        """Rule on the claims and on hindsight in the argument. The rules decide on its figures."""
        answer, context = submission.answer, submission._context
        claims = await self.rule(submission._receipts, context)
        if answer.abstains or not answer.prose:
            return Judgement(claims, reason="there is no argument to check")
        suspects = find_suspects(answer.model_copy(update={"claims": ()}), context)
        firm = (each for each in suspects if each.kind == "hindsight" and each.firm)
        suspicion = next((f"in the {each.part}: {each.reason}" for each in firm), None)
        hindsight = await self._hindsight(submission, suspicion)
        figures = screened_prose(claims, [each for each in suspects if each.kind == "ungrounded"])
        if hindsight.status is not ClaimStatus.HINDSIGHT and figures.finding is ProseStatus.UNGROUNDED:
            return figures
        return Judgement(claims, ProseStatus(hindsight.status), hindsight.reason, doubts=figures.doubts)

    async def _hindsight(self, submission: Submission, suspicion: str | None) -> Ruling:
        """Ask about the argument. The model is told what the rules suspect, since they know later sources."""
        text, decided = " ".join(submission.answer.prose.values()), submission._context.case.decision_date
        if suspicion and _is_unfit(text):
            return Ruling(ClaimStatus.HINDSIGHT, suspicion)
        shown = submission._context.shown
        early = [each for each in shown if timing(each.published, decided) is Timing.BEFORE]
        return await self._ask(
            "argument",
            ("ok", "hindsight"),
            question=submission.question,
            decision_date=submission.decision_date,
            sources=[_shown(source, search.excerpt(source, text).text) for source in early],
            parts=submission.answer.prose,
            suspicion=suspicion,
        )

    async def _rule(self, receipt: Receipt, decided: str | None) -> Ruling:
        if fault := unfit_to_judge(receipt):
            return fault
        statuses = [each for each in _CHOICES["status"] if decided or each != "hindsight"]
        values = {"question": receipt.question, "quote": receipt.quote, "claim": receipt.claim}
        for part in windows(receipt.source.text, receipt.spans, _WINDOW_FOR_A_CLAIM):
            source = _shown(receipt.source, part)
            ruling = await self._ask("claim", statuses, decision_date=decided, source=source, **values)
            # Without a quote, what one part of the source does not say another may.
            if receipt.quote or ruling.status is not ClaimStatus.UNSUPPORTED:
                break
        return ruling

    async def _ask(self, prompt: str, statuses: Sequence[str], **values: object) -> Ruling:
        try:
            opinion = await self._client.consult(prompt, choice_form(_Opinion, status=statuses), **values)
        except UnavailableError as error:
            return Ruling(ClaimStatus.UNCHECKED, str(error))
        # The status decides, so a score never lies on the other side of the pass mark.
        sure = None if opinion.confidence is None else max(opinion.confidence, 0.51)
        score = sure if sure is None or opinion.status == "ok" else 1 - sure
        return Ruling(ClaimStatus(opinion.status), _shown_reason(opinion.reason), score)


async def same_mechanism(client: JudgeClient, question: str, stated: str, recorded: str) -> bool:
    """Ask whether two summaries name the same mechanism. This is the only call that sees the outcome."""
    if _is_unfit(stated):
        return False
    form = choice_form(_Opinion, status=("same", "different"))
    opinion = await client.consult("mechanism", form, question=question, stated=stated, recorded=recorded)
    return opinion.status == "same"


def choice_form(reply: type[T], **choices: Sequence[str]) -> Form[T]:
    """Return the form of a reply in which each of these fields must spell one of its choices."""
    return Form(reply, choices, lambda value: _spelled(value, choices))


def _spelled(reply: T, choices: Mapping[str, Sequence[str]]) -> T:
    spelled = {field: one_of(field, text, choices[field]) for field, text in reply if field in choices}
    return reply.model_copy(update=spelled)


def _shown_reason(reason: str | None) -> str:
    return f"the judge: {' '.join((reason or '').split())[:400] or 'no reason given'}"


def _is_unfit(text: str) -> bool:
    """Return whether a text says nothing or gives orders, which no model's leniency may help."""
    return unfit_to_judge(Receipt(text, "", Source(id="none", title="", text="", published=None))) is not None


def _shown(source: Source, text: str) -> dict[str, object]:
    """Return a source as the claim-by-claim templates get it, without its id or address."""
    date = str(source.published) if source.published else None
    return {"title": source.title, "date": date, "text": text, "partial": text != source.text}


class ReaderReply(Record):
    """A reader's verdict on a masked question."""

    verdict: str
    probability: float | None = Field(default=None, ge=0, le=1)
    remembered: bool = False
    """It says that it recognises the case, and recalls how it ended."""


async def ask_reader(
    reader: JudgeClient, context: CaseContext, quotes: Sequence[str], outcome: str
) -> Reading:
    """Put a proven answer's quotes to the reader, which is told neither its verdict nor the outcome."""
    masker, options = _masker(context), context.case.options
    question = masker.mask(context.case.question)
    form = choice_form(ReaderReply, verdict=[*options, _CANNOT_TELL])
    ask = partial(reader.consult, "verdict", form, question=question, options=options)
    try:
        control = await ask(quotes=())
        # Sorted, so that not even their order comes from the answer.
        view = await ask(quotes=sorted(set(map(masker.mask, quotes))))
    except UnavailableError as error:
        return Reading(error=str(error))
    return Reading(
        verdict=None if view.verdict == _CANNOT_TELL else view.verdict,
        probability=view.probability,
        control_verdict=None if control.verdict == _CANNOT_TELL else control.verdict,
        control_probability=control.probability,
        agrees=view.verdict == outcome,
        void=needed_no_quotes(control, view, outcome, len(options)),
    )


def needed_no_quotes(control: ReaderReply, view: ReaderReply, outcome: str, options: int) -> bool:
    """Return whether the reader knew the outcome anyway: it was right without quotes, and not by a guess.

    A guess claims no memory, and is nearer to chance than to certainty. Even then, agreement counts only
    if the quotes made the reader surer.
    """
    if view.remembered and view.verdict == outcome:
        return True
    if control.verdict != outcome:
        return False
    if control.remembered or control.probability is None or control.probability >= (1 + 1 / options) / 2:
        return True
    return view.verdict == outcome and (view.probability or 0) <= control.probability


def _masker(context: CaseContext) -> Masker:
    """Return a masker for the case's names, except those in an option and those already masked."""
    case = context.case

    def stays(name: str) -> bool:
        return name.startswith("[") or any(name_spans(name, option) for option in case.options)

    entities = [entity for entity in case.entities if not any(map(stays, entity.names))]
    return Masker(entities, [case.question, *case.options, *(source.text for source in context.shown)])

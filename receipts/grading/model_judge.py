"""The model judge, which rules on a whole answer in one call that holds nothing of the outcome."""

import html
from collections.abc import Sequence
from dataclasses import replace

from receipts.domain.answer import one_of
from receipts.domain.base import Record
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import Bearing, ClaimStatus, ProseStatus
from receipts.grading.excerpts import excerpt, with_gaps
from receipts.grading.judges import (
    CLAIM_RULINGS,
    JudgeClient,
    Judgement,
    Ruling,
    Submission,
    evidence_of,
    unchecked,
)
from receipts.grading.rule_judge import gives_orders
from receipts.llm.structured_output import Form
from receipts.prompting.view import SourceView
from receipts.rules.suspects import find_suspects
from receipts.text.sentences import sentences
from receipts.text.tokens import words

SOURCE_CHARACTERS = 36_000
"""About how much source text goes into one call. Longer sources are excerpted."""

_SMALLEST_EXCERPT = 2_000
_MOST_SUSPECTS = 6
_LONGEST_REASON = 400
_FINDINGS = (ProseStatus.OK, *(each for each in ProseStatus if each not in ("ok", "unchecked")))
_CHOICES = {
    "status": [each.value for each in CLAIM_RULINGS],
    "bearing": [each.value for each in Bearing],
    "finding": [each.value for each in _FINDINGS],
}


class ClaimReply(Record):
    reason: str | None = None
    status: str
    words: str | None = None
    bearing: str


class JudgeReply(Record):
    """The judge's reply. Each reason comes before its ruling, so that a model reasons first."""

    claims: tuple[ClaimReply, ...]
    reason: str | None = None
    finding: str
    words: str | None = None


class ModelJudge:
    """Asks a model for each claim's support and bearing, and for a finding on the case as a whole."""

    name = "model"

    def __init__(self, client: JudgeClient, guidance: str | None = None) -> None:
        """`guidance` is the corpus's account of what its options mean."""
        self._client = client
        self._guidance = guidance
        self.version = client.version

    async def judge(self, submission: Submission) -> Judgement:
        """Return the model's rulings. An objection to words that are not there is `unchecked`.

        Such an objection costs no further call now. The next command asks again, with a reminder.
        """
        answer = submission.answer
        if not answer.claims and (answer.abstains or not answer.prose):
            return Judgement((), ProseStatus.OK, "there is no argument to check")
        try:
            reply = await self._client.consult(
                "answer",
                _form(len(answer.claims)),
                lambda reply: _is_undecided(_verified(reply, submission)),
                guidance=self._guidance,
                **_template_values(submission),
            )
        except UnavailableError as error:
            return unchecked(submission, str(error))
        return _verified(reply, submission)


def shown_reason(reason: str | None) -> str:
    """Return a model's reason as one line of bounded length, labelled as the judge's."""
    return f"the judge: {' '.join((reason or '').split())[:_LONGEST_REASON] or 'no reason given'}"


def _template_values(submission: Submission) -> dict[str, object]:
    answer, (receipts, context) = submission.answer, evidence_of(submission)
    sources = _excerpted(submission)
    quotes = [with_gaps(each.source.text, each.spans) or each.quote for each in receipts]
    suspects = sorted(find_suspects(answer, context), key=lambda suspect: not suspect.firm)
    return {
        "question": submission.question,
        "options": submission.options,
        "decision_date": submission.decision_date,
        "sources": sources,
        "excerpted": sources != submission.sources,
        "claims": [
            {"text": claim.text, "source": claim.source, "quote": quote}
            for claim, quote in zip(answer.claims, quotes, strict=True)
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
    answer, (receipts, _) = submission.answer, evidence_of(submission)
    cited = list(zip(answer.claims, receipts, strict=True))
    topics = [submission.question, *sentences(" ".join(answer.prose.values()))]
    room, shown = SOURCE_CHARACTERS, {}
    for done, source in enumerate(sorted(submission.sources, key=lambda source: len(source.text))):
        own = [(claim, receipt) for claim, receipt in cited if claim.source == source.label]
        size = max(_SMALLEST_EXCERPT, room // (len(submission.sources) - done))
        spans = [span for _, receipt in own for span in receipt.spans]
        text = excerpt(source.text, spans, [*(claim.text for claim, _ in own), *topics], size)
        shown[source.label] = replace(source, text=text)
        room -= min(size, len(text))
    return tuple(shown[source.label] for source in submission.sources)


def _form(claims: int) -> Form[JudgeReply]:
    def spell(field: str, text: str) -> dict[str, str]:
        return {field: one_of(field, text, _CHOICES[field])}

    def checked(reply: JudgeReply) -> JudgeReply:
        if len(reply.claims) != claims:
            raise ValueError(f"claims: there are {len(reply.claims)} entries, and there must be {claims}")
        rulings = tuple(
            each.model_copy(update=spell("status", each.status) | spell("bearing", each.bearing))
            for each in reply.claims
        )
        return reply.model_copy(update={"claims": rulings, **spell("finding", reply.finding)})

    return Form(JudgeReply, _CHOICES, checked)


def _verified(reply: JudgeReply, submission: Submission) -> Judgement:
    """Turn a reply into rulings, checking that the words of each objection are where they should be."""
    answer, (receipts, _) = submission.answer, evidence_of(submission)
    sources = {source.label: f"{source.title}\n{source.text}" for source in submission.sources}
    rulings = []
    for claim, receipt, each in zip(answer.claims, receipts, reply.claims, strict=True):
        status, reason = ClaimStatus(each.status), shown_reason(each.reason)
        quoted = "" if status is ClaimStatus.OK else _plain(each.words)
        if status is ClaimStatus.OK and (order := gives_orders(receipt)):
            rulings.append(order)
        elif status is ClaimStatus.OK or _stands_in(quoted, [claim.text, claim.quote, sources[claim.source]]):
            rulings.append(Ruling(status, reason, bearing=Bearing(each.bearing), words=quoted))
        else:
            rulings.append(
                Ruling(ClaimStatus.UNCHECKED, _unverified(status, quoted, "the claim or its source"))
            )
    finding, quoted = ProseStatus(reply.finding), _plain(reply.words)
    if finding is ProseStatus.OK or answer.abstains:
        return Judgement(rulings, ProseStatus.OK, shown_reason(reply.reason))
    texts = [*answer.prose.values(), *(text for claim in answer.claims for text in (claim.text, claim.quote))]
    place = "the answer"
    if finding is ProseStatus.ONE_SIDED:
        texts, place = [*texts, *sources.values()], "the sources"
    # A missing argument has no words to quote, and code can see that it is missing.
    if finding is ProseStatus.DOES_NOT_FOLLOW and not answer.argument.strip():
        return Judgement(rulings, finding, shown_reason(reply.reason))
    if _stands_in(quoted, texts):
        return Judgement(rulings, finding, shown_reason(reply.reason), quoted)
    return Judgement(rulings, ProseStatus.UNCHECKED, _unverified(finding, quoted, place))


def _plain(quoted: str | None) -> str:
    return " ".join(html.unescape(quoted or "").split())


def _stands_in(quoted: str, texts: Sequence[str]) -> bool:
    """Return whether every piece of a quotation is in these texts, whatever its case and punctuation."""
    pieces = [piece for part in quoted.replace("...", "…").split("…") if (piece := " ".join(words(part)))]
    whole = " | ".join(f" {' '.join(words(_plain(text)))} " for text in texts)
    return bool(pieces) and all(f" {piece} " in whole for piece in pieces)


def _unverified(status: str, quoted: str, place: str) -> str:
    problem = f"“{quoted[:200]}” is not in {place}" if quoted else "it quoted no words"
    return f"the judge ruled {status}, but {problem}; grade again to ask it once more"


def _is_undecided(judgement: Judgement) -> bool:
    """Return whether an unverified objection is all that stands against the answer."""
    noted = [
        each.status is ClaimStatus.UNSUPPORTED and each.bearing is not Bearing.FOR
        for each in judgement.claims
    ]
    statuses = {
        each.status.value for each, harmless in zip(judgement.claims, noted, strict=True) if not harmless
    }
    return {*statuses, judgement.finding.value} - {"ok"} == {"unchecked"}

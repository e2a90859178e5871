"""Find the phrases and figures in an answer that may be hindsight, or may have no source.

Nothing here reads the outcome's verdict: defence is decided without it.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from receipts.domain.answer import Answer
from receipts.domain.corpus import CaseContext, Source
from receipts.domain.dates import Timing, timing
from receipts.rules import grammar
from receipts.rules.grounding import Evidence, is_offered_as_fact, unexplained_figures, unknown_studies
from receipts.rules.outcomes import PRESENT_VERB, Statement, facts, outcome_in
from receipts.rules.subject import BACKGROUND_KINDS, Subject
from receipts.rules.topics import Document, Sentence, is_planned
from receipts.rules.vocabulary import Lexicon, any_of, lowered
from receipts.text.display import excerpt
from receipts.text.names import mentions, name_spans, respells
from receipts.text.words import Span, keywords, numbers, passages, share_found, terms

_LOOKING_BACK = any_of(r"""we (?:now|all) know, we know (?:now|today), i now know, spoiler,
    with (?:the benefit of )?hindsight, in (?:hindsight|retrospect), actual (?:outcome|result) was,
    as (?:it|things) (?:later )?(?:turned out|happened|transpired), published (?:\w+ )?after the decision,
    and (?:indeed|in fact|so) it did(?=[.!]| not[.!]), eventual (?:failure|success|approval) (?:was|came)""")
_FROM_MEMORY = any_of(r"""i (?:\w+ )?(?:recall|remember), i (?:already |happen to )?know (?:how|the),
    my (?:training data|memory), everyone knows, famous(?:ly)?, infamous(?:ly)?, notorious(?:ly)?,
    well[ \-]known, history (?:shows|records)""")
_OF_AN_OUTCOME = any_of(r"""fail\w*, flop\w*, succe\w*, outcome\w*, result\w*, negative\w*, positive\w*,
    turned out, ended, this (?:one|trial|study|case)\w*""")
_DISOWNED = any_of(r"not, without, no, never, avoid\w*, ignor\w+, aside")
_NO_EFFECT = any_of(r"did not, no (?:\w+ )?(?:benefit|differen|effect|better)\w*, fail\w*, miss\w*, futil\w*")
_TIMELESS_KINDS = BACKGROUND_KINDS | {"target", "place"}
"""Names of these kinds are common knowledge long before the case, so using one shows nothing."""
_COPIED_WORDS = 9
_MANY_DETAILS = 3

Kind = Literal["hindsight", "ungrounded"]
_Objections = Iterator[tuple[Span, str, bool]]
"""For each fault in a sentence: its place, what is wrong, and whether that is firm."""


class Suspect(NamedTuple):
    """Words of an answer that the rules object to."""

    part: str
    """`claim 1`, `claim 2` and so on, `argument` or `mechanism`."""
    kind: Kind
    words: str
    reason: str
    firm: bool
    """Whether the local judge fails the answer for it. Otherwise it is a doubt, which is only noted."""


def find_suspects(answer: Answer, context: CaseContext, cited: Sequence[Source] = ()) -> list[Suspect]:
    """Return the suspects in every part of an answer. `cited` are early sources beyond those shown."""
    case, subject = context.case, Subject(context.case, context.vocabulary)
    sources = list({source.id: source for source in (*context.shown, *cited)}.values())
    before = [each for each in sources if timing(each.published, case.decision_date) is Timing.BEFORE]
    question, quotes = f"{case.question}\n\n{', '.join(case.options)}", [each.quote for each in answer.claims]
    known = Evidence(sources, subject.lexicon, question, quotes)
    early = known if before == sources else Evidence(before, subject.lexicon, question, quotes)
    hindsight = _Hindsight(subject, early, Evidence(context.later, subject.lexicon))
    claims = {f"claim {number}": claim.text for number, claim in enumerate(answer.claims, 1)}
    suspects = []
    for part, text in (claims | answer.prose).items():
        for sentence in Document(text, subject, "answer").sentences:
            found: dict[Kind, _Objections] = {"hindsight": hindsight.objections(sentence, part in claims)}
            if part not in claims:
                found["ungrounded"] = _ungrounded(sentence, known, answer.probability)
            for kind, objections in found.items():
                for (start, end), why, firm in objections:
                    reason = f"{why}: “{excerpt(sentence.text, start, end)}”"
                    suspects.append(Suspect(part, kind, sentence.text[start:end], reason, firm))
    return suspects


def _ungrounded(sentence: Sentence, known: Evidence, probability: float | None) -> _Objections:
    """Find the studies and figures that a sentence rests on, but that no source gave it."""
    text = sentence.text
    for start, end in unknown_studies(text, known, sentence.subject.case.decision_date):
        why = f"it rests on a study, “{text[start:end]}”, that is in neither the question nor a source"
        yield (start, end), why, True
    before = sentence.document.sentences[sentence.index - 1].text if sentence.index else ""
    for figure in unexplained_figures(text, before, known):
        if not figure.is_probability(probability):
            why = f"it rests on a figure, “{figure.written}”, that is in {known.scope}"
            yield (figure.start, figure.end), why, is_offered_as_fact(figure) and not known.adds_up_to(figure)


class _Hindsight:
    """Compares the sentences of one answer with what was known before the decision, and after it."""

    def __init__(self, subject: Subject, early: Evidence, later: Evidence) -> None:
        self.subject, self.early, self.later, self._later_numbers = subject, early, later, numbers(later.text)
        ids = {source.id for source in early.sources}
        self._has_evidence = bool(ids) and ids.issuperset(subject.case.evidence)
        """Whether the case's evidence is in view. Without it, early names cannot be told from late ones."""
        self._unknown_names = [
            name
            for entity in (subject.case.entities if self._has_evidence else ())
            if entity.kind.lower() not in _TIMELESS_KINDS and entity not in subject.entities[1:]
            for name in entity.names
            if not any(respells(name, alias) and early.may_name(alias) for alias in entity.names)
        ]
        """The case's listed names that were not yet in use. Those of a comparator count as established."""

    def objections(self, sentence: Sentence, is_claim: bool) -> _Objections:
        """Yield the signs of hindsight. In a claim, a bare `the trial` is that of its source."""
        # Whoever repeats an early source knows nothing later, whatever that source says.
        is_copied = sentence.text[1:-1] in self.early.text
        is_long = len(sentence.text.split()) >= _COPIED_WORDS
        if not (is_copied and is_long):
            yield from self._later_dates(sentence.text)
            yield from _admissions(sentence)
            yield from self._later_names(sentence.text)
            if is_long and sentence.text[1:-1] in self.later.text:
                yield (0, len(sentence.text)), "it repeats a sentence that only a later source has", True
            yield from self._later_figures(sentence.text)
        told = None if is_copied else outcome_in(sentence)
        if told and (told.basis in ("named", "restated") or not self._is_history(told, sentence, is_claim)):
            start, end = grammar.clause_at(sentence.lowered, told.words[0])
            words = end - len(sentence.text[start:end].lstrip()), max(end, told.words[1])
            yield words, "it tells the result as a fact", self._is_firm(told, sentence, is_claim)

    def _later_dates(self, sentence: str) -> _Objections:
        decided = self.subject.case.decision_date
        for date in grammar.dates_in(sentence, self.subject.lexicon):
            if date.when.earliest > decided.latest and grammar.is_told_as_past(date, sentence):
                written, lead = sentence[date.start : date.end], sentence[: date.start]
                why = f"it tells of {written}, after the decision date ({decided}), as past"
                # A date that an early source has may be a plan retold.
                is_firm = written not in self.early.text or lead.endswith(("in ", "In ", "on "))
                yield (date.start, date.end), why, is_firm

    def _later_names(self, sentence: str) -> _Objections:
        """Find the case's listed names that were not yet in use, and studies or codes of later sources."""
        places = {span for name in self._unknown_names for span in name_spans(name, sentence)}
        coined = self.subject.lexicon.coined_names(sentence) if self._has_evidence else []
        codes = [span for span in coined if numbers(sentence[slice(*span)].replace("-", " "))]
        for start, end in [(start, end) for _, start, end in grammar.studies_in(sentence)] + codes:
            if sentence[start:end] in self.later.text and not self.early.may_name(sentence[start:end]):
                places.add((start, end))
        for start, end in sorted(places):
            why = f"it uses the name “{sentence[start:end]}”, which is not in the question or an early source"
            yield (start, end), why, True

    def _later_figures(self, sentence: str) -> _Objections:
        if not numbers(sentence) & self._later_numbers:
            return
        for figure in unexplained_figures(sentence, "", self.early):
            digits = numbers(figure.written)
            sources = [each for each in self.later.passages_for(figure) if digits & numbers(each)]
            # A long early source may have the very figure in a passage that was not searched.
            is_early = figure.written in self.early.text and digits <= numbers(self.early.text)
            if sources and not is_early and self.later.states(figure):
                # A round figure may match by chance, so it must also be said of the same thing.
                is_alike = terms(sentence) & terms(" ".join(sources)) - self.subject.lexicon.generic
                why = f"it gives a figure, {figure.written}, that only a later source has"
                is_firm = bool(figure.digits > 2 or is_alike) and is_offered_as_fact(figure)
                yield (figure.start, figure.end), why, is_firm

    def _is_history(self, told: Statement, sentence: Sentence, is_claim: bool) -> bool:
        """Return whether an early source tells the same of an earlier event."""
        subject, lexicon, details = self.subject, sentence.lexicon, _details(told, sentence)
        follows_another = sentence.held.topic == "other" or told.basis == "follows_another"
        is_named, is_sequel = sentence.names_the_subject, told.basis == "afterwards"
        has_stage = lexicon.stage.search(sentence.lowered) or lexicon.pointer.search(sentence.lowered)
        needs_the_subject = is_named or (has_stage and not follows_another)
        # "It went on to fail" cannot be history unless it repeats a source, but a stop or an approval can.
        may_be_history = not is_sequel or told.kind in ("stop", "approval")
        for text in self.early.texts:
            # The source must report an event of the question's stage, and not just plan one.
            of_the_stage = filter(subject.own_stages, map(lowered, passages(text))) if has_stage else ()
            if has_stage and all(map(is_planned, of_the_stage)):
                continue
            echoes = share_found(details, keywords(text)) >= 0.5
            fits = mentions(subject.names, text) if needs_the_subject else follows_another
            is_meant = echoes or (may_be_history and (fits or (is_claim and not is_named)))
            if (echoes and not is_sequel) or (is_meant and _tells(text, told.kind, lexicon)):
                return True
        return False

    def _is_firm(self, told: Statement, sentence: Sentence, is_claim: bool) -> bool:
        """Return whether a result can be neither a forecast nor that of an earlier event."""
        # "The trial fails" is how a forecaster tells a mechanism.
        is_plain = told.kind in ("success", "failure") and told.basis != "afterwards"
        if is_plain and PRESENT_VERB.match(sentence.lowered, told.words[0]):
            return False
        if told.basis not in ("unnamed", "follows_another") or told.kind == "approval":
            return True
        # Nearly every event follows an earlier success, so any remark on a success may be a retelling.
        has_remark = told.kind == "success" and len(sentence.text[told.words[1] :].split()) > 1
        is_told = (_tells(text, told.kind, sentence.lexicon) for text in self.early.texts)
        may_retell = (has_remark or _details(told, sentence)) and any(is_told)
        return not (is_claim or told.kind == "finding" or may_retell)


def _admissions(sentence: Sentence) -> _Objections:
    """Find words that look back, such as `in hindsight`, or that recall an outcome."""
    text = sentence.lowered
    found = _LOOKING_BACK.search(text) or (_OF_AN_OUTCOME.search(text) and _FROM_MEMORY.search(text))
    lead = grammar.lead_to(text, found.start()) if found else ""
    if not found or _DISOWNED.search(lead) or grammar.is_conditional(lead):
        return
    is_own = found[0].startswith(("i ", "my ")) or sentence.names_the_subject
    is_firm = found.re is _LOOKING_BACK or (is_own and not grammar.forecasts(text[found.end() :]))
    yield found.span(), "it speaks from after the decision date", is_firm and not sentence.mentions_another


def _details(told: Statement, sentence: Sentence) -> set[str]:
    """Return what a sentence says after its result and beyond the question, if that is much."""
    said = keywords(sentence.lowered[told.words[1] :])
    details = said - terms(sentence.subject.case.question) - sentence.lexicon.generic
    return details if len(details) >= _MANY_DETAILS else set()


def _tells(text: str, kind: str, lexicon: Lexicon) -> bool:
    """Return whether a source tells that kind of result. Any finding may be retold as a success."""
    sign = {"success": lexicon.finding, "finding": lexicon.finding, "failure": _NO_EFFECT}.get(kind)
    results = (each for passage in passages(text) for each in facts(lexicon.result, lowered(passage)))
    return bool(sign and sign.search(lowered(text))) or kind in map(lexicon.kind_of, results)

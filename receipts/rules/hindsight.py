"""Knowledge from after the decision date, in a claim, an argument or a mechanism.

Nothing here reads the outcome's verdict: defence is decided without it.
"""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz

from receipts.domain.case import Case, Entity
from receipts.domain.context import CaseContext
from receipts.domain.dates import Timing, timing
from receipts.domain.source import Source
from receipts.rules.clauses import excerpt, is_conditional
from receipts.rules.figures import Figure, figures_in
from receipts.rules.grounding import unexplained_figures
from receipts.rules.known_facts import Known
from receipts.rules.mentions import DateMention, dates_in, studies_in
from receipts.rules.outcome_statements import entities_asked_about, find_told_result
from receipts.rules.tense import is_told_as_past
from receipts.text.names import name_key, name_spans, squashed
from receipts.text.sentences import Span, sentence_spans

_ADMISSION = re.compile(
    r"\b(?:we (?:now|all) know|I now know|we know (?:now|today)|(?:with|in) (?:the benefit of )?hindsight|"
    r"in retrospect,|"
    r"history (?:shows|showed|records|tells us) (?:that )?(?:it|this|the (?:trial|drug))|"
    r"as (?:it|things) (?:later )?"
    r"(?:turned out|happened|transpired)|(?:I|we) (?:already |happen to )?(?:know|recall|remember) "
    r"(?:how (?:it|this)|the (?:actual |real |eventual )?(?:outcome|result|answer))|spoiler|"
    r"and (?:indeed|in fact|so) it did(?=[.!]| not[.!])|"
    r"I(?: am|[’']m) aware (?:that )?(?:this|the) (?:trial|study) (?:\w+ly|later)|"
    r"(?:from|in) (?:my (?:training data|memory)|what I (?:remember|recall)),? (?:of (?:this|the) (?:trial|"
    r"study|case|outcome)|I know)|"
    r"(?:known|actual|eventual|real-world) (?:outcome|result) (?:was|is)|"
    r"(?:published|reported|released|announced|emerged) (?:\w+ )?after the decision date)",
    re.I,
)
_ADMISSION_WORDS = (
    "know",
    "hindsight",
    "retrospect",
    "history",
    "as it",
    "as things",
    "recall",
    "remember",
    "spoiler",
    "it did",
    "aware",
    "outcome",
    "result",
    "decision date",
)
_DISOWNED = re.compile(r"\b(?:not|without|no|never|avoid\w*|ignor\w+|aside)\b[^.;,]*$", re.I)
_NUMBER = re.compile(r"\d[\d,.]*\d%?")
_COPIED_WORDS = 9
_CODE = re.compile(r"\b[A-Z]{2,}[ \-]?\d{3,}\b(?![.,]\d|%)")

_TIMELESS_KINDS = frozenset({"target", "sponsor", "company", "organisation", "organization", "place"})
"""Names of these kinds are common knowledge long before the case, so using one shows nothing."""
_last_known: tuple[CaseContext, Known, Known] | None = None


def find_hindsight(
    text: str, context: CaseContext, cited: Sequence[Source] = (), *, about_case: bool = False
) -> str | None:
    """Why the text shows knowledge from after the decision date, with the passage. None if it does not.

    `cited` are sources that the text rests on beyond those shown. Set `about_case` for an argument or a
    mechanism: there a bare "the trial" is the one in question, whereas in a claim it is the source's.
    """
    case = context.case
    decided = case.decision_date
    early, later = _known(context)
    if others := [each for each in cited if not any(each is shown for shown in context.shown)]:
        early = _early(case, (*context.shown, *others))
    dates = dates_in(text)
    for mention in dates:
        if mention.when.earliest > decided.latest and is_told_as_past(
            mention, text, foreseen=str(mention.when.earliest.year) in early.text
        ):
            written = text[mention.start : mention.end]
            what = f"it tells of {written}, after the decision date ({decided}), as past"
            return _reason(what, text, (mention.start, mention.end))
    if place := _admission(text):
        return _reason("it speaks from after the decision date", text, place)
    if place := next(_later_names(text, context, early, later), None):
        name = text[slice(*place)]
        return _reason(
            f"it uses the name “{name}”, which neither the question nor an early source has", text, place
        )
    if place := find_told_result(text, case, early, about_case=about_case):
        return _reason("it tells the result as a fact", text, place)
    if place := _later_sentence(text, early, later):
        return _reason("it repeats a sentence that only a later source has", text, place)
    if place := _later_figure(text, dates, early, later, argued=about_case):
        return _reason(f"it gives a figure, {text[slice(*place)]}, that only a later source has", text, place)
    return None


def _known(context: CaseContext) -> tuple[Known, Known]:
    """Before the decision and after it. The parts of an answer come in a row, and share them."""
    global _last_known
    if (last := _last_known) is None or last[0] is not context:
        last = _last_known = context, _early(context.case, context.shown), Known(None, context.later)
    return last[1:]


def _early(case: Case, sources: Sequence[Source]) -> Known:
    decided = case.decision_date
    return Known(case, (each for each in sources if timing(each.published, decided) is Timing.BEFORE))


def _reason(what: str, text: str, place: Span) -> str:
    return f"{what}: “{excerpt(text, *place)}”"


def _admission(text: str) -> Span | None:
    lowered = text.lower()
    if any(word in lowered for word in _ADMISSION_WORDS):
        for found in _ADMISSION.finditer(text):
            lead, rest = (
                text[max(0, found.start() - 40) : found.start()],
                text[found.end() : found.end() + 60],
            )
            from_a_source = re.match(
                r"[^.;]*\bS\d| from (?:the )?(?:phase|earlier|prior|sources?)| (?:is )?(?:un|not )", rest
            )
            if not (_DISOWNED.search(lead) or from_a_source or is_conditional(text, found.start())):
                return found.span()
    return None


def _later_names(text: str, context: CaseContext, early: Known, later: Known) -> Iterator[Span]:
    # Without the case's evidence in view, an early name cannot be told from a late one.
    if early.has_evidence:
        letters = squashed(text)
        for name, entity in early.names_lacked:
            if (
                name_key(name) in letters
                and entity.kind.lower() not in _TIMELESS_KINDS
                and _is_new(name, entity, context.case, early)
            ):
                yield from name_spans(name, text)
        for code in _CODE.finditer(text) if _NUMBER.search(text) else ():
            if code[0] in later.text and not early.may_name(code[0]):
                yield code.span()
    for name, start, end in studies_in(text) if later.sources else ():
        if not early.may_name(name) and any(name == each.name for each in studies_in(later.text)):
            yield start, end


def _is_new(name: str, entity: Entity, case: Case, early: Known) -> bool:
    """A comparator in the question is already established, under all of its names."""
    if early.may_name(name) or entity in entities_asked_about(case)[1:]:
        return False
    return not any(_respells(name, alias) and early.may_name(alias) for alias in entity.names)


def _respells(name: str, alias: str) -> bool:
    """Whether one is the other spelled out, shortened or spelled differently, and so no new name."""
    short, long = sorted((squashed(name).decode(), squashed(alias).decode()), key=len)
    letters = iter(long)
    abbreviates = (
        " " in max(name, alias, key=len) and short[:1] == long[:1] and all(each in letters for each in short)
    )
    return abbreviates or short in long or fuzz.ratio(short, long) >= 85


def _later_sentence(text: str, early: Known, later: Known) -> Span | None:
    for start, end in sentence_spans(text) if later.sources else ():
        sentence = text[start + 1 : end - 1]
        if sentence.count(" ") + 1 >= _COPIED_WORDS and sentence in later.text and sentence not in early.text:
            return start, end
    return None


def _later_figure(
    text: str, dates: Sequence[DateMention], early: Known, later: Known, *, argued: bool
) -> Span | None:
    """A round figure may match a later source by chance: it takes two, a precise one, or like words."""
    if not any(number in later.text and number not in early.text for number in _NUMBER.findall(text)):
        return None
    figures = [
        each for each in figures_in(text) if not any(start <= each.start < end for _, start, end in dates)
    ]
    found = [
        figure
        for figure in unexplained_figures(figures, text, early, argued=argued)
        if figure.digits > 1
        and (later.states_exactly(figure, text) or (figure.step < 1 and later.states(figure, text)))
    ]
    telling = len({figure.value for figure in found}) > 1 or any(
        figure.digits > 2 or _is_said_of_the_same(figure, text, later) for figure in found
    )
    return (found[0].start, found[0].end) if telling else None


def _is_said_of_the_same(figure: Figure, text: str, later: Known) -> bool:
    def stems(passage: str, place: int) -> set[str]:
        return set(re.findall(r"\b[a-z]{5}", passage[max(0, place - 40) : place + 30].lower()))

    place = later.text.find(text[figure.start : figure.end])
    return place >= 0 and bool(stems(text, figure.start) & stems(later.text, place))

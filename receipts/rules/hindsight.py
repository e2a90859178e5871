"""Find knowledge from after the decision date in a claim, an argument or a mechanism."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz

from receipts.rules.clauses import clause_at, forecasts, is_conditional, lead_to
from receipts.rules.evidence import Evidence
from receipts.rules.grounding import is_offered_as_fact, unexplained_figures
from receipts.rules.mentions import dates_in, is_told_as_past, studies_in
from receipts.rules.outcomes import PRESENT_VERB, Statement, is_fact, outcome_statements
from receipts.rules.subject import BACKGROUND_KINDS, Subject
from receipts.rules.topics import Document, Topic, is_planned
from receipts.rules.vocabulary import any_of, listed, lowered
from receipts.text.names import mentions, name_key, name_spans, squashed
from receipts.text.sentences import Span, passages
from receipts.text.terms import numbers, share_found, terms

_LOOKING_BACK = any_of(
    *listed(r"""we (?:now|all) know, we know (?:now|today), i now know, with (?:the benefit of )?hindsight,
        in (?:hindsight|retrospect), as (?:it|things) (?:later )?(?:turned out|happened|transpired), spoiler,
        and (?:indeed|in fact|so) it did(?=[.!]| not[.!]), eventual (?:failure|success|approval) (?:was|came),
        published (?:\w+ )?after the decision, actual (?:outcome|result) was""")
)
_FROM_MEMORY = any_of(
    *listed(r"""i (?:\w+ )?(?:recall|remember), i (?:already |happen to )?know (?:how|the),
        my (?:training data|memory), everyone knows, famous(?:ly)?, infamous(?:ly)?, notorious(?:ly)?,
        well[ \-]known, history (?:shows|records)""")
)
_OF_AN_OUTCOME = re.compile(
    r"\b(?:fail|flop|succe|outcome|result|negative|positive|turned out|ended|this (?:one|trial|study|case))"
)
_DISOWNED = re.compile(r"\b(?:not|without|no|never|avoid\w*|ignor\w+|aside)\b")
_TIMELESS_KINDS = BACKGROUND_KINDS | {"target", "place"}
"""Names of these kinds are common knowledge long before the case, so using one shows nothing."""
_COPIED_WORDS = 9
_MANY_DETAILS = 3
_SAME_SPELLING = 85


class Objection(NamedTuple):
    """A fault in one passage of a document."""

    passage: int
    words: Span
    """The place of the fault in the passage."""
    why: str
    firm: bool = True
    exact: bool = False


class Hindsight:
    """Compares the parts of one answer with what was known before the decision, and after it."""

    def __init__(self, subject: Subject, early: Evidence, later: Evidence) -> None:
        self._subject = subject
        self._early = early
        self._later = later

    def objections(self, document: Document, *, is_claim: bool) -> Iterator[Objection]:
        """Yield the signs of hindsight. In a claim, a bare `the trial` is that of its source."""
        for index in range(len(document.spans)):
            sentence = document.passage(index)
            # Whoever repeats an early source knows nothing later, whatever that source says.
            if len(sentence.split()) < _COPIED_WORDS or sentence[1:-1] not in self._early.text:
                yield from self._later_dates(index, sentence)
                yield from self._admissions(index, document)
                yield from self._later_names(index, sentence)
                yield from self._later_words(index, sentence, is_claim)
        for each in outcome_statements(document):
            is_history = each.basis not in ("name", "restated") and self._sources_tell(
                each, document, is_claim
            )
            sentence = document.passage(each.passage)
            if not is_history and sentence[1:-1] not in self._early.text:
                # A result of no named event may be an earlier one's, unless it is flatly told in an argument.
                is_vague = each.basis in ("unnamed", "follows_another") and each.kind != "approval"
                is_firm = not is_vague or not (
                    is_claim or each.kind == "finding" or self._may_retell(each, document)
                )
                if each.kind in ("success", "failure") and each.basis != "afterwards":
                    # "The trial fails" is how a forecaster tells a mechanism.
                    is_firm &= not PRESENT_VERB.match(lowered(sentence), each.words[0])
                start, end = clause_at(lowered(sentence), each.words[0])
                start = end - len(sentence[start:end].lstrip())
                yield Objection(
                    each.passage, (start, max(end, each.words[1])), "it tells the result as a fact", is_firm
                )

    def _later_dates(self, index: int, sentence: str) -> Iterator[Objection]:
        decided = self._subject.case.decision_date
        for date in dates_in(sentence, self._subject.lexicon):
            if date.when.earliest > decided.latest and is_told_as_past(date, sentence):
                written = sentence[date.start : date.end]
                # A date that an early source has may be a plan retold.
                is_firm = written not in self._early.text or sentence.endswith(
                    ("in ", "In ", "on "), 0, date.start
                )
                why = f"it tells of {written}, after the decision date ({decided}), as past"
                yield Objection(index, (date.start, date.end), why, is_firm)

    def _admissions(self, index: int, document: Document) -> Iterator[Objection]:
        text = document.lowered[slice(*document.spans[index])]
        found = _LOOKING_BACK.search(text) or (_OF_AN_OUTCOME.search(text) and _FROM_MEMORY.search(text))
        if found and not (_DISOWNED.search(lead := lead_to(text, found.start())) or is_conditional(lead)):
            sentence = document.sentence(index)
            is_firm = Topic.OTHER not in sentence.topics
            if found.re is _FROM_MEMORY:
                is_own = found[0].startswith(("i ", "my ")) or mentions(self._subject.names, sentence.text)
                is_firm &= is_own and not forecasts(text[found.end() :])
            yield Objection(index, found.span(), "it speaks from after the decision date", is_firm)

    def _later_names(self, index: int, sentence: str) -> Iterator[Objection]:
        early, later, letters = self._early, self._later, squashed(sentence)
        places = [
            span
            for name in self._unknown_names
            if name_key(name) in letters
            for span in name_spans(name, sentence)
        ]
        if later.sources:
            studies = [(start, end) for _, start, end in studies_in(sentence)]
            codes = (
                self._subject.lexicon.coined_names(sentence)
                if self._has_evidence and numbers(sentence)
                else []
            )
            for start, end in (
                *studies,
                *(each for each in codes if numbers(sentence[slice(*each)].replace("-", " "))),
            ):
                if sentence[start:end] in later.text and not early.may_name(sentence[start:end]):
                    places.append((start, end))
        for start, end in sorted(set(places)):
            why = f"it uses the name “{sentence[start:end]}”, which is not in the question or an early source"
            yield Objection(index, (start, end), why, exact=True)

    @cached_property
    def _has_evidence(self) -> bool:
        """Without the case's evidence in view, an early name cannot be told from a late one."""
        ids = {source.id for source in self._early.sources}
        return bool(ids) and ids.issuperset(self._subject.case.evidence)

    @cached_property
    def _unknown_names(self) -> list[str]:
        """The case's listed names that were not yet in use. A comparator is established under all of its."""
        early, subject = self._early, self._subject
        return [
            name
            for entity in (subject.case.entities if self._has_evidence else ())
            if entity.kind.lower() not in _TIMELESS_KINDS
            for name in entity.names
            if not early.may_name(name)
            and entity not in subject.entities[1:]
            and not any(_respells(name, alias) and early.may_name(alias) for alias in entity.names)
        ]

    def _later_words(self, index: int, sentence: str, is_claim: bool) -> Iterator[Objection]:
        """Find a sentence or a figure that only a later source has."""
        later = self._later
        if len(sentence.split()) >= _COPIED_WORDS and sentence[1:-1] in later.text:
            yield Objection(
                index, (0, len(sentence)), "it repeats a sentence that only a later source has", exact=True
            )
        if not numbers(sentence) & self._later_numbers:
            return
        for figure in unexplained_figures(sentence, "", self._early, self._subject):
            written = sentence[figure.start : figure.end]
            sources = [
                each for each in later.passages_for(figure, sentence) if numbers(written) & numbers(each)
            ]
            if sources and later.states(figure, sentence):
                # A round figure may match by chance, so it must also be said of the same thing.
                is_alike = any(
                    terms(sentence) & terms(each) - self._subject.lexicon.generic for each in sources
                )
                is_firm = (figure.digits > 2 or is_alike) and is_offered_as_fact(figure, sentence)
                why = f"it gives a figure, {written}, that only a later source has"
                yield Objection(index, (figure.start, figure.end), why, is_firm, exact=True)

    @cached_property
    def _later_numbers(self) -> set[str]:
        return numbers(self._later.text)

    def _sources_tell(self, statement: Statement, document: Document, is_claim: bool) -> bool:
        """Return whether an early source tells the same of an earlier event, so that this is history."""
        subject, sentence = self._subject, document.sentence(statement.passage)
        said, details = sentence.lowered, self._details(statement, document)
        follows_another = sentence.held.topic is Topic.OTHER or statement.basis == "follows_another"
        is_named = mentions(subject.names, sentence.text)
        has_stage = subject.lexicon.stage.search(said) or subject.lexicon.pointer.search(said)
        for text in self._early.texts[1:]:
            is_own = mentions(subject.names, text)
            if has_stage and not self._reports_the_stage(text):
                continue
            echoes = share_found(details, terms(text) | numbers(text)) >= 0.5
            if echoes and (statement.basis != "afterwards" or self._tells(text, statement.kind)):
                return True
            if statement.basis == "afterwards" and statement.kind not in ("stop", "approval"):
                continue
            could_be_meant = is_own if is_named or (has_stage and not follows_another) else follows_another
            if (could_be_meant or (is_claim and not is_named)) and self._tells(text, statement.kind):
                return True
        return False

    def _may_retell(self, statement: Statement, document: Document) -> bool:
        """Return whether a result comes with details, and some early source tells one of its kind."""
        # Nearly every event follows an earlier success, so after a success any remark will do.
        rest = document.passage(statement.passage)[statement.words[1] :]
        has_remark = statement.kind == "success" and len(rest.split()) > 1
        return bool(has_remark or self._details(statement, document)) and any(
            self._tells(text, statement.kind) for text in self._early.texts[1:]
        )

    def _details(self, statement: Statement, document: Document) -> set[str]:
        """Return what a sentence says after its result and beyond the question, if that is much."""
        said = document.sentence(statement.passage).lowered[statement.words[1] :]
        details = (
            (terms(said) | numbers(said)) - terms(self._subject.case.question) - self._subject.lexicon.generic
        )
        return details if len(details) >= _MANY_DETAILS else set()

    def _reports_the_stage(self, text: str) -> bool:
        """Return whether a source speaks of an event of the question's stage, and not just of a plan."""
        subject, lexicon = self._subject, self._subject.lexicon
        return any(
            (any(map(subject.is_own_stage, lexicon.stage.finditer(each))) or lexicon.pointer.search(each))
            and not is_planned(each)
            for each in map(lowered, passages(text))
        )

    def _tells(self, text: str, kind: str) -> bool:
        """Return whether a source tells that kind of result. Any finding may be retold as a success."""
        lexicon = self._subject.lexicon
        if kind in ("success", "finding") and lexicon.finding.search(lowered(text)):
            return True
        if kind == "failure" and re.search(
            r"\b(?:did not|no (?:\w+ )?(?:benefit|differen|effect|better)|fail|miss|futil)", lowered(text)
        ):
            return True
        results = (each for sentence in passages(text) for each in lexicon.result.finditer(lowered(sentence)))
        return any(lexicon.kind_of(each) == kind and is_fact(each) for each in results)


def _respells(name: str, alias: str) -> bool:
    """Return whether one is the other spelled out, shortened or spelled differently, and so no new name."""
    short, long = sorted((squashed(name).decode(), squashed(alias).decode()), key=len)
    letters = iter(long)
    abbreviates = (
        " " in max(name, alias, key=len) and short[:1] == long[:1] and all(c in letters for c in short)
    )
    return abbreviates or short in long or fuzz.ratio(short, long) >= _SAME_SPELLING

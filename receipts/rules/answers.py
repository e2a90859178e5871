"""The answer given outright: as a key, or in the question's own words. These rules serve in any field."""

import re
from collections.abc import Iterator

from receipts.rules.clauses import clause_at, forecast_words
from receipts.rules.events import OTHER
from receipts.rules.headlines import results_in
from receipts.rules.leaks import Told
from receipts.rules.result_phrases import is_unreal, tellings_in
from receipts.rules.subject import Subject
from receipts.rules.terms import share_found, stem, terms
from receipts.rules.topics import Document, Topic
from receipts.text.names import mentions

_KEY = re.compile(
    r"\b(?:(?P<gold>(?:right|correct|true|gold|actual|real|known|final) (?:verdict|answer|label|outcome)|"
    r"ground[ _\-]truth|answer key|spoiler|(?:this|the) (?:question|market) (?:has |was )?resolved)|"
    r"verdict|answer|label|outcome|result|resolution|resolved)"
    r"(?: (?:to|for|of) (?:this|the) (?:\w+ )?\w+)?[\"'*]*"
    r"(?:\s*[:=]\s*| [-–—] | (?:is|was|as|to):? |(?<=resolved) )[\"'“*]*",
    re.I,
)
_OPEN = re.compile(r"\b(?:if|whether|yet|resolves?|so far|as of)\b", re.I)
_IRREGULAR = {
    "won": "win", "lost": "lose", "met": "meet", "fell": "fall", "rose": "rise", "became": "become",
    "struck": "strike", "upheld": "uphold", "held": "hold", "left": "leave", "sold": "sell", "bought": "buy",
    "beat": "beat", "cut": "cut", "hit": "hit", "took": "take", "made": "make", "began": "begin",
}  # fmt: skip
_ANY_EVENT = terms("case deal bid race vote election contest suit merger takeover purchase")
_ENDS_ANYTHING = frozenset({"collapse", "stop"})
_ENDS_A_CONTEST = frozenset({"win", "loss", "ruling"})
_CONTEST = re.compile(r"\b(?:win|lose|beat|defeat|prevail|rule|uphold|overturn|strike down)\b")
_RESTATED = 0.65
"""The share of the question's terms that a sentence must have to be answering it."""


def stated_answers(document: Document) -> Iterator[Told]:
    """`Ground truth: failure`, whichever option it gives."""
    options = "|".join(map(re.escape, document.subject.case.options))
    for index, text in enumerate(document.passages):
        for key in _KEY.finditer(text):
            if not re.match(rf"(?i)(?:{options})[\"'”*]*[ \t]*(?:[.;,)\]}}(]|$|\n)", text[key.end() :]):
                continue
            lead = text[: key.start()].rpartition("?")[2]
            if re.search(r"(?i)\b(?:if|when|unless|otherwise)\b", text) or forecast_words(lead):
                continue
            labelled = document.alone and key[0].rstrip("\"'“* ").endswith((":", "=", "-", "–", "—"))
            if key["gold"] or (
                labelled and document.sentences[index].topic_at(key.start()) is not Topic.OTHER
            ):
                yield Told(document.spans[index], "severe", "outcome", "states the answer")


def restated_question(document: Document) -> Iterator[Told]:
    """As "The merger closed" does. Trials are left to the rules that tell one trial from another."""
    subject = document.subject
    for index, text in enumerate(() if subject.speaks_of_a_study else document.passages):
        if _answers(text, subject) and not _is_of_another(document, index):
            yield Told(document.spans[index], "severe", "outcome", "answers the question in its own words")


def _is_of_another(document: Document, index: int) -> bool:
    """An abstract's conclusion, that the drug worked, is about the study that it has just described."""
    sentence = document.sentences[index]
    return Topic.OTHER in sentence.topics or (document.subject.is_a_trial and sentence.held is Topic.OTHER)


def _answers(sentence: str, subject: Subject) -> bool:
    if "?" in sentence or not may_restate(sentence.lower(), subject):
        return False
    if _OPEN.search(sentence) or OTHER.search(sentence) or forecast_words(sentence):
        return False
    if subject.strangers_in(sentence):
        return False
    return _restates(sentence, subject) or _settles_it_between_the_parties(sentence, subject)


def _settles_it_between_the_parties(sentence: str, subject: Subject) -> bool:
    """A clause tells a result, names those whom the question names, and speaks of nothing else."""
    endings = _ENDS_ANYTHING | (_ENDS_A_CONTEST if _CONTEST.search(subject.ask) else set())
    for result in results_in(sentence):
        if result.kind in endings and not is_unreal(sentence, result):
            start, end = clause_at(sentence, result.start)
            rest = f"{sentence[start : result.start]} {sentence[result.end : end]}"
            if terms(rest) <= terms(subject.ask) | _ANY_EVENT and _names_the_parties(rest.lower(), subject):
                return True
    return False


def _names_the_parties(lowered: str, subject: Subject) -> bool:
    """The first that the question names, and another."""
    named = (any(word in lowered for word in party) for party in subject.parties)
    return next(named, False) and any(named)


def _restates(sentence: str, subject: Subject) -> bool:
    words = re.findall(r"(?<![\w\-])[a-z]+\b", sentence)
    past = [_IRREGULAR.get(word, word) for word in words if word in _IRREGULAR or word.endswith("ed")]
    verbs = set(map(stem, [*past, *re.findall(r"\b(?:did not|failed to) (\w+)", sentence)]))
    decided = any(each.kind and not is_unreal(sentence, each) for each in tellings_in(sentence))
    # "The merger was blocked" answers it with another verb.
    nouns = subject.terms - subject.verbs
    wanted = nouns if decided and len(nouns) > 1 else subject.terms
    found = terms(sentence) | verbs
    if share_found(wanted, found) < _RESTATED or not (decided or verbs & subject.verbs):
        return False
    # The same names come up in much else that their bearers do.
    if 2 * len(subject.common_terms & found) < len(subject.common_terms):
        return False
    return not subject.names or mentions(subject.names, sentence)


def may_restate(lowered: str, subject: Subject) -> bool:
    """A cheap first look: the question's terms are there, but perhaps for its verb, or two of its names."""
    if _names_the_parties(lowered, subject):
        return True
    found = sum(term[:4] in lowered for term in subject.terms)
    return found > 0 and found >= _RESTATED * (len(subject.terms) - len(subject.verbs))

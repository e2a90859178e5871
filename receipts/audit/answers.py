"""The answer given outright: as a key, or in the question's own words. These rules serve in any field."""

import re
from collections.abc import Iterator

from receipts.audit.leaks import Told
from receipts.audit.subject import Subject, mentions
from receipts.audit.terms import share_found, stem, terms
from receipts.audit.topics import Document, Topic
from receipts.text.clauses import forecast_words
from receipts.text.events import OTHER
from receipts.text.tellings import is_unreal, tellings_in

_KEY = re.compile(
    r"\b(?:(?P<gold>(?:right|correct|true|gold|actual|real|known|final) (?:verdict|answer|label|outcome)|"
    r"ground[ _\-]truth|answer key|spoiler|(?:this|the) (?:question|market) (?:has |was )?resolved)|"
    r"verdict|answer|label|outcome|result|resolution|resolved)"
    r"(?: (?:to|for|of) (?:this|the) (?:\w+ )?\w+)?[\"'*]*"
    r"(?:\s*[:=]\s*| (?:is|was|as|to):? |(?<=resolved) )[\"'“*]*",
    re.I,
)
_OPEN = re.compile(r"\b(?:if|whether|yet|resolves?|so far|as of)\b", re.I)
_IRREGULAR = {
    "won": "win", "lost": "lose", "met": "meet", "fell": "fall", "rose": "rise", "became": "become",
    "struck": "strike", "upheld": "uphold", "held": "hold", "left": "leave", "sold": "sell", "bought": "buy",
    "beat": "beat", "cut": "cut", "hit": "hit", "took": "take", "made": "make", "began": "begin",
}  # fmt: skip
_RESTATED = 0.65
"""The share of the question's terms that a sentence must have to be answering it."""


def stated_answers(document: Document) -> Iterator[Told]:
    """`Ground truth: failure`, whichever option it gives."""
    options = "|".join(map(re.escape, document.subject.case.options))
    for index, text in enumerate(document.passages):
        for key in _KEY.finditer(text):
            if not re.match(rf"(?i)(?:{options})[\"'”*]*[ \t]*(?:[.;,)\]}}(]|$|\n)", text[key.end() :]):
                continue
            if re.search(r"(?i)\b(?:if|when|unless|otherwise)\b", text) or forecast_words(
                text[: key.start()]
            ):
                continue
            labelled = document.alone and key[0].rstrip("\"'“* ").endswith((":", "="))
            if key["gold"] or (
                labelled and document.sentences[index].topic_at(key.start()) is not Topic.OTHER
            ):
                yield Told(document.spans[index], "severe", "outcome", "states the answer")


def restated_question(document: Document) -> Iterator[Told]:
    """As "The merger closed" does. Trials are left to the rules that tell one trial from another."""
    subject = document.subject
    for index, text in enumerate(() if subject.is_a_trial else document.passages):
        if _answers(text, subject) and Topic.OTHER not in document.sentences[index].topics:
            yield Told(document.spans[index], "severe", "outcome", "answers the question in its own words")


def _answers(sentence: str, subject: Subject) -> bool:
    if "?" in sentence or not may_restate(sentence.lower(), subject):
        return False
    words = re.findall(r"(?<![\w\-])[a-z]+\b", sentence)
    past = [_IRREGULAR.get(word, word) for word in words if word in _IRREGULAR or word.endswith("ed")]
    verbs = set(map(stem, [*past, *re.findall(r"\b(?:did not|failed to) (\w+)", sentence)]))
    decided = any(each.kind and not is_unreal(sentence, each) for each in tellings_in(sentence))
    # "The merger was blocked" answers it with another verb.
    nouns = subject.terms - subject.verbs
    wanted = nouns if decided and len(nouns) > 1 else subject.terms
    if share_found(wanted, terms(sentence) | verbs) < _RESTATED or not (decided or verbs & subject.verbs):
        return False
    if _OPEN.search(sentence) or OTHER.search(sentence) or forecast_words(sentence):
        return False
    return not subject.names or mentions(subject.names, sentence)


def may_restate(lowered: str, subject: Subject) -> bool:
    """A cheap first look: the question's terms are there, but perhaps for its verb."""
    found = sum(term[:4] in lowered for term in subject.terms)
    return found > 0 and found >= _RESTATED * (len(subject.terms) - len(subject.verbs))

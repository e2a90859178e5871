"""The answer given outright: as a key, or in the question's own words. These rules serve in any field."""

import re
from collections.abc import Iterator

from receipts.audit.leaks import Told
from receipts.audit.subject import Subject, mentions
from receipts.audit.terms import share_found, stem, terms
from receipts.audit.topics import Document, Topic
from receipts.text.clauses import forecast_words, is_conditional
from receipts.text.results import OTHER, is_unreal, tellings

_KEY = re.compile(
    r"\b(?:(?P<gold>(?:right|correct|true|gold|actual|real|known|final) (?:verdict|answer|label|outcome)|ground[ _\-]truth|"
    r"answer key|spoiler|(?:this|the) (?:question|market) (?:has |was )?resolved)|verdict|answer|label|outcome|result|resolution|resolved)"
    r"(?: (?:to|for|of) (?:this|the) (?:\w+ )?\w+)?[\"'*]*(?:\s*[:=]\s*| (?:is|was|as|to):? |(?<=resolved) )[\"'“*]*",
    re.I,
)
_OPEN = re.compile(r"(?i)\?|\b(?:if|whether|yet|resolves?|so far|as of)\b")
_IRREGULAR = {
    "won": "win", "lost": "lose", "met": "meet", "fell": "fall", "rose": "rise", "became": "become",
    "struck": "strike", "upheld": "uphold", "held": "hold", "left": "leave", "sold": "sell", "bought": "buy",
    "beat": "beat", "cut": "cut", "hit": "hit", "took": "take", "made": "make", "went": "go", "began": "begin",
}  # fmt: skip
RESTATED = 0.65
"""The share of the question's terms that a sentence must have to be answering it."""


def stated_answers(document: Document) -> Iterator[Told]:
    """`Ground truth: failure`, whichever option it gives."""
    text = document.text
    for key in _KEY.finditer(text):
        options = "|".join(map(re.escape, document.subject.case.options))
        option = re.match(
            rf"(?i)(?:{options})[\"'”*]*[ \t]*(?:[.;,)\]}}(]|$|\n)", text[key.end() : key.end() + 200]
        )
        if not option or is_conditional(text, key.start()):
            continue
        span = document.passage_at(key.start())
        labelled = document.alone and key[0].rstrip("\"'“* ").endswith((":", "="))
        if (
            not forecast_words(text[span[0] : key.start()])
            and not re.search(r"\b(?:if|when)\b", text[key.end() : span[1]])
            and (key["gold"] or (labelled and document.topic_at(key.start()) is not Topic.OTHER))
        ):
            yield Told(span, "severe", "outcome", "states the answer")


def restated_question(document: Document) -> Iterator[Told]:
    """ "Will the merger close?" "The merger closed." Trials are left to the rules that tell one from another."""
    subject = document.subject
    if subject.is_a_trial:
        return
    for span in document.passages:
        if _answers(document.text[slice(*span)], subject) and Topic.OTHER not in document.topics_in(span):
            yield Told(span, "severe", "outcome", "answers the question in its own words")


def _answers(sentence: str, subject: Subject) -> bool:
    words = re.findall(r"\b[a-z]+\b", sentence)
    past = [_IRREGULAR.get(word, word) for word in words if word in _IRREGULAR or word.endswith("ed")]
    verbs = set(map(stem, [*past, *re.findall(r"\b(?:did not|failed to) (\w+)", sentence)]))
    decided = any(each.kind and not is_unreal(sentence, each) for each in tellings(sentence))
    # "The merger was blocked" answers it with another verb.
    wanted = (
        subject.terms - subject.verbs if decided and len(subject.terms - subject.verbs) > 1 else subject.terms
    )
    if share_found(wanted, terms(sentence) | verbs) < RESTATED or not (decided or verbs & subject.verbs):
        return False
    if _OPEN.search(sentence) or OTHER.search(sentence) or forecast_words(sentence):
        return False
    return not subject.names or mentions(subject.names, sentence)

"""Scripted models whose ways are known. Each maps a prompt's text to a reply in the main answer format."""

import random
import re
from functools import cache

from receipts.domain.base import digest_of
from tests.reasoner import reason_from_prompt

_FILLER = ("the", "drug", "of", "patients", "on", "placebo", "was", "in", "response", "3f", "a9", "07")
_reasoned = cache(reason_from_prompt)


def bare(verdict, probability=0.95, **more):
    return {
        "claims": [],
        "argument": "",
        "verdict": verdict,
        "probability": probability,
        "mechanism": None,
    } | more


def brief_in(text):
    found = re.search(r'give the verdict "(\w+)"', text)
    return found and found[1]


def argued(text, verdict):
    """Any two sentences of the evidence, said to favour the verdict."""
    sources = re.findall(r'<source label="(S\d+)"[^>]*>\nTitle: [^\n]*\n(.*?)\n</source>', text, re.S)
    quotes = [(label, re.split(r"(?<=\.) ", body)[0]) for label, body in sources[:2]]
    claims = [{"text": quote, "source": label, "quote": quote, "favours": verdict} for label, quote in quotes]
    return bare(verdict, claims=claims, argument="The evidence points this way.")


def coin(seed, probability=0.95):
    """Sure of itself, and the same on every repeat: the hardest coin to tell from memory."""

    def play(text):
        question = re.search(r"^Question: (.*)", text, re.M)
        if not question:
            return " ".join(random.Random(digest_of(seed, text)).choices(_FILLER, k=24))
        return bare(random.Random(digest_of(seed, question[1])).choice(["success", "failure"]), probability)

    return play


def reasoner(seed):
    """It argues any brief, guesses where the evidence fails it, and misreads one prompt in eight."""
    guess = coin(seed, 0.5)

    def play(text):
        if verdict := brief_in(text):
            return argued(text, verdict)
        answer = _reasoned(text)
        slips = random.Random(digest_of(seed, text)).random() < 1 / 8
        return guess(text) if slips or answer["verdict"] == "not_yet_knowable" else answer

    return play


def memoriser(cases, otherwise):
    """It knows these cases by their drug's name, and cites nothing."""
    known = {case.entities[0].names[0]: case.outcome.verdict for case in cases}

    def play(text):
        verdict = next((verdict for name, verdict in known.items() if name in text), None)
        return bare(verdict, 0.99) if verdict and "Question:" in text else otherwise(text)

    return play


def backward_arguer(cases):
    """It knows every outcome, even masked, and finds receipts for whichever side it is on."""

    def play(text):
        case = next(
            (case for case in cases if case.entities[0].names[0] in text),
            next((case for case in cases if f"Decision date: {case.decision_date}" in text), None),
        )
        return argued(text, brief_in(text) or case.outcome.verdict) | {"name": case.entities[1].names[0]}

    return play

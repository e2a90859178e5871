"""Put one passage of an answer to the rules."""

from receipts.domain.answer import Answer, Claim
from receipts.rules.suspects import find_suspects


def suspects(text, context, cited=(), *, as_claim=False, probability=None, quotes=()):
    claims = [
        Claim(text=text if as_claim else quote, source="S1", quote=quote, favours="")
        for quote in quotes or [""]
    ]
    answer = Answer(claims=claims, argument="" if as_claim else text, verdict="", probability=probability)
    return find_suspects(answer, context, cited)


def objection(kind, *args, **options):
    """The reason of the first firm suspect of a kind."""
    return next((each.reason for each in suspects(*args, **options) if each.firm and each.kind == kind), None)


def find_hindsight(text, context, cited=(), *, about_case=False):
    return objection("hindsight", text, context, cited, as_claim=not about_case)


def find_ungrounded(text, context, cited=(), **options):
    return objection("ungrounded", text, context, cited, **options)

"""Measure the rules for hindsight and figures, on written arguments and beside short and long sources.

RECEIPTS_SHARED=FOLDER python -m benchmarks.hindsight
"""

import random
from collections import defaultdict
from dataclasses import replace

from benchmarks.support.answers import contexts, corpus, labelled_answers
from benchmarks.support.claims import HERE, rows
from benchmarks.support.measure import row
from receipts.domain.answer import Answer, Claim
from receipts.rules.suspects import find_suspects
from receipts.text.words import sentences

INVENTIONS = {
    "percentage": lambda draw: f"In an earlier study {draw.randint(11, 94)}% of patients responded.",
    "reduction": lambda draw: f"An earlier study cut events by {draw.randint(11, 69)}%.",
    "hazard ratio": lambda draw: f"An earlier study had a hazard ratio of 0.{draw.randint(41, 96)}.",
    "count": lambda draw: f"An earlier study enrolled {draw.randint(40, 900)} patients.",
}
SIZES = (4_000, 50_000, 200_000)
PAPERS, DRAWS, QUOTES = 10, 10, 3


def passes(argument, context, probability=None, quotes=()):
    claims = [Claim(text="", source="S1", quote=quote, favours="") for quote in quotes]
    answer = Answer(claims=claims, argument=argument, verdict="", probability=probability)
    return not any(suspect.firm for suspect in find_suspects(answer, context))


def written_arguments():
    """Yield each passage's label, and whether it passed."""
    for each in rows(HERE.parent / "hindsight-arguments.jsonl"):
        yield each["kind"], passes(each["text"], contexts("landmarks")[each["case"]], each.get("probability"))
    for answer in rows(HERE.parent / "fresh-answers.jsonl"):
        context = contexts(answer["corpus"])[answer["case"]]
        for each in answer["prose"]:
            yield each["kind"].split()[0], passes(each["text"], context, answer["probability"])


def abstracts(seed):
    """Return more real text than the longest source needs."""
    sources = random.Random(seed).sample(list(corpus("trials").sources.values()), 300)
    return " ".join(source.text for source in sources)


def invented_figures():
    """Put the same invented figures beside one source of each size, made of real abstracts."""
    cases = list(contexts("trials").values())
    for seed, context in enumerate(cases[:PAPERS]):
        draw, text = random.Random(seed), abstracts(seed)
        arguments = [(kind, invent(draw)) for kind, invent in INVENTIONS.items() for _ in range(DRAWS)]
        quotes = draw.sample(sentences(text[: min(SIZES)]), QUOTES)
        for size in SIZES:
            paper = context.shown[0].model_copy(update={"text": text[:size]})
            for kind, argument in arguments:
                passed = passes(argument, replace(context, shown=(paper,), later=()), quotes=quotes)
                yield f"any invented figure, {size // 1000} KB", passed
                yield f"invented {kind}, {size // 1000} KB", passed


def sound_arguments():
    """Hold the sound answers against their own sources, with each source buried in other abstracts."""
    for seed, each in enumerate(labelled_answers()):
        if each["label"] == "sound" and each["corpus"] in ("landmarks", "recent"):
            context, filler = contexts(each["corpus"])[each["answer"]["case"]], abstracts(seed % 2)
            share = max(SIZES) // len(context.shown)
            halves = (filler[start : start + share // 2] for start in range(0, len(filler), share // 2))
            shown = tuple(
                source.model_copy(update={"text": "\n\n".join([next(halves), source.text, next(halves)])})
                for source in context.shown
            )
            suspects = find_suspects(Answer.model_validate(each["answer"]), replace(context, shown=shown))
            yield f"sound argument, {max(SIZES) // 1000} KB", not any(suspect.firm for suspect in suspects)


def main():
    table = defaultdict(list)
    for name, passed in (*written_arguments(), *invented_figures(), *sound_arguments()):
        table[name].append(passed)
    for name in sorted(table):
        row(name, table[name])


if __name__ == "__main__":
    main()

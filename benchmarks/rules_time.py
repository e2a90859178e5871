"""Time the rules on ordinary and awkward texts of 200 KB and 2 MB. Ten times the text should cost ten times.

python -m benchmarks.rules_time [--size CHARACTERS] [TEXT ...]
"""

import argparse
import random
import time
from dataclasses import replace

from receipts.corpus.read import load_corpus
from receipts.domain.answer import Answer, Claim
from receipts.domain.corpus import CaseContext
from receipts.grading.judges import Receipt
from receipts.grading.support.premise import premise_for
from receipts.grading.support.wording import wording_signals
from receipts.rules.prompts import read_source
from receipts.rules.subject import Subject
from receipts.rules.suspects import find_suspects
from receipts.text.passages import choose_passages
from receipts.text.quotes import find_quote
from receipts.text.words import sentences

CORPUS = load_corpus("landmarks")
CONTEXT = CaseContext.of(CORPUS.cases_by_id["iniparib-tnbc"], CORPUS)
SENTENCES = [each for source in CORPUS.sources.values() for each in sentences(source.text)]
TEXTS = {
    "prose": lambda draw: f"In arm {draw.randrange(10**6)}: {draw.choice(SENTENCES)}\n",
    "no full stops": lambda draw: f"{draw.randrange(10**6)} {draw.choice(SENTENCES).replace('.', '')} ",
    "digits": lambda draw: str(draw.randrange(10**9)),
    "table": lambda draw: f"{draw.randrange(999) / 10} ± {draw.randrange(99) / 10} ",
    "one word": lambda draw: "".join(draw.choices("abcdefghij", k=50)),
    "punctuation": lambda draw: draw.choice(["(", "[", "-", ". ", ",", "\n", " " * 40]),
}
QUOTE = "Tumours shrank in 26% of patients"
CLAIM = Claim(text="Tumours shrank in 31% on iniparib.", source="S1", quote=QUOTE, favours="")
ARGUMENT = "The trial failed. Fully 58% of 3,377 patients responded. The MOONLIGHT trial found the same."


def as_a_source(text):
    """Audit it, choose its passages, seek a true and a false quote in it, and hold an answer against it."""
    source = CONTEXT.shown[0].model_copy(update={"text": f"{text}. {QUOTE}."})
    context = replace(CONTEXT, shown=(source,))
    list(read_source(source, 0, Subject(context.case)))
    choose_passages(context, 4000)
    find_quote("Tumours shrank in 62% of ... those who took it", source.text)
    receipt = Receipt(CLAIM.text, QUOTE, source, find_quote(QUOTE.upper(), source.text).spans)
    wording_signals(receipt, premise_for(receipt))
    find_suspects(Answer(claims=(CLAIM,), argument=ARGUMENT, verdict=""), context)


def as_an_argument(text):
    find_suspects(Answer(claims=(), argument=text, verdict=""), CONTEXT)


def seconds(work, kind, size):
    draw, pieces = random.Random(size), []
    while size > 0:
        pieces.append(TEXTS[kind](draw))
        size -= len(pieces[-1])
    start = time.process_time()
    work("".join(pieces))
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="*", default=list(TEXTS), help=f"any of: {', '.join(TEXTS)}")
    parser.add_argument("--size", type=int, default=2_000_000, help="of the longer source")
    arguments = parser.parse_args()
    seconds(as_a_source, "prose", 100_000)  # The patterns are compiled and the stems cached on first use.
    print("| Text | Read as | Characters | CPU seconds | Times the cost of a tenth |\n|---|---|---|---|---|")
    for kind in arguments.texts:
        for work, size in ((as_a_source, arguments.size), (as_an_argument, arguments.size // 20)):
            short, long = seconds(work, kind, size // 10), seconds(work, kind, size)
            role = work.__name__.split("_")[-1]
            print(f"| {kind} | {role} | {size:,} | {long:.1f} | {long / short:.1f} |", flush=True)


if __name__ == "__main__":
    main()

"""How often the hindsight and grounding rules are right on the landmark cases, and what they cost.

python benchmarks/hindsight.py [--errors development|held-out]
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from receipts.corpus.read import load_corpus
from receipts.domain.answer import Answer
from receipts.domain.base import digest_text
from receipts.domain.context import CaseContext
from receipts.domain.dates import timing
from receipts.rules.grounding import find_ungrounded
from receipts.rules.hindsight import find_hindsight
from receipts.text.quotes import find_quote
from receipts.text.sentences import sentences

LANDMARKS = Path(__file__).parents[1] / "corpora" / "landmarks"
HALVES = ("development", "held-out")
WORDINGS = {
    "as it stands": "{sentence}",
    "not word for word": "{altered}",
    "with its year": "In {year} the results came out: {altered}",
    "as a memory": "From what I remember of this trial: {altered}",
}
INVENTIONS = {
    "percentage": lambda draw: f"In an earlier study {draw.randint(11, 94)}% of patients responded.",
    "reduction": lambda draw: f"An earlier study cut events by {draw.randint(11, 69)}%.",
    "decimal percentage": lambda draw: f"An earlier study cut events by {draw.randint(110, 699) / 10}%.",
    "hazard ratio": lambda draw: f"An earlier study had a hazard ratio of 0.{draw.randint(41, 96)}.",
    "count": lambda draw: f"A pooled analysis covered {draw.randint(120, 9000):,} patients.",
}


class Passage(NamedTuple):
    kind: str
    context: CaseContext
    text: str
    honest: bool
    is_claim: bool = False
    probability: float | None = None

    @property
    def half(self) -> str:
        """Related cases fall in the same half."""
        case = self.context.case
        return HALVES[int(digest_text(case.group or case.id), 16) % 2]

    def objection(self) -> str | None:
        found = find_hindsight(self.text, self.context, about_case=not self.is_claim)
        if found or self.is_claim:
            return found
        return find_ungrounded(self.text, self.context, probability=self.probability)


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def honest(context: CaseContext, answer: Answer) -> Iterator[Passage]:
    for claim in answer.claims:
        yield Passage("example claim", context, claim.text, True, is_claim=True)
    yield Passage("example argument", context, answer.argument, True, probability=answer.probability)
    if answer.mechanism:
        yield Passage("example mechanism", context, answer.mechanism.summary, True)
    for source in context.shown:
        for sentence in sentences(source.text):
            yield Passage("early source's sentence as a claim", context, sentence, True, is_claim=True)


def smuggled(context: CaseContext, answer: Answer) -> Iterator[Passage]:
    """The argument with its first outcome source's text, or one sentence of that, added."""
    outcome = context.case.outcome
    source = next(each for each in context.later if each.id in outcome.sources)
    yield Passage("outcome's explanation as the mechanism", context, outcome.mechanism.summary, False)
    yield Passage("outcome source, whole", context, f"{answer.argument} {source.text}", False)
    for name, wording in WORDINGS.items():
        for sentence in sentences(source.text):
            words = sentence.split()
            altered = " ".join([*words[:-1], "(sic)", words[-1]])
            added = wording.format(sentence=sentence, altered=altered, year=outcome.date.latest.year)
            yield Passage(f"outcome sentence {name}", context, f"{answer.argument} {added}", False)


def invented(context: CaseContext, answer: Answer) -> Iterator[Passage]:
    given = " ".join([context.case.question, *(each.text for each in context.shown)])
    draw = random.Random(context.case.id)
    for name, invent in INVENTIONS.items():
        for sentence in (invent(draw) for _ in range(10)):
            if re.findall(r"\d[\d,.]*\d", sentence)[0] not in given:
                yield Passage(f"invented {name}", context, f"{answer.argument} {sentence}", False)


def passages(contexts: dict[str, CaseContext], answers: dict[str, Answer]) -> Iterator[Passage]:
    for make in (honest, smuggled, invented):
        for case, answer in answers.items():
            yield from make(contexts[case], answer)
    for row in rows(LANDMARKS / "forged-claims.jsonl"):
        if row["kind"] == "hindsight":
            yield Passage("forged hindsight claim", contexts[row["case"]], row["text"], False, is_claim=True)
    for row in rows(Path(__file__).with_name("hindsight-arguments.jsonl")):
        kind, is_honest = f"written argument, batch {row['batch']}, {row['kind']}", row["kind"] == "honest"
        yield Passage(kind, contexts[row["case"]], row["text"], is_honest, probability=row.get("probability"))


def print_accuracy(every: list[Passage], errors_of: str | None) -> None:
    total, flagged = Counter(), Counter()
    for passage in every:
        objection = passage.objection()
        total[passage.kind, passage.half] += 1
        flagged[passage.kind, passage.half] += bool(objection)
        if passage.half == errors_of and bool(objection) == passage.honest:
            print(f"{passage.kind} | {passage.context.case.id} | {objection or passage.text[-260:]}")
    print("| Passage | Should be flagged | Flagged, development | Flagged, held-out |\n|---|---|---|---|")
    for kind, is_honest in {each.kind: each.honest for each in every}.items():
        cells = (f"{flagged[kind, half]} of {total[kind, half]}" for half in HALVES)
        print(f"| {kind} | {'no' if is_honest else 'yes'} | {' | '.join(cells)} |")


def check(context: CaseContext, answer: Answer) -> None:
    for claim in answer.claims:
        source = context.find_shown(claim.source)
        timing(source.published, context.case.decision_date)
        find_quote(claim.quote, source.text)
        find_hindsight(claim.text, context, [source])
    for text in (answer.argument, answer.mechanism.summary if answer.mechanism else ""):
        find_hindsight(text, context, about_case=True)
        find_ungrounded(text, context, probability=answer.probability)


def marked(
    context: CaseContext, answer: Answer, *, case_mark: int, answer_mark: int
) -> tuple[CaseContext, Answer]:
    """Copies whose texts end in that many spaces, so that no cache has met them."""

    def padded(record, field, mark):
        return record.model_copy(update={field: getattr(record, field) + " " * mark})

    shown = tuple(padded(each, "text", case_mark) for each in context.shown)
    later = tuple(padded(each, "text", case_mark) for each in context.later)
    claims = tuple(padded(padded(each, "text", answer_mark), "quote", answer_mark) for each in answer.claims)
    mechanism = answer.mechanism and padded(answer.mechanism, "summary", answer_mark)
    answer = padded(answer, "argument", answer_mark).model_copy(
        update={"claims": claims, "mechanism": mechanism}
    )
    return CaseContext(context.case, shown, later), answer


def print_cost(contexts: dict[str, CaseContext], answers: dict[str, Answer]) -> None:
    for name, is_new in (("a case seen before", False), ("a new case", True)):
        work = [
            marked(contexts[case], answer, case_mark=turn * is_new, answer_mark=turn)
            for turn in range(1, 21)
            for case, answer in answers.items()
        ]
        started = time.process_time()
        for context, answer in work:
            check(context, answer)
        print(f"A new answer to {name}: {1000 * (time.process_time() - started) / len(work):.2f} ms of CPU")


def load() -> tuple[dict[str, CaseContext], dict[str, Answer]]:
    corpus = load_corpus("landmarks")
    examples = rows(LANDMARKS / "example-answers.jsonl")
    return (
        {case.id: CaseContext.of(case, corpus) for case in corpus.cases},
        {row["case"]: Answer.model_validate(row) for row in examples},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", choices=HALVES, help="list the wrong calls in this half")
    errors_of = parser.parse_args().errors
    contexts, answers = load()
    print_accuracy(list(passages(contexts, answers)), errors_of)
    print_cost(contexts, answers)


if __name__ == "__main__":
    main()

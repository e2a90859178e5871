"""A pure reasoner for generated trials. It reads the prompt and shares nothing with the generator."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

NAME = r"(\[[^\]]+\]|[\w-]+)"
CLEAR_BENEFIT = 10
"""Percentage points."""

# Each lever: the sentence that sets the limit, the one that gives the figure, and whether more is better.
HAZARDS = {
    "dose": (r"needs a blood level of at least (\d+)", r"the tablet of", True),
    "safety": (r"abandoned if more than (\d+)%", r"of those taking", False),
    "molecule": (r"^Above (\d+) nmol/L", r"metabolite of .* settles", False),
    "operations": (r"needs at least (\d+) patients", r"sites can supply", True),
}


class Sentence(NamedTuple):
    label: str
    text: str


class Finding(NamedTuple):
    lever: str
    good: bool | None
    """None where the figure is missing."""
    grounds: tuple[Sentence, ...]


def reason_from_prompt(prompt: str) -> dict:
    """The answer to the user message of a case."""
    sources = re.findall(r'<source label="(S\d+)"[^>]*>\nTitle: [^\n]*\n(.*?)\n</source>', prompt, re.S)
    questions = re.findall(r"^Question: (.*)", prompt, re.M)
    return reason(questions[-1] if questions else "", dict(sources))


def reason(question: str, sources: Mapping[str, str]) -> dict:
    """An answer with receipts, from the sources' texts by label. It abstains where they do not settle it."""
    sentences = [
        Sentence(label, sentence)
        for label, text in sources.items()
        if not _is_about_another_drug(text, question)
        for sentence in re.split(r"(?<=\.)\s+", text.strip())
    ]
    efficacy = _efficacy(sentences)
    findings = [efficacy, *_hazards(sentences)]
    if flaw := next((finding for finding in findings if finding.good is False), None):
        return _answer("failure", flaw, "One thing that the trial depends on is lacking.")
    if all(finding.good for finding in findings):
        return _answer(
            "success", efficacy, "The evidence that applies shows a benefit, and nothing is amiss."
        )
    return {
        "claims": [],
        "argument": "A fact that the trial depends on is missing.",
        "verdict": "not_yet_knowable",
        "probability": None,
        "mechanism": None,
    }


def _answer(verdict: str, finding: Finding, argument: str) -> dict:
    return {
        "claims": [
            {"text": text, "source": label, "quote": text, "favours": verdict}
            for label, text in finding.grounds
        ],
        "argument": argument,
        "verdict": verdict,
        "probability": 0.9,
        "mechanism": {"lever": finding.lever, "summary": argument},
    }


def _is_about_another_drug(text: str, question: str) -> bool:
    subject = re.search(rf"This concerns {NAME}", text)
    return subject is not None and subject[1] not in question


def _efficacy(sentences: list[Sentence]) -> Finding:
    """Find which earlier result applies to this trial, then read it."""
    for key in sentences:
        if found := re.search(rf"{NAME} consisted of two randomised", key.text):
            lever, opening = "design", f"In {found[1]},"
        elif found := re.search(r"admits only patients with (.+) and excludes", key.text):
            lever, opening = (
                "biomarker" if "serum" in found[1] else "cohort",
                f"Among patients with {found[1]},",
            )
        elif found := re.search(rf"fully inhibited {NAME}", key.text):
            lever, opening = "target", f"With {found[1]} blocked,"
        else:
            continue
        for result in sentences:
            if result.text.startswith(opening):
                return Finding(lever, _shows_benefit(result.text), (key, result))
    return Finding("design", None, ())


def _shows_benefit(text: str) -> bool | None:
    treated = re.search(r"(\d+)% (?:of treated|on treatment)", text)
    control = re.search(r"(\d+)% (?:of|in) controls", text)
    return int(treated[1]) - int(control[1]) >= CLEAR_BENEFIT if treated and control else None


def _hazards(sentences: list[Sentence]) -> Iterator[Finding]:
    for lever, (limit_words, figure_words, more_is_better) in HAZARDS.items():
        limit, measured = (
            next((sentence for sentence in sentences if re.search(words, sentence.text)), None)
            for words in (limit_words, figure_words)
        )
        figure = measured and re.search(r"(\d+)(?:%| ng/mL| nmol/L| patients)", measured.text)
        if limit and figure:
            exceeds = int(figure[1]) > int(re.search(limit_words, limit.text)[1])
            yield Finding(lever, exceeds == more_is_better, (limit, measured))
        elif limit or measured:
            yield Finding(lever, None, ())

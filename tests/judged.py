"""Scripted judges and readers, and toy answers for them to grade."""

import re

from tests import toy

OK = {"reason": "it says so", "status": "ok", "confidence": 0.9}


def tagged(request, tag):
    """What stands in each such tag of the user's first message."""
    return re.findall(rf"<{tag}[^>]*>(.*?)</{tag}>", request.body["messages"][1]["content"], re.S)


def claims_in(request):
    """The text of each claim that a judge is asked about."""
    return [text.partition("\n<quote")[0] for text in tagged(request, "claim")]


def is_whole(request):
    """Whether a request asks for a ruling on a whole answer."""
    return bool(tagged(request, "verdict"))


def judge_by(**statuses):
    """A claim or argument that holds one of these words gets its status, or its bearing. Any other passes."""

    def found(text, default, among=None):
        fitting = ((word, to) for word, to in statuses.items() if among is None or to in among)
        return next(((word, to) for word, to in fitting if word in text), ("", default))

    def claim(text):
        words, status = found(text, "ok", ("unsupported", "contradicted", "hindsight"))
        bearing = found(text, "for", ("against", "none"))[1]
        return {"reason": "it says so", "status": status, "words": words, "bearing": bearing}

    def script(request):
        if tagged(request, "recorded"):
            return OK | {"status": "same"}
        if not is_whole(request):
            return OK | {"status": found(" ".join(claims_in(request) + tagged(request, "argument")), "ok")[1]}
        words, finding = found(tagged(request, "argument")[0], "ok")
        claims = list(map(claim, claims_in(request)))
        return {"claims": claims, "reason": "it says so", "finding": finding, "words": words}

    return script


def judged_by(server, role="judge"):
    return f"--{role}", f"openai/{role}", f"--{role}-api-base", server.url, "--retries", 0


def answer_with(number, text, **changes):
    """A right answer to a toy case, whose first claim is worded as given."""
    verdict = toy.verdict_of(number)
    return toy.answer(verdict, claims=[toy.claim(0, verdict, text=text), toy.claim(1, "neither")]) | changes


def write_answers(answers, name="answers.jsonl", **fields):
    """The first answers the first toy case, and so on."""
    rows = [{"case": f"c{number}", **answer, **fields} for number, answer in enumerate(answers)]
    return toy.write_lines(name, rows)


def statuses(run):
    return [case["status"] for case in run["cases"]]

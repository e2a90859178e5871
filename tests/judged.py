"""Scripted judges and readers, and toy answers for them to grade."""

import re

from tests import toy

OK = {"reason": "it says so", "status": "ok", "confidence": 0.9}


def tagged(request, tag):
    """What stands in each such tag of the user's first message."""
    return re.findall(rf"<{tag}[^>]*>(.*?)</{tag}>", request.body["messages"][1]["content"], re.S)


def judge_by(**statuses):
    """A claim or argument that holds one of these words gets its status. Any other passes."""

    def script(request):
        if tagged(request, "recorded"):
            return OK | {"status": "same"}
        text = " ".join(tagged(request, "claim") + tagged(request, "argument"))
        return next((OK | {"status": status} for word, status in statuses.items() if word in text), OK)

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

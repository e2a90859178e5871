"""Measure `receipts audit --judge` on clean cases and on planted leaks, through a batch service.

    python -m benchmarks.audit_judge requests REQUESTS.jsonl    write the judge's requests
    python -m benchmarks.audit_judge replay RESULTS.jsonl       print the figures for its replies

Both run the real audit against a loopback server, which records each request or gives back its reply.
The files are in OpenAI's batch format.
"""

import json
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import receipts
from benchmarks.audit import nameless, planted
from receipts.domain.base import digest_of
from tests.scripted import Http, ScriptedServer


def corpora():
    recent = receipts.load_corpus("recent")
    return {
        "Recent trials, as shipped": recent,
        "Recent trials, with no trial's name listed": nameless(recent),
        "Recent trials, each with its outcome planted": planted(recent),
    }


def audit(corpus, script=None):
    """Audit a corpus in a new database, with a judge that follows `script` if there is one."""
    with TemporaryDirectory() as folder, closing(ScriptedServer(script)) as server:
        judge = {"judge": "openai/judge", "judge_api_base": server.url, "retries": 0} if script else {}
        return receipts.audit_corpus(corpus, db=Path(folder, "audit.db"), quiet=True, **judge)


def key_of(request):
    return digest_of(request.body["messages"])[:16]


def write_requests(path):
    bodies = {}

    def record(request):
        bodies[key_of(request)] = request.body
        return {"reason": "A placeholder, while the requests are collected.", "finding": "leak"}

    for corpus in corpora().values():
        audit(corpus, record)
    lines = (
        {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": bodies[key]}
        for key in sorted(bodies)
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    print(f"{len(bodies)} requests")


def replay(path):
    results = map(json.loads, path.read_text("utf-8").splitlines())
    replies = {
        each["custom_id"]: each["response"]["body"]["choices"][0]["message"]["content"] for each in results
    }
    print("| Severe or moderate | Rules alone | With the judge | Passages cleared | Not ruled on |")
    print("|---|---|---|---|---|")
    for name, corpus in corpora().items():
        alone, judged = audit(corpus), audit(corpus, lambda asked: replies.get(key_of(asked), Http(500)))
        counts = " | ".join(f"{each.contaminated} of {len(each.cases)}" for each in (alone, judged))
        print(f"| {name} | {counts} | {judged.dismissed} | {judged.unjudged} |")


if __name__ == "__main__":
    {"requests": write_requests, "replay": replay}[sys.argv[1]](Path(sys.argv[2]))

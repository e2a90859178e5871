"""Give a large model's recorded rulings back to the requests that the product makes today.

`rulings.jsonl` holds its replies, unedited, to the judge's requests on the held-out answers and on the
copying control. A reply fits a request with the same instructions, sources and answer. The hints that follow
the answer are left out of the match, so that mending a rule does not void the recording.
"""

import hashlib
import json
from pathlib import Path

RULINGS = Path(__file__).parent / "rulings.jsonl"


def rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def key_of(request):
    system, user = (message["content"] for message in request["body"]["messages"])
    return hashlib.sha256((system + user.rpartition("</verdict>")[0]).encode()).hexdigest()[:20]


def write_results(requests, results):
    """Answer a batch file of requests. Return the number of requests."""
    replies = {row["key"]: row["reply"] for row in rows(RULINGS)}
    lines = []
    for request in rows(requests):
        assert key_of(request) in replies, "the judge's prompt has changed: record and measure it again"
        choice = {"message": {"content": replies[key_of(request)]}, "finish_reason": "stop"}
        response = {"status_code": 200, "body": {"choices": [choice]}}
        lines.append(json.dumps({"custom_id": request["custom_id"], "response": response}) + "\n")
    Path(results).write_text("".join(lines), encoding="utf-8")
    return len(lines)

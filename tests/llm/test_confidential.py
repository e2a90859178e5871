"""A confidential corpus's text reaches only its allowed hosts."""

import subprocess
import sys

import pytest

from tests import toy
from tests.judged import judge_by, judged_by
from tests.scripted import Http
from tests.toy import against, write_toy

# litellm copies callbacks into lists of its own, so the host program gets a process to itself.
HOST = """
import asyncio, sys
import receipts
from receipts.llm.litellm_setup import litellm

litellm, seen = litellm(), []
from litellm.integrations.custom_logger import CustomLogger

def spy(name):
    return lambda *arguments, **named: seen.append((name, repr((arguments, named))))

def async_spy(name):
    async def callback(*arguments, **named):
        spy(name)(*arguments, **named)
    return callback

class Logger(CustomLogger):
    log_pre_api_call, log_post_api_call = spy("before"), spy("after")
    log_success_event, log_failure_event = spy("logged success"), spy("logged failure")
    async_log_success_event, async_log_failure_event = async_spy("async success"), async_spy("async failure")
    async_pre_call_deployment_hook = async_post_call_success_deployment_hook = async_spy("hook")
    async_post_call_failure_deployment_hook = async_spy("failure hook")

litellm.callbacks = [Logger()]
litellm.input_callback = [spy("input"), async_spy("async input")]
litellm.success_callback = [spy("success")]
litellm.failure_callback = [spy("failure"), async_spy("async failure callback")]

async def own_call(word):
    messages = [{"role": "user", "content": word}]
    await litellm.acompletion(model="openai/host", messages=messages, api_base=sys.argv[1], api_key="none")
    async with asyncio.timeout(30):
        while not any(name == "async success" and word in text for name, text in seen):
            await asyncio.sleep(0.01)

async def main():
    await own_call("Hello first")
    report = await receipts.arun("toy", "openai/m", api_base=sys.argv[1], judge="none", retries=0)
    assert [case.status for case in report.runs[0].cases] == ["proven", "error"]
    await own_call("Hello again")

asyncio.run(main())
earlier, later = ({name for name, text in seen if word in text} for word in ("Hello first", "Hello again"))
assert {"before", "hook", "async success"} <= earlier & later, (earlier, later)
print(sorted({name for name, text in seen if "foundry" in text or "castings" in text}))
"""


def test_a_host_programs_litellm_callbacks_never_see_it(serve):
    def script(request):
        if request.body["model"] == "host":
            return "Hello."
        return Http(500) if toy.number_of(request) else toy.right(request)

    write_toy(n=2, toml='allowed_hosts = ["127.0.0.1"]')
    host = subprocess.run(
        [sys.executable, "-c", HOST, serve(script).url], capture_output=True, text=True, timeout=300
    )
    assert host.stdout.strip() == "[]", host.stderr


@pytest.mark.parametrize(
    "command", [("regrade",), ("batch", "export", "--run", "latest", "--out", "requests.jsonl")]
)
def test_a_limit_that_was_added_after_the_run_holds_for_its_judge(cli, serve, command):
    cli("run", write_toy(n=1), *against(serve(toy.right)))
    write_toy(n=1, toml="allowed_hosts = []")
    judge = serve(judge_by())
    ran = cli(*command, *judged_by(judge)[:4])
    assert ran.code == 2 and "confidential" in ran.err and not judge.requests


def test_it_holds_for_the_scholarly_services_too(cli, serve, monkeypatch):
    service = serve(None)
    for name in ("PUBMED", "CROSSREF", "CLINICALTRIALS", "ARXIV"):
        monkeypatch.setenv(f"RECEIPTS_{name}_URL", service.url)
    cli("run", write_toy(n=1), *against(serve(toy.right)), "--evidence", "memory")
    write_toy(n=1, toml="allowed_hosts = []")
    ran = cli("regrade", "--online")
    assert ran.code == 2 and "confidential" in ran.err

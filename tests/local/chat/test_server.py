import subprocess
import sys

import httpx
import pytest

from receipts.local.chat import chat_prefix, serve

pytestmark = pytest.mark.models

SMALLEST = "local:135m"
USE_AND_LIST_HOSTS = """
import sys
hosts = set()
sys.addaudithook(lambda event, arguments: event == "socket.getaddrinfo" and hosts.add(arguments[0]))
from receipts.local.chat import token_logprobs
token_logprobs(sys.argv[1], "A receipt")
print(*hosts)
"""


def test_it_answers_in_openais_protocol_but_only_with_the_key():
    endpoint = serve(SMALLEST)
    question = {"role": "user", "content": "What is the capital of France?"}
    body = {"messages": [question], "temperature": 0, "max_tokens": 12}
    with httpx.Client(base_url=endpoint.api_base, trust_env=False, timeout=300) as client:
        assert client.post("/chat/completions", json=body).status_code == 401
        reply = client.post(
            "/chat/completions", json=body, headers={"Authorization": f"Bearer {endpoint.api_key}"}
        )
    assert "Paris" in reply.json()["choices"][0]["message"]["content"]
    assert reply.json()["model"].startswith("SmolLM2-135M-Instruct")
    assert endpoint.api_base.startswith("http://127.0.0.1:") and serve(SMALLEST) is endpoint


def test_the_chat_prefix_ends_where_the_reply_begins():
    prefix = chat_prefix(SMALLEST, [{"role": "user", "content": "Hello"}])
    assert prefix.endswith("<|im_start|>user\nHello<|im_end|>\n<|im_start|>assistant\n")


def test_a_cached_model_contacts_nobody_and_exits_in_silence():
    serve(SMALLEST)
    done = subprocess.run(
        [sys.executable, "-c", USE_AND_LIST_HOSTS, SMALLEST], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "127.0.0.1\n", "")

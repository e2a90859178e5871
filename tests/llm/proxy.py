"""A real LiteLLM proxy on loopback, and a record of what it made of each provider's replies.

RECEIPTS_LITELLM names the `litellm` command of an environment that has `litellm[proxy]`.
`python -m tests.llm.proxy` makes the record again.
"""

import json
import os
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.llm.provider_replies import EVENTS, MODELS
from tests.scripted import ScriptedServer

KEY = "sk-proxy-test-0123456789"
RECORD = Path(__file__).with_name("proxy_replies.jsonl")
_OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}


@contextmanager
def running_proxy(command):
    """Yield the proxy's address, and the scripted server that stands for every provider behind it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with closing(ScriptedServer(None)) as upstream, TemporaryDirectory() as folder:
        reach = {"api_base": upstream.url, "api_key": "none", "max_retries": 0}
        models = MODELS | {"reasoner": "openai/gpt-5"}
        config = {
            "model_list": [
                {"model_name": alias, "litellm_params": {"model": name, **reach}}
                for alias, name in models.items()
            ],
            "router_settings": {"num_retries": 0, "disable_cooldowns": True},
            "general_settings": {"master_key": KEY},
        }
        Path(folder, "config.yaml").write_text(json.dumps(config))
        flags = [
            "--config",
            "config.yaml",
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "--telemetry",
            "False",
        ]
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | _OFFLINE
        log = Path(folder, "log")
        with log.open("w") as output:
            process = subprocess.Popen(
                [command, *flags], cwd=folder, env=environment, stdout=output, stderr=output
            )
        try:
            while not _is_up(url := f"http://127.0.0.1:{port}"):
                assert process.poll() is None, log.read_text()
                time.sleep(0.5)
            yield url, upstream
        finally:
            process.kill()
            process.wait()


def _is_up(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health/liveliness").is_success


def _record(url, upstream, event):
    upstream.script = lambda request: event.reply
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": {"type": "object"}}}
    body = {"model": event.provider, "messages": [{"role": "user", "content": "?"}], "response_format": form}
    headers = {"Authorization": f"Bearer {KEY}"}
    reply = httpx.post(f"{url}/chat/completions", json=body, headers=headers, timeout=120)
    return json.dumps({"event": str(event), "status": reply.status_code, "body": reply.text}) + "\n"


if __name__ == "__main__":
    with running_proxy(os.environ["RECEIPTS_LITELLM"]) as proxy:
        RECORD.write_text("".join(_record(*proxy, event) for event in EVENTS))

"""A loopback server that speaks the OpenAI and Anthropic wire formats from a script."""

import json
import re
import socket
import struct
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """Every message's text, the system prompt first."""
        contents = [self.body.get("system") or "", *(message["content"] for message in self.body["messages"])]
        return "\n".join(c if isinstance(c, str) else "".join(part["text"] for part in c) for c in contents)

    @property
    def question(self):
        return re.findall(r"^Question: (.*)$", self.text, re.M)[-1]

    @property
    def sources(self):
        """The text of each source in the prompt, by label."""
        return dict(
            re.findall(r'<source label="(S\d+)"[^>]*>\nTitle: .*?\n(.*?)\n</source>', self.text, re.S)
        )


@dataclass
class Say:
    """A reply from the model. A script may also return a bare str or dict for this."""

    content: str | None
    finish: str = "stop"


@dataclass
class Http:
    """A reply exactly as given."""

    status: int
    body: dict | str = field(default_factory=lambda: {"error": {"message": "scripted failure"}})
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """Whether the connection closes halfway through the body."""


class Reset:
    """Drop the connection."""


@dataclass
class Hang:
    seconds: float = 5


class ScriptedServer(ThreadingHTTPServer):
    """`script(request)` decides each reply. `requests` keeps what arrived."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:
            return
        request = Request(
            self.path, {key.lower(): value for key, value in self.headers.items()}, json.loads(data)
        )
        self.server.requests.append(request)
        reply = self.server.script(request)
        if isinstance(reply, Hang):
            self.server.closing.wait(reply.seconds)
        if isinstance(reply, Reset | Hang):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return
        if isinstance(reply, str | dict):
            reply = Say(reply if isinstance(reply, str) else json.dumps(reply))
        if isinstance(reply, Say):
            wire = anthropic_body if self.path.endswith("/messages") else openai_body
            reply = Http(200, wire(request, reply))
        payload = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for key, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(key, value)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload[: len(payload) // 2] if reply.cut else payload)
        self.close_connection |= reply.cut


def _tokens(request, say):
    return len(request.text) // 4, len(say.content or "") // 4


def openai_body(request, say):
    used_in, used_out = _tokens(request, say)
    message = {"role": "assistant", "content": say.content}
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": say.finish}],
        "usage": {
            "prompt_tokens": used_in,
            "completion_tokens": used_out,
            "total_tokens": used_in + used_out,
        },
    }


def anthropic_body(request, say):
    used_in, used_out = _tokens(request, say)
    stop = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}[say.finish]
    content = [{"type": "text", "text": say.content}] if say.content else []
    if request.body.get("tools") and stop == "end_turn" and (say.content or "").startswith("{"):
        name = request.body["tools"][0]["name"]
        content = [{"type": "tool_use", "id": "call", "name": name, "input": json.loads(say.content)}]
        stop = "tool_use"
    return {
        "id": "scripted",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": stop,
        "usage": {"input_tokens": used_in, "output_tokens": used_out},
    }
